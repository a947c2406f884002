"""Adds the findings of slices to those of the whole."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from recordgate.report.model import Report
from recordgate.report.values import Finding, finding_order

_MOST_NAMED = 10


def with_slices(report: Report, by_slice: Mapping[str, Sequence[Finding]]) -> Report:
    """A fault of the whole that many slices share is no fault of theirs, and is not repeated."""
    sliced = [replace(f, slice=name) for name, findings in by_slice.items() for f in findings]
    counts = Counter(finding_order(finding)[:3] for finding in sliced)
    of_whole = {finding_order(finding)[:3] for finding in report.findings}
    general = {kind for kind in of_whole if counts[kind] > _MOST_NAMED}
    kept = (finding for finding in sliced if finding_order(finding)[:3] not in general)
    return replace(report, findings=sorted([*report.findings, *kept], key=finding_order))
