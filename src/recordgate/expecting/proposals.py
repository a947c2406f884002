"""Tolerances that would explain how a feature's values differ."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import ROUND_CEILING, Context
from statistics import fmean
from typing import NamedTuple

from recordgate.contract.model import Tolerance
from recordgate.expecting.rescaling import Points, fit
from recordgate.expecting.study import Study
from recordgate.report.values import Finding

_LEAST_PSNR = 200  # In tenths of a decibel. Below it an image is another picture.
_FEWEST_RESCALED = 3  # Zeros stay zeros, so a rescaling may show in few records.
_FEW_ELEMENTS = 0.1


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
            is_floor = line.offset == -0.5 and "int" in _points(study, finding).types[1]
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
        reason = "encoded again, with no pixel off by more than `atol`"
        found |= {name: current(name).changed(reason, min_psnr=least, atol=atol) for name in names}
    return found


def slacks(study: Study, current: Current) -> dict[str, Proposal]:
    """For what no rule explains. If few records changed, a count of them is tighter than these."""
    groups: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for name, finding in study.errors("values-differ").items():
        if study.is_in_most(finding) and (slack := _slack(study, name, finding)):
            groups[pattern_of(name), slack[0]][name] = slack[1]
    reason = "changed by up to this much, in no way that a rule describes"
    return {
        name: current(name).changed(reason, **{field: max(amounts.values())})
        for (_, field), amounts in groups.items()
        for name in amounts
    }


def _slack(study: Study, name: str, finding: Finding) -> tuple[str, float] | None:
    change, points = finding.change, _points(study, finding)
    share = study.clues.max_share.get(name, 1)
    absolute = change and change.max_abs_error
    relative = change and change.max_rel_error
    size = _mean_size(points.candidate)
    is_bounded = bool(absolute and math.isfinite(2 * absolute))
    if share <= _FEW_ELEMENTS and not (absolute and absolute < _FEW_ELEMENTS * size):
        return "max_differing_fraction", _up(share)
    if not absolute or not is_bounded:
        return None
    if "int" in points.types[0] + points.types[1] or not points.control:
        return "atol", absolute if absolute < 1 << 53 and absolute % 1 == 0 else _up(absolute)
    return (
        ("rtol", _up(relative))
        if relative and relative * size < absolute
        else ("atol", _up(absolute))
    )


def _mean_size(numbers: Iterable[float]) -> float:
    return fmean([min(abs(number), 1e300) for number in numbers] or [0])


def _up(number: float) -> float:
    """To two digits, with room for the rounding of a float32."""
    return float(Context(2, ROUND_CEILING).create_decimal_from_float(number * (1 + 1e-6)))


def pattern_of(name: str) -> str:
    """A glob for the names that differ from this one only in their numbers."""
    return re.sub(r"[0-9]+", "*", literal(name))


def literal(name: str) -> str:
    """The glob that matches this name alone."""
    return re.sub(r"[*?[]", r"[\g<0>]", name)
