"""Wraps recordgate's files and streams as the file objects that other libraries take."""

import io
import tempfile
from typing import IO

from recordgate import storage
from recordgate.formats.stream import CHUNK, OpenFile

_MOST_IN_MEMORY = 1 << 27


def plain_path(file: OpenFile) -> str:
    """A local file's path, for a library that takes only UTF-8."""
    return file.path if file.path.isascii() else f"/dev/fd/{file.file.fileno()}"


class RandomAccess(io.RawIOBase):
    """A failed read stays a RecordgateError, so the library's own errors all mean damage."""

    def __init__(self, file: OpenFile) -> None:
        self._file = file
        self._position = 0
        self._held: IO[bytes] = io.BytesIO()
        self._held_range = range(0)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def expect(self, start: int, stop: int) -> None:
        """These bytes will be read out of order, and some twice. So remote ones are copied."""
        self._held.close()
        self._held_range, stop = range(0), min(stop, self._file.size)
        if storage.is_url(self._file.path) and 0 <= start < stop:
            self._held = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
            self._file.seek(start)
            with storage.failing_as("write a temporary file for", "a download (see TMPDIR)"):
                for at in range(start, stop, CHUNK):
                    self._held.write(self._file.read(min(CHUNK, stop - at)))
                self._held.flush()
            self._held_range = range(start, stop)

    def read(self, size: int = -1) -> bytes:
        if size == 0 or not 0 <= self._position < self._file.size:
            return b""
        size = min(self._file.size if size < 0 else size, self._file.size - self._position)
        data, held = b"", self._held_range
        if self._position in held:
            self._held.seek(self._position - held.start)
            data = self._held.read(size)
        if len(data) < size:
            self._file.seek(self._position + len(data))
            data += self._file.read(size - len(data))
        self._position += size
        return data

    def close(self) -> None:
        self._held.close()
        super().close()
