"""Writes records to a file, and compresses them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from isal import isal_zlib

from recordgate import _native

_WINDOW_BITS = {"gzip": 31, "zlib": 15}


def frame_tfrecord(payload: bytes) -> bytes:
    return _native.frame("tfrecord", [payload])


def frame_recordio(payload: bytes) -> bytes:
    return _native.frame("recordio", [payload])


def _compressor(compression: str) -> Any:
    if compression in _WINDOW_BITS:
        return isal_zlib.compressobj(wbits=_WINDOW_BITS[compression])
    import bz2
    import lzma

    import zstandard

    if compression == "zstd":
        return zstandard.ZstdCompressor(write_checksum=True).compressobj()
    return lzma.LZMACompressor() if compression == "xz" else bz2.BZ2Compressor()


@contextmanager
def compressing(file: IO[bytes], compression: str) -> Iterator[Callable[[bytes], object]]:
    """A function that writes to `file` through a compression, such as "none" or "gzip"."""
    if compression == "none":
        yield file.write
        return
    deflater = _compressor(compression)
    yield lambda data: file.write(deflater.compress(data))
    file.write(deflater.flush())
