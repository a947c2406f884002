"""Names an image's format from its first bytes, by the signatures that TensorFlow goes by."""

from recordgate import _native


def image_format(value: bytes) -> str | None:
    """PNG, JPEG, GIF, BMP or WEBP, if the value starts as one. The rest is not looked at."""
    is_webp = value.startswith(b"RIFF") and value[8:12] == b"WEBP"
    return "WEBP" if is_webp else _native.image_format(value) or None
