"""Tells a leak between splits from the equal records that a table has by chance."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from recordgate.jobs.planning import SplitNames
from recordgate.report.codes import WARNING
from recordgate.report.model import Report
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import finding_order

_OVERLAPPING = re.compile(r"(?<![a-z])(fold[-_.]?\d|train[-_+]?val)", re.IGNORECASE)
_FEWEST_RECORDS = 3
_LARGEST_SHARE = 0.01


@dataclass
class Repeats(Part):
    """What the join found, by the splits' numbers."""

    twins: Counter[int] = field(default_factory=Counter)  # Records with an equal in their split.
    leaking: set[tuple[int, int]] = field(default_factory=set)  # A split, and a larger one.
    is_by_design: int = 0  # Above 0 if the shards' names say that the splits overlap.


def tally_overlap_by_design(names: Iterable[str]) -> Tally:
    """The folds of a cross-validation share their records, as `trainval` does with its parts."""
    tally = Tally()
    tally[Repeats].is_by_design = any(map(_OVERLAPPING.search, names))
    return tally


def by_size(records: Mapping[str | None, int]) -> list[str | None]:
    """From the largest split. A leaked record belongs to the first of these that holds it."""
    return sorted(records, key=lambda split: (-records[split], split != "train", split or ""))


def are_few(
    leaked: Mapping[str | None, int],
    tally: Tally,
    records: Mapping[str | None, int],
    small_share: float = 0,
) -> bool:
    """Whether leaks that no contract forbids are only a warning.

    Small values repeat by nature, so a table may leak twice as much as its larger split repeats.
    `small_share` is the share of records that have only small values, such as blank lines.
    """
    names, repeats = tally[SplitNames].by_number, tally[Repeats]
    allowed: dict[str | None, float] = {}
    for smaller, larger in repeats.leaking:
        chance = min(small_share, repeats.twins[larger] / records[names[larger]])
        allowed[names[smaller]] = max(allowed.get(names[smaller], 0), _LARGEST_SHARE + 2 * chance)
    return bool(repeats.is_by_design) or all(
        count < _FEWEST_RECORDS or count <= allowed.get(split, _LARGEST_SHARE) * records[split]
        for split, count in leaked.items()
    )


def excuse_slight(
    report: Report,
    tally: Tally,
    records: Mapping[str | None, int],
    small_shares: Mapping[str | None, float],
) -> Report:
    """`small_shares` has the features whose leaks may be excused. None is the whole record."""

    def is_slight(feature: str | None) -> bool:
        leaked = tally.by_split("leaked-record", feature)
        return feature in small_shares and are_few(leaked, tally, records, small_shares[feature])

    findings = (
        replace(f, severity=WARNING) if f.code == "leaked-record" and is_slight(f.feature) else f
        for f in report.findings
    )
    return replace(report, findings=sorted(findings, key=finding_order))
