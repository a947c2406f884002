"""A report as GitHub-flavoured Markdown of bounded size.

Users' text is always code. Backslashes would not do: GitHub finds mentions, references and emoji in
the text that is left after parsing, and passes over only code.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count

from recordgate.report import words
from recordgate.report.codes import ERROR
from recordgate.report.unlisted import ways_to_list
from recordgate.report.values import Finding, ReportValues

_BYTES = 60_000  # A comment holds 65,536 characters, and none is less than a byte.
_MOST_FINDINGS, _MOST_IN_FULL, _MOST_SAMPLES, _MOST_NOTES = 100, 30, 3, 20
_NAME_WIDTH, _CELL_WIDTH, _LINE_WIDTH = 120, 160, 600


def code(text: str, width: int = _NAME_WIDTH) -> str:
    """A code span that nothing in `text` can end."""
    text = _clip(text, width) or '""'
    taken = {len(run) for run in re.findall("`+", text)}
    fence = "`" * next(n for n in count(1) if n not in taken)  # GitHub's are 80 long at most.
    space = " " if text.strip() and {text[0], text[-1]} & {"`", " "} else ""
    return f"{fence}{space}{text}{space}{fence}"


def table(headings: Sequence[str], right: Iterable[int], rows: Iterable[Sequence[str]]) -> str:
    """`right` has the numbers of the columns that hold figures."""
    rule = ["---"] * len(headings)
    for column in right:
        rule[column] = "---:"
    escaped = ([cell.replace("|", r"\|") for cell in row] for row in [headings, rule, *rows])
    return "\n".join(f"| {' | '.join(row)} |" for row in escaped)


def fitted(mark: str, blocks: Callable[[int], Iterable[str]], most: int) -> str:
    """Asks for the blocks with fewer and fewer rows, until they fit. `mark` says what they are."""
    while True:
        text = f"<!-- recordgate {mark} -->\n" + "\n\n".join(blocks(most)) + "\n"
        if len(text.encode()) < _BYTES:
            return text
        assert most, "a summary with no rows is short"
        most = most * 3 // 4


def to_markdown(report: ReportValues) -> str:
    ranked = _rank(report.findings)
    return fitted("report", lambda most: _blocks(report, ranked, most), _MOST_FINDINGS)


def _clip(text: str, width: int) -> str:
    return words.shorten_middle(words.printable(words.shorten_middle(text, width)), width)


def _rank(findings: list[Finding]) -> list[int]:
    """Errors get room first. Codes take turns, so that a thousand of one cannot hide another."""
    turns: Counter[tuple[str, str]] = Counter()
    places = []
    for index, finding in enumerate(findings):
        turns[finding.severity, finding.code] += 1
        places.append((finding.severity != ERROR, turns[finding.severity, finding.code], index))
    return [index for *_, index in sorted(places)]


def _blocks(report: ReportValues, ranked: list[int], most: int) -> Iterator[str]:
    findings = report.findings
    errors = sum(finding.severity == ERROR for finding in findings)
    totals = words.plural(errors, "error") if errors else "no errors"
    if warnings := len(findings) - errors:
        totals += f", {words.plural(warnings, 'warning')}"
    yield f"### recordgate {words.job_of(report) or 'report'}: {report.verdict}, {totals}"
    yield code(words.scope(report), _LINE_WIDTH)
    listed = [findings[i] for i in sorted(ranked[:most])]
    in_full = [findings[i] for i in sorted(ranked[: min(most, _MOST_IN_FULL)])]
    if listed:
        headings = ["Severity", "Finding", "Feature", "Count", "Detail"]
        yield table(headings, [3], (_cells(finding, report) for finding in listed))
        yield "<details><summary>First samples, and hints</summary>"
        lines = (_clip(line, _LINE_WIDTH) for f in in_full for line in _lines(f, report))
        yield "\n".join(["```text", *lines, "```"])
        yield "</details>"
        yield from ways_to_list(in_full, _MOST_SAMPLES, report)
    if notes := report.notes[: min(most, _MOST_NOTES)]:
        yield "Notes:"
        yield "\n".join(f"- {code(note, _LINE_WIDTH)}" for note in notes)
    left_out = []
    if codes := Counter(findings[i].code for i in ranked[most:]).most_common():
        counts = words.listing([f"{n:,} {code(name)}" for name, n in codes])
        left_out.append(f"{words.plural(len(findings) - most, 'finding')} ({counts})")
    if brief := len(listed) - len(in_full):
        left_out.append(f"the samples of {words.plural(brief, 'listed finding')}")
    if rest := len(report.notes) - len(notes):
        left_out.append(words.plural(rest, "note"))
    if left_out:
        yield f"Left out: {'; '.join(left_out)}. The report that `--json` writes has them."


def _cells(finding: Finding, report: ReportValues) -> list[str]:
    if finding.change:
        detail = words.size_of(finding.change)
    else:
        first = next((s.detail or words.place(s) for s in finding.samples), "")
        detail = first and code(first, _CELL_WIDTH)
    feature = [] if finding.feature is None else [finding.feature]
    return [
        "**error**" if finding.severity == ERROR else "warning",
        code(finding.code),
        " in ".join(map(code, [*feature, *filter(None, [words.part_of(finding)])])),
        words.amount(finding, report),
        detail,
    ]


def _lines(finding: Finding, report: ReportValues) -> Iterator[str]:
    """None can close the block: a line starts with a word of ours, or with four spaces."""
    yield f"{finding.severity} {words.title(finding)}: {words.amount(finding, report)}"
    if finding.budget:
        yield f"    {words.budget_use(finding)}"
    for sample in finding.samples[:_MOST_SAMPLES]:
        yield f"    {words.sample_line(sample)}"
    if finding.hint:
        yield f"    hint: {finding.hint}"
