"""RecordDiff."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.dsl.components.common.resolver import Resolver
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from recordgate.components import artifacts, checking, readability
from recordgate.components.artifacts import Artifacts, ContractArtifact, ReportArtifact
from recordgate.components.control import tally_lost_controls
from recordgate.components.examples import dataset_of, splits_of
from recordgate.components.resolver import GateChannel
from recordgate.errors import RecordgateError
from recordgate.jobs import ReportJob
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.setups import Names, diff_job, names_of

_FIRST_RUN = "No dataset has passed the gate yet, so there is no control and nothing was compared."


class Spec(types.ComponentSpec):
    PARAMETERS: ClassVar = {
        "exclude_splits": ExecutionParameter(type=str, optional=True),
        "settings": ExecutionParameter(type=str, optional=True),
        # Set if the control is from `last_passed()`.
        "gate_id": ExecutionParameter(type=str, optional=True),
        "gate_is_absent": ExecutionParameter(type=int, optional=True),
    }
    INPUTS: ClassVar = {
        # Only a resolver may come up empty. Any other control must be there.
        "control": ChannelParameter(
            type=standard_artifacts.Examples, optional=True, allow_empty=False
        ),
        "resolved": ChannelParameter(type=standard_artifacts.Examples, optional=True),
        "candidate": ChannelParameter(type=standard_artifacts.Examples),
        "contract": ChannelParameter(type=ContractArtifact, optional=True, allow_empty=False),
    }
    OUTPUTS: ClassVar = {"report": ChannelParameter(type=ReportArtifact)}


def _tally_first_run(tally: Tally) -> None:
    hint = "Nothing: this dataset becomes the control if it passes the gate."
    tally.add("not-checked", None, Sample(detail=_FIRST_RUN), hint=hint)
    tally.notes.add(_FIRST_RUN)


def _tally_absent_gate(tally: Tally, gate_id: str, *, has_control: bool) -> None:
    absent = f'last_passed() seeks the gate "{gate_id}", which this pipeline does not have'
    hint = "Correct `gate_id`. If the gate is there, call `gate.add_upstream_node(resolver)`."
    if not has_control:
        raise RecordgateError(f"{absent}, so there would never be a control. {hint}")
    detail = f"{absent}, so no run of it replaces the control"
    tally.add("not-checked", None, Sample(detail=detail), hint=hint)


class Executor(checking.CheckExecutor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        candidate, report = input_dict.get("candidate"), output_dict["report"][0]
        if not candidate:
            raise RecordgateError("there is no candidate to compare")
        control = input_dict.get("control") or input_dict.get("resolved") or []
        readability.require_tfrecord_examples(control)
        excluded = checking.excluded_splits(exec_properties)
        new, tally = self.start_report(report, candidate, excluded)
        checking.tally_absent(tally, new)
        checking.tally_idle_exclusions(tally, [*control, *candidate], excluded)
        gate_id = exec_properties.get("gate_id")
        if gate_id is not None and exec_properties.get("gate_is_absent"):
            _tally_absent_gate(tally, gate_id, has_control=bool(control))
        if not control:
            _tally_first_run(tally)
        lost = tally_lost_controls(
            control, new, excluded, resolved=not input_dict.get("control"), from_gate=bool(gate_id)
        )
        tally.merge([lost])
        if not control or lost.findings():
            artifacts.write_report(tally.report(), report.uri)
        else:
            old = splits_of(control, excluded)
            contract = artifacts.contract_of(input_dict)
            settings = json.loads(exec_properties.get("settings") or "{}")
            has_id = settings.get("id") or (contract and contract.id)
            settings["pair"] = settings.get("pair") or ("id" if has_id else "content")

            def job(as_trainer: bool) -> ReportJob:
                before, after = (dataset_of(side, as_trainer=as_trainer) for side in (old, new))
                return diff_job((before, after), contract, **settings, on_beam=True)

            self.run_check(job, [*old, *new], tally, report)
        checking.publish(report)


class RecordDiff(base_beam_component.BaseBeamComponent):
    """Compares `candidate` with `control`, and writes the `report` artifact.

    `control` is Examples, or the output of `last_passed()`. ExampleGen shuffles, so records pair by
    id if there is one, and else by content. The other arguments are those of `recordgate.diff`.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        control: types.BaseChannel,
        candidate: types.BaseChannel,
        contract: types.BaseChannel | None = None,
        *,
        exclude_splits: Sequence[str] | None = None,
        pair: str | None = None,
        id: Names | None = None,
        ignore: Names | None = None,
        rtol: float | None = None,
        atol: float | None = None,
    ) -> None:
        if control is None:
            raise RecordgateError("RecordDiff needs a control")
        settings = {
            "pair": pair,
            "id": names_of(id),
            "ignore": names_of(ignore),
            "rtol": rtol,
            "atol": atol,
        }
        resolved = isinstance(getattr(control, "producer_component", None), Resolver)
        spec = Spec(
            **{"resolved" if resolved else "control": control},
            candidate=candidate,
            contract=contract,
            exclude_splits=json.dumps(names_of(exclude_splits)),
            settings=json.dumps(settings),
            report=types.Channel(type=ReportArtifact),
        )
        super().__init__(spec=spec)

    @property
    def exec_properties(self) -> dict[str, Any]:
        """Computed on each call, as the gate is known only once the pipeline is whole."""
        properties = dict(super().exec_properties)
        if resolved := self.inputs.get("resolved"):
            source = resolved.producer_component.raw_inputs[resolved.output_key]
            if isinstance(source, GateChannel):
                properties |= source.parameters()
        return properties
