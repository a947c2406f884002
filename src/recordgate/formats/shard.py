"""A shard, which is what one worker reads in one go, and the Container class that reads it.

A Shard does not know which other files the dataset has, so its findings stay the same when files
are added or removed. `Numbered` pairs a shard with its number in one job.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from recordgate import _native
from recordgate.errors import RecordgateError
from recordgate.formats.names import Split
from recordgate.formats.partitions import Partitioning
from recordgate.formats.selection import Selection
from recordgate.formats.stream import Contents
from recordgate.limits import MAX_RECORD_BYTES, NO_END
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Sample

if TYPE_CHECKING:
    from recordgate.formats.messages import Payload

# A record's location is one 64-bit number: its shard's number, then this many bits of its index.
FILE_INDEX_BITS = 40
MEMORY_INDEX_BITS = 12  # Shards in memory are small, and need the other bits for a random number.

ClassNames = tuple[tuple[str, tuple[str, ...]], ...]  # Features, each with its classes in order.
_MEMBER_ENCODINGS = {"json": "JSON", "npy": "NPY", "webp": "WEBP"}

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
    counted_by: tuple[str, ...] = ()  # A side file, and a feature whose values it has totals for.
    listed_md5: str = ""


class FeatureLayout(NamedTuple):
    """How a record stores one feature."""

    name: str
    type: str
    shape: tuple[int, ...]
    sparse: bool


@dataclass(frozen=True)
class Norms:
    """What is normal for a dataset, as far as it bears on one shard."""

    has_splits: bool = False  # Whether there are two or more, or other records to compare with.
    preset: str | None = None
    layouts: tuple[FeatureLayout, ...] = ()
    media: tuple[tuple[FeatureKey, str], ...] = ()  # The features of images or of sounds.
    waived: tuple[str, ...] = ()  # The checks with `if_usual` that most records fail.
    members: tuple[str, ...] = ()  # A tar's features whose extension gives their encoding.
    kinds: tuple[tuple[FeatureKey, str], ...] = ()  # The usual kind of those that have two.
    required: tuple[tuple[str, ...], ...] = ()  # A tar's sample needs one name of each of these.
    never_finite: tuple[FeatureKey, ...] = ()  # In the shard's split.
    keys: tuple[str, ...] = ()  # Equal records are judged without these.
    large: tuple[str, ...] = ()  # The features of images, sounds or long texts.
    # For each of them, the `most_repeats` of its Distinct. No scan depends on it.
    repeats: tuple[int, ...] = field(default=(), compare=False)
    # The share of records with no image, sound, long text or long list. No scan depends on it.
    small_share: float = field(default=1, compare=False)


@dataclass(frozen=True)
class Reading:
    """How the files of a dataset are read."""

    max_record_bytes: int = MAX_RECORD_BYTES
    container: Container | None = None  # A flag names it, or else `to_shards` finds it.
    payload: Payload | None = None  # What the records are, if they are not Examples.
    norms: Norms = Norms()
    logical: bool = False  # Whether a diff fingerprints logical values instead of stored ones.
    # In a diff, the features that only one side nests or types. See diffing/unlike.py.
    unlike: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    partitioning: Partitioning = Partitioning()  # noqa: RUF009 (it is a tuple)
    gapless: bool = False  # Whether rows are indexed without counting blank lines.
    json_features: tuple[str, ...] = ()  # Those with `encoding: JSON`, whose fields are features.
    by_extension: bool = True  # Whether a tar's member is decoded by its name, with no rule.
    # JSON does not tell integers from floats. These features are FLOAT or INT64 by the contract.
    numbers: tuple[tuple[str, str], ...] = ()
    json_types: tuple[tuple[tuple[str | None, ...], str], ...] = ()  # See jsonl/values.py.
    class_names: ClassNames = ()  # In a diff, the labels that are read as their names.
    needed: tuple[str, ...] = ()  # If there are any, a container may leave other features unread.

    def encoding_of(self, name: str) -> str | None:
        """The encoding that a tar's member has by its last extension."""
        is_member = self.by_extension and self.container and self.container.has_members
        return _MEMBER_ENCODINGS.get(name.rpartition(".")[2]) if is_member else None

    @property
    def has_json_features(self) -> bool:
        return bool(self.json_features or self.encoding_of("json"))

    def is_from_json(self, name: str) -> bool:
        """Whether a feature is a field of JSON, in which integers and floats mix."""
        if self.container and self.container.has_lines:
            return True
        parents = (name[:at] for at, letter in enumerate(name) if letter == "/")
        return any(p in self.json_features or self.encoding_of(p) == "JSON" for p in parents)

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
    blank: int = 0  # The blank lines before `offset`.


class Probe(NamedTuple):
    """What jobs/spans.py must know of one byte range of a file."""

    start: int  # The offset of the first frame.
    end: int | None  # That of the first intact frame past the range, or None if there is none.
    frames: int  # From `start` to `end`, damaged ones too.
    blank: int = 0  # Lines.


@dataclass(frozen=True)
class Shard:
    file: File
    reading: Reading
    side: str | None = None  # "control" or "candidate", in a diff.
    span: Span = Span()  # noqa: RUF009 (it is a tuple)
    memory: Sequence[tuple[bytes, int, int]] | None = None  # Payloads, indexes and offsets.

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


# It returns one more than the last record's index, counting damaged records too.
Batches = Generator[_native.Batch, None, int]


@dataclass
class Extents(Part):
    """How many records a container's findings stand for, which repair must know.

    Unless it says so here, damage stands for an unknown number, and any other finding for one.
    """

    measured: int = 0  # Places of damage whose records were counted.
    records: int = 0  # Those records, and any that other findings stand for beyond their one.
    unknown: int = 0  # Findings that are not damage, and stand for an unknown number.


def add_lost(tally: Tally, sample: Sample, records: int) -> None:
    """Reports a damaged place that is known to have held so many records."""
    tally.add("corrupt-data", None, sample)
    tally[Extents].measured += 1
    tally[Extents].records += records


class Container(ABC):
    """It must pickle, and equal its copy."""

    name: str  # As messages call it.
    format: str | None = None  # As `--format` calls it.
    parser: str  # What its payloads are, as a name in native/parsers.cc.
    framing: str | None = None  # A name in native/framing.cc, if a file can be split by bytes.
    first_record_is_schema = False  # Whether its readers hold every record to the first.
    is_binary = True  # If so, a file that starts as text or as another format is not one of these.
    default_id: tuple[str, ...] = ()  # What a diff pairs by, if nothing else says.
    has_lines = False  # Whether it is text that can be split at any line, by `probe`.
    has_members = False  # Whether its features are files.
    needs_flag = False  # Whether only a flag selects it, and then for every file.

    def is_shard(self, name: str) -> bool:
        """Whether a file's own name, in lower case and less `.gz`, says that it is of this kind."""
        return False

    def is_side_file(self, name: str, names: Collection[str]) -> bool:
        """Whether a file that is named as a shard is none, in a folder that has these files."""
        return False

    def split_of(self, name: str) -> Split | None:
        """A shard's split, if its relative path gives one by this format's own conventions."""
        return None

    def split_points(self, shard: Shard, contents: Contents, parts: int) -> list[int]:
        """The indexes at which to cut a large file into at most so many spans, if it can seek."""
        return []

    def probe(self, shard: Shard, start: int, stop: int) -> Probe | None:
        """The lines that start in this range of bytes. None if there are none."""
        raise NotImplementedError

    def prepared(self, reading: Reading, files: Sequence[File]) -> Reading:
        """The reading, with what each shard must know of the whole dataset."""
        return reading

    def recognizes(self, contents: Contents) -> bool:
        """Whether the file starts as one of these does."""
        return False

    def recognizes_damaged(self, contents: Contents) -> bool:
        """A costlier look, at a file that no container recognizes."""
        return False

    @abstractmethod
    def read(self, shard: Shard, contents: Contents, tally: Tally) -> Batches:
        """Yields the intact records of the shard's span in order, and adds the rest to `tally`."""

    def copy(
        self, shard: Shard, contents: Contents, selections: Sequence[Selection]
    ) -> Iterator[int]:
        """Reads the shard again, and writes each selection's records to its file, as a shard.

        The indexes are those of `read`, and damaged records are in no selection. It leaves the
        files open. Now and then it yields how many more records it has written, to all of them.
        """
        raise RecordgateError(f"{self.name} can be read, and not written")

    def unverifiable(self, shard: Shard) -> RecordgateError:
        return RecordgateError(
            f"cannot repair {shard.file.path}: its compressed stream is damaged, and there are "
            f"no checksums in {self.name} to tell which records are intact"
        )
