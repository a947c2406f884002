"""Opens a shard and gives its bytes in chunks, inflated if they are compressed."""

import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from functools import cached_property
from types import TracebackType
from typing import Any

from isal import igzip_lib

from recordgate import _native, storage
from recordgate.errors import RecordgateError

# Small enough to stay in cache between inflating and checking, and large enough that the Python
# around each chunk costs little.
CHUNK = 1 << 20
HEADER = 12  # The most bytes that `_native.sniff` looks at.
_READ = 1 << 18
_GZIP = b"\x1f\x8b\x08"
_ENDINGS = {".gz": "gzip", ".gzip": "gzip", ".zlib": "zlib", ".zz": "zlib"}
# TensorFlow reads none of these, so only a tar or JSON Lines is taken out of them.
_OTHERS = {"xz": b"\xfd7zXZ", "bzip2": b"BZh", "zstd": b"\x28\xb5\x2f\xfd"}
_OTHER_ENDING = re.compile(r"(?i)\.(?:(?:tar|jsonl?|ndjson)\.|t)(xz|bz|zst)[2d]?$")
_ZSTD_STEP = 1 << 11  # Its decoder takes no limit on its output, which is at most 64 MB for these.

# glibc keeps freed memory up to twice the largest block that it has freed, and returns the rest to
# the system. Without this block, never touched, each chunk's pages would be faulted in afresh.
bytes(16 * CHUNK)


class Broken(Exception):
    """A compressed stream cannot be read on. All that came before has been yielded."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


class EmptyMember(bytes):
    """A chunk of no bytes, which stands where a gzip member is empty and more data follows."""

    detail = "a gzip member is empty, and TensorFlow stops there in silence, before the rest"


class OpenFile:
    """It must have the size that was listed, so a cut read is never a cut file."""

    def __init__(self, path: str, size: int, offset: int = 0) -> None:
        self.path, self.size = path, size
        self.position = 0
        self._md5: Any = None
        self._hashed = 0
        self.file = storage.open_file(path)
        self.seek(offset)

    def __enter__(self) -> "OpenFile":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.file.close()

    def seek(self, offset: int) -> None:
        if offset != self.position:
            with storage.failing_as("read", self.path):
                self.file.seek(offset)
            self.position = offset

    def read(self, size: int) -> bytes:
        wanted = min(size, self.size - self.position)
        with storage.failing_as("read", self.path):
            data = self.file.read(wanted or 1)
        if len(data) != wanted:
            raise RecordgateError(
                f"cannot read {self.path}: it was listed with {self.size:,} bytes, "
                "but the read was interrupted or the file changed"
            )
        if self._md5 and self.position <= self._hashed < self.position + wanted:
            self._md5.update(memoryview(data)[self._hashed - self.position :])
            self._hashed = self.position + wanted
        self.position += wanted
        return data

    def start_md5(self) -> None:
        self._md5 = hashlib.md5(usedforsecurity=False)

    def md5(self) -> str:
        """Of the whole file. Only what has not been read since `start_md5` is read now."""
        self.seek(self._hashed)
        while self.read(CHUNK):
            pass
        return str(self._md5.hexdigest())


class Contents:
    """A look at the start of an open file, and then one pass over all of it."""

    def __init__(self, file: OpenFile, head_bytes: int = CHUNK) -> None:
        self.file = file
        is_partway = file.position > 0
        self.head = file.read(head_bytes)  # As it is stored.
        self.compression = "none" if is_partway else compression_of(self.head, file.path)
        self._chunks = chunks(file, self.head, self.compression)
        self.done: int | None = None  # The bytes dealt with, if the file is not read in order.
        self._seen: list[bytes] = []
        self._broken: Broken | None = None

    @cached_property
    def start(self) -> bytes:
        """The first bytes once inflated: HEADER or more, if there are so many."""
        start = b""
        try:
            while len(start) < HEADER and (chunk := next(self._chunks, None)) is not None:
                self._seen.append(chunk)
                start += chunk
        except Broken as error:
            self._broken = error
        return start

    def chunks(self) -> Iterator[bytes]:
        """The inflated bytes from the start. Raises Broken."""
        _ = self.start  # Asked for later, it would take a chunk from under this pass.
        yield from self._seen
        if self._broken:
            raise self._broken
        yield from self._chunks


def promised_compression(name: str) -> str:
    if other := _OTHER_ENDING.search(name):
        return {"xz": "xz", "bz": "bzip2", "zst": "zstd"}[other[1].lower()]
    return _ENDINGS.get(os.path.splitext(name)[1].lower(), "none")


def is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar" and not head.startswith(_GZIP)


def compression_of(head: bytes, path: str) -> str:
    """Such as "none" or "gzip". A valid header wins, since a length can look like gzip's magic."""
    if not head:  # With no bytes, only the name can tell that a stream was cut.
        return promised_compression(path)
    if _native.sniff(head) is not None or is_tar(head):
        return "none"
    if head.startswith(_GZIP):
        return "gzip"
    if _OTHER_ENDING.search(path):
        if head[1:4] == b"\x2a\x4d\x18":  # A frame to skip, with which pzstd starts.
            return "zstd"
        return next((name for name, magic in _OTHERS.items() if head.startswith(magic)), "none")
    # A damaged plain header may pass zlib's weak check, but has a length's high zeros.
    zlib_header = len(head) > 1 and head[0] & 0x8F == 8 and (head[0] << 8 | head[1]) % 31 == 0
    return "zlib" if zlib_header and head[4:8] != bytes(4) else "none"


def chunks(file: OpenFile, head: bytes, compression: str) -> Iterator[bytes]:
    """The uncompressed stream. `head` is what has been read of the file. Raises Broken."""
    if compression == "none":
        while head:
            yield head
            head = file.read(CHUNK)
        return
    small = bytearray()  # A stream may have a member for each record.
    try:
        for chunk in (_unpack if compression in _OTHERS else _inflate)(file, head, compression):
            if isinstance(chunk, EmptyMember):
                yield from (bytes(small), chunk)
                small.clear()
                continue
            if not small and len(chunk) >= CHUNK // 64:
                yield chunk
                continue
            small += chunk
            if len(small) >= CHUNK // 64:
                yield bytes(small)
                small.clear()
    except Broken:
        yield bytes(small)
        raise
    yield bytes(small)


def _unpack(file: OpenFile, head: bytes, compression: str) -> Iterator[bytes]:
    """For xz, bzip2 and zstd. A file may be several streams, end to end."""
    import bz2
    import lzma

    import zstandard

    start: Any = lzma.LZMADecompressor if compression == "xz" else bz2.BZ2Decompressor
    if is_zstd := compression == "zstd":
        start = zstandard.ZstdDecompressor(max_window_size=1 << 31).decompressobj
    decoder, pending, held = None, memoryview(head), bytearray()
    try:
        while pending := pending or memoryview(file.read(_READ)):
            data, pending = pending[:_ZSTD_STEP], pending[_ZSTD_STEP:]
            while data := data if decoder else memoryview(bytes(data).lstrip(b"\0")):
                decoder = decoder or start()
                held += decoder.decompress(data, *() if is_zstd else (CHUNK,))
                while len(held) >= CHUNK or not (is_zstd or decoder.eof or decoder.needs_input):
                    yield bytes(held[:CHUNK])
                    del held[:CHUNK]
                    if not (is_zstd or decoder.eof):
                        held += decoder.decompress(b"", CHUNK)
                data = memoryview(decoder.unused_data if decoder.eof else b"")
                decoder = None if decoder.eof else decoder
    except (OSError, lzma.LZMAError, zstandard.ZstdError) as error:
        yield bytes(held)
        where = f"near byte {file.position - len(pending):,} of the file"
        raise Broken("corrupt-data", f"the {compression} stream breaks {where} ({error})") from None
    yield bytes(held)
    if decoder or not head:
        raise Broken("truncated-file", f"the {compression} stream ends early")


def _inflate(file: OpenFile, head: bytes, compression: str) -> Iterator[bytes]:
    flag = igzip_lib.DECOMP_GZIP if compression == "gzip" else igzip_lib.DECOMP_ZLIB
    pending = memoryview(head)
    step = _READ
    after_empty = False
    while True:
        start, delivered = file.position - len(pending), 0
        inflater = igzip_lib.IgzipDecompressor(flag)
        try:
            if compression == "gzip" and len(pending) > 3 and pending[3] & 0xE0:
                raise igzip_lib.IsalError  # Reserved flags: isal reads on, and zlib does not.
            while not inflater.eof:
                data = pending[:0]
                if inflater.needs_input:
                    pending = pending or memoryview(file.read(_READ))
                    data, pending = pending[:step], pending[step:]
                    step = min(2 * step, _READ)
                chunk = inflater.decompress(data, CHUNK)
                delivered += len(chunk)
                if chunk and after_empty:
                    after_empty = False
                    yield EmptyMember()
                yield chunk
                if not (chunk or data or inflater.eof) and file.position == file.size:
                    raise Broken("truncated-file", f"the {compression} stream ends early")
        except igzip_lib.IsalError:
            yield from _salvage(file, start, delivered, compression)
        after_empty = not delivered
        # The unused input is copied, so the next member starts with little of it.
        back, step = len(inflater.unused_data) + len(pending), 1 << 12
        if back == 0 and file.position == file.size:
            return
        if back < step or not _ends_with(pending, back):
            file.seek(file.position - back)
            pending = memoryview(file.read(_READ))
        else:
            pending = memoryview(pending.obj)[-back:]
        if compression != "gzip" or not _GZIP.startswith(pending[:3].tobytes()):
            left = file.size - file.position + len(pending)
            raise Broken("corrupt-data", f"{left:,} stray bytes follow the {compression} stream")


def _ends_with(pending: memoryview, size: int) -> bool:
    """Whether the last read, which `pending` is the rest of, has that many bytes."""
    return memoryview(pending.obj).nbytes >= size


def _salvage(file: OpenFile, start: int, delivered: int, compression: str) -> Iterator[bytes]:
    """Yields the rest of what precedes the break in a member, then raises Broken.

    isal drops the output of the call that fails, which for a bad trailer is whole records. So
    zlib, which can go back to a copy of its state, reads the member again.
    """
    inflater = zlib.decompressobj(31 if compression == "gzip" else 15)
    file.seek(start)
    cause, position = "invalid data", start
    step = 1 << 12  # At most 4 MB once inflated.
    while not inflater.eof and (data := file.read(step)):
        saved = inflater.copy()
        try:
            chunk = inflater.decompress(data)
        except zlib.error as error:
            if step == 1:
                cause = str(error).rpartition(": ")[2]
                break
            inflater, step = saved, 1
            file.seek(position)
            continue
        position = file.position
        yield chunk[delivered:]
        delivered = max(0, delivered - len(chunk))
    raise Broken(
        "corrupt-data",
        f"the {compression} stream breaks at byte {position:,} of the file ({cause}); "
        f"{file.size - position:,} compressed bytes were left unread",
    )
