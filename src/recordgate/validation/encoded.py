"""Decodes images, sounds and tensors, and applies a feature's rules to the result."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate import _native
from recordgate.codecs import Undecodable, decode
from recordgate.codecs.channels import with_channels
from recordgate.contract.model import Rule
from recordgate.contract.rules import as_integer
from recordgate.expressions.images import Images
from recordgate.report import wording
from recordgate.report.words import plural
from recordgate.validation.rules import native_bound

_DTYPES_BY_SIZE = {1: "uint8", 2: "float16 or uint16", 4: "float32 or int32", 8: "float64 or int64"}


def faults(
    rule: Rule,
    value: bytes,
    stated: Sequence[int] | None,
    max_pixels: int,
    images: Images | None = None,
) -> Iterator[tuple[str, str]]:
    """The code and detail of each rule that one value breaks. `stated` is its `shape_from`.

    `images` is told of an image that decodes.
    """
    assert rule.encoding
    try:
        array = decode(value, rule.encoding, rule.dtype, max_pixels)
        if images is not None and rule.is_image:
            images.remember(value, array)
        elif images is not None and images.keeps_grey and rule.encoding == "ANY_IMAGE":
            images.grey(value, array)
        if rule.channels:
            array = with_channels(value, array, rule.channels)
    except Undecodable as error:
        yield "undecodable", str(error)
        return
    if rule.is_image and rule.dtype not in (None, array.dtype.name):
        yield "wrong-kind", f"expected {rule.dtype} pixels, found {array.dtype.name}"
    if stated is not None and (min(stated, default=0) < 0 or not _fits(array, stated, rule)):
        yield (
            "wrong-shape",
            f"{rule.shape_from} says {_misfit(array, stated, rule, open_ended=False)}",
        )
    elif rule.shape and not _fits(array, rule.shape, rule):
        yield "wrong-shape", f"expected {_misfit(array, rule.shape, rule, open_ended=True)}"
    elif rule.encoding == "RAW" and rule.shape and not (stated is None or _is(stated, rule.shape)):
        yield "wrong-shape", wording.two_shapes(str(rule.shape_from), rule.shape, stated)
    if rule.finite or rule.is_bounded:
        yield from _value_faults(rule, array)
    if rule.allowed:
        yield from _not_allowed(rule, array)


def elements(rule: Rule, values: Sequence[bytes], max_pixels: int) -> list[NDArray[Any]]:
    """The numbers of each tensor that decodes, as the scanner takes them."""
    arrays = []
    for value in values:
        with suppress(Undecodable):
            arrays.append(decode(value, rule.encoding or "", rule.dtype, max_pixels))
    return [_widened(array) for array in arrays if array.dtype.kind != "O"]


def _not_allowed(rule: Rule, array: NDArray[Any]) -> Iterator[tuple[str, str]]:
    if array.dtype.kind in "fc":
        yield "wrong-kind", "the tensor's elements are floats, so `allowed` cannot apply"
        return
    if array.dtype.kind == "O":
        is_allowed = np.array([item in _strings(rule.allowed) for item in array.flat], bool)
    else:
        array = array.astype(np.uint8) if array.dtype == bool else array
        is_allowed = np.isin(array, _integers(rule.allowed, array.dtype))
    if not is_allowed.all():
        where, found = _element(array, int(is_allowed.argmin()))
        yield "not-allowed", f"{where} is {wording.value(found)}, which is not allowed"


@lru_cache(maxsize=256)
def _strings(allowed: frozenset[str]) -> frozenset[bytes]:
    return frozenset(item.encode() for item in allowed)


@lru_cache(maxsize=256)
def _integers(allowed: frozenset[str], dtype: Any) -> NDArray[Any]:
    limits = np.iinfo(dtype)
    numbers = (as_integer(item, unsigned=limits.min == 0) for item in allowed)
    return np.array([n for n in numbers if n is not None and limits.min <= n <= limits.max], dtype)


def _misfit(array: NDArray[Any], shape: Sequence[int], rule: Rule, *, open_ended: bool) -> str:
    """The shape wanted, and what was found. With `open_ended`, -1 stands for any size."""
    wanted = wording.shape(shape)
    if rule.encoding != "RAW":
        return f"{wanted}, found {wording.shape(array.shape)}"
    count = plural(math.prod(extent for extent in shape if extent >= 0), "element")
    if min(shape, default=0) >= 0:
        wanted += f" ({count})"
    elif open_ended:
        wanted += f" (a multiple of {count})"
    found = f"{wanted}, found {plural(array.size, 'element')}"
    elements = math.prod(shape) if min(shape, default=0) >= 0 else 0
    if elements and array.nbytes % elements == 0 and array.nbytes // elements in _DTYPES_BY_SIZE:
        others = _DTYPES_BY_SIZE[array.nbytes // elements]
        found += f" of {rule.dtype}; the {array.nbytes:,} bytes would fit the dtype {others}"
    return found


def _fits(array: NDArray[Any], shape: Sequence[int], rule: Rule) -> bool:
    if rule.encoding == "RAW":
        known = math.prod(extent for extent in shape if extent >= 0)
        return array.size % known == 0 if -1 in shape and known else array.size == known
    # A GIF has its frames before its height. They count if the rule says how it is decoded.
    one_frame = rule.is_image and len(shape) == 3 and rule.channels is None
    return _is(array.shape[-3:] if one_frame else array.shape, shape)


def _is(found: Sequence[int], shape: Sequence[int]) -> bool:
    return len(found) == len(shape) and all(b in (a, -1) for a, b in zip(found, shape, strict=True))


def _value_faults(rule: Rule, array: NDArray[Any]) -> Iterator[tuple[str, str]]:
    bounded = rule.is_bounded
    if array.dtype.kind == "O" or (array.dtype.kind == "c" and bounded):
        yield "wrong-kind", "the tensor's elements are not real numbers, so the rules cannot apply"
        return
    if rule.finite and array.dtype.kind in "fc":
        numbers = _widened(array)
        if (at := _native.first_non_finite(numbers)) < numbers.size:
            where, found = _element(array, at * array.size // numbers.size)
            text = str(found) if isinstance(found, complex) else wording.number(found)
            yield "non-finite", f"{where} is {text}"
    if not bounded or array.size == 0:
        return
    least = -math.inf if rule.min is None else rule.min
    most = math.inf if rule.max is None else rule.max
    # Of integers, only the extremes are widened, so an image does not grow eightfold.
    places = None if array.dtype.kind == "f" else [int(array.argmin()), int(array.argmax())]
    numbers = _widened(array if places is None else array.flat[places])
    is_unsigned = array.dtype.kind == "u"
    bounds = native_bound(least), native_bound(most)
    at = _native.first_outside(numbers, *bounds, is_unsigned, rule.finite is not None)
    if at < numbers.size:
        element = _element(array, at if places is None else places[at])
        yield "out-of-range", wording.outside(*element, least, most)


def _widened(array: NDArray[Any]) -> NDArray[Any]:
    """Flat, and of a type that the scanner takes. A complex number becomes two real ones."""
    flat = np.ascontiguousarray(array).reshape(-1)
    if flat.dtype.kind == "c":
        flat = flat.view(flat.real.dtype)
    if flat.dtype.kind != "f":
        return flat.astype(np.int64)
    wide = np.float64 if flat.itemsize == 8 else np.float32
    return np.require(flat, wide, "A").view(wide)  # The view drops a stated byte order.


def _element(array: NDArray[Any], index: int) -> tuple[str, Any]:
    position = map(int, np.unravel_index(index, array.shape))
    return f"element {wording.shape(position)}", array.item(index)
