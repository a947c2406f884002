"""Lists the matches that `repair` drops: one split's side of each leak, and repeats in a split."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from recordgate import _native
from recordgate.contract.budgets import is_always_warning
from recordgate.contract.model import Contract
from recordgate.datasets.discovery import Listing
from recordgate.errors import RecordgateError
from recordgate.formats.shard import FILE_INDEX_BITS, Shard
from recordgate.jobs import Output
from recordgate.jobs.failures import IN_TWO_SPLITS, REPEAT, cases_in
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Fault
from recordgate.report.words import listing
from recordgate.validation.job import Concluding, Validation
from recordgate.validation.shard_check import ShardCheck


@dataclass
class Leaks(Part):
    splits: tuple[str | None, ...] = ()  # Whose leaks are dropped.
    indexes: dict[int, dict[Fault, set[int]]] = field(default_factory=dict)  # By shard's number.

    def add(self, number: int, fault: Fault, indexes: set[int]) -> None:
        self.indexes.setdefault(number, {}).setdefault(fault, set()).update(indexes)

    def of_shard(self, number: int, split: str | None) -> dict[Fault, set[int]]:
        own = self.indexes.get(number, {}).items()
        return {
            f: some
            for f, some in sorted(own, key=lambda item: str(item[0]))
            if split in self.splits or f[0] == "duplicate-record"
        }

    def merge(self, other: Part) -> None:
        assert isinstance(other, Leaks)
        for number, own in other.indexes.items():
            for fault, indexes in own.items():
                self.add(number, fault, indexes)


def _repeating(contract: Contract) -> list[str]:
    """The `distinct` rules whose repeats within a split are errors."""
    within = (rule.name for rule in contract.distincts if rule.within_splits)
    return [n for n in within if not is_always_warning(contract.budgets, "duplicate-record", n)]


@dataclass(frozen=True, kw_only=True)
class _LeakSearch(Validation):
    """A validation in which a leak always counts in `splits`, if they have a side of it."""

    splits: tuple[str | None, ...]

    @property
    def _logs(self) -> bool:
        return True

    @property
    def _seeks_leaks(self) -> bool:
        return True

    def start_check(self, shard: Shard, **options: Any) -> ShardCheck:
        check = super().start_check(shard, **options)
        check.keeps_every_key = True
        return check

    def ranked(self, records: Mapping[str | None, int]) -> list[str | None]:
        return sorted(super().ranked(records), key=lambda split: split in self.splits)

    def new_join(self, log: Callable[[bytes], object] | None) -> _native.KeyJoin:
        join = super().new_join(log)
        join.logs_every_leak = True
        return join

    def send_logged(self, piece: bytes) -> Iterator[Output]:
        tally, topic_of, repeating = Tally(), cache(self.topic_of), _repeating(self.base)
        for location, _, what, about, _ in cases_in(piece):
            topic = topic_of(what, about)
            is_repeat = topic and what == REPEAT and topic.feature in repeating
            if topic and ((what == IN_TWO_SPLITS and self.splits) or (is_repeat and topic.pairs)):
                number, index = divmod(location, 1 << FILE_INDEX_BITS)
                tally[Leaks].add(number, (topic.code, topic.feature), {index})
        yield tally


class _Listing(Concluding[Leaks]):
    def finish(self, tally: Tally) -> Leaks:
        assert isinstance(self.validation, _LeakSearch)
        self.validation.finish(tally)  # It raises if --against could not be compared.
        return Leaks(self.validation.splits, tally[Leaks].indexes)


def finding_leaks(job: Validation, found: Listing, split: str | None) -> Concluding[Leaks] | None:
    """None if nothing of the kind is to be dropped."""
    if split is None and not _repeating(job.base):
        return None
    there = {file.split for file in found.files}
    splits: tuple[str | None, ...] = () if split is None else (split,)
    if splits and job.against and there == {None}:  # Any name then stands for the whole dataset.
        splits = (None,)
    if not there.issuperset(splits):
        names = listing(sorted(filter(None, there))) or "none"
        raise RecordgateError(f'--drop-leaks-from names "{split}", and the splits are {names}')
    if not job.keyed:
        raise RecordgateError(
            "--drop-leaks-from needs a rule about leaks in the contract, such as `distinct`"
        )
    settings = {own.name: getattr(job, own.name) for own in fields(job) if own.init}
    # Shards are not cut into spans, so that they have the numbers that `Repair` gives them.
    settings.update(range_bytes=None, python_checks=(), splits=splits)
    return _Listing(_LeakSearch(**settings))
