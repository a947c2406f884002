"""The RecordDrift component, which compares the statistics of examples with a baseline's."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import Artifact, standard_artifacts
from tfx.types.component_spec import ChannelParameter

from recordgate import storage
from recordgate.arguments.builders import names_of
from recordgate.components import (
    artifacts,
    checking,
    digests,
    formats,
    history,
    joining,
    parameters,
    resolver,
    statistics,
)
from recordgate.components.artifacts import (
    STATISTICS_FILE,
    Artifacts,
    ContractArtifact,
    ReportArtifact,
)
from recordgate.components.control import tally_lost_controls
from recordgate.components.examples import splits_of
from recordgate.components.history import Described
from recordgate.components.judging import Judge
from recordgate.components.spans import Span, check_count, in_order
from recordgate.errors import RecordgateError
from recordgate.report.tally import Tally
from recordgate.stats.model import Statistics
from recordgate.stats.rare import concealed
from recordgate.stats.rules import stored_contract

_TYPES = {"": standard_artifacts.Examples, "_statistics": standard_artifacts.ExampleStatistics}


class Spec(parameters.Spec):
    PARAMETERS: ClassVar = {
        **statistics.PARAMETERS,
        **parameters.optional(int, "spans"),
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
        "history": ChannelParameter(type=standard_artifacts.Examples, optional=True),
        "contract": ChannelParameter(type=ContractArtifact, optional=True, allow_empty=False),
    }
    OUTPUTS: ClassVar = {"report": ChannelParameter(type=ReportArtifact)}


def _spans_in(artifact: Artifact) -> list[Described]:
    """The spans of a statistics artifact."""
    path = os.path.join(artifact.uri, STATISTICS_FILE)
    if storage.file_size(path) is None:
        raise RecordgateError(
            f"the statistics at {artifact.uri} have no {STATISTICS_FILE}; "
            "RecordDrift takes those of RecordStatistics, and not of StatisticsGen"
        )
    whole = Described(Span(history.key_of(artifact), path), list(digests.checked_by(artifact)))
    return history.read_described(artifact) or [whole]


def _with_what_is_stored(spans: Sequence[Span]) -> list[Span]:
    """Forgets statistics that are gone. Spans that have one file between them count as the last."""
    last = {span.statistics: span for span in spans}
    kept = [span for span in spans if not span.statistics or last[span.statistics] is span]
    return [
        span
        if span.statistics and storage.file_size(span.statistics)
        else replace(span, statistics=None)
        for span in kept
    ]


class _Shelf:
    """Gives the statistics of spans, and computes those that are not stored."""

    def __init__(
        self,
        make_pipeline: Callable[[], Any],
        settings: statistics.Settings,
        folder: str,
        unwritten: Sequence[Span],
    ) -> None:
        self._make_pipeline, self._settings, self._folder = make_pipeline, settings, folder
        self._unwritten = list(unwritten)
        self._read: dict[str, Statistics] = {}
        self.computed: dict[Span, str] = {}  # The baselines that had to be read.

    def read(self, spans: Sequence[Span]) -> list[Statistics]:
        for span in spans:
            if not span.statistics and span not in self.computed:
                path = os.path.join(self._folder, f"baseline-{len(self.computed)}.json")
                self.computed[span] = path
                self._unwritten.append(replace(span, statistics=path))
        if self._unwritten:
            with self._make_pipeline() as pipeline:
                for number, span in enumerate(self._unwritten):
                    splits = splits_of(span.examples, self._settings.excluded)
                    write = statistics.write_statistics(splits, self._settings, span.statistics)
                    _ = pipeline | f"Statistics{number}" >> write
            self._unwritten = []
        return [self._open(span.statistics or self.computed[span]) for span in spans]

    def _open(self, path: str) -> Statistics:
        if path not in self._read:
            found, excluded = artifacts.read_statistics(path), self._settings.excluded
            splits = {name: split for name, split in found.splits.items() if name not in excluded}
            self._read[path] = replace(found, splits=splits)
        return self._read[path]


class Executor(checking.CheckExecutor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        self._make_beam_pipeline()  # This hands the storage flags to Beam's file systems.
        report = output_dict["report"][0]
        settings = statistics.Settings.of(input_dict, exec_properties)
        excluded = settings.excluded
        if examples := input_dict.get("current"):
            splits, tally = self.start_report(report, examples, excluded, settings.message)
            checking.tally_idle_exclusions(tally, examples, excluded)
            current = statistics.placed(examples, report.uri)
        else:
            current, splits, tally = _take_statistics(input_dict, report), [], Tally()
            if not settings.contract:  # A baseline that must be read is then described alike.
                stored = artifacts.read_statistics(str(current[-1].span.statistics))
                settings = replace(settings, contract=stored_contract([stored]))
        baseline = _baseline(input_dict, exec_properties)
        resolver.tally_absent_gate(tally, exec_properties, has_control=bool(baseline))
        unwritten = [one.span for one in current if examples]
        shelf = _Shelf(self._make_beam_pipeline, settings, report.uri, unwritten)
        judge, spans = Judge(shelf.read, settings.contract), [one.span for one in current]
        if from_gate := resolver.is_from_gate(exec_properties):
            judged = judge.each_against_passed(
                spans, baseline, int(exec_properties.get("spans") or 1)
            )
        else:
            judged = judge.each_against(spans, baseline)
        is_given = any(input_dict.get(f"baseline{suffix}") for suffix in _TYPES)
        read = history.examples_of(shelf.computed)
        lost = tally_lost_controls(
            read, splits, excluded, resolved=not is_given, from_gate=from_gate
        )
        described = [
            Described(span, one.uris, result.passed)
            for one, (result, span) in zip(current, judged, strict=True)
        ]
        if lost.findings():  # If that is accepted, what was lost is no baseline any more.
            described[-1] = replace(described[-1], span=replace(described[-1].span, restarts=True))
        history.write_described(report, described)
        whole = joining.joined([(joining.Origin(span.key), result) for result, span in judged])
        artifacts.write_report(joining.amended(whole, tally.merge([lost])), report.uri)
        checking.publish(report)


def _take_statistics(input_dict: Artifacts, report: Artifact) -> list[Described]:
    """Copies them into the report, which is all that must be kept of a span."""
    given = artifacts.single(input_dict, "current_statistics")
    if given is None:
        raise RecordgateError("there is no current dataset to compare")
    digests.copy_checked(given, report)
    copies, spans = [], _spans_in(given)
    for number, one in enumerate(spans):
        path = os.path.join(report.uri, statistics.file_of(number, len(spans)))
        stored = artifacts.read_statistics(str(one.span.statistics))
        storage.write_text(path, concealed(stored)[0].to_json())
        copies.append(replace(one, span=replace(one.span, statistics=path)))
    return copies


def _baseline(input_dict: Artifacts, properties: Mapping[str, Any]) -> list[Span]:
    """The spans that were given, or all that the gate is known to have passed."""
    if uri := properties.get("baseline_uri"):
        return _with_what_is_stored(history.passed_in(history.Record.read(uri).runs))
    sides = "baseline", "resolved"
    if given := [a for side in sides for a in input_dict.get(f"{side}_statistics", ())]:
        return in_order(one.span for a in sorted(given, key=_age) for one in _spans_in(a))
    if remembered := input_dict.get("history"):
        runs = [list(run) for _, run in groupby(sorted(remembered, key=_age), history.key_of)]
    else:
        runs = [sorted((a for side in sides for a in input_dict.get(side, ())), key=_age)]
    return _with_what_is_stored(history.passed_in(runs))


def _age(artifact: Artifact) -> int:
    return int(artifact.mlmd_artifact.id)


class RecordDrift(base_beam_component.BaseBeamComponent):
    """Compares the distributions of `current` with a baseline's, and writes the `report` artifact.

    Each is Examples, or the statistics of RecordStatistics. Each current span is compared alone,
    with the baseline's spans merged. In place of a baseline, `baseline_uri` takes the last `spans`
    that RecordGate recorded there. `cache` is as in RecordValidator.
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
        cache: storage.PathLike | None = None,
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
            **{"spans": check_count(spans), **resolver.history_of(baseline)},
            cache=None if cache is None else os.fspath(cache),
            message=formats.message_parameter(message, descriptors),
            exclude_splits=json.dumps(names_of(exclude_splits)),
            report=types.Channel(type=ReportArtifact),
        )
        super().__init__(spec=spec)

    @property
    def exec_properties(self) -> dict[str, Any]:
        return dict(super().exec_properties) | resolver.gate_parameters(self)
