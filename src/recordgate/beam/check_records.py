"""CheckRecords, which sorts records into valid and rejected ones, in a batch or a stream."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.metrics import Metrics

from recordgate.arguments.builders import record_check
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import RecordOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.beam.batching import is_in_one_window
from recordgate.beam.elements import BATCH
from recordgate.beam.transforms import Outputs, for_pipeline
from recordgate.beam.workers import runner_name
from recordgate.contract.load import Contracts
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS
from recordgate.report.codes import ERROR
from recordgate.report.values import Finding
from recordgate.validation.python_checks import ChecksLike
from recordgate.validation.record_check import BATCH_BYTES, RecordCheck, payload_of


class Rejected(NamedTuple):
    """An element as it came, and its record's findings, of which one at least is an error."""

    element: Any
    findings: list[Finding]


class CheckRecords(beam.PTransform):
    """Sorts serialized Examples, or (key, serialized Example), into `valid` and `rejected`.

    The input may be unbounded. Each element keeps its event time, window and pane.
    The arguments are those of `recordgate.check_records`.
    """

    @takes_options
    def __init__(
        self,
        contract: Contracts | None = None,
        *,
        checks: ChecksLike | None = None,
        split: str | None = None,
        max_pixels: int = MAX_PIXELS,
        **keywords: Unpack[RecordOptions],
    ) -> None:
        super().__init__()
        inputs = Inputs(**keywords)

        def make() -> RecordCheck:
            rules = inputs.contract(contract, None)
            return record_check(rules, inputs.payload, split, checks, max_pixels)

        self._check_for = for_pipeline(make, contract, checks, *inputs.files)

    def expand(self, records: Any) -> Any:  # Beam warns of any other type.
        if not isinstance(records, beam.PCollection):
            raise RecordgateError("apply CheckRecords to one PCollection")
        if runner_name(records.pipeline) == "dask":  # It would lose the last batch of each bundle.
            raise RecordgateError("DaskRunner cannot run CheckRecords")
        kind = _Check if is_in_one_window(records) else _CheckInEachWindow
        check = beam.ParDo(kind(self._check_for(records.pipeline)))
        outputs = records | "Check" >> check.with_outputs("rejected", main="valid")
        valid, rejected = outputs.valid, outputs.rejected
        valid.is_bounded = rejected.is_bounded = records.is_bounded
        valid.element_type = records.element_type
        return Outputs(valid=valid, rejected=rejected)


class _Check(beam.DoFn):
    """Holds elements until a batch is full or the bundle ends, each with its own window."""

    def __init__(self, check: RecordCheck) -> None:
        self._check = check

    def start_bundle(self) -> None:
        self._held: list[Any] = []
        self._payloads: list[bytes] = []
        self._size = 0

    def process(self, element: Any, whole: Any = beam.DoFn.WindowedValueParam) -> Any:
        payload = element[1] if isinstance(element, tuple) and len(element) == 2 else element
        if type(payload) is not bytes:
            payload = payload_of(payload)
        self._held.append(whole)
        self._payloads.append(payload)
        self._size += len(payload)
        is_full = len(self._held) == BATCH or self._size >= BATCH_BYTES
        return self.finish_bundle() if is_full else None

    def finish_bundle(self) -> Iterator[Any]:
        outputs, payloads = self._held, self._payloads
        self.start_bundle()
        counts = Counter(records=len(outputs))
        for position, findings in self._check.findings(payloads).items() if payloads else ():
            counts.update({finding.code for finding in findings})
            if any(finding.severity == ERROR for finding in findings):
                counts["rejected"] += 1
                rejected = outputs[position].with_value(Rejected(outputs[position].value, findings))
                outputs[position] = beam.pvalue.TaggedOutput("rejected", rejected)
        for name, count in counts.items():
            Metrics.counter("recordgate", name).inc(count)
        return iter(outputs)

    def infer_output_type(self, input_type: Any) -> Any:
        return input_type


class _CheckInEachWindow(_Check):
    """Asks for the window, which makes Beam call `process` once for each window. It is slower.

    Without that, Beam would repeat what a call gives once for each window of its own element.
    """

    def process(
        self,
        element: Any,
        whole: Any = beam.DoFn.WindowedValueParam,
        window: Any = beam.DoFn.WindowParam,
    ) -> Any:
        return super().process(element, whole)
