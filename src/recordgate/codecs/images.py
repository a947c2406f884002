"""Chooses an image's decoder."""

from typing import Any

from numpy.typing import NDArray

from recordgate.codecs.bmp import decode_bmp
from recordgate.codecs.gif import decode_gif
from recordgate.codecs.jpeg import decode_jpeg
from recordgate.codecs.png import decode_png
from recordgate.codecs.refusal import Undecodable
from recordgate.codecs.sniffing import image_format

_DECODERS = {"BMP": decode_bmp, "GIF": decode_gif, "JPEG": decode_jpeg, "PNG": decode_png}


def decode_image(value: bytes, max_pixels: int) -> NDArray[Any]:
    if not value:
        raise Undecodable("an empty value, not an image")
    name = image_format(value)
    if name is None:
        raise Undecodable(f"not a PNG, JPEG, GIF or BMP image: it starts with {value[:8]!r}")
    if name == "WEBP":
        raise Undecodable("a WebP image, which TensorFlow 2.16 cannot read; use PNG or JPEG")
    return _DECODERS[name](value, max_pixels)
