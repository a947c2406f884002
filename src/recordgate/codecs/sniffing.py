"""Tells an image's format and shape from its header, as TensorFlow would, with no decoder."""

from recordgate import _native

SIGNATURES = b"\xff\xd8", b"\x89P", b"GI", b"BM", b"RI"  # The first two bytes of each format.


def image_format(value: bytes) -> str | None:
    """PNG, JPEG, GIF, BMP or WEBP, if the value starts as one. The rest is not looked at."""
    is_webp = value.startswith(b"RIFF") and value[8:12] == b"WEBP"
    return "WEBP" if is_webp else _native.image_format(value) or None


def stated_shape(value: bytes) -> tuple[int, int, int] | None:
    """The height, width and channels that it would decode to. None if the header does not tell."""
    shape = _native.image_shape(value)
    return shape if all(shape) else None


def is_image(value: bytes) -> bool:
    """Stricter than `image_format`, which as TensorFlow does takes "BMW" for the start of a BMP."""
    found = image_format(value)
    if found == "BMP":  # The size of its second header.
        return value[15:18] == bytes(3)
    return value[4:6] in (b"7a", b"9a") if found == "GIF" else found is not None
