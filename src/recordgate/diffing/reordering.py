"""Tells whether a diff by position would do better if it paired records another way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from recordgate import _native
from recordgate.report.parts import Part
from recordgate.report.words import printable

REORDERED = "The records look reordered or resharded."
_Counts = Mapping[int, Sequence[int]]  # On each side, by the hash of a value.
_LEAST_GAIN = 0.1  # The share of the records now failing that another pairing must find again.
_FEWEST_FOR_AN_ID = 8


@dataclass
class Overlaps(Part):
    """A sample of the values of the records that differ or have no partner, by feature.

    None has their ids, or with no id, the whole records.
    """

    by_feature: dict[str | None, _Counts] = field(default_factory=dict)

    def add(self, feature: str | None, counts: _Counts) -> None:
        both = dict(self.by_feature.get(feature, {}))
        for value, (control, candidate) in counts.items():
            before = both.get(value, (0, 0))
            both[value] = before[0] + control, before[1] + candidate
        self.by_feature[feature] = dict(sorted(both.items())[: _native.MAX_OVERLAP_HASHES])

    def merge(self, other: Part) -> None:
        assert isinstance(other, Overlaps)
        for feature, counts in other.by_feature.items():
            self.add(feature, counts)


def _found_again(counts: _Counts) -> float:
    """The share of the smaller side's values that the other side has too."""
    fewest = min(sum(sides[side] for sides in counts.values()) for side in (0, 1))
    return sum(map(min, counts.values())) / fewest if fewest else 0


def advice(overlaps: Overlaps, *, has_id: bool) -> str | None:
    found = overlaps.by_feature
    is_moved = _found_again(found.get(None, {})) >= _LEAST_GAIN
    if has_id:
        return f"{REORDERED} To pair them so, use --pair id." if is_moved else None
    if is_moved:
        return (
            f"{REORDERED} To pair them so, use --id FEATURE, or --pair content if there is no id."
        )
    # Whole records changed too. An id helps if its values moved, and another feature's with them.
    moved = sorted(name for name in found if name is not None and _found_again(found[name]) > 0.5)
    for name in moved if moved[1:] else ():
        if len(found[name]) >= _FEWEST_FOR_AN_ID and max(map(max, found[name].values())) == 1:
            return f"{REORDERED} To pair them so, use --id FEATURE; {printable(name)} may be one."
    return None
