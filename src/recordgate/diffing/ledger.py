"""Tells a diff's budgets which findings share a pair, and which records and values they excuse."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from recordgate import _native
from recordgate.contract.budgets import Overlaps, budget_for
from recordgate.contract.model import Budget
from recordgate.diffing.digests import Marks
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Fault


def _has_limit(budget: Budget) -> bool:
    return budget.max_count is not None or budget.max_fraction is not None


def _fault(id: Sequence[str], code: str, feature: str | None) -> Fault:
    """The join does not know the id's name."""
    return code, ",".join(id) if code == "duplicate-id" else feature


def _limiting(
    budgets: Sequence[Budget], id: Sequence[str], code: str, feature: str | None
) -> int | None:
    """The number of the budget that limits this finding, if one does."""
    budget = budget_for(budgets, *_fault(id, code, feature))
    return budgets.index(budget) if budget and _has_limit(budget) else None


@dataclass
class Accounts(Part):
    """A split is given by its name, or from a join by its number."""

    # By the budget's number: how many findings there are beyond each record's first.
    extra: Counter[tuple[int, str | int | None]] = field(default_factory=Counter)
    marks: Counter[tuple[Fault, str | int | None]] = field(default_factory=Counter)

    def settle(
        self, tally: Tally, budgets: Sequence[Budget], splits: Mapping[int, str | None]
    ) -> None:
        """Fills the tally's Overlaps and Marks."""

        def named(split: str | int | None) -> str | None:
            return splits[split] if isinstance(split, int) else split

        for (number, split), extra in self.extra.items():
            tally[Overlaps].extra[budgets[number], named(split)] += extra
        for (fault, split), marks in self.marks.items():
            tally[Marks].sums[fault, named(split)] += marks


class Ledger:
    """For one step of a diff. `native` is None if no budget has a limit or needs a digest."""

    def __init__(
        self,
        budgets: Sequence[Budget],
        id: Sequence[str],
        group: Sequence[str],
        *,
        takes_marks: bool,
    ) -> None:
        self._id, self._takes_marks = id, takes_marks
        self._limiting = cache(partial(_limiting, budgets, id))
        is_needed = takes_marks or any(map(_has_limit, budgets))
        self.native = (
            _native.Ledger(self._limiting, [*id, *group], takes_marks) if is_needed else None
        )

    def add_decoded(
        self, tally: Tally, split: str | None, fault: Fault, mark: int, counted: set[int]
    ) -> None:
        """For a finding that Python made. `counted` has the budgets that its pair is under."""
        if self._takes_marks:
            tally[Accounts].marks[fault, split] += mark
        if (number := self._limiting(*fault)) is not None:
            tally[Accounts].extra[number, split] += number in counted
            counted.add(number)

    def close(self, tally: Tally, split: str | None = None, *, of_join: bool = False) -> None:
        """Adds what the scanner found in this split, or a join in any, to `tally`."""
        if self.native is None:
            return
        for (budget, number), extra in self.native.extra.items():
            tally[Accounts].extra[budget, number if of_join else split] += extra
        for code, feature, number, marks in self.native.marks():
            fault = _fault(self._id, code, feature)
            tally[Accounts].marks[fault, number if of_join else split] += marks
