"""An object as a file. It downloads ahead of a reader that goes in order, and avoids repeats."""

import io
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, NamedTuple

BLOCK = 1 << 16  # The least that is asked for.
MOST_AHEAD = 4 << 20  # In one request. Two may be on their way.
MOST_HELD = 24 << 20  # By an open file, and by the starts of all closed files together.
_START = 2 << 20
_NEAR = 1 << 20  # A reader that seeks no further than this still goes in order.


class _Range(NamedTuple):
    start: int
    stop: int
    data: Future[bytes]


def _size(ranges: list[_Range]) -> int:
    return sum(part.stop - part.start for part in ranges)


class Starts:
    """The first bytes of the latest closed files. A job looks at a shard before it reads it."""

    def __init__(self) -> None:
        self._files: dict[Hashable, list[_Range]] = {}
        self._bytes = 0
        self._lock = threading.RLock()  # The garbage collector may close a file at any time.

    def take(self, key: Hashable) -> list[_Range]:
        with self._lock:
            ranges = self._files.pop(key, [])
            self._bytes -= _size(ranges)
        return ranges

    def keep(self, key: Hashable, ranges: list[_Range]) -> None:
        with self._lock:
            self.take(key)
            if ranges:
                self._files[key] = ranges
                self._bytes += _size(ranges)
            while self._bytes > MOST_HELD:
                self.take(next(iter(self._files)))


class ReadAhead(io.RawIOBase):
    """`download(start, stop)` gives a range. `key` names this version of the object in `starts`."""

    def __init__(
        self, download: Callable[[int, int], bytes], size: int, starts: Starts, key: Hashable
    ) -> None:
        self._download, self._size, self._starts, self._key = download, size, starts, key
        self._ranges = starts.take(key)  # No two overlap, and the latest to be used is last.
        self._position = self._in_order = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("a seek to before the start")
        if abs(position - self._position) > _NEAR:
            self._in_order = 0
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size or not len(buffer):
            return 0
        part = self._range_at(self._position, len(buffer))
        self._ask_ahead(part.stop)
        data = memoryview(part.data.result())[self._position - part.start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        self._in_order += len(data)
        return len(data)

    def _ask_ahead(self, start: int) -> None:
        """The further that the reader has come in order, the likelier it is to go on."""
        step = min(self._in_order // 2, MOST_AHEAD)
        while step >= BLOCK and start < min(self._position + step, self._size):
            start = self._range_at(start, step).stop

    def _range_at(self, position: int, size: int) -> _Range:
        """The range that has this byte. If none does, it asks for up to `size` bytes from there."""
        for number, part in reversed(list(enumerate(self._ranges))):
            if part.start <= position < part.stop:
                self._ranges.append(self._ranges.pop(number))
                return part
        later = (part.start for part in self._ranges if part.start > position)
        stop = min(position + size + -(position + size) % BLOCK, self._size, *later)
        held = _size(self._ranges)
        while held > MOST_HELD:
            held -= _size([self._ranges.pop(0)])
        self._ranges.append(part := _Range(position - position % BLOCK, stop, Future()))
        threading.Thread(target=self._fill, args=[part], daemon=True).start()
        return part

    def _fill(self, part: _Range) -> None:
        try:
            part.data.set_result(self._download(part.start, part.stop))
        except Exception as error:
            part.data.set_exception(error)

    def close(self) -> None:
        """It does not wait for a server that is slow to answer."""
        if not self.closed:
            arrived = (p for p in self._ranges if p.data.done() and not p.data.exception())
            self._starts.keep(self._key, [part for part in arrived if part.start < _START])
            self._ranges = []
        super().close()
