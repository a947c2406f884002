"""What statistics hold. The fields are those of the JSON, where None is left out."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

MOST_EXACT = 1024  # Distinct values that are counted exactly, as in native/sketch.h.
FREQUENT = 1 / 250  # Past that, `top` has the values with this share or more.
FEWEST_RECORDS = 5  # A string that fewer records have is rare.
FEW_VALUES = 20
TIMES = 631_152_000, 2_840_140_800  # From 1990 to 2060, in seconds.
VERSION = 2
MOST_POINTS = 200
QUANTILES = ("0.01", "0.25", "0.5", "0.75", "0.99")

# A distribution, as ascending [value, count] pairs. Past 200 values, a pair stands for a few
# neighbours too, which are together under 1% of the whole.
Points = list[list[Any]]


@dataclass(kw_only=True)
class FeatureStatistics:
    """The figures about values are of those that have its `kind`, which is its commonest."""

    kind: str | None
    kinds: dict[str, int] | None = None  # The records of each kind, if it has several.
    present: int
    values: int
    min_length: int | None = None
    max_length: int | None = None
    nan: int | None = None
    positive_infinity: int | None = None
    negative_infinity: int | None = None
    zeros: int | None = None
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    std: float | None = None
    distinct: int | None = None
    quantiles: dict[str, float] | None = None
    top: list[list[Any]] | None = None
    rare: list[str] | None = None  # The strings that `top` names though they are rare.
    frequent: Points | None = None  # The commonest numbers but 0, if `nonzero` is not exact.
    min_share: float | None = None  # A value with less may be left out of `top` or `frequent`.
    sample: dict[str, int] | None = None  # The strings' smallest hashes, with their records.
    records_with_nan: int | None = None
    records_with_infinity: int | None = None
    records_with_nonzero: int | None = None
    nonzero: Points | None = None
    lengths: Points = field(default_factory=list)
    sizes: Points | None = None  # Of strings, in bytes.
    mean_size: float | None = None
    not_utf8: int | None = None
    other_values: list[str] | None = None  # A fixed choice of them, if `top` is not all.
    image_formats: dict[str, int] | None = None
    image_heights: Points | None = None
    image_widths: Points | None = None
    image_channels: Points | None = None
    dates: int | None = None  # How many of its values are dates: in text, in digits or of a table.
    days: Points | None = None  # Those, since 1970, but for the days that few records have.
    positions: list[FeatureStatistics] | None = None  # Of a list of fixed length.
    elements: FeatureStatistics | None = None  # Of the tensors that its strings decode to.
    is_date_partition: bool | None = None  # It is from a folder such as `day=2026-01-31/`.
    # Of a feature list.
    steps: int | None = None
    min_steps: int | None = None
    max_steps: int | None = None
    kindless_steps: int | None = None
    min_step_length: int | None = None
    max_step_length: int | None = None
    # The rare strings by their labels. Only TFDV's file takes them, and the JSON never does.
    hidden: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    @property
    def is_exact(self) -> bool:
        """Whether `top` has every string."""
        return (self.distinct or 0) <= MOST_EXACT and not (self.other_values or self.min_share)

    @property
    def unlisted_share(self) -> float:
        """`min_share`, or what it would be in format 1."""
        if self.kind == "BYTES":
            return self.min_share or (0 if self.is_exact else FREQUENT)
        return self.min_share or (2 / MOST_POINTS if (self.distinct or 0) > MOST_POINTS else 0)

    @property
    def records_by_kind(self) -> Counter[str]:
        return Counter(self.kinds or ({self.kind: self.present} if self.kind else {}))

    @property
    def median(self) -> float | None:
        return (self.quantiles or {}).get("0.5")

    @property
    def infinite(self) -> int:
        return (self.positive_infinity or 0) + (self.negative_infinity or 0)


@dataclass
class SplitStatistics:
    records: int
    features: dict[str, FeatureStatistics]
    slices: dict[str, dict[str, SplitStatistics]] = field(
        default_factory=dict
    )  # By feature, value.
    fingerprints: dict[str, int] | None = None  # The records' smallest hashes, with their counts.


@dataclass
class Damage:
    """A finding that kept some records from being counted."""

    code: str
    count: int
    first: str  # Its first place and detail.


@dataclass
class StatisticsValues:
    """The fields of Statistics, which is all that a renderer needs."""

    splits: dict[str, SplitStatistics]  # Shards with no split are under "".
    damage: list[Damage] = field(default_factory=list)
    rules: tuple[str, ...] | None = None  # The lines of its contract that `drift` needs.
    version: int = VERSION

    @property
    def records(self) -> int:
        return sum(split.records for split in self.splits.values())
