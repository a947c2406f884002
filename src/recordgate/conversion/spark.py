"""The cells of a column of Spark ML vectors or matrices, which Parquet stores as structs."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from recordgate.conversion import arrow
from recordgate.conversion.blocks import Cells, gather
from recordgate.conversion.values import Array, BadCell, Cell, Value, dense, sparse
from recordgate.formats.parquet.reading import is_list, is_number

SPARSE, DENSE = 0, 1  # The field `type`.
_VECTOR = {"type", "size", "indices", "values"}
_MATRIX = {"type", "numRows", "numCols", "colPtrs", "rowIndices", "values", "isTransposed"}
_INDEX_LISTS = {"indices", "colPtrs", "rowIndices"}


def is_ml(kind: Any) -> bool:
    if not pa.types.is_struct(kind) or {field.name for field in kind} not in (_VECTOR, _MATRIX):
        return False
    return all(_fits(field.name, field.type) for field in kind)


def _fits(name: str, kind: Any) -> bool:
    if name == "values":
        return is_list(kind) and is_number(kind.value_type)
    if name in _INDEX_LISTS:
        return kind == pa.null() or (is_list(kind) and pa.types.is_integer(kind.value_type))
    return bool(pa.types.is_integer(kind) or kind in (pa.bool_(), pa.null()))


class _Unusable(Exception):
    """A field that the row's type needs is null, or holds one."""


class _Fields(dict[str, Any]):
    def number(self, name: str) -> int:
        if self[name] is None:
            raise _Unusable(name)
        return int(self[name])

    def array(self, name: str) -> Array:
        values: Array | None = self[name]
        if values is None:
            raise _Unusable(name)
        return values


def _lists(array: Any) -> list[Array | None]:
    """None for a list that is null, or holds one."""
    lists: list[Array | None] = [None] * len(array)
    for rows, values, ends, *_ in arrow.plain_cells(array).tensors:
        for row, (start, stop) in zip(rows.tolist(), pairwise(ends.tolist()), strict=True):
            lists[row] = values[start:stop]
    return lists


def ml_cells(array: Any) -> Cells:
    return gather(len(array), enumerate(_each_cell(array)))


def _each_cell(array: Any) -> Iterator[Cell]:
    names = [field.name for field in array.type]
    read = _vector if "size" in names else _matrix
    children = [
        _lists(child) if is_list(child.type) else child.to_pylist() for child in array.flatten()
    ]
    for present, *row in zip(array.is_valid().to_pylist(), *children, strict=True):
        fields = _Fields(zip(names, row, strict=True))
        if not present:
            yield arrow.NULL
        elif fields["type"] not in (SPARSE, DENSE):
            yield BadCell("bad-tensor", f"type is {fields['type']}, not 0 (sparse) or 1 (dense)")
        else:
            try:
                yield read(fields)
            except _Unusable as error:
                yield BadCell("bad-tensor", f"{error} is null, or holds a null")


def _vector(fields: _Fields) -> Cell:
    values = fields.array("values")
    if fields["type"] == DENSE:
        return Value(values, values.shape)
    return sparse(values, fields.array("indices"), (fields.number("size"),))


def _matrix(fields: _Fields) -> Cell:
    """Spark stores a matrix column by column, or row by row if it is `isTransposed`."""
    shape = rows, columns = fields.number("numRows"), fields.number("numCols")
    values, by_row = fields.array("values"), fields.number("isTransposed")
    if fields["type"] == DENSE:
        cell = dense(values, shape)
        if by_row or isinstance(cell, BadCell):
            return cell
        return Value(values.reshape(columns, rows).T.ravel(), shape)
    pointers = fields.array("colPtrs").astype(np.int64)
    inner = fields.array("rowIndices").astype(np.int64)
    runs, extent = shape if by_row else (columns, rows)
    fits = len(pointers) == runs + 1 > 0 and pointers[0] == 0 and pointers[-1] == len(inner)
    if not fits or (pointers[1:] < pointers[:-1]).any():
        return BadCell("bad-tensor", f"colPtrs does not fit rowIndices and the shape {list(shape)}")
    if ((inner < 0) | (inner >= extent)).any():
        return BadCell("bad-tensor", f"one of rowIndices is outside the shape {list(shape)}")
    outer = np.repeat(np.arange(runs), np.diff(pointers))
    return sparse(values, outer * columns + inner if by_row else inner * columns + outer, shape)
