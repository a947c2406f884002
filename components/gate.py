"""The RecordGate component, which stops the pipeline unless every report passed."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.orchestration.data_types import RuntimeParameter
from tfx.orchestration.portable.outputs_utils import RESOLVED_AT_RUNTIME
from tfx.types import Artifact, channel_utils, standard_artifacts
from tfx.types.component_spec import ChannelParameter

from recordgate import storage
from recordgate.arguments.builders import names_of
from recordgate.arguments.options import Names
from recordgate.components import artifacts, digests, handing, history, parameters
from recordgate.components.acceptance import Acceptance, check_reason, faults_of
from recordgate.components.artifacts import STATISTICS_FILE, Artifacts, ReportArtifact
from recordgate.components.examples import path_of, split_names, split_of
from recordgate.components.history import Described
from recordgate.components.spans import Key, Span
from recordgate.errors import RecordgateError
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.words import listing
from recordgate.storage import PathLike

_Failure = tuple[str, Artifact, Report]  # With the name of its input.


class Spec(parameters.Spec):
    PARAMETERS: ClassVar = {
        **parameters.optional(str, "accept", "accept_features", "baseline_uri"),
        **parameters.UNCACHED,
    }
    # A report that is wired in but missing must never count as a pass.
    INPUTS: ClassVar = {
        "examples": ChannelParameter(type=standard_artifacts.Examples),
        "validation": ChannelParameter(type=ReportArtifact, optional=True, allow_empty=False),
        "diff": ChannelParameter(type=ReportArtifact, optional=True, allow_empty=False),
        "drift": ChannelParameter(type=ReportArtifact, optional=True, allow_empty=False),
    }
    OUTPUTS: ClassVar = {"checked_examples": ChannelParameter(type=standard_artifacts.Examples)}


class Executor(base_executor.BaseExecutor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        channel = input_dict.get("examples")
        reports = {
            key: input_dict[key] for key in ("validation", "diff", "drift") if input_dict.get(key)
        }
        if not channel or not reports:
            raise RecordgateError("the gate needs examples, and a report about them")
        for key, given in reports.items():
            _require_about(channel, key, given)
        passed = [_verified_digests(examples, reports) for examples in channel]
        uri = exec_properties.get("baseline_uri") or self._own_folder()
        record = history.Record.read(uri) if uri else history.Record()
        reason = check_reason(parameters.text(exec_properties, "accept"))
        features = parameters.parsed(exec_properties, "accept_features")
        drifts = [span for report in reports.get("drift", ()) for span in _described(report)]
        failures = [
            (key, artifact, report)
            for key, given in reports.items()
            for artifact in given
            if not (report := artifacts.read_report(artifact)).passed
        ]
        changed = _changed(channel, drifts, failures)
        acceptance = Acceptance(reason, features, record.reasons, record.excused.get(reason))
        if lines := _objections(failures, changed, acceptance):
            if uri and record.runs:
                record.stopped |= _at_fault(channel, failures)
                record.write(uri)
            raise RecordgateError("\n\n".join(["the examples did not pass the gate", *lines]))

        accepted = record.reasons.setdefault(reason, changed.pop()) if reason else None
        if reason:
            faults = faults_of(f for _, _, report in failures for f in report.findings)
            record.excused.setdefault(reason, sorted(faults))
        outputs = output_dict["checked_examples"]
        if uri:
            outputs[0].set_string_custom_property(history.RECORDED_AT, uri)
        aliases = [handing.alias(examples, outputs[0]) for examples in channel]
        for examples, checked, by_split in zip(channel, aliases, passed, strict=True):
            digests.record_passed(checked, by_split)
            if history.key_of(examples) == accepted:
                checked.set_string_custom_property(history.ACCEPTED, reason)
            for drift in (drift for drift in drifts if examples.uri in drift.uris):
                history.note(drift.span, checked)
        if uri:
            record.runs.append(aliases)
            record.stopped -= {examples.uri for examples in channel}
            record.write(uri)
        handing.hand_on(channel, aliases, outputs)

    def _own_folder(self) -> str | None:
        """Where a gate with no `baseline_uri` keeps its record: in its folder of the pipeline root.

        Kubeflow has no such folder.
        """
        if not (self._context and self._context.pipeline_info):
            return None
        folder = self._context.executor_output_uri.rpartition("/.system/")[0]
        return os.path.join(folder, "passed", self._context.pipeline_info.id) if folder else None


def _described(report: Artifact) -> list[Described]:
    if described := history.read_described(report):
        return described
    passed = artifacts.read_report(report).passed  # It is of all its examples together.
    span = Span("", os.path.join(report.uri, STATISTICS_FILE), restarts=not passed)
    return [Described(span, list(digests.checked_by(report)))]


def _changed(
    channel: Sequence[Artifact], drifts: Sequence[Described], failures: Sequence[_Failure]
) -> set[Key]:
    """The spans that a reason would be for: those that drifted or differ, or else the newest."""
    keys: set[Key] = {drift.span.key for drift in drifts if not drift.passed}
    diffs = (report for key, _, report in failures if key == "diff")
    keys |= {f.span for r in diffs for f in r.findings if f.span and f.severity == ERROR}
    return keys or {history.spans_of(channel)[-1].key}


def _objections(
    failures: Sequence[_Failure], changed: set[Key], acceptance: Acceptance
) -> list[str]:
    """A change can be intended. A broken contract or a damaged file cannot."""
    changes = [f for key, _, report in failures if key != "validation" for f in report.findings]
    refusal = acceptance.refusal(changed, changes) if acceptance.reason and changes else None
    return [
        f"{key} ({artifact.uri}/report.html)\n{report}"
        for key, artifact, report in failures
        if key == "validation" or refusal or not acceptance.reason
    ] + ([refusal] if refusal else [])


def _at_fault(channel: Sequence[Artifact], failures: Sequence[_Failure]) -> set[str]:
    """The URIs of the spans that have an error, or of all if an error names no span."""
    named = {f.span for _, _, report in failures for f in report.findings if f.severity == ERROR}
    return {e.uri for e in channel if None in named or history.key_of(e) in named}


def _require_about(channel: Sequence[Artifact], key: str, reports: Sequence[Artifact]) -> None:
    about = sorted({uri for report in reports for uri in digests.checked_by(report)})
    uris = sorted({examples.uri for examples in channel})
    if about != uris:
        named = ", ".join(about) or "no examples that it names"
        raise RecordgateError(f"the {key} report is about {named}, not {', '.join(uris)}")


def _verified_digests(examples: Artifact, reports: Artifacts) -> digests.Digests:
    """The digest of each split that a report checked. Raises if it checked other files."""
    current: digests.Digests = {}
    for key, report in ((key, report) for key, given in reports.items() for report in given):
        checked = digests.checked_by(report).get(examples.uri)
        if checked is None:
            continue
        for name in split_names(examples):
            where = f'the split "{name}" of {examples.uri}'
            if name not in checked:
                raise RecordgateError(f"the {key} report is not about {where}")
            if checked[name] is None:  # It was in `exclude_splits`.
                continue
            if name not in current:
                current[name] = digests.digest(split_of(examples, name))
            if current[name] != checked[name]:
                raise RecordgateError(
                    f"the {key} report is about other files than are in {where}. If they changed "
                    "and the report is from TFX's cache, give the Importer `reimport=True`"
                )
    return current


def _baseline_uri(own: PathLike | None, *reports: types.BaseChannel | None) -> str | None:
    """The one URI that the gate and the components behind its reports were given."""
    uris = [] if own is None else [os.fspath(own)]
    for channel in (c for r in reports if r for c in channel_utils.get_individual_channels(r)):
        node = getattr(channel, "producer_component", None)
        uris += filter(None, [node and node.exec_properties.get("baseline_uri")])
    if len({storage.resolved(path_of(uri)).rstrip("/") for uri in uris}) > 1:
        raise RecordgateError(
            f"the gate and its reports must have one `baseline_uri`, and have {listing(uris)}"
        )
    return uris[0] if uris else None


class RecordGate(base_component.BaseComponent):
    """Fails the run with the findings, or passes `examples` on as `checked_examples`, uncopied.

    With a reason as `accept`, the diff and drift errors of one span pass: all of them, or those of
    the features that the globs of `accept_features` match. What passes is recorded at the
    `baseline_uri` of the reports, or at the one given here.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.ExecutorClassSpec(Executor)

    def __init__(
        self,
        examples: types.BaseChannel,
        validation: types.BaseChannel | None = None,
        diff: types.BaseChannel | None = None,
        drift: types.BaseChannel | None = None,
        *,
        accept: str | RuntimeParameter | None = None,
        accept_features: Names = None,
        baseline_uri: PathLike | None = None,
    ) -> None:
        if validation is None and diff is None and drift is None:
            raise RecordgateError("RecordGate needs a `validation` report, a `diff` or a `drift`")
        if isinstance(accept, RuntimeParameter) and accept.default == "":
            # TFX takes an empty default for none, and would refuse to run without a value.
            accept = RuntimeParameter(accept.name, str, " ", accept.description)
        check_reason(accept.default if isinstance(accept, RuntimeParameter) else accept)
        uri = _baseline_uri(baseline_uri, diff, drift)
        spec = Spec(
            examples=examples,
            validation=validation,
            diff=diff,
            drift=drift,
            accept=accept,
            accept_features=None
            if accept_features is None
            else json.dumps(names_of(accept_features)),
            baseline_uri=uri,
            **(parameters.uncached() if uri else {}),
            checked_examples=types.Channel(type=standard_artifacts.Examples),
        )
        super().__init__(spec=spec)
        # Only an external output may be several artifacts in other folders. TFX never deletes one.
        self.outputs["checked_examples"].set_external([RESOLVED_AT_RUNTIME])
