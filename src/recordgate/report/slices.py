"""Adds the findings of slices to those of the whole."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from recordgate.report.model import Report
from recordgate.report.values import Finding, finding_order

_FEW, _MOST_NAMED = 3, 10


def with_slices(report: Report, by_slice: Mapping[str, Sequence[Finding]]) -> Report:
    """`by_slice` has every slice. A fault of the whole that many share is not repeated for each."""
    sliced = [replace(f, slice=name) for name, findings in by_slice.items() for f in findings]
    counts = Counter(finding_order(finding)[:3] for finding in sliced)
    of_whole = {finding_order(finding)[:3] for finding in report.findings}
    most = min(max(_FEW, len(by_slice) // 2), _MOST_NAMED)
    general = {kind for kind in of_whole if counts[kind] > most}
    kept = (finding for finding in sliced if finding_order(finding)[:3] not in general)
    return replace(report, findings=sorted([*report.findings, *kept], key=finding_order))
