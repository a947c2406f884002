"""Moves of a share: by a distance, or threefold."""

import math
from collections.abc import Callable, Iterator
from statistics import NormalDist
from typing import Any

from recordgate.drifting import chance
from recordgate.drifting.limits import Gauge, Limits, Move
from recordgate.stats.counted import Counted
from recordgate.stats.phrases import percent
from recordgate.stats.pooling import Pooled
from recordgate.stats.values import FEW_VALUES

Sizes = tuple[float, float]  # Of the two samples.
FIVE_POINTS = 0.05
_RATIO, _LEAST_SHARE = 3, 0.005
_ROUNDING = 1e-12


def least_change(values: int) -> float:
    """Among many values, some triple on any day."""
    return FIVE_POINTS if values > FEW_VALUES else 0


def _text(what: str, before: float, after: float) -> str:
    return f"{what} {percent(before)} → {percent(after)}"


def _by_ratio(before: float, after: float, least: float) -> float | None:
    """The change that would just be threefold, if this one is."""
    limit = max(least, (_RATIO - 1) * before if after > before else before - before / _RATIO)
    is_large = max(before, after) >= _LEAST_SHARE and abs(after - before) >= limit - _ROUNDING
    return limit if is_large else None


def share_moves(
    gauge: Gauge, old: Pooled, new: Pooled, sizes: Sizes, limits: Limits, least: float | None
) -> Iterator[Move]:
    """Of the share that `gauge` reads. With `least`, it or the rest may not move threefold."""
    (n, m), before, after = sizes, gauge.read(old) or 0, gauge.read(new) or 0
    text, distance = _text(gauge.caption, before, after), abs(after - before)
    pooled = (before * n + after * m) / (n + m)
    spread = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / n + 1 / m))
    move = limits.move(text, distance, -NormalDist().inv_cdf(limits.chance / 2) * spread, gauge)
    if move.fails and chance.of_shares((before, after), sizes) >= limits.chance:
        move = move._replace(limit=distance, fails=False)  # A sample is too small for that bound.
    yield move
    if least is not None and limits.has_ratios:
        for shares in (before, after), (1 - before, 1 - after):
            limit = _by_ratio(*shares, least)
            if limit is not None and chance.of_shares(shares, sizes) < limits.strict / 2:
                yield Move(text, distance, min(limit, distance), gauge=gauge)


def _has_new_values(old: Counted, new: Counted) -> bool:
    """As ids that rotate do. Among classes, none takes the place of one that is gone."""
    return sum(new.share(value) for value in new.counts if value not in old.counts) >= _LEAST_SHARE


def ratio_moves(
    counted: Callable[[Pooled], Counted],
    name: Callable[[Any], str],
    old: Pooled,
    new: Pooled,
    sizes: Sizes,
    limits: Limits,
    least: float | None = None,
) -> Iterator[Move]:
    """The value whose share moved most, of those that grew or shrank threefold beyond chance.

    With no `least`, a value that every baseline had may not vanish, however many there are.
    """
    sides = counted(old), counted(new)
    if not (limits.has_ratios and sides[0].total and sides[1].total):
        return
    values = {*sides[0].counts, *sides[1].counts}
    may_vanish = least is None and not _has_new_values(*sides)
    if least is None:
        least = least_change(max(len(values), *(side.distinct for side in sides)))
    found, baselines = [], [Pooled([part]) for part in old.parts]
    for value in values:
        shares = [side.share(value) for side in sides]
        is_gone = may_vanish and not sides[1].at_most(value)
        if max(shares) < max(0 if is_gone else least, _LEAST_SHARE):
            continue
        smaller = shares[1] < shares[0]
        shares[smaller] = min(sides[smaller].at_most(value), max(shares))
        before, after = shares
        limit = _by_ratio(before, after, least)
        if limit is None and is_gone and all(counted(own).share(value) for own in baselines):
            limit = _by_ratio(before, after, 0)
        if limit is None or chance.of_shares((before, after), sizes) * len(values) >= limits.strict:
            continue
        found.append((-abs(after - before), name(value), str(value), limit, value))
    if found:
        distance, what, _, limit, value = min(found)
        gauge = Gauge(what, lambda side: counted(side).share(value))
        text = _text(what, sides[0].share(value), sides[1].share(value))
        yield Move(text, -distance, min(limit, -distance), gauge=gauge)
