"""The RecordValidator component, which checks examples against a contract."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from recordgate.arguments.builders import names_of, validation_job
from recordgate.components import artifacts, checking, formats
from recordgate.components.artifacts import Artifacts, ContractArtifact, ReportArtifact
from recordgate.components.examples import dataset_of
from recordgate.errors import RecordgateError
from recordgate.jobs import ReportJob
from recordgate.storage import PathLike
from recordgate.validation.python_checks import SourceFile


def module_parameter(module_file: PathLike | None) -> str | None:
    if module_file is None:
        return None
    source = SourceFile.read(module_file)
    return json.dumps([source.path, source.text])


def checks_of(exec_properties: Mapping[str, Any]) -> SourceFile | None:
    module = exec_properties.get("module")
    return SourceFile(*json.loads(module)) if module else None


class Spec(types.ComponentSpec):
    PARAMETERS: ClassVar = {
        **formats.PARAMETERS,
        "exclude_splits": ExecutionParameter(type=str, optional=True),
        "module": ExecutionParameter(type=str, optional=True),  # A path and its text, as JSON.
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
        checking.tally_absent(tally, splits, contract.required_splits if contract else ())
        checking.tally_idle_exclusions(tally, channel, excluded)

        checks = checks_of(exec_properties)

        def job(as_trainer: bool) -> ReportJob:
            dataset = dataset_of(splits, as_trainer=as_trainer, message=message)
            return validation_job(dataset, contract, checks=checks, on_beam=True)

        self.run_check(job, splits, tally, report)
        checking.publish(report)


class RecordValidator(base_beam_component.BaseBeamComponent):
    """Checks every record of `examples` against `contract`, and writes the `report` artifact.

    Bad data does not fail this component, or its report would be deleted: RecordGate fails.
    `module_file` has Python checks. It is read when the pipeline is built, and becomes part of it.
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
    ) -> None:
        spec = Spec(
            examples=examples,
            contract=contract,
            message=formats.message_parameter(message, descriptors),
            exclude_splits=json.dumps(names_of(exclude_splits)),
            module=module_parameter(module_file),
            report=types.Channel(type=ReportArtifact),
        )
        super().__init__(spec=spec)
