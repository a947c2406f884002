"""ValidateRecords, which checks a dataset or a PCollection against a contract."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import apache_beam as beam

from recordgate.arguments.builders import validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import (
    AgainstOptions,
    ContractOptions,
    DatasetOptions,
    SliceOptions,
)
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.beam import elements
from recordgate.beam.batching import map_batches
from recordgate.beam.caching import run_cached
from recordgate.beam.splits import Splits
from recordgate.beam.stages import addressed, run_stages
from recordgate.beam.surveying import NormsBySplit, norms_of, settled_shards
from recordgate.beam.transforms import Outputs, datasets_at, for_pipeline, one_split
from recordgate.contract.load import Contracts
from recordgate.datasets.enclosing import placed
from recordgate.errors import RecordgateError
from recordgate.jobs import Send
from recordgate.limits import MAX_CACHE_BYTES, MAX_PIXELS
from recordgate.storage import PathLike
from recordgate.validation.job import Validation
from recordgate.validation.python_checks import ChecksLike


class _Options(ContractOptions, DatasetOptions, SliceOptions, AgainstOptions):
    """The reading options of ValidateRecords."""


class ValidateRecords(beam.PTransform):
    """Checks every record. Its `report` output holds one Report.

        pipeline | ValidateRecords(contract, dataset="gs://bucket/data")
        examples | ValidateRecords(contract)
        {"train": some, "val": others} | ValidateRecords(contract)

    A PCollection of serialized Examples also gives `valid` and `invalid`, by the rules about one
    record: repeated ids and leaks are only reported. `split` is then the name of their split.
    For a dict, the rules about splits apply too, and `valid` and `invalid` are dicts.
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
        cache: PathLike | None = None,
        max_cache_bytes: int = MAX_CACHE_BYTES,
        max_pixels: int = MAX_PIXELS,
        **keywords: Unpack[_Options],
    ) -> None:
        super().__init__()
        inputs = Inputs(**keywords)
        if inputs.against and dataset is None:
            raise RecordgateError("`against` is for datasets in files; give `dataset` too")
        data = next(iter(datasets_at(inputs, dataset)), None)

        def make() -> Validation:
            files = data and placed(data, contract)
            return validation_job(
                files,
                inputs.contract_to_check(contract, files),
                against=inputs.against,
                keys_only=keys_only,
                checks=checks,
                max_pixels=max_pixels,
                failures=failures,
                on_beam=True,
            )

        self._job_for = for_pipeline(make, dataset, contract, checks, failures, *inputs.files)
        self._split = None if data else one_split(inputs, cache)
        self._of_files, self._cache = data is not None, (cache, max_cache_bytes)

    def expand(self, source: Any) -> Any:  # Beam warns of any other type.
        splits = Splits(source, self._split, "ValidateRecords", of_files=self._of_files)
        pipeline, job = splits.pipeline, self._job_for(splits.pipeline)
        if self._of_files:
            return Outputs(report=run_cached(pipeline, job, lambda job: job, *self._cache))
        job = replace(job, has_all_splits=splits.is_dict)
        norms, valid, invalid, sent = norms_of(splits, job), {}, {}, splits.announced(job)
        for name, records in splits.records.items():
            label, check = splits.label("Check", name), partial(_check, job, name)
            checked = map_batches(records, label, check, "valid", "invalid", "sent", side=norms)
            valid[name], invalid[name] = checked.valid, checked.invalid
            sent.append(checked.sent)
        report = run_stages(pipeline, job, {"scan": sent})
        return Outputs(
            valid=splits.like_input(valid), invalid=splits.like_input(invalid), report=report
        )


def _check(job: Validation, split: Any, batch: Sequence[Any], norms: NormsBySplit) -> Iterator[Any]:
    for numbered, positions in settled_shards(batch, split, norms):
        shard = numbered.shard
        check = job.start_check(shard, explain=True)
        outputs = list(job.pass_on(numbered, check.run()))
        rules = job.rules_for(shard)
        if (
            (names := (*rules.contract.id, *rules.contract.group))
            or rules.content
            or rules.distincts
        ):
            keys = elements.with_only(shard, names)
            outputs.append(Send("describe", numbered.number, numbered._replace(shard=keys)))
        for message in addressed(job, outputs):
            yield "sent", message, None
        for (payload, index, _), position in zip(shard.memory or (), positions, strict=True):
            record = payload if isinstance(batch[position], elements.Located) else batch[position]
            yield "invalid" if index in check.rejected else "valid", record, position
