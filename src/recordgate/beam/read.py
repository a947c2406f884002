"""ReadRecords, which reads a dataset's files into a PCollection of serialized records."""

from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam

from recordgate.arguments.builders import RANGE_BYTES
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import FormatOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.beam import elements
from recordgate.beam.stages import up_to
from recordgate.beam.workers import using_storage
from recordgate.storage import PathLike


class ReadRecords(beam.PTransform):
    """The serialized records of a TFRecord or ArrayRecord dataset.

    Damage stops the pipeline with its place, so that no record is lost unseen. If the output goes
    straight to `ValidateRecords` or `DiffRecords`, their findings name the file and record.
    """

    @takes_options
    def __init__(
        self,
        dataset: PathLike,
        **keywords: Unpack[FormatOptions],
    ) -> None:
        super().__init__()
        found = Inputs(**keywords).dataset(dataset)
        self._job = elements.Listed(dataset=found, range_bytes=RANGE_BYTES)

    def expand(self, begin: Any) -> beam.PCollection:
        job = self._job
        shards = up_to(begin.pipeline, job, job.stages.index("read"), {})
        read = using_storage(begin.pipeline, _read, job)
        located = shards | beam.GroupByKey() | beam.Values() | "Read" >> read
        records = located | "Payloads" >> beam.Map(_payload)
        records.recordgate_located = located  # For `records_of`.
        return records


def _payload(record: Any) -> bytes:
    return bytes(record.payload)


def _read(values: Iterable[Any], job: elements.Listed) -> Iterator[Any]:
    return job.read(values)
