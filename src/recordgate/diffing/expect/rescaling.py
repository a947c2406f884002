"""Finds the plainest scale and offset that turn a control's numbers into its candidate's."""

import math
from collections.abc import Iterable, Iterator
from statistics import median, median_low
from typing import Any, NamedTuple

import numpy as np

from recordgate import _native
from recordgate.contract.model import Tolerance
from recordgate.diffing.clues import Glimpse, Sides
from recordgate.diffing.tolerances import to_native

# Well within the diff's own, so that a fit also holds for the records not seen.
_RTOL, _RTOL_OF_DOUBLES = 5e-7, 5e-14
_FEWEST_FOR_BOTH = 4  # Any two points have a scale and an offset.
_FEWEST_WITH_NOISE = 8


class Line(NamedTuple):
    scale: float
    offset: float


class Points(NamedTuple):
    """Elements at the same positions, but for those that are 0 or not finite on both sides."""

    control: list[Any]
    candidate: list[Any]
    types: tuple[str, str]

    @staticmethod
    def of(pairs: Iterable[Sides]) -> "Points":
        control, candidate, types = [], [], ("", "")
        for before, after in pairs:
            if not (before and after and before.size == after.size):
                continue
            if "bytes" in (before.type, after.type) or types not in [
                ("", ""),
                (before[0], after[0]),
            ]:
                continue
            end = min(_seen(before), _seen(after))
            for at in sorted({*before.numbers, *after.numbers}):
                a, b = before.numbers.get(at, 0), after.numbers.get(at, 0)
                if at < end and math.isfinite(a) and math.isfinite(b):
                    types = before.type, after.type
                    control.append(a)
                    candidate.append(b)
        return Points(control, candidate, types)

    @property
    def are_integers(self) -> bool:
        return all("int" in name for name in self.types)

    def pairs(self) -> Iterator[tuple[Any, Any]]:
        return zip(self.control, self.candidate, strict=True)


def _seen(glimpse: Glimpse) -> int:
    """How many of its first elements are known."""
    is_cut = len(glimpse.numbers) == _native.GLIMPSE_NUMBERS
    return max(glimpse.numbers) + 1 if is_cut else glimpse.size


def fit(points: Points, *, allows_noise: bool) -> Line | None:
    """It holds for most points, so that a few odd records do not hide it."""
    if not points.control:
        return None
    lines = list(dict.fromkeys(_plainest_first(points)))
    best = min(lines, key=lambda line: _misses(points, line))
    if 4 * _misses(points, best) <= len(points.control):
        return best
    if not allows_noise or len(set(points.control)) < _FEWEST_WITH_NOISE:
        return None
    errors = {line: _usual_error(points, line) for line in lines}
    least = min(errors.values())
    best = next(line for line in lines if errors[line] <= 1.5 * least)
    spread = _usual_error(points, Line(0, median(points.candidate)))
    return best if 50 * errors[best] < min(errors[Line(1, 0)], spread) else None


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def _plainest_first(points: Points) -> Iterator[Line]:
    yield Line(1, 0)
    ordered = sorted(points.pairs())
    halves = zip(ordered, ordered[len(ordered) // 2 :], strict=False)
    slopes = [(b2 - b1) / (a2 - a1) for (a1, b1), (a2, b2) in halves if a2 != a1]
    ratio = median([b / a for a, b in ordered if a] or [1])
    shift = median_low(b - a for a, b in ordered)
    slope = median(slopes) if slopes and len(ordered) >= _FEWEST_FOR_BOTH else None
    for digits in range(1, 18):
        lines = [Line(_rounded(ratio, digits), 0), Line(1, _rounded(shift, digits))]
        if "int" in points.types[1] and slope and abs(slope) < 1:  # A division, rounded either way.
            divisor = _rounded(1 / slope, digits)
            lines = [*_divisions(divisor, points.control), *lines] if abs(divisor) > 1 else lines
        for scale in (_rounded(slope, some) for some in range(1, digits + 1) if slope):
            offset = median_low(b - a * scale for a, b in ordered)
            lines.append(Line(scale, _rounded(offset, digits)))
        yield from (line for line in lines if line.scale and math.isfinite(sum(line)))


def _divisions(divisor: float, dividends: list[Any]) -> Iterator[Line]:
    if any(dividend % divisor for dividend in dividends):
        yield Line(
            1 / divisor, -(divisor - 1) / (2 * divisor)
        )  # The nearest is then the one below.
    yield Line(1 / divisor, 0)


def _misses(points: Points, line: Line) -> int:
    before, after = points.types
    dtype = before if before == after and before != "int32" else "float64"
    atol = 0.5 if "int" in after and not points.are_integers else 0
    rtol = _RTOL if "float32" in points.types else _RTOL_OF_DOUBLES
    rule = Tolerance((), rtol, atol, scale=line.scale, offset=line.offset)
    measure = _native.Measure()
    sides = np.array(points.control, dtype), np.array(points.candidate, dtype)
    measure.add(*sides, to_native(rule))
    return measure.differing


def _usual_error(points: Points, line: Line) -> float:
    return float(median(abs(b - a * line.scale - line.offset) for a, b in points.pairs()))
