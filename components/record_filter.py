"""The RecordFilter component, which copies the examples that pass a contract."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, ClassVar

import apache_beam as beam
from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.orchestration.data_types import RuntimeParameter
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter

from recordgate import storage
from recordgate.arguments.builders import names_of, validation_job
from recordgate.beam.stages import run_stages
from recordgate.beam.workers import using_storage
from recordgate.components import artifacts, checking, formats, joining, parameters, validator
from recordgate.components.artifacts import Artifacts, ReportArtifact
from recordgate.components.examples import dataset_of, path_of
from recordgate.components.filtered import Layout, lay_out
from recordgate.errors import RecordgateError
from recordgate.formats.shard import File
from recordgate.limits import MAX_REPORT_BYTES
from recordgate.repair.job import ACCOUNT, Copy, Repair, copy_file
from recordgate.repair.losses import check_ceiling
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import printable
from recordgate.storage import PathLike

_CEILING = "max_dropped_fraction"
_MOST_NAMED = 1000  # Records, in an exception.


class Spec(parameters.Spec):
    PARAMETERS: ClassVar = {
        **validator.Spec.PARAMETERS,
        **parameters.optional(float, _CEILING),
    }
    INPUTS: ClassVar = validator.Spec.INPUTS
    OUTPUTS: ClassVar = {
        "filtered_examples": ChannelParameter(type=standard_artifacts.Examples),
        "report": ChannelParameter(type=ReportArtifact),
    }


class Executor(validator.Executor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        message = formats.message_of(exec_properties)
        channel, outputs = input_dict.get("examples"), output_dict["filtered_examples"]
        if not channel:
            raise RecordgateError("there are no examples to filter")
        self._make_beam_pipeline()  # This hands the storage flags to Beam's file systems.
        layout = lay_out(channel, outputs[0], checking.excluded_splits(exec_properties))
        report = output_dict["report"][0]
        folder = path_of(report.uri)
        contract, checks = artifacts.contract_of(input_dict), validator.checks_of(exec_properties)
        job = Repair(
            validation_job(
                dataset_of(layout.splits, message=message), contract, checks=checks, on_beam=True
            ),
            path_of(outputs[0].uri),
            os.path.join(folder, "rejected"),
            check_ceiling(_CEILING, exec_properties.get(_CEILING)),
            layout.names,
            _CEILING,
        )
        copy = self._repair(job, layout, os.path.join(folder, ".result.json"))
        # TFX deletes the outputs of a component that fails, so the message must say it all.
        if copy.is_refused:
            lines = ["the examples would lose too much", str(copy.account), *_dropped(job, layout)]
            raise RecordgateError("\n".join(lines))
        super().Do({**input_dict, "examples": layout.outputs}, output_dict, exec_properties)
        checked = artifacts.read_report(report)
        if not checked.passed:
            lines = ["the filtered examples still have errors", str(checked), *copy.account.notes]
            raise RecordgateError("\n".join(lines))
        checked = replace(checked, notes=(*copy.account.notes, *checked.notes))
        artifacts.write_report(joining.amended(checked, _tally_uncopied(layout)), folder)
        storage.write_text(os.path.join(folder, ACCOUNT), copy.account.to_json())
        storage.write_text(os.path.join(folder, "repair.html"), copy.account.to_html())
        checking.publish(report)
        report.set_int_custom_property("dropped_records", copy.lost)
        outputs[:] = layout.outputs

    def _repair(self, job: Repair, layout: Layout, path: str) -> Copy:
        """The workers leave the result at `path`."""
        with self._make_beam_pipeline() as pipeline:
            _ = run_stages(pipeline, job) | "Store" >> using_storage(pipeline, _store, job, path)
            if layout.unchanged:
                files = pipeline | "Excluded" >> beam.Create(layout.unchanged.items())
                _ = files | "CopyExcluded" >> using_storage(pipeline, _copy, job.folder)
        copy = job.unpack(storage.read_text(path, MAX_REPORT_BYTES))
        storage.delete(path)
        for name in copy.kept if not copy.is_refused else ():
            if storage.stat(os.path.join(job.folder, name)) is None:
                raise RecordgateError(f"the workers must share {job.folder}; {name} is not there")
        return copy


def _store(copy: Copy, job: Repair, path: str) -> tuple[()]:
    storage.write_text(path, job.pack(copy))
    return ()  # The step has no output.


def _copy(named: tuple[File, str], folder: str) -> tuple[()]:
    for _ in copy_file(named[0], os.path.join(folder, named[1])):
        pass
    return ()


def _tally_uncopied(layout: Layout) -> Tally:
    tally = Tally()
    for split in layout.splits:
        if others := sorted(set(split.trainer_files) - set(split.declared_files)):
            detail = f"{others[0].path} is outside `custom_split_pattern`, and was not copied"
            hint = "Widen the pattern, if Trainer should read all of the split's folder."
            tally.add("not-checked", None, Sample(detail=detail), hint=hint)
    return tally


def _reasons(job: Repair, layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each dropped record, with the name of its shard in the input."""
    for file, name in sorted(layout.names.items()):
        if storage.stat(path := os.path.join(job.rejected, f"{name}.json")):
            with storage.open_file(path) as lines, storage.failing_as("read", path):
                items = (line.rstrip(b",\n") for line in lines if line.startswith(b"{"))
                yield from ((file.name, json.loads(item)) for item in items)


def _dropped(job: Repair, layout: Layout) -> list[str]:
    """Lines that name the first records, by shard and findings."""
    reasons, records = list(islice(_reasons(job, layout), _MOST_NAMED + 1)), defaultdict(list)
    for shard, reason in reasons[:_MOST_NAMED]:
        faults = (" ".join(filter(None, fault.values())) for fault in reason["findings"])
        records[shard, ", ".join(faults)].append(str(reason["record"]))
    lines = [f"{shard}: {why}: records {', '.join(them)}" for (shard, why), them in records.items()]
    more = [f"... and more than these {_MOST_NAMED:,}"] if reasons[_MOST_NAMED:] else []
    return [*map(printable, lines), *more]


class RecordFilter(base_beam_component.BaseBeamComponent):
    """Copies the records of `examples` that pass `contract` to `filtered_examples`.

    It fails if a split would lose more than `max_dropped_fraction` (by default, more than one
    record and over 5%), or if the copy still has errors, such as a leak. `report` is the copy's,
    and its folder holds the dropped records.
    `module_file` is as in RecordValidator. The `exclude_splits` are copied unchecked.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        examples: types.BaseChannel,
        contract: types.BaseChannel | None = None,
        *,
        max_dropped_fraction: float | RuntimeParameter | None = None,
        exclude_splits: Sequence[str] | None = None,
        module_file: PathLike | None = None,
        message: str | None = None,
        descriptors: PathLike | None = None,
    ) -> None:
        if not isinstance(max_dropped_fraction, RuntimeParameter):
            max_dropped_fraction = check_ceiling(_CEILING, max_dropped_fraction)
        spec = Spec(
            examples=examples,
            contract=contract,
            max_dropped_fraction=max_dropped_fraction,
            message=formats.message_parameter(message, descriptors),
            exclude_splits=json.dumps(names_of(exclude_splits)),
            module=validator.module_parameter(module_file),
            filtered_examples=types.Channel(type=standard_artifacts.Examples),
            report=types.Channel(type=ReportArtifact),
        )
        super().__init__(spec=spec)
