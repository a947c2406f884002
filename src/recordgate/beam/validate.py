"""ValidateRecords, which checks a dataset or a PCollection against a contract."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import apache_beam as beam

from recordgate.arguments.builders import validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import ContractOptions, DatasetOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.beam import elements
from recordgate.beam.batching import map_batches
from recordgate.beam.stages import messages, run_stages
from recordgate.beam.surveying import NormsBySplit, norms_of, settled_shards
from recordgate.beam.transforms import Outputs, datasets_at, for_pipeline, one_split, records_of
from recordgate.contract.load import Contracts
from recordgate.datasets.enclosing import placed
from recordgate.errors import RecordgateError
from recordgate.jobs import Send
from recordgate.limits import MAX_PIXELS
from recordgate.storage import PathLike
from recordgate.validation.job import Validation
from recordgate.validation.python_checks import ChecksLike


class _Options(ContractOptions, DatasetOptions):
    """The reading options of ValidateRecords."""


class ValidateRecords(beam.PTransform):
    """Checks every record. Its `report` output holds one Report.

        pipeline | ValidateRecords(contract, dataset="gs://bucket/data")
        examples | ValidateRecords(contract)

    A PCollection of serialized Examples also gives `valid` and `invalid`, by the rules about one
    record: repeated ids and leaks are only reported. `split` is then the name of their split.
    Each record keeps its event time and windows. The one report is in the global window.
    """

    @takes_options
    def __init__(
        self,
        contract: Contracts | None = None,
        *,
        dataset: PathLike | None = None,
        keys_only: bool = False,
        checks: ChecksLike | None = None,
        failures: PathLike | None = None,
        max_pixels: int = MAX_PIXELS,
        **keywords: Unpack[_Options],
    ) -> None:
        super().__init__()
        inputs = Inputs(**keywords)
        data = next(iter(datasets_at(inputs, dataset)), None)

        def make() -> Validation:
            files = data and placed(data, contract)
            return validation_job(
                files,
                inputs.contract(contract, files),
                keys_only=keys_only,
                checks=checks,
                max_pixels=max_pixels,
                failures=failures,
                on_beam=True,
            )

        self._job_for = for_pipeline(make, dataset, contract, checks, failures, *inputs.files)
        self._split = None if data else one_split(inputs)

    def expand(self, source: Any) -> Any:  # Beam warns of any other type.
        if not hasattr(source, "pipeline"):
            raise RecordgateError("apply ValidateRecords to one PCollection, or to the pipeline")
        job = self._job_for(source.pipeline)
        if isinstance(source, beam.PCollection) != job.in_memory:
            raise RecordgateError(
                "apply ValidateRecords to records, or give it `dataset`; not both"
            )
        if not job.in_memory:
            return Outputs(report=run_stages(source.pipeline, job))
        records, check = records_of(source, "ValidateRecords"), partial(_check, job, self._split)
        norms = norms_of(records, job, self._split)
        checked = map_batches(records, "Check", check, "valid", "invalid", "messages", side=norms)
        report = run_stages(source.pipeline, job, {"scan": [checked.messages]})
        return Outputs(valid=checked.valid, invalid=checked.invalid, report=report)


def _check(job: Validation, split: Any, batch: Sequence[Any], norms: NormsBySplit) -> Iterator[Any]:
    for numbered, positions in settled_shards(batch, split, norms):
        shard = numbered.shard
        check = job.start_check(shard, explain=True)
        outputs = list(job.pass_on(numbered, check.run()))
        rules = job.rules_for(shard)
        if (names := (*rules.contract.id, *rules.contract.group)) or rules.content:
            keys = elements.with_only(shard, names)
            outputs.append(Send("describe", numbered.number, numbered._replace(shard=keys)))
        for message in messages(job, outputs, numbered.number):
            yield "messages", message, None
        for (payload, index, _), position in zip(shard.memory or (), positions, strict=True):
            record = payload if isinstance(batch[position], elements.Located) else batch[position]
            yield "invalid" if index in check.rejected else "valid", record, position
