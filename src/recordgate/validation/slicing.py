"""Holds each slice to the rules about shares: `min_presence`, and a budget's `max_fraction`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from recordgate import _native
from recordgate.contract.budgets import Overlaps, apply_budgets
from recordgate.contract.model import Budget, Contract, Rule
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.parts import Part
from recordgate.report.slices import with_slices
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Fault, Sample
from recordgate.report.words import plural, quote
from recordgate.validation.census import add_low_presence

_FEWEST_RECORDS = 100
MAX_SLICES = 100  # As in native/slicer.h.
ONE_VALUE = "Slice by a feature that has one value in each record, and 100 values at most."


@dataclass
class Slice:
    records: int = 0
    held: Counter[tuple[str, bool]] = field(default_factory=Counter)  # By name, and if a list.
    # The records with each fault; and by budget, the findings beyond each record's first.
    charged: Counter[Fault | Budget] = field(default_factory=Counter)
    first: dict[Fault | Budget, list[tuple[str, int]]] = field(default_factory=dict)  # Places.

    def merge(self, other: "Slice") -> None:
        self.records += other.records
        self.held.update(other.held)
        self.charged.update(other.charged)
        for fault, places in other.first.items():
            self.first[fault] = sorted([*self.first.get(fault, ()), *places])[:MAX_SAMPLES]


@dataclass
class Sliced(Part):
    """By feature and split, and then by value. None if there are too many values."""

    slices: dict[tuple[str, str | None], dict[str, Slice] | None] = field(default_factory=dict)

    def add(self, by: str, split: str | None, slices: Mapping[str, Slice] | None) -> None:
        ours = self.slices.setdefault((by, split), {})
        if ours is None or slices is None or len({*ours, *slices}) > MAX_SLICES:
            self.slices[by, split] = None
            return
        for value, theirs in slices.items():
            ours.setdefault(value, Slice()).merge(theirs)

    def merge(self, other: Part) -> None:
        assert isinstance(other, Sliced)
        for (by, split), slices in other.slices.items():
            self.add(by, split, slices)


class Members(NamedTuple):
    """Which slice each record of a shard is in, as far as one thread has read it."""

    by: str
    values: list[str]  # By number. 0 is no slice.
    numbers: bytes  # By the record's position.


def value_text(value: bytes) -> str:
    return value.decode("utf-8", "backslashreplace")


def _counted(contract: Contract) -> dict[tuple[str, bool], Rule]:
    lists = (False, contract.features), (True, contract.feature_lists)
    return {(r.name, is_list): r for is_list, own in lists for r in own.values() if r.min_presence}


def slicer_for(scan: _native.Scan, contract: Contract, first: int) -> _native.Slicer:
    has_shares = any(budget.max_fraction is not None for budget in contract.budgets)
    counted = list(_counted(contract))
    return _native.Slicer(scan, contract.slices, counted, first if has_shares else None)


def add_slices(
    tally: Tally, slicer: _native.Slicer, contract: Contract, split: str | None
) -> list[Members]:
    members = []
    for by, (too_many, found, numbers) in zip(contract.slices, slicer.describe(), strict=True):
        slices = {
            value_text(value): Slice(
                records, Counter(dict(zip(_counted(contract), held, strict=True)))
            )
            for value, records, held in found[1:]
        }
        tally[Sliced].add(by, split, None if too_many else slices)
        members.append(Members(by, [value_text(value) for value, _, _ in found], numbers))
    return members


def check_slices(
    report: Report,
    tally: Tally,
    contract: Contract,
    whole: Mapping[str | None, int],
) -> Report:
    """Adds the errors of each slice. `whole` has the splits that were read whole."""
    budgets = [replace(b, max_count=None) for b in contract.budgets if b.max_fraction is not None]
    hints = {(f.code, f.feature): f.hint for f in report.findings}
    tallies: dict[str, Tally] = defaultdict(Tally)
    sizes: dict[str, dict[str | None, int]] = defaultdict(dict)
    for (by, split), slices in tally[Sliced].slices.items():
        for value, own in (slices or {}).items():
            if own.records < _FEWEST_RECORDS:
                continue
            found, sizes[f"{by}={value}"][split] = tallies[f"{by}={value}"], own.records
            for key, rule in _counted(contract).items() if split in whole else ():
                add_low_presence(found, rule, split, own.held[key], own.records)
            for fault, count in own.charged.items():
                if isinstance(fault, Budget):
                    found[Overlaps].extra[replace(fault, max_count=None), split] += count
                else:
                    samples = (Sample(*place) for place in own.first.get(fault, ()))
                    found.add_in(split, *fault, *samples, count=count, hint=hints.get(fault))
    of_presence = [b for b in contract.budgets if "low-presence" in b.codes]
    by_slice = {}
    for name, found in tallies.items():
        judged = apply_budgets(found.report(), [*budgets, *of_presence], found, sizes[name])
        by_slice[name] = [
            f for f in judged.findings if f.severity == ERROR or f.code == "low-presence"
        ]
    return with_slices(report, by_slice)


def add_unsliced(tally: Tally, contract: Contract, records: Mapping[str | None, int]) -> None:
    for by in contract.slices:
        for detail in _unsliced(tally[Sliced], by, records):
            tally.add("not-checked", by, Sample(detail=detail), hint=ONE_VALUE)


def _unsliced(sliced: Sliced, by: str, records: Mapping[str | None, int]) -> Iterator[str]:
    for split, count in records.items():
        slices, where = sliced.slices.get((by, split), {}), f" of {quote(split)}" if split else ""
        if slices is None:
            yield f"it has over {MAX_SLICES} values, so no slices{where} were made"
        elif rest := count - sum(own.records for own in slices.values()):
            yield in_no_slice(rest, where)


def in_no_slice(records: int, where: str) -> str:
    return f"{plural(records, 'record')}{where} had no value of it or several, and so no slice"
