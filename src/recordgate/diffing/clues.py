"""Samples of a diff's pairs that tell what kind of change it was. native/clues.h takes them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from recordgate import _native
from recordgate.report.parts import Part
from recordgate.report.values import Fault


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
    # By feature: the largest share of one pair's elements that differ.
    max_share: dict[str, float] = field(default_factory=dict)
    # Pairs of JPEGs, by feature, lowest PSNR in tenths of a decibel, and largest error.
    jpegs: Counter[tuple[str, int, int]] = field(default_factory=Counter)

    def add_glimpses(self, fault: Fault, glimpses: Mapping[tuple[int, str], Sides]) -> None:
        """Each is under its pair's rank and file."""
        both = {**self.glimpses.get(fault, {}), **glimpses}
        self.glimpses[fault] = {pair: both[pair] for pair in sorted(both)[: _native.MAX_GLIMPSES]}

    def add_share(self, feature: str, share: float) -> None:
        self.max_share[feature] = max(share, self.max_share.get(feature, 0))

    def merge(self, other: Part) -> None:
        assert isinstance(other, Clues)
        for fault, glimpses in other.glimpses.items():
            self.add_glimpses(fault, glimpses)
        for feature, share in other.max_share.items():
            self.add_share(feature, share)
        self.held.update(other.held)
        self.jpegs.update(other.jpegs)
