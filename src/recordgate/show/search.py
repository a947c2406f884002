"""Finds and counts the records that meet a condition, and keeps track of what it could not read."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from recordgate import _native
from recordgate.datasets.concluding import conclude_reading
from recordgate.datasets.discovery import Dataset
from recordgate.datasets.listing import tally_listing
from recordgate.datasets.shards import to_shards
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Shard, Span
from recordgate.jobs.local import listener
from recordgate.progress import Progress
from recordgate.report import wording
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.show.lookup import Found, has_id

_MOST_NAMES = 10_000


class Choice(NamedTuple):
    gathered: int
    indexes: list[int]
    passed_over: Counter[str]  # The records that could not be judged, by why.


class Chooser(Protocol):
    @property
    def names(self) -> Collection[str]:
        """The features that it needs as columns."""

    def choose(self, gatherer: _native.ColumnGatherer) -> Choice:
        """Takes the records that have been gathered."""


class _Every:
    names = ()

    def choose(self, gatherer: _native.ColumnGatherer) -> Choice:
        indexes = memoryview(gatherer.take()[0].indexes).cast("B").cast("q").tolist()
        return Choice(len(indexes), indexes, Counter())


class Search:
    """Iterate it for the matches, as `lookup.find` gives them. It reads only as far as it is asked.

    `count` is of the matches in what has been read, and `met` has the names of features there.
    """

    def __init__(
        self,
        dataset: Dataset,
        id: Sequence[str],
        record: int | None,
        value: str | None,
        chooser: Chooser | None,
        *,
        only_counts: bool = False,
    ) -> None:
        self._id, self._value, self._chooser = id, value, chooser or _Every()
        self._needed = (*chooser.names, *id) if chooser and only_counts else ()
        self.count = 0
        self.met: set[str] = set()
        self.passed_over: Counter[str] = Counter()
        self.is_complete = False
        self._tally, self._of_shard = Tally(), Tally()
        self._batches = self._read(dataset, record or 0)

    def __iter__(self) -> Iterator[Found]:
        for shard, batch, indexes in self._batches:
            for index in indexes:
                position = _position(batch, index)
                [place] = batch.places(self._id, [position])
                yield Found(
                    wording.at(place, shard.name, None), _native.RecordView(batch, position)
                )

    def finish(self) -> None:
        """Counts the rest."""
        for _ in self._batches:
            pass

    def report(self) -> Report:
        """What may have kept a match from being found, in the part that has been read."""
        return Tally().merge([self._tally, self._of_shard]).report()

    def _read(
        self, dataset: Dataset, skip: int
    ) -> Iterator[tuple[Shard, _native.Batch, list[int]]]:
        listing, is_partway = dataset.discover(), skip > 0
        self._tally.merge([tally_listing(listing, None)])
        advance = listener.get() or (lambda _: None)
        advance(Progress(expected=sum(file.size for file in listing.files)))
        for shard in to_shards(dataset, listing):
            part = replace(shard.read_with(needed=self._needed), span=Span(first=skip))
            reader, scan = Reader(part), _native.Scan()
            gatherer = _native.ColumnGatherer(scan, self._wants)
            self._of_shard = reader.tally
            for batch in reader:
                indexes = self._matches(shard, batch, scan, gatherer)
                self.count += len(indexes)
                advance(reader.progress())
                yield shard, batch, indexes
            self._tally.merge([reader.tally])
            self._of_shard = Tally()
            skip = max(0, skip - reader.frames_seen)
        conclude_reading(self._tally, None, for_training=False)
        if is_partway:  # What was skipped is not empty.
            self._tally.notes.clear()
        self.is_complete = True

    def _wants(self, name: str, is_list: bool) -> bool:
        is_wanted = name in self._chooser.names
        if is_wanted or name in self._id or len(self.met) < _MOST_NAMES:
            self.met.add(name)
        return is_wanted

    def _matches(
        self,
        shard: Shard,
        batch: _native.Batch,
        scan: _native.Scan,
        gatherer: _native.ColumnGatherer,
    ) -> list[int]:
        indexes: list[int] = []
        fed = parsed = 0
        while fed < len(batch):
            fed = scan.feed_until_full(batch, [gatherer], fed)
            choice = self._chooser.choose(gatherer)
            parsed += choice.gathered
            indexes += choice.indexes
            self.passed_over += choice.passed_over
        if parsed < fed:
            self._add_unparsable(shard, batch)
        if self._value is None or not indexes:
            return indexes
        wanted = set(indexes)
        return [
            place[1]
            for position, place in enumerate(batch.places(self._id))
            if place[1] in wanted
            and has_id(batch, position, wording.at(place, None, None).id, self._id, self._value)
        ]

    def _add_unparsable(self, shard: Shard, batch: _native.Batch) -> None:
        """A checker with no rules words them as `validate` does."""
        rules = _native.RuleSet([], True, [], [], [], False)
        scan = _native.Scan(rules)
        checker = _native.Checker(scan, rules, None, False)
        scan.feed(batch, [checker])
        wording.add_hits(self._of_shard, checker.take_hits(), shard.name, None)


def _position(batch: _native.Batch, index: int) -> int:
    return bisect_left(range(len(batch)), index, key=batch.index)
