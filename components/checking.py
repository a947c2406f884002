"""The base executor of the components that check examples: it runs a job and writes the report."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tfx.dsl.components.base import base_beam_executor
from tfx.types import Artifact

from recordgate.beam.stages import run_stages
from recordgate.beam.workers import using_storage
from recordgate.components import artifacts, digests, readability
from recordgate.components.examples import Split, split_names, splits_of
from recordgate.formats.messages import Payload
from recordgate.jobs import ReportJob
from recordgate.report.codes import ERROR, WARNING
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Sample, finding_order
from recordgate.report.words import listing

_SAME_FILES = "the control and the candidate are the same files"
_TRAINER_FILES = (
    "This report is about the splits' folders, which Trainer reads "
    "whatever `custom_split_pattern` says."
)


def excluded_splits(properties: Mapping[str, Any]) -> Sequence[str]:
    names: list[str] = json.loads(properties.get("exclude_splits") or "[]")
    return names


def tally_absent(tally: Tally, splits: Sequence[Split], required: Sequence[str] = ()) -> None:
    """Reports a split that one artifact lacks. The job misses it if another artifact has it."""
    expected = {(split.uri, name) for split in splits for name in (split.name, *required)}
    present = {(split.uri, split.name) for split in splits if split.declared_files}
    for uri, name in expected - present:
        if any(name == other for _, other in present):  # If not, the job reports it.
            detail = f'split "{name}" has no files at {uri}'
            tally.add("empty-split", None, Sample(detail=detail), hint="Generate the split.")


def tally_idle_exclusions(
    tally: Tally, channel: Sequence[Artifact], excluded: Sequence[str]
) -> None:
    names = sorted({name for examples in channel for name in split_names(examples)})
    for name in excluded:
        if name not in names:
            detail = f'`exclude_splits` names "{name}", and the splits are {listing(names)}'
            tally.add("not-checked", None, Sample(detail=detail), hint="Check the split's name.")


def publish(report: Artifact) -> None:
    """Records the stored report's verdict, counts and codes in ML Metadata."""
    stored = artifacts.read_report(report)
    report.set_int_custom_property("blessed", int(stored.passed))
    report.set_int_custom_property("records", stored.records)
    report.set_string_custom_property("verdict", stored.verdict)
    for severity in ERROR, WARNING:
        codes = [finding.code for finding in stored.findings if finding.severity == severity]
        report.set_int_custom_property(f"{severity}s", len(codes))
        report.set_string_custom_property(f"{severity}_codes", ",".join(sorted(set(codes))))


def write_amended(report: Report, more: Tally, notes: Sequence[str], folder: str) -> tuple[()]:
    tally, budgeted = Tally().merge([more]), []
    for f in report.findings:
        if f.budget:
            budgeted.append(f)
            continue
        # Drop the warning that both sides are the same files: control.py has allowed that.
        if f.code == "not-checked" and f.count == 1 and _SAME_FILES in f.samples[0].detail:
            continue
        details: dict[str, Any] = {"severity": f.severity, "hint": f.hint, "change": f.change}
        tally.add(f.code, f.feature, *f.samples, count=f.count, **details)
    notes = (*report.notes, *sorted(more.notes), *notes)
    findings = sorted([*tally.findings(), *budgeted], key=finding_order)
    artifacts.write_report(replace(report, findings=findings, notes=notes), folder)
    return ()  # The step has no output.


class CheckExecutor(base_beam_executor.BaseBeamExecutor):
    def start_report(
        self,
        report: Artifact,
        channel: Sequence[Artifact],
        excluded: Sequence[str],
        message: Payload | None,
    ) -> tuple[list[Split], Tally]:
        """Records which examples `report` is about. Gives their splits, and any unreadable file."""
        self._make_beam_pipeline()  # This hands the storage flags to Beam's file systems.
        splits = splits_of(channel, excluded)
        digests.record_checked(report, channel, splits)
        tally = readability.tally_unreadable(channel, splits)
        if message is None and any(split.holds_messages for split in splits):
            detail = "the records are messages of a type that was not named, so were not parsed"
            hint = "Give the component `message` and `descriptors`."
            tally.add("not-checked", None, Sample(detail=detail), hint=hint)
        return splits, tally

    def run_check(
        self,
        job: Callable[[bool], ReportJob],
        splits: Sequence[Split],
        more: Tally,
        report: Artifact,
    ) -> None:
        """Writes the report of `job(as_trainer)`, with the findings of `more`.

        Where Trainer would read other files than the artifacts declare, both sets must pass. They
        are checked apart, as one may be a copy of the other.
        """
        if any(split.is_read_two_ways for split in splits):
            self._run(job(True), more, [_TRAINER_FILES], report)
            if not artifacts.read_report(report).passed:
                return
        self._run(job(False), more, [], report)

    def _run(self, job: ReportJob, more: Tally, notes: Sequence[str], report: Artifact) -> None:
        with self._make_beam_pipeline() as pipeline:
            write = using_storage(pipeline, write_amended, more, notes, report.uri)
            _ = run_stages(pipeline, job) | "WriteReport" >> write
