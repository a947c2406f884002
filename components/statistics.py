"""The RecordStatistics component, which computes statistics in place of StatisticsGen."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import apache_beam as beam
from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import artifact_utils, standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from recordgate import storage
from recordgate.arguments.builders import names_of, statistics_job
from recordgate.beam.stages import run_stages
from recordgate.beam.workers import using_storage
from recordgate.components import artifacts, checking, formats
from recordgate.components.artifacts import STATISTICS_FILE, Artifacts
from recordgate.components.examples import Split, dataset_of
from recordgate.errors import RecordgateError
from recordgate.formats.messages import Payload
from recordgate.stats.job import Described
from recordgate.stats.model import Statistics
from recordgate.stats.tfdv import to_tfdv
from recordgate.stats.values import Damage, SplitStatistics

_EMPTINESS = ("empty-dataset",)  # StatisticsGen describes an empty split, and drift reports it.


class WriteStatistics(beam.PTransform):
    """Writes their JSON to `path`. `also` is called with them, on the worker."""

    def __init__(
        self,
        splits: Sequence[Split],
        message: Payload | None,
        path: str,
        also: Callable[[Statistics], None] | None = None,
    ) -> None:
        super().__init__()
        self._job = statistics_job(dataset_of(splits, message=message), on_beam=True)
        self._path, self._also = path, also

    def expand(self, begin: Any) -> beam.PCollection:
        write = using_storage(begin.pipeline, _write, self._path, self._also)
        return run_stages(begin.pipeline, self._job) | "Write" >> write


def _write(described: Described, path: str, also: Callable[[Statistics], None] | None) -> tuple[()]:
    storage.write_text(path, described.statistics.to_json())
    if also:
        also(described.statistics)
    return ()  # The step has no output.


def _write_tfdv(uri: str, names: Sequence[str], with_lists: bool, found: Statistics) -> None:
    """SchemaGen needs the rare strings, so these files cannot be made from the JSON."""
    for name in () if _first_damage(found) else names:
        split = found.splits.get(name, SplitStatistics(0, {}))
        with storage.write_whole(f"{uri}/Split-{name}/FeatureStats.pb") as file:
            file.write(to_tfdv({"": split}, with_lists=with_lists))


def _first_damage(found: Statistics) -> Damage | None:
    return next((damage for damage in found.damage if damage.code not in _EMPTINESS), None)


class Spec(types.ComponentSpec):
    PARAMETERS: ClassVar = {
        **formats.PARAMETERS,
        "exclude_splits": ExecutionParameter(type=str, optional=True),
    }
    INPUTS: ClassVar = {"examples": ChannelParameter(type=standard_artifacts.Examples)}
    OUTPUTS: ClassVar = {"statistics": ChannelParameter(type=standard_artifacts.ExampleStatistics)}


class Executor(checking.CheckExecutor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        message = formats.message_of(exec_properties)
        channel, output = input_dict.get("examples"), output_dict["statistics"][0]
        if not channel:
            raise RecordgateError("there are no examples to describe")
        splits, _ = self.start_report(
            output, channel, checking.excluded_splits(exec_properties), message
        )
        path = os.path.join(output.uri, STATISTICS_FILE)
        names = list(dict.fromkeys(split.name for split in splits))
        # As StatisticsGen, which sees feature lists only in examples that declare them.
        declared = {examples.get_string_custom_property("payload_format") for examples in channel}
        tfdv = partial(_write_tfdv, output.uri, names, "FORMAT_TF_SEQUENCE_EXAMPLE" in declared)
        with self._make_beam_pipeline() as pipeline:
            _ = pipeline | WriteStatistics(splits, message, path, tfdv)
        found = artifacts.read_statistics(path)
        if damage := _first_damage(found):
            # SchemaGen would take the statistics of a part for those of the whole.
            raise RecordgateError(f"the examples are damaged: {damage.code} in {damage.first}")
        storage.write_text(os.path.join(output.uri, "statistics.html"), found.to_html())
        output.split_names = artifact_utils.encode_split_names(names)
        output.span = max(examples.span for examples in channel)
        output.set_int_custom_property("records", found.records)


class RecordStatistics(base_beam_component.BaseBeamComponent):
    """Stands in for StatisticsGen. Its `statistics` artifact is also what RecordDrift compares."""

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        examples: types.BaseChannel,
        exclude_splits: Sequence[str] | None = None,
        *,
        message: str | None = None,
        descriptors: storage.PathLike | None = None,
    ) -> None:
        spec = Spec(
            examples=examples,
            message=formats.message_parameter(message, descriptors),
            exclude_splits=json.dumps(names_of(exclude_splits)),
            statistics=types.Channel(type=standard_artifacts.ExampleStatistics),
        )
        super().__init__(spec=spec)
