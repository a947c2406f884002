"""Downloads the next few megabytes of an object while the last ones are being checked."""

import io
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_BLOCK = 1 << 20
_BLOCKS_AHEAD = 4
AFTER_BYTES = 2 << 20  # Read in order, before it is likely that the rest will be wanted.


class ReadAhead(io.RawIOBase):
    """`open_at(position)` gives a download. A thread takes it over, until the next seek."""

    def __init__(self, open_at: Callable[[int], io.RawIOBase], size: int) -> None:
        self._open_at, self._size = open_at, size
        self._position = self._in_order = 0
        self._source: io.RawIOBase | _Fetcher = open_at(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("a seek to before the start")
        if position != self._position:
            self._source.close()
            self._source, self._position, self._in_order = self._open_at(position), position, 0
        return position

    def readinto(self, buffer: Any) -> int:
        if self._in_order >= AFTER_BYTES and not isinstance(self._source, _Fetcher):
            self._source = _Fetcher(self._source)
        size = self._source.readinto(buffer) or 0
        self._position += size
        self._in_order += size
        return size

    def close(self) -> None:
        self._source.close()
        super().close()


class _Fetcher:
    def __init__(self, download: io.RawIOBase) -> None:
        self._blocks: queue.Queue[bytes | Exception] = queue.Queue(_BLOCKS_AHEAD)
        self._stop = threading.Event()
        self._rest = memoryview(b"")
        self._end: bytes | Exception | None = None
        threading.Thread(target=self._fetch, args=[download], daemon=True).start()

    def _fetch(self, download: io.RawIOBase) -> None:
        with download:
            while not self._stop.is_set():
                try:
                    block: bytes | Exception = download.read(_BLOCK) or b""
                except Exception as error:
                    block = error
                self._blocks.put(block)
                if not block or isinstance(block, Exception):
                    return

    def readinto(self, buffer: Any) -> int:
        if not self._rest and self._end is None:
            block = self._blocks.get()
            if block and isinstance(block, bytes):
                self._rest = memoryview(block)
            else:
                self._end = block
        if isinstance(self._end, Exception):
            raise self._end
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        """It does not wait for a server that is slow to answer."""
        self._stop.set()
        with suppress(queue.Empty):
            self._blocks.get_nowait()  # Room for the block on its way, after which the thread ends.
