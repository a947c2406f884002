"""Images and sounds in any common format, for trainers that do not decode with TensorFlow."""

import io
import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.codecs.refusal import TooManyPixels, Undecodable, check_pixels
from recordgate.codecs.sniffing import image_format

# Pillow has other readers too, and one of them runs a program.
_PILLOWS = {"AVIF", "BMP", "GIF", "ICO", "JPEG2000", "PPM", "QOI", "TIFF", "WEBP"}
_UNKNOWN_SIZE = 0x7FFFF000  # A WAV that was written to a pipe states this much, or more.
_FRAMES_A_BLOCK = 1 << 20


def decode_any_image(value: bytes, max_pixels: int) -> NDArray[Any]:
    from recordgate.codecs.images import decode_image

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


def decode_webp(value: bytes, max_pixels: int) -> NDArray[Any]:
    if (found := image_format(value)) != "WEBP":
        what = f"a {found} image" if found else f"it starts with {value[:8]!r}"
        raise Undecodable(f"not a WebP image: {what}")
    return decode_any_image(value, max_pixels)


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

    try:
        with soundfile.SoundFile(io.BytesIO(value)) as sound:
            blocks = [sound.read(_FRAMES_A_BLOCK, "float32", always_2d=True)]
            while len(blocks[-1]) == _FRAMES_A_BLOCK:
                blocks.append(sound.read(_FRAMES_A_BLOCK, "float32", always_2d=True))
            is_estimate = sound.format == "MP3" and not _has_mp3_length(value)
            stated, log = 0 if is_estimate else sound.frames, sound.extra_info
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise Undecodable(f"not an intact sound ({cause}): it starts with {value[:8]!r}") from error
    samples: NDArray[Any] = np.concatenate(blocks)
    if len(samples) < stated < 1 << 62:
        raise Undecodable(f"the sound is cut short: it has {len(samples):,} of {stated:,} samples")
    _require_whole(value, log)
    return samples


def _has_mp3_length(value: bytes) -> bool:
    """Whether its first frame, after any tags, states the length. If not, libsndfile estimates."""
    tags = (
        10 + sum(byte << 7 * n for n, byte in enumerate(value[9:5:-1]))
        if value[:3] == b"ID3"
        else 0
    )
    return re.search(b"Xing|Info", value[tags : tags + 48]) is not None


def _require_whole(value: bytes, log: str) -> None:
    """libsndfile reads a cut file as far as it goes, and at most notes that in its log."""
    sizes = re.search(r"^ *(?:data|SSND|Riff size) *: (\d+) \(should be (\d+)\)", log, re.MULTILINE)
    if sizes and int(sizes[2]) + 1 < int(sizes[1]) < _UNKNOWN_SIZE:
        raise Undecodable(
            f"the sound is cut short: it has {int(sizes[2]):,} of {int(sizes[1]):,} bytes"
        )
    if value.startswith(b"OggS"):
        last = value[value.rfind(b"OggS\0") :].ljust(28, b"\0")
        size = 27 + last[26] + sum(last[27 : 27 + last[26]])
        if not last[5] & 4 or len(last) < size:  # That flag marks the last page.
            raise Undecodable("Ogg is cut short: its last page is missing or incomplete")
