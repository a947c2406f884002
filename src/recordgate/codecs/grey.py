"""A small grey copy of an image, from which its quality is measured and its likeness hashed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIDE = 48  # Of a thumbnail.
_MEASURED = 256  # An image is shrunk by a whole factor, until its shorter side is near this.
_ROUNDING = 20 / 12  # What whole levels add to the variance of the Laplacian.
_FLAT = 1  # The outermost line of a border is this near its colour, on average.


class Grey(NamedTuple):
    height: int
    width: int
    brightness: float  # The 99th percentile, from 0 to 255.
    sharpness: float  # The standard deviation of the Laplacian, over the image's own.
    whole: NDArray[np.uint8]  # A square thumbnail.
    trimmed: NDArray[np.uint8] | None  # That of what lies within its flat borders, if it has any.


def to_grey(pixels: NDArray[Any]) -> Grey:
    """Takes what `decode` gives. Of several frames, the first counts."""
    pixels = pixels[(0,) * (pixels.ndim - 3)]
    height, width, channels = pixels.shape
    if pixels.dtype != np.uint8:  # Depth maps use little of their range.
        values = np.nan_to_num(pixels.astype(np.float32), posinf=0).clip(0)
        pixels = (values * (255 / (values.max() or 1))).astype(np.uint8)
    image = Image.fromarray(pixels if channels in (2, 3, 4) else pixels[..., 0])
    if channels in (2, 4):  # What is transparent is shown on white.
        white = Image.new(image.mode, image.size, "white")
        image = Image.composite(image, white, image.getchannel("A"))
    image = image.convert("L").reduce(max(1, min(height, width) // _MEASURED))
    counts = np.cumsum(image.histogram())
    grey = np.asarray(image, np.float32)
    around = grey[:-2, 1:-1] + grey[2:, 1:-1] + grey[1:-1, :-2] + grey[1:-1, 2:]
    edges = float((around - 4 * grey[1:-1, 1:-1]).var()) if around.size else 0.0
    edges = max(edges - _ROUNDING, edges / 100) ** 0.5
    top, bottom = _within_borders(grey)
    left, right = _within_borders(grey[top:bottom].T)
    box = left, top, right, bottom
    share = (right - left) * (bottom - top) / grey.size  # A small rest is only a plain shape.
    return Grey(
        height,
        width,
        float(np.searchsorted(counts, 0.99 * counts[-1])),
        float(f"{edges / (float(grey.std()) or 1):.3g}"),
        _thumbnail(image),
        _thumbnail(image.crop(box)) if 0.2 < share < 1 else None,
    )


def _within_borders(grey: NDArray[np.float32]) -> tuple[int, int]:
    """The rows that are left without those of one colour at the top and the bottom."""

    def border(rows: NDArray[np.float32]) -> int:
        colour = rows[0].mean()
        if np.abs(rows[0] - colour).mean() > _FLAT:
            return 0
        off = np.abs(rows - colour).mean(axis=1)
        start = int((off > 2 * _FLAT).argmax())  # JPEG's ripples reach 16 rows into the border.
        steps = np.diff(off[max(0, start - 1) : start + 16])
        return start and start + int((steps >= steps.max() / 3).argmax())

    top, bottom = border(grey), len(grey) - border(grey[::-1])
    return (top, bottom) if bottom - top >= 8 else (0, len(grey))


def _thumbnail(image: Image.Image) -> NDArray[np.uint8]:
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
