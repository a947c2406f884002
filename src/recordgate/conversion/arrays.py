"""Rows of numpy and scipy arrays. A sparse one is known by its methods, so scipy is not needed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np

from recordgate.conversion.blocks import (
    BYTES_A_BLOCK,
    BYTES_A_CELL,
    Block,
    Cells,
    Tensors,
    gathered,
    side_by_side,
)
from recordgate.conversion.values import Array, Cell, Survey, as_objects, sparse
from recordgate.errors import RecordgateError
from recordgate.report.tally import Tally
from recordgate.report.words import plural


def require_convertible(name: str, dtype: np.dtype[Any], shape: Sequence[int]) -> None:
    if dtype.hasobject:
        raise RecordgateError(
            f"{name} holds Python objects, and pickles are never read; "
            "make it an array of numbers or strings, with rows of one length"
        )
    if dtype.kind not in "biufSU":
        raise RecordgateError(f"{name} holds {dtype}; only real numbers and strings convert")
    if not shape or 0 in shape[1:] or not dtype.itemsize:
        raise RecordgateError(f"{name} has the shape {list(shape)}, so it has no rows of values")


def count_mismatch(counts: dict[str, tuple[int, ...]]) -> str | None:
    """Says so if the features and the labels, given by their shapes, differ in their rows."""
    (first, shape), *others = counts.items()
    for name, other in others:
        if other[0] != shape[0]:
            hint = f"; {first} may be transposed" if shape[1:] == other[:1] else ""
            return f"{first} has {plural(shape[0], 'row')} and {name} has {other[0]:,}{hint}"
    return None


def dense_cells(arrays: Iterable[Array]) -> Iterator[Cells]:
    """The first axis of each array counts rows."""
    for array in arrays:
        shape, is_strings = array.shape[1:] or (1,), array.dtype.kind in "SUO"
        width = math.prod(shape)
        step = max(1, BYTES_A_BLOCK // (BYTES_A_CELL + width * array.itemsize))
        for start in range(0, len(array), step):
            values = array[start : start + step].ravel()
            values = as_objects(values.tolist()) if is_strings else values
            height = len(values) // width
            ends, shapes = np.arange(height + 1) * width, np.tile(shape, (height, 1))
            yield Cells(height, [Tensors(np.arange(height), values, ends, shapes)], [])


class Arrays:
    """Features and labels in memory."""

    def __init__(self, features: Any, labels: Any = None) -> None:
        given = {"features": features} | ({} if labels is None else {"label": labels})
        self._arrays = {name: _as_array(name, array) for name, array in given.items()}
        if mismatch := count_mismatch({name: a.shape for name, a in self._arrays.items()}):
            raise RecordgateError(mismatch)

    def survey(self, wanted: Sequence[str], tally: Tally) -> Survey:
        return Survey(set(self._arrays))

    def blocks(self, names: Sequence[str] | None, tally: Tally) -> Iterator[Block]:
        columns = [
            dense_cells([array]) if isinstance(array, np.ndarray) else gathered(_sparse_rows(array))
            for array in self._arrays.values()
        ]
        return side_by_side(list(self._arrays), columns)


def _as_array(name: str, given: Any) -> Any:
    if hasattr(given, "tocsr"):
        if len(given.shape) != 2:
            raise RecordgateError(f"{name} is sparse, so it needs 2 axes, not {len(given.shape)}")
        require_convertible(name, given.dtype, given.shape)
        return given.tocsr()
    listed = isinstance(given, list | tuple)
    if any(map(np.ma.is_masked, given if listed else [given])):
        raise RecordgateError(f"{name} has masked values, which no record can hold; fill them")
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise RecordgateError(f"the rows of {name} differ in length") from error
    if listed and array.dtype.kind in "SUf":
        array = _as_listed(name, given, array)
    if array.dtype.hasobject and array.size and all(isinstance(s, str | bytes) for s in array.flat):
        return np.atleast_1d(array)  # As pandas keeps strings.
    require_convertible(name, array.dtype, array.shape)
    return array


def _as_listed(name: str, given: Sequence[Any], array: Array) -> Array:
    """To give a list one type, numpy strips strings' zeros, prints numbers and rounds integers."""
    if array.dtype.kind == "f":
        for place in np.argwhere(np.abs(array) >= np.float64(1 << 53)).tolist():
            value: Any = reduce(getitem, place, given)
            if isinstance(value, int | np.integer) and int(value) != int(array[tuple(place)]):
                raise RecordgateError(
                    f"{name} mixes types, and {value} would be rounded; make it a numpy array"
                )
        return array
    strings = np.array(given, object)
    if not all(isinstance(item, str | bytes) for item in strings.flat):
        raise RecordgateError(f"{name} mixes strings and numbers; a record holds one or the other")
    return strings


def _sparse_rows(matrix: Any) -> Iterator[Cell]:
    data, indices, starts, shape = matrix.data, matrix.indices, matrix.indptr, matrix.shape[1:]
    for row in range(matrix.shape[0]):
        part = slice(starts[row], starts[row + 1])
        yield sparse(data[part], indices[part], shape, add=True)
