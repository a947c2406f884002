"""Operations on each record's list as a whole."""

import numpy as np

from recordgate import _native
from recordgate.expressions import elementwise
from recordgate.expressions.elementwise import INT64_END, magnitude, narrowed
from recordgate.expressions.lists import Array, Lists, Mask, either, with_equal_bits
from recordgate.expressions.strings import numbered
from recordgate.expressions.typing import FLOAT

_FAR = 1 << 62  # Past the end of any list, with room to add its length.


def _reduce(operation: np.ufunc, values: Array, bounds: Array) -> Array:
    """An empty list gives 0."""
    filled = bounds[1:] > bounds[:-1]
    if filled.all() and len(values):
        return np.asarray(operation.reduceat(values, bounds[:-1]))
    result = np.zeros(len(filled), values.dtype)
    if len(values):
        result[filled] = operation.reduceat(values, bounds[:-1][filled])
    return result


def _unknown(x: Lists) -> Mask | None:
    return None if x.unknown is None else x.any_in_record(x.unknown)


def _totals(x: Lists) -> Array:
    """Floats add up as doubles, and integers exactly."""
    dtype: type = np.float64
    if x.type != FLOAT:
        dtype = np.int64 if magnitude(x.values) * len(x.values) < INT64_END else object
    return _reduce(np.add, x.values.astype(dtype, copy=False), x.bounds)


def total(x: Lists) -> Lists:
    values, overflows = narrowed(_totals(x))
    values = values.astype(x.values.dtype) if x.type == FLOAT else values
    return Lists(values, None, either(_unknown(x), overflows), is_literal=x.is_literal)


def mean(x: Lists) -> Lists:
    values = _totals(x).astype(np.float64) / x.lengths
    values = values.astype(x.values.dtype) if x.type == FLOAT else values
    return Lists(values, None, either(_unknown(x), x.lengths == 0), is_literal=x.is_literal)


def extreme(operation: np.ufunc, x: Lists) -> Lists:
    values = _reduce(operation, x.values, x.bounds)
    return Lists(values, None, either(_unknown(x), x.lengths == 0), is_literal=x.is_literal)


def differences(x: Lists) -> Lists:
    starts, lengths = x.bounds[:-1], (x.lengths - 1).clip(min=0)
    return elementwise.arithmetic("-", x.runs(starts + 1, lengths), x.runs(starts, lengths))


def distinct(x: Lists) -> Lists:
    """All NaNs count as one value."""
    values = numbered([x.strings])[0][x.values] if x.strings else x.values
    if values.dtype == object:
        values = np.unique(values, return_inverse=True)[1]
    if x.type == FLOAT:
        values = with_equal_bits(values).astype(np.float64).view(np.int64)
    arrays = (np.ascontiguousarray(array, np.int64) for array in (values, x.bounds))
    return Lists(np.frombuffer(_native.count_distinct(*arrays), np.int64), None, _unknown(x))


def _positions(integers: Array) -> Array:
    wide = integers if integers.dtype == object else integers.astype(np.int64, copy=False)
    return np.asarray(np.clip(wide, -_FAR, _FAR)).astype(np.int64, copy=False)


def index(x: Lists, at: Lists) -> Lists:
    """The result is laid out as `at` is."""
    starts, lengths, positions = x.bounds[:-1], x.lengths, _positions(at.values)
    if at.offsets is not None:
        starts, lengths = np.repeat(starts, at.lengths), np.repeat(lengths, at.lengths)
    positions = np.where(positions < 0, positions + lengths, positions)
    absent = (positions < 0) | (positions >= lengths)
    return x.pick(starts + positions, at.offsets, either(absent, at.unknown))


def sliced(x: Lists, *bounds: Lists | None) -> tuple[Lists, Mask]:
    """Also gives the records in which a bound is not one known number, or the step is 0."""
    lengths = x.lengths
    invalid = np.zeros(len(lengths), bool)
    numbers: list[Array | None] = []
    for bound in bounds:
        if bound is not None:
            bound = bound.pick(bound.bounds[:-1], None, bound.lengths != 1)
            invalid |= bound.any_in_record(bound.unknown)
        numbers.append(None if bound is None else _positions(bound.values))
    start, stop, step = numbers
    step = np.ones(len(lengths), np.int64) if step is None else step
    invalid |= step == 0
    step, is_back = np.where(step == 0, 1, step), step < 0
    lowest, highest = np.where(is_back, -1, 0), np.where(is_back, lengths - 1, lengths)

    def clamp(given: Array | None, usual: Array) -> Array:
        if given is None:
            return usual
        return np.where(given < 0, np.maximum(given + lengths, lowest), np.minimum(given, highest))

    start = clamp(start, np.where(is_back, highest, lowest))
    stop = clamp(stop, np.where(is_back, lowest, highest))
    counts = np.where(invalid, 0, -((start - stop) // step)).clip(min=0)
    return x.runs(x.bounds[:-1] + start, counts, step), invalid
