"""How large a share of a fault tomorrow's data may have, given today's."""

import math
from collections.abc import Mapping
from functools import cache

Counts = Mapping[str | None, int]  # By split.

_CHANCE = 0.001
_FEWEST_RECORDS = 30  # To allow for the luck of a smaller split would excuse too much in the rest.


def worst_share(faulty: Counts, records: Counts) -> tuple[float, int]:
    """The largest share in any split, and the size of that split."""
    return max(((min(1, faulty.get(s, 0) / n), n) for s, n in records.items() if n), default=(0, 0))


def allowance(faulty: Counts, records: Counts, limits: int) -> float:
    """Twice the worst split's share, or more where chance alone could exceed that.

    Any one of a contract's `limits` can fail a good day, so with more of them each is wider.
    The result is the largest of: twice the share, or halfway to 1 if that is less; the share's
    upper confidence bound; and the share that the smallest split could have by chance.
    """
    share, size = worst_share(faulty, records)
    chance = _CHANCE / max(1, limits) ** 2
    smallest = min((n for n in records.values() if n >= _FEWEST_RECORDS), default=size)
    return max(
        min(2 * share, (1 + share) / 2),
        _highest_rate(round(share * size), size, chance),
        _most_by_luck(share, smallest, chance) / max(1, smallest),
    )


def rounded_up(share: float) -> float:
    """To three digits."""
    step = 10.0 ** (math.floor(math.log10(share)) - 2) if share else 1
    return min(1.0, float(f"{math.ceil(round(share / step, 6)) * step:.3g}"))


@cache
def _highest_rate(seen: int, size: int, chance: float) -> float:
    """The exact (Clopper-Pearson) upper bound of a rate, of which `seen` in `size` were drawn."""
    low, high = seen / size if size else 1.0, 1.0
    while high - low > 1e-4 * min(high, 1 - low):
        middle = (low + high) / 2
        low, high = (middle, high) if _at_most(seen, size, middle) > chance else (low, middle)
    return high


@cache
def _most_by_luck(rate: float, size: int, chance: float) -> int:
    """The count that a sample of this size exceeds only with this chance."""
    low, high = math.ceil(rate * size), size
    while 0 < rate < 1 and low < high:
        middle = (low + high) // 2
        is_exceeded = _at_most(size - middle - 1, size, 1 - rate) > chance
        low, high = (middle + 1, high) if is_exceeded else (low, middle)
    return low


def _at_most(count: int, size: int, rate: float) -> float:
    """The binomial distribution's lower tail. `count` must not be above the mean."""
    ways = math.lgamma(size + 1) - math.lgamma(count + 1) - math.lgamma(size - count + 1)
    total = term = math.exp(ways + count * math.log(rate) + (size - count) * math.log1p(-rate))
    for k in range(count, 0, -1):
        term *= k * (1 - rate) / ((size - k + 1) * rate)
        total += term
        if term <= 1e-9 * total:
            break
    return total
