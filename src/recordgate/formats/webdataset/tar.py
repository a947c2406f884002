"""The members of a tar, read with `tarfile`, and the damage that `tarfile` takes for the end."""

import io
import tarfile
from collections.abc import Iterator
from typing import NamedTuple

from recordgate.formats import adapters, stream

_BLOCK = tarfile.BLOCKSIZE
_ZEROS = bytes(_BLOCK)
_MOST_PADDING = 1 << 17  # Writers pad to 10 KiB, or a few times that.
_MOST_IN_A_HEADER = 1 << 20  # Of a long name, or of extended attributes.
_JOINED = (
    "A reader stops at the first end. `recordgate repair` writes one archive with all samples."
)


class Member(NamedTuple):
    info: tarfile.TarInfo
    data: bytes  # Empty if it is past the limit.


class Break(NamedTuple):
    code: str
    offset: int
    detail: str
    hint: str | None = None
    is_between_archives: bool = False  # The members before it and after it are whole.
    is_in_stream: bool = False  # It is in the compression.


class _Source(io.BufferedReader):
    """What `tarfile` reads headers from."""

    def __init__(self, contents: stream.Contents) -> None:
        super().__init__(adapters.ChunkReader(contents.chunks()), 1 << 16)
        self.position, self.last, self.is_at_end = 0, b"", False

    def tell(self) -> int:
        return self.position

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= _MOST_IN_A_HEADER:
            raise tarfile.HeaderError
        self.last = self.take(size)
        return self.last

    def take(self, size: int) -> bytes:
        """Memory grows with the bytes that arrive, and not with a size that a header declares."""
        if size <= stream.CHUNK:
            data = super().read(size)
        else:
            pieces = (
                self.take(min(stream.CHUNK, size - at)) for at in range(0, size, stream.CHUNK)
            )
            return b"".join(iter(lambda: next(pieces, b""), b""))
        self.position += len(data)
        self.is_at_end = len(data) < size
        return data

    def skip_to(self, position: int) -> None:
        while self.position < position and not self.is_at_end:
            self.take(min(stream.CHUNK, position - self.position))


def members(contents: stream.Contents, limit: int) -> Iterator[Member | Break]:
    """Reads on after a damaged header or an early end, from the next header that is sound."""
    source = _Source(contents)
    try:
        yield from _members(source, limit)
    except stream.Broken as error:
        yield Break(error.code, source.position, str(error), is_in_stream=True)


def _members(source: _Source, limit: int) -> Iterator[Member | Break]:
    archive = tarfile.TarFile(fileobj=io.BytesIO(2 * _ZEROS), encoding="utf-8")
    archive.fileobj = source
    gap: int | None = None  # Where the blocks that are no headers began.
    only_zeros = True
    while not source.is_at_end:
        start = archive.offset = source.position
        try:
            info = tarfile.TarInfo.fromtarfile(archive)
            if info.size < 0 or archive.offset < source.position:
                raise tarfile.HeaderError
        except (tarfile.TarError, ValueError, IndexError, RecursionError):
            is_zeros = source.position - start <= _BLOCK and not source.last.strip(b"\0")
            only_zeros = is_zeros and (gap is None or only_zeros)
            gap = start if gap is None else gap
            continue
        if gap is not None:
            yield _gap(gap, start, only_zeros)
            gap = None
        is_wanted = info.isreg() and info.size <= limit and not info.issparse()
        data = source.take(info.size) if is_wanted else b""
        source.skip_to(archive.offset)
        if source.position < archive.offset:
            yield Break("truncated-file", start, "the archive ends inside a file")
            return
        yield Member(info, data)
    yield from _end(source.position if gap is None else gap, source.position, only_zeros)


def _gap(start: int, stop: int, only_zeros: bool) -> Break:
    if only_zeros and stop - start >= 2 * _BLOCK:
        detail = f"the archive ends, and more files follow at byte {stop:,}"
        return Break("corrupt-data", start, detail, _JOINED, is_between_archives=True)
    return Break("corrupt-data", start, f"a header is damaged; {stop - start:,} bytes were skipped")


def _end(start: int, size: int, only_zeros: bool) -> Iterator[Break]:
    """From `start` on, the archive has no header."""
    if size - start < 2 * _BLOCK:
        yield Break("truncated-file", start, "the archive lacks its end: two blocks of zeros")
    elif not only_zeros:
        detail = f"the last {size - start:,} bytes are neither files nor the archive's end"
        yield Break("corrupt-data", start, detail)
    elif size - start > _MOST_PADDING:
        detail = f"the archive ends in {size - start:,} zeros, as one that was not filled does"
        yield Break("corrupt-data", start, detail)
