"""The cells of an Arrow column of numbers, strings, or lists of them at any depth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recordgate.conversion.values import Array, BadCell, Cell, Value, as_objects
from recordgate.formats.parquet.reading import is_list, is_number

NULL = BadCell("missing-feature", "the value is null")
_NULL_INSIDE = BadCell("bad-tensor", "the list holds a null")
_UNEVEN = BadCell("bad-tensor", "the inner lists differ in length")


def is_plain(kind: Any) -> bool:
    while is_list(kind) or pa.types.is_dictionary(kind):
        kind = kind.value_type
    strings = pa.string(), pa.large_string(), pa.binary(), pa.large_binary()
    return is_number(kind) or kind in strings or kind == pa.null()


def _nulls(array: Any) -> Array | None:
    return array.is_null().to_numpy(zero_copy_only=False) if array.null_count else None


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


def plain_cells(array: Any) -> Iterator[Cell]:
    count, absent = len(array), _nulls(array)
    levels = []  # For each depth of list: where each list starts, and which of the items are null.
    while is_list(array.type):
        lengths = pc.list_value_length(array).fill_null(0).to_numpy()
        array = array.flatten()
        levels.append(([0, *np.cumsum(lengths, dtype=np.int64).tolist()], lengths, _nulls(array)))
    values = _to_numpy(array)

    def cell(start: int, stop: int) -> Cell:
        shape = []
        for starts, lengths, nulls in levels:
            if stop - start > 1 and np.ptp(lengths[start:stop]):
                return _UNEVEN
            shape.append(starts[start + 1] - starts[start] if stop > start else 0)
            start, stop = starts[start], starts[stop]
            if nulls is not None and nulls[start:stop].any():
                return _NULL_INSIDE
        return Value(values[start:stop], tuple(shape) or (1,))

    for row in range(count):
        yield NULL if absent is not None and absent[row] else cell(row, row + 1)
