"""A partial report. Merging is associative and commutative, so any runner may arrange it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from recordgate.limits import MAX_FINDINGS, too_many_findings
from recordgate.report.codes import CODES
from recordgate.report.model import Change, Finding, Report, Sample

MAX_SAMPLES = 10
PREVIEWS_A_FINDING = 2
FINDINGS_WITH_PREVIEWS = 100
MAX_MENTIONS = 5

_Key = tuple[str, str | None]


@dataclass(slots=True)
class _Entry:
    severity: str
    hint: str
    count: int
    samples: list[Sample]
    change: Change | None


def _order(key: _Key) -> tuple[str, str]:
    return key[0], key[1] or ""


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
    )


def _keep_previews(samples: list[Sample], first: int) -> list[Sample]:
    rest = (replace(s, preview=None) if s.preview else s for s in samples[first:])
    return [*samples[:first], *rest]


class Tally:
    """Findings so far, with the counters and names that a job needs to finish its report."""

    def __init__(self) -> None:
        self._entries: dict[_Key, _Entry] = {}
        self._previewed: set[_Key] = set()
        self.counts: Counter[Hashable] = Counter()
        self.mentions: dict[Hashable, list[str]] = {}
        self.notes: set[str] = set()
        self.kept: dict[Hashable, Any] = {}  # A few values for `finish`, each under its own key.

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
        severity, hint = severity or CODES[code].severity, hint or CODES[code].hint
        key = code, feature
        entry = self._entries.get(key)
        if entry is None:
            if len(self._entries) >= MAX_FINDINGS:
                raise too_many_findings()
            entry = self._entries[key] = _Entry(severity, hint, 0, [], None)
        # "error" sorts first, so one error among warnings makes the finding an error.
        entry.severity, entry.hint = min((entry.severity, entry.hint), (severity, hint))
        entry.count += count
        entry.change = _merge_changes(entry.change, change)
        if len(entry.samples) == MAX_SAMPLES:
            last = entry.samples[-1].order
            samples = tuple(sample for sample in samples if sample.order < last)
        if samples:
            merged = sorted([*entry.samples, *samples], key=lambda sample: sample.order)
            entry.samples = _keep_previews(merged[:MAX_SAMPLES], PREVIEWS_A_FINDING)
            if any(sample.preview for sample in samples):
                self._limit_previews(key)

    def wants_preview(self, code: str, feature: str) -> bool:
        """Whether a preview on the next sample would be kept, if samples come in order."""
        room = len(self._previewed) < FINDINGS_WITH_PREVIEWS
        return self.count(code, feature) < PREVIEWS_A_FINDING and (
            room or (code, feature) <= max(map(_order, self._previewed))
        )

    def _limit_previews(self, key: _Key) -> None:
        self._previewed.add(key)
        if len(self._previewed) > FINDINGS_WITH_PREVIEWS:
            last = max(self._previewed, key=_order)
            self._previewed.remove(last)
            self._entries[last].samples = _keep_previews(self._entries[last].samples, 0)

    def mention(self, topic: Hashable, *names: str) -> None:
        """Keeps the first few `names` in sorted order, for a note to quote."""
        self.mentions[topic] = sorted({*self.mentions.get(topic, ()), *names})[:MAX_MENTIONS]

    def count(self, code: str, feature: str | None = None) -> int:
        entry = self._entries.get((code, feature))
        return entry.count if entry else 0

    def features(self, code: str) -> list[str]:
        """The features that have a finding with this code, sorted."""
        return sorted(f for c, f in self._entries if c == code and f is not None)

    def set_hint(self, code: str, feature: str | None, hint: str) -> None:
        self._entries[code, feature].hint = hint

    def counted(self, topic: str) -> dict[Any, int]:
        """The counters whose key is `(topic, name)`, by name."""
        return {
            key[1]: count
            for key, count in self.counts.items()
            if isinstance(key, tuple) and key[0] == topic
        }

    def merge(self, others: Iterable[Tally]) -> Tally:
        """Adds `others`, which are left as they were, to this tally and returns it."""
        for other in others:
            for (code, feature), e in other._entries.items():
                self.add(
                    code,
                    feature,
                    *e.samples,
                    count=e.count,
                    severity=e.severity,
                    hint=e.hint,
                    change=e.change,
                )
            self.counts.update(other.counts)
            self.notes |= other.notes
            self.kept |= other.kept
            for topic, names in other.mentions.items():
                self.mention(topic, *names)
        return self

    def findings(self) -> list[Finding]:
        findings = [
            Finding(code, e.severity, feature, e.count, tuple(e.samples), e.hint, e.change)
            for (code, feature), e in self._entries.items()
        ]
        return sorted(findings, key=lambda f: (f.severity, f.code, f.feature or ""))

    def report(self, **fields: Any) -> Report:
        """The report, with the counters "records", "files", "passed_over" and ("split", NAME)."""
        defaults: dict[str, Any] = {
            "records": self.counts["records"],
            "splits": dict(sorted(self.counted("split").items())),
            "files": self.counts["files"],
            "files_passed_over": self.counts["passed_over"],
            "notes": tuple(sorted(self.notes)),
        }
        return Report(self.findings(), **{**defaults, **fields})
