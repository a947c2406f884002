"""GateRecords, which holds records back until their reports have passed."""

from collections.abc import Mapping
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from recordgate.beam.batching import to_wait
from recordgate.beam.workers import runner_name
from recordgate.errors import RecordgateError
from recordgate.report.model import Report


class GateRecords(beam.PTransform):
    """Passes all of its input on if every report passed. If one did not, the pipeline fails.

        report = (examples | ValidateRecords(contract)).report
        examples | GateRecords(report) | beam.io.WriteToTFRecord("out")

    The input is a PCollection of anything, or a dict of them. Each report is a PCollection.
    """

    def __init__(self, *reports: beam.PCollection) -> None:
        super().__init__()
        if not reports or not all(isinstance(r, beam.PCollection) for r in reports):
            raise RecordgateError(
                "GateRecords takes PCollections of reports, such as ValidateRecords's `report`"
            )
        if not all(report.is_bounded for report in reports):
            raise RecordgateError("GateRecords waits for its reports, so they must be bounded")
        self._reports = reports

    def expand(self, source: Any) -> Any:  # Beam warns of any other type.
        is_dict = isinstance(source, Mapping)
        inputs = dict(source) if is_dict else {"": source}
        if not inputs or not all(isinstance(each, beam.PCollection) for each in inputs.values()):
            raise RecordgateError("apply GateRecords to a PCollection, or to a dict of them")
        pipeline = self._reports[0].pipeline
        if runner_name(pipeline) == "dask":
            raise RecordgateError("DaskRunner cannot run GateRecords")
        reports = [
            beam.pvalue.AsList(report | f"Unwindow{n}" >> beam.WindowInto(GlobalWindows()))
            for n, report in enumerate(self._reports)
        ]
        # The verdict is a step of its own, so that it fails the pipeline even with no records.
        verdict = pipeline | beam.Create([None]) | "Verdict" >> beam.Map(_require_passed, *reports)
        outputs = {}
        for name, records in inputs.items():
            label, release = f"Hold[{name}]", beam.Map(_released, beam.pvalue.AsList(verdict))
            held = to_wait(records, label) | label >> release
            held.element_type = records.element_type
            outputs[name] = held
        return outputs if is_dict else outputs[""]


def _require_passed(_: None, *given: Any) -> bool:
    if not all(reports and all(isinstance(r, Report) for r in reports) for reports in given):
        raise RecordgateError("GateRecords needs a Report in each PCollection, and nothing else")
    if failed := [str(report) for reports in given for report in reports if not report.passed]:
        raise RecordgateError("\n".join(["GateRecords let no record through.", *failed]))
    return True


def _released(record: Any, verdict: Any) -> Any:
    """A runner starts this step only once its side input, the verdict, is complete."""
    return record
