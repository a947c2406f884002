"""Phrases that every form of a report shares. Users' text is escaped here."""

import math
from collections.abc import Sequence

from recordgate.report.codes import CODES
from recordgate.report.values import Change, Comparison, Finding, ReportValues, Sample


def printable(text: str) -> str:
    """Escapes control and invisible characters, so that they show instead of acting."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def is_text(data: bytes) -> bool:
    return bool(data) and all(32 <= byte < 127 or byte in b"\t\r\n" for byte in data)


def as_text(value: bytes) -> str:
    """A stored string as text, with other bytes escaped."""
    return printable(value.decode("utf-8", "backslashreplace"))


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def shorten_middle(text: str, width: int) -> str:
    """Keeps both ends, since ids, names and paths that start alike differ at the end."""
    start = (width - 3) // 2
    return text if len(text) <= width else f"{text[:start]}...{text[start + 3 - width :]}"


def quote(value: bytes | str, width: int = 60) -> str:
    long = len(value) > 8 * width  # Escaping all of a large value would be slow.
    ends = (value[: 4 * width], value[-4 * width :]) if long else (value,)
    text = "".join(as_text(end) if isinstance(end, bytes) else printable(end) for end in ends)
    return f'"{shorten_middle(text, width)}"'


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(names: Sequence[str], total: int | None = None, most: int = 5) -> str:
    """Such as "a, b and 3 more". `total` is how many there are, if `names` is not all of them."""
    shown = names[:most]
    rest = (len(names) if total is None else total) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest > 0 else "")


def of_side(side: str | None) -> str:
    """Such as " of the control". Nothing outside a diff."""
    return f" of the {side}" if side else ""


def unit_of(code: str, report: ReportValues) -> str:
    unit = CODES[code].unit if code in CODES else "place"
    return "split" if unit == "pair" and report.baseline_records is not None else unit


def job_of(report: ReportValues) -> str | None:
    """Which comparison made it, if one did."""
    return "diff" if report.pair else None if report.baseline_records is None else "drift"


def amount(finding: Finding, report: ReportValues) -> str:
    """The finding's count, with what it counts."""
    unit = unit_of(finding.code, report)
    # The codes that formats share count what the report counts.
    per_video = report.unit == "video" and unit in ("file", "fault")
    shared = unit == "record" or finding.code == "count-mismatch" or per_video
    return plural(finding.count, (report.unit or unit) if shared else unit)


def part_of(finding: Finding | Comparison) -> str:
    """Such as "span 3, city=Oslo". Empty for a finding about all of the data."""
    span = "" if finding.span is None else f"span {finding.span}"
    return ", ".join(filter(None, [span, printable(shorten_middle(finding.slice or "", 120))]))


def title(finding: Finding, width: int = 120) -> str:
    """Such as "drifted speed in city=Oslo"."""
    name = "" if finding.feature is None else f" {shorten_middle(finding.feature, width)}"
    return finding.code + name + (f" in {part}" if (part := part_of(finding)) else "")


def place(sample: Sample) -> str:
    """Such as "candidate train/records.00001, record 17, byte 14,221, id run7-0042"."""
    parts = [
        " ".join(filter(None, [sample.side, sample.file])),
        "" if sample.record is None else f"record {sample.record}",
        "" if sample.offset is None else f"byte {sample.offset:,}",
        "" if sample.id is None else f"id {shorten_middle(sample.id, 80)}",
    ]
    return printable(", ".join(filter(None, parts)))


def sample_line(sample: Sample) -> str:
    return ": ".join(filter(None, [place(sample), printable(sample.detail)]))


def size_of(change: Change) -> str:
    """Such as "2.5% of elements (5 of 200), largest error 0.3 (relative 3)"."""
    text = (
        f"{change.share * 100:.3g}% of elements "
        f"({change.differing_elements:,} of {change.elements:,})"
    )
    if change.max_abs_error is not None:
        text += f", largest error {change.max_abs_error:.6g} (relative {change.max_rel_error:.3g})"
    return text


def budget_use(finding: Finding) -> str:
    """Such as "40% of its budget is spent: 0.04% of the split train, and 0.1% is allowed"."""
    budget = finding.budget
    assert budget
    spent = budget.spent(finding.count)
    if spent is None:
        return "a warning, as its budget has no limit"
    uses = []
    if budget.max_count is not None:
        uses.append(f"{budget.count or finding.count:,}, where {budget.max_count:,} may be")
    if budget.max_fraction is not None and budget.fraction is not None:
        whole = "the records" if budget.split is None else f"the split {budget.split}"
        if finding.slice is not None:
            whole = "the slice" if budget.split is None else f"the slice in {whole}"
        share = f"{budget.fraction * 100:.4g}% of {whole}"
        if budget.fraction == math.inf:
            share = f"{whole} had no records"
        uses.append(f"{share}, where {budget.max_fraction * 100:.4g}% may be")
    is_within = budget.covers(finding.count)
    state = f"{spent * 100:.3g}% of its budget is spent" if is_within else "over its budget"
    shared = ", with the other findings under it" if budget.count else ""
    return printable(f"{state}{shared}: {'; '.join(uses)}")


def scope(report: ReportValues) -> str:
    """What was checked, such as "600 records (train 500, val 100) in 4 files"."""
    if report.pair:
        text = (
            f"{plural(report.records, 'pair')} by {report.pair}, of {report.control_records:,} "
            f"control and {report.candidate_records:,} candidate records"
        )
    else:
        text = plural(report.records, report.unit or "record")
        if report.splits:
            text += f" ({listing([f'{name} {n:,}' for name, n in report.splits.items()])})"
    if report.baseline_records is not None:
        text += f" against a baseline of {report.baseline_records:,}"
    if report.files:
        text += f" in {plural(report.files, 'file')}"
    if report.files_passed_over:
        text += f" ({report.files_passed_over:,} passed over)"
    if report.contract:
        text += f", contract {report.contract}"
    return printable(text)
