"""Tolerances that would explain how a feature's values differ."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import ROUND_CEILING, Context
from statistics import fmean, median_low
from typing import NamedTuple

from recordgate.contract.model import Tolerance
from recordgate.expecting.rescaling import Points, fit
from recordgate.expecting.study import Study
from recordgate.report.values import Finding
from recordgate.report.words import printable, shorten_middle

_LEAST_PSNR = 200  # In tenths of a decibel. Below it an image is another picture.
_FEWEST_RESCALED = 3  # Zeros stay zeros, so a rescaling may show in few records.
_FEWEST_TO_JUDGE = 16
_SMALL = 0.1
_OF_PIXELS = 50  # About how far those of a photograph are from their median.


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
        how = "as by encoding them again" if least >= 30 else "enough to be seen"
        reason = f"the JPEGs changed {how}; no pixel by more than `atol`"
        found |= {name: current(name).changed(reason, min_psnr=least, atol=atol) for name in names}
    return found


class _Slack(NamedTuple):
    field: str
    amount: float
    is_wide: bool = False  # So wide that almost any value would pass.


def slacks(study: Study, current: Current) -> dict[str, Proposal]:
    """For what no rule explains. If few records changed, a count of them is tighter than these."""
    groups: dict[tuple[str, str, bool], dict[str, float]] = defaultdict(dict)
    for name, finding in study.errors("values-differ").items():
        if study.is_in_most(finding) and (slack := _slack(study, finding, current(name).tolerance)):
            groups[pattern_of(name), slack.field, slack.is_wide][name] = slack.amount
    found = {}
    for (_, field, is_wide), amounts in groups.items():
        for name in amounts:
            reason = "changed by up to this much, in no way that a rule describes"
            if is_wide:
                example = example_of(study.errors("values-differ")[name])
                reason = f"HARDLY COMPARED, as it changed by as much as its values vary{example}"
            found[name] = current(name).changed(reason, **{field: max(amounts.values())})
    return found


def _slack(study: Study, finding: Finding, rule: Tolerance) -> _Slack | None:
    change, points = finding.change, _points(study, finding)
    absolute = (change and change.max_abs_error) or math.inf  # Other bytes are off by any amount.
    relative = (change and change.max_rel_error) or math.inf
    wanted = [a * (rule.scale or 1) + (rule.offset or 0) for a in points.control]
    size = _mean(map(abs, wanted))
    spread = (_mean(abs(a - median_low(wanted)) for a in wanted) or size) if wanted else _OF_PIXELS
    share = study.clues.max_share.get(finding.feature or "", 1)
    if share <= _SMALL and absolute >= _SMALL * spread:
        return _Slack("max_differing_fraction", _up(share))
    errors = [(abs(b - a), abs(a)) for a, b in zip(wanted, points.candidate, strict=True)]
    usual = sorted(errors)[: len(errors) - len(errors) // 20]
    if len(usual) >= _FEWEST_TO_JUDGE and 0 < 100 * usual[-1][0] < absolute:
        # A few odd records must not widen it for all. They get a budget.
        absolute = 4 * usual[-1][0]
        relative = 2 * max(error / a if a else math.inf for error, a in usual)
    if not math.isfinite(2 * absolute):
        return None
    is_wide = absolute >= spread
    if not wanted or "int" in "".join(points.types):
        is_whole = absolute < 1 << 53 and absolute % 1 == 0
        return _Slack("atol", absolute if is_whole else _up(absolute), is_wide)
    if relative * size < absolute:
        return _Slack("rtol", _up(relative), relative * size >= spread)
    return _Slack("atol", _up(absolute), is_wide)


def _mean(numbers: Iterable[float]) -> float:
    return fmean([min(number, 1e300) for number in numbers] or [0])


def example_of(finding: Finding) -> str:
    """The end of a comment, which quotes the worst pair or the first."""
    sample = (finding.change and finding.change.worst) or finding.samples[0]
    return f", such as: {printable(shorten_middle(sample.detail, 160))}"


def _up(number: float) -> float:
    """To two digits, with room for the rounding of a float32."""
    return float(Context(2, ROUND_CEILING).create_decimal_from_float(number * (1 + 1e-6)))


def pattern_of(name: str) -> str:
    """A glob for the names that differ from this one only in their numbers."""
    return re.sub(r"[0-9]+", "*", literal(name))


def literal(name: str) -> str:
    """The glob that matches this name alone."""
    return re.sub(r"[*?[]", r"[\g<0>]", name)
