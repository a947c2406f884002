"""Turns the feature spec of `tf.io.parse_example` into a contract."""

import math
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

import tensorflow as tf

from recordgate.contract.expand import expand
from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError
from recordgate.expressions.parsing import spelled
from recordgate.protos import contract_pb2 as pb
from recordgate.report.words import quote
from recordgate.tf.parsing import DTYPES


def contract_from(feature_spec: Mapping[str, Any]) -> Contract:
    """The contract that passes just the records that `tf.io.parse_example` takes with this spec."""
    message = pb.Contract(allow_unexpected=True, silent_if_unused=["*"])
    for name, spec in feature_spec.items():
        try:
            _add(message, name, spec)
        except (ValueError, TypeError) as error:
            raise RecordgateError(f"the spec of {quote(name)}: {error}") from error
    return expand(message, "the feature spec")


def _add(message: pb.Contract, name: str, spec: Any) -> None:
    def add(key: str, dtype: Any, **rules: Any) -> None:
        kinds = [kind for kind, parsed in DTYPES.items() if parsed == tf.as_dtype(dtype)]
        if not kinds:
            raise ValueError("an Example holds only tf.string, tf.float32 and tf.int64")
        message.feature.add(name=key, kind=kinds[0], **{"optional": True, **rules})

    if isinstance(spec, tf.io.FixedLenFeature):
        shape = _sizes(spec.shape)
        length = math.prod(shape)
        add(
            name,
            spec.dtype,
            length=length,
            shape=shape if len(shape) > 1 else [],
            optional=spec.default_value is not None and length > 0,
            no_kind_is_null=not length,
        )
    elif isinstance(spec, tf.io.FixedLenSequenceFeature):
        if not spec.allow_missing:
            raise ValueError("parse_example needs allow_missing=True")
        add(name, spec.dtype, shape=_rows_of(_sizes(spec.shape)))
    elif isinstance(spec, tf.io.VarLenFeature):
        add(name, spec.dtype)
    elif isinstance(spec, tf.io.SparseFeature):
        keys = [spec.index_key] if isinstance(spec.index_key, str) else list(spec.index_key)
        add(spec.value_key, spec.dtype)
        for key in keys:
            add(key, tf.int64)
        lengths = (f"len({spelled(key)})" for key in (spec.value_key, *keys))
        hint = "A sparse tensor has an index for each of its values."
        message.check.add(name=name, expr=" == ".join(lengths), hint=hint)
    elif isinstance(spec, tf.io.RaggedFeature):
        inner = takewhile(_is_uniform, spec.partitions[::-1])
        add(spec.value_key or name, spec.dtype, shape=_rows_of([p.length for p in inner][::-1]))
        for partition in (p for p in spec.partitions if not _is_uniform(p)):
            if spec.validate:
                raise ValueError(
                    "what validate=True asks of a partition must be a contract's check"
                )
            add(partition.key, tf.int64)
    else:
        raise TypeError(f"parse_example takes no {type(spec).__name__}")


def _is_uniform(partition: Any) -> bool:
    return isinstance(partition, tf.io.RaggedFeature.UniformRowLength)


def _sizes(shape: Any) -> list[int]:
    sizes: list[int] = tf.TensorShape(shape).as_list()
    if None in sizes:
        raise ValueError("parse_example needs every size of a shape")
    return sizes


def _rows_of(shape: list[int]) -> list[int]:
    return [-1, *shape] if shape else []
