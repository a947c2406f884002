"""The public transforms for statistics and drift."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from recordgate.beam import elements
from recordgate.beam.batching import map_batches
from recordgate.beam.stages import messages, run_stages
from recordgate.beam.transforms import dataset_maker, for_pipeline, records_of
from recordgate.contract.load import Contracts, find_contract
from recordgate.contract.model import Contract
from recordgate.contract.options import OptionsLike
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_RECORD_BYTES
from recordgate.report.model import Report
from recordgate.setups import Names, Splits, statistics_job
from recordgate.stats.drifting import compare
from recordgate.stats.job import Describing
from recordgate.stats.model import Statistics
from recordgate.storage import PathLike

_SIDES = ("baseline", "current")


class ComputeStatistics(beam.PTransform):
    """A PCollection of one Statistics, in the global window.

        pipeline | ComputeStatistics("gs://bucket/data")
        examples | ComputeStatistics()

    For a PCollection of serialized Examples, `split` is the name of their split.
    """

    def __init__(
        self,
        dataset: PathLike | None = None,
        *,
        pattern: Names | None = None,
        split: Splits | None = None,
        max_record_bytes: int = MAX_RECORD_BYTES,
        format: str | None = None,
        message: str | None = None,
        descriptors: PathLike | None = None,
        opaque: bool = False,
    ) -> None:
        super().__init__()
        dataset_at = dataset_maker(locals())
        if dataset is None and (pattern or not isinstance(split, str | None)):
            raise RecordgateError(
                "without `dataset`, `split` is one name and there is no `pattern`"
            )
        data = None if dataset is None else dataset_at(dataset)
        self._job, self._split = statistics_job(data, on_beam=True), split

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


class DetectDrift(beam.PTransform):
    """Compares PCollections of Statistics, and gives a PCollection of one Report.

        (baseline, current) | DetectDrift(contract)

    They may also come as a dict of "baseline" and "current". The baseline's elements are merged.
    """

    def __init__(
        self,
        contract: Contracts | None = None,
        *,
        options: OptionsLike | None = None,
        schema: PathLike | None = None,
    ) -> None:
        super().__init__()
        find = partial(find_contract, None, contract, options, schema)
        self._contract_for = for_pipeline(find, contract, options, schema)

    def expand(self, source: Any) -> beam.PCollection:
        sides: Any = [source.get(s) for s in _SIDES] if isinstance(source, Mapping) else source
        given = isinstance(sides, Sequence) and [isinstance(s, beam.PCollection) for s in sides]
        if given != [True, True]:
            raise RecordgateError("apply DetectDrift to two PCollections of Statistics")
        pipeline = sides[0].pipeline
        keyed = [
            side
            | f"Unwindow{name}" >> beam.WindowInto(GlobalWindows())
            | f"Key{name}" >> beam.Map(_keyed, name)
            for name, side in zip(_SIDES, sides, strict=True)
        ]
        # With this, two empty inputs give an error and not silence.
        keyed.append(pipeline | "Always" >> beam.Create([(0, ("", ""))]))
        together = keyed | beam.Flatten() | beam.GroupByKey() | beam.Values()
        return together | "Compare" >> beam.Map(_compare, self._contract_for(pipeline))


def _keyed(statistics: Any, side: str) -> tuple[int, tuple[str, str]]:
    if not isinstance(statistics, Statistics):
        found = type(statistics).__name__
        raise RecordgateError(f"DetectDrift takes Statistics, not {found}; use ComputeStatistics")
    return 0, (side, statistics.to_json())


def _compare(items: Iterable[tuple[str, str]], contract: Contract | None) -> Report:
    ordered = sorted(items)
    baselines, currents = (
        [Statistics.from_json(text) for side, text in ordered if side == wanted]
        for wanted in _SIDES
    )
    if not baselines or len(currents) != 1:
        found = f"{len(baselines)} and {len(currents)}"
        raise RecordgateError(
            f"DetectDrift needs baselines and one current Statistics, not {found}"
        )
    return compare(baselines, currents[0], contract)
