"""BMP as TensorFlow reads it: plain rows of 1, 3 or 4 bytes a pixel, with no palette applied."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.codecs.refusal import Undecodable, check_pixels

_HEADER = struct.Struct("<10xi4xii2xh2x")
_CHANNEL_ORDER = {1: [0], 3: [2, 1, 0], 4: [2, 1, 0, 3]}
_TENSORFLOW_MAX_PIXELS = (1 << 28) - 2


def palette(value: bytes) -> NDArray[Any] | None:
    """The RGB colour of each index of a BMP that decodes. None if it has none, or is plain grey."""
    start, _, _, bits = _HEADER.unpack_from(value)
    stored = value[14 + int.from_bytes(value[14:18], "little") : start][: 4 * 256] * (bits == 8)
    colours = np.frombuffer(stored.ljust(4 * 256, b"\0"), np.uint8).reshape(256, 4)[:, 2::-1]
    count = len(stored) // 4
    return None if (colours[:count] == np.arange(count)[:, None]).all() else colours


def decode_bmp(value: bytes, max_pixels: int) -> NDArray[Any]:
    if len(value) < _HEADER.size:
        raise Undecodable("BMP is cut short in its header")
    start, width, signed_height, bits = _HEADER.unpack_from(value)
    height, channels = abs(signed_height), bits // 8
    if channels not in _CHANNEL_ORDER:
        raise Undecodable(f"BMP has {bits} bits a pixel, and TensorFlow reads 8, 24 or 32")
    if width <= 0 or height == 0 or start < 0:
        raise Undecodable("BMP has an invalid header")
    check_pixels("BMP", width, height, max_pixels)
    if width * height > _TENSORFLOW_MAX_PIXELS:
        raise Undecodable("BMP is too large for TensorFlow")
    stride = (width * channels + 3) // 4 * 4
    size = start + stride * height
    if len(value) != size:
        raise Undecodable(f"BMP has {len(value):,} bytes where its header implies {size:,}")
    rows = np.frombuffer(value, np.uint8, offset=start).reshape(height, stride)
    pixels = rows[:, : width * channels].reshape(height, width, channels)
    top_down = pixels if signed_height < 0 else pixels[::-1]
    return top_down[..., _CHANNEL_ORDER[channels]]
