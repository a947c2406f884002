"""A partial report. Merging is associative and commutative, so any runner may arrange it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar, cast

from recordgate.limits import MAX_FINDINGS, too_many_findings
from recordgate.report.codes import CODES, ERROR, WARNING
from recordgate.report.model import Report
from recordgate.report.parts import Part, Totals
from recordgate.report.values import PREVIEWS_A_FINDING, Change, Finding, Sample, finding_order

MAX_SAMPLES = 10
FINDINGS_WITH_PREVIEWS = 100

_Part = TypeVar("_Part", bound=Part)


class _Key(NamedTuple):
    code: str
    feature: str | None
    severity: str

    @property
    def order(self) -> tuple[str, str, str]:
        return self.code, self.feature or "", self.severity


def _key(code: str, feature: str | None, severity: str | None = None) -> _Key:
    return _Key(code, feature, severity or CODES[code].severity)


@dataclass(slots=True)
class _Entry:
    hint: str
    by_split: Counter[str | None] = field(default_factory=Counter)
    samples: list[Sample] = field(default_factory=list)
    change: Change | None = None


def _largest(*errors: float | None) -> float | None:
    return max((error for error in errors if error is not None), default=None)


def _merge_changes(a: Change | None, b: Change | None) -> Change | None:
    if a is None or b is None:
        return a or b
    worst = min(a, b, key=lambda c: (-(c.max_abs_error or 0), (c.worst or Sample()).order))
    return Change(
        a.elements + b.elements,
        a.differing_elements + b.differing_elements,
        _largest(a.max_abs_error, b.max_abs_error),
        _largest(a.max_rel_error, b.max_rel_error),
        worst.worst,
        a.pictured,
    ).with_pictured(b.pictured)


def _may_go(sample: Sample, first: int) -> bool:
    return bool(sample.preview) and not (first and getattr(sample.preview, "stays", False))


def _keep_previews(samples: list[Sample], first: int) -> list[Sample]:
    rest = (replace(s, preview=None) if _may_go(s, first) else s for s in samples[first:])
    return [*samples[:first], *rest]


class Tally:
    """Findings so far, notes, and the parts that a job needs to finish its report.

    What is added counts toward `split`. Warnings and errors are kept apart, and counted by split,
    so that a budget can judge an error with the whole dataset's counts before it.
    With `failures`, all the samples of records are also appended there, in findings of their own.
    """

    def __init__(self, split: str | None = None, failures: list[Finding] | None = None) -> None:
        self._failures = failures
        self.notes: set[str] = set()
        self._split = split
        self._entries: dict[_Key, _Entry] = {}
        self._previewed: set[_Key] = set()
        self._parts: dict[type[Part], Part] = {}

    def __getitem__(self, kind: type[_Part]) -> _Part:
        if kind not in self._parts:
            self._parts[kind] = kind()
        return cast(_Part, self._parts[kind])

    def add(
        self,
        code: str,
        feature: str | None,
        *samples: Sample,
        count: int = 1,
        severity: str | None = None,
        hint: str | None = None,
        change: Change | None = None,
    ) -> None:
        """Records `count` occurrences. `severity` and `hint` default to the code's own."""
        key, hint = _key(code, feature, severity), hint or CODES[code].hint
        self._add(key, hint, samples, change).by_split[self._split] += count
        if self._failures is not None and (own := [s for s in samples if s.record is not None]):
            self._failures.append(Finding(code, key.severity, feature, len(own), tuple(own), hint))

    def add_in(
        self, split: str | None, code: str, feature: str | None, *samples: Sample, **details: Any
    ) -> None:
        """As `add`, for occurrences that count toward another split than this tally's own."""
        other = Tally(split)
        other.add(code, feature, *samples, **details)
        self.merge([other])

    def _add(
        self, key: _Key, hint: str, samples: Sequence[Sample], change: Change | None
    ) -> _Entry:
        entry = self._entries.get(key)
        if entry is None:
            if len(self._entries) >= MAX_FINDINGS:
                raise too_many_findings()
            entry = self._entries[key] = _Entry(hint)
        entry.hint = min(entry.hint, hint)
        entry.change = _merge_changes(entry.change, change)
        if len(entry.samples) == MAX_SAMPLES:
            last = entry.samples[-1].order
            samples = [sample for sample in samples if sample.order < last]
        if samples:
            merged = sorted([*entry.samples, *samples], key=lambda sample: sample.order)
            entry.samples = _keep_previews(merged[:MAX_SAMPLES], PREVIEWS_A_FINDING)
        if any(sample.preview for sample in samples) or (change and change.pictured):
            self._limit_previews(key)
        return entry

    def wants_sample(self, code: str, feature: str | None, severity: str | None = None) -> bool:
        """Whether the next sample would be kept, if samples come in order."""
        entry = self._entries.get(_key(code, feature, severity))
        return entry is None or len(entry.samples) < MAX_SAMPLES or self._failures is not None

    def wants_pictured(self, feature: str, error: float) -> bool:
        """Whether the preview of a pair with this error would be kept, if pairs come in order."""
        key = _key("values-differ", feature)
        change = self._entries[key].change if key in self._entries else None
        if change and len(change.pictured) == PREVIEWS_A_FINDING:
            return error > change.pictured[-1][0]
        room = len(self._previewed) < FINDINGS_WITH_PREVIEWS
        return room or key.order <= max(other.order for other in self._previewed)

    def _limit_previews(self, key: _Key) -> None:
        self._previewed.add(key)
        if len(self._previewed) > FINDINGS_WITH_PREVIEWS:
            last = max(self._previewed, key=lambda key: key.order)
            self._previewed.remove(last)
            entry = self._entries[last]
            entry.samples = _keep_previews(entry.samples, 0)
            entry.change = entry.change and replace(entry.change, pictured=())

    def _of_any_severity(self, code: str, feature: str | None, *among: str) -> Iterator[_Entry]:
        keys = (_Key(code, feature, severity) for severity in among or (ERROR, WARNING))
        return (self._entries[key] for key in keys if key in self._entries)

    def count(self, code: str, feature: str | None = None) -> int:
        return sum(entry.by_split.total() for entry in self._of_any_severity(code, feature))

    def by_split(self, code: str, feature: str | None, *severities: str) -> Counter[str | None]:
        """None counts what is in no split, or is about the whole dataset."""
        entries = self._of_any_severity(code, feature, *severities)
        return sum((entry.by_split for entry in entries), Counter())

    def features(self, code: str) -> list[str]:
        """The features that have a finding with this code, sorted."""
        return sorted({f for c, f, _ in self._entries if c == code and f is not None})

    def set_hint(self, code: str, feature: str | None, hint: str) -> None:
        for entry in self._of_any_severity(code, feature):
            entry.hint = hint

    def merge(self, others: Iterable[Tally]) -> Tally:
        """Adds `others`, which are left as they were, to this tally and returns it."""
        for other in others:
            for key, theirs in other._entries.items():
                ours = self._add(key, theirs.hint, theirs.samples, theirs.change)
                ours.by_split.update(theirs.by_split)
            for kind, part in other._parts.items():
                self[kind].merge(part)
            self.notes |= other.notes
        return self

    def findings(self) -> list[Finding]:
        findings = [
            Finding(code, severity, feature, e.by_split.total(), tuple(e.samples), e.hint, e.change)
            for (code, feature, severity), e in self._entries.items()
        ]
        return sorted(findings, key=finding_order)

    def report(self, **fields: Any) -> Report:
        """The findings, totals and notes. `fields` add to them or take their place."""
        totals = self[Totals]
        report = Report(
            self.findings(),
            totals.records,
            files=totals.files,
            files_passed_over=totals.passed_over,
            notes=tuple(sorted(self.notes)),
        )
        for kind in sorted(self._parts, key=str):
            report = self._parts[kind].amend(report)
        return replace(report, **fields)
