"""Turns the scanner's summary of a split into its statistics, which rare.py then finishes."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from recordgate import _native
from recordgate.kinds import KINDS
from recordgate.stats.distribution import Distribution
from recordgate.stats.numbers import Numbers
from recordgate.stats.rare import stand_in
from recordgate.stats.values import (
    FEW_VALUES,
    FEWEST_RECORDS,
    FREQUENT,
    MOST_POINTS,
    QUANTILES,
    TIMES,
    FeatureStatistics,
    SplitStatistics,
)
from recordgate.validation.slicing import value_text

LIST_SUFFIX = " (feature list)"  # Only if a plain feature has its name.
_TOP_INTEGERS = 10
_YEAR_FIRST = re.compile(
    r"((?:19|20)\d\d)[-/.]?(\d\d)[-/.]?(\d\d)(?:[-T_ ]?[0-2]\d(?:[0-5]\d){0,2})?"
)
_YEAR_LAST = re.compile(
    r"(\d\d?)[-/.](\d\d?)[-/.]((?:19|20)\d\d)(?: \d\d?(?::\d\d){0,2}(?: [AP]M)?)?"
)
_FIXED = 0.9  # A list has a fixed length if this share of them have one.


class _Room(NamedTuple):
    """What goes with each Room of native/sketch.h."""

    points: int
    min_share: float


_ROOMS = _Room(MOST_POINTS, FREQUENT), _Room(100, 1 / 64)


def describe_split(summary: _native.Summary) -> SplitStatistics:
    features: dict[str, FeatureStatistics] = {}
    for name, is_list in summary.names():
        key = name + LIST_SUFFIX if name in features else name
        features[key] = _describe(summary.describe(name, is_list))
    split = SplitStatistics(summary.records, dict(sorted(features.items())))
    split.fingerprints = _in_hex(summary.fingerprints()) or None
    for by, value, own in summary.slices():
        split.slices.setdefault(by, {})[value_text(value)] = describe_split(own)
    return split


def _in_hex(counts: dict[int, int]) -> dict[str, int]:
    return {f"{hash:016x}": count for hash, count in counts.items()}


def _describe(summary: dict[str, Any]) -> FeatureStatistics:
    *counters, kindless_steps, date_partitions = summary["counters"]
    *by_kind, _, with_nonzero, with_nan, with_infinity, nan, above, below = counters
    kinds = {kind: count for kind, count in zip(filter(None, KINDS), by_kind, strict=True) if count}
    kind = max(kinds, key=kinds.__getitem__, default=None)
    lengths, room = Numbers(summary["lengths"]), _ROOMS[summary["is_small"]]
    feature = FeatureStatistics(
        kind=kind,
        kinds=kinds if len(kinds) > 1 else None,
        present=lengths.all.total,
        values=int(lengths.sum),
        min_length=lengths.min,
        max_length=lengths.max,
        lengths=lengths.all.to_points(),
        is_date_partition=bool(date_partitions) or None,
    )
    numbers = None
    if kind == "BYTES":
        _add_strings(feature, summary, room)
    elif kind:
        numbers = Numbers(summary[kind])
        if kind == "INT64" and "large" in summary:
            numbers.add_large(Numbers(summary["large"]))
        _add_numbers(feature, numbers, room)
        feature.nan, feature.records_with_nonzero = 0, with_nonzero
    if kind == "FLOAT":
        feature.nan, feature.positive_infinity, feature.negative_infinity = nan, above, below
        feature.records_with_nan, feature.records_with_infinity = with_nan, with_infinity
    if "steps" in summary:
        steps, lengths = map(Numbers, summary["steps"])
        feature.steps, feature.kindless_steps = int(steps.sum), kindless_steps
        feature.min_steps, feature.max_steps = steps.min, steps.max
        feature.min_step_length, feature.max_step_length = lengths.min, lengths.max
    if kind and summary["positions"] and lengths.nonzero.total:
        usual = lengths.nonzero.quantile(0.5)
        count = lengths.nonzero.counts[lengths.nonzero.values == usual].sum()
        if 1 < usual <= len(summary["positions"]) and count >= _FIXED * lengths.nonzero.total:
            feature.positions = list(map(_describe, summary["positions"][:usual]))
    if "elements" in summary:
        feature.elements = _describe(summary["elements"])
    if "days" in summary:
        days = Numbers(summary["days"])
        _add_days(feature, days.nonzero, is_exact=days.is_exact)
    elif kind:
        _add_other_dates(feature, numbers)
    return feature


def _readings(text: str) -> set[int]:
    """The days since 1970 that it may stand for. 01/02/2026 has two."""
    orders, days = list[tuple[str, ...]](), set()
    if found := _YEAR_FIRST.fullmatch(text):
        orders = [found.groups()]
    elif found := _YEAR_LAST.fullmatch(text):
        orders = [found.group(3, 1, 2), found.group(3, 2, 1)]
    for order in orders:
        with suppress(ValueError):
            days.add((date(*map(int, order)) - date(1970, 1, 1)).days)
    return days


def _add_other_dates(feature: FeatureStatistics, numbers: Numbers | None) -> None:
    """If most values are dates that the scanner does not tell, such as 20260131 or 31/01/2026."""
    pairs: Iterable[Any] = feature.top or ()
    if numbers:
        if feature.kind != "INT64" or not numbers.is_exact or (feature.max or 0) < 10**7:
            return
        own = numbers.nonzero
        are_short = own.values < 10**8  # A longer number may be a time in seconds.
        pairs = zip(own.values[are_short].tolist(), own.counts[are_short].tolist(), strict=True)
    elif not feature.is_exact:
        return
    dates = [(days, count) for value, count in pairs if (days := _readings(str(value)))]
    if 2 * sum(count for _, count in dates) > feature.values:
        _add_days(feature, Distribution.of([[[min(d), n] for d, n in dates]]), is_exact=True)
        if any(len(days) > 1 for days, _ in dates):
            feature.days = None


def _add_days(feature: FeatureStatistics, days: Distribution, *, is_exact: bool) -> None:
    def recent(own: Distribution, fewest: int) -> Distribution:
        are_times = (TIMES[0] // 86_400 <= own.values) & (own.values < TIMES[1] // 86_400)
        return Distribution(own.values, own.counts * (are_times & (own.counts >= fewest)))

    feature.dates = recent(days, 1).total or None
    if feature.kind != "BYTES":
        feature.days = recent(days, 1).to_points() or None
    elif is_exact:  # A day that few records have would give a rare string away.
        fewest = (FEWEST_RECORDS - 1) * (feature.max_length or 1) + 1
        feature.days = recent(days, fewest).to_points() or None


def _add_numbers(feature: FeatureStatistics, numbers: Numbers, room: _Room) -> None:
    feature.zeros, feature.distinct = numbers.zeros, numbers.distinct
    feature.min, feature.max = numbers.min, numbers.max
    feature.mean, feature.std = numbers.mean, numbers.std
    feature.nonzero = numbers.nonzero.to_points(room.points)
    if len(numbers.nonzero.values) > room.points or not numbers.is_exact:
        counted, feature.min_share = numbers.counted, room.min_share
        is_frequent = counted.counts >= max(2, room.min_share * numbers.nonzero.total)
        pairs = counted.values[is_frequent].tolist(), counted.counts[is_frequent].tolist()
        feature.frequent = list(map(list, zip(*pairs, strict=True)))
    if numbers.all.total:
        feature.quantiles = {share: numbers.all.quantile(float(share)) for share in QUANTILES}
    if feature.kind == "INT64":
        counted = numbers.counted.with_zeros(numbers.zeros)
        commonest = (-counted.counts).argsort(kind="stable")[:_TOP_INTEGERS]
        feature.top = [[counted.values[at].item(), counted.counts[at].item()] for at in commonest]


def _label(text: str, size: int, is_utf8: bool, hash: int) -> str:
    """A value that is long or not text goes by its size and hash."""
    is_whole = is_utf8 and (text or not size)
    return text if is_whole else stand_in(size, hash, is_text=is_utf8)


def _add_strings(feature: FeatureStatistics, summary: dict[str, Any], room: _Room) -> None:
    strings = summary["BYTES"]
    sizes = Numbers(strings["sizes"])
    counted = [(_label(*value), count, records) for *value, count, records in strings["counted"]]
    feature.top = [[label, count] for label, count, _ in counted]
    feature.rare = [label for label, _, records in counted if records < FEWEST_RECORDS]
    feature.distinct, feature.not_utf8 = (
        min(strings["distinct"], sizes.all.total),
        strings["not_utf8"],
    )
    feature.min_share = None if strings["is_exact"] else room.min_share
    feature.sample = _in_hex(strings["sample"]) if strings["distinct"] > FEW_VALUES else None
    feature.sizes, feature.mean_size = sizes.all.to_points(), sizes.mean
    others = {_label(*value) for *value, _, _ in strings["examples"]}
    feature.other_values = sorted(others.difference(label for label, _ in feature.top)) or None
    if "images" in summary:
        formats, heights, widths, channels = summary["images"]
        feature.image_formats = {name.lower(): count for name, count in formats.items()}
        feature.image_heights = Numbers(heights).all.to_points()
        feature.image_widths = Numbers(widths).all.to_points()
        feature.image_channels = Numbers(channels).all.to_points()
