"""Distances between two distributions, of numbers and of strings."""

import math
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

import numpy as np

from recordgate.drifting.limits import Gauge, Limits, Move
from recordgate.drifting.shares import Sizes
from recordgate.stats.distribution import Distribution
from recordgate.stats.phrases import figure, percent, value_text
from recordgate.stats.pooling import Pooled
from recordgate.stats.values import FEW_VALUES, FEWEST_RECORDS, MOST_POINTS


def ks_noise(sizes: Sizes, limits: Limits) -> float:
    return math.sqrt(-math.log(limits.chance / 2) / 2 * (1 / sizes[0] + 1 / sizes[1]))


def _middle(what: str, of: Callable[[Pooled], Distribution], old: Distribution) -> Gauge:
    """The median; or the mean, where a few values would keep the median still."""
    is_coarse = old.quantile(0.4) == old.quantile(0.6)

    def read(side: Pooled) -> float | None:
        own = of(side)
        if own.total and is_coarse:
            return float(own.values @ (own.counts / own.total))
        return own.quantile(0.5) if own.total else None

    caption = f"{'mean' if is_coarse else 'median'} {what}".strip()
    return Gauge(caption, read, (old.quantile(0.25), old.quantile(0.75)))


def distribution_move(
    what: str,
    of: Callable[[Pooled], Distribution],
    sides: tuple[Pooled, Pooled],
    sizes: Sizes,
    limits: Limits,
) -> Move:
    """The Kolmogorov-Smirnov distance. `what` is empty, "non-zero", or a noun such as "length"."""
    old, new = map(of, sides)
    distance, at = old.farthest_from(new)
    # However many records there are, stored points tell no finer than this.
    blur = sum(
        max(side.min_share, (len(own.values) > MOST_POINTS // 2) / MOST_POINTS)
        for side, own in zip(sides, (old, new), strict=True)
    )
    text = _distribution_text(what, old, new, at) if distance else ""
    return limits.move(text, distance, max(ks_noise(sizes, limits), blur), _middle(what, of, old))


def _distribution_text(what: str, old: Distribution, new: Distribution, at: Any) -> str:
    before, after = old.quantile(0.5), new.quantile(0.5)
    median = "non-zero median" if what == "non-zero" else f"median {what}".strip()
    texts = []
    if before != after:
        texts.append(f"{median} {_change(before, after)}")
        if before and 1e-300 < after / before < 1e300 and _is_rescaled(old, new, after / before):
            ratio = float(f"{max(after / before, before / after):.2g}")
            sign = "\N{MULTIPLICATION SIGN}" if after / before > 1 else "\N{DIVISION SIGN}"
            return f"{texts[0]}, about {sign}{figure(ratio)}"
    shares = [percent(float(side.share_up_to(np.array([at]))[0])) for side in (old, new)]
    noun = {"": "values", "non-zero": "non-zero values"}.get(what, f"{what}s")
    return ", ".join([*texts, f"{noun} up to {figure(at)}: {shares[0]} → {shares[1]}"])


def _is_rescaled(old: Distribution, new: Distribution, ratio: float) -> bool:
    """Whether the spread grew as the median did, which a shift would not do."""
    before, after = (side.quantile(0.9) - side.quantile(0.1) for side in (old, new))
    return not 2 / 3 < ratio < 3 / 2 and bool(before / 1.5 <= after / ratio <= before * 1.5)


def _change(before: Any, after: Any) -> str:
    alike = figure(before) == figure(after)
    return f"{before:,} → {after:,}" if alike else f"{figure(before)} → {figure(after)}"


def _frequent(side: Pooled) -> list[str]:
    least = (FEWEST_RECORDS - 1e-9) / side.sample_size
    return [value for value, share in side.shares.items() if share >= least]


def are_mostly_rare(side: Pooled) -> bool:
    """Whether its strings are nearly all different, as names and images are."""
    is_filled = side.kind == "BYTES" and side.filled > 0
    return is_filled and sum(side.shares[value] for value in _frequent(side)) < 0.5


def string_moves(old: Pooled, new: Pooled, sizes: Sizes, limits: Limits) -> Iterator[Move]:
    """Total variation over the frequent values, with all the others as one more."""
    frequent = sorted({*_frequent(old), *_frequent(new)})
    before, after = (
        np.array([_share(side, other, value) for value in frequent])
        for side, other in ((old, new), (new, old))
    )
    before, after = (np.append(shares, max(0, 1 - shares.sum())) for shares in (before, after))
    gaps, spread = np.abs(after - before), 1 / sizes[0] + 1 / sizes[1]
    pooled = ((before * sizes[0] + after * sizes[1]) / sum(sizes)).clip(0, 1)
    # Its mean under chance is below the first term, and McDiarmid's inequality gives the second.
    noise = np.sqrt(pooled * (1 - pooled) * spread).sum() / 2
    noise += math.sqrt(-math.log(limits.chance) / 2 * spread)
    names = [*map(value_text, frequent), "other values"]
    largest = [at for at in (-gaps).argsort(kind="stable")[:2] if gaps[at]]
    text = ", ".join(f"{names[at]} {percent(before[at])} → {percent(after[at])}" for at in largest)
    gauge = _middle("size", attrgetter("sizes"), old.sizes)
    if frequent:
        moved = int(gaps[:-1].argmax())
        gauge = Gauge(names[moved], lambda side: side.counted.share(frequent[moved]))
    move = limits.move(text, float(gaps.sum() / 2), float(noise), gauge)
    yield move._replace(may_be_a_group=max(old.counted.distinct, new.counted.distinct) > FEW_VALUES)
    if min(before[-1], after[-1]) > 0.5:  # Nearly all are different, as names and images are.
        move = distribution_move("size", attrgetter("sizes"), (old, new), sizes, limits)
        small, large = sorted(side.sizes.quantile(0.5) for side in (old, new))
        if large >= 2 * small and large and move.distance > (move.limit or 0) - limits.max_distance:
            change = _change(old.sizes.quantile(0.5), new.sizes.quantile(0.5))
            yield move._replace(text=f"median size {change} bytes")


def _share(side: Pooled, other: Pooled, value: str) -> float:
    """A value that estimated counts leave out may be just short of being frequent."""
    least, most = side.counted.share(value), side.counted.at_most(value)
    return max(least, min(most, other.shares.get(value, 0)))
