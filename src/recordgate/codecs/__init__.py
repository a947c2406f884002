"""Turns one encoded value into an array, as TensorFlow would and without importing it."""

from typing import TYPE_CHECKING, Any

from recordgate.codecs.refusal import Undecodable
from recordgate.codecs.sniffing import image_format

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["IMAGE_ENCODINGS", "Undecodable", "decode", "image_format"]

IMAGE_ENCODINGS = ("IMAGE", "JPEG", "PNG")  # Those that TensorFlow decodes.


def decode(value: bytes, encoding: str, dtype: str | None, max_pixels: int) -> "NDArray[Any]":
    """Decodes a value by a contract's `encoding`, or raises Undecodable. Thread-safe.

    An image is height x width x channels, and a GIF has its frames before those. Images ignore
    `dtype`. `max_pixels` also bounds a tensor that declares more elements than it stores.
    The result may be a read-only view.
    """
    # Imported here, as numpy and the codecs would double the start-up time of every command.
    if encoding in IMAGE_ENCODINGS:
        from recordgate.codecs.images import decode_image

        if encoding not in ("IMAGE", found := image_format(value) or encoding):
            raise Undecodable(f"a {found} image, and not a {encoding}")
        return decode_image(value, max_pixels)
    if encoding in ("ANY_IMAGE", "ANY_SOUND"):
        from recordgate.codecs.any_format import decode_any_image, decode_any_sound

        is_image = encoding == "ANY_IMAGE"
        return decode_any_image(value, max_pixels) if is_image else decode_any_sound(value)
    if encoding == "WEBP":
        from recordgate.codecs.any_format import decode_webp

        return decode_webp(value, max_pixels)
    if encoding == "WAV":
        from recordgate.codecs.wav import decode_wav

        return decode_wav(value)

    from recordgate.codecs.tensors import decode_json, decode_npy, decode_raw, decode_tensor_proto

    if encoding in ("NPY", "JSON"):
        return decode_npy(value, dtype) if encoding == "NPY" else decode_json(value)
    if encoding == "TENSOR_PROTO":
        return decode_tensor_proto(value, dtype, max_pixels)
    if encoding == "RAW" and dtype not in (None, "string"):
        return decode_raw(value, str(dtype))
    raise ValueError(f"no decoder for encoding {encoding!r} with dtype {dtype!r}")
