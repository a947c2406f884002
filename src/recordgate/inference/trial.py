"""The second pass of `infer`: a validation that also counts each finding by split."""

from collections import Counter, defaultdict
from typing import NamedTuple

from recordgate.formats.reader import RecordCounts
from recordgate.jobs.planning import SplitNames
from recordgate.matching.findings import Matched
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Fault
from recordgate.validation.defaults.leaks import are_few
from recordgate.validation.job import Concluding


class Tried(NamedTuple):
    report: Report
    counts: dict[Fault, Counter[str | None]]
    certain_leaks: dict[str, Counter[str | None]]  # By `distinct`: the errors with no contract.


class Trial(Concluding[Tried]):
    def finish(self, tally: Tally) -> Tried:
        report, records = self.validation.finish(tally), tally[RecordCounts].of_splits(None)
        faults = ((finding.code, finding.feature) for finding in report.findings)
        equal: dict[str, Counter[str | None]] = defaultdict(Counter)
        for (name, split), count in tally[Matched].equal.items():
            equal[name][tally[SplitNames].by_number[split]] = count
        certain = {name: own for name, own in equal.items() if not are_few(own, tally, records)}
        return Tried(report, {fault: tally.by_split(*fault) for fault in faults}, certain)
