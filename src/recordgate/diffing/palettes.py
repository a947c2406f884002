"""Compares images by their palette indexes, which in a mask are the labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.codecs import bmp, gif, image_format, png

_Array = NDArray[Any]


def indexes_of(value: bytes, pixels: _Array, max_pixels: int) -> _Array | None:
    """One for each of the decoded `pixels`, or None if the image has no palette."""
    format = image_format(value)
    if format == "BMP":  # It decodes to its indexes.
        return None if bmp.palette(value) is None else pixels[..., 0]
    read = {"PNG": png.indexes, "GIF": gif.indexes}.get(format or "")
    return read(value, max_pixels) if read else None


def colours_of(value: bytes, pixels: _Array) -> _Array:
    """What a viewer shows. TensorFlow applies every palette but a BMP's."""
    palette = bmp.palette(value) if image_format(value) == "BMP" else None
    return pixels if palette is None else palette[pixels[..., 0]]


def has_new_colours(before: _Array, after: _Array) -> bool:
    """Whether the candidate shows a colour that the control does not, as after quantizing."""
    weights = 1 << 16 * np.arange(before.shape[-1], dtype=np.uint64)
    return not np.isin(after @ weights, before @ weights).all()
