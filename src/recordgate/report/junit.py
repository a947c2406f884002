"""A report as JUnit XML: a failed test case for each error, and a skipped one for each warning."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from recordgate.report import words
from recordgate.report.codes import ERROR
from recordgate.report.unlisted import how_to_list
from recordgate.report.values import Finding, ReportValues

_MOST_OF_A_CODE = 1000  # CI systems refuse large files. One more case stands for the rest.
_NAME_WIDTH = 200
_LINE_WIDTH = 1000


class _Case(NamedTuple):
    name: str
    code: str
    severity: str
    message: str
    lines: list[str]


def to_junit(report: ReportValues) -> str:
    cases = list(_cases(report))
    failures = sum(case.severity == ERROR for case in cases)
    name = f"recordgate.{words.job_of(report) or _line(report.unit or 'validate')}"
    totals = {"tests": str(len(cases) + report.passed), "failures": str(failures), "errors": "0"}
    totals["time"] = "0"  # Ant's schema requires it, and a report holds no timings.
    root = Element("testsuites", {"name": "recordgate", **totals})
    suite = SubElement(
        root, "testsuite", {"name": name, **totals, "skipped": str(len(cases) - failures)}
    )
    if report.passed:
        SubElement(suite, "testcase", classname=name, name="no errors", time="0")
    seen: Counter[str] = Counter()
    for case in cases:
        # GitLab shows one of the cases that share a name, as names that were cut short may.
        title = _line(case.name, _NAME_WIDTH)
        seen[title] += 1
        title += f" ({seen[title]})" if seen[title] > 1 else ""
        element = SubElement(suite, "testcase", classname=name, name=title, time="0")
        if case.severity == ERROR:
            body = SubElement(element, "failure", type=_line(case.code), message=case.message)
        else:
            SubElement(element, "skipped", message=f"warning: {case.message}")
            body = SubElement(element, "system-out")
        body.text = _text([case.message, *case.lines])  # GitLab ignores the attribute.
    SubElement(suite, "system-out").text = _text(
        [f"{report.verdict}: {words.scope(report)}", *(f"note: {note}" for note in report.notes)]
    )
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root).decode("ascii")}\n'


def _cases(report: ReportValues) -> Iterator[_Case]:
    totals: Counter[tuple[str, str]] = Counter()
    for finding in report.findings:
        code, severity = finding.code, finding.severity
        totals[code, severity] += 1
        if totals[code, severity] > _MOST_OF_A_CODE:
            continue
        name = words.title(finding, _NAME_WIDTH)
        message = f"{_line(name, _NAME_WIDTH)}: {words.amount(finding, report)}"
        yield _Case(name, code, severity, message, list(_details(finding, report)))
    for (code, severity), total in totals.items():
        if total > _MOST_OF_A_CODE:
            rest = words.plural(total - _MOST_OF_A_CODE, "more finding")
            message = _line(f"{code}: {rest}; --json lists them")
            yield _Case(f"{code} in more features", code, severity, message, [])


def _details(finding: Finding, report: ReportValues) -> Iterator[str]:
    if change := finding.change:
        yield words.size_of(change)
        if change.worst and change.max_abs_error is not None:
            yield f"worst: {words.sample_line(change.worst)}"
    if finding.budget:
        yield words.budget_use(finding)
    yield from map(words.sample_line, finding.samples)
    if way := how_to_list(finding, len(finding.samples), report):
        yield f"more: {way}"
    if finding.hint:
        yield f"hint: {finding.hint}"


def _line(text: str, width: int = _LINE_WIDTH) -> str:
    """Every character that XML forbids is also unprintable, and so is escaped here."""
    return words.shorten_middle(words.printable(words.shorten_middle(text, width)), width)


def _text(lines: Iterable[str]) -> str:
    return "\n".join(map(_line, lines))
