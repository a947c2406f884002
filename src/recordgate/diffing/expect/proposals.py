"""Tolerances that would explain how a feature's values differ."""

import glob
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import ROUND_CEILING, Context
from statistics import fmean, median_low
from typing import NamedTuple

from recordgate.contract.model import Tolerance
from recordgate.diffing.expect.rescaling import Points, fit
from recordgate.diffing.expect.study import Study
from recordgate.report.values import Finding

_LEAST_PSNR = 300  # In tenths of a decibel. Below it a change can be seen.
_FEWEST_RESCALED = 3  # Zeros stay zeros, so a rescaling may show in few records.
_FEWEST_TO_JUDGE = 16
_NOISE = 0.01  # The largest slack, as a share of how far values are from their median.


class Proposal(NamedTuple):
    tolerance: Tolerance  # With no features.
    reasons: tuple[str, ...] = ()  # For the comment above it.

    def changed(self, reason: str, **fields: float | str | None) -> "Proposal":
        return Proposal(replace(self.tolerance, **fields), (*self.reasons, reason))  # type: ignore[arg-type]


Current = Callable[[str], Proposal]  # What applies to a feature so far.


def _points(study: Study, finding: Finding) -> Points:
    return Points.of(study.clues.glimpses.get((finding.code, finding.feature), {}).values())


def rescalings(study: Study, current: Current) -> dict[str, Proposal]:
    found = {}
    for name, finding in (study.errors("values-differ") | study.errors("kind-differs")).items():
        if finding.count < _FEWEST_RESCALED and not study.is_in_most(finding):
            continue
        line = fit(_points(study, finding), allows_noise=True)
        if line is None or current(name).tolerance.min_psnr is not None:
            continue
        if line != (1, 0):
            is_floor = -0.5 <= line.offset < 0 and "int" in _points(study, finding).types[1]
            reason = "divided and rounded down" if is_floor else "rescaled"
            scale = None if line.scale == 1 else line.scale
            found[name] = current(name).changed(reason, scale=scale, offset=line.offset or None)
        elif finding.code == "kind-differs":
            found[name] = current(name).changed("the same numbers as another kind", scale=1.0)
    return found


def reencodings(study: Study, current: Current) -> dict[str, Proposal]:
    """Features of about one quality share a rule."""
    sound: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for (name, psnr, error), count in study.clues.jpegs.items():
        if psnr >= _LEAST_PSNR:
            sound[name].append((psnr, error, count))
    bands = defaultdict(list)
    for name, finding in study.errors("values-differ").items():
        explained = replace(finding, count=sum(count for _, _, count in sound[name]))
        if study.is_in_most(explained) and not current(name).tolerance.rescales:
            bands[min(sound[name])[0] // 100].append(name)
    found: dict[str, Proposal] = {}
    for names in bands.values():
        least = min(psnr for name in names for psnr, _, _ in sound[name]) / 10
        atol = max(error for name in names for _, error, _ in sound[name])
        reason = "the JPEGs changed as by encoding them again; no pixel by more than `atol`"
        found |= {name: current(name).changed(reason, min_psnr=least, atol=atol) for name in names}
    return found


def slacks(study: Study, current: Current) -> dict[str, Proposal]:
    """For rounding and noise in most records. Any other change is held tighter by a digest."""
    groups: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for name, finding in study.errors("values-differ").items():
        if study.is_in_most(finding) and (slack := _slack(study, finding, current(name).tolerance)):
            field, amount = slack
            groups[pattern_of(name), field][name] = amount
    reason = "changed by up to this much, as by rounding or noise"
    return {
        name: current(name).changed(reason, **{field: max(amounts.values())})
        for (_, field), amounts in groups.items()
        for name in amounts
    }


def _slack(study: Study, finding: Finding, rule: Tolerance) -> tuple[str, float] | None:
    """A field of a tolerance and its amount, if that is small beside how much the values vary."""
    change, points = finding.change, _points(study, finding)
    if not points.control or (points.are_integers and not rule.rescales):  # They may be labels.
        return None
    absolute = (change and change.max_abs_error) or math.inf
    relative = (change and change.max_rel_error) or math.inf
    wanted = [a * (rule.scale or 1) + (rule.offset or 0) for a in points.control]
    size, middle = _mean(map(abs, wanted)), median_low(wanted)
    spread = _mean(abs(a - middle) for a in wanted) or size
    errors = [(abs(b - a), abs(a)) for a, b in zip(wanted, points.candidate, strict=True)]
    usual = sorted(errors)[: len(errors) - len(errors) // 20]
    if len(usual) >= _FEWEST_TO_JUDGE and 0 < 100 * usual[-1][0] < absolute:
        # A few odd records must not widen it for all. They get a budget.
        absolute = 4 * usual[-1][0]
        relative = 2 * max(error / a if a else math.inf for error, a in usual)
    has_integers = "int" in "".join(points.types)
    if not has_integers and relative * size < absolute:
        return ("rtol", _up(relative)) if relative * size <= _NOISE * spread else None
    if not absolute <= _NOISE * spread:
        return None
    is_whole = has_integers and absolute < 1 << 53 and absolute % 1 == 0
    return "atol", absolute if is_whole else _up(absolute)


def _mean(numbers: Iterable[float]) -> float:
    return fmean([min(number, 1e300) for number in numbers] or [0])


def _up(number: float) -> float:
    """To two digits, with room for the rounding of a float32."""
    return float(Context(2, ROUND_CEILING).create_decimal_from_float(number * (1 + 1e-6)))


def pattern_of(name: str) -> str:
    """A glob for the names that differ from this one only in their numbers."""
    return re.sub(r"[0-9]+", "*", glob.escape(name))
