"""Small images and sounds."""

import io
import wave

import numpy as np
from PIL import Image


def encode(pixels, kind="png", **options):
    file = io.BytesIO()
    Image.fromarray(np.asarray(pixels, np.uint8)).save(file, kind, **options)
    return file.getvalue()


def photo(seed, height=8, width=12, kind="jpeg", orientation=None):
    """Another for each seed."""
    exif = Image.Exif()
    if orientation:
        exif[0x0112] = orientation
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 3))
    return encode(pixels, kind, **({"exif": exif} if orientation else {}))


def scene(seed, size=(160, 120)):
    """A picture with detail at several scales, as a photo has."""
    rng = np.random.default_rng(seed)
    layers = (
        Image.fromarray(rng.integers(0, 256, (n, n, 3), np.uint8)).resize(size, Image.BICUBIC)
        for n in (3, 9, 27)
    )
    return Image.fromarray(np.mean(list(map(np.asarray, layers)), axis=0).astype(np.uint8))


def words(seed, count):
    """Made-up prose. Two seeds share no run of words."""
    return " ".join(f"w{n}" for n in np.random.default_rng(seed).integers(0, 5000, count))


def blank(height=8, width=12, kind="jpeg"):
    return encode(np.full((height, width, 3), (200, 30, 30)), kind)


def sound(seed, samples=20, channels=1, width=2):
    with wave.open(file := io.BytesIO(), "wb") as out:
        out.setparams((channels, width, 16_000, samples, "NONE", ""))
        out.writeframes(np.random.default_rng(seed).bytes(samples * channels * width))
    return file.getvalue()
