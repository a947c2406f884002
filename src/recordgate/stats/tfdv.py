"""Statistics in the form of TensorFlow Data Validation, for SchemaGen and ExampleValidator."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from tensorflow_metadata.proto.v0 import statistics_pb2 as pb

from recordgate.stats.describing import LIST_SUFFIX
from recordgate.stats.distribution import Distribution
from recordgate.stats.rare import STAND_IN
from recordgate.stats.values import FeatureStatistics, SplitStatistics

_SEQUENCE = "##SEQUENCE##"
_TYPES = {"INT64": "INT", "FLOAT": "FLOAT", "BYTES": "STRING", None: "STRING"}
_BUCKETS, _TOP_VALUES, _LARGE_BYTES = 10, 20, 1024


def to_tfdv(splits: Mapping[str, SplitStatistics], *, with_lists: bool = True) -> bytes:
    found = pb.DatasetFeatureStatisticsList()
    for name, split in (item for own in splits.items() for item in _with_slices(*own)):
        dataset = found.datasets.add(name=name, num_examples=split.records)
        lists = {n: f for n, f in split.features.items() if f.steps is not None}
        for feature_name, feature in split.features.items():
            if feature_name not in lists:
                _add_feature(dataset, [feature_name], feature)
        if lists and with_lists:
            parent = dataset.features.add(type="STRUCT", path={"step": [_SEQUENCE]})
            _fill_counts(parent.struct_stats.common_stats, split.records, 0, 1, 1, split.records)
            for feature_name, feature in lists.items():
                _add_feature(dataset, [_SEQUENCE, feature_name.removesuffix(LIST_SUFFIX)], feature)
    return bytes(found.SerializeToString(deterministic=True))


def _with_slices(name: str, split: SplitStatistics) -> Iterator[tuple[str, SplitStatistics]]:
    """By TFDV's names: "All Examples" and "city_Oslo". A split's name goes before a slice's."""
    yield name or ("All Examples" if split.slices else ""), split
    for by, slices in split.slices.items():
        for value, own in slices.items():
            text = split.features[by].hidden.get(value, value)
            yield "_".join([*filter(None, [name]), by, text]), own


def _fill_counts(
    stats: Any, present: int, missing: int, least: int | None, most: int | None, total: int
) -> None:
    stats.num_non_missing, stats.num_missing, stats.tot_num_values = present, missing, total
    stats.min_num_values, stats.max_num_values = least or 0, most or 0


def _add_feature(dataset: Any, path: list[str], feature: FeatureStatistics) -> None:
    out = dataset.features.add(type=_TYPES[feature.kind], path={"step": path})
    is_number = feature.kind in ("INT64", "FLOAT")
    stats = out.num_stats if is_number else out.string_stats
    common, missing = stats.common_stats, dataset.num_examples - feature.present
    _fill_counts(
        common, feature.present, missing, feature.min_length, feature.max_length, feature.values
    )
    if feature.present:
        common.avg_num_values = feature.values / feature.present
        _add_quantiles(common.num_values_histogram, Distribution.of([feature.lengths]))
    if feature.steps is not None:
        records, steps = (common.presence_and_valency_stats.add() for _ in range(2))
        _fill_counts(
            records, feature.present, missing, feature.min_steps, feature.max_steps, feature.steps
        )
        kindless, lengths = (
            feature.kindless_steps or 0,
            (feature.min_step_length, feature.max_step_length),
        )
        _fill_counts(steps, feature.steps - kindless, kindless, *lengths, feature.values)
    if is_number:
        _fill_numbers(stats, feature)
    elif feature.kind:
        _fill_strings(stats, feature)


def _fill_numbers(stats: Any, feature: FeatureStatistics) -> None:
    stats.mean, stats.std_dev, stats.num_zeros = feature.mean or 0, feature.std or 0, feature.zeros
    stats.median = feature.median or 0
    infinities = [(-math.inf, feature.negative_infinity), (math.inf, feature.positive_infinity)]
    ends = [end for end, count in infinities if count]
    ends += [end for end in (feature.min, feature.max) if end is not None]
    stats.min, stats.max = min(ends, default=0), max(ends, default=0)
    standard, quantiles = (stats.histograms.add(num_nan=feature.nan) for _ in range(2))
    values = Distribution.of([feature.nonzero]).with_zeros(feature.zeros or 0)
    if feature.min is not None and feature.max is not None:
        shares = np.linspace(0, 1, _BUCKETS + 1 if feature.min < feature.max else 2)
        edges = feature.min * (1 - shares) + feature.max * shares
        counts = np.diff([0, *values.share_up_to(edges[1:-1]), 1]) * values.total
        for (low, high), count in zip(pairwise(edges), counts, strict=True):
            standard.buckets.add(low_value=low, high_value=high, sample_count=count)
    for end, count in (item for item in infinities if item[1]):
        bucket = pb.Histogram.Bucket(low_value=end, high_value=end, sample_count=count)
        standard.buckets.insert(0 if end < 0 else len(standard.buckets), bucket)
    _add_quantiles(quantiles, values)


def _add_quantiles(histogram: Any, values: Distribution) -> None:
    histogram.type = pb.Histogram.QUANTILES
    edges = (values.quantile(n / _BUCKETS) for n in range(_BUCKETS + 1) if values.total)
    for low, high in pairwise(edges):
        histogram.buckets.add(low_value=low, high_value=high, sample_count=values.total / _BUCKETS)


def _fill_strings(stats: Any, feature: FeatureStatistics) -> None:
    """SchemaGen makes a domain of up to 100 labels, so a list that is not whole must be longer."""
    stats.avg_length, stats.invalid_utf8_count = feature.mean_size or 0, feature.not_utf8 or 0
    stats.unique = feature.distinct
    counts: Counter[str] = Counter()
    listed = [*(feature.top or ()), *((label, 1) for label in feature.other_values or ())]
    named = ((feature.hidden.get(label, label), count) for label, count in listed)
    for label, count in sorted(named, key=lambda item: (-item[1], item[0])):
        if not (found := STAND_IN.fullmatch(label)):
            counts[label] += count
        elif int(found[2]) > _LARGE_BYTES:
            counts["__LARGE_BYTES__"] += count
        elif found[1] == "binary":
            counts["__BYTES_VALUE__"] += count
        else:
            return  # The JSON has only hashes of rare strings, which would make a false domain.
    for rank, (label, count) in enumerate(counts.most_common()):
        stats.rank_histogram.buckets.add(
            low_rank=rank, high_rank=rank, label=label, sample_count=count
        )
        if rank < _TOP_VALUES:
            stats.top_values.add(value=label, frequency=count)
