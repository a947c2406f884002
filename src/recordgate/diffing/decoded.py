"""Compares encoded values by what they decode to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate import _native
from recordgate.contract.model import Rule
from recordgate.records import wording
from recordgate.records.encodings import Undecodable, decode, image_format
from recordgate.records.encodings.tensors import declared_dtype

_Array = NDArray[Any]
# What the scanner measures; anything else is widened to one of these, without loss.
_NATIVE = {"uint8", "uint16", "uint64", "int64", "float32", "float64"}


@dataclass
class Mismatch(Exception):
    """The two sides cannot be compared element by element."""

    code: str
    detail: str
    side: str = "candidate"


class DecodedComparison:
    """One feature of one pair. Elements are counted over all of its values."""

    def __init__(self, rule: Rule, tolerance: _native.Tolerance, max_pixels: int) -> None:
        self.measure = _native.Measure()
        self.arrays: tuple[_Array, _Array] | None = None  # The value with the largest error.
        self._rule, self._tolerance, self._max_pixels = rule, tolerance, max_pixels
        self._worst: tuple[str, Any, Any] | None = None

    @property
    def detail(self) -> str:
        assert self._worst
        return wording.changed(self.measure.differing, self.measure.elements, *self._worst)

    def run(self, control: Sequence[bytes], candidate: Sequence[bytes]) -> Iterator[None]:
        """Yields after each value. Raises Mismatch."""
        for number, (before, after) in enumerate(zip(control, candidate, strict=True)):
            of = f" of value {number}" if len(control) > 1 else ""
            images = {image_format(before), image_format(after)} <= {"PNG", "JPEG"}
            encoding = self._rule.encoding
            if self._rule.is_image or (images and not encoding):
                encoding = "IMAGE"  # Which format it is, is for `validate` to say.
            if encoding is None:
                self._add_strings([before], [after], f"{number}")
            elif before == after:
                self._add_equal(before, encoding)
            else:
                arrays = self._decode(before, encoding, "control"), self._decode(after, encoding)
                if encoding == "TENSOR_PROTO":
                    types = declared_dtype(before), declared_dtype(after)
                else:
                    types = arrays[0].dtype.name, arrays[1].dtype.name
                if types[0] != types[1]:
                    raise Mismatch("kind-differs", "decoded {} became {}".format(*types))
                self._add_arrays(*arrays, of)
            yield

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

    def _add_arrays(self, before: _Array, after: _Array, of: str) -> None:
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
        measure.add(_flat(before), _flat(after), self._tolerance)
        if measure.max_abs > largest:
            position = map(int, np.unravel_index(measure.worst - start, before.shape))
            self._worst = (f"{wording.shape(position)}{of}", *measure.worst_values)
            self.arrays = before, after


def _flat(array: _Array) -> _Array:
    wider = "float32" if array.dtype.kind == "f" else "int64"
    dtype = array.dtype.name if array.dtype.name in _NATIVE else wider
    return np.require(array, dtype, ["C", "A"]).reshape(-1)
