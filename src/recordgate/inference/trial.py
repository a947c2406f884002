"""The second pass of `infer`: a validation that also counts each finding by split."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from recordgate.jobs import Output, PicklingJob
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Fault
from recordgate.validation.job import Validation


class Tried(NamedTuple):
    report: Report
    counts: dict[Fault, Counter[str | None]]


@dataclass(frozen=True)
class Trial(PicklingJob[Tried]):
    validation: Validation

    @property
    def stages(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.validation.stages

    def plan(self) -> Iterator[Output]:
        return self.validation.plan()

    def run_stage(self, stage: str, key: int, values: Iterable[Any]) -> Iterator[Output]:
        return self.validation.run_stage(stage, key, values)

    def finish(self, tally: Tally) -> Tried:
        report = self.validation.finish(tally)
        faults = ((finding.code, finding.feature) for finding in report.findings)
        return Tried(report, {fault: tally.by_split(*fault) for fault in faults})
