"""ComputeStatistics, which describes every feature of a dataset or a PCollection."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import apache_beam as beam

from recordgate.arguments.builders import statistics_job
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import DatasetOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.beam import elements
from recordgate.beam.batching import map_batches
from recordgate.beam.stages import messages, run_stages
from recordgate.beam.transforms import datasets_at, one_split, records_of
from recordgate.errors import RecordgateError
from recordgate.stats.job import Describing
from recordgate.storage import PathLike


class ComputeStatistics(beam.PTransform):
    """A PCollection of one Statistics, in the global window.

        pipeline | ComputeStatistics("gs://bucket/data")
        examples | ComputeStatistics()

    For a PCollection of serialized Examples, `split` is the name of their split.
    """

    @takes_options
    def __init__(
        self,
        dataset: PathLike | None = None,
        **keywords: Unpack[DatasetOptions],
    ) -> None:
        super().__init__()
        inputs = Inputs(**keywords)
        data = next(iter(datasets_at(inputs, dataset)), None)
        self._split = None if data else one_split(inputs)
        self._job = statistics_job(data, on_beam=True)

    def expand(self, source: Any) -> beam.PCollection:
        job, more = self._job, {}
        in_memory = isinstance(source, beam.PCollection)
        if not hasattr(source, "pipeline") or in_memory != job.validation.in_memory:
            raise RecordgateError(
                "apply ComputeStatistics to records, or give it `dataset`; not both"
            )
        if in_memory:
            records = records_of(source, "ComputeStatistics")
            summarize = partial(_summarize, job, self._split)
            more["scan"] = [map_batches(records, "Summarize", summarize, "messages").messages]
        return run_stages(source.pipeline, job, more) | "Statistics" >> beam.Map(itemgetter(0))


def _summarize(job: Describing, split: Any, batch: Sequence[Any]) -> Iterator[Any]:
    for numbered, _ in elements.to_memory_shards(batch, None, split):
        outputs = job.run_stage("scan", numbered.number, [numbered])
        yield from (("messages", sent, None) for sent in messages(job, outputs, numbered.number))
