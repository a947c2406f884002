"""Takes the records that a transform is applied to: one PCollection, or a dict of splits."""

from collections.abc import Mapping
from typing import Any

import apache_beam as beam

from recordgate.beam.stages import messages
from recordgate.beam.transforms import records_of
from recordgate.errors import RecordgateError
from recordgate.formats.reader import RecordCounts
from recordgate.jobs import Job
from recordgate.validation.defaults.leaks import tally_overlap_by_design


class Splits:
    """`records` has the PCollection of each split. It is empty if the input is the pipeline."""

    def __init__(self, source: Any, split: str | None, transform: str, *, of_files: bool) -> None:
        self.is_dict = isinstance(source, Mapping)
        if self.is_dict:
            if not source or not all(
                name and isinstance(name, str) and isinstance(records, beam.PCollection)
                for name, records in source.items()
            ):
                raise RecordgateError(f"{transform} takes a dict of PCollections by split name")
            if split is not None:
                raise RecordgateError("the dict names the splits, so give no `split`")
            self.pipeline = next(iter(source.values())).pipeline
        elif hasattr(source, "pipeline"):
            self.pipeline = source.pipeline
            source = {split: source} if isinstance(source, beam.PCollection) else {}
        else:
            raise RecordgateError(
                f"apply {transform} to one PCollection, a dict of splits, or the pipeline"
            )
        if of_files == bool(source):
            raise RecordgateError(f"apply {transform} to records, or give it `dataset`; not both")
        self.records = {name: records_of(each, transform) for name, each in source.items()}

    def label(self, step: str, split: str | None) -> str:
        return f"{step}[{split}]" if self.is_dict else step

    def announced(self, job: Job[Any]) -> list[beam.PCollection]:
        """Messages that make a dict's splits known to the job, even those with no record."""
        if not self.is_dict:
            return []
        tally = tally_overlap_by_design(map(str, self.records))
        tally[RecordCounts].by_split.update({(split, None): 0 for split in self.records})
        return [self.pipeline | "Splits" >> beam.Create(list(messages(job, [tally], 0)))]

    def like_input(self, by_split: dict[str | None, beam.PCollection]) -> Any:
        return by_split if self.is_dict else next(iter(by_split.values()))
