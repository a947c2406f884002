"""The scanner. It is fed buffers, does no I/O, and releases the GIL for each batch of work.

Objects are not thread-safe, except RuleSet. A `why` is a key of the table in report/wording.py.
A `framing` is a name in native/framing.cc, and a `parser` is one in native/parsers.cc.
"""

from collections.abc import Callable, Sequence
from mmap import mmap
from typing import Any, TypeAlias, overload

_Place: TypeAlias = tuple[bytes, int, int, bytes | None]  # file, record, offset, id
_Damage: TypeAlias = tuple[str, int, int, int, int]  # why, record, offset, declared, extent
# The place, the control's place, why, its arguments, and the step of a feature list or -1.
_Occurrence: TypeAlias = tuple[_Place, _Place | None, str, list[Any], int]
_Hit: TypeAlias = tuple[str, str | None, int, list[_Occurrence]]  # code, feature, count, first few
_Case: TypeAlias = tuple[int, int, int, int, int]  # location, other, split, other's split, position
_Cases: TypeAlias = tuple[dict[int, int], list[_Case]]  # Counts by split, and the first few.
_Pieces: TypeAlias = list[tuple[int, bytes]]  # Each with its shuffle key.
_Values: TypeAlias = tuple[str, list[Any]]  # The stored type ("" for none) and the values.
# The name, whether it is a feature list, its list or steps, and a tensor's shape and sparse keys.
_Feature: TypeAlias = tuple[str, bool, list[_Values], list[int] | None, list[int] | None]
_Tolerances: TypeAlias = Callable[[str, bool], Tolerance]  # By name, and whether it is a list.
_Arrays: TypeAlias = tuple[float, _Occurrence, str, bytes, bytes]  # As Change::Arrays.
_Glimpse: TypeAlias = tuple[str, int, int, dict[int, float]]  # As Glimpse in diffing/clues.py.
_Log: TypeAlias = Callable[[bytes], object]  # Gets every case of a join. See CaseLog in rows.h.

MAX_FINDINGS: int
NO_OFFSET: int  # An offset of this or more is no byte of the file.
MAX_OVERLAP_HASHES: int
MAX_GLIMPSES: int
GLIMPSE_NUMBERS: int
# The fields of key rows that stand for a whole record. The first may repeat within a split.
CONTENT: int
UNIQUE_CONTENT: int

def crc32c(data: bytes, portable: bool = False) -> int: ...
def sniff(head: bytes) -> str | None:
    """The framing whose valid header starts `head`."""

def frame(framing: str, payloads: Sequence[bytes]) -> bytes: ...
def decode(parser: str, payload: bytes) -> list[_Feature] | tuple[str, bytes]:
    """The features, or why the payload is not a record and that entry's argument."""

class Batch:
    def __init__(self, parser: str, records: Sequence[tuple[bytes, int, int]]) -> None:
        """`records` are payloads with their index and offset."""
    def __len__(self) -> int: ...
    @property
    def parser(self) -> str: ...
    @property
    def damage(self) -> list[_Damage]: ...
    @property
    def used_up(self) -> bool: ...
    def index(self, position: int) -> int: ...
    def offset(self, position: int) -> int: ...
    def payload(self, position: int) -> bytes: ...
    def places(self, id: Sequence[str], positions: Sequence[int] | None = None) -> list[_Place]: ...
    def restrict(self, first: int, stop: int) -> None: ...

# These batches have indexes from `first`. `offset` says roughly where in the shard they are.
def batch_of(parser: str, payloads: Sequence[bytes], first: int, offset: int = 0) -> Batch: ...
def batch_of_columns(
    columns: Sequence[tuple[Any, ...]], rows: int, first: int, offset: int, limit: int
) -> Batch:
    """A column is a Leaf of formats/parquet/arrow_leaves.py. Its arrays are not copied."""

def batch_of_lines(
    columns: Sequence[tuple[Any, ...]], indexes: Any, offsets: Any, limit: int
) -> Batch:
    """The same, for rows that each have an index and an offset, in arrays of int64."""

def batch_of_strings(
    parser: str, column: tuple[Any, ...], rows: int, first: int, offset: int
) -> Batch:
    """The column's strings are the payloads."""

def write_varints(numbers: Any) -> tuple[Any, Any]:
    """The int64s as varints, and where each of them starts and ends."""

def write_fields(
    rows: int, number: int, parts: Sequence[tuple[Any, Any, Any]], skips_empty: bool
) -> tuple[Any, Any]:
    """A field for each row, and where each starts and ends. See native/field_writer.h."""

class SampleReader:
    """Makes records of the samples of a WebDataset tar. See native/webdataset.h."""

    def __init__(
        self,
        limit: int,
        first: int,
        stop: int,
        as_stored: bool,
        feature: Callable[[bytes], str],
        refusal: Callable[[str, bytes, bytes], str],
    ) -> None: ...
    @property
    def count(self) -> int: ...
    def feed(self, chunk: bytes) -> Batch: ...
    def finish(self) -> Batch: ...
    def abandon(self) -> None: ...
    def take_problems(self) -> list[tuple[str, int, int, int, bytes]]: ...

def with_fewest_digits(value: float) -> float:
    """If the value is a float32, the number with the fewest digits that rounds to it."""

def to_opaque_rows(batch: Batch, name: str) -> Batch: ...

class MessageRows:
    unknown: list[tuple[int, str]]  # In the last batch: positions, and fields with no descriptor.
    def __init__(self, types: Sequence[tuple[Any, ...]], limit: int) -> None:
        """Each type is a MessageType of formats/messages.py."""
    def convert(self, batch: Batch) -> Batch: ...

class ValueCursor:
    @property
    def type(self) -> str: ...
    @property
    def count(self) -> int: ...
    def take(self, most: int) -> list[Any]:
        """The next values. Empty at the end."""
    def peek(self, most: int) -> bytes:
        """The first bytes of the next value, if that is a string."""

class RecordView:
    """One record of a batch. It is valid until the batch's framer is fed again."""

    @overload
    def __init__(self, batch: Batch, position: int) -> None: ...
    @overload
    def __init__(self, parser: str, payload: bytes) -> None: ...
    @property
    def error(self) -> tuple[str, bytes | list[int]] | None:
        """Why the payload is not a record, and that entry's argument."""
    def features(self) -> list[tuple[str, bool, int, list[int] | None, bool]]:
        """Each name; whether it is a list; its steps, or 1; a tensor's shape; and if sparse."""
    def form(self, feature: int) -> tuple[list[list[int]], str | None, list[str] | None]:
        """The lengths at each level, if it is nested; a time's unit; and exact decimals."""
    def whole(self, name: str) -> tuple[str, Any, int, list[int] | None] | None:
        """A feature's type; its strings, or its numbers as bytes; its length; and sparse keys."""
    def values(self, feature: int, step: int = 0) -> ValueCursor: ...
    def keys(self, feature: int) -> ValueCursor: ...

class Framer:
    def __init__(
        self,
        framing: str,
        parser: str,
        limit: int,
        offset: int = 0,
        index: int = 0,
        search: bool = False,
    ) -> None: ...
    def feed(self, chunk: bytes) -> Batch: ...
    def finish(self) -> Batch: ...
    @property
    def frames_seen(self) -> int: ...

class Visitor:
    """It sees each record that its scan is fed."""

class Scan:
    """Parses each record once, for any number of visitors."""

    def __init__(self, rules: RuleSet | None = None) -> None:
        """A Checker needs a scan that was made with its rules."""
    def feed(self, batch: Batch, visitors: Sequence[Visitor]) -> None: ...
    def feed_until_full(self, batch: Batch, visitors: Sequence[Visitor], at: int) -> int:
        """Feeds from position `at` until a visitor holds much, and returns the next position."""
    def rename(self, old: str, name: str) -> None: ...
    def renamed(self) -> list[str]:
        """The new names that some feature was given."""

class Buffer:
    """Memory for `numpy.frombuffer` to use where it lies."""

class Gathered:
    """Where each record of a run is. A record's row is its position in the run."""

    @property
    def indexes(self) -> Any: ...
    def place(self, row: int) -> _Place: ...

class ColumnGatherer(Visitor):
    full: bool
    def __init__(
        self,
        scan: Scan,
        wanted: Callable[[str, bool], bool],
        checker: Checker | None = None,
        id: Sequence[str] = (),
        pool_of: Callable[[str, bool], int | None] | None = None,
    ) -> None:
        """Both functions are asked once for each name, with whether it is a feature list."""
    def name(self, key: int) -> str: ...
    def take(self) -> tuple[Gathered, list[tuple[str, bool, Any]], list[tuple[int, Any, Any]]]:
        """The records so far; each feature that one of them has; and each pool, with its members.

        Both end with their Columns' buffers by stored type, the rows where `checker` failed them,
        and the buffers `nested` and `inner_lengths` of native/columns.h.
        """

def trim(examples: Sequence[bytes], kept: Sequence[str]) -> list[bytes]:
    """Each with just these features, or whole if it has an unusual form."""

def count_distinct(numbers: Any, offsets: Any) -> Any:
    """As int64s, how many different 8-byte numbers there are between each two offsets."""

class Surveyor(Visitor):
    records: int
    def __init__(self, scan: Scan, counts_layouts: bool, samples_values: bool = False) -> None: ...
    def share_hashes(self, keys: KeyCollector) -> None:
        """`keys` must come before it among the visitors."""
    def samples(self) -> dict[tuple[bool, str], bytes]:
        """Each feature's ValueSample of surveyor.h, as uint64s."""
    def facts(self) -> dict[tuple[bool, str], tuple[int, ...]]:
        """The fields of the survey's Facts, by whether the feature is a list and by its name."""
    def layouts(self) -> list[tuple[str, str, bool, list[int], int]]:
        """A name, its stored type, whether it is sparse, its shape, and the records with these."""

def merge_samples(ours: bytes, theirs: bytes) -> bytes: ...

class Profiler(Visitor):
    records: int
    def __init__(self, scan: Scan) -> None: ...
    def profiles(self) -> list[tuple[Any, ...]]:
        """The name, whether it is a list, and the fields of Profile in profiler.h.

        The dict has each length, with how many lists have it.
        The last field is a hash of the values if they never vary, and else None.
        """

class Summary:
    """What statistics are made of, for some records of one split. It merges in any order."""

    records: int
    def __init__(self, saved: bytes = b"") -> None: ...
    def merge(self, other: Summary) -> None: ...
    def save(self) -> bytes:
        """For another process that runs the same build."""
    def fingerprints(self) -> dict[int, int]:
        """The smallest hashes of its records, each with how many records have it."""
    def slices(self) -> list[tuple[str, bytes, Summary]]:
        """Each with its feature and value. They are valid until the next `merge`."""
    def names(self) -> list[tuple[str, bool]]:
        """Each with whether it is a feature list."""
    def describe(self, name: str, is_list: bool) -> dict[str, Any]:
        """A FeatureSummary of summarizer.h, as stats/describing.py reads it."""

class Slicer(Visitor):
    def __init__(
        self, scan: Scan, by: Sequence[str], counted: Sequence[tuple[str, bool]], first: int | None
    ) -> None: ...
    def describe(self) -> list[tuple[bool, list[tuple[bytes, int, list[int]]], bytes]]:
        """For each of `by`, the fields `too_many`, `slices` and `by_index` of slicer.h."""

class Summarizer(Visitor):
    def __init__(self, scan: Scan, slicer: Slicer | None, tensors: Sequence[str]) -> None:
        """`slicer` must come before it among the visitors."""
    def take_encoded(self) -> list[tuple[str, list[bytes]]]:
        """The strings of the features `tensors`, an item for each record and feature."""
    def add_tensors(self, turn: int, decoded: Sequence[Any]) -> None:
        """Takes what one of those items decodes to: flat arrays of int64, float32 or float64."""
    def take(self) -> Summary:
        """Call it once, at the end."""

def first_non_finite(numbers: Any) -> int:
    """Takes a flat array of float32 or float64. Returns its size if all are finite."""

def first_outside(numbers: Any, min: float, max: float, is_unsigned: bool, allows_nan: bool) -> int:
    """Takes a flat array of int64, float32 or float64. Returns its size if all are within."""

def image_shape(value: bytes) -> tuple[int, int, int]:
    """The height, width and channels in its header, with 0 for any that it does not tell."""

def is_any_image(value: bytes) -> bool:
    """Whether it starts as an image in any common format, TensorFlow's or not."""

def image_format(value: bytes) -> str:
    """PNG, JPEG, GIF or BMP, by the value's first bytes, or else empty."""

class RuleSet:
    refuses_empty_records: bool
    finite_by_default: bool  # For each feature whose rules say nothing of NaN.
    def __init__(
        self,
        rules: Sequence[dict[str, Any]],  # By the names of the fields of Rule in rules.h.
        allow_unexpected: bool,
        same_length: Sequence[Sequence[str]],
        id: Sequence[str],
        group: Sequence[str],
        takes_census: bool,
    ) -> None: ...

class Checker(Visitor):
    all_zero_rows: int
    def __init__(
        self,
        scan: Scan,
        rules: RuleSet,
        split: str | None,
        explain: bool,
        tolerates: Callable[[str, str], bool] | None = None,
    ) -> None:
        """`tolerates` says, by a finding's code and feature, whether checks may still read it."""
    def describe_all(self) -> None:
        """From now on a hit has all of its occurrences, and many of them make this full."""
    def take_hits(self) -> list[_Hit]: ...
    def take_encoded(self) -> list[tuple[int, _Place, list[bytes], list[int] | None]]:
        """The encoded values so far, each with its rule's position and the shape stated."""
    def take_failures(self) -> list[tuple[int, str, str | None]]:
        """With `explain`: the record, code and feature of each failure so far."""
    def take_sampled(self) -> list[tuple[int, str, str | None]]:
        """The same, with or without `explain`, for the failures that became samples."""
    def census(self) -> list[tuple[str, bool, int]]:
        """With `takes_census`: each name, whether it is a list, and how many records hold it.

        A key with no kind is not held.
        """

class KeyCollector(Visitor):
    row_count: int
    def __init__(
        self, scan: Scan, id: Sequence[str], group: Sequence[str], content: int | None = None
    ) -> None: ...
    def leave_out(self, keys: Sequence[str]) -> None:
        """These features are no part of a record's content."""
    def drop(self, indexes: set[int]) -> None:
        """Drops the key rows of these records."""
    def compact(self) -> tuple[int, int]:
        """Drops the key rows that no sample needs. Counts the repeated ids and records in them."""
    def take_rows(self) -> bytes: ...

def deal_key_rows(rows: bytes, first_location: int, split_number: int, buckets: int) -> _Pieces: ...
def hash_ranges(data: Any, starts: Any, ends: Any) -> bytes:
    """Two uint64s for each range of bytes. All three are contiguous, and the bounds are int64."""

class KeyJoin:
    logs_every_leak: bool  # Each record with a leaked id or group, and not just the first.
    duplicates: dict[int, _Cases]
    leaks: dict[int, _Cases]
    repeats: list[int]
    twins: dict[int, int]  # By split, the records that have an equal in it.
    leaking: set[tuple[int, int]]  # Each split with leaked records, and where they are from.
    def __init__(self, keep_all: bool, log: _Log | None = None) -> None: ...
    def log_repeats(self, piece: bytes) -> None:
        """After `finish`, for each piece that was added."""
    def add(self, piece: bytes) -> None: ...
    def finish(self, by_size: Sequence[int] = ()) -> None:
        """`by_size` has the splits from the largest, which is where a leaked record belongs."""

class Tolerance:
    def __init__(
        self,
        *,
        rtol: float | None,  # None is the default of each type of float.
        atol: float | None,
        integer_atol: float,
        max_differing_fraction: float,
        ignore: bool,
        encoded: bool,
        rescales: bool,
        scale: float,
        offset: float,
        flatten: bool,
        as_stored: bool,
        otherwise: Tolerance | None,
    ) -> None: ...

class Measure:
    elements: int
    differing: int
    max_abs: float
    max_rel: float
    worst: int
    worst_values: tuple[float, float]
    is_spoiled: bool
    def add(self, control: Any, candidate: Any, tolerance: Tolerance) -> None:
        """Takes flat arrays of uint8, uint16, uint64, int64, float32 or float64."""
    def exceeds(self, tolerance: Tolerance) -> bool: ...

class Ledger:
    """What a diff's budgets need to know. Only a join gives splits, by number. See ledger.h."""

    extra: dict[tuple[int, int], int]
    def __init__(
        self,
        budget_of: Callable[[str, str | None], int | None],
        keys: Sequence[str],
        takes_marks: bool,
    ) -> None: ...
    def marks(self) -> list[tuple[str, str | None, int, int]]:
        """Their sums, by code, feature and split."""

class PairCollector(Visitor):
    row_count: int
    def __init__(
        self,
        scan: Scan,
        id: Sequence[str],
        group: Sequence[str],
        by_id: bool,
        logical: bool,
        tolerances: _Tolerances,
        ledger: Ledger | None,
    ) -> None: ...
    def count_non_finite(self) -> None: ...
    def non_finite(self) -> list[tuple[str, int]]: ...
    def describe_all(self) -> None: ...
    def take_hits(self) -> list[_Hit]: ...
    def take_rows(self) -> bytes: ...
    def census(self) -> list[tuple[str, str, int]]:
        """How many records hold each feature with each kind."""
    def sums(self) -> list[tuple[str, int, int]]:
        """For diffing/narrowing.py: each feature's sum, as its low and its high word."""

def deal_pair_rows(
    rows: bytes, first_location: int, split_number: int, buckets: int
) -> _Pieces: ...

class PairJoin:
    is_one_to_one: bool
    moved: _Cases
    pairs: dict[int, int]
    def __init__(
        self,
        rows: bytearray | mmap,
        index_bits: int,
        by_id: bool,
        fetches_equal: bool,
        log: _Log | None,
        ledger: Ledger | None,
    ) -> None: ...
    def take_requests(self) -> _Pieces: ...
    def duplicates(self, candidate: bool) -> _Cases: ...
    def unpaired(self, candidate: bool) -> _Cases: ...

class Fetcher:
    done: bool
    held: int
    def __init__(self, requests: bytearray | mmap, first_location: int, file: bytes) -> None: ...
    def keep_only(self, names: Sequence[str]) -> None: ...
    def add(self, batch: Batch) -> None: ...
    def take(self) -> _Pieces: ...

def rank_of(index: int) -> int: ...

class Comparer:
    """The calls that compare stop early when there is much to take. See comparer.h."""

    pairs: int
    def __init__(
        self,
        id: Sequence[str],
        group: Sequence[str],
        tolerances: _Tolerances,
        *,
        describes_all: bool,
        compares_equal: bool,
        takes_glimpses: bool,
        ledger: Ledger | None,
    ) -> None: ...
    def rename(self, old: str, name: str) -> None:
        """In the control."""
    def renamed(self) -> list[str]: ...
    def pair_in_order(self, control: Batch, candidate: Batch) -> None: ...
    def add_surplus(self, batch: Batch, candidate: bool, partner_frames: int) -> None: ...
    def compare_only(self, changed: Sequence[str]) -> None: ...
    def load_fetched(self, pieces: bytearray | mmap) -> None: ...
    def compare_fetched(self) -> bool:
        """False if some pairs are left."""
    def take_hits(self) -> list[_Hit]: ...
    def take_side_hits(self, candidate: bool) -> list[_Hit]: ...
    def changes(
        self,
    ) -> dict[str, tuple[int, int, float, float, _Occurrence, list[_Arrays]]]:
        """By feature, the fields of Change in comparer.h."""
    def take_encoded(
        self,
    ) -> list[
        tuple[str, bool, _Place, _Place, list[bytes], list[bytes], tuple[int, int, list[int]]]
    ]:
        """As EncodedPair in comparer.h. The key is a feature and whether it is a list."""
    def spoiled(self) -> list[str]: ...
    def needed(self) -> list[str]: ...
    def overlaps(self) -> list[tuple[str | None, dict[int, list[int]]]]: ...
    def glimpses(self) -> list[tuple[str, str, dict[int, list[_Glimpse | None]], int]]:
        """By code and feature, each with the sum of the ranks of all of its pairs."""
    def held(self) -> list[tuple[str, int, int]]: ...
    def added(self) -> list[tuple[str, int, int]]: ...
