"""`recordgate.check_records`, which checks serialized records one by one, as they arrive."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from recordgate.arguments.builders import record_check
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import RecordOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.contract.load import Contracts
from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS, positive
from recordgate.report.values import Finding

if TYPE_CHECKING:
    from recordgate.validation.python_checks import ChecksLike
    from recordgate.validation.record_check import RecordCheck

_MOST_READY = 16
_ready: dict[tuple[int, str | None, int], "RecordCheck"] = {}


@takes_options
def check_records(
    records: Iterable[bytes],
    contract: Contracts | None = None,
    *,
    checks: "ChecksLike | None" = None,
    split: str | None = None,
    max_pixels: int = MAX_PIXELS,
    batch_size: int = 1024,
    **keywords: Unpack[RecordOptions],
) -> Iterator[list[Finding]]:
    """The findings of each serialized Example, in order. A good record has none.

    It reads up to `batch_size` records ahead, so give 1 if each must be answered as it comes.
    The rules that need a whole dataset do not apply, and one logged warning names them.
    """
    if isinstance(records, bytes | str):
        raise RecordgateError("check_records takes several serialized records; put one in a list")
    if isinstance(contract, Contract) and checks is None and not keywords:
        check = _compiled(contract, split, max_pixels)
    else:
        inputs = Inputs(**keywords)
        rules = inputs.contract(contract, None)
        check = record_check(rules, inputs.payload, split, checks, max_pixels)
    return _findings(iter(records), check, positive("batch_size", batch_size))


def _compiled(contract: Contract, split: str | None, max_pixels: int) -> "RecordCheck":
    key = id(contract), split, max_pixels  # The check keeps its contract, and so that id, alive.
    if (check := _ready.get(key)) is None:
        if len(_ready) >= _MOST_READY:
            _ready.clear()
        check = _ready[key] = record_check(contract, None, split, None, max_pixels)
    return check


def _findings(records: Iterator[bytes], check: "RecordCheck", most: int) -> Iterator[list[Finding]]:
    from recordgate.validation.record_check import BATCH_BYTES, payload_of

    done = 0
    while True:
        batch, size, failure = [], 0, None
        try:
            for record in islice(records, min(most, done + 1)):  # Batches start small, and grow.
                batch.append(payload_of(record))
                if (size := size + len(batch[-1])) >= BATCH_BYTES:
                    break
        except Exception as error:  # The records before it get their answers first.
            failure = error
        found = check.findings(batch, done) if batch else {}
        for position in range(len(batch)):
            yield found.get(position, [])
        if failure:
            raise failure
        if not batch:
            return
        done += len(batch)
