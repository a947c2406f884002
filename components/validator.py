"""The RecordValidator component, which checks examples against a contract."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import apache_beam as beam
from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter

from recordgate.arguments.builders import names_of, validation_job
from recordgate.beam.caching import run_cached
from recordgate.components import artifacts, checking, formats, history, parameters
from recordgate.components.artifacts import Artifacts, ContractArtifact, ReportArtifact
from recordgate.components.examples import Split, dataset_of, splits_of
from recordgate.components.joining import Origin
from recordgate.errors import RecordgateError
from recordgate.storage import PathLike
from recordgate.validation.python_checks import SourceFile


def module_parameter(module_file: PathLike | None) -> str | None:
    if module_file is None:
        return None
    source = SourceFile.read(module_file)
    return json.dumps([source.path, source.text])


def checks_of(exec_properties: Mapping[str, Any]) -> SourceFile | None:
    module = parameters.parsed(exec_properties, "module")
    return SourceFile(*module) if module else None


class Spec(parameters.Spec):
    PARAMETERS: ClassVar = {
        **formats.PARAMETERS,
        **parameters.optional(str, "exclude_splits", "cache"),
        **parameters.optional(str, "module"),  # A path and its text, as JSON.
    }
    INPUTS: ClassVar = {
        "examples": ChannelParameter(type=standard_artifacts.Examples),
        "contract": ChannelParameter(type=ContractArtifact, optional=True, allow_empty=False),
    }
    OUTPUTS: ClassVar = {"report": ChannelParameter(type=ReportArtifact)}


class Executor(checking.CheckExecutor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        message = formats.message_of(exec_properties)
        channel, report = input_dict.get("examples"), output_dict["report"][0]
        if not channel:
            raise RecordgateError("there are no examples to validate")
        excluded = checking.excluded_splits(exec_properties)
        contract = artifacts.contract_of(input_dict)
        if contract:
            required = tuple(split for split in contract.required_splits if split not in excluded)
            optional = (*contract.optional_splits, *excluded)
            contract = replace(contract, required_splits=required, optional_splits=optional)
        splits, tally = self.start_report(report, channel, excluded, message)
        checking.tally_idle_exclusions(tally, channel, excluded)
        python_checks, cache = checks_of(exec_properties), exec_properties.get("cache")

        def check(
            part: Sequence[Split], in_python: SourceFile | None, pipeline: Any, as_trainer: bool
        ) -> beam.PCollection:
            dataset = dataset_of(part, as_trainer=as_trainer, message=message)
            job = validation_job(dataset, contract, checks=in_python, on_beam=True)
            return run_cached(pipeline, job, lambda job: job, cache)

        checks: list[tuple[Origin | None, checking.Check]] = []
        root = dataset_of(splits).location
        for span in history.spans_of(channel):
            part = splits_of(span.examples, excluded)
            checking.tally_absent(tally, part, contract.required_splits if contract else ())
            folder = dataset_of(part).location.removeprefix(root).lstrip("/")
            checks.append((Origin(span.key, folder), partial(check, part, python_checks)))
        if checks[1:] and validation_job(None, contract).keyed:  # An id may be in two spans.
            checks.append((None, partial(check, splits, None)))
        self.run_checks(checks, splits, tally, report)
        checking.publish(report)


class RecordValidator(base_beam_component.BaseBeamComponent):
    """Checks every record of `examples` against `contract`, and writes the `report` artifact.

    Bad data does not fail this component, or its report would be deleted: RecordGate fails.
    `module_file` has Python checks. It is read when the pipeline is built, and becomes part of it.
    Each span of a channel is judged alone. `cache` is a folder, with which a shard is read once.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        examples: types.BaseChannel,
        contract: types.BaseChannel | None = None,
        exclude_splits: Sequence[str] | None = None,
        module_file: PathLike | None = None,
        *,
        message: str | None = None,
        descriptors: PathLike | None = None,
        cache: PathLike | None = None,
    ) -> None:
        spec = Spec(
            examples=examples,
            contract=contract,
            message=formats.message_parameter(message, descriptors),
            exclude_splits=json.dumps(names_of(exclude_splits)),
            module=module_parameter(module_file),
            cache=None if cache is None else os.fspath(cache),
            report=types.Channel(type=ReportArtifact),
        )
        super().__init__(spec=spec)
