"""The RecordDrift component, which compares the statistics of examples with a baseline's."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import Artifact, standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from recordgate import storage
from recordgate.arguments.builders import names_of
from recordgate.components import (
    artifacts,
    checking,
    digests,
    formats,
    history,
    resolver,
)
from recordgate.components.artifacts import (
    STATISTICS_FILE,
    Artifacts,
    ContractArtifact,
    ReportArtifact,
)
from recordgate.components.control import tally_first_run, tally_lost_controls
from recordgate.components.examples import Split, splits_of
from recordgate.components.statistics import WriteStatistics
from recordgate.drifting.comparing import compare
from recordgate.errors import RecordgateError
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.stats.model import Statistics
from recordgate.stats.rare import concealed

_TYPES = {"": standard_artifacts.Examples, "_statistics": standard_artifacts.ExampleStatistics}


class Spec(types.ComponentSpec):
    PARAMETERS: ClassVar = {
        **formats.PARAMETERS,
        "exclude_splits": ExecutionParameter(type=str, optional=True),
        "spans": ExecutionParameter(type=int, optional=True),
        **resolver.PARAMETERS,
    }
    # Each input takes examples, or under a second name statistics. Only a resolver may be empty.
    INPUTS: ClassVar = {
        **{
            side + suffix: ChannelParameter(
                type=kind, optional=True, allow_empty=side == "resolved"
            )
            for side in ("baseline", "resolved", "current")
            for suffix, kind in _TYPES.items()
        },
        "contract": ChannelParameter(type=ContractArtifact, optional=True, allow_empty=False),
    }
    OUTPUTS: ClassVar = {"report": ChannelParameter(type=ReportArtifact)}


def _stored_statistics(artifact: Artifact) -> str | None:
    """The path of an artifact's statistics, or None for examples that have to be read."""
    if artifact.type_name == standard_artifacts.Examples.TYPE_NAME:
        path = artifact.get_string_custom_property(history.STATISTICS)
        return path if path and storage.file_size(path) else None
    path = os.path.join(artifact.uri, STATISTICS_FILE)
    if storage.file_size(path) is None:
        raise RecordgateError(
            f"the statistics at {artifact.uri} have no {STATISTICS_FILE}; "
            "RecordDrift takes those of RecordStatistics, and not of StatisticsGen"
        )
    return path


class Executor(checking.CheckExecutor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        message = formats.message_of(exec_properties)
        report, excluded = output_dict["report"][0], checking.excluded_splits(exec_properties)
        own_path = os.path.join(report.uri, STATISTICS_FILE)
        unread: dict[str, list[Split]] = {}  # By the path to write their statistics to.
        if examples := input_dict.get("current"):
            unread[own_path], tally = self.start_report(report, examples, excluded, message)
            checking.tally_idle_exclusions(tally, examples, excluded)
        else:
            tally = self._take_statistics(input_dict, report, own_path)
        given, baselines = self._baselines(input_dict, exec_properties)
        resolver.tally_absent_gate(tally, exec_properties, has_control=bool(baselines))
        paths = []
        for number, baseline in enumerate(baselines):
            if not (path := _stored_statistics(baseline)):
                path = os.path.join(report.uri, f"baseline-{number}.json")
                unread[path] = splits_of([baseline], excluded)
                from_gate = not given and resolver.is_from_gate(exec_properties)
                current = unread.get(own_path, [])
                lost = tally_lost_controls(
                    [baseline], current, excluded, resolved=not given, from_gate=from_gate
                )
                tally.merge([lost])
            paths.append(path)
        if unread:
            with self._make_beam_pipeline() as pipeline:
                for number, (path, splits) in enumerate(unread.items()):
                    _ = pipeline | f"Statistics{number}" >> WriteStatistics(splits, message, path)
        now, *earlier = (_read(path, excluded) for path in dict.fromkeys([own_path, *paths]))
        if earlier:
            result = compare(earlier, now, artifacts.contract_of(input_dict))
        else:
            tally_first_run(tally, "baseline")
            result = _against_nothing(now)
        checking.write_amended(result, tally, [], report.uri)
        checking.publish(report)

    def _take_statistics(self, input_dict: Artifacts, report: Artifact, path: str) -> Tally:
        statistics = artifacts.single(input_dict, "current_statistics")
        if statistics is None:
            raise RecordgateError("there is no current dataset to compare")
        self._make_beam_pipeline()  # This hands the storage flags to Beam's file systems.
        stored = artifacts.read_statistics(str(_stored_statistics(statistics)))
        storage.write_text(path, concealed(stored)[0].to_json())
        digests.copy_checked(statistics, report)
        return Tally()

    def _baselines(
        self, input_dict: Artifacts, properties: Mapping[str, Any]
    ) -> tuple[bool, list[Artifact]]:
        """Whether the baseline was given directly and not looked up, and its artifacts."""
        if uri := properties.get("baseline_uri"):
            return False, history.latest(history.read_runs(uri), properties.get("spans") or 1)
        given, resolved = (
            [artifact for suffix in _TYPES for artifact in input_dict.get(side + suffix) or ()]
            for side in ("baseline", "resolved")
        )
        return bool(given), given or resolved


def _read(path: str, excluded: Sequence[str]) -> Statistics:
    found = artifacts.read_statistics(path)
    return replace(found, splits={n: s for n, s in found.splits.items() if n not in excluded})


def _against_nothing(current: Statistics) -> Report:
    """The report of a first span. With no baseline, only damage or emptiness can fail it."""
    report = compare([], current, None)
    findings = [finding for finding in report.findings if finding.code != "not-checked"]
    return replace(report, findings=findings, notes=())


class RecordDrift(base_beam_component.BaseBeamComponent):
    """Compares the distributions of `current` with a baseline's, and writes the `report` artifact.

    Each is Examples, or the statistics of RecordStatistics. A baseline of several artifacts is
    merged. In its place, `baseline_uri` takes the last `spans` that RecordGate recorded there.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        baseline: types.BaseChannel | None = None,
        current: types.BaseChannel | None = None,
        contract: types.BaseChannel | None = None,
        *,
        baseline_uri: storage.PathLike | None = None,
        spans: int = 1,
        exclude_splits: Sequence[str] | None = None,
        message: str | None = None,
        descriptors: storage.PathLike | None = None,
    ) -> None:
        if current is None or (baseline is None) == (baseline_uri is None):
            raise RecordgateError("RecordDrift needs `current`, and `baseline` or `baseline_uri`")
        if baseline is not None and spans != 1:
            raise RecordgateError("`spans` goes with `baseline_uri`; or give it to last_passed()")
        sides = {"current": current}
        if baseline is not None:
            sides["resolved" if resolver.is_resolved(baseline) else "baseline"] = baseline
        examples = standard_artifacts.Examples.TYPE_NAME
        spec = Spec(
            **{k if c.type_name == examples else f"{k}_statistics": c for k, c in sides.items()},
            **resolver.uri_parameters(baseline_uri),
            contract=contract,
            spans=history.check_spans(spans),
            message=formats.message_parameter(message, descriptors),
            exclude_splits=json.dumps(names_of(exclude_splits)),
            report=types.Channel(type=ReportArtifact),
        )
        super().__init__(spec=spec)

    @property
    def exec_properties(self) -> dict[str, Any]:
        return dict(super().exec_properties) | resolver.gate_parameters(self)
