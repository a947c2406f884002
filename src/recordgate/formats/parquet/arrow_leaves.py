"""Turns Arrow arrays into one plain column for each feature, with no loop over rows."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recordgate.formats.parquet.reading import is_list
from recordgate.formats.partitions import Partition
from recordgate.formats.shard import ClassNames, Shard
from recordgate.formats.totals import count_values
from recordgate.report.tally import Tally

_Array = NDArray[Any]
_types = pa.types
_STRINGS = (pa.string(), pa.large_string())
# These two are as in Form, of native/form.h.
_PLAIN, _INSTANT, _TIME_OF_DAY, _DURATION, _DECIMAL, _PARTITION, _DATE_PARTITION = range(7)
_UNITS = ("ns", "us", "ms", "s", "days")


class Leaf(NamedTuple):
    """One feature of a run of rows, as TableColumn in native/table.h."""

    name: str
    type: str  # "int64", "uint64", "float32", "float64", "bytes" or "text"
    values: _Array
    string_ends: _Array | None = None
    levels: tuple[_Array, ...] = ()
    held: _Array | None = None
    meaning: int = _PLAIN
    scale: int = 0
    decimals: _Array | None = None


def is_binary(kind: Any) -> bool:
    return bool(_types.is_binary(kind) or _types.is_large_binary(kind))


def table_leaves(
    shard: Shard, names: Sequence[str], arrays: Sequence[Any], rows: int, tally: Tally, first: int
) -> list[Leaf]:
    """The features of a shard's rows from `first` on, given as an array for each column."""
    leaves = [leaf for named in zip(names, arrays, strict=True) for leaf in leaves_of(*named)]
    for leaf in leaves if shard.file.counted_by else ():
        if (leaf.name, leaf.type, leaf.levels) == (shard.file.counted_by[1], "int64", ()):
            within = leaf.values[
                max(shard.span.first - first, 0) : min(shard.span.stop - first, rows)
            ]
            count_values(tally, shard, zip(*np.unique(within, return_counts=True), strict=True))
    leaves += partition_leaves(shard, leaves, rows, names)
    return with_class_names(leaves, shard.reading.class_names)


def with_class_names(leaves: list[Leaf], classes: ClassNames) -> list[Leaf]:
    """Puts the names of classes in place of their numbers. A number with no name is its digits."""
    for at, leaf in enumerate(leaves) if classes else ():
        if (names := dict(classes).get(leaf.name)) and leaf.type == "int64":
            numbers = leaf.values.tolist()
            texts = [(names[n] if 0 <= n < len(names) else str(n)).encode() for n in numbers]
            data, ends = np.frombuffer(b"".join(texts), np.uint8), np.cumsum([0, *map(len, texts)])
            leaves[at] = leaf._replace(type="text", values=data, string_ends=ends)
    return leaves


def partition_leaves(
    shard: Shard, stored: list[Leaf], rows: int, names: Sequence[str] = ()
) -> list[Leaf]:
    """The columns in the shard's path. One that is stored, or among `names`, wins."""
    partitions = shard.reading.partitioning.columns(shard.file.name)
    return [
        _partition_leaf(partition, rows)
        for partition in partitions
        if partition.value is not None and partition.name not in (*names, *(c.name for c in stored))
    ]


def _partition_leaf(partition: Partition, rows: int) -> Leaf:
    name, value, is_date = partition
    meaning = _DATE_PARTITION if is_date else _PARTITION
    if isinstance(value, int):
        return Leaf(name, "int64", np.full(rows, value, np.int64), meaning=meaning)
    text = np.frombuffer(str(value).encode(), np.uint8)
    return Leaf(name, "text", np.tile(text, rows), np.arange(rows + 1) * len(text), meaning=meaning)


def leaves_of(
    name: str,
    array: Any,
    levels: tuple[_Array, ...] = (),
    held: _Array | None = None,
    valid: _Array | None = None,
) -> Iterator[Leaf]:
    """The features of one column, or of one part of a nested column.

    `levels` has the offsets of each list around `array`, from the outermost, and `held` has the
    rows in which that one is not null. `valid` has the elements whose struct is not null. In both,
    None stands for all.
    """
    if levels and _types.is_null(array.type):  # Lists of no type are not lists of strings.
        held = np.zeros(len(levels[0]) - 1, bool)
    array = _plain(array)
    kind = array.type
    own = _bits(array, 0) if array.null_count else None
    valid = own if valid is None else valid if own is None else valid & own
    if _types.is_struct(kind):
        fields = [array.field(number) for number in range(kind.num_fields)]
        for field, values in zip(kind, fields, strict=True):
            yield from leaves_of(f"{name}/{field.name}", values, levels, held, valid)
        if all(values.null_count for values in fields):  # A struct of nulls is not itself null.
            everywhere = np.ones(len(array), bool) if valid is None else valid
            empty = reduce(np.logical_and, (~_bits(_plain(v), 0) for v in fields), everywhere)
            yield _positions(f"{name}/__empty__", levels, empty)
    elif _types.is_map(kind) or is_list(kind):
        ends, parts = _list_items(name, array, own)
        for path, items in parts:
            yield from leaves_of(path, items, (*levels, ends), held if levels else valid)
        if levels and valid is not None:
            yield _positions(f"{name}/__null_lists_{len(levels)}__", levels, ~valid)
    elif levels and valid is not None:
        bits = pa.py_buffer(np.packbits(valid, bitorder="little"))  # pa.array would import pandas.
        leaf = _leaf(
            name, array.filter(pa.Array.from_buffers(pa.bool_(), len(valid), [None, bits]))
        )
        yield leaf._replace(levels=_keeping(levels, valid), held=held)
        yield _positions(f"{name}/__null__", levels, ~valid)
    else:
        yield _leaf(name, array)._replace(levels=levels, held=held if levels else valid)


def _plain(array: Any) -> Any:
    """The same values, with no extension type, dictionary or null type."""
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(array.storage)
    if _types.is_dictionary(kind):
        return _plain(array.dictionary_decode())
    return pa.nulls(len(array), pa.binary()) if _types.is_null(kind) else array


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


def _keeping(levels: tuple[_Array, ...], kept: _Array) -> tuple[_Array, ...]:
    """The offsets of the same lists, once they hold only the `kept` values."""
    return *levels[:-1], np.concatenate([[0], np.cumsum(kept)])[levels[-1]]


def _positions(name: str, levels: tuple[_Array, ...], marked: _Array) -> Leaf:
    """A feature that has the positions of the marked elements among those of their row.

    It tells [1, null] from [1], though the null gives no value.
    """
    if not levels:
        return Leaf(name, "int64", np.zeros(len(marked), np.int64), held=marked)
    starts, at = reduce(lambda rows, ends: ends[rows], levels), np.flatnonzero(marked)
    positions = at - starts[np.searchsorted(starts, at, "right") - 1]
    held = np.diff(np.searchsorted(at, starts)) > 0
    return Leaf(name, "int64", positions, None, _keeping(levels, marked), held)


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


def _time_form(kind: Any) -> tuple[int, int]:
    """The meaning of a number, and the position of its unit."""
    if not _types.is_temporal(kind):
        return _PLAIN, 0
    if _types.is_date(kind):
        return _INSTANT, _UNITS.index("days" if _types.is_date32(kind) else "ms")
    meaning = _TIME_OF_DAY if _types.is_time(kind) else _INSTANT
    unit = re.split(r"[][,]", str(kind))[1]  # In pyarrow 10, a time of day has no `unit`.
    return _DURATION if _types.is_duration(kind) else meaning, _UNITS.index(unit)


def _leaf(name: str, array: Any) -> Leaf:
    kind = array.type
    if stored := _stored_as(kind):
        wider = "float32" if stored[0] == "f" else "int64"
        type = {"f8": "float64", "u8": "uint64"}.get(stored, wider)
        values = _items(array, 1, stored, len(array)).astype(type, copy=False)
        return Leaf(name, type, values, None, (), None, *_time_form(kind))
    if _types.is_boolean(kind):
        return Leaf(name, "int64", _bits(array, 1).astype(np.int64))
    if _types.is_decimal(kind):
        return _decimal_leaf(name, array)
    type = "text" if "string" in str(kind) else "bytes"
    is_small = _types.is_string(kind) or _types.is_binary(kind)
    if _types.is_fixed_size_binary(kind):
        ends = (array.offset + np.arange(len(array) + 1)) * kind.byte_width
        return Leaf(name, "bytes", np.frombuffer(array.buffers()[1] or b"", np.uint8), ends)
    if not is_small:
        array = array.cast(pa.large_binary())
    ends = _ends(array, np.int32 if is_small else np.int64)
    return Leaf(name, type, np.frombuffer(array.buffers()[2] or b"", np.uint8), ends)


def _decimal_leaf(name: str, array: Any) -> Leaf:
    """Rules see a decimal as an int64 if it surely is one, and else as the nearest double."""
    kind = array.type
    exact = _items(array, 1, f"V{kind.byte_width}", len(array))
    words = exact.view(f"i{min(8, kind.byte_width)}").reshape(-1, max(1, kind.byte_width // 8))
    values = words[:, 0].astype(np.int64)
    if kind.scale or kind.precision > 18:
        # Arrow's own cast can be a step off, and then 0.07 would break `max: 0.07`.
        is_long = (words[:, 1:] != values[:, None] >> 63).any(axis=1)
        is_long |= (values > 1 << 53) | (values < -(1 << 53)) | (kind.scale > 22)
        values, unit = values / 10.0**kind.scale, 10**kind.scale
        # A double would round these before the division. Python's integers round once, after it.
        long = exact[is_long].tolist()
        values[is_long] = [int.from_bytes(n, "little", signed=True) / unit for n in long]
    decimals = exact.view(np.uint8)
    return Leaf(name, values.dtype.name, values, None, (), None, _DECIMAL, kind.scale, decimals)
