"""One array in numpy's file format, read a piece at a time. Nothing is ever unpickled."""

import math
import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np

from recordgate import storage
from recordgate.codecs.npy import read_header
from recordgate.conversion.arrays import require_convertible
from recordgate.conversion.values import Array, Damaged, require_row_fits

_CHUNK = 1 << 20
_STRIP = 16 << 20  # A block of a column-major array costs one read for each column.


class StoredArray:
    """An array in an open file of `size` bytes."""

    def __init__(self, name: str, file: IO[bytes], size: int) -> None:
        self.name, self._file = name, file
        try:
            self.shape, self._fortran, self.dtype = read_header(file)
        except ValueError as error:
            code = "truncated-file" if "EOF: reading" in str(error) else "corrupt-data"
            raise Damaged(code, f"the header of {name} is not that of a numpy array") from error
        if min(self.shape, default=0) < 0:
            raise Damaged("corrupt-data", f"{name} has the shape {list(self.shape)}")
        self._bytes = math.prod(self.shape) * self.dtype.itemsize
        present = size - file.tell()
        if present != self._bytes and not self.dtype.hasobject:
            raise Damaged(
                "truncated-file" if present < self._bytes else "corrupt-data",
                f"{name} declares {self._bytes:,} bytes of values, and {present:,} are there",
            )

    def take(self, count: int) -> Array:
        """The next values, in the order in which they are stored."""
        return np.frombuffer(b"".join(self._chunks(count * self.dtype.itemsize)), self.dtype)

    def _chunks(self, size: int) -> Iterator[bytes]:
        while size:
            chunk = self._file.read(min(size, _CHUNK))
            if not chunk:
                raise Damaged("truncated-file", f"the values of {self.name} end early")
            size -= len(chunk)
            yield chunk

    def whole(self) -> Array:
        values = self.take(math.prod(self.shape))
        return values.reshape(self.shape, order="F" if self._fortran else "C")

    def blocks(self, max_row_bytes: int) -> Iterator[Array]:
        """Runs of rows."""
        require_convertible(self.name, self.dtype, self.shape)
        rows, *shape = self.shape
        width = math.prod(shape)
        row_bytes = width * self.dtype.itemsize
        require_row_fits(self.name, row_bytes, max_row_bytes)
        if self._fortran:
            yield from self._strips(max(1, _STRIP // row_bytes))
            return
        step = max(1, _CHUNK // row_bytes)
        for start in range(0, rows, step):
            yield self.take(min(step, rows - start) * width).reshape(-1, *shape)

    def _strips(self, step: int) -> Iterator[Array]:
        """A row is spread over the whole file, so this works on a copy in which it can seek."""
        rows, *shape = self.shape
        item = self.dtype.itemsize
        with tempfile.TemporaryFile() as copy:
            for chunk in self._chunks(self._bytes):
                with storage.failing_as("write", f"a temporary copy of {self.name}"):
                    copy.write(chunk)
            for start in range(0, rows, step):
                count, strip = min(step, rows - start), bytearray()
                for column in range(math.prod(shape)):
                    copy.seek((column * rows + start) * item)
                    strip += copy.read(count * item)
                yield np.frombuffer(strip, self.dtype).reshape((count, *shape), order="F")
