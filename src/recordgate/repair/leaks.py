"""Lists one split's side of each leak, for `repair --drop-leaks-from`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cache

from recordgate import _native
from recordgate.datasets.discovery import Listing
from recordgate.errors import RecordgateError
from recordgate.formats.shard import FILE_INDEX_BITS
from recordgate.jobs import Output
from recordgate.jobs.failures import IN_TWO_SPLITS, cases_in
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Fault
from recordgate.report.words import listing, quote
from recordgate.validation.job import Concluding, Validation


@dataclass
class Leaks(Part):
    split: str | None = None
    indexes: dict[int, dict[Fault, set[int]]] = field(default_factory=dict)  # By shard's number.

    def add(self, number: int, fault: Fault, indexes: set[int]) -> None:
        self.indexes.setdefault(number, {}).setdefault(fault, set()).update(indexes)

    def merge(self, other: Part) -> None:
        assert isinstance(other, Leaks)
        for number, own in other.indexes.items():
            for fault, indexes in own.items():
                self.add(number, fault, indexes)


@dataclass(frozen=True, kw_only=True)
class _LeakSearch(Validation):
    """A validation in which a leak always counts in `split`, if that has a side of it."""

    split: str | None

    @property
    def _logs(self) -> bool:
        return True

    def ranked(self, records: Mapping[str | None, int]) -> list[str | None]:
        return sorted(super().ranked(records), key=lambda split: split == self.split)

    def new_join(self, log: Callable[[bytes], object] | None) -> _native.KeyJoin:
        join = super().new_join(log)
        join.logs_every_leak = True
        return join

    def send_logged(self, piece: bytes) -> Iterator[Output]:
        tally, topic_of = Tally(), cache(self.topic_of)
        for location, _, what, about, _ in cases_in(piece):
            if what == IN_TWO_SPLITS and (topic := topic_of(what, about)):
                number, index = divmod(location, 1 << FILE_INDEX_BITS)
                tally[Leaks].add(number, (topic.code, topic.feature), {index})
        yield tally


class _Listing(Concluding[Leaks]):
    def finish(self, tally: Tally) -> Leaks:
        assert isinstance(self.validation, _LeakSearch)
        self.validation.finish(tally)  # It raises if --against could not be compared.
        return Leaks(self.validation.split, tally[Leaks].indexes)


def finding_leaks(job: Validation, found: Listing, split: str) -> Concluding[Leaks]:
    """Shards are not cut into spans, so that they have the numbers that `Repair` gives them."""
    splits = {file.split for file in found.files}
    is_unsplit = job.against and splits == {None}  # Any name then stands for the whole dataset.
    if split not in splits and not is_unsplit:
        there = listing(sorted(filter(None, splits))) or "none"
        raise RecordgateError(f"--drop-leaks-from names {quote(split)}, and the splits are {there}")
    if not job.keyed:
        raise RecordgateError(
            "--drop-leaks-from needs a rule about leaks in the contract, such as `distinct`"
        )
    settings = {own.name: getattr(job, own.name) for own in fields(job) if own.init}
    settings.update(range_bytes=None, python_checks=(), split=None if is_unsplit else split)
    return _Listing(_LeakSearch(**settings))
