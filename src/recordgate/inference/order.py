"""Guesses that one feature is never above another.

Two unrelated features can be in order by chance, so the guess needs a reason: their names are a
pair, such as start and end, or the order is lost when their records are shuffled.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from recordgate.expressions.parsing import spelled
from recordgate.inference.features import FeatureFacts
from recordgate.inference.guesses import Guess, Rank, checking, is_rare, is_usual
from recordgate.inference.sampling import MOST_NUMBERS

_MOST_FEATURES = 300  # Of one kind and length.
_MOST_GUESSES = 100
_BEYOND_CHANCE = 10  # Shuffling gives so many times the exceptions, and at least this many.
_PAIRS = (
    *(("min", "max"), ("start", "end"), ("start", "stop"), ("begin", "end"), ("first", "last")),
    *(("low", "high"), ("lo", "hi"), ("lower", "upper"), ("left", "right"), ("top", "bottom")),
    *(("from", "to"), ("x0", "x1"), ("y0", "y1"), ("x1", "x2"), ("y1", "y2"), ("t0", "t1")),
)


def _are_a_pair(low: str, high: str) -> bool:
    low, high = low.lower(), high.lower()
    return any(
        low[: found.start()] + upper + low[found.end() :] == high
        for lower, upper in _PAIRS
        if lower in low
        for found in re.finditer(lower, low)
    )


def _is_very_rare(exceptions: int, records: int) -> bool:
    """Between unrelated names, an order with more exceptions is only the tail of a distribution."""
    return exceptions <= max(1, records / 200)


def order_guesses(features: Sequence[FeatureFacts], sampled: int) -> list[Guess]:
    """`sampled` is the number of records in the sample."""
    groups: dict[object, list[FeatureFacts]] = {}
    for feature in features:
        numbers = {number for glimpse in feature.glimpses.values() for number in glimpse.numbers}
        if feature.kind in ("FLOAT", "INT64") and len(numbers) > 2:  # A flag has no order.
            is_scalar = is_usual(sum(g.size == 1 for g in feature.glimpses.values()), sampled // 2)
            groups.setdefault((feature.kind, feature.is_list, is_scalar), []).append(feature)
    found = [item for group in groups.values() for item in _among(group[:_MOST_FEATURES], sampled)]
    found.sort(key=lambda item: -item[0])
    return [guess for _, guess in found[:_MOST_GUESSES]]


def _among(features: list[FeatureFacts], sampled: int) -> Iterator[tuple[float, Guess]]:
    """Each guess with its strength."""
    if len(features) < 2:
        return
    import numpy as np

    width = min(MOST_NUMBERS, max(g.length for f in features for g in f.glimpses.values()))
    numbers = np.full((len(features), sampled, width), np.nan)
    sizes = np.full((len(features), sampled), -1)
    for row, feature in enumerate(features):
        for record, glimpse in feature.glimpses.items():
            numbers[row, record, : len(glimpse.numbers)] = glimpse.numbers
            sizes[row, record] = glimpse.size if glimpse.numbers else -1
    numbers[~np.isfinite(numbers)] = np.nan
    shuffled = numbers[:, np.random.default_rng(0).permutation(sampled), 0]
    for a, low in enumerate(features):
        both = ((sizes[a] > 0) & (sizes > 0)).sum(axis=1)
        comparable = (sizes[a] > 0) & (sizes[a] == sizes)
        exceptions = ((numbers[a] > numbers).any(axis=2) & comparable).sum(axis=1)
        below = ((numbers[a] < numbers).any(axis=2) & comparable).sum(axis=1)
        by_chance = (numbers[a, :, 0] > shuffled).sum(axis=1)
        for b in np.flatnonzero(2 * below > both).tolist():
            high, agreeing = features[b], int(comparable[b].sum() - exceptions[b])
            if not is_usual(agreeing, int(both[b])) or low.seen.greatest <= high.seen.least:
                continue
            guess: Any = partial(_guess, low, high)
            if _are_a_pair(low.name, high.name):
                yield np.inf, guess(Rank.CONTRADICTION, is_rare)
            elif by_chance[b] >= _BEYOND_CHANCE * max(exceptions[b], 1):
                yield by_chance[b] / max(exceptions[b], 1), guess(Rank.MAYBE_CHANCE, _is_very_rare)


def _guess(low: FeatureFacts, high: FeatureFacts, rank: Rank, survives: Any) -> Guess:
    a, b = spelled(low.name), spelled(high.name)
    has_nan = low.seen.non_finite or high.seen.non_finite
    is_fixed = not low.is_list and len(low.seen.lengths | high.seen.lengths) == 1
    return checking(
        f"order({low.name},{high.name})",
        f"not {a} > {b}" if has_nan else f"{a} <= {b}",
        where=None if is_fixed else f"len({a}) == len({b})",
        oddity=f"{low.name} is above {high.name}",
        rank=rank,
        records=min(low.records, high.records),
        survives=survives,
    )
