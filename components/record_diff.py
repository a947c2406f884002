"""The RecordDiff component, which compares candidate examples with a control, record by record."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import apache_beam as beam
from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import Artifact, standard_artifacts
from tfx.types.component_spec import ChannelParameter

from recordgate import storage
from recordgate.arguments.builders import diff_job, names_of
from recordgate.arguments.options import Names
from recordgate.beam.stages import run_stages
from recordgate.components import artifacts, checking, formats, history, parameters, resolver
from recordgate.components.artifacts import Artifacts, ContractArtifact, ReportArtifact
from recordgate.components.control import tally_lost_controls
from recordgate.components.examples import dataset_of, splits_of
from recordgate.components.joining import Origin
from recordgate.components.judging import tally_first_run
from recordgate.contract.load import with_expect
from recordgate.errors import RecordgateError
from recordgate.storage import PathLike


class Spec(parameters.Spec):
    PARAMETERS: ClassVar = {
        **formats.PARAMETERS,
        **parameters.optional(str, "exclude_splits", "settings"),
        **parameters.optional(str, "expect"),  # A path and its text, as JSON.
        **resolver.PARAMETERS,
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


_Sides = tuple[Sequence[Artifact], Sequence[Artifact]]


def _span_by_span(*sides: Sequence[Artifact]) -> list[tuple[Origin | None, _Sides]]:
    """Each span beside its control, so that none dilutes a budget. Empty if they do not pair."""
    old, new = map(history.spans_of, sides)
    if [span.key for span in old] != [span.key for span in new]:
        return []
    return [(Origin(a.key), (a.examples, b.examples)) for a, b in zip(old, new, strict=True)]


class Executor(checking.CheckExecutor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        message = formats.message_of(exec_properties)
        candidate, report = input_dict.get("candidate"), output_dict["report"][0]
        if not candidate:
            raise RecordgateError("there is no candidate to compare")
        control = input_dict.get("control") or input_dict.get("resolved") or []
        excluded = checking.excluded_splits(exec_properties)
        new, tally = self.start_report(report, candidate, excluded, message)
        if uri := exec_properties.get("baseline_uri"):
            control = next(reversed(history.Record.read(uri).runs), [])
        checking.tally_absent(tally, new)
        checking.tally_idle_exclusions(tally, [*control, *candidate], excluded)
        resolver.tally_absent_gate(tally, exec_properties, has_control=bool(control))
        if not control:
            tally_first_run(tally, "control")
        lost = tally_lost_controls(
            control,
            new,
            excluded,
            resolved=not input_dict.get("control"),
            from_gate=resolver.is_from_gate(exec_properties),
        )
        tally.merge([lost])
        if not control or lost.findings():
            artifacts.write_report(tally.report(), report.uri)
        else:
            contract = artifacts.contract_of(input_dict)
            settings = parameters.parsed(exec_properties, "settings") or {}
            has_id = settings.get("id") or (contract and contract.id)
            settings["pair"] = settings.get("pair") or ("id" if has_id else "content")
            expect = parameters.parsed(exec_properties, "expect")

            def check(sides: _Sides, pipeline: Any, as_trainer: bool) -> beam.PCollection:
                before, after = (
                    dataset_of(splits_of(side, excluded), as_trainer=as_trainer, message=message)
                    for side in sides
                )
                diff = diff_job((before, after), contract, **settings, on_beam=True)
                return run_stages(pipeline, diff.expecting(*expect) if expect else diff)

            # An expect file describes the whole change.
            pairs = [] if expect else _span_by_span(control, candidate)
            checks = [(o, partial(check, s)) for o, s in pairs or [(None, (control, candidate))]]
            self.run_checks(checks, [*splits_of(control, excluded), *new], tally, report)
        checking.publish(report)


class RecordDiff(base_beam_component.BaseBeamComponent):
    """Compares `candidate` with `control`, and writes the `report` artifact.

    `control` is Examples, or the output of `last_passed()`; or give the gate's `baseline_uri`.
    ExampleGen shuffles, so records pair by id if there is one, and else by content.
    The other arguments are those of `recordgate.diff`. The file `expect` is read when the pipeline
    is built, and becomes part of it.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        control: types.BaseChannel | None = None,
        candidate: types.BaseChannel | None = None,
        contract: types.BaseChannel | None = None,
        *,
        exclude_splits: Sequence[str] | None = None,
        pair: str | None = None,
        id: Names = None,
        ignore: Names = None,
        rtol: float | None = None,
        atol: float | None = None,
        baseline_uri: PathLike | None = None,
        expect: PathLike | None = None,
        message: str | None = None,
        descriptors: PathLike | None = None,
    ) -> None:
        if candidate is None or (control is None) == (baseline_uri is None):
            raise RecordgateError("RecordDiff needs a control or `baseline_uri`, and a candidate")
        settings = {
            "pair": pair,
            "id": names_of(id),
            "ignore": names_of(ignore),
            "rtol": rtol,
            "atol": atol,
        }
        source = (
            None if expect is None else (os.fspath(expect), storage.read_text(os.fspath(expect)))
        )
        if source:
            with_expect(None, *source)  # A mistake in it shows now, and not hours into a run.
        spec = Spec(
            expect=source and json.dumps(source),
            **{"resolved" if resolver.is_resolved(control) else "control": control},
            **resolver.uri_parameters(baseline_uri),
            candidate=candidate,
            contract=contract,
            message=formats.message_parameter(message, descriptors),
            exclude_splits=json.dumps(names_of(exclude_splits)),
            settings=json.dumps(settings),
            report=types.Channel(type=ReportArtifact),
        )
        super().__init__(spec=spec)

    @property
    def exec_properties(self) -> dict[str, Any]:
        return dict(super().exec_properties) | resolver.gate_parameters(self)
