"""Tensors: plain little-endian elements, and the TensorProto that tf.io.parse_tensor reads."""

import io
import json
import math
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from recordgate.codecs.json_text import load_json
from recordgate.codecs.npy import read_header
from recordgate.codecs.refusal import Undecodable
from recordgate.protos.tensor_pb2 import Tensor
from recordgate.report.words import shorten

# By TensorFlow's number for a type: its name, and the field that lists values of it.
_TYPES = {
    1: ("float32", "float_val"),
    2: ("float64", "double_val"),
    3: ("int32", "int_val"),
    4: ("uint8", "int_val"),
    5: ("int16", "int_val"),
    6: ("int8", "int_val"),
    7: ("string", "string_val"),
    8: ("complex64", "scomplex_val"),
    9: ("int64", "int64_val"),
    10: ("bool", "bool_val"),
    14: ("bfloat16", "half_val"),
    17: ("uint16", "int_val"),
    18: ("complex128", "dcomplex_val"),
    19: ("float16", "half_val"),
    22: ("uint32", "uint32_val"),
    23: ("uint64", "uint64_val"),
}
_MAX_RANK = 32  # The most that every supported numpy takes.
_MAX_EXTENT = 1 << 56  # numpy refuses even an empty array whose other sizes overflow.


def decode_raw(value: bytes, dtype: str) -> NDArray[Any]:
    stored = np.dtype({"bfloat16": "uint16", "bool": "uint8"}.get(dtype, dtype)).newbyteorder("<")
    if len(value) % stored.itemsize:
        raise Undecodable(f"{len(value):,} bytes are not a whole number of {dtype} elements")
    elements = np.frombuffer(value, stored)
    if dtype == "bfloat16":
        return (elements.astype(np.uint32) << 16).view(np.float32)
    return elements.astype(bool) if dtype == "bool" else elements


def decode_npy(value: bytes, dtype: str | None) -> NDArray[Any]:
    try:
        shape, fortran, stored = read_header(file := io.BytesIO(value))
    except ValueError as error:
        raise Undecodable(f"not a .npy file: {shorten(str(error), 100)}") from None
    if stored.hasobject:
        raise Undecodable("an array of pickled objects, which is never loaded")
    found = "string" if stored.kind in "SU" else stored.name
    if dtype not in (None, found):
        raise Undecodable(f"expected an array of {dtype}, found {found}")
    count, size = math.prod(shape), len(value) - file.tell()
    if (
        min(shape, default=0) < 0
        or math.prod(filter(None, shape)) > _MAX_EXTENT
        or shape[_MAX_RANK:]
    ):
        raise Undecodable(f"the array has the impossible shape {shorten(str(shape), 100)}")
    if count * stored.itemsize != size or not stored.itemsize:
        raise Undecodable(f"the array has {size:,} bytes, and needs {count * stored.itemsize:,}")
    if stored.kind not in "biufc" or stored.itemsize > 8 * (1 + (stored.kind == "c")):
        items = np.frombuffer(value, f"V{stored.itemsize}", offset=file.tell()).tolist()
        codec = "utf-32-be" if stored.byteorder == ">" else "utf-32-le"
        texts = (i.decode(codec, "replace").encode() if stored.kind == "U" else i for i in items)
        array = np.fromiter((text.rstrip(b"\0") for text in texts), object, count)
    else:
        array = np.frombuffer(value, stored, offset=file.tell()).astype(
            stored.newbyteorder("="), copy=False
        )
    return array.reshape(shape, order="F" if fortran else "C")


def decode_json(value: bytes) -> NDArray[Any]:
    """As one string, spelled so that equal values are equal."""
    return np.array(json.dumps(load_json(value), sort_keys=True).encode(), object)


def declared_dtype(value: bytes) -> str:
    """The type of a tensor that decodes. Its array does not tell bfloat16 from float32."""
    return _TYPES[Tensor.FromString(value).dtype][0]


def decode_tensor_proto(value: bytes, dtype: str | None, max_elements: int) -> NDArray[Any]:
    try:
        tensor = Tensor.FromString(value)
    except DecodeError as error:
        raise Undecodable("not a serialized tensor") from error
    if tensor.dtype not in _TYPES:
        raise Undecodable("not a serialized tensor of numbers, booleans or strings")
    found, field = _TYPES[tensor.dtype]
    if dtype not in (None, found):
        raise Undecodable(f"expected a tensor of {dtype}, found {found}")
    shape = _shape(tensor)
    count = math.prod(shape)
    content = tensor.tensor_content
    if content and count:
        return _from_content(content, found, count).reshape(shape)
    listed = _from_list(getattr(tensor, field), found)[:count]
    if len(listed) == count:
        return listed.reshape(shape)

    # TensorFlow repeats the last value, or else zero, to fill the shape.
    if count > max_elements:
        raise Undecodable(
            f"tensor stores {len(listed):,} of its {count:,} elements, "
            f"and is past the --max-pixels limit of {max_elements:,}"
        )
    if len(listed) > 1:
        return np.pad(listed, (0, count - len(listed)), mode="edge").reshape(shape)
    if len(listed) == 0:
        listed = np.full(1, b"" if found == "string" else 0, listed.dtype)
    return np.broadcast_to(listed.reshape(()), shape)


def _shape(tensor: Tensor) -> list[int]:
    shape = [dim.size for dim in tensor.tensor_shape.dim]
    if len(shape) > _MAX_RANK:
        raise Undecodable(f"tensor has {len(shape):,} dimensions, past the limit of {_MAX_RANK}")
    if tensor.tensor_shape.unknown_rank or any(size < 0 for size in shape):
        raise Undecodable("tensor has an unknown shape")
    if math.prod(filter(None, shape)) > _MAX_EXTENT:
        raise Undecodable(f"tensor has the impossible shape {shape}")
    return shape


def _from_content(content: bytes, dtype: str, count: int) -> NDArray[Any]:
    if dtype == "string":
        return _from_list(_split_strings(content, count), dtype)
    if dtype == "bool" and np.frombuffer(content, np.uint8).max() > 1:
        raise Undecodable("tensor of bool holds a byte that is neither 0 nor 1")
    elements = decode_raw(content, dtype)
    if len(elements) != count:
        raise Undecodable(f"tensor holds {len(elements):,} elements, and its shape needs {count:,}")
    return elements


def _from_list(values: Any, dtype: str) -> NDArray[Any]:
    if dtype in ("float16", "bfloat16"):  # Listed as bit patterns.
        return decode_raw(np.fromiter(values, np.int32).astype("<u2").tobytes(), dtype)
    if dtype.startswith("complex"):  # Listed as real and imaginary parts in turn.
        parts = np.fromiter(values, np.float32 if dtype == "complex64" else np.float64)
        return parts[: len(parts) // 2 * 2].view(dtype)
    if dtype in ("int8", "int16", "uint8", "uint16"):  # Listed as int32, and cut to size.
        return np.fromiter(values, np.int32).astype(dtype)
    return np.fromiter(values, object if dtype == "string" else dtype, len(values))


def _split_strings(content: bytes, count: int) -> list[bytes]:
    """Packed strings are every length, as a varint, and then every string."""
    mismatch = Undecodable(f"tensor does not hold the {count:,} strings that its shape needs")
    lengths: list[int] = []
    at = length = shift = 0
    while len(lengths) < count:
        if at == len(content) or shift > 28:
            raise mismatch
        length |= (content[at] & 0x7F) << shift
        shift += 7
        if content[at] < 0x80:
            lengths.append(length)
            length = shift = 0
        at += 1
    if at + sum(lengths) != len(content):
        raise mismatch
    strings = []
    for length in lengths:
        strings.append(content[at : at + length])
        at += length
    return strings
