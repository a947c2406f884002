"""PNG as TensorFlow reads it: by libpng, through to the end chunk.

The codec stops at the last row, so the order and checksums of the chunks are checked here.
"""

import logging
import struct
import threading
from typing import Any

import numpy as np
from imagecodecs import PngError, png_decode
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from recordgate.codecs.refusal import Undecodable, check_pixels

_SIGNATURE_BYTES = 8
_CHUNK = struct.Struct(">I4s")
_HEADER = struct.Struct(">16xIIBB")
# By colour type. TensorFlow makes a channel of a tRNS chunk only for a palette, which is type 3.
_CHANNELS = {0: 1, 2: 3, 3: 4, 4: 2, 6: 4}
_TENSORFLOW_MAX_PIXELS = (1 << 29) - 1

# The codec logs libpng's warnings. Drop those of our own calls, and no one else's.
_thread = threading.local()
logging.getLogger("imagecodecs").addFilter(lambda _: not getattr(_thread, "decoding", False))


def decode_png(value: bytes, max_pixels: int) -> NDArray[Any]:
    if len(value) < _HEADER.size:
        raise Undecodable("PNG is cut short in its header")
    if value[12:16] != b"IHDR":
        raise Undecodable("PNG does not start with an IHDR chunk")
    width, height, depth, colour_type = _HEADER.unpack_from(value)
    check_pixels("PNG", width, height, max_pixels)
    if width * height > _TENSORFLOW_MAX_PIXELS:
        raise Undecodable("PNG is too large for TensorFlow")
    _check_chunks(value)
    if colour_type not in _CHANNELS:
        raise Undecodable("PNG has an invalid header")
    channels = _CHANNELS[colour_type]
    # The codec adds an alpha channel for any tRNS chunk.
    room = width * height * min(channels + 1, 4) * (2 if depth == 16 else 1)
    return _read_pixels(value, room).reshape(height, width, -1)[..., :channels]


def exif(value: bytes) -> bytes:
    return _find_chunk(value, b"eXIf").removeprefix(b"Exif\0\0")


def indexes(value: bytes, max_pixels: int) -> NDArray[Any] | None:
    """Each pixel's place in the palette, if a PNG that decodes has one."""
    if _HEADER.unpack_from(value)[3] != 3:
        return None
    palette = b"PLTE" + _find_chunk(value, b"PLTE")
    greys = b"PLTE" + bytes(at // 3 % 256 for at in range(len(palette) - 4))
    old, new = (chunk + crc32(chunk).to_bytes(4, "big") for chunk in (palette, greys))
    return decode_png(value.replace(old, new, 1), max_pixels)[..., 0]


def _find_chunk(value: bytes, wanted: bytes) -> bytes:
    at = _SIGNATURE_BYTES
    while at + _CHUNK.size <= len(value):
        length, kind = _CHUNK.unpack_from(value, at)
        at += _CHUNK.size
        if kind == wanted:
            return value[at : at + length]
        at += length + 4
    return b""


def _read_pixels(value: bytes, room: int) -> NDArray[Any]:
    memory = np.empty(room, np.uint8)
    _thread.decoding = True
    try:
        pixels: NDArray[Any] = png_decode(value, out=memory.data)
    except (PngError, ValueError):
        # On an error the codec never lets go of its output, and its message can be garbage.
        memory.resize(0, refcheck=False)
        raise Undecodable("PNG is damaged: its header or its pixel data is invalid") from None
    finally:
        _thread.decoding = False
    return pixels


def _check_chunks(value: bytes) -> None:
    view = memoryview(value)
    at = _SIGNATURE_BYTES
    expected = {"IHDR", "PLTE", "IDAT"}
    while at + _CHUNK.size <= len(value):
        length, kind = _CHUNK.unpack_from(value, at)
        if not kind.isalpha():
            raise Undecodable(f"PNG is damaged: no chunk starts at byte {at:,}")
        name = kind.decode()
        end = at + _CHUNK.size + length
        if end + 4 > len(value):
            raise Undecodable(f"PNG is cut short in its {name} chunk")
        if name[0].isupper():  # A critical chunk. libpng only warns about the others.
            if crc32(view[at + 4 : end]) != int.from_bytes(view[end : end + 4], "big"):
                raise Undecodable(f"PNG has a bad checksum in its {name} chunk")
            if name == "IEND":
                return
            if name not in expected or (name == "PLTE" and not length):
                raise Undecodable(f"PNG has a repeated, empty or unknown {name} chunk")
            if name != "IDAT":
                expected.remove(name)
        at = end + 4
    raise Undecodable("PNG is cut short: it has no end chunk")
