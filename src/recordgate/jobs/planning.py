"""What all jobs over datasets share: they number the shards, and split the large ones."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

from recordgate.datasets.discovery import Dataset, Listing
from recordgate.datasets.shards import to_shards
from recordgate.errors import RecordgateError
from recordgate.formats.shard import (
    FILE_INDEX_BITS,
    MEMORY_INDEX_BITS,
    Numbered,
    Probe,
    Shard,
)
from recordgate.jobs import Output, ReportJob, Send, spans
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.storage import is_url

ROWS_A_FLUSH = 1 << 17  # How many key rows a scan holds before it sends them on.
_LINES_A_THREAD = 64 << 20  # Bytes.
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


def to_numbered(
    dataset: Dataset,
    found: Listing,
    *,
    side: str | None = None,
    others: Sequence[Listing] = (),
    range_bytes: int | None = None,
) -> list[Numbered]:
    """Numbers the files in order, leaving room for their spans and for the other side's."""
    steps = (2 * spans.range_count(file.size, range_bytes) for file in found.files)
    numbers = list(accumulate(steps, initial=int(side == "candidate")))
    if numbers[-1] > 2 * _MOST_SHARDS:
        raise RecordgateError(
            f"{dataset.location} has more than {_MOST_SHARDS:,} shards, the limit"
        )
    splits, buckets = split_numbers(found, *others), bucket_count(found, *others)
    return [
        Numbered(shard, number, splits[shard.file.split], buckets)
        for shard, number in zip(to_shards(dataset, found, side), numbers, strict=False)
    ]


@dataclass(frozen=True, kw_only=True)
class DatasetJob(ReportJob):
    """A job whose plan passes each shard to `send`, which splits the large ones."""

    range_bytes: int | None = None  # Uncompressed shards larger than this are split.
    splits_only_lines: bool = False
    in_memory: bool = False  # The shards are records in memory, and come from outside the plan.
    has_all_splits: bool = False  # Whether those records are a whole dataset.

    @property
    @abstractmethod
    def own_stages(self) -> tuple[str, ...]: ...

    @abstractmethod
    def dispatch(self, numbered: Numbered) -> Iterator[Output]:
        """Sends a shard, or a span of one, to the job's own stages."""

    @property
    def stages(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*(("probe", "stitch") if self.range_bytes else ()), *self.own_stages)

    @property
    def is_one_split(self) -> bool:
        """Whether the dataset may have other splits, which this job does not see."""
        return self.in_memory and not self.has_all_splits

    @property
    def index_bits(self) -> int:
        return MEMORY_INDEX_BITS if self.in_memory else FILE_INDEX_BITS

    def for_threads(self) -> "DatasetJob":
        """Threads share a shard by taking turns to read it, which is too slow for JSON."""
        if self.range_bytes or self.in_memory:
            return self
        return replace(self, range_bytes=_LINES_A_THREAD, splits_only_lines=True)

    def cached(
        self, shard: Shard, work: Callable[[], Iterator[Any]], *task: object
    ) -> Iterator[Any]:
        """Runs work on one shard, unless the job has a cache that holds what it yields."""
        return work()

    def send(self, numbered: Numbered) -> Iterator[Output]:
        ranges = spans.range_count(numbered.shard.file.size, self.range_bytes)
        container, is_local = numbered.shard.container, not is_url(numbered.shard.file.path)
        is_whole = self.splits_only_lines and not (container.has_lines and is_local)
        if ranges == 1 or is_whole or container.needs_flag:
            yield from self.dispatch(numbered)
            return
        for position in range(ranges if spans.splits_by_bytes(numbered.shard) else 1):
            yield Send("probe", numbered.number + 2 * position, (numbered, position))

    def probe(self, key: int, values: Iterable[tuple[Numbered, int]]) -> Iterator[Output]:
        assert self.range_bytes
        [(numbered, position)] = values
        if not spans.splits_by_bytes(numbered.shard):
            for position, shard in enumerate(spans.by_index(numbered.shard, self.range_bytes)):
                yield from self.dispatch(numbered._replace(shard=shard, number=key + 2 * position))
        elif spans.is_plain(numbered.shard):
            start, stop = position * self.range_bytes, (position + 1) * self.range_bytes

            def work() -> Iterator[Probe | None]:
                yield spans.probe(numbered.shard, start, stop, search=position > 0)

            found, *tallies = self.cached(numbered.shard, work, "probe", start, stop)
            yield from tallies
            yield Send("stitch", numbered.number, (numbered, position, found))
        elif position == 0:
            yield from self.dispatch(numbered)

    def stitch(self, key: int, values: Iterable[Any]) -> Iterator[Output]:
        assert self.range_bytes
        probed = list(values)
        whole, probes = probed[0][0], {position: found for _, position, found in probed}
        for position, shard in spans.stitch(whole.shard, probes, self.range_bytes):
            yield from self.dispatch(whole._replace(shard=shard, number=key + 2 * position))


def to_join(
    deal: Callable[[bytes, int, int, int], list[tuple[int, bytes]]],
    scanned: Iterable[Output | bytes],
    numbered: Numbered,
) -> Iterator[Output]:
    """Sends a scan's key rows, the bytes, to their buckets of "join", and passes on the rest."""
    place = numbered.first_location, numbered.split_number, numbered.buckets
    for item in scanned:
        if isinstance(item, bytes):
            yield from (Send("join", *piece) for piece in deal(item, *place))
        else:
            yield item


@dataclass
class SplitNames(Part):
    """Joins know a split by its number. This lets the end of the job name it."""

    by_number: dict[int, str | None] = field(default_factory=dict)


def split_name_of(numbered: Numbered) -> Tally:
    tally = Tally()
    tally[SplitNames].by_number[numbered.split_number] = numbered.shard.file.split
    return tally
