"""Small pictures of a changed image or grid: control, candidate and a heat map of the error."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recordgate.report.values import Preview, Thumbnail

_SIDE = 128
_FEWEST_ELEMENTS = 16
_CHUNK_BYTES = 1 << 19  # Worked on at once, so that temporaries stay small and in cache.
_NON_FINITE = (255, 0, 255)
_HOTTEST_FINITE = 170  # Leaves room above for the infinite errors, where there are any.

_Array = NDArray[Any]


class _Cells(NamedTuple):
    """A row for each pixel of a thumbnail, which stands for a block of the source's pixels."""

    control: _Array  # The block's first pixel, or NaN if any of its values is not finite.
    candidate: _Array
    error: _Array  # The block's largest.


def preview(control: _Array, candidate: _Array) -> Preview | None:
    """Pictures of two numeric arrays of one shape, or None if they are too small to need any."""
    if control.size < _FEWEST_ELEMENTS:
        return None
    with np.errstate(all="ignore"):
        if control.size == max(control.shape):
            cells, width, layout = _of_list(control.reshape(-1), candidate.reshape(-1))
        else:
            cells, width, layout = _of_tensor(control, candidate)
        before, after, scale = _on_one_scale(cells.control, cells.candidate)
        pictures = (_thumbnail(pixels, width) for pixels in (before, after, _heat(cells.error)))
        return Preview(next(pictures), next(pictures), next(pictures), "; ".join(layout + scale))


def _of_list(control: _Array, candidate: _Array) -> tuple[_Cells, int, list[str]]:
    columns = math.isqrt(control.size - 1) + 1
    rows, rest = divmod(control.size, columns)
    step = math.ceil(columns / (_SIDE - bool(rest)))
    whole = rows * columns
    parts = [(slice(whole), columns)] + ([(slice(whole, None), rest)] if rest else [])
    pieces = [
        _shrink(control[part].reshape(-1, n, 1), candidate[part].reshape(-1, n, 1), step, step)
        for part, n in parts
    ]
    cells = _Cells(*(np.concatenate(same) for same in zip(*pieces, strict=True)))
    form = f"shown as {rows} x {rows}" if rows == columns else f"folded into rows of {columns:,}"
    return cells, math.ceil(columns / step), [f"{control.size:,} values {form}"]


def _of_tensor(control: _Array, candidate: _Array) -> tuple[_Cells, int, list[str]]:
    layout = [" x ".join(map(str, control.shape))]
    shown = _picture_axes(control.shape)
    if math.prod(control.shape[axis] for axis in shown) == control.size:
        worst = (0,) * control.ndim
    else:
        worst = _worst_element(control, candidate)
        where = ", ".join(":" if axis in shown else str(i) for axis, i in enumerate(worst))
        layout.append(f"slice [{where}], which has the largest error")
    index = tuple(slice(None) if axis in shown else i for axis, i in enumerate(worst))
    control, candidate = np.atleast_3d(control[index]), np.atleast_3d(candidate[index])
    height, width, channels = control.shape
    step = math.ceil(max(height, width) / _SIDE)
    # A short side shrinks less, or a table of 10,000 x 3 would be one pixel wide.
    down, across = (min(step, math.ceil(side / 16)) for side in (height, width))
    cells = _shrink(control, candidate, down, across)
    if channels == 4:
        layout.append("the last channel shows only in the heat map")
        cells = _Cells(cells.control[:, :3], cells.candidate[:, :3], cells.error)
    return cells, math.ceil(width / across), layout


def _picture_axes(shape: tuple[int, ...]) -> list[int]:
    """The neighbouring axes with the most pixels, and the last if it can be RGB or RGBA."""
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    colour = [axes.pop()] if len(axes) > 2 and shape[axes[-1]] in (3, 4) else []
    first = max(range(len(axes) - 1), key=lambda i: (shape[axes[i]] * shape[axes[i + 1]], i))
    return axes[first : first + 2] + colour


def _worst_element(control: _Array, candidate: _Array) -> tuple[int, ...]:
    chunks: Any = np.nditer(
        [control, candidate], ["external_loop", "buffered"], order="C", buffersize=_CHUNK_BYTES // 8
    )
    largest, worst, start = 0, 0, 0
    for before, after in chunks:
        error = _error(before, after)
        at = int(error.argmax())
        if error[at] > largest:
            largest, worst = error[at], start + at
        start += error.size
    return tuple(map(int, np.unravel_index(worst, control.shape)))


def _error(control: _Array, candidate: _Array) -> _Array:
    """The absolute error: zero between two NaNs, and infinite between a NaN and a number."""
    kind = np.result_type(control.dtype, candidate.dtype).kind
    error: _Array
    if kind in "iub":
        error = np.maximum(control, candidate, dtype=np.uint8 if kind == "b" else None)
        error -= np.minimum(control, candidate)
        return error.view(f"u{error.itemsize}")  # Exact, even where a signed difference wrapped.
    error = np.abs(control - candidate)
    if not np.isfinite(error.max()):
        wide = np.complex128 if kind == "c" else np.float64  # In case it only overflowed.
        error = np.abs(control.astype(wide) - candidate.astype(wide))
        error[np.isnan(error)] = np.inf
        error[(control == candidate) | (np.isnan(control) & np.isnan(candidate))] = 0
    return np.asarray(error)


def _shrink(control: _Array, candidate: _Array, down: int, across: int) -> _Cells:
    """Shrinks two H x W x C arrays by blocks of `down` x `across` pixels."""

    def pixels(values: _Array) -> _Array:
        # Channel by channel, since numpy is slow at copying runs of three.
        planes = values[::down, ::across].transpose(2, 0, 1)
        first: _Array = np.stack([plane.reshape(-1) for plane in planes], axis=1)
        if values.dtype.kind in "iub":
            return first
        first = (np.abs(first) if values.dtype.kind == "c" else first).astype(np.float64)
        if not np.isfinite(values.sum()):
            first[_largest(lambda tile: ~np.isfinite(tile), [values], down, across) > 0] = np.nan
        return first

    error = _largest(_error, [control, candidate], down, across)
    return _Cells(pixels(control), pixels(candidate), error)


def _largest(
    measure: Callable[..., _Array], arrays: list[_Array], down: int, across: int
) -> _Array:
    """The largest `measure` in each block, row by row."""
    height, width, channels = arrays[0].shape
    result = np.empty((math.ceil(height / down), math.ceil(width / across)))
    pixels = _CHUNK_BYTES // (channels * arrays[0].itemsize)
    for rows, columns in _tiles(height, width, down, across, pixels):
        tile = measure(*(array[rows, columns] for array in arrays))
        tile = _fold(_fold(tile.reshape(len(tile), -1), down).T, across * channels).T
        top, left = rows.start // down, columns.start // across
        result[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
    return result.reshape(-1)


def _tiles(
    height: int, width: int, down: int, across: int, pixels: int
) -> Iterator[tuple[slice, slice]]:
    """Rectangles of whole blocks, of about `pixels` each."""
    columns = across * max(1, pixels // (down * across))
    rows = down * max(1, pixels // (down * min(columns, width)))
    for top in range(0, height, rows):
        for left in range(0, width, columns):
            yield slice(top, top + rows), slice(left, left + columns)


def _fold(values: _Array, step: int) -> _Array:
    """The maximum of every `step` rows. Several times faster than `maximum.reduceat`."""
    values = np.ascontiguousarray(values)
    whole = len(values) // step * step
    folded: _Array = values[:whole].reshape(-1, step, values.shape[1]).max(axis=1)
    return np.vstack([folded, values[whole:].max(axis=0)]) if whole < len(values) else folded


def _on_one_scale(control: _Array, candidate: _Array) -> tuple[_Array, _Array, list[str]]:
    """8-bit pixels, and what to say of their scale. Only photographs keep their own."""
    both = np.stack([control, candidate])
    if both.dtype == np.uint8 and both.shape[2] == 3 and both.max() >= 32:
        return control, candidate, []
    finite = np.isfinite(both).all(axis=2)
    shown = both if finite.all() else both[finite]
    low, high = (shown.min().item(), shown.max().item()) if shown.size else (0, 0)
    if both.dtype.kind == "f":
        unit = max(abs(low), abs(high)) or 1  # Dividing first, the span cannot overflow.
        above, span = both / unit - low / unit, high / unit - low / unit
        scale = [f"black is {low:.4g}" + (f", white {high:.4g}" if span else "")]
    else:
        above, span = _error(both, np.full(1, low, both.dtype)), high - low
        scale = [f"black is {low:d}" + (f", white {high:d}" if span else "")]
    pixels = (above * (255 / (span or 1)) + 0.5).astype(np.uint8)
    if not finite.all():
        pixels = np.repeat(pixels, 3 // pixels.shape[2], axis=2)
        pixels[~finite] = _NON_FINITE
        scale = [*(scale if shown.size else []), "magenta is NaN or infinite"]
    return pixels[0], pixels[1], scale


def _heat(error: _Array) -> _Array:
    infinite = np.isinf(error)
    largest = (error[~infinite] if infinite.any() else error).max(initial=0) or 1
    heat = np.maximum(error / largest * (_HOTTEST_FINITE if infinite.any() else 255), error > 0)
    return np.asarray(heat.clip(max=255), np.uint8)[:, None]


def _thumbnail(pixels: _Array, width: int) -> Thumbnail:
    height, channels = math.ceil(len(pixels) / width), pixels.shape[1]
    whole_rows = pixels.tobytes().ljust(height * width * channels, b"\0")
    return Thumbnail(height, width, channels, whole_rows)
