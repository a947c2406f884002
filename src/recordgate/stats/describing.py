"""Turns the scanner's summary of a split into its statistics, which rare.py then finishes."""

from typing import Any

from recordgate import _native
from recordgate.kinds import KINDS
from recordgate.stats.numbers import Numbers
from recordgate.stats.rare import stand_in
from recordgate.stats.values import FEWEST_RECORDS, QUANTILES, FeatureStatistics, SplitStatistics

LIST_SUFFIX = " (feature list)"  # Only if a plain feature has its name.
_TOP_INTEGERS = 10


def describe_split(summary: _native.Summary) -> SplitStatistics:
    features: dict[str, FeatureStatistics] = {}
    for name, is_list in summary.names():
        key = name + LIST_SUFFIX if name in features else name
        features[key] = _describe(summary.describe(name, is_list))
    return SplitStatistics(summary.records, dict(sorted(features.items())))


def _describe(summary: dict[str, Any]) -> FeatureStatistics:
    *counters, kindless_steps, date_partitions = summary["counters"]
    *by_kind, _, with_nonzero, with_nan, with_infinity, nan, above, below = counters
    kinds = {kind: count for kind, count in zip(filter(None, KINDS), by_kind, strict=True) if count}
    kind = max(kinds, key=kinds.__getitem__, default=None)
    lengths = Numbers(summary["lengths"])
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
    if kind == "BYTES":
        _add_strings(feature, summary)
    elif kind:
        numbers = Numbers(summary[kind])
        if kind == "INT64" and "large" in summary:
            numbers.add_large(Numbers(summary["large"]))
        _add_numbers(feature, numbers)
        feature.nan, feature.records_with_nonzero = 0, with_nonzero
    if kind == "FLOAT":
        feature.nan, feature.positive_infinity, feature.negative_infinity = nan, above, below
        feature.records_with_nan, feature.records_with_infinity = with_nan, with_infinity
    if "steps" in summary:
        steps, step_lengths = map(Numbers, summary["steps"])
        feature.steps, feature.kindless_steps = int(steps.sum), kindless_steps
        feature.min_steps, feature.max_steps = steps.min, steps.max
        feature.min_step_length, feature.max_step_length = step_lengths.min, step_lengths.max
    return feature


def _add_numbers(feature: FeatureStatistics, numbers: Numbers) -> None:
    feature.zeros, feature.distinct = numbers.zeros, numbers.distinct
    feature.min, feature.max = numbers.min, numbers.max
    feature.mean, feature.std = numbers.mean, numbers.std
    feature.nonzero = numbers.nonzero.to_points()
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


def _add_strings(feature: FeatureStatistics, summary: dict[str, Any]) -> None:
    strings = summary["BYTES"]
    sizes = Numbers(strings["sizes"])
    counted = [(_label(*value), count, records) for *value, count, records in strings["counted"]]
    feature.top = [[label, count] for label, count, _ in counted]
    feature.rare = [label for label, _, records in counted if records < FEWEST_RECORDS]
    feature.distinct, feature.not_utf8 = (
        min(strings["distinct"], sizes.all.total),
        strings["not_utf8"],
    )
    feature.sizes, feature.mean_size = sizes.all.to_points(), sizes.mean
    others = {_label(*value) for *value, _, _ in strings["examples"]}
    feature.other_values = sorted(others.difference(label for label, _ in feature.top)) or None
    if "images" in summary:
        formats, heights, widths = summary["images"]
        feature.image_formats = {name.lower(): count for name, count in formats.items()}
        feature.image_heights = Numbers(heights).all.to_points()
        feature.image_widths = Numbers(widths).all.to_points()
