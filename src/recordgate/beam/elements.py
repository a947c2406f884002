"""Turns shards into the elements of a PCollection, and batches of elements back into shards."""

import marshal
import secrets
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, groupby, repeat
from typing import Any, NamedTuple

from google.protobuf.message import Message
from isal import igzip_lib

from recordgate import _native
from recordgate.datasets.discovery import Dataset
from recordgate.datasets.listing import tally_listing
from recordgate.errors import RecordgateError
from recordgate.formats.framed import TFRECORD
from recordgate.formats.reader import Reader
from recordgate.formats.shard import MEMORY_INDEX_BITS, File, Numbered, Reading, Shard
from recordgate.jobs import Output, Send
from recordgate.jobs.planning import DatasetJob, to_numbered
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.words import sample_line
from recordgate.validation.record_check import payload_of

BATCH = 1 << MEMORY_INDEX_BITS
# The number of records is unknown. With more buckets, each would get a batch's keys one by one.
_BUCKETS = 1 << 8


class Located(NamedTuple):
    """A record with the place where it was read, so that findings can name that place."""

    file: str
    split: str | None
    record: int
    offset: int
    payload: bytes


@dataclass(frozen=True, kw_only=True)
class Listed(DatasetJob):
    """Finds a dataset's shards and splits the large ones, for `read` to take from there."""

    dataset: Dataset

    @property
    def own_stages(self) -> tuple[str, ...]:
        return ("read",)

    def plan(self) -> Iterator[Output]:
        found = self.dataset.discover()
        self.finish(tally_listing(found, None))
        for numbered in to_numbered(self.dataset, found, range_bytes=self.range_bytes):
            if numbered.shard.container.parser != TFRECORD.parser:
                raise RecordgateError(f"{self.dataset.location} is not TFRecord; convert it first")
            yield from self.send(numbered)

    def dispatch(self, numbered: Numbered) -> Iterator[Output]:
        yield Send("read", numbered.number, numbered.shard)

    def finish(self, tally: Tally) -> Report:
        """Raises on damage: elements cannot carry it, and to skip it would lose records unseen."""
        report = tally.report()
        if not report.passed:
            finding = report.findings[0]
            raise RecordgateError(
                f"{finding.code} in {self.dataset.location}: {sample_line(finding.samples[0])}; "
                "ValidateRecords(dataset=...) reports damage instead of stopping"
            )
        return report

    def read(self, values: Iterable[Any]) -> Iterator[Located]:
        for shard in (value for value in values if isinstance(value, Shard)):
            reader = Reader(shard)
            for batch in reader:
                for i in range(len(batch)):
                    place = batch.index(i), batch.offset(i)
                    yield Located(shard.file.name, shard.file.split, *place, batch.payload(i))
            self.finish(reader.tally)


def size_of(element: Any) -> int:
    if isinstance(element, Message):
        return element.ByteSize()
    return len(element.payload if isinstance(element, Located) else payload_of(element))


def to_memory_shards(
    elements: Sequence[Any], side: str | None, split: str | None
) -> Iterator[tuple[Numbered, list[int]]]:
    """Makes shards of up to BATCH elements, and gives each with the positions of its elements."""
    if not isinstance(elements[0], Located):
        memory = tuple(zip(map(payload_of, elements), count(), repeat(0)))
        yield _shard("", split, side, memory), list(range(len(elements)))
        return
    for (file, own_split, _), run in groupby(
        sorted(range(len(elements)), key=elements.__getitem__),
        lambda i: (elements[i].file, elements[i].split, elements[i].record // BATCH),
    ):
        positions = list(run)
        memory = tuple((e.payload, e.record, e.offset) for e in (elements[i] for i in positions))
        yield _shard(file, split or own_split, side, memory), positions


def _shard(
    name: str, split: str | None, side: str | None, memory: tuple[tuple[bytes, int, int], ...]
) -> Numbered:
    return Numbered(
        Shard(File(name, "", 0, split), Reading(container=TFRECORD), side, memory=memory),
        number=secrets.randbits(62 - MEMORY_INDEX_BITS) << 1 | (side == "candidate"),
        split_number=0 if split is None else zlib.crc32(split.encode()) or 1,
        buckets=_BUCKETS,
    )


class _Packed(Sequence[Any]):
    """Records that cross a shuffle compressed, and are unpacked only if they are read."""

    def __init__(self, records: Sequence[Any]) -> None:
        self._data = igzip_lib.compress(marshal.dumps(tuple(records)), 1)

    @cached_property
    def _records(self) -> tuple[Any, ...]:
        return tuple(marshal.loads(igzip_lib.decompress(self._data)))

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, at: Any) -> Any:
        return self._records[at]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._records)


def packed(numbered: Numbered) -> Numbered:
    shard = numbered.shard
    return numbered._replace(shard=replace(shard, memory=_Packed(shard.memory or ())))


def with_only(shard: Shard, names: Iterable[str]) -> Shard:
    """The shard with just these features, which is all that describing a sample needs."""
    payloads, indexes, offsets = zip(*shard.memory or (), strict=True)
    trimmed = _native.trim(payloads, list(names))
    return replace(shard, memory=tuple(zip(trimmed, indexes, offsets, strict=True)))
