"""Remembers which records a budget has counted, so that it counts each only once."""

import re
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from recordgate.contract.budgets import Overlaps
from recordgate.contract.model import Budget, Contract
from recordgate.report.parts import Part
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Fault
from recordgate.validation.slicing import Members, Slice, Sliced

_FROM_THE_JOIN = {"duplicate-id", "duplicate-record", "leaked-record"}


def tracked_budgets(contract: Contract) -> set[Budget]:
    """Those for which it matters which records have their findings."""
    has_distincts = bool(contract.distincts or contract.defaults)
    return {
        budget
        for budget in contract.budgets
        if _is_shared(budget, has_distincts)
        or (contract.slices and budget.max_fraction is not None)
    }


def _is_shared(budget: Budget, has_distincts: bool) -> bool:
    """Whether it has a limit, and one record may have several findings under it."""
    is_one_feature = len(budget.features) == 1 and not re.search(r"[*?\[]", budget.features[0])
    is_one_finding = is_one_feature or (budget.codes[0] in _FROM_THE_JOIN and not has_distincts)
    is_by_check = "check-failed" in budget.codes  # A check with `each` has a finding a feature.
    return budget.has_limit and (len(budget.codes) > 1 or is_by_check or not is_one_finding)


def share_with_the_join(contract: Contract) -> bool:
    """Whether a tracked budget covers a finding of the join."""
    return any(not _FROM_THE_JOIN.isdisjoint(b.codes) for b in tracked_budgets(contract))


@dataclass
class Charges(Part):
    """Of one shard: a bit for each record and budget."""

    split: str | None = None
    first: int = 0  # The index of the record that has the first bit.
    file: str | None = None
    is_sliced: bool = False
    bits: dict[Budget, bytearray] = field(default_factory=dict)
    extra: Counter[Budget] = field(default_factory=Counter)  # Findings beyond a record's first.
    # For slices: the indexes of each fault's records; and by budget, of those in `extra`.
    listed: dict[Fault | Budget, "array[int]"] = field(default_factory=dict)
    members: list[Members] = field(default_factory=list)

    def add(self, budget: Budget, index: int, fault: Fault) -> None:
        bits = self.bits.setdefault(budget, bytearray())
        byte, bit = divmod(index - self.first, 8)
        bits += bytes(max(0, byte + 1 - len(bits)))
        self.extra[budget] += (is_extra := bits[byte] >> bit & 1)
        if self.is_sliced and budget.max_fraction is not None:
            for key in (fault, budget) if is_extra else (fault,):
                self.listed.setdefault(key, array("Q")).append(index)
        bits[byte] |= 1 << bit

    def merge(self, other: Part) -> None:
        """`other` is about other records of the same shard."""
        assert isinstance(other, Charges)
        self.split, self.first = other.split, other.first
        self.file, self.is_sliced = other.file, other.is_sliced
        self.members += other.members
        for budget, theirs in other.bits.items():
            ours = self.bits.get(budget, b"")
            both = int.from_bytes(ours, "little") | int.from_bytes(theirs, "little")
            self.bits[budget] = bytearray(both.to_bytes(max(len(ours), len(theirs)), "little"))

    def add_overlaps(self, tally: Tally) -> None:
        tally[Overlaps].extra.update({(b, self.split): n for b, n in self.extra.items() if n})
        for by, values, numbers in self.members:
            slices: dict[str, Slice] = defaultdict(Slice)
            for key, indexes in self.listed.items():
                for index in sorted(indexes):
                    if (at := index - self.first) < len(numbers) and numbers[at]:
                        own = slices[values[numbers[at]]]
                        own.charged[key] += 1
                        if self.file and own.charged[key] <= MAX_SAMPLES:
                            own.first.setdefault(key, []).append((self.file, index))
            tally[Sliced].add(by, self.split, slices)
        self.listed = {}
