"""Bytes held in memory up to a budget, and past it in a temporary file.

The files have no name, so nothing is left behind however the process ends.
"""

import mmap
import os
import tempfile
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

from recordgate.storage import failing_as

MEMORY_BUDGET = 64 << 20


def _spilling() -> Any:
    return failing_as("write a temporary file in", f"{tempfile.gettempdir()} (see TMPDIR)")


class Shuffle:
    """Groups values by key. Callers serialize `add`; reading the groups is thread-safe."""

    def __init__(self) -> None:
        self._held: dict[int, list[Any]] = defaultdict(list)
        self._held_bytes = 0
        self._spilled: dict[int, array[int]] = defaultdict(lambda: array("q"))
        self._file: IO[bytes] | None = None

    def __enter__(self) -> "Shuffle":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def add(self, key: int, value: Any) -> None:
        held = self._held[key]
        if not isinstance(value, bytes):
            held.append(value)
        elif self._held_bytes + len(value) <= MEMORY_BUDGET:
            held.append(value)
            self._held_bytes += len(value) + 64  # With the object's own size.
        else:
            with _spilling():
                if self._file is None:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115
                self._spilled[key].extend((self._file.tell(), len(value)))
                self._file.write(value)

    def keys(self) -> list[int]:
        """Ends the adding."""
        if self._file:
            with _spilling():
                self._file.flush()
        return sorted(self._held)

    def take(self, key: int) -> Iterator[Any]:
        yield from self._held.pop(key)
        if self._file:
            places = self._spilled.pop(key, array("q"))
            for offset, size in zip(places[::2], places[1::2], strict=True):
                pieces = range(offset, offset + size, 1 << 30)  # A read returns under 2 GiB.
                yield b"".join(
                    os.pread(self._file.fileno(), min(1 << 30, offset + size - start), start)
                    for start in pieces
                )

    def take_all(self) -> Iterator[Any]:
        """Ends the adding."""
        return chain.from_iterable(map(self.take, self.keys()))

    def close(self) -> None:
        self._held.clear()
        if self._file:
            with _spilling():
                self._file.close()


def gather(pieces: Iterable[bytes]) -> bytearray | mmap.mmap:
    """Joins `pieces` in one writable buffer, which is a mapped file if it is past the budget.

    That keeps a hot key from exhausting a worker: the system pages the buffer in and out.
    """
    buffer = bytearray()
    pieces = iter(pieces)
    for piece in pieces:
        buffer += piece
        if len(buffer) > MEMORY_BUDGET:
            with _spilling(), tempfile.TemporaryFile() as file:
                file.writelines(chain([buffer], pieces))
                file.flush()
                return mmap.mmap(file.fileno(), 0)
    return buffer
