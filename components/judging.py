"""Compares one span with the right ones of those that passed. Nothing here knows of TFX."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from recordgate.components import spans
from recordgate.components.spans import SIZE, Span
from recordgate.contract.model import Contract
from recordgate.drifting.comparing import compare
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Finding, Sample, finding_order
from recordgate.stats.model import Statistics

_REPEAT = "repeated-span"
Judged = tuple[Report, Span]  # With the span as the gate should remember it.
_Against = Callable[[tuple[Span, ...]], Report]


def tally_first_run(tally: Tally, role: str) -> None:
    """`role` is "control" or "baseline"."""
    detail = f"No dataset has passed the gate yet, so there is no {role} and nothing was compared."
    hint = f"Nothing: this dataset becomes the {role} if it passes the gate."
    tally.add("not-checked", None, Sample(detail=detail), hint=hint)
    tally.notes.add(detail)


@dataclass(frozen=True)
class Judge:
    read: Callable[[Sequence[Span]], list[Statistics]]
    contract: Contract | None

    def each_against(self, current: Sequence[Span], baseline: Sequence[Span]) -> list[Judged]:
        """With a baseline that the user chose."""
        judged = []
        for turn, span in enumerate(current):
            against = self._against(span, baseline[0] if baseline[1:] else None)
            report = against(tuple(baseline)) if baseline else self._first(span)
            report = _with_repeats(report, against, span, [*baseline, *current[:turn]])
            judged.append((report, replace(span, moved=_unlike(report))))
        return judged

    def each_against_passed(
        self, current: Sequence[Span], passed: Sequence[Span], count: int
    ) -> list[Judged]:
        """As if each had come on its own day: one that passes is in the baseline of the next."""
        judged = []
        for span in current:
            report, noted = self.against_passed(span, passed, count)
            judged.append((report, noted))
            if report.passed and any(other.key == span.key for other in passed):
                passed = [noted if other.key == span.key else other for other in passed]
            elif report.passed:
                passed = spans.in_order([*passed, noted])
        return judged

    def against_passed(self, span: Span, passed: Sequence[Span], count: int) -> Judged:
        """With the last `count` spans before it. So a rerun or a late span is judged as on its day.

        Each feature has a baseline of its own: accepting one leaves the others their whole week.
        """
        earlier, own, later = spans.around(span.key, passed)
        oldest = spans.oldest_since_acceptance(earlier)
        earlier = earlier or ([own] if own else later[:count])
        if not earlier:
            return self._first(span), span
        against, window = self._against(span, oldest), earlier[-count:]
        usual = against(tuple(window))
        chosen = {
            feature: against(tuple(spans.normal_for(feature, earlier)[-count:]))
            for feature in {f for other in earlier for f in other.moved | other.stayed}
        }
        stayed: set[str] = set()
        if (accepted := earlier[-1]).moved:
            before, after = _picked(usual, chosen), against((accepted,))
            nearer = {f for f in accepted.moved if _distance(after, f) < _distance(before, f)}
            stayed = set(_unlike(before) | nearer) - _unlike(after)
            chosen |= dict.fromkeys(stayed, after)
        moved = _unlike(_picked(usual, chosen))
        if own and (again := own.moved & moved):  # What was accepted holds in a rerun.
            chosen |= dict.fromkeys(again - _unlike(against((own,))), against((own,)))
        report = _with_repeats(_picked(usual, chosen), against, span, [*window, *later[-count:]])
        restarts = bool(own and own.restarts)
        return report, replace(span, moved=moved, stayed=frozenset(stayed), restarts=restarts)

    def _against(self, span: Span, oldest: Span | None) -> _Against:
        @cache
        def against(baseline: tuple[Span, ...]) -> Report:
            now, *earlier = self.read([span, *baseline])
            first = self.read([oldest])[0] if oldest else None
            names = [other.name for other in baseline]
            return compare(earlier, now, self.contract, names=names, are_spans=True, oldest=first)

        return against

    def _first(self, span: Span) -> Report:
        """With no baseline, only damage or emptiness can fail it."""
        report, tally = compare([], self.read([span])[0], None), Tally()
        tally_first_run(tally, "baseline")
        findings = [*(f for f in report.findings if f.code != "not-checked"), *tally.findings()]
        return replace(report, findings=findings, notes=tuple(tally.notes))


def _subject(finding: Finding) -> str | None:
    return SIZE if finding.code == "size-changed" else finding.feature


def _unlike(report: Report) -> frozenset[str]:
    subjects = (_subject(finding) for finding in report.findings if finding.severity == ERROR)
    return frozenset(subject for subject in subjects if subject is not None)


def _distance(report: Report, feature: str) -> float:
    return sum(c.distance for c in report.comparisons if c.feature == feature)


def _picked(usual: Report, chosen: Mapping[str, Report]) -> Report:
    """`usual`, but with what another report says of each feature in `chosen`."""
    findings = [f for f in usual.findings if _subject(f) not in chosen]
    comparisons = [c for c in usual.comparisons if c.feature not in chosen]
    for feature, report in sorted(chosen.items()):
        findings += (f for f in report.findings if _subject(f) == feature)
        comparisons += (c for c in report.comparisons if c.feature == feature)
    comparisons.sort(key=lambda comparison: comparison.order)
    return replace(usual, findings=findings, comparisons=tuple(comparisons))


def _with_repeats(report: Report, against: _Against, span: Span, others: Sequence[Span]) -> Report:
    """A span may repeat its own earlier version, and none of the others."""
    others = tuple(dict.fromkeys(other for other in others if other.key != span.key))
    repeats = [f for f in against(others).findings if f.code == _REPEAT] if others else []
    findings = [*(f for f in report.findings if f.code != _REPEAT), *repeats]
    return replace(report, findings=sorted(findings, key=finding_order))
