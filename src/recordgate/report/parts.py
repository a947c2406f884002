"""The base class of what a job counts besides findings. Each Part is defined where it is used."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from recordgate.report.model import Report
from recordgate.report.words import listing

Key = TypeVar("Key", bound=Hashable)
_MOST_NAMES = 5


class Part:
    """A dataclass whose fields all have defaults. `tally[ThePart]` gives a tally's own."""

    def merge(self, other: Part) -> None:
        """Integers and Counters add up, and sets and dicts unite.

        An override must give the same result in any order and grouping, and leave `other` as it is.
        """
        for name, theirs in vars(other).items():
            ours = getattr(self, name)
            if isinstance(ours, int):
                setattr(self, name, ours + theirs)
            else:
                ours.update(theirs)

    def amend(self, report: Report) -> Report:
        """Adds to a tally's report what this part knows, such as a note with its counts."""
        return report


@dataclass
class Totals(Part):
    records: int = 0
    files: int = 0
    passed_over: int = 0


class NamedCounts(Generic[Key]):
    """Counts things by key, and keeps the first few names in sorted order, for a note to quote."""

    def __init__(self) -> None:
        self.counts: Counter[Key] = Counter()
        self.names: dict[Key, list[str]] = {}

    def add(self, key: Key, *names: str, count: int | None = None) -> None:
        self.counts[key] += len(names) if count is None else count
        self.names[key] = sorted({*self.names.get(key, ()), *names})[:_MOST_NAMES]

    def update(self, other: NamedCounts[Key]) -> None:
        for key, names in other.names.items():
            self.add(key, *names, count=other.counts[key])

    def listing(self, key: Key) -> str:
        return listing(self.names[key], self.counts[key])
