"""A move of one feature, and the limits that it is held to."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from recordgate.stats.pooling import Pooled

CHANCE = 0.001
MAX_DISTANCE = 0.1


class Gauge(NamedTuple):
    """One figure of a feature, for the page to follow from baseline to baseline."""

    caption: str
    read: Callable[[Pooled], float | None]
    reach: tuple[float, ...] | None = None  # What the axis must cover. None for a share.
    write: Callable[[float], str] | None = None


class Move(NamedTuple):
    text: str
    distance: float
    limit: float | None = None  # None for an event, which no distance excuses.
    fails: bool = True
    gauge: Gauge | None = None
    states_limit: bool = False  # Whether a finding should give the distance and the limit.
    may_be_a_group: bool = False  # A feature such as a session's id would move so.
    within: Callable[[Pooled], Pooled] | None = None  # Gives the position or elements that moved.


class Limits(NamedTuple):
    """`chance` is how often sampling may pass for a distance or an event, and `strict` for a ratio.

    A ratio has no margin but its test, so `strict` allows for the number of features.
    """

    max_distance: float
    chance: float
    strict: float

    def shared_by(self, comparisons: int) -> Limits:
        return Limits(self.max_distance, self.strict / comparisons, self.strict / comparisons)

    @property
    def has_ratios(self) -> bool:
        return self.max_distance <= MAX_DISTANCE

    def move(self, text: str, distance: float, noise: float, gauge: Gauge | None = None) -> Move:
        """`noise` is what sampling may add to the distance."""
        limit = self.max_distance + noise
        return Move(text, distance, limit, distance > limit, gauge, states_limit=True)
