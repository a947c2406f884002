"""ComputeStatistics, which describes every feature of a dataset or a PCollection."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import apache_beam as beam

from recordgate.arguments.builders import statistics_job
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import ContractOptions, DatasetOptions, SliceOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.beam import elements
from recordgate.beam.batching import map_batches
from recordgate.beam.caching import run_cached
from recordgate.beam.splits import Splits
from recordgate.beam.stages import addressed, run_stages
from recordgate.beam.transforms import datasets_at, for_pipeline, one_split
from recordgate.contract.load import Contracts
from recordgate.datasets.enclosing import placed
from recordgate.limits import MAX_CACHE_BYTES
from recordgate.stats.job import Describing
from recordgate.storage import PathLike
from recordgate.validation.defaults.rules import DEFAULTS


class _Options(ContractOptions, DatasetOptions, SliceOptions):
    """The options of ComputeStatistics."""


class ComputeStatistics(beam.PTransform):
    """A PCollection of one Statistics, in the global window.

        pipeline | ComputeStatistics("gs://bucket/data")
        examples | ComputeStatistics()
        {"train": some, "val": others} | ComputeStatistics()

    For a PCollection of serialized Examples, `split` is the name of their split.
    The contract is not checked: it names the tensors and slices, and the rules for drift.
    """

    @takes_options
    def __init__(
        self,
        dataset: PathLike | None = None,
        *,
        contract: Contracts | None = None,
        cache: PathLike | None = None,
        max_cache_bytes: int = MAX_CACHE_BYTES,
        **keywords: Unpack[_Options],
    ) -> None:
        super().__init__()
        inputs = Inputs(**keywords)
        data = next(iter(datasets_at(inputs, dataset)), None)
        self._split = None if data else one_split(inputs, cache)
        self._cache = cache, max_cache_bytes
        self._of_files = data is not None

        def make() -> Describing:
            files = data and placed(data, contract)
            rules = inputs.contract(contract, files) or inputs.sliced(DEFAULTS)
            return statistics_job(files, rules, on_beam=True)

        self._job_for = for_pipeline(make, dataset, contract, *inputs.files)

    def expand(self, source: Any) -> beam.PCollection:
        splits = Splits(source, self._split, "ComputeStatistics", of_files=self._of_files)
        job = self._job_for(splits.pipeline)
        if self._of_files:
            described = run_cached(splits.pipeline, job.validation, job.over, *self._cache)
        else:
            sent = splits.announced(job)
            for name, records in splits.records.items():
                label, summarize = splits.label("Summarize", name), partial(_summarize, job, name)
                sent.append(map_batches(records, label, summarize, "messages").messages)
            described = run_stages(splits.pipeline, job, {"scan": sent})
        return described | "Statistics" >> beam.Map(itemgetter(0))


def _summarize(job: Describing, split: Any, batch: Sequence[Any]) -> Iterator[Any]:
    for numbered, _ in elements.to_memory_shards(batch, None, split):
        outputs = job.run_stage("scan", numbered.number, [numbered])
        yield from (("messages", sent, None) for sent in addressed(job, outputs))
