"""A report as a summary that fits on a screen, however many records or features are bad."""

from collections.abc import Iterator
from itertools import groupby

from recordgate.report import words
from recordgate.report.codes import ERROR
from recordgate.report.unlisted import ways_to_list
from recordgate.report.values import Finding, ReportValues

_MOST_FINDINGS = 10
MOST_NOTES = 6
_WIDTH = 300

Line = tuple[str, str]  # Text and its Rich style.


def summary(report: ReportValues) -> str:
    return "\n".join(text for text, _ in lines(report))


def lines(report: ReportValues) -> Iterator[Line]:
    for text, style in _lines(report):
        yield words.shorten_middle(words.printable(text), _WIDTH if style else 2 * _WIDTH), style


def _lines(report: ReportValues) -> Iterator[Line]:
    yield f"{report.verdict}: {words.scope(report)}", "bold green" if report.passed else "bold red"
    shown = _choose(report.findings)
    samples = 3 if len(shown) <= 4 else 1
    for index, finding in enumerate(shown):
        yield (
            f"{finding.severity} {words.title(finding)}: {words.amount(finding, report)}",
            "red" if finding.severity == ERROR else "yellow",
        )
        if finding.change:
            yield f"    {words.size_of(finding.change)}", ""
        if finding.budget:
            yield f"    {words.budget_use(finding)}", ""
        for sample in finding.samples[:samples]:
            yield f"    {words.sample_line(sample)}", ""
        if finding.hint and (index + 1 == len(shown) or shown[index + 1].hint != finding.hint):
            yield f"    hint: {finding.hint}", "dim"
    ways = list(ways_to_list(shown, samples, report))
    if rest := len(report.findings) - len(shown):
        others = f"... and {words.plural(rest, 'more finding')}; --json or --html lists them"
        yield ". ".join([others, *ways]), ""
    else:
        yield from ((f"more: {way}", "dim") for way in ways)
    for note in report.notes[:MOST_NOTES]:
        yield f"note: {note}", ""
    if len(report.notes) > MOST_NOTES:
        yield f"... and {words.plural(len(report.notes) - MOST_NOTES, 'more note')}", ""


def _choose(findings: list[Finding]) -> list[Finding]:
    """Takes turns among codes, so that a thousand of one cannot hide another."""
    ranked = [
        (finding.severity, turn, index)
        for _, same_code in groupby(enumerate(findings), key=lambda item: item[1].code)
        for turn, (index, finding) in enumerate(same_code)
    ]
    return [findings[i] for i in sorted(i for _, _, i in sorted(ranked)[:_MOST_FINDINGS])]
