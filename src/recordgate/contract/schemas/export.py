"""A contract as a TensorFlow Metadata schema, which Transform and Trainer parse with."""

import math
from typing import Any

from tensorflow_metadata.proto.v0 import schema_pb2

from recordgate.contract.model import Contract, Rule
from recordgate.contract.parsed import as_passed, dense_shape
from recordgate.contract.rules import as_integer
from recordgate.contract.schemas.tfdv import LARGE_VALUE, SEQUENCE

_TYPES = {"BYTES": schema_pb2.BYTES, "INT64": schema_pb2.INT, "FLOAT": schema_pb2.FLOAT}
_LEAST, _MOST = -(1 << 63), (1 << 63) - 1


def to_schema(contract: Contract, split: str | None) -> Any:
    contract, schema = as_passed(contract, split), schema_pb2.Schema()
    for rule in contract.features.values():
        feature = _add_feature(schema.feature, rule)
        if shape := dense_shape(rule):
            feature.shape.dim.extend(schema_pb2.FixedShape.Dim(size=size) for size in shape)
        elif rule.min_length or rule.max_length is not None:
            feature.value_count.CopyFrom(_count(rule.min_length, rule.max_length))
    if contract.feature_lists:
        _add_feature_lists(schema, contract)
    if lacking := {name for rule in contract.rules for name in rule.not_in_split}:
        named = {*lacking, *contract.required_splits, *contract.optional_splits}
        schema.default_environment.extend(sorted(named))
    for size in contract.sizes:
        if size.split == split and size.min_records:
            schema.dataset_constraints.min_examples_count = size.min_records
    return schema


def _count(least: int, most: int | None) -> Any:
    return schema_pb2.ValueCount(min=least or None, max=most)


def _add_feature(features: Any, rule: Rule) -> Any:
    feature = features.add(
        name=rule.name,
        type=_TYPES.get(rule.kind or ""),
        not_in_environment=sorted(rule.not_in_split),
        presence={
            "min_fraction": rule.min_presence if rule.optional else 1,
            "min_count": rule.min_records or None,
        },
    )
    if rule.is_image:
        feature.image_domain.minimum_supported_image_fraction = 1
    elif rule.kind == "FLOAT":
        _set_float_domain(feature.float_domain, rule)
    elif rule.kind == "INT64" and not rule.is_unsigned:
        _set_int_domain(feature.int_domain, rule)
    elif _has_vocabulary(rule):
        feature.string_domain.value.extend(sorted(rule.allowed))
    return feature


def _has_vocabulary(rule: Rule) -> bool:
    is_text = rule.kind == "BYTES" or all(as_integer(item) is None for item in rule.allowed)
    is_whole = rule.allow_longer_than is None or LARGE_VALUE in rule.allowed
    return bool(rule.allowed) and is_text and is_whole and not (rule.encoding or rule.dtype)


def _set_float_domain(domain: Any, rule: Rule) -> None:
    if rule.min is not None:
        domain.min = rule.min
    if rule.max is not None:
        domain.max = rule.max
    if rule.finite or (rule.is_bounded and rule.finite is None):
        domain.disallow_nan = True
    if rule.finite:
        domain.disallow_inf = True


def _set_int_domain(domain: Any, rule: Rule) -> None:
    """A schema has no list of integers, so `allowed` gives its range."""
    allowed = [number for number in map(as_integer, rule.allowed) if number is not None]
    least = max(min(allowed, default=_LEAST), _LEAST if rule.min is None else rule.min)
    most = min(max(allowed, default=_MOST), _MOST if rule.max is None else rule.max)
    if least > _LEAST:
        domain.min = math.ceil(min(least, _MOST))
    if most < _MOST:
        domain.max = math.floor(max(most, _LEAST))
    if allowed:
        domain.is_categorical = True


def _add_feature_lists(schema: Any, contract: Contract) -> None:
    """Transform reads a SequenceExample only if the schema says which tensor each feature is."""
    tensors = schema.tensor_representation_group[""].tensor_representation
    for feature in schema.feature:
        if feature.HasField("shape"):
            tensors[feature.name].dense_tensor.column_name = feature.name
            tensors[feature.name].dense_tensor.shape.CopyFrom(feature.shape)
        else:
            tensors[feature.name].varlen_sparse_tensor.column_name = feature.name
    lists = schema.feature.add(name=SEQUENCE, type=schema_pb2.STRUCT).struct_domain.feature
    for name, rule in contract.feature_lists.items():
        counts = _count(rule.min_steps, rule.max_steps), _count(rule.min_length, rule.max_length)
        _add_feature(lists, rule).value_counts.value_count.extend(counts)
        key = f"{SEQUENCE}.{name}" if name in contract.features else name
        tensors[key].ragged_tensor.feature_path.step.extend([SEQUENCE, name])
