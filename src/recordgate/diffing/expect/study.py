"""A diff that also gives its clues."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from recordgate.diffing.clues import Clues, Glimpse
from recordgate.diffing.digests import Marks
from recordgate.diffing.job import Diff
from recordgate.jobs import Job, Output
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Finding


class Study(NamedTuple):
    report: Report
    clues: Clues
    marks: Marks

    def errors(self, code: str) -> dict[str, Finding]:
        """By feature."""
        found = (finding for finding in self.all_errors if finding.code == code)
        return {finding.feature: finding for finding in found if finding.feature is not None}

    @property
    def all_errors(self) -> list[Finding]:
        return [finding for finding in self.report.findings if finding.severity == ERROR]

    def spoiled(self) -> list[str]:
        """The features that fail with values that became NaN or infinite."""
        names = sorted(+self.clues.spoiled)
        if self.report.pair == "content":  # A changed record is one dropped and one added.
            codes = {finding.code for finding in self.all_errors}
            return names if codes >= {"only-in-control", "only-in-candidate"} else []
        added = self.clues.added
        for name in self.errors("feature-added"):  # A new feature may have NaN among its numbers.
            if added[name, False] and (self.clues.held_before[name] or not added[name, True]):
                names.append(name)
        return sorted({finding.feature or "" for finding in self.all_errors}.intersection(names))

    def is_in_most(self, finding: Finding) -> bool:
        """Whether most of the pairs that hold its feature have the finding."""
        held = self.clues.held[finding.feature or ""] or self.report.records
        return 2 * finding.count > min(held, self.report.records)


@dataclass(frozen=True)
class Studying(Job[Study]):
    diff: Diff  # With `takes_clues`.

    @property
    def stages(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.diff.stages

    def plan(self) -> Iterator[Output]:
        return self.diff.plan()

    def run_stage(self, stage: str, key: int, values: Iterable[Any]) -> Iterator[Output]:
        return self.diff.run_stage(stage, key, values)

    def finish(self, tally: Tally) -> Study:
        return Study(self.diff.finish(tally), tally[Clues], tally[Marks])

    def pack(self, result: Study) -> str:
        clues = result.clues
        glimpses = [(fault, list(by_pair.items())) for fault, by_pair in clues.glimpses.items()]
        counters = *clues.counters, result.marks.sums
        return json.dumps([result.report.to_json(), glimpses, *([*c.items()] for c in counters)])

    def unpack(self, text: str) -> Study:
        report, glimpses, *stored = json.loads(text)
        clues, marks = Clues(), Marks()
        for fault, by_pair in glimpses:
            sides = {tuple(pair): (_glimpse(a), _glimpse(b)) for pair, (a, b) in by_pair}
            clues.add_glimpses(tuple(fault), sides)
        for counter, items in zip([*clues.counters, marks.sums], stored, strict=True):
            counter.update({_key(key): number for key, number in items})
        return Study(Report.from_json(report), clues, marks)


def _key(stored: Any) -> Any:
    return tuple(map(_key, stored)) if isinstance(stored, list) else stored


def _glimpse(stored: list[Any] | None) -> Glimpse | None:
    if stored is None:
        return None
    type, size, digest, numbers = stored
    return Glimpse(type, size, digest, {int(at): number for at, number in numbers.items()})
