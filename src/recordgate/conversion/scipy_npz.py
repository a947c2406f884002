"""The rows of a matrix that `scipy.sparse.save_npz` wrote, read without scipy.

CSR is read as a stream. The other formats do not store a row in one place, so they are loaded.
"""

from collections.abc import Callable, Iterator

import numpy as np

from recordgate.conversion.arrays import require_convertible
from recordgate.conversion.npy import StoredArray
from recordgate.conversion.values import Array, Cell, Damaged, sparse
from recordgate.errors import RecordgateError

ALWAYS = {"format", "shape", "data"}
MEMBERS = ALWAYS | {"indices", "indptr", "row", "col", "coords", "offsets", "_is_array"}
_ROWS_A_BLOCK = 1 << 14

Entries = tuple[Array, Array, Array]  # The row, column and value of each.


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise Damaged("bad-tensor", f"the sparse matrix contradicts itself: {fault}")


class Matrix:
    def __init__(self, member: Callable[[str], StoredArray]) -> None:
        self._member = member
        shape = self._integers("shape").whole().tolist()
        if len(shape) != 2:
            raise RecordgateError(f"features is sparse, so it needs 2 axes, not {len(shape)}")
        _require(min(shape) >= 0, f"its shape is {shape}")
        self.shape: tuple[int, ...] = tuple(shape)
        self._data = member("data")
        require_convertible("features", self._data.dtype, self.shape)
        _require(self._data.dtype.kind in "biuf", "its values are not numbers")

    def _integers(self, name: str) -> StoredArray:
        array = self._member(name)
        _require(array.dtype.kind in "iu" and len(array.shape) == 1, f"{name} is not integers")
        return array

    def _indices(self, name: str) -> Array:
        return self._integers(name).whole().astype(np.int64)

    def cells(self) -> Iterator[Cell]:
        stored = self._member("format")
        _require(stored.dtype.kind in "SU" and not stored.shape, "its format is not a name")
        name = stored.whole().item()
        name = name.decode(errors="replace") if isinstance(name, bytes) else name
        loaders = {"csc": self._csc, "coo": self._coo, "bsr": self._bsr, "dia": self._dia}
        _require(name in ("csr", *loaders), f"its format is {name[:20]!r}")
        axes = {"bsr": 3, "dia": 2}.get(name, 1)
        _require(len(self._data.shape) == axes, "data has the wrong number of axes")
        yield from self._csr() if name == "csr" else self._by_row(*loaders[name]())

    def _csr(self) -> Iterator[Cell]:
        pointers, indices = self._integers("indptr"), self._integers("indices")
        rows, total = self.shape[0], self._data.shape[0]
        _require(indices.shape == (total,), "indices and data differ in length")
        _require(pointers.shape == (rows + 1,), "indptr does not fit the shape")
        start = int(pointers.take(1)[0])
        _require(start == 0, "indptr does not start at 0")
        for first in range(0, rows, _ROWS_A_BLOCK):
            for stop in pointers.take(min(_ROWS_A_BLOCK, rows - first)).tolist():
                _require(start <= stop <= total, "indptr does not ascend to the number of values")
                values, keys = self._data.take(stop - start), indices.take(stop - start)
                yield sparse(values, keys, self.shape[1:], add=True)
                start = stop
        _require(start == total, "indptr does not ascend to the number of values")

    def _compressed(self, count: int) -> tuple[Array, Array]:
        """Each entry's place on the compressed axis, which has `count` places, and on the other."""
        pointers, indices = self._indices("indptr"), self._indices("indices")
        _require(len(indices) == self._data.shape[0], "indices and data differ in length")
        _require(len(pointers) == count + 1, "indptr does not fit the shape")
        _require(
            pointers[0] == 0
            and pointers[-1] == len(indices)
            and (pointers[1:] >= pointers[:-1]).all(),
            "indptr does not ascend to the number of values",
        )
        return np.repeat(np.arange(count), np.diff(pointers)), indices

    def _csc(self) -> Entries:
        columns, rows = self._compressed(self.shape[1])
        return rows, columns, self._data.whole()

    def _coo(self) -> Entries:
        rows, columns = self._indices("row"), self._indices("col")
        _require(rows.shape == columns.shape == self._data.shape, "row, col and data differ")
        return rows, columns, self._data.whole()

    def _bsr(self) -> Entries:
        _, height, width = self._data.shape
        _require(height and width and self.shape[0] % height == 0, "blocks do not fit")
        down, across = self._compressed(self.shape[0] // height)
        inside = (across >= 0) & (across < -(-self.shape[1] // width))
        _require(inside.all(), "a block's index is outside the shape")
        values = self._data.whole().ravel()
        block_row, column = np.divmod(np.arange(len(values)), width)
        block, row = np.divmod(block_row, height)
        return down[block] * height + row, across[block] * width + column, values

    def _dia(self) -> Entries:
        offsets, data = self._indices("offsets"), self._data.whole()
        _require(len(offsets) == len(data), "offsets and data differ in length")
        diagonal, columns = np.nonzero(data)
        rows = columns - offsets[diagonal]
        inside = (rows >= 0) & (rows < self.shape[0]) & (columns < self.shape[1])
        return rows[inside], columns[inside], data[diagonal, columns][inside]

    def _by_row(self, rows: Array, columns: Array, values: Array) -> Iterator[Cell]:
        count = self.shape[0]
        _require(((rows >= 0) & (rows < count)).all(), "a row index is outside the shape")
        order = np.argsort(rows, kind="stable")
        rows, start = rows[order], 0
        for first in range(0, count, _ROWS_A_BLOCK):
            block = np.arange(first, min(count, first + _ROWS_A_BLOCK))
            for stop in np.searchsorted(rows, block, side="right").tolist():
                part, start = order[start:stop], stop
                yield sparse(values[part], columns[part], self.shape[1:], add=True)
