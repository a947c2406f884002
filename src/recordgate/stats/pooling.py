"""One feature of one side of a comparison, whose statistics may be of several datasets."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from recordgate.stats.distribution import Distribution
from recordgate.stats.values import FeatureStatistics, SplitStatistics


class Pooled:
    def __init__(self, name: str, splits: Sequence[SplitStatistics]) -> None:
        self.records = sum(split.records for split in splits)
        self._all = [split.features[name] for split in splits if name in split.features]
        self.present = sum(part.present for part in self._all)
        self.kinds = sum((part.records_by_kind for part in self._all), Counter[str]())
        self.kind = max(sorted(self.kinds), key=self.kinds.__getitem__, default=None)
        self._parts: list[FeatureStatistics] = [p for p in self._all if p.kind == self.kind]

    def total(self, field: str) -> int:
        return sum(getattr(part, field) or 0 for part in self._parts)

    @cached_property
    def lengths(self) -> Distribution:
        return Distribution.of(part.lengths for part in self._all)

    @cached_property
    def sizes(self) -> Distribution:
        return Distribution.of(part.sizes for part in self._parts)

    @cached_property
    def nonzero(self) -> Distribution:
        return Distribution.of(part.nonzero for part in self._parts)

    @cached_property
    def numbers(self) -> Distribution:
        return self.nonzero.with_zeros(self.total("zeros"))

    @cached_property
    def shares(self) -> dict[Any, float]:
        """Of each string, or if `is_exact` is false, of the frequent ones."""
        counts: Counter[Any] = Counter()
        for part in self._parts:
            counts.update(dict(map(tuple, part.top or ())))
        return {value: count / self.sizes.total for value, count in counts.items()}

    @property
    def is_exact(self) -> bool:
        return all(part.is_exact for part in self._parts)

    @property
    def is_list(self) -> bool:
        return any(part.steps is not None for part in self._all)

    @property
    def step_lengths(self) -> tuple[int, int] | None:
        """The least and the greatest, of a feature list."""
        ends = [
            n for p in self._parts for n in (p.min_step_length, p.max_step_length) if n is not None
        ]
        return (min(ends), max(ends)) if ends else None

    @property
    def value_count(self) -> int:
        """With NaN and infinities."""
        if self.kind == "BYTES":
            return self.sizes.total
        return self.numbers.total + self.total("nan") + self.total("infinite")

    @cached_property
    def filled(self) -> int:
        """The records that hold a value."""
        return int(self.lengths.counts[self.lengths.values > 0].sum())

    @cached_property
    def sample_size(self) -> float:
        """The values of a record move together, so this is `filled`; less if a few hold most."""
        lengths, counts = self.lengths.values.astype(float), self.lengths.counts
        return float((lengths @ counts) ** 2 / (lengths**2 @ counts)) if self.filled else 0

    @property
    def constant(self) -> Any:
        """Its only value, or None. NaN and infinities are left aside."""
        values = list(self.shares) if self.kind == "BYTES" else self.numbers.values.tolist()
        is_one = len(values) == 1 and all((part.distinct or 0) <= 1 for part in self._parts)
        return values[0] if is_one else None
