"""Exact tests of whether sampling alone explains a difference. Each gives a probability."""

import math
from collections.abc import Iterable

import numpy as np


def on_one_side(found: float, own_records: float, other_records: float) -> float:
    """The chance that so many records with some property all fall on their own side."""
    return float((own_records / (own_records + other_records)) ** found)


def _log_choose(total: int, count: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(total - count + 1)


def of_shares(shares: tuple[float, float], sizes: tuple[float, float]) -> float:
    """Fisher's exact test, two-sided. A count that is not whole is rounded toward no change."""
    (low, m), (high, n) = sorted(zip(shares, map(round, sizes), strict=True))
    more, fewer = min(n, math.floor(high * n + 1e-6)), min(m, math.ceil(low * m - 1e-6))
    if more * m <= fewer * n:
        return 1.0
    ways = _log_choose(n, more) + _log_choose(m, fewer) - _log_choose(n + m, more + fewer)
    tail = term = math.exp(ways)
    while term > tail * 1e-9:
        term *= (n - more) * fewer / ((more + 1) * (m - fewer + 1))
        tail, more, fewer = tail + term, more + 1, fewer - 1
    return min(1.0, 2 * tail)


def of_at_least(count: int, chances: Iterable[float]) -> float:
    """That so many of these independent events happen, or more."""
    spread = np.ones(1)
    for chance in chances:
        spread = np.convolve(spread, [1 - chance, chance])
    return float(spread[count:].sum())
