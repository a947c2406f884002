"""Our files and streams in the forms that other libraries take."""

import io
from collections.abc import Callable, Iterator
from typing import Any

from recordgate import storage
from recordgate.records.stream import CHUNK, OpenFile

_MOST_HELD = 1 << 27


def plain_path(file: OpenFile) -> str:
    """A local file's path, for a library that takes only UTF-8."""
    return file.path if file.path.isascii() else f"/dev/fd/{file.file.fileno()}"


class RandomAccess(io.RawIOBase):
    """A failed read stays a RecordgateError, so the library's own errors all mean damage."""

    def __init__(self, file: OpenFile) -> None:
        self._file = file
        self._position = 0
        self._held_from, self._held = 0, b""

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def expect(self, start: int, stop: int) -> None:
        """These bytes will be read in small pieces. Each would be a request to remote storage."""
        self._held = b""
        if storage.is_url(self._file.path) and 0 < stop - start <= _MOST_HELD:
            self.seek(start)
            self._held_from, self._held = start, self.read(stop - start + CHUNK)

    def read(self, size: int = -1) -> bytes:
        if size == 0 or not 0 <= self._position < self._file.size:
            return b""
        size = min(self._file.size if size < 0 else size, self._file.size - self._position)
        if 0 <= (start := self._position - self._held_from) <= len(self._held) - size:
            data = self._held[start : start + size]
        else:
            self._file.seek(self._position)
            data = self._file.read(size)
        self._position += len(data)
        return data


class ChunkReader(io.RawIOBase):
    """Chunks as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


class CallWriter(io.RawIOBase):
    """A function as a file."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write

    def write(self, data: Any) -> int:
        self._write(data)
        return len(data)
