"""From a dataset to its shards, and what every job over datasets has in common."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from recordgate import _native
from recordgate.errors import RecordgateError
from recordgate.jobs import Job, Output, Send
from recordgate.records import compressions, spans
from recordgate.records.discovery import Dataset, Listing
from recordgate.records.reader import Reader
from recordgate.records.shard import FILE_INDEX_BITS, MEMORY_INDEX_BITS, Shard, Stored
from recordgate.report.model import Sample
from recordgate.report.tally import Tally
from recordgate.report.words import listing, of_side

ROWS_A_FLUSH = 1 << 17  # How many key rows a scan holds before it sends them on.
_MOST_SHARDS = 1 << 22
_BYTES_A_BUCKET = 8 << 20
_MOST_BUCKETS = 1 << 16


def bucket_count(*listings: Listing) -> int:
    """How many ways to shuffle keys, so that a bucket's keys take megabytes."""
    size = sum(file.size for found in listings for file in found.files)
    return min(_MOST_BUCKETS, 4 + size // _BYTES_A_BUCKET)


def split_numbers(*listings: Listing) -> dict[str | None, int]:
    names = {file.split for found in listings for file in found.files}
    return {None: 0} | {name: n for n, name in enumerate(sorted(filter(None, names)), 1)}


def to_shards(
    dataset: Dataset,
    found: Listing,
    *,
    side: str | None = None,
    others: Sequence[Listing] = (),
    range_bytes: int | None = None,
) -> list[Shard]:
    """Numbers the files in order, leaving room for their spans and for the other side's."""
    numbers = split_numbers(found, *others)
    template = Shard(None, side=side, reading=dataset.reading, buckets=bucket_count(found, *others))
    shards, number = [], int(side == "candidate")
    for file in found.files:
        shard = replace(template, name=file.name, path=file.path, size=file.size, split=file.split)
        shard = replace(shard, listed_records=file.listed_records)
        shards.append(replace(shard, number=number, split_number=numbers[file.split]))
        number += 2 * spans.range_count(file.size, range_bytes)
    if number > 2 * _MOST_SHARDS:
        raise RecordgateError(
            f"{dataset.location} has more than {_MOST_SHARDS:,} shards, the limit"
        )
    kind, first_record = _survey(shards)
    if kind == "EXAMPLE":
        return shards
    return [replace(shard, format=kind, first_record=first_record) for shard in shards]


def _survey(shards: Sequence[Shard]) -> tuple[str, tuple[Stored, ...]]:
    """The format of the first shard that has one, and for RecordIO the first record's layout."""
    kind = None
    for shard in shards:
        if shard.reading.rows:
            return "ROW", ()
        reader = Reader(replace(shard, format=kind or shard.format))
        for batch in reader if shard.size else ():
            kind = kind or (reader.format and reader.format.name)
            if kind == "EXAMPLE":
                return kind, ()
            if batch.format != _native.Format.RECORDIO:
                break
            for position in range(len(batch)):
                view = _native.RecordView(batch, position)
                if not view.fault:
                    return "RECORDIO", tuple(_stored(view))
    return kind or "EXAMPLE", ()


def _stored(view: _native.RecordView) -> Iterator[Stored]:
    for number, (name, _, _, shape, sparse) in enumerate(view.features()):
        values = view.values(number)
        yield Stored(name, values.type, values.count, tuple(shape or ()), sparse)


@dataclass(frozen=True, kw_only=True)
class DatasetJob(Job):
    """A job whose plan passes each shard to `send`, which splits the large ones."""

    range_bytes: int | None = None  # Uncompressed shards larger than this are split.
    in_memory: bool = False  # The shards are records in memory, and come from outside the plan.

    @property
    @abstractmethod
    def own_stages(self) -> tuple[str, ...]: ...

    @abstractmethod
    def dispatch(self, shard: Shard) -> Iterator[Output]:
        """Sends a shard, or a span of one, to the job's own stages."""

    @property
    def stages(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*(("probe", "stitch") if self.range_bytes else ()), *self.own_stages)

    @property
    def index_bits(self) -> int:
        return MEMORY_INDEX_BITS if self.in_memory else FILE_INDEX_BITS

    def send(self, shard: Shard) -> Iterator[Output]:
        ranges = spans.range_count(shard.size, self.range_bytes)
        if ranges == 1 or shard.reading.rows:
            yield from self.dispatch(shard)
            return
        for position in range(ranges):
            yield Send("probe", shard.number + 2 * position, (shard, position))

    def probe(self, key: int, values: Iterable[tuple[Shard, int]]) -> Iterator[Output]:
        assert self.range_bytes
        [(shard, position)] = values
        if spans.is_plain(shard):
            start = position * self.range_bytes
            found = spans.probe(shard, start, start + self.range_bytes, search=position > 0)
            yield Send("stitch", shard.number, (shard, position, found))
        elif position == 0:
            yield from self.dispatch(shard)

    def stitch(self, key: int, values: Iterable[Any]) -> Iterator[Output]:
        assert self.range_bytes
        probed = list(values)
        probes = {position: found for _, position, found in probed}
        for span in spans.stitch(probed[0][0], probes, self.range_bytes, step=2):
            yield from self.dispatch(span)


def split_records(tally: Tally, side: str | None) -> dict[str, int]:
    counted = tally.counted("in_split")
    return dict(sorted((s, n) for (of, s, _), n in counted.items() if of == side and s is not None))


def split_names(tally: Tally) -> dict[int, str | None]:
    return {number: split for _, split, number in tally.counted("in_split")}


def conclude_reading(tally: Tally, side: str | None, required_splits: Sequence[str] = ()) -> None:
    """Adds what can be said of one dataset only once all its shards are read."""
    if snapshot := tally.kept.get(("snapshot", side)):
        snapshot.require_unchanged()
        required_splits = [*required_splits, *(split for split, _ in snapshot.dataset.exact)]
    if not tally.counts["frames", side]:
        detail = "no records were found"
        if passed_over := tally.counts["passed_over", side]:
            names = listing(tally.mentions["passed_over", side], passed_over)
            detail += f"; passed over {names}"
        tally.add("empty-dataset", None, Sample(detail=detail, side=side))
    splits = split_records(tally, side)
    for split in sorted(set(required_splits)):
        if not splits.get(split):
            found = f"the splits are {listing(list(splits))}" if splits else "no shard has a split"
            detail = f'split "{split}" has no records; {found}'
            tally.add("empty-split", None, Sample(detail=detail, side=side))
    empty = [split for split, count in splits.items() if not count and split not in required_splits]
    if empty and any(splits.values()):
        tally.notes.add(
            f"These splits{of_side(side)} have no records: {listing(empty)}. "
            "`required_split` in the contract makes `validate` fail on that."
        )
    compressions.conclude(tally, side)
