"""Values with their counts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.stats.values import MOST_POINTS, Points


class Distribution:
    def __init__(self, values: NDArray[Any], counts: NDArray[Any]) -> None:
        """The values may repeat, and be in any order."""
        order = values.argsort(kind="stable")
        order = order[counts[order] > 0]
        self.values, self.counts = values[order], counts[order].astype(np.int64, copy=False)
        if not (differs := self.values[1:] != self.values[:-1]).all():
            starts = np.flatnonzero(np.append(True, differs))
            self.values, self.counts = self.values[starts], np.add.reduceat(self.counts, starts)
        self.cumulative = self.counts.cumsum()
        self.total = int(self.cumulative[-1]) if len(self.values) else 0

    @staticmethod
    def of(parts: Iterable[Points | None]) -> Distribution:
        points = [point for part in parts for point in part or ()]
        values = np.array([point[0] for point in points]) if points else np.zeros(0, np.int64)
        return Distribution(values, np.array([point[1] for point in points], np.int64))

    def with_zeros(self, count: int) -> Distribution:
        if not count:
            return self
        zero = np.zeros(1, self.values.dtype)  # A plain 0 would turn uint64s into doubles.
        return Distribution(np.append(self.values, zero), np.append(self.counts, count))

    def quantile(self, share: float) -> Any:
        """The least value that at least this share is not above."""
        return self.values[self.cumulative.searchsorted(share * self.total)].item()

    def share_up_to(self, values: NDArray[Any]) -> NDArray[Any]:
        counts = np.append(0, self.cumulative)[np.searchsorted(self.values, values, side="right")]
        return np.asarray(counts / self.total)

    def farthest_from(self, other: Distribution) -> tuple[float, Any]:
        """The Kolmogorov-Smirnov distance, and the value at which it is reached."""
        values = np.union1d(self.values, other.values)
        gaps = np.abs(self.share_up_to(values) - other.share_up_to(values))
        return float(gaps.max()), values[gaps.argmax()].item()

    def to_points(self, most: int = MOST_POINTS) -> Points:
        values, counts = self.values, self.counts
        if len(values) > most:
            # Neighbours join their median, within one such part of the whole. A larger value stays.
            parts = (self.cumulative - counts / 2) * most // self.total
            is_large = counts * most >= self.total
            starts = np.flatnonzero(
                np.append(True, (np.diff(parts) > 0) | is_large[1:] | is_large[:-1])
            )
            counts = np.add.reduceat(counts, starts)
            values = values[np.searchsorted(self.cumulative, np.cumsum(counts) - counts // 2)]
        return list(map(list, zip(values.tolist(), counts.tolist(), strict=True)))
