"""Cuts text into blocks of whole lines, and finds the lines of a block that are not blank."""

import codecs
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recordgate.formats import stream

_SPACE = b" \t\r"


class TooLong(NamedTuple):
    """A line that was not held."""

    size: int  # With its end.


def blocks(chunks: Iterable[bytes], limit: int) -> Iterator[bytes | TooLong]:
    """Each block ends with LF. A line that is cut by a break in the stream is left out."""
    pieces: list[Any] = []
    size = 0  # Of the open line, whose start is in `pieces`.
    for chunk in chunks:
        first, last = chunk.find(b"\n") + 1, chunk.rfind(b"\n") + 1
        view = memoryview(chunk)
        if first and size + first > max(limit, stream.CHUNK) + 2:
            yield TooLong(size + first)
            if first < last:
                yield bytes(view[first:last])
        elif first:
            pieces, block = [], b"".join([*pieces, view[:last]])
            yield block
        if first:
            pieces, size = [], 0
        size += len(chunk) - last
        pieces.append(view[last:])
        if size > max(limit, stream.CHUNK) + 2:
            pieces.clear()
    if size:
        yield b"".join([*pieces, b"\n"]) if pieces else TooLong(size)


class Lines(NamedTuple):
    """Those of a block that are not blank. Positions are in the block."""

    numbers: NDArray[np.int64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]  # Less any space and CR.
    is_braced: NDArray[np.bool_]  # It starts and ends as an object does.
    total: int  # With the blank ones.

    @staticmethod
    def of(block: bytes) -> "Lines":
        data = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(data == ord("\n"))
        starts = np.concatenate([[0], ends[:-1] + 1])
        ends -= (data[ends - 1] == ord("\r")) & (ends > starts)
        is_braced = (data[starts] == ord("{")) & (data[ends - 1] == ord("}"))
        for at in np.flatnonzero(~is_braced & (ends > starts)).tolist():
            line = block[starts[at] : ends[at]].rstrip(_SPACE)
            ends[at] = starts[at] + len(line)
            line = line.removeprefix(codecs.BOM_UTF8).lstrip(_SPACE)
            starts[at] = ends[at] - len(line)
            is_braced[at] = line.startswith(b"{") and line.endswith(b"}")
        kept = np.flatnonzero(ends > starts)
        return Lines(kept, starts[kept], ends[kept], is_braced[kept], len(starts))

    def only(self, kept: Any) -> "Lines":
        return Lines(
            self.numbers[kept], self.starts[kept], self.ends[kept], self.is_braced[kept], self.total
        )

    def texts(self, block: bytes) -> list[bytes]:
        return [block[a:b] for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]
