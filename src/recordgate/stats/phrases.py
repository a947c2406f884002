"""Figures for people to read."""

import re
from typing import Any, NamedTuple

from recordgate.report.words import printable, quote
from recordgate.stats.rare import STAND_IN
from recordgate.stats.values import FEWEST_RECORDS, FeatureStatistics, Points, SplitStatistics

_FEWEST_TO_FLAG = 100  # In a smaller slice, features are constant or missing by chance.


def figure(number: float | None) -> str:
    """Such as 0.0123, 12.1, 1,210 and 1.700086e18."""
    if number is None:
        return ""
    if 1000 <= abs(number) < 1e10 or (number == int(number) and abs(number) < 1e10):
        return f"{round(number):,}"
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{number:.{7 if abs(number) >= 1e10 else 4}g}")


def percent(share: float) -> str:
    """Rounds neither to 0% nor to 100%."""
    if 0 < share < 1e-4:
        return "<0.01%"
    return ">99.9%" if 0.999 < share < 1 else f"{share * 100:.{2 if share < 0.1 else 3}g}%"


def is_worth_naming(label: str, count: float) -> bool:
    """Whether a string says more about its feature than the sizes do."""
    return round(count) >= (FEWEST_RECORDS if STAND_IN.fullmatch(label) else 2)


def value_text(value: Any, width: int = 30) -> str:
    if not isinstance(value, str):
        return figure(value)
    found = STAND_IN.fullmatch(value)
    return f"a value of {int(found[2]):,} bytes" if found else quote(value, width)


def span(least: float | None, most: float | None) -> str:
    return figure(least) if least == most else f"{figure(least)}-{figure(most)}"


def _span_of(points: Points | None) -> str:
    return span(points[0][0], points[-1][0]) if points else "?"


def strings_text(feature: FeatureStatistics, most: int = 3) -> str:
    """What its strings are: images, the commonest few, or their sizes."""
    total = sum(count for _, count in feature.sizes or ())
    if feature.image_formats and 2 * sum(feature.image_formats.values()) > total:
        size = f"{_span_of(feature.image_heights)} x {_span_of(feature.image_widths)}"
        return f"{' and '.join(feature.image_formats)}, {size}"
    common = [
        (v, n)
        for v, n in (feature.top or ())[:most]
        if is_worth_naming(v, n) or feature.distinct == 1
    ]
    if common:
        return ", ".join(f"{value_text(v, 20)} {percent(n / total)}" for v, n in common)
    return f"{_span_of(feature.sizes)} bytes" if total else ""


def flags(feature: FeatureStatistics | None, split: SplitStatistics) -> list[str]:
    """What may be wrong with it."""
    if feature is None or not feature.present:
        return ["missing"] if split.records else []
    found = {
        "NaN": feature.nan,
        "infinite": feature.infinite,
        "mixed kinds": feature.kinds,
        "constant": feature.distinct == 1 and feature.present > 1,
        "mostly missing": 2 * feature.present < split.records,
    }
    return [flag for flag, holds in found.items() if holds]


def split_title(name: str) -> str:
    return printable(name) or "no split"


class SliceLine(NamedTuple):
    name: str  # As a finding has it, such as "city=Oslo".
    records: int
    share: float
    flags: list[str]  # Those that the whole split lacks, each after its feature's name.


def slice_lines(split: SplitStatistics) -> list[SliceLine]:
    """The flagged first, and then the largest."""
    usual = {name: flags(feature, split) for name, feature in split.features.items()}
    lines = []
    for by, slices in split.slices.items():
        for value, own in slices.items():
            found = [
                f"{name} {flag}"
                for name in (usual if own.records >= _FEWEST_TO_FLAG else ())
                for flag in flags(own.features.get(name), own)
                if name != by and flag not in usual[name]
            ]
            lines.append(
                SliceLine(f"{by}={value}", own.records, own.records / split.records, found)
            )
    return sorted(lines, key=lambda line: (not line.flags, -line.records))
