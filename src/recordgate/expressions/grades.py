"""How well a condition is met, in each of many records. `and` takes the worse, `or` the better."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from recordgate.expressions.lists import Array, Lists, Mask, offsets_of, pair_up

# From worst to best. A check fails on FALSE and UNKNOWN, and `show --where` matches only TRUE.
FALSE = 0
UNKNOWN = 1  # The values give no answer, as for an index past the end of a list.
SKIPPED = 2  # A feature is absent or cannot be read, and nothing else decides the result.
EMPTY = 3  # A list is empty, so nothing was compared.
TRUE = 4


@dataclass(slots=True)
class Grades:
    """`each` has a grade for each value. A record with no value has the grade in `if_empty`.

    A record in `unsized` lacks the list, so its `if_empty` pairs with any number of values.
    """

    each: Lists
    if_empty: Array
    unsized: Mask | None = None

    @staticmethod
    def single(grades: Array) -> Grades:
        return Grades(Lists(grades), grades)

    @staticmethod
    def of(x: Lists, wanted: bool, if_empty: int) -> Grades:
        """TRUE where a value's truth is the one wanted."""
        grades = (x.truth if wanted else ~x.truth).view(np.uint8) * np.uint8(TRUE)
        if x.unknown is not None:
            grades[x.unknown] = UNKNOWN
        if x.offsets is None:
            return Grades.single(grades)
        return Grades(Lists(grades, x.offsets), np.full(len(x.offsets) - 1, if_empty, np.uint8))

    def truth(self, wanted: bool) -> Lists:
        """The reverse of `of`."""
        grades, offsets = self.each.values, self.each.offsets
        unknown = grades == UNKNOWN
        return Lists(
            grades == (TRUE if wanted else FALSE), offsets, unknown if unknown.any() else None
        )

    def among(self, graded: Mask) -> Grades:
        """These are of the records in `graded`. Adds the other records, as SKIPPED."""
        if_empty = np.full(len(graded), SKIPPED, np.uint8)
        if_empty[graded] = self.if_empty
        if self.each.offsets is None:
            return Grades.single(if_empty)
        lengths = np.zeros(len(graded), np.int64)
        lengths[graded] = self.each.lengths
        return Grades(Lists(self.each.values, offsets_of(lengths)), if_empty, ~graded)

    def by_record(self, choose: np.ufunc) -> Array:
        """Each record's worst grade with np.minimum, or its best with np.maximum."""
        grades, offsets = self.each.values, self.each.offsets
        if offsets is None or not len(grades):
            return self.if_empty
        filled, chosen = offsets[1:] > offsets[:-1], self.if_empty.copy()
        are_alike = grades.min() == grades.max()
        chosen[filled] = grades[0] if are_alike else choose.reduceat(grades, offsets[:-1][filled])
        return chosen

    def joined(self, choose: np.ufunc, other: Grades) -> tuple[Grades, Mask | None]:
        """Chooses value by value. Also gives the records whose lists differ in length."""
        if self.each.offsets is None and other.each.offsets is None:
            return Grades.single(choose(self.if_empty, other.if_empty)), None
        (a, b), unequal = pair_up([self._sized_as(other), other._sized_as(self)])
        masks = [x.unsized for x in (self, other) if x.each.offsets is not None]
        first, last = masks[0], masks[-1]
        unsized = None if first is None or last is None else first & last
        each = Lists(choose(a.values, b.values), a.offsets)
        return Grades(each, choose(self.if_empty, other.if_empty), unsized), unequal

    def _sized_as(self, other: Grades) -> Lists:
        if self.unsized is None or other.each.offsets is None:
            return self.each
        lengths = np.where(self.unsized, other.each.lengths, self.each.lengths)
        grades = np.repeat(self.if_empty, lengths)
        grades[np.repeat(~self.unsized, lengths)] = self.each.values
        return Lists(grades, offsets_of(lengths))
