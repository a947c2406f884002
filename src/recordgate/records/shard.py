"""The unit of work: a file, a run of records in one, or records held in memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from recordgate import _native
from recordgate.limits import MAX_RECORD_BYTES
from recordgate.report.model import Sample
from recordgate.report.tally import Tally

if TYPE_CHECKING:
    from recordgate.contract.model import Contract
    from recordgate.records.stream import Source

# A location is a shard's number above a record's index. Files take the first; records in memory
# come in small shards with random numbers, and take the second.
FILE_INDEX_BITS = 40
MEMORY_INDEX_BITS = 10
NO_END = (1 << 64) - 1


class RowFormat(Protocol):
    """A format that is parsed in Python. It must pickle."""

    def contract(self) -> Contract:
        """The contract that the format's own configuration implies."""

    def is_shard(self, name: str) -> bool:
        """Whether a file in a folder holds rows, by its name in lower case and less `.gz`."""

    def read(self, shard: Shard, source: Source, tally: Tally) -> Iterator[_native.Batch]:
        """Yields batches in `Format.ROW`, and adds the rows that it leaves out to `tally`.

        Indexes ascend, and `tally.counts["frames"]` ends as one more than the last row's.
        """


@dataclass(frozen=True)
class Reading:
    max_record_bytes: int = MAX_RECORD_BYTES
    rows: RowFormat | None = None


class Span(NamedTuple):
    """The records with an index in [first, stop), found by reading from a known frame."""

    offset: int = 0
    record: int = 0  # The index of the frame at `offset`.
    first: int = 0
    stop: int = NO_END


class Stored(NamedTuple):
    """How a RecordIO dataset's first record stores one feature."""

    name: str
    type: str
    length: int
    shape: tuple[int, ...]
    sparse: bool


@dataclass(frozen=True)
class Shard:
    name: str | None
    path: str = ""
    size: int = 0
    number: int = 0
    split: str | None = None
    split_number: int = 0  # 0 for no split.
    listed_records: int | None = None  # How many the dataset's metadata says that the file holds.
    side: str | None = None
    reading: Reading = Reading()
    format: str = "EXAMPLE"  # The dataset's, as a name in _native.Format.
    first_record: tuple[Stored, ...] = ()
    logical: bool = False  # Whether a diff fingerprints logical values instead of stored ones.
    partners: int | None = None  # In a diff by position, shared with the other side's shard.
    buckets: int = 1  # How many ways the keys are shuffled.
    span: Span = Span()  # noqa: RUF009 (it is a tuple)
    memory: tuple[tuple[bytes, int, int], ...] | None = None  # Payloads, indexes and offsets.

    @property
    def source(self) -> int:
        """What to add to a record's index, modulo 2**64, to get its location."""
        if self.memory is None:
            return self.number << FILE_INDEX_BITS
        return ((self.number << MEMORY_INDEX_BITS) - self.memory[0][1]) & NO_END

    def index_of(self, location: int) -> int:
        return (location - self.source) & NO_END

    def sample(
        self, record: int | None = None, offset: int | None = None, detail: str = ""
    ) -> Sample:
        return Sample(self.name, record, offset, None, detail, self.side)
