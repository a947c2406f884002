"""Compares encoded values by what they decode to."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate import _native
from recordgate.codecs import Undecodable, decode, image_format
from recordgate.codecs.exif import orientation
from recordgate.codecs.tensors import declared_dtype
from recordgate.contract.model import Rule, Tolerance
from recordgate.diffing import palettes
from recordgate.diffing.clues import Glimpse
from recordgate.diffing.tolerances import to_native
from recordgate.report import wording

_Array = NDArray[Any]
# What the scanner measures; anything else is widened to one of these, without loss.
_NATIVE = {"uint8", "uint16", "uint64", "int64", "float32", "float64"}
_CHUNK = 1 << 16


@dataclass
class Mismatch(Exception):
    """The two sides differ in a way that their elements do not show."""

    code: str
    detail: str
    side: str = "candidate"


class DecodedComparison:
    """One feature of one pair. Elements are counted over all of its values."""

    def __init__(
        self,
        rule: Rule,
        stated: Tolerance,
        tolerance: _native.Tolerance,
        max_pixels: int,
        *,
        measures_jpegs: bool = False,
    ) -> None:
        self._stated, self._measures_jpegs = stated, measures_jpegs
        self.jpeg_psnr: float | None = None  # The lowest, of the changed images that are JPEG.
        self._too_low: float | None = None  # The lowest PSNR, if it is below `min_psnr`.
        self.measure = _native.Measure()
        self.arrays: tuple[_Array, _Array] | None = None  # The value with the largest error.
        self._rule, self._tolerance, self._max_pixels = rule, tolerance, max_pixels
        self._worst: tuple[str, Any, Any] | None = None
        self._turned: str | None = None  # How the first EXIF orientation changed.
        self._reindexed: str | None = None  # How the first palette indexes did.
        self._reindexed_elements = 0
        self._gained_non_finite = False  # In a value whose shape or type changed.

    @property
    def is_spoiled(self) -> bool:
        """Whether an element became NaN or infinite."""
        return self.measure.is_spoiled or self._gained_non_finite

    @property
    def differs(self) -> bool:
        return self._too_low is not None or self.measure.exceeds(self._tolerance)

    @property
    def detail(self) -> str:
        assert self._worst
        text = wording.changed(self.measure.differing, self.measure.elements, *self._worst)
        if self._too_low is None:
            return text
        psnr = math.floor(self._too_low * 100) / 100
        return f"the PSNR is {psnr} dB, below the min of {self._stated.min_psnr:g}; {text}"

    def run(self, control: Sequence[bytes], candidate: Sequence[bytes]) -> Iterator[None]:
        """Yields after each value. Raises Mismatch."""
        for number, (before, after) in enumerate(zip(control, candidate, strict=True)):
            of = f" of value {number}" if len(control) > 1 else ""
            images = {image_format(before), image_format(after)} <= {"PNG", "JPEG"}
            encoding = self._rule.encoding
            if self._rule.is_image or (images and not encoding):
                encoding = "IMAGE"  # Which format it is, is for `validate` to say.
            if encoding in ("IMAGE", "WEBP") and "WEBP" in map(image_format, (before, after)):
                encoding = "ANY_IMAGE"
            if encoding is None:
                self._add_strings([before], [after], f"{number}")
            elif before == after and not self._stated.rescales:
                self._add_equal(before, encoding)
            else:
                arrays = self._decode(before, encoding, "control"), self._decode(after, encoding)
                if encoding == "TENSOR_PROTO":
                    types = declared_dtype(before), declared_dtype(after)
                else:
                    types = arrays[0].dtype.name, arrays[1].dtype.name
                if types[0] != types[1] or arrays[0].shape != arrays[1].shape:
                    self._gained_non_finite = _non_finite(arrays[1]) > _non_finite(arrays[0])
                if types[0] != types[1]:
                    raise Mismatch("kind-differs", "decoded {} became {}".format(*types))
                tolerance: _native.Tolerance | None = self._tolerance
                if encoding == "IMAGE" and arrays[0].shape == arrays[1].shape:
                    arrays = self._look_beyond_pixels(before, after, *arrays, of)
                    is_jpeg = "JPEG" in (image_format(before), image_format(after))
                    tolerance = self._for_image(*arrays, is_jpeg)
                if tolerance:
                    self._add_arrays(*arrays, of, tolerance)
                else:
                    self.measure.elements += arrays[0].size
            yield
        allowed = self._stated.max_differing_fraction * self.measure.elements
        is_reindexed = self._reindexed_elements > allowed and not self.differs
        if detail := self._turned or (self._reindexed if is_reindexed else None):
            raise Mismatch("values-differ", detail)

    def _look_beyond_pixels(
        self, control: bytes, candidate: bytes, before: _Array, after: _Array, of: str
    ) -> tuple[_Array, _Array]:
        """Compares two images' orientations and palette indexes. Gives the pixels to compare."""
        turns = orientation(control), orientation(candidate)
        if turns[0] != turns[1]:
            self._turned = self._turned or f"EXIF orientation {turns[0]} became {turns[1]}{of}"
        old = palettes.indexes_of(control, before, self._max_pixels)
        new = palettes.indexes_of(candidate, after, self._max_pixels)
        if old is None and new is None:
            return before, after
        colours = palettes.colours_of(control, before), palettes.colours_of(candidate, after)
        if colours[0].shape == colours[1].shape:
            before, after = colours
        is_lossy = self._stated.min_psnr is not None or self._stated.atol
        if is_lossy and palettes.has_new_colours(before, after):
            return before, after  # It is a picture whose palette was made anew.
        if old is None or new is None:
            count = before[..., 0].size
            detail = f"the image {'gained a' if old is None else 'lost its'} palette{of}"
        elif count := np.count_nonzero(old != new):
            at = np.unravel_index((old != new).argmax(), old.shape)
            detail = (
                f"{count:,} of {old.size:,} palette indexes{of} differ; at "
                f"{wording.shape(map(int, at))}, {old[at]} became {new[at]}"
            )
        else:
            return before, after
        self._reindexed = self._reindexed or detail
        self._reindexed_elements += count * before.shape[-1]
        return before, after

    def _for_image(self, before: _Array, after: _Array, is_jpeg: bool) -> _native.Tolerance | None:
        """What its pixels are held to. None if `min_psnr` is all that it needs to pass."""
        least, is_wanted = self._stated.min_psnr, is_jpeg and self._measures_jpegs
        if least is None and not is_wanted:
            return self._tolerance
        psnr = _psnr(before, after)
        if is_wanted and psnr < math.inf:
            self.jpeg_psnr = min(psnr, math.inf if self.jpeg_psnr is None else self.jpeg_psnr)
        if least is not None and psnr < least:
            self._too_low = min(psnr, least if self._too_low is None else self._too_low)
            return to_native(Tolerance(()))
        return self._tolerance if least is None or self._stated.atol is not None else None

    def _decode(self, value: bytes, encoding: str, side: str = "candidate") -> _Array:
        try:
            return decode(value, encoding, self._rule.dtype, self._max_pixels)
        except Undecodable as error:
            raise Mismatch("undecodable", str(error), side) from None

    def _add_equal(self, value: bytes, encoding: str) -> None:
        try:
            self.measure.elements += self._decode(value, encoding).size
        except Mismatch:  # It has not changed, and a diff reports only changes.
            self.measure.elements += 1

    def _add_strings(self, control: Sequence[bytes], candidate: Sequence[bytes], of: str) -> None:
        changed = [(a, b) for a, b in zip(control, candidate, strict=True) if a != b]
        self.measure.elements += len(control)
        self.measure.differing += len(changed)
        if changed and self._worst is None:
            self._worst = (of, *changed[0])

    def _add_arrays(
        self, before: _Array, after: _Array, of: str, tolerance: _native.Tolerance
    ) -> None:
        if before.shape != after.shape:
            shapes = wording.shape(before.shape), wording.shape(after.shape)
            raise Mismatch("shape-differs", "decoded shape {} became {}".format(*shapes))
        if before.dtype.kind == "O":
            a, b = before.reshape(-1), after.reshape(-1)
            self._add_strings(list(a), list(b), f"{int((a != b).argmax()) if a.size else 0}{of}")
            return
        if before.dtype.kind == "c":  # As pairs of real and imaginary parts.
            before, after = (np.stack([x.real, x.imag], axis=-1) for x in (before, after))
        measure = self.measure
        start, largest = measure.elements, measure.max_abs
        measure.add(_flat(before), _flat(after), tolerance)
        if measure.max_abs > largest:
            position = map(int, np.unravel_index(measure.worst - start, before.shape))
            self._worst = (f"{wording.shape(position)}{of}", *measure.worst_values)
            self.arrays = before, after


def _non_finite(array: _Array) -> int:
    return np.count_nonzero(~np.isfinite(array)) if array.dtype.kind in "fc" else 0


def _psnr(before: _Array, after: _Array) -> float:
    """The peak signal-to-noise ratio in decibels, over all channels."""
    a, b, squares = before.reshape(-1), after.reshape(-1), 0
    for start in range(0, a.size, _CHUNK):
        error = a[start : start + _CHUNK].astype(np.int64) - b[start : start + _CHUNK]
        squares += int(error @ error)
    peak = int(np.iinfo(before.dtype).max)
    return 10 * math.log10(peak**2 * a.size / squares) if squares else math.inf


def glimpse_of(array: _Array) -> Glimpse:
    flat = _flat(array)
    positions = np.flatnonzero(flat)[: _native.GLIMPSE_NUMBERS]
    numbers = dict(zip(positions.tolist(), flat[positions].tolist(), strict=True))
    return Glimpse(flat.dtype.name, flat.size, 0, numbers)


def _flat(array: _Array) -> _Array:
    wider = "float32" if array.dtype.kind == "f" else "int64"
    dtype = array.dtype.name if array.dtype.name in _NATIVE else wider
    return np.require(array, dtype, ["C", "A"]).reshape(-1)
