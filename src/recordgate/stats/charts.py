"""Histograms of one feature in several datasets, over the same bins."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.report.values import Chart
from recordgate.stats.distribution import Distribution
from recordgate.stats.phrases import figure, is_worth_naming, value_text
from recordgate.stats.pooling import Pooled
from recordgate.stats.values import MOST_POINTS

_BINS = 24
_MOST_CATEGORIES = 12
_FAR = 8e307  # The difference of two such numbers is still finite.


def chart_of(sides: Sequence[Pooled]) -> Chart | None:
    """A side that has another kind than the first with values is left blank."""
    kind = next((side.kind for side in sides if side.kind and side.value_count), None)
    if kind is None:
        return None
    alike = [side if side.kind == kind else Pooled() for side in sides]
    if kind == "BYTES":
        return _categories(alike) or _histogram([side.sizes for side in alike], "bytes")
    # Zeros would dwarf the rest of a sparse grid.
    is_sparse = all(2 * side.nonzero.total <= side.numbers.total for side in alike)
    filled = [side for side in alike if side.numbers.total]
    if is_sparse and all(len(side.nonzero.values) > 1 for side in filled):
        return _histogram([side.nonzero for side in alike], "non-zero values")
    return _histogram([side.numbers for side in alike], "")


def _scaled(series: Sequence[Any], left: str, caption: str, right: str) -> Chart:
    highest = max(max(shares) for shares in series) or 1
    # Whatever is there stays visible.
    heights = (np.ceil(np.multiply(shares, Chart.HEIGHT / highest) - 1e-6) for shares in series)
    return Chart(tuple(tuple(map(int, own)) for own in heights), left, caption, right)


def _categories(sides: Sequence[Pooled]) -> Chart | None:
    """None if the values are nearly all different."""
    weights: Counter[str] = Counter()
    for side in sides:
        weights.update(
            {
                v: share
                for v, share in side.shares.items()
                if is_worth_naming(v, share * side.sizes.total)
            }
        )
    common = sorted(weights, key=lambda value: (-weights[value], value))[:_MOST_CATEGORIES]
    if sum(weights.values()) < 0.2:
        return None
    series = [[side.shares.get(value, 0) for value in common] for side in sides]
    return _scaled(series, ", ".join(value_text(value, 20) for value in common), "", "")


def _histogram(sides: Sequence[Distribution], caption: str) -> Chart | None:
    filled = [side for side in sides if side.total]
    if not filled:
        return None
    # The ends of a long tail go in the outer bins.
    shares = [(0.01, 0.99) if len(side.values) > _BINS else (0, 1) for side in filled]
    low = min(side.quantile(ends[0]) for side, ends in zip(filled, shares, strict=True))
    high = max(side.quantile(ends[1]) for side, ends in zip(filled, shares, strict=True))
    if isinstance(low, int) or low == high:  # Each bin then has as many integers.
        width = max(1, -(-(high - low + 1) // _BINS))
        bins = int((high - low) // width) + 1
        edges = low - 0.5 + float(width) * np.arange(1, bins)
    else:
        bins, steps = _BINS, np.arange(1, _BINS) / _BINS
        edges = np.sort(low * (1 - steps) + high * steps)  # Rounding may swap subnormal ones.
    series = [np.diff([0, *_share_below(s, edges), 1]) if s.total else [0] * bins for s in sides]
    return _scaled(series, figure(low), caption, figure(high) if high > low else "")


def _share_below(side: Distribution, edges: NDArray[Any]) -> NDArray[Any]:
    if len(side.values) < MOST_POINTS * 0.4:
        return side.share_up_to(edges)
    # A small point stands for its neighbours too, so it is spread out as far as the next.
    is_large = side.counts * MOST_POINTS > 2 * side.total
    reach = np.where(is_large, side.counts / 2, 0)
    middles = side.cumulative - side.counts / 2
    shares = np.column_stack([middles - reach, middles + reach]).reshape(-1) / side.total
    # The slope between two subnormal values would overflow, so tiny values are scaled up.
    scale = max(0, -math.frexp(float(np.abs(edges).max(initial=0)))[1])
    with np.errstate(over="ignore"):
        edges, values = np.ldexp(edges, scale), np.ldexp(side.values.astype(float), scale)
    values = np.repeat(values.clip(-_FAR, _FAR), 2)
    return np.asarray(np.interp(edges, values, shares, left=0, right=1))
