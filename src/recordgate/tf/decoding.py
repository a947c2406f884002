"""Decodes a parsed feature's images, sounds and tensors with TensorFlow's own operations."""

from dataclasses import replace
from typing import Any

import tensorflow as tf

from recordgate.contract.model import Rule

_READ_AS = {"uint32": "int32", "uint64": "int64", "bool": "uint8"}  # For decode_raw.


def decoded(rule: Rule, stored: Any, stated: Any, is_list: bool) -> Any:
    """The feature decoded, or as it is stored if its values make no one tensor.

    `stated` is its parsed `shape_from`, if it has one.
    """
    dtype = _dtype(rule)
    if dtype is None:
        return tf.cast(stored, tf.uint64) if rule.is_unsigned else stored
    if isinstance(stated, tf.SparseTensor):
        stated = stated.values
    if stated is not None:
        stated = tf.reshape(stated, [-1])

    is_sparse = isinstance(stored, tf.SparseTensor)
    if rule.max_length == 1 and not is_list:
        if not is_sparse:
            return _decode(rule, stored[0], dtype, stated)
        return tf.cond(
            tf.size(stored.values) > 0,
            lambda: _decode(rule, stored.values[0], dtype, stated),
            lambda: tf.zeros(_absent_shape(rule), dtype),
        )
    if stated is None and min(rule.shape, default=-1) >= 0:
        stated = tf.constant(rule.shape, tf.int64)
    return stored if is_sparse or stated is None else _stacked(rule, stored, dtype, stated)


def _stacked(rule: Rule, stored: Any, dtype: Any, shape: Any) -> Any:
    """Several values or steps, which all decode to this shape."""

    def elements(value: Any) -> Any:
        return tf.reshape(_decode(replace(rule, shape=()), value, dtype, shape), [-1])

    stacked = tf.cond(
        tf.size(stored) > 0,
        lambda: tf.map_fn(elements, tf.reshape(stored, [-1]), fn_output_signature=dtype),
        lambda: tf.zeros([0, 0], dtype),
    )
    outer = tf.shape(stored, tf.int64)[: 1 if rule.max_length == 1 else None]
    return tf.reshape(stacked, tf.concat([outer, tf.maximum(shape, 0)], 0))


def _dtype(rule: Rule) -> Any:
    """None if TensorFlow cannot be told how to decode it."""
    if rule.is_image:
        return tf.as_dtype(rule.dtype or "uint8")
    if rule.encoding == "WAV":
        return tf.float32
    return (
        tf.as_dtype(rule.dtype)
        if rule.is_tensor and rule.dtype and rule.encoding != "NPY"
        else None
    )


def _absent_shape(rule: Rule) -> list[int]:
    """An absent value is a tensor whose first size is 0."""
    usual = (0, 0, rule.channels or 0) if rule.is_image else (0, 0) * (rule.encoding == "WAV")
    return [0, *(max(size, 0) for size in (_static_shape(rule) or usual)[1:])]


def _static_shape(rule: Rule) -> tuple[int, ...]:
    """Of RAW, whose bytes say nothing of shape, several open sizes become one."""
    shape = rule.shape
    if rule.encoding != "RAW" or -1 not in shape:
        return shape
    if 0 in shape:
        return tuple(max(size, 0) for size in shape)
    return (*shape[: shape.index(-1)], -1, *shape[len(shape) - shape[::-1].index(-1) :])


def _decode(rule: Rule, value: Any, dtype: Any, stated: Any) -> Any:
    shape = _static_shape(rule)
    if rule.encoding == "RAW":
        elements = tf.cast(tf.io.decode_raw(value, _READ_AS.get(dtype.name, dtype)), dtype)
        return tf.reshape(elements, shape or [-1] if stated is None else stated)
    if rule.is_image:
        tensor = _image(rule, value, dtype, stated)
    elif rule.encoding == "WAV":
        tensor = tf.audio.decode_wav(value).audio
    else:
        tensor = tf.io.parse_tensor(value, dtype)
    if shape:
        # With its inferred shape forgotten, only a record can contradict the declared one.
        tensor = tf.compat.v1.placeholder_with_default(tensor, None)
        return tf.ensure_shape(tensor, [None if size < 0 else size for size in shape])
    return tensor if stated is None else tf.reshape(tensor, stated)


def _image(rule: Rule, value: Any, dtype: Any, stated: Any) -> Any:
    """A GIF is its first frame, unless its shape has four sizes."""
    if rule.shape or stated is None:
        return tf.io.decode_image(
            value, rule.channels, dtype, expand_animations=len(rule.shape) == 4
        )
    pixels = tf.io.decode_image(value, rule.channels, dtype)
    sizes = tf.shape(pixels)[-tf.size(stated) :]
    return tf.reshape(pixels, tf.concat([[-1], sizes], 0))[0]
