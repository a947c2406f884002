"""Samples of a diff's pairs that tell what kind of change it was. native/clues.h takes them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import fsencode
from typing import Any, NamedTuple
from zlib import crc32

from recordgate import _native
from recordgate.report.parts import Part
from recordgate.report.values import Fault

_MODULUS = 1 << 64


class Glimpse(NamedTuple):
    """A little of one feature of one record."""

    type: str
    size: int
    digest: int
    numbers: Mapping[int, float]  # The first that are not zero, by position.


Sides = tuple[Glimpse | None, Glimpse | None]


@dataclass
class Clues(Part):
    """What `--write-expect` works from."""

    glimpses: dict[Fault, dict[tuple[int, str], Sides]] = field(default_factory=dict)
    held: Counter[str] = field(default_factory=Counter)  # How many candidates hold each feature.
    held_before: Counter[str] = field(default_factory=Counter)  # And how many controls.
    # The values that have none in the control, by feature and whether they are finite.
    added: Counter[tuple[str, bool]] = field(default_factory=Counter)
    # Two findings have the same sum, of a hash of each pair's place, if they have the same pairs.
    places: Counter[Fault] = field(default_factory=Counter)
    # By feature, above 0 if values became NaN or infinite. By content, the gain in such values.
    spoiled: Counter[str] = field(default_factory=Counter)
    # Pairs of JPEGs, by feature, lowest PSNR in tenths of a decibel, and largest error.
    jpegs: Counter[tuple[str, int, int]] = field(default_factory=Counter)

    @property
    def counters(self) -> list[Counter[Any]]:
        return [self.held, self.held_before, self.added, self.places, self.spoiled, self.jpegs]

    def add_glimpses(self, fault: Fault, glimpses: Mapping[tuple[int, str], Sides]) -> None:
        """Each is under its pair's rank and file."""
        both = {**self.glimpses.get(fault, {}), **glimpses}
        self.glimpses[fault] = {pair: both[pair] for pair in sorted(both)[: _native.MAX_GLIMPSES]}

    def add_places(self, fault: Fault, file: str, ranks: int) -> None:
        """`ranks` is the sum of those of some pairs in the candidate's `file`."""
        weight = _native.rank_of(crc32(fsencode(file))) | 1
        self.places[fault] += weight * ranks

    def places_of(self, fault: Fault) -> int:
        return self.places[fault] % _MODULUS

    def merge(self, other: Part) -> None:
        assert isinstance(other, Clues)
        for fault, glimpses in other.glimpses.items():
            self.add_glimpses(fault, glimpses)
        for ours, theirs in zip(self.counters, other.counters, strict=True):
            ours.update(theirs)
