"""The classes of a loaded contract: Contract, and its Rule, Check, Budget and so on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from recordgate.codecs import IMAGE_ENCODINGS

# The element types of encoded tensors. RAW takes all but "string".
DTYPES = (
    *("bool", "string", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
)


# The attributes of a Rule that one layer sets, even if to their default.
Fields = Mapping[str, Any]
# Where a field is, as (name, which of that name) at each level: (("block", 2), ("feature", 0)).
FieldPath = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Rule:
    """What one feature must hold. `kind` and `encoding` are spelled as in a contract."""

    name: str
    kind: str | None = None
    optional: bool = False
    not_in_split: frozenset[str] = frozenset()
    min_length: int = 0
    max_length: int | None = None
    finite: bool | None = None  # False lets NaN pass `min` and `max`.
    min: float | None = None  # An int where a double would round it.
    max: float | None = None
    allowed: frozenset[str] = frozenset()
    encoding: str | None = None
    dtype: str | None = None
    shape_from: str | None = None
    shape: tuple[int, ...] = ()
    min_steps: int = 0
    max_steps: int | None = None
    min_records: int = 0
    required_with: frozenset[str] = frozenset()
    no_kind_is_null: bool = False
    allow_longer_than: int | None = None
    channels: int | None = None
    min_presence: float = 0.0
    hint: str | None = None

    @property
    def is_unsigned(self) -> bool:
        """Whether its int64 values hold the bits of uint64s."""
        return self.dtype == "uint64" and self.encoding is None

    @property
    def is_bounded(self) -> bool:
        return self.min is not None or self.max is not None

    @property
    def is_image(self) -> bool:
        return self.encoding in IMAGE_ENCODINGS

    @property
    def is_tensor(self) -> bool:
        """Whether a check sees its decoded elements in place of its values."""
        return self.encoding in ("RAW", "TENSOR_PROTO", "NPY")


def matches_any(name: str, globs: Iterable[str]) -> bool:
    return any(name == glob or fnmatchcase(name, glob) for glob in globs)


@dataclass(frozen=True)
class Tolerance:
    """How far matching features may differ. An unset `rtol` or `atol` takes the diff's own."""

    features: tuple[str, ...]
    rtol: float | None = None
    atol: float | None = None
    max_differing_fraction: float = 0.0
    ignore: bool = False
    optional: bool = False
    scale: float | None = None
    offset: float | None = None
    min_psnr: float | None = None
    renamed_from: str | None = None
    flatten: bool = False

    @property
    def rescales(self) -> bool:
        return self.scale is not None or self.offset is not None

    def matches(self, name: str) -> bool:
        if self.renamed_from is not None:  # Its one feature is a name, and no glob.
            return name == self.features[0]
        return matches_any(name, self.features)


@dataclass(frozen=True)
class Check:
    """A condition on one record. contract/checks.py gives its parsed expressions."""

    name: str
    expr: str
    where: str | None = None
    each: tuple[str, ...] = ()
    each_except: tuple[str, ...] = ()
    hint: str | None = None
    not_in_split: tuple[str, ...] = ()
    if_usual: bool = False


@dataclass(frozen=True)
class Distinct:
    """Features in which no two splits' records may match. contract/distinct.py parses `pick`."""

    of: tuple[str, ...]
    pick: tuple[str, ...] = ()
    is_similar: bool = False
    within_splits: bool = False
    by_default: bool = False  # No contract states it, so a few matches only warn.
    # By default, a value that the largest split has more often is a placeholder. 0 compares none.
    most_repeats: int = 10

    @property
    def name(self) -> str:
        """The feature of its findings."""
        return ",".join(self.of)


@dataclass(frozen=True)
class Size:
    """How many records a split has, or with no `split`, the dataset."""

    split: str | None = None
    min_records: int | None = None
    max_records: int | None = None
    min_ratio: float | None = None  # In drift. With no `split`, these hold for each split.
    max_ratio: float | None = None


@dataclass(frozen=True)
class Drift:
    """How far matching features may move from their baseline."""

    features: tuple[str, ...]
    max_distance: float | None = None
    ignore: bool = False

    def matches(self, name: str) -> bool:
        return matches_any(name, self.features)


@dataclass(frozen=True)
class Budget:
    """How much of an error is only a warning. With neither limit, all of it."""

    codes: tuple[str, ...]
    features: tuple[str, ...] = ()
    max_fraction: float | None = None
    max_count: int | None = None
    digest: str | None = None  # Of the one change that it excuses, in a diff.

    @property
    def has_limit(self) -> bool:
        return self.max_fraction is not None or self.max_count is not None

    def matches(self, code: str, feature: str | None) -> bool:
        names = [] if feature is None else [feature]
        if feature and code == "check-failed":  # NAME(FEATURE) goes by NAME too.
            names.append(feature.partition("(")[0])
        is_named = any(matches_any(name, self.features) for name in names)
        return code in self.codes and (is_named or not self.features)


class Entry(NamedTuple):
    """What one layer says of a feature, and where it says so."""

    fields: Fields
    where: FieldPath = ()


@dataclass(frozen=True, kw_only=True)
class Layer:
    """What one contract or schema says, with its blocks expanded. None is what it leaves unsaid."""

    path: str
    source: str = ""  # Its text, so that a mistake can give its line.
    rules: Mapping[str, Mapping[str, Entry]]  # Under "feature" and "feature_list", by name.
    same_length: Mapping[tuple[str, ...], FieldPath]
    id: tuple[str, ...] | None
    group: tuple[str, ...]
    required_splits: tuple[str, ...]
    optional_splits: tuple[str, ...]
    allow_unexpected: bool | None
    tolerances: tuple[Tolerance, ...]
    not_checked: tuple[tuple[str | None, str], ...]
    checks: Mapping[str, tuple[Check, FieldPath]]
    sizes: Mapping[Size, FieldPath]
    unique_records: bool | None
    disjoint_splits: bool | None
    defaults: bool | None
    budgets: tuple[Budget, ...]
    silent_if_unused: tuple[str, ...]
    drifts: tuple[Drift, ...]
    slices: tuple[str, ...]
    label: str | None = None  # Empty takes away a lower layer's.
    distincts: tuple[Distinct, ...] = ()


@dataclass(frozen=True)
class Contract:
    """The rules for a dataset, with every block expanded. `load_contract` makes one.

    `name`, `keys` and `to_schema` are public; the other attributes may change between releases.
    """

    name: str
    features: Mapping[str, Rule] = field(default_factory=dict, repr=False)
    feature_lists: Mapping[str, Rule] = field(default_factory=dict, repr=False)
    same_length: tuple[tuple[str, ...], ...] = ()
    id: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    required_splits: tuple[str, ...] = ()
    allow_unexpected: bool = False
    tolerances: tuple[Tolerance, ...] = ()
    not_checked: tuple[tuple[str | None, str], ...] = ()
    optional_splits: tuple[str, ...] = ()
    checks: tuple[Check, ...] = field(default=(), repr=False)
    sizes: tuple[Size, ...] = ()
    unique_records: bool = False
    disjoint_splits: bool = False
    defaults: bool = False
    budgets: tuple[Budget, ...] = ()
    silent_if_unused: tuple[str, ...] = ()
    drifts: tuple[Drift, ...] = ()
    slices: tuple[str, ...] = ()  # The features whose values each make a slice.
    label: str | None = None
    distincts: tuple[Distinct, ...] = ()
    expected: Layer | None = field(default=None, repr=False)  # The top layer, if it is `--expect`.
    # What it was merged from, so that it can go over another layer. `replace` forgets them.
    layers: tuple[Layer, ...] = field(default=(), init=False, repr=False, compare=False)

    @property
    def rules(self) -> list[Rule]:
        return [*self.features.values(), *self.feature_lists.values()]

    @property
    def keys(self) -> set[str]:
        """The name of every feature and feature list that a record may hold."""
        return {*self.features, *self.feature_lists}

    def to_schema(self, split: str | None = None) -> Any:
        """Its features as a TensorFlow Metadata `Schema`; with a `split`, just that split's."""
        from recordgate.contract.schemas.export import to_schema

        return to_schema(self, split)
