"""Statistics as a job: a validation, whose one pass also summarises every record."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from recordgate import _native
from recordgate.contract.model import Contract
from recordgate.formats.reader import RecordCounts
from recordgate.jobs import Job, Output
from recordgate.report.codes import DAMAGE, ERROR
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.words import sample_line
from recordgate.stats.json_format import to_json
from recordgate.stats.model import Statistics
from recordgate.stats.rare import concealed, without_values
from recordgate.stats.rules import rules_of, tensors_among
from recordgate.stats.values import Damage
from recordgate.validation.job import Validation
from recordgate.validation.summaries import ReadErrors, Summaries

_UNCOUNTED = set(DAMAGE) - {"empty-split"}  # Whatever the contract says, these lose records.


class Described(NamedTuple):
    statistics: Statistics
    report: Report


@dataclass(frozen=True)
class Describing(Job[Described]):
    validation: Validation
    rules: tuple[str, ...] | None = field(default=None, compare=False)  # No scan depends on them.

    @staticmethod
    def beside(validation: Validation) -> "Describing":
        """The job that also describes what `validation` checks."""
        return Describing.under(validation.contract, validation)

    @staticmethod
    def under(contract: Contract | None, validation: Validation) -> "Describing":
        """The statistics that go with a contract, whatever the validation checks."""
        tensors = tuple(tensors_among(contract.rules if contract else ()).values())
        if contract and contract.slices != validation.base.slices:
            validation = replace(
                validation, contract=replace(validation.base, slices=contract.slices)
            )
        return Describing(replace(validation, tensors=tensors), rules_of(contract))

    def over(self, validation: Validation) -> "Describing":
        """This job, once its validation has been changed, as for a cache."""
        return replace(self, validation=validation)

    @property
    def stages(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.validation.stages

    @property
    def failures(self) -> str | None:
        return self.validation.failures

    def plan(self) -> Iterator[Output]:
        return self.validation.plan()

    def run_stage(self, stage: str, key: int, values: Iterable[Any]) -> Iterator[Output]:
        return self.validation.run_stage(stage, key, values)

    def finish(self, tally: Tally) -> Described:
        from recordgate.stats.describing import describe_split  # Imports numpy.

        report = self.validation.finish(tally)
        empty = {split: _native.Summary() for split in tally[RecordCounts].of_splits(None)}
        summaries = {s or "": own for s, own in (empty | tally[Summaries].by_split).items()}
        splits = {split: describe_split(summaries[split]) for split in sorted(summaries)}
        errors = [f for f in report.findings if f.code in _UNCOUNTED and f.severity == ERROR]
        errors += [f for f in tally[ReadErrors].tally.findings() if f.code not in _UNCOUNTED]
        damage = [
            Damage(f.code, f.count, "".join(map(sample_line, f.samples[:1])))
            for f in map(without_values, errors)
        ]
        [statistics] = concealed(Statistics(splits, damage, self.rules))
        return Described(statistics, report)

    def pack(self, result: Described) -> str:
        return json.dumps(
            [to_json(result.statistics, with_hidden=True), self.validation.pack(result.report)]
        )

    def unpack(self, text: str) -> Described:
        statistics, report = json.loads(text)
        return Described(Statistics.from_json(statistics), self.validation.unpack(report))
