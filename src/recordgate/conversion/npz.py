"""numpy's `.npy` and `.npz` files, and scipy's `.npz`, as tables."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from recordgate.conversion import scipy_npz
from recordgate.conversion.arrays import count_mismatch, dense_cells
from recordgate.conversion.blocks import Block, gathered, side_by_side
from recordgate.conversion.npy import StoredArray
from recordgate.conversion.values import Damaged, Survey


class Npy:
    """The file's one array is the column `features`."""

    def __init__(self, file: IO[bytes], size: int, max_row_bytes: int) -> None:
        self._array, self._max_row_bytes = StoredArray("features", file, size), max_row_bytes
        self.columns = {"features"}

    def count_rows(self, names: Sequence[str]) -> int:
        return (*self._array.shape, 0)[0]

    def survey(self, names: Sequence[str], survey: Survey) -> None:
        survey.fixed.update(names)

    def blocks(self, names: Sequence[str], file: str) -> Iterator[Block]:
        return side_by_side(names, [dense_cells(self._array.blocks(self._max_row_bytes))], file)


# One flipped bit can ask for another method or a password, which zipfile reports in these ways.
_ZIP_ERRORS = zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError


@contextmanager
def _unzipping() -> Iterator[None]:
    try:
        yield
    except (*_ZIP_ERRORS, OSError) as error:
        if getattr(error, "errno", None):  # A failed read, not bad bytes.
            raise
        raise Damaged("corrupt-data", f"the zip archive is damaged or cut: {error}") from error


class Npz:
    """Each array is a column. A matrix that scipy saved is the column `features`."""

    def __init__(self, file: IO[bytes], size: int, max_row_bytes: int) -> None:
        with _unzipping():
            self._zip = zipfile.ZipFile(file)
            self._members = {i.filename.removesuffix(".npy"): i for i in self._zip.infolist()}
            for member in self._members.values():
                # No checksum covers a name, but it is stored twice, and opening compares the two.
                if member.header_offset < 0:
                    raise zipfile.BadZipFile("a member starts before the file")
                self._zip.open(member).close()
        self._max_row_bytes = max_row_bytes
        self.columns = set(self._members)
        self._scipy = self.columns >= scipy_npz.ALWAYS and "features" not in self.columns
        if self._scipy:
            self.columns = self.columns - scipy_npz.MEMBERS | {"features"}

    def survey(self, names: Sequence[str], survey: Survey) -> None:
        survey.fixed.update(names)
        if self._scipy:
            survey.sparse.add("features")

    def count_rows(self, names: Sequence[str]) -> int:
        with _unzipping():
            if self._scipy and names[:1] == ["features"]:
                return scipy_npz.Matrix(self._open).shape[0]
            return (*self._open(names[0]).shape, 0)[0] if names else 0

    def _open(self, name: str) -> StoredArray:
        if name not in self._members:
            raise Damaged("corrupt-data", f"the sparse matrix lacks its array {name}")
        member = self._members[name]
        return StoredArray(name, self._zip.open(member), member.file_size)

    def blocks(self, names: Sequence[str], file: str) -> Iterator[Block]:
        with _unzipping():
            columns, shapes = [], {}
            for name in names:
                if self._scipy and name == "features":
                    matrix = scipy_npz.Matrix(self._open)
                    shape, cells = matrix.shape, gathered(matrix.cells())
                else:
                    array = self._open(name)
                    shape, cells = array.shape, dense_cells(array.blocks(self._max_row_bytes))
                shapes[name] = shape or (1,)
                columns.append(cells)
            if mismatch := count_mismatch(shapes):
                raise Damaged("length-mismatch", mismatch)
            yield from side_by_side(names, columns, file)
