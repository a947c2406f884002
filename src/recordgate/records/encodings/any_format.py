"""Images and sounds in any common format, for trainers that do not decode with TensorFlow."""

import io
import struct
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.records.encodings.refusal import TooManyPixels, Undecodable, check_pixels
from recordgate.records.encodings.sniffing import image_format

# Pillow has other readers too, and one of them runs a program.
_PILLOWS = {"AVIF", "BMP", "GIF", "ICO", "JPEG2000", "PPM", "QOI", "TIFF", "WEBP"}
_UNKNOWN_SIZE = 0x7FFFF000  # A WAV that was written to a pipe states this much, or more.
_FRAMES_A_BLOCK = 1 << 20


def decode_any_image(value: bytes, max_pixels: int) -> NDArray[Any]:
    from recordgate.records.encodings.images import decode_image

    # Pillow would take a PNG or a JPEG that is not intact.
    if not value or image_format(value) in ("JPEG", "PNG"):
        return decode_image(value, max_pixels)
    try:
        pixels = _decode_with_libraries(value, max_pixels)
    except (Undecodable, MemoryError):
        raise
    except Exception as error:  # The decoders raise errors of many types.
        raise Undecodable(f"the image is damaged: {error}") from error
    return pixels[..., None] if pixels.ndim == 2 else pixels


def _decode_with_libraries(value: bytes, max_pixels: int) -> NDArray[Any]:
    from PIL import Image, UnidentifiedImageError

    Image.init()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(value), formats=sorted(_PILLOWS.intersection(Image.OPEN)))
    except Image.DecompressionBombError as error:
        raise TooManyPixels(str(error)) from error
    except UnidentifiedImageError:
        if value[:4] not in (b"II*\0", b"MM\0*"):
            raise Undecodable(f"not an image, or cut short: it starts with {value[:8]!r}") from None
        image = None
    if image is not None:
        check_pixels(f"a {image.format}", *image.size, max_pixels)
        if image.format != "TIFF":
            return np.asarray(image)
    from imagecodecs import tiff_decode  # Pillow lacks most TIFFs of many bands.

    pixels: NDArray[Any] = tiff_decode(value)
    return pixels


def decode_any_sound(value: bytes) -> NDArray[Any]:
    """Samples x channels."""
    import soundfile

    _require_whole(value)
    try:
        with soundfile.SoundFile(io.BytesIO(value)) as sound:
            blocks = [sound.read(_FRAMES_A_BLOCK, "float32", always_2d=True)]
            while len(blocks[-1]) == _FRAMES_A_BLOCK:
                blocks.append(sound.read(_FRAMES_A_BLOCK, "float32", always_2d=True))
            stated = sound.frames if sound.format == "FLAC" else 0  # An MP3 has only an estimate.
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise Undecodable(f"not an intact sound ({cause}): it starts with {value[:8]!r}") from error
    samples: NDArray[Any] = np.concatenate(blocks)
    if len(samples) < stated < 1 << 62:
        raise Undecodable(f"FLAC is cut short: it has {len(samples):,} of {stated:,} samples")
    return samples


def _require_whole(value: bytes) -> None:
    """libsndfile reads a cut WAV or Ogg as far as it goes, with no error."""
    if value.startswith(b"RIFF"):
        at = 12
        while at + 8 <= len(value):
            name, size = struct.unpack_from("<4sI", value, at)
            if name == b"data" and len(value) - at - 8 < size < _UNKNOWN_SIZE:
                raise Undecodable(
                    f"WAV is cut short: it has {len(value) - at - 8:,} of {size:,} bytes"
                )
            at = len(value) if name == b"data" else at + 8 + size + size % 2
    elif value.startswith(b"OggS"):
        last = value[value.rfind(b"OggS\0") :].ljust(28, b"\0")
        size = 27 + last[26] + sum(last[27 : 27 + last[26]])
        if not last[5] & 4 or len(last) < size:  # That flag marks the last page.
            raise Undecodable("Ogg is cut short: its last page is missing or incomplete")
