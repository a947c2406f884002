"""The RecordStatistics component, which computes statistics in place of StatisticsGen."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import apache_beam as beam
from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import Artifact, artifact_utils, standard_artifacts
from tfx.types.component_spec import ChannelParameter

from recordgate import storage
from recordgate.arguments.builders import names_of, statistics_job
from recordgate.beam.caching import run_cached
from recordgate.beam.workers import using_storage
from recordgate.components import artifacts, checking, digests, formats, history, parameters
from recordgate.components.artifacts import STATISTICS_FILE, Artifacts, ContractArtifact
from recordgate.components.examples import Split, dataset_of, splits_of
from recordgate.components.spans import Span
from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError
from recordgate.formats.messages import Payload
from recordgate.stats.job import Described
from recordgate.stats.model import Statistics
from recordgate.stats.tfdv import to_tfdv
from recordgate.stats.values import Damage, SplitStatistics

_EMPTINESS = ("empty-dataset",)  # StatisticsGen describes an empty split, and drift reports it.


PARAMETERS = {**formats.PARAMETERS, **parameters.optional(str, "exclude_splits", "cache")}


@dataclass(frozen=True)
class Settings:
    """How a component computes statistics."""

    excluded: Sequence[str]
    message: Payload | None
    contract: Contract | None
    cache: str | None

    @staticmethod
    def of(inputs: Artifacts, properties: Mapping[str, Any]) -> "Settings":
        excluded, message = checking.excluded_splits(properties), formats.message_of(properties)
        return Settings(excluded, message, artifacts.contract_of(inputs), properties.get("cache"))


@beam.ptransform_fn
def write_statistics(
    begin: Any,
    splits: Sequence[Split],
    settings: Settings,
    path: str,
    also: Callable[[Statistics], None] | None = None,
) -> beam.PCollection:
    """Writes their JSON to `path`. `also` is called with them, on the worker."""
    dataset = dataset_of(splits, message=settings.message)
    job = statistics_job(dataset, settings.contract, on_beam=True)
    described = run_cached(begin.pipeline, job.validation, job.over, settings.cache)
    return described | "Write" >> using_storage(begin.pipeline, _write, path, also)


def file_of(number: int, count: int) -> str:
    """The name of the statistics of one span of `count`."""
    return STATISTICS_FILE if count == 1 else f"statistics-{number}.json"


def placed(channel: Sequence[Artifact], folder: str) -> list[history.Described]:
    """Each span of the examples, with a place in `folder` for its statistics."""
    spans: list[Span] = history.spans_of(channel)
    return [
        history.Described(
            replace(span, statistics=os.path.join(folder, file_of(number, len(spans)))),
            [examples.uri for examples in span.examples],
        )
        for number, span in enumerate(spans)
    ]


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


class Spec(parameters.Spec):
    PARAMETERS: ClassVar = PARAMETERS
    INPUTS: ClassVar = {
        "examples": ChannelParameter(type=standard_artifacts.Examples),
        "contract": ChannelParameter(type=ContractArtifact, optional=True, allow_empty=False),
    }
    OUTPUTS: ClassVar = {"statistics": ChannelParameter(type=standard_artifacts.ExampleStatistics)}


class Executor(checking.CheckExecutor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        channel, output = input_dict.get("examples"), output_dict["statistics"][0]
        if not channel:
            raise RecordgateError("there are no examples to describe")
        self._make_beam_pipeline()  # This hands the storage flags to Beam's file systems.
        settings = Settings.of(input_dict, exec_properties)
        splits, spans = splits_of(channel, settings.excluded), placed(channel, output.uri)
        digests.record_checked(output, channel, splits)
        path = os.path.join(output.uri, STATISTICS_FILE)
        names = list(dict.fromkeys(split.name for split in splits))
        # As StatisticsGen, which sees feature lists only in examples that declare them.
        declared = {examples.get_string_custom_property("payload_format") for examples in channel}
        tfdv = partial(_write_tfdv, output.uri, names, "FORMAT_TF_SEQUENCE_EXAMPLE" in declared)
        with self._make_beam_pipeline() as pipeline:
            _ = pipeline | write_statistics(splits, settings, path, tfdv)
            for number, one in enumerate(spans if spans[1:] else ()):  # Drift holds in each alone.
                own = splits_of(one.span.examples, settings.excluded), settings, one.span.statistics
                _ = pipeline | f"Span{number}" >> write_statistics(*own)
        found = artifacts.read_statistics(path)
        if damage := _first_damage(found):
            # SchemaGen would take the statistics of a part for those of the whole.
            raise RecordgateError(f"the examples are damaged: {damage.code} in {damage.first}")
        storage.write_text(os.path.join(output.uri, "statistics.html"), found.to_html())
        output.split_names = artifact_utils.encode_split_names(names)
        history.write_described(output, spans)
        output.span = newest if isinstance(newest := spans[-1].span.key, int) else 0
        output.set_int_custom_property("records", found.records)


class RecordStatistics(base_beam_component.BaseBeamComponent):
    """Stands in for StatisticsGen. Its `statistics` artifact is also what RecordDrift compares.

    Give it the `contract` for its slices and its raw tensors. `cache` is as in RecordValidator.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        examples: types.BaseChannel,
        exclude_splits: Sequence[str] | None = None,
        *,
        contract: types.BaseChannel | None = None,
        message: str | None = None,
        descriptors: storage.PathLike | None = None,
        cache: storage.PathLike | None = None,
    ) -> None:
        spec = Spec(
            examples=examples,
            contract=contract,
            cache=None if cache is None else os.fspath(cache),
            message=formats.message_parameter(message, descriptors),
            exclude_splits=json.dumps(names_of(exclude_splits)),
            statistics=types.Channel(type=standard_artifacts.ExampleStatistics),
        )
        super().__init__(spec=spec)
