"""The value of an expression in each of many records."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.expressions.parsing import Literal
from recordgate.expressions.strings import Strings
from recordgate.expressions.typing import FLOAT, INTEGER, TEXT

Array = NDArray[Any]
Mask = NDArray[np.bool_]


@dataclass(slots=True)
class Lists:
    """Record `i` has the values from `offsets[i]` up to `offsets[i + 1]`.

    With no `offsets` it has the single value `values[i]`, which pairs with any number of others.
    Integers are bool, int64 or, if that cannot hold them, Python's own. Text is positions in
    `strings`. Where a value is unknown, `values` holds any that is valid.
    """

    values: Array
    offsets: Array | None = None
    unknown: Mask | None = None
    strings: Strings | None = None
    is_literal: bool = False  # It is rounded to float32 beside float32 values.

    @staticmethod
    def of_literals(items: Sequence[Literal]) -> Lists:
        """As if each item were a record's single value."""
        texts = [item for item in items if isinstance(item, bytes)]
        if texts:
            return Lists(np.arange(len(texts)), strings=Strings.of(texts), is_literal=True)
        if any(isinstance(item, float) for item in items):
            return Lists(np.array(items, np.float64), is_literal=True)
        is_wide = any(int(item) >= 1 << 63 for item in items)
        return Lists(np.array(items, object if is_wide else np.int64), is_literal=True)

    @property
    def type(self) -> str:
        return TEXT if self.strings else FLOAT if self.values.dtype.kind == "f" else INTEGER

    @property
    def bounds(self) -> Array:
        """`offsets`, also for single values."""
        return np.arange(len(self.values) + 1) if self.offsets is None else self.offsets

    @property
    def lengths(self) -> Array:
        return np.diff(self.bounds)

    @property
    def truth(self) -> Mask:
        """As in Python: a value is true unless it is 0 or empty."""
        values = self.strings.sizes[self.values] if self.strings else self.values
        return values.astype(bool, copy=False)

    def pick(self, positions: Array, offsets: Array | None, unknown: Mask | None = None) -> Lists:
        """The values at these positions, as other lists. An `unknown` position may be anything."""
        if unknown is not None and unknown.any():
            if not len(self.values):
                blank = Strings.of([b""]) if self.strings else None
                return Lists(np.zeros(len(positions), self.values.dtype), offsets, unknown, blank)
            positions = np.where(unknown, 0, positions)
        unknown = either(unknown, None if self.unknown is None else self.unknown[positions])
        return Lists(self.values[positions], offsets, unknown, self.strings, self.is_literal)

    def runs(self, starts: Array, lengths: Array, steps: Array | None = None) -> Lists:
        """For each start, a list of so many values from there."""
        offsets = offsets_of(lengths)
        within = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
        if steps is not None:
            within *= np.repeat(steps, lengths)
        return self.pick(np.repeat(starts, lengths) + within, offsets)

    def of_records(self, rows: Array) -> Lists:
        if self.offsets is None:
            return self.pick(rows, None)
        return self.runs(self.offsets[rows], self.offsets[rows + 1] - self.offsets[rows])

    def paired_with(self, offsets: Array) -> Lists:
        """Each record's single value, once for each value of these lists."""
        if self.values.strides == (0,) and len(self.values) and self.unknown is None:
            values = repeated(self.values[:1], offsets[-1])  # One literal, never copied.
            return Lists(values, offsets, None, self.strings, self.is_literal)
        return self.pick(np.repeat(np.arange(len(self.values)), np.diff(offsets)), offsets)

    def any_in_record(self, mask: Mask | None) -> Mask:
        """`mask` is about the values."""
        if mask is not None and self.offsets is None:
            return mask
        found = np.zeros(len(self.values) if self.offsets is None else len(self.offsets) - 1, bool)
        if mask is None or self.offsets is None or not mask.any():
            return found
        filled = self.offsets[1:] > self.offsets[:-1]
        found[filled] = np.logical_or.reduceat(mask, self.offsets[:-1][filled])
        return found


def with_gaps(x: Lists, rows: Array, gaps: Lists) -> Lists:
    """The lists with '' or 0 at the positions `gaps`, which has a list for each of `rows`."""
    lengths = x.lengths
    lengths[rows] += gaps.lengths
    offsets = offsets_of(lengths)
    is_value = np.ones(offsets[-1], bool)
    if gaps.values.dtype.kind == "i":
        at = np.repeat(offsets[rows], gaps.lengths) + gaps.values
        is_value[at[(at >= 0) & (at < len(is_value))]] = False
    if np.count_nonzero(is_value) != len(
        x.values
    ):  # A feature only has the name of such positions.
        return x
    strings = x.strings and Strings(x.strings.data, np.append(x.strings.ends, x.strings.ends[-1]))
    values = np.full(len(is_value), len(strings.ends) - 2 if strings else 0, x.values.dtype)
    values[is_value] = x.values
    return Lists(values, offsets, strings=strings)


def repeated(one: Array, count: int) -> Array:
    """An array of one value, seen so many times. It is np.broadcast_to, and far quicker."""
    if one.dtype == object:
        return np.broadcast_to(one, count)
    return np.ndarray((count,), one.dtype, one.tobytes(), strides=(0,))


def with_equal_bits(floats: Array) -> Array:
    """Equal numbers get equal bits: every NaN is one NaN, and -0 is 0."""
    return np.where(np.isnan(floats), np.nan, floats + 0)


def offsets_of(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def either(*masks: Mask | None) -> Mask | None:
    """None stands for a mask that is all false."""
    result = None
    for mask in masks:
        if mask is not None:
            result = mask if result is None else result | mask
    return result


def pair_up(operands: Sequence[Lists]) -> tuple[list[Lists], Mask | None]:
    """The operands in one layout, and the records whose lengths differ, which lose their values."""
    layouts = [operand.offsets for operand in operands if operand.offsets is not None]
    if not layouts:
        return list(operands), None
    offsets, unequal = layouts[0], None
    others = [o for o in layouts[1:] if o is not offsets and not np.array_equal(o, offsets)]
    if others:
        lengths = np.diff(offsets)
        unequal = np.any([np.diff(other) != lengths for other in others], axis=0)
        lengths[unequal] = 0
        offsets = offsets_of(lengths)
        operands = [x if x.offsets is None else x.runs(x.offsets[:-1], lengths) for x in operands]
    return [x.paired_with(offsets) if x.offsets is None else x for x in operands], unequal
