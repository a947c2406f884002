"""Remembers which records a budget has counted, so that it counts each only once."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from recordgate.contract.budgets import Overlaps
from recordgate.contract.model import Budget
from recordgate.report.parts import Part
from recordgate.report.tally import Tally

_FROM_THE_JOIN = {"duplicate-id", "duplicate-record", "leaked-record"}


def is_shared(budget: Budget) -> bool:
    """Whether it has a limit, and one record may have several findings under it."""
    is_one_feature = len(budget.features) == 1 and not re.search(r"[*?\[]", budget.features[0])
    is_one_finding = is_one_feature or budget.codes[0] in _FROM_THE_JOIN
    is_by_check = "check-failed" in budget.codes  # A check with `each` has a finding a feature.
    return budget.has_limit and (len(budget.codes) > 1 or is_by_check or not is_one_finding)


def share_with_the_join(budgets: Sequence[Budget]) -> bool:
    """Whether a record may have a finding of the join, and another, under one budget."""
    return any(is_shared(b) and not _FROM_THE_JOIN.isdisjoint(b.codes) for b in budgets)


@dataclass
class Charges(Part):
    """Of one shard: a bit for each record and budget."""

    split: str | None = None
    first: int = 0  # The index of the record that has the first bit.
    bits: dict[Budget, bytearray] = field(default_factory=dict)
    extra: Counter[Budget] = field(default_factory=Counter)  # Findings beyond a record's first.

    def add(self, budget: Budget, index: int) -> None:
        bits = self.bits.setdefault(budget, bytearray())
        byte, bit = divmod(index - self.first, 8)
        bits += bytes(max(0, byte + 1 - len(bits)))
        self.extra[budget] += bits[byte] >> bit & 1
        bits[byte] |= 1 << bit

    def merge(self, other: Part) -> None:
        """`other` is about other records of the same shard."""
        assert isinstance(other, Charges)
        self.split, self.first = other.split, other.first
        for budget, theirs in other.bits.items():
            ours = self.bits.get(budget, b"")
            both = int.from_bytes(ours, "little") | int.from_bytes(theirs, "little")
            self.bits[budget] = bytearray(both.to_bytes(max(len(ours), len(theirs)), "little"))

    def add_overlaps(self, tally: Tally) -> None:
        tally[Overlaps].extra.update({(b, self.split): n for b, n in self.extra.items() if n})
