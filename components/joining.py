"""Makes one report of the reports of a channel's spans."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from recordgate.components.spans import Key
from recordgate.report.model import Report
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Finding, Sample, finding_order

# What two spans can have between them, though neither has it alone.
_BETWEEN = (
    *("duplicate-id", "split-leak", "duplicate-record", "leaked-record", "conflicting-labels"),
    "wrong-kind",
)
_TOTALS = ("records", "files", "files_passed_over", "control_records", "candidate_records")
_ACROSS = "A finding with no span counts the records of all the spans together."


class Origin(NamedTuple):
    """The span that a report is about, and its folder within the folder of all the spans."""

    key: Key
    folder: str = ""


def joined(reports: Sequence[tuple[Origin | None, Report]]) -> Report:
    """A report with no origin is of all the spans together, and adds what lies between them."""
    if len(reports) == 1:
        return reports[0][1]
    parts = [_marked(report, origin) for origin, report in reports if origin]
    findings = [finding for part in parts for finding in part.findings]
    within: Counter[tuple[str, str | None]] = Counter()
    for finding in findings:
        within[finding.code, finding.feature] += finding.count
    between = [
        finding
        for origin, report in reports
        for finding in (() if origin else report.findings)
        if finding.code in _BETWEEN and finding.count > within[finding.code, finding.feature]
    ]
    splits: Counter[str] = Counter()
    for part in parts:
        splits.update(part.splits)
    totals: dict[str, Any] = {
        name: sum(getattr(part, name) for part in parts)
        for name in _TOTALS
        if getattr(parts[0], name) is not None
    }
    notes = [*(note for part in parts for note in part.notes), *[_ACROSS] * bool(between)]
    comparisons = (comparison for part in parts for comparison in part.comparisons)
    return replace(
        parts[-1],
        **totals,
        findings=sorted([*_merged(findings), *between], key=finding_order),
        splits=dict(sorted(splits.items())),
        notes=tuple(dict.fromkeys(notes)),
        comparisons=tuple(sorted(comparisons, key=lambda comparison: comparison.order)),
    )


def amended(report: Report, more: Tally, notes: Sequence[str] = ()) -> Report:
    findings = sorted(_merged([*report.findings, *more.findings()]), key=finding_order)
    return replace(report, findings=findings, notes=(*report.notes, *sorted(more.notes), *notes))


def _marked(report: Report, origin: Origin) -> Report:
    number = origin.key if isinstance(origin.key, int) else None

    def placed(sample: Sample) -> Sample:
        if sample.file and origin.folder:
            return replace(sample, file=os.path.join(origin.folder, sample.file))
        return sample if number else replace(sample, detail=f"at {origin.key}, {sample.detail}")

    findings = [
        replace(finding, span=number, samples=tuple(map(placed, finding.samples)))
        for finding in report.findings
    ]
    name = f"span {number}" if number else origin.key
    comparisons = tuple(
        replace(c, text=f"{name}: {c.text}".rstrip(": ")) for c in report.comparisons
    )
    return replace(report, findings=findings, comparisons=comparisons)


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """Adds up those that nothing would tell apart. One under a budget stays as it was judged."""
    merged: dict[object, Finding] = {}
    for turn, f in enumerate(findings):
        key = turn if f.budget else (f.code, f.severity, f.feature, f.span, f.slice)
        if other := merged.get(key):
            samples = sorted([*other.samples, *f.samples], key=lambda sample: sample.order)
            f = replace(other, count=other.count + f.count, samples=tuple(samples[:MAX_SAMPLES]))
        merged[key] = f
    return list(merged.values())
