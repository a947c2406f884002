"""How often each value occurs, in statistics that may list only the frequent ones."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from recordgate.stats.values import Points

_BLURRED = 0.01  # A value with a smaller share may have joined its neighbours' point.
_FEW_POINTS = 20


class Counted:
    """The counts of several parts together."""

    def __init__(self) -> None:
        self.counts: Counter[Any] = Counter()
        self.total = self.distinct = 0  # `distinct` is the most that one part has.
        self._unlisted = 0.0
        self._listed: dict[Any, float] = {}  # What `_unlisted` has of the parts that list a value.

    @staticmethod
    def of_points(parts: Iterable[Points | None]) -> "Counted":
        counted = Counted()
        for points in filter(None, parts):
            total = sum(count for _, count in points)
            counted.add(points, total, len(points), _BLURRED * (len(points) > _FEW_POINTS))
        return counted

    def add(self, pairs: Iterable[Any], total: int, distinct: int, min_share: float = 0) -> None:
        """`pairs` may leave out the values that have less than `min_share` of the `total`."""
        unlisted = max(1, min_share * total) if min_share else 0
        self.total, self.distinct = self.total + total, max(self.distinct, distinct)
        self._unlisted += unlisted
        for value, count in pairs:
            self.counts[value] += count
            if unlisted:
                self._listed[value] = self._listed.get(value, 0) + unlisted

    def share(self, value: Any) -> float:
        """The least that it has."""
        return self.counts[value] / (self.total or 1)

    def at_most(self, value: Any) -> float:
        return self.share(value) + (self._unlisted - self._listed.get(value, 0)) / self.total
