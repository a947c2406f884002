"""The RecordGate component, which stops the pipeline unless every report passed."""

import copy
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.orchestration.data_types import RuntimeParameter
from tfx.orchestration.portable.outputs_utils import RESOLVED_AT_RUNTIME
from tfx.types import Artifact, artifact_utils, standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from recordgate.components import artifacts, digests, history
from recordgate.components.artifacts import STATISTICS_FILE, Artifacts, ReportArtifact
from recordgate.components.examples import copy_properties, split_names, split_of
from recordgate.errors import RecordgateError
from recordgate.report.codes import DAMAGE, ERROR
from recordgate.report.model import Report
from recordgate.storage import PathLike

_VERSION = artifact_utils.ARTIFACT_TFX_VERSION_CUSTOM_PROPERTY_KEY
_FIRST_WITH_SPLIT_PREFIX = "0.29.0.dev"
_LAST_WITHOUT_SPLIT_PREFIX = "0.28.0"


class Spec(types.ComponentSpec):
    PARAMETERS: ClassVar = {
        name: ExecutionParameter(type=str, optional=True)
        for name in ("accept", "baseline_uri", "run")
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
        reason = (exec_properties.get("accept") or "").strip()
        failed = [
            (key, artifact, report)
            for key, given in reports.items()
            for artifact in given
            if not (report := artifacts.read_report(artifact)).passed
        ]
        failures = [
            f"{key} ({artifact.uri}/report.html)\n{report}"
            for key, artifact, report in failed
            if not (reason and _can_be_accepted(key, report))
        ]
        if failures:
            raise RecordgateError("\n\n".join(["the examples did not pass the gate", *failures]))

        outputs = output_dict["checked_examples"]
        outputs += [copy.deepcopy(outputs[0]) for _ in channel[1:]]
        for examples, checked, by_split in zip(channel, outputs, passed, strict=True):
            _pass_on(examples, checked)
            digests.record_passed(checked, by_split)
            if reason:
                checked.set_string_custom_property(history.ACCEPTED, reason)
            if any(key == "drift" for key, _, _ in failed):
                checked.set_int_custom_property(history.NEW_BASELINE, 1)
            for report_artifact in reports.get("drift", ()):
                if examples.uri in digests.checked_by(report_artifact):
                    path = os.path.join(report_artifact.uri, STATISTICS_FILE)
                    checked.set_string_custom_property(history.STATISTICS, path)
        if uri := exec_properties.get("baseline_uri"):
            history.record_run(uri, outputs)


def _can_be_accepted(key: str, report: Report) -> bool:
    """A change can be intended. A broken contract or a damaged file cannot."""
    codes = {finding.code for finding in report.findings if finding.severity == ERROR}
    return key != "validation" and codes.isdisjoint(DAMAGE)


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


def _pass_on(examples: Artifact, checked: Artifact) -> None:
    copy_properties(examples, checked, but=history.OF_ONE_GATE)
    # TFX gives an output with no version its own, which would send Trainer to other folders.
    if not examples.has_custom_property(_VERSION) and artifact_utils.is_artifact_version_older_than(
        examples, _FIRST_WITH_SPLIT_PREFIX
    ):
        checked.set_string_custom_property(_VERSION, _LAST_WITHOUT_SPLIT_PREFIX)
    checked.uri = examples.uri


class RecordGate(base_component.BaseComponent):
    """Fails the run with the findings, or passes `examples` on as `checked_examples`, uncopied.

    With a reason as `accept`, diff and drift errors pass for that run. With `baseline_uri`, what
    passes is recorded in that folder, for RecordDiff and RecordDrift.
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
        baseline_uri: PathLike | None = None,
    ) -> None:
        if validation is None and diff is None and drift is None:
            raise RecordgateError("RecordGate needs a `validation` report, a `diff` or a `drift`")
        if isinstance(accept, RuntimeParameter) and accept.default == "":
            # TFX takes an empty default for none, and would refuse to run without a value.
            accept = RuntimeParameter(accept.name, str, " ", accept.description)
        spec = Spec(
            examples=examples,
            validation=validation,
            diff=diff,
            drift=drift,
            accept=accept,
            baseline_uri=baseline_uri and os.fspath(baseline_uri),
            run=history.each_run() if baseline_uri else None,
            checked_examples=types.Channel(type=standard_artifacts.Examples),
        )
        super().__init__(spec=spec)
        # Only an external output may be several artifacts in other folders. TFX never deletes one.
        self.outputs["checked_examples"].set_external([RESOLVED_AT_RUNTIME])
