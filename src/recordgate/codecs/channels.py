"""What the `channels` argument of tf.io.decode_image refuses, and what it makes of the rest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.codecs.refusal import Undecodable
from recordgate.codecs.sniffing import image_format

_TAKEN = {"PNG": (1, 3, 4), "JPEG": (1, 3), "CMYK JPEG": (3,), "GIF": (3,), "BMP": (3, 4)}
_LUMA = np.array([9798, 19235, 3735], np.uint32)  # Red, green and blue, in 32,768ths.


def with_channels(value: bytes, pixels: NDArray[Any], channels: int) -> NDArray[Any]:
    """`pixels` are what `value` decodes to. Grey made of colours may be one off TensorFlow's."""
    from recordgate.codecs.jpeg import is_cmyk  # Imports the codecs.

    name = str(image_format(value))
    if name == "JPEG" and is_cmyk(value):
        name = "CMYK JPEG"
    if channels not in _TAKEN[name]:
        taken = " or ".join(map(str, _TAKEN[name]))
        raise Undecodable(f"decode_image reads a {name} with channels={taken}, and not {channels}")
    stored = pixels.shape[-1]
    if stored == channels:
        return pixels
    colours = pixels[..., : 3 if stored > 2 else 1]
    if channels == 1:
        grey = colours if stored < 3 else (colours @ _LUMA >> 15)[..., None]
        return grey.astype(pixels.dtype, copy=False)
    converted = np.full((*pixels.shape[:-1], channels), np.iinfo(pixels.dtype).max, pixels.dtype)
    converted[..., :3] = colours
    if channels == 4 and stored == 2:
        converted[..., 3] = pixels[..., 1]
    return converted
