"""JPEG as TensorFlow reads it: libjpeg's errors and a missing end refuse it, its warnings do not.

Pixels come from libjpeg's accurate transform, so they can differ by a few levels from those of
the fast one that TensorFlow picks.
"""

import re
import struct
from typing import Any, NamedTuple

import numpy as np
from imagecodecs import Jpeg8Error, jpeg8_decode
from numpy.typing import NDArray

from recordgate.codecs.refusal import Undecodable, check_pixels

# libjpeg pads a cut image with grey and only warns, where TensorFlow fails. A second start marker
# is a fatal error, so a run of them after the value makes reading past its end fail here too.
# The run is longer than any segment that libjpeg could skip.
_TRIPWIRE = b"\xff\xd8" * 0x8004
_TRIPPED = "two SOI markers"

# The next marker that starts a segment, or the start or end marker. libjpeg skips other bytes.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_START, _END, _SCAN, _EXIF, _ADOBE = 0xD8, 0xD9, 0xDA, 0xE1, 0xEE
_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_READABLE_FRAMES = frozenset({0xC0, 0xC1, 0xC2, 0xC9, 0xCA})
_FRAME = struct.Struct(">BHHB")
_TENSORFLOW_MAX_SAMPLES = (1 << 29) - 1
_MOST_SCANS = 500  # Each is a pass over every pixel, and encoders write about ten.
_CUT = "JPEG is cut short: it has no end marker"


class _Header(NamedTuple):
    process: int
    bits: int
    height: int
    width: int
    components: int
    adobe: bool
    exif: bytes
    first_scan: int  # Its offset.


def decode_jpeg(value: bytes, max_pixels: int) -> NDArray[Any]:
    header = _read_header(value)
    if header.process not in _READABLE_FRAMES:
        raise Undecodable("JPEG is lossless or hierarchical, which TensorFlow cannot read")
    if header.bits != 8:
        raise Undecodable(f"JPEG has {header.bits}-bit samples, and TensorFlow reads only 8")
    if header.components not in (1, 3, 4):
        raise Undecodable(f"JPEG has {header.components} components, not 1, 3 or 4")
    check_pixels("JPEG", header.width, header.height, max_pixels)
    if header.width * header.height * header.components > _TENSORFLOW_MAX_SAMPLES:
        raise Undecodable("JPEG is too large for TensorFlow")
    _check_scans(value, header)
    try:
        pixels: NDArray[Any] = jpeg8_decode(value + _TRIPWIRE)
    except Jpeg8Error as error:
        if _TRIPPED in str(error) and not value.endswith(b"\xff\xd9"):
            raise Undecodable(_CUT) from error
        raise Undecodable(f"JPEG is damaged: {error}") from error
    if header.components == 4:
        return _cmyk_to_rgb(pixels, inverted=header.adobe)
    return pixels.reshape(header.height, header.width, header.components)


def exif(value: bytes) -> bytes:
    return _read_header(value).exif


def is_cmyk(value: bytes) -> bool:
    return _read_header(value).components == 4


def check_whole(value: bytes) -> None:
    """For a decoder that takes the zeros of a half-written file for pixels."""
    header = _read_header(value)
    _check_scans(value, header)
    if value.find(b"\xff\xd9", header.first_scan) < 0:
        raise Undecodable(_CUT)


def _check_scans(value: bytes, header: _Header) -> None:
    if value.count(b"\xff\xda", header.first_scan) > _MOST_SCANS:
        raise Undecodable(f"JPEG has more than {_MOST_SCANS} scans, the limit")


def _read_header(value: bytes) -> _Header:
    """Walks the segments before the first scan."""
    frame = None
    adobe, tiff = False, b""
    at = 2
    while found := _MARKER.search(value, at):
        at = found.end()
        marker = value[at - 1]
        if marker == _SCAN and frame:
            return _Header._make((*frame, adobe, tiff, at - 2))
        if marker in (_START, _END, _SCAN):
            raise Undecodable("JPEG is damaged: its markers are out of order")
        length = max(int.from_bytes(value[at : at + 2], "big"), 2)
        if marker in _FRAMES and not frame and at + 2 + _FRAME.size <= len(value):
            frame = (marker, *_FRAME.unpack_from(value, at + 2))
        elif marker == _ADOBE and length >= 14 and value.startswith(b"Adobe", at + 2):
            adobe = True
        elif marker == _EXIF and not tiff and value.startswith(b"Exif\0\0", at + 2):
            tiff = value[at + 8 : at + length]
        at += length
    raise Undecodable("JPEG is cut short in its header")


def _cmyk_to_rgb(pixels: NDArray[Any], *, inverted: bool) -> NDArray[Any]:
    light = (pixels if inverted else ~pixels).astype(np.uint16)
    rgb: NDArray[Any] = (light[..., :3] * light[..., 3:] // 255).astype(np.uint8)
    return rgb
