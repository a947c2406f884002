"""`recordgate.check_records`, which checks serialized records one by one, as they arrive."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from recordgate.arguments.builders import record_check
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import RecordOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.contract.load import Contracts
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS, positive
from recordgate.report.values import Finding

if TYPE_CHECKING:
    from recordgate.validation.python_checks import ChecksLike
    from recordgate.validation.record_check import RecordCheck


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
    inputs = Inputs(**keywords)
    check = record_check(inputs.contract(contract, None), inputs.payload, split, checks, max_pixels)
    return _findings(iter(records), check, positive("batch_size", batch_size))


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
        found = check.findings(batch, done)
        yield from (found.get(position, []) for position in range(len(batch)))
        if failure:
            raise failure
        if not batch:
            return
        done += len(batch)
