"""Writes records to a file, and compresses them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from isal import isal_zlib

from recordgate import _native

_WINDOW_BITS = {"gzip": 31, "zlib": 15}


def frame_tfrecord(payload: bytes) -> bytes:
    return _native.frame("tfrecord", [payload])


def frame_recordio(payload: bytes) -> bytes:
    return _native.frame("recordio", [payload])


@contextmanager
def compressing(file: IO[bytes], compression: str) -> Iterator[Callable[[bytes], object]]:
    """A function that writes to `file` through "none", "gzip" or "zlib" compression."""
    if compression == "none":
        yield file.write
        return
    deflater = isal_zlib.compressobj(wbits=_WINDOW_BITS[compression])
    yield lambda data: file.write(deflater.compress(data))
    file.write(deflater.flush())
