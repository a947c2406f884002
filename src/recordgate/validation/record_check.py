"""Checks records that belong to no dataset, such as those of a stream."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from google.protobuf.message import Message

from recordgate import _native
from recordgate.contract.budgets import is_always_warning
from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError, TooManyFindings
from recordgate.formats.framed import TFRECORD
from recordgate.formats.messages import Payload
from recordgate.formats.shard import File, Reading, Shard
from recordgate.limits import MAX_RECORD_BYTES
from recordgate.report.codes import WARNING
from recordgate.report.tally import Tally
from recordgate.report.values import Finding
from recordgate.report.words import listing, printable
from recordgate.validation.defaults.rules import ANYTHING
from recordgate.validation.job import Validation
from recordgate.validation.shard_check import ShardCheck

BATCH_BYTES = 16 << 20


def payload_of(record: Any) -> bytes:
    if isinstance(record, bytes):
        return record
    if isinstance(record, Message):
        return record.SerializeToString()
    if isinstance(record, bytearray | memoryview):
        return bytes(record)
    raise RecordgateError(f"expected serialized Examples, found a {type(record).__name__}")


class _Idle(list[tuple[ShardCheck, list[Finding], int]]):
    """Checks that have found nothing, each with its list of failures and the bytes that it saw."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Idle, ()


@dataclass(frozen=True)
class RecordCheck:
    """It keeps only a little from one batch to the next, so a stream may run for ever."""

    job: Validation
    split: str | None
    payload: Payload | None = None
    _idle: _Idle = field(default_factory=_Idle, init=False, repr=False, compare=False)

    def findings(
        self, payloads: Sequence[bytes], first: int | None = None
    ) -> dict[int, list[Finding]]:
        """By position, for the records that have some. `first` is the first one's index, if any."""
        try:
            failures = self._failures(payloads, first or 0)
        except TooManyFindings:  # The limit is meant for one report.
            if not (half := len(payloads) // 2):
                raise
            rest = self.findings(payloads[half:], None if first is None else first + half)
            return self.findings(payloads[:half], first) | {half + at: rest[at] for at in rest}
        if not failures:
            return {}
        budgets = self.job.contract.budgets if self.job.contract else ()
        found = defaultdict(list)
        for failure, sample in ((own, sample) for own in failures for sample in own.samples):
            index = sample.record or 0
            at = replace(sample, file=None, offset=None, record=None if first is None else index)
            only_warns = is_always_warning(budgets, failure.code, failure.feature)
            severity = WARNING if only_warns else failure.severity
            alone = replace(failure, severity=severity, count=1, samples=(at,))
            found[index - (first or 0)].append(alone)
        return found

    def _start(self) -> tuple[ShardCheck, list[Finding], int]:
        try:
            return self._idle.pop()  # To start one costs more than to check a record.
        except IndexError:
            reading = Reading(container=TFRECORD, payload=self.payload)
            shard, failures = Shard(File("the input", "", 0, self.split), reading), list[Finding]()
            rules = self.job.rules_for(shard)
            return ShardCheck(rules, shard, self.job.max_pixels, failures=failures), failures, 0

    def _failures(self, payloads: Sequence[bytes], first: int) -> Sequence[Finding]:
        check, failures, size = self._start()
        batch = _native.batch_of(TFRECORD.parser, payloads, first)
        if self.payload:
            tally = Tally(self.split, failures)
            batch = self.payload.converter(MAX_RECORD_BYTES, tally, "the input", None)(batch)
        for _ in check.add(batch):
            pass
        check.flush()
        if failures or (size := size + sum(map(len, payloads))) > BATCH_BYTES:
            return failures
        self._idle.append((check, failures, size))
        return ()

    def warn_of_unchecked(self) -> None:
        log = logging.getLogger("recordgate")
        if self.job.contract in (None, ANYTHING):
            log.warning("There is no contract, so a record need only parse and pass any `checks`.")
        elif self.job.contract and (names := list(_unchecked(self.job.contract, self.split))):
            log.warning(
                "Records are checked one by one, so these rules do not apply: %s.",
                printable("; ".join(names)),
            )


def _unchecked(contract: Contract, split: str | None) -> Iterator[str]:
    def having(field: str) -> list[str]:
        return [rule.name for rule in contract.rules if getattr(rule, field)]

    limited = [budget for budget in contract.budgets if budget.has_limit]
    named = {
        "that `id` is unique": list(contract.id),
        "that `group` stays in one split": list(contract.group),
        "`required_split`": list(contract.required_splits),
        "`distinct`": [rule.name for rule in contract.distincts],
        "`label`": [contract.label] if contract.label else [],
        "`slice`": list(contract.slices),
        "`min_presence`": having("min_presence"),
        "`min_records`": having("min_records"),
        "`not_in_split`, as no `split` was given": [] if split else having("not_in_split"),
        "budgets with a limit, whose errors stay errors": [c for b in limited for c in b.codes],
        "the schema's `not_checked`": [name or rule for name, rule in contract.not_checked],
    }
    yield from (f"{rule} ({listing(names)})" for rule, names in named.items() if names)
    switches = {
        "unique_records": contract.unique_records,
        "disjoint_splits": contract.disjoint_splits,
        "size": any(s.min_records or s.max_records is not None for s in contract.sizes),
    }
    if contract.defaults:
        yield "`defaults`, but for empty records and NaN"
    yield from (f"`{rule}`" for rule, is_set in switches.items() if is_set)
