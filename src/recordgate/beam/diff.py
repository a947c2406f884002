"""DiffRecords, which compares two datasets or two PCollections record by record."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import apache_beam as beam

from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import ComparisonOptions, ContractOptions, DatasetOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.beam import elements
from recordgate.beam.batching import map_batches
from recordgate.beam.stages import addressed, run_stages
from recordgate.beam.transforms import datasets_at, for_pipeline, records_of
from recordgate.contract.load import Contracts
from recordgate.diffing.job import SIDES, Diff
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS
from recordgate.storage import PathLike


class _Options(ComparisonOptions, ContractOptions, DatasetOptions):
    """The options of DiffRecords."""


class DiffRecords(beam.PTransform):
    """Compares two datasets, and gives a PCollection of one Report.

        pipeline | DiffRecords(contract, control="gs://b/old", candidate="gs://b/new")
        (control_examples, candidate_examples) | DiffRecords(contract)

    PCollections, which may also come as a dict of "control" and "candidate", have no order. So
    with no id they pair by content. Records pair across windows, and the report is in the global
    window.
    """

    @takes_options
    def __init__(
        self,
        contract: Contracts | None = None,
        *,
        control: PathLike | None = None,
        candidate: PathLike | None = None,
        failures: PathLike | None = None,
        max_pixels: int = MAX_PIXELS,
        **keywords: Unpack[_Options],
    ) -> None:
        super().__init__()
        inputs = Inputs(**keywords)
        given = datasets_at(inputs, control or None, candidate or None)
        if len(given) == 1 or (not given and (inputs.values["pattern"] or inputs.values["split"])):
            raise RecordgateError("give DiffRecords both `control` and `candidate` datasets")
        sides = (given[0], given[1]) if given else None
        make = partial(inputs.to_diff, sides, contract, failures, max_pixels, on_beam=True)
        self._job_for = for_pipeline(make, control, candidate, contract, failures, *inputs.files)
        self._in_memory = not given

    def expand(self, source: Any) -> beam.PCollection:
        sides: Any = [source.get(side) for side in SIDES] if isinstance(source, Mapping) else source
        given = isinstance(sides, Sequence) and [isinstance(s, beam.PCollection) for s in sides]
        if given != (self._in_memory and [True, True]) or isinstance(source, beam.PCollection):
            raise RecordgateError("apply DiffRecords to two PCollections, or give it two datasets")
        if not self._in_memory:
            return run_stages(source.pipeline, self._job_for(source.pipeline))
        job = self._job_for(sides[0].pipeline)
        keys, records = [], []
        for side, collection in zip(SIDES, sides, strict=True):
            given, key = records_of(collection, "DiffRecords"), partial(_key, job, side)
            sent = map_batches(given, f"Key{side.title()}", key, "join", "fetch")
            # The records skip the shuffles before the stage that needs them.
            keys.append(sent.join)
            records.append(sent.fetch)
        return run_stages(sides[0].pipeline, job, {"join": keys, "fetch": records})


def _key(job: Diff, side: str, batch: Sequence[Any]) -> Iterator[Any]:
    for numbered, _ in elements.to_memory_shards(batch, side, None):
        key = numbered.number
        for message in addressed(job, job.run_stage("scan", key, [numbered])):
            yield "join", message, None
        yield "fetch", ((job.stages.index("fetch"), key), elements.packed(numbered)), None
