"""Draws a failing record's image, with its boxes, for the HTML page."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from recordgate import _native
from recordgate.codecs import Undecodable, decode, image_format
from recordgate.codecs.sniffing import SIGNATURES, is_image
from recordgate.report import wording
from recordgate.report.values import Picture

_SIDE = 256
_MOST_PIXELS = 1 << 25
_MOST_BOXES = 200
_MOST_TEXT = 200_000  # In which the page looks for what two texts share.
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_SOUND, _FAULTY = (40, 230, 90), (255, 40, 40)

_Box = tuple[float, ...]  # In the order of _CORNERS.


def image_features(view: _native.RecordView) -> dict[str, int]:
    """The number of each feature whose first value starts as an image."""
    found = {}
    for number, (name, _, steps, *_) in enumerate(view.features()):
        if steps and is_image(view.values(number).peek(32)):
            found[name] = number
    return found


def has_image(batch: _native.Batch, position: int) -> bool:
    payload = batch.payload(position)
    may_have = any(start in payload for start in SIGNATURES)
    return may_have and bool(image_features(_native.RecordView(batch, position)))


def picture_of(view: _native.RecordView, about: str | None, max_pixels: int) -> Picture | None:
    """`about` is the finding's feature. If that names an image, it is the one shown."""
    images = image_features(view)
    if not images:
        return None

    def distance(name: str) -> tuple[bool, bool, str]:
        is_named = about == name or (about or "").endswith(f"({name})")
        return not is_named, name not in ("image/encoded", "image"), name

    name = min(images, key=distance)
    cursor = view.values(images[name])
    [value] = cursor.take(1)
    caption = name if cursor.count == 1 else f"{name}, the first of {cursor.count:,}"
    # A cut JPEG is shown as far as it goes.
    for attempt in (value, value + b"\xff\xd9") if image_format(value) == "JPEG" else (value,):
        with suppress(Undecodable):
            pixels = decode(attempt, "IMAGE", None, min(max_pixels, _MOST_PIXELS))
            shows_boxes = name.endswith("encoded") or "mask" not in name
            return _draw(pixels, list(_boxes(view)) if shows_boxes else [], caption)
    return None


def shown_of(
    view: _native.RecordView, names: Sequence[str], label: str | None, max_pixels: int
) -> Picture | None:
    """One side of a pair: the image or the values of the first of `names` that it has."""
    numbers = {name: number for number, (name, _, steps, *_) in enumerate(view.features()) if steps}

    def values(name: str, most: int) -> list[Any]:
        return view.values(numbers[name]).take(most)

    name = next((name for name in names if name in numbers), None)
    if name is None:
        return None
    if any(isinstance(value, bytes) and _native.is_any_image(value) for value in values(name, 1)):
        picture = picture_of(view, name, max_pixels)
    else:
        own = (value for name in names if name in numbers for value in values(name, 100))
        text = " ".join(
            v[:_MOST_TEXT].decode(errors="replace") if isinstance(v, bytes) else str(v) for v in own
        )
        picture = Picture(b"", name, " ".join(text.split())[:_MOST_TEXT])
    if picture and label in numbers:
        classes = ", ".join(map(wording.value, values(label, 5)))
        picture = replace(picture, caption=f"{picture.caption}; {label} {classes}")
    return picture


def _boxes(view: _native.RecordView) -> Iterator[_Box]:
    """From four lists named for the corners, or from TFDS's rows of ymin, xmin, ymax and xmax."""
    numbers = {f[0]: number for number, f in enumerate(view.features()) if not f[1]}

    def values(name: str) -> list[Any]:
        cursor = view.values(numbers[name]) if name in numbers else None
        return cursor.take(4 * _MOST_BOXES) if cursor and cursor.type != "bytes" else []

    for name in sorted(numbers):
        if name.endswith("xmin"):
            corners = [values(name.removesuffix("xmin") + corner) for corner in _CORNERS]
            yield from list(zip(*corners, strict=False))[:_MOST_BOXES]
        elif name.rpartition("/")[2] == "bbox":
            flat = values(name)
            yield from zip(flat[1::4], flat[0::4], flat[3::4], flat[2::4], strict=False)


def _draw(pixels: Any, boxes: list[_Box], caption: str) -> Picture:
    from PIL import Image, ImageDraw

    pixels = pixels[0] if pixels.ndim == 4 else pixels
    height, width, channels = pixels.shape
    pixels = pixels[..., :3] if channels > 2 else pixels[..., 0]
    if pixels.itemsize == 2:  # Depth maps use little of their range.
        pixels = (pixels * (255 / max(int(pixels.max()), 1))).astype("uint8")
    scale = _SIDE / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    method = Image.Resampling.NEAREST if scale > 1 else Image.Resampling.BOX
    image = Image.fromarray(pixels).resize(size, method).convert("RGB")
    pen = ImageDraw.Draw(image)
    in_pixels = bool(boxes) and all(max(box) > 2 for box in boxes)
    whole = (width, height) if in_pixels else (1, 1)
    finite = [box for box in boxes if all(map(math.isfinite, box))]
    faulty = [box for box in finite if not _is_sound(box, whole)]
    for box in [box for box in finite if _is_sound(box, whole)] + faulty:
        xs, ys = (
            sorted(min(max(c / whole[axis], 0), 1) * (size[axis] - 1) for c in box[axis::2])
            for axis in (0, 1)
        )
        colour = _SOUND if _is_sound(box, whole) else _FAULTY
        pen.rectangle((xs[0], ys[0], xs[1], ys[1]), outline=colour, width=2)
    caption += f", {width} wide and {height} high"
    if boxes:
        caption += f", {len(boxes):,} {'boxes' if boxes[1:] else 'box'}"
        caption += " in pixels" if in_pixels else ""
        caption += f"; {len(faulty):,} in red: inverted, empty or outside" if faulty else ""
        caption += f"; {len(boxes) - len(finite):,} not finite" if finite != boxes else ""
    image.save(file := io.BytesIO(), "PNG", compress_level=3)
    return Picture(file.getvalue(), caption)


def _is_sound(box: _Box, whole: tuple[int, int]) -> bool:
    return 0 <= box[0] < box[2] <= whole[0] and 0 <= box[1] < box[3] <= whole[1]
