"""A diff that also gives its clues."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from recordgate.diffing.clues import Clues, Glimpse
from recordgate.diffing.job import Diff
from recordgate.jobs import Job, Output
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Finding


class Study(NamedTuple):
    report: Report
    clues: Clues

    def errors(self, code: str) -> dict[str, Finding]:
        """By feature."""
        found = (f for f in self.report.findings if f.code == code and f.severity == ERROR)
        return {finding.feature: finding for finding in found if finding.feature is not None}

    def is_in_most(self, finding: Finding) -> bool:
        """Whether most of the pairs that hold its feature have the finding."""
        held = self.clues.held.get(finding.feature or "", self.report.records)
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
        return Study(self.diff.finish(tally), tally[Clues])

    def pack(self, result: Study) -> str:
        clues = result.clues
        glimpses = [(fault, list(by_pair.items())) for fault, by_pair in clues.glimpses.items()]
        jpegs = list(clues.jpegs.items())
        return json.dumps([result.report.to_json(), glimpses, clues.held, clues.max_share, jpegs])

    def unpack(self, text: str) -> Study:
        report, glimpses, held, max_share, jpegs = json.loads(text)
        clues = Clues(
            {
                tuple(fault): {tuple(pair): (_glimpse(a), _glimpse(b)) for pair, (a, b) in by_pair}
                for fault, by_pair in glimpses
            },
            Counter(held),
            max_share,
            Counter({tuple(key): count for key, count in jpegs}),
        )
        return Study(Report.from_json(report), clues)


def _glimpse(stored: list[Any] | None) -> Glimpse | None:
    if stored is None:
        return None
    type, size, digest, numbers = stored
    return Glimpse(type, size, digest, {int(at): number for at, number in numbers.items()})
