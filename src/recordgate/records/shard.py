"""A shard is what one worker reads in one go: a file, part of one, or records held in memory.

A Shard does not know which other files the dataset has, so its findings stay the same when files
are added or removed. `Numbered` pairs a shard with its number in one job.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from recordgate.limits import MAX_RECORD_BYTES
from recordgate.report.values import Sample

if TYPE_CHECKING:
    from recordgate.records.containers.base import Container
    from recordgate.records.payloads import Payload

# A record's location is one 64-bit number: its shard's number, then this many bits of its index.
FILE_INDEX_BITS = 40
MEMORY_INDEX_BITS = 10  # Shards in memory are small, and need the other bits for a random number.
NO_END = (1 << 64) - 1

FeatureKey = tuple[bool, str]  # Whether it is a feature list, and its name.


class File(NamedTuple):
    """Which bytes a shard is, and what the dataset says of them."""

    name: str  # Relative to the dataset. Empty for records that come from no file.
    path: str
    size: int
    split: str | None = None
    version: str = ""  # Its modification time or ETag, as in `Stat`.
    listed_records: int | None = None  # How many a side file says that it holds.
    listed_in: str = ""  # That file's own name.
    totals: tuple[tuple[str, str], ...] = ()  # The totals that it counts toward.


class FeatureLayout(NamedTuple):
    """How a record stores one feature."""

    name: str
    type: str
    shape: tuple[int, ...]
    sparse: bool


@dataclass(frozen=True)
class Norms:
    """What is normal for a dataset, as far as it bears on one shard. See validation/norms.py."""

    has_splits: bool = False  # Whether there are two or more.
    preset: str | None = None
    layouts: tuple[FeatureLayout, ...] = ()
    media: tuple[tuple[FeatureKey, str], ...] = ()  # The features of images or of sounds.
    kinds: tuple[tuple[FeatureKey, str], ...] = ()  # The usual kind of those that have two.
    required: tuple[tuple[str, ...], ...] = ()  # A tar's sample needs one name of each of these.
    never_finite: tuple[FeatureKey, ...] = ()  # In the shard's split.
    # The share of records with no image, sound or long text. It changes no shard's findings.
    small_share: float = field(default=1, compare=False)


@dataclass(frozen=True)
class Reading:
    """How the files of a dataset are read."""

    max_record_bytes: int = MAX_RECORD_BYTES
    container: Container | None = None  # A flag names it, or else `to_shards` finds it.
    payload: Payload | None = None  # What the records are, if they are not Examples.
    norms: Norms = Norms()
    logical: bool = False  # Whether a diff fingerprints logical values instead of stored ones.
    gapless: bool = False  # Whether rows are indexed without counting blank lines.

    @property
    def holds_examples(self) -> bool:
        """Whether the records are stored as tf.train.Examples, which TensorFlow reads."""
        return bool(self.container and self.container.parser == "example" and not self.payload)

    @property
    def has_one_layout(self) -> bool:
        """Whether trainers need every record to store its features alike."""
        return bool(self.container and self.container.first_record_is_schema and not self.payload)


class Span(NamedTuple):
    """The records with an index in [first, stop), found by reading from a known frame."""

    offset: int = 0
    record: int = 0  # The index of the frame at `offset`.
    first: int = 0
    stop: int = NO_END


@dataclass(frozen=True)
class Shard:
    file: File
    reading: Reading
    side: str | None = None  # "control" or "candidate", in a diff.
    span: Span = Span()  # noqa: RUF009 (it is a tuple)
    memory: tuple[tuple[bytes, int, int], ...] | None = None  # Payloads, indexes and offsets.

    @property
    def name(self) -> str | None:
        return self.file.name or None

    @property
    def container(self) -> Container:
        assert self.reading.container
        return self.reading.container

    def read_with(self, **changes: Any) -> Shard:
        return replace(self, reading=replace(self.reading, **changes))

    def sample(
        self, record: int | None = None, offset: int | None = None, detail: str = ""
    ) -> Sample:
        return Sample(self.name, record, offset, None, detail, self.side)


class Numbered(NamedTuple):
    """A shard with its place in a job, which joins need in order to name a record in few bytes."""

    shard: Shard
    number: int
    split_number: int  # 0 for no split.
    buckets: int  # How many ways the job shuffles its keys.
    partners: int = 0  # In a diff by position, a number shared with the other side's shard.

    @property
    def first_location(self) -> int:
        """What to add to a record's index, modulo 2**64, to get its location."""
        if self.shard.memory is None:
            return self.number << FILE_INDEX_BITS
        return ((self.number << MEMORY_INDEX_BITS) - self.shard.memory[0][1]) & NO_END

    def index_of(self, location: int) -> int:
        return (location - self.first_location) & NO_END
