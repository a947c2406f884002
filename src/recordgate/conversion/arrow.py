"""The cells of an Arrow column of numbers, strings, or lists of them at any depth."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recordgate.conversion.blocks import Cells, Tensors
from recordgate.conversion.values import Array, BadCell, as_objects
from recordgate.expressions.lists import offsets_of
from recordgate.formats.parquet.reading import is_list, is_number

NULL = BadCell("missing-feature", "the value is null")
_NULL_INSIDE = BadCell("bad-tensor", "the list holds a null")
_UNEVEN = BadCell("bad-tensor", "the inner lists differ in length")


def is_plain(kind: Any) -> bool:
    while is_list(kind) or pa.types.is_dictionary(kind):
        kind = kind.value_type
    strings = pa.string(), pa.large_string(), pa.binary(), pa.large_binary()
    return is_number(kind) or kind in strings or kind == pa.null()


def _null_places(array: Any) -> Array:
    return np.flatnonzero(
        array.is_null().to_numpy(zero_copy_only=False) if array.null_count else []
    )


def _to_numpy(array: Any) -> Array:
    """Null places are filled, since numpy would turn integers into floats to mark them."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if array.type == pa.null():
        return np.zeros(len(array))
    if not is_number(array.type):
        return as_objects(array.cast(pa.large_binary()).fill_null(b"").to_pylist())
    if array.null_count and not pa.types.is_floating(array.type):
        array = array.fill_null(pa.scalar(0).cast(array.type))
    values: Array = array.to_numpy(zero_copy_only=False)
    return values


def plain_cells(array: Any) -> Cells:
    height = len(array)
    bad = dict.fromkeys(_null_places(array).tolist(), NULL)
    ends, extents = np.arange(height + 1), []  # Where each row's items end, at this depth.
    while is_list(array.type):
        lengths = pc.list_value_length(array).fill_null(0).to_numpy().astype(np.int64)
        counts = np.diff(ends)
        extents.append(np.where(counts > 0, np.append(lengths, 0)[ends[:-1]], 0))
        uneven = _rows_of(ends, np.flatnonzero(lengths != np.repeat(extents[-1], counts)))
        array, ends = array.flatten(), offsets_of(lengths)[ends]
        with_nulls = _rows_of(ends, _null_places(array))
        bad = dict.fromkeys(with_nulls, _NULL_INSIDE) | dict.fromkeys(uneven, _UNEVEN) | bad
    values, shapes = _to_numpy(array), np.column_stack(extents or [np.ones(height, np.int64)])
    is_good = np.ones(height, bool)
    if bad:
        is_good[list(bad)] = False
        counts = np.diff(ends)
        values, ends = values[np.repeat(is_good, counts)], offsets_of(counts[is_good])
    tensors = Tensors(np.flatnonzero(is_good), values, ends, shapes[is_good])
    return Cells(height, [tensors] if len(tensors.rows) else [], sorted(bad.items()))


def _rows_of(ends: Array, positions: Array) -> list[int]:
    rows: list[int] = (np.searchsorted(ends, positions, "right") - 1).tolist()
    return rows
