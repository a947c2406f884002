"""What a report holds: frozen values that survive pickling and JSON."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

from recordgate.report.codes import ERROR

PREVIEWS_A_FINDING = 2

Fault = tuple[str, str | None]  # A finding's code and feature.


@dataclass(frozen=True, slots=True)
class Thumbnail:
    """8-bit pixels, row by row, with 1 or 3 channels."""

    height: int
    width: int
    channels: int
    pixels: bytes


@dataclass(frozen=True, slots=True)
class Preview:
    """A changed image or grid. `heat` is one channel: 0 where equal, 255 at the largest error."""

    control: Thumbnail
    candidate: Thumbnail
    heat: Thumbnail
    caption: str


@dataclass(frozen=True, slots=True)
class Picture:
    """The image of a failing record, made small, as a PNG. With no `png`, its text."""

    png: bytes
    caption: str
    text: str = ""
    other: Picture | None = None  # That of the record that it matches.
    stays: bool = False  # It is kept though the finding has its PREVIEWS_A_FINDING already.


@dataclass(frozen=True, slots=True)
class Sample:
    """One place where a finding occurs.

    `file` is relative to the dataset, `record` counts frames from 0, and `offset` is in the
    uncompressed stream. In a diff `side` names the dataset, and a pair's sample gives the
    candidate's place with the control's under `control`.
    """

    file: str | None = None
    record: int | None = None
    offset: int | None = None
    id: str | None = None
    detail: str = ""
    side: str | None = None
    control: Sample | None = None
    preview: Preview | Picture | None = field(default=None, compare=False, repr=False)

    @property
    def order(self) -> tuple[str, int, str, str, str]:
        """A total order, by file and record, so that merges keep the same samples."""
        record = -1 if self.record is None else self.record
        return self.file or "", record, self.side or "", self.id or "", self.detail


@dataclass(frozen=True, slots=True)
class Change:
    """How much a feature changed, over the pairs in which it differs.

    The errors are None for bytes that are not decoded, and infinite where a value became NaN.
    `worst` is the pair with the largest absolute error, and its detail names the element.
    `pictured` has the few worst pairs that have a preview, each after its error.
    """

    elements: int
    differing_elements: int
    max_abs_error: float | None = None
    max_rel_error: float | None = None
    worst: Sample | None = None
    pictured: tuple[tuple[float, Sample], ...] = field(default=(), compare=False, repr=False)

    def with_pictured(self, more: Iterable[tuple[float, Sample]]) -> Change:
        both = [*self.pictured, *(item for item in more if item[1].preview)]
        both.sort(key=lambda item: (-item[0], item[1].order))
        return replace(self, pictured=tuple(both[:PREVIEWS_A_FINDING]))

    @property
    def share(self) -> float:
        return self.differing_elements / self.elements if self.elements else 0.0


@dataclass(frozen=True, slots=True)
class Spending:
    """The limits of the budget that a finding falls under, and the split that comes nearest.

    `fraction` is the share of that split's records under the budget, if there is a `max_fraction`.
    `count` is how many records are under it in all, if it covers several findings.
    """

    max_count: int | None = None
    max_fraction: float | None = None
    split: str | None = None
    fraction: float | None = None
    count: int | None = None

    def spent(self, count: int) -> float | None:
        """The share of the budget that a finding with this count takes. None with no limit."""
        uses = (self.count or count, self.max_count), (self.fraction or 0, self.max_fraction)
        shares = (used / most if most else math.inf for used, most in uses if most is not None)
        return max(shares, default=None)

    def covers(self, count: int) -> bool:
        uses = (self.count or count, self.max_count), (self.fraction or 0, self.max_fraction)
        return all(most is None or used <= most for used, most in uses)


@dataclass(frozen=True, slots=True)
class Finding:
    """The occurrences of one code and severity in one feature: an exact count, and ten places.

    `span` is the number of the span that it is in, and `slice` is such as "city=Oslo".
    """

    code: str
    severity: str
    feature: str | None
    count: int
    samples: tuple[Sample, ...]
    hint: str = ""
    change: Change | None = None
    budget: Spending | None = None
    span: int | None = None
    slice: str | None = None


def finding_order(finding: Finding) -> tuple[str, str, str, int, str]:
    """Errors come first in a report."""
    span = -1 if finding.span is None else finding.span
    return finding.severity, finding.code, finding.feature or "", span, finding.slice or ""


@dataclass(frozen=True, slots=True)
class Chart:
    """Histograms over the same bins, with the labels under them. A bar is from 0 to HEIGHT."""

    HEIGHT: ClassVar = 40
    series: tuple[tuple[int, ...], ...]
    left: str
    caption: str
    right: str


@dataclass(frozen=True, slots=True)
class Trend:
    """One figure of a feature in each baseline, and then in the current data, which is `last`."""

    caption: str
    last: int
    # Each with its number, its height up to Chart.HEIGHT, its name, and the figure as text.
    points: tuple[tuple[int, float, str, str], ...]


@dataclass(frozen=True, slots=True)
class Comparison:
    """One feature of one split or slice against its baseline, in a drift report."""

    feature: str
    split: str
    codes: tuple[str, ...]  # Of its findings.
    distance: float  # Of its largest move.
    limit: float | None  # None if no distance would excuse that move.
    text: str = ""
    chart: Chart | None = None
    trend: Trend | None = None
    slice: str | None = None
    span: int | None = None

    @property
    def order(self) -> tuple[bool, float, str, str, str]:
        return not self.codes, -self.distance, self.feature, self.split, self.slice or ""


@dataclass(frozen=True)
class ReportValues:
    """The fields of a Report, which is all that a renderer needs."""

    findings: list[Finding]
    records: int
    contract: str | None = None
    splits: Mapping[str, int] = field(default_factory=dict)
    files: int = 0
    files_passed_over: int = 0
    notes: tuple[str, ...] = ()
    unit: str | None = None
    pair: str | None = None
    control_records: int | None = None
    candidate_records: int | None = None
    baseline_records: int | None = None
    comparisons: tuple[Comparison, ...] = field(default=(), compare=False, repr=False)

    @property
    def passed(self) -> bool:
        """Whether there are no errors. Warnings pass."""
        return all(finding.severity != ERROR for finding in self.findings)

    @property
    def distances(self) -> dict[str, dict[str, dict[str, float]]]:
        """In drift, each feature's `distance` and `limit` by split, in its worst span."""
        found: dict[str, dict[str, dict[str, float]]] = {}
        by_name = sorted(self.comparisons, key=lambda c: (c.split, c.feature, c.order))
        for own in (own for own in by_name if own.slice is None):
            figures = {"distance": round(own.distance, 6), "limit": round(own.limit or 0.0, 6)}
            found.setdefault(own.split, {}).setdefault(own.feature, figures)
        return found

    def __bool__(self) -> bool:
        return self.passed

    @property
    def verdict(self) -> str:
        return "PASS" if self.passed else "FAIL"
