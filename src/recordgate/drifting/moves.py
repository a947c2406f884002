"""Measures how far one feature moved, against what sampling alone would do."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from recordgate.stats.distribution import MOST_POINTS, Distribution
from recordgate.stats.phrases import figure, percent, span, value_text
from recordgate.stats.pooling import Pooled
from recordgate.stats.values import FEWEST_RECORDS, FREQUENT

_CHANCE = 0.001
_KS_FACTOR = math.sqrt(-math.log(_CHANCE / 2) / 2)
_Z = 3.2905  # A normal value is farther from 0 than this with that chance.
_MANY = 1000  # Distinct ids or times. A few may rightly shrink to one.
_TIMES = 631_152_000, 2_840_140_800  # From 1990 to 2060, in seconds.
_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}


class Move(NamedTuple):
    text: str
    distance: float
    noise: float | None  # What sampling may add. None for an event, which no distance excuses.

    def exceeds(self, max_distance: float) -> bool:
        return self.noise is None or self.distance > max_distance + self.noise


def is_beyond_chance(found: float, own_records: float, other_records: float) -> bool:
    """Whether so many records with some property would hardly all fall on one side."""
    return found > 0 and (own_records / (own_records + other_records)) ** found < _CHANCE


def share_move(what: str, before: float, after: float, sizes: tuple[float, float]) -> Move:
    n, m = sizes
    pooled = (before * n + after * m) / (n + m)
    noise = _Z * math.sqrt(max(pooled * (1 - pooled), 0) * (1 / n + 1 / m))
    return Move(f"{what} {percent(before)} → {percent(after)}", abs(after - before), noise)


def _count_of_times(side: Pooled, unit: str) -> int:
    values, (first, last) = side.nonzero.values.astype(float), _TIMES
    return int(
        side.nonzero.counts[(first <= values / _UNITS[unit]) & (values / _UNITS[unit] < last)].sum()
    )


def time_unit(side: Pooled) -> str | None:
    """0 and negative numbers may stand for a time that is not known."""
    positive = side.nonzero.counts[side.nonzero.values > 0].sum()
    return next((unit for unit in _UNITS if _count_of_times(side, unit) > 0.95 * positive), None)


def are_mostly_rare(side: Pooled) -> bool:
    """Whether its strings are nearly all different, as names and images are."""
    if side.kind != "BYTES" or not side.filled:
        return False
    frequent = (share for share in side.shares.values() if _is_frequent(share, side.sample_size))
    return sum(frequent) < 0.5


def _is_frequent(share: float, records: float) -> bool:
    return share * records >= FEWEST_RECORDS - 1e-9


def moves(old: Pooled, new: Pooled, *, values_may_move: bool) -> Iterator[Move]:
    """Both sides hold the feature. The moves that say most come first."""
    sizes = old.sample_size, new.sample_size
    if min(sizes) and old.kind == new.kind:
        if old.kind != "BYTES":
            yield from _non_finite_moves(old, new, sizes)
        if not values_may_move:
            yield from _became_constant(old, new)
            yield from (_string_moves if old.kind == "BYTES" else _number_moves)(old, new, sizes)
        else:
            yield from _unset_moves(old, new, sizes)
        if old.step_lengths and new.step_lengths:
            (low, high), (least, most) = old.step_lengths, new.step_lengths
            if high < least or most < low:
                text = f"values in a step: {span(low, high)} → {span(least, most)}"
                yield Move(text, 1, _KS_FACTOR * math.sqrt(1 / sizes[0] + 1 / sizes[1]))
    yield _distribution_move("length", old.lengths, new.lengths, (old.present, new.present))


def _unset_moves(old: Pooled, new: Pooled, sizes: tuple[float, float]) -> Iterator[Move]:
    """What is wrong even in an id or a time."""
    if old.total("distinct") > _MANY:
        yield from _became_constant(old, new)
    if old.numbers.total and new.numbers.total:
        unit = time_unit(old)
        before, after = (
            1 - (_count_of_times(side, unit) if unit else side.nonzero.total) / side.numbers.total
            for side in (old, new)
        )
        yield share_move("values that are no time" if unit else "zeros", before, after, sizes)


def _non_finite_moves(old: Pooled, new: Pooled, sizes: tuple[float, float]) -> Iterator[Move]:
    for what, values, records in (
        ("NaN", "nan", "records_with_nan"),
        ("infinite", "infinite", "records_with_infinity"),
    ):
        before, after = (side.total(values) / max(side.value_count, 1) for side in (old, new))
        if not before and is_beyond_chance(new.total(records), new.filled, old.filled):
            yield Move(f"{percent(after)} of values are {what}, and none was before", after, None)
        elif before or after:
            yield share_move(what, before, after, sizes)


def _became_constant(old: Pooled, new: Pooled) -> Iterator[Move]:
    value = new.constant
    if value is None or not (old.numbers.total or old.sizes.total):
        return
    if old.kind == "BYTES":
        others = 1 - old.shares.get(value, 0)
    else:
        others = 1 - old.numbers.counts[old.numbers.values == value].sum() / old.numbers.total
    records = old.total("records_with_nonzero") if value == 0 else others * old.filled
    seen = min(new.filled, new.numbers.total or new.filled)
    if is_beyond_chance(records, old.filled, seen):
        text = f"it became constant: always {value_text(value)}, which {percent(others)} were not"
        yield Move(text, float(others), None)


def _number_moves(old: Pooled, new: Pooled, sizes: tuple[float, float]) -> Iterator[Move]:
    if not (old.numbers.total and new.numbers.total):
        return
    sizes = min(sizes[0], old.numbers.total), min(sizes[1], new.numbers.total)
    move = _distribution_move("", old.numbers, new.numbers, sizes)
    units = time_unit(old), time_unit(new)
    yield (
        move._replace(text="{} became {}: ".format(*units) + move.text)
        if all(units) and units[0] != units[1]
        else move
    )
    if old.nonzero.total and new.nonzero.total and (old.total("zeros") or new.total("zeros")):
        n, m = (s.sample_size * s.total("records_with_nonzero") / s.filled for s in (old, new))
        yield _distribution_move("non-zero", old.nonzero, new.nonzero, (n, m))


def _distribution_move(
    what: str, old: Distribution, new: Distribution, sizes: tuple[float, float]
) -> Move:
    distance, at = old.farthest_from(new)
    noise = _KS_FACTOR * math.sqrt(1 / sizes[0] + 1 / sizes[1])
    # However many records there are, stored points tell no finer than this.
    noise = max(
        noise, sum(len(side.values) > MOST_POINTS // 2 for side in (old, new)) / MOST_POINTS
    )
    before, after = old.quantile(0.5), new.quantile(0.5)
    median = "median length" if what == "length" else f"{what} median".strip()
    texts = []
    if before != after:
        texts.append(f"{median} {_change(before, after)}")
        if before and 1e-300 < after / before < 1e300 and _is_rescaled(old, new, after / before):
            ratio = float(f"{max(after / before, before / after):.2g}")
            sign = "\N{MULTIPLICATION SIGN}" if after / before > 1 else "\N{DIVISION SIGN}"
            return Move(f"{texts[0]}, about {sign}{figure(ratio)}", distance, noise)
    shares = [percent(float(side.share_up_to(np.array([at]))[0])) for side in (old, new)]
    noun = {"": "values", "length": "lengths"}.get(what, f"{what} values")
    texts.append(f"{noun} up to {figure(at)}: {shares[0]} → {shares[1]}")
    return Move(", ".join(texts) if distance else "", distance, noise)


def _is_rescaled(old: Distribution, new: Distribution, ratio: float) -> bool:
    """Whether the spread grew as the median did, which a shift would not do."""
    before, after = (side.quantile(0.9) - side.quantile(0.1) for side in (old, new))
    return not 2 / 3 < ratio < 3 / 2 and bool(before / 1.5 <= after / ratio <= before * 1.5)


def _change(before: Any, after: Any) -> str:
    alike = figure(before) == figure(after)
    return f"{before:,} → {after:,}" if alike else f"{figure(before)} → {figure(after)}"


def _string_moves(old: Pooled, new: Pooled, sizes: tuple[float, float]) -> Iterator[Move]:
    """Total variation over the frequent values, with all the others as one more."""
    frequent = sorted(
        {
            value
            for side, size in zip((old, new), sizes, strict=True)
            for value, share in side.shares.items()
            if _is_frequent(share, size)
        }
    )
    before, after = (
        np.array([_share(side, other, value) for value in frequent])
        for side, other in ((old, new), (new, old))
    )
    before, after = (np.append(shares, max(0, 1 - shares.sum())) for shares in (before, after))
    gaps, spread = np.abs(after - before), 1 / sizes[0] + 1 / sizes[1]
    pooled = ((before * sizes[0] + after * sizes[1]) / sum(sizes)).clip(0, 1)
    # Its mean under chance is below the first term, and McDiarmid's inequality gives the second.
    noise = np.sqrt(pooled * (1 - pooled) * spread).sum() / 2
    noise += math.sqrt(-math.log(_CHANCE) / 2 * spread)
    names = [*map(value_text, frequent), "other values"]
    largest = [at for at in (-gaps).argsort(kind="stable")[:2] if gaps[at]]
    text = ", ".join(f"{names[at]} {percent(before[at])} → {percent(after[at])}" for at in largest)
    yield Move(text, float(gaps.sum() / 2), float(noise))
    if min(before[-1], after[-1]) > 0.5:  # Nearly all are different, as names and images are.
        move = _distribution_move("", old.sizes, new.sizes, sizes)
        small, large = sorted(side.sizes.quantile(0.5) for side in (old, new))
        if large >= 2 * small and large and move.exceeds(0):
            change = _change(old.sizes.quantile(0.5), new.sizes.quantile(0.5))
            yield move._replace(text=f"median size {change} bytes")


def _share(side: Pooled, other: Pooled, value: str) -> float:
    """A value that estimated counts leave out may be just short of being frequent."""
    unlisted = 0 if side.is_exact else min(FREQUENT, other.shares.get(value, 0))
    return side.shares.get(value, unlisted)
