"""One feature of one side of a comparison, whose statistics may be of several datasets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from recordgate.stats.counted import Counted
from recordgate.stats.distribution import Distribution
from recordgate.stats.values import FeatureStatistics, SplitStatistics


class Pooled:
    """`parts` are those of the commonest kind."""

    def __init__(self, features: Sequence[FeatureStatistics] = (), records: int = 0) -> None:
        self.records, self._all = records, features
        self.present = sum(part.present for part in self._all)
        self.kinds = sum((part.records_by_kind for part in self._all), Counter[str]())
        self.kind = max(sorted(self.kinds), key=self.kinds.__getitem__, default=None)
        self.parts = [part for part in self._all if part.kind == self.kind]
        self._distributions: dict[str, Distribution] = {}

    @staticmethod
    def of(name: str, splits: Sequence[SplitStatistics]) -> Pooled:
        features = [split.features[name] for split in splits if name in split.features]
        return Pooled(features, sum(split.records for split in splits))

    def position(self, at: int) -> Pooled:
        having = [part for part in self.parts if len(part.positions or ()) > at]
        return Pooled([(p.positions or [])[at] for p in having], sum(p.present for p in having))

    @property
    def position_count(self) -> int:
        return max((len(part.positions or ()) for part in self.parts), default=0)

    def elements(self) -> Pooled:
        """Its `records` are those that hold the feature, where it was taken for a tensor."""
        having = [part for part in self.parts if part.elements]
        return Pooled([p.elements for p in having if p.elements], sum(p.present for p in having))

    def total(self, field: str) -> int:
        return sum(getattr(part, field) or 0 for part in self.parts)

    def _points(self, field: str) -> list[Any]:
        return [getattr(p, field) for p in (self._all if field == "lengths" else self.parts)]

    def distribution(self, field: str) -> Distribution:
        if field not in self._distributions:
            self._distributions[field] = Distribution.of(self._points(field))
        return self._distributions[field]

    def points(self, field: str) -> Counted:
        return Counted.of_points(self._points(field))

    @property
    def lengths(self) -> Distribution:
        return self.distribution("lengths")

    @property
    def sizes(self) -> Distribution:
        return self.distribution("sizes")

    @property
    def nonzero(self) -> Distribution:
        return self.distribution("nonzero")

    @cached_property
    def numbers(self) -> Distribution:
        return self.nonzero.with_zeros(self.total("zeros"))

    @cached_property
    def counted(self) -> Counted:
        """Its strings or numbers. NaN and infinities are only in the total."""
        counted = Counted()
        for part in self.parts:
            if self.kind == "BYTES":
                pairs, total = part.top or [], sum(count for _, count in part.sizes or ())
            else:
                total = sum(count for _, count in part.nonzero or ())
                total += (part.zeros or 0) + (part.nan or 0) + part.infinite
                pairs = (part.nonzero or []) if part.frequent is None else part.frequent
                pairs = [*pairs, [0, part.zeros]] if part.zeros else pairs
            counted.add(pairs, total, part.distinct or 0, part.unlisted_share)
        return counted

    @cached_property
    def shares(self) -> dict[Any, float]:
        """Of each value that `counted` lists."""
        return {value: self.counted.share(value) for value in self.counted.counts}

    @property
    def min_share(self) -> float:
        return max((part.min_share or 0 for part in self.parts), default=0)

    @property
    def is_list(self) -> bool:
        return any(part.steps is not None for part in self._all)

    @property
    def step_lengths(self) -> tuple[int, int] | None:
        """The least and the greatest, of a feature list."""
        ends = [
            n for p in self.parts for n in (p.min_step_length, p.max_step_length) if n is not None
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
        if any((part.distinct or 0) > 1 for part in self.parts):
            return None
        values = list(self.shares) if self.kind == "BYTES" else self.numbers.values.tolist()
        return values[0] if len(values) == 1 else None
