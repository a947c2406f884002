"""Flattens Arrow arrays into one plain column for each feature, with no loop over rows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recordgate.formats.parquet.reading import is_list

NULLS = "__null__"  # Under a list's name: the positions of the nulls among its values.
_Array = NDArray[Any]
_types = pa.types
_STRINGS = (pa.string(), pa.large_string())


class Leaf(NamedTuple):
    """As TableColumn in native/table_rows.h."""

    name: str
    type: str  # "int64", "float32", "float64", "bytes" or "text"
    values: _Array
    string_ends: _Array | None
    offsets: _Array | None
    held: _Array | None
    present: _Array | None
    wraps: bool = False  # It is of uint64s, and some are too large for an int64.


def is_binary(kind: Any) -> bool:
    return bool(_types.is_binary(kind) or _types.is_large_binary(kind))


def leaves_of(
    name: str,
    array: Any,
    offsets: _Array | None = None,
    held: _Array | None = None,
    valid: _Array | None = None,
    depth: int = 0,
) -> Iterator[Leaf]:
    """Inside a list, `offsets` has each row's elements of `array`, and `held` the rows with a list.

    `valid` has the elements whose struct is not null. None stands for all. `depth` counts the
    lists that it is in.
    """
    kind = array.type
    if not _stored_as(kind):
        if isinstance(kind, pa.BaseExtensionType) or _types.is_dictionary(kind):
            plain = array.dictionary_decode() if _types.is_dictionary(kind) else array.storage
            yield from leaves_of(name, plain, offsets, held, valid, depth)
            return
        if _types.is_null(kind):
            array, valid = pa.nulls(len(array), pa.binary()), None
            if offsets is not None:  # Lists of no type must not count as lists of strings.
                held = np.zeros(len(offsets) - 1, bool)
    own = _bits(array, 0) if array.null_count else None
    valid = own if valid is None else valid if own is None else valid & own
    if _types.is_struct(kind):
        for number, field in enumerate(kind):
            path = f"{name}/{field.name}"
            yield from leaves_of(path, array.field(number), offsets, held, valid, depth)
    elif _types.is_map(kind) or is_list(kind):
        ends, parts = _list_items(name, array, own)
        for path, items in parts:
            inner = (ends, valid) if offsets is None else (ends[offsets], held)
            yield from leaves_of(path, items, *inner, depth=depth + 1)
        if offsets is not None and valid is not None:
            yield _nulls(f"{name}/__null_lists_{depth}__", offsets, valid)
    elif offsets is None:
        yield Leaf(name, *_values(array), None, valid, None, _wraps(array))
    else:
        yield Leaf(name, *_values(array), offsets, held, valid, _wraps(array))
        if valid is not None:
            yield _nulls(f"{name}/{NULLS}", offsets, valid)


def _list_items(name: str, array: Any, valid: _Array | None) -> tuple[_Array, list[Any]]:
    """Where each list ends, and the items by name. A map is put in the order of its keys."""
    kind = array.type
    if _types.is_fixed_size_list(kind):
        sizes = np.full(len(array), kind.list_size) * (1 if valid is None else valid)
        return np.concatenate([[0], np.cumsum(sizes)]), [(name, array.flatten())]
    ends = _ends(array, np.int64 if _types.is_large_list(kind) else np.int32)
    if not _types.is_map(kind):
        return ends, [(name, array.values)]
    keys, values = array.values.field(0), array.values.field(1)
    if _stored_as(keys.type) or is_binary(keys.type) or keys.type in _STRINGS:
        maps = np.searchsorted(ends, np.arange(len(keys)), "right")
        by = [("map", "ascending"), ("key", "ascending")]
        entries = pa.table({"map": maps, "key": keys, "at": np.arange(len(keys))})
        at = entries.sort_by(by)["at"].to_numpy()
        keys, values = keys.take(at), values.take(at)
    return ends, [(f"{name}/key", keys), (f"{name}/value", values)]


def _wraps(array: Any) -> bool:
    return bool(_types.is_uint64(array.type) and _values(array.drop_null())[1].min(initial=0) < 0)


def _nulls(name: str, offsets: _Array, valid: _Array) -> Leaf:
    """Leaving them out unseen would make [1, null] equal [1]."""
    at = offsets[0] + np.flatnonzero(~valid[offsets[0] : offsets[-1]])
    own = np.searchsorted(at, offsets).astype(np.int64)
    positions = at - np.repeat(offsets[:-1], np.diff(own))
    return Leaf(name, "int64", positions, None, own, np.diff(own) > 0, None)


def _items(array: Any, number: int, dtype: Any, count: int) -> _Array:
    """Those of one of its buffers, where they lie."""
    size = np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[number] or b"", dtype, count, array.offset * size)


def _ends(array: Any, dtype: Any) -> _Array:
    if not len(array):  # It need not have the buffer.
        return np.zeros(1, np.int64)
    return _items(array, 1, dtype, len(array) + 1).astype(np.int64, copy=False)


def _bits(array: Any, number: int) -> _Array:
    packed = np.frombuffer(array.buffers()[number] or b"", np.uint8)
    bits = np.unpackbits(packed, count=array.offset + len(array), bitorder="little")
    return bits[array.offset :].view(bool)


def _stored_as(kind: Any) -> str | None:
    """The numpy type of a number, date, time or duration."""
    if _types.is_floating(kind):
        return f"f{kind.bit_width // 8}"
    if _types.is_integer(kind) or _types.is_temporal(kind):
        return f"{'u' if _types.is_unsigned_integer(kind) else 'i'}{kind.bit_width // 8}"
    return None


def _values(array: Any) -> tuple[str, _Array, _Array | None]:
    kind = array.type
    if stored := _stored_as(kind):
        type = "float64" if stored == "f8" else "float32" if stored[0] == "f" else "int64"
        return type, _items(array, 1, stored, len(array)).astype(type, copy=False), None
    if _types.is_boolean(kind):
        return "int64", _bits(array, 1).astype(np.int64), None
    if _types.is_decimal(kind) and (kind.scale or kind.precision <= 18):
        return _values(array.cast(pa.float64() if kind.scale else pa.int64(), safe=False))
    if _types.is_fixed_size_binary(kind) or _types.is_decimal(kind):
        ends = (array.offset + np.arange(len(array) + 1)) * kind.byte_width
        return "bytes", np.frombuffer(array.buffers()[1] or b"", np.uint8), ends
    type = "text" if "string" in str(kind) else "bytes"
    is_small = _types.is_string(kind) or _types.is_binary(kind)
    if not is_small:
        array = array.cast(pa.large_binary())
    ends = _ends(array, np.int32 if is_small else np.int64)
    return type, np.frombuffer(array.buffers()[2] or b"", np.uint8), ends
