"""The base executor of the components that check examples: it runs a job and writes the report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import apache_beam as beam
from tfx.dsl.components.base import base_beam_executor
from tfx.types import Artifact

from recordgate.beam.workers import using_storage
from recordgate.components import artifacts, digests, joining, parameters
from recordgate.components.examples import Split, split_names, splits_of
from recordgate.components.readability import tally_unreadable
from recordgate.formats.messages import Payload
from recordgate.report.codes import ERROR, WARNING
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing

_SAME_FILES = "the control and the candidate are the same files"
_TRAINER_FILES = (
    "This report is about the splits' folders, which Trainer reads "
    "whatever `custom_split_pattern` says."
)
# Adds a job to a pipeline, and gives its one Report. The flag asks for the files of Trainer.
Check = Callable[[beam.Pipeline, bool], beam.PCollection]
Checks = Sequence[tuple[joining.Origin | None, Check]]


def excluded_splits(properties: Mapping[str, Any]) -> Sequence[str]:
    names: list[str] = parameters.parsed(properties, "exclude_splits") or []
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


@beam.ptransform_fn
def _numbered(begin: Any, number: int, check: Check, as_trainer: bool) -> beam.PCollection:
    return check(begin.pipeline, as_trainer) | beam.Map(_with_number, number)


def _with_number(report: Report, number: int) -> tuple[int, Any]:
    return 0, (number, report)


def _write(
    group: tuple[int, Iterable[tuple[int, Report]]],
    origins: Sequence[joining.Origin | None],
    more: Tally,
    notes: Sequence[str],
    folder: str,
) -> tuple[()]:
    by_number = dict(group[1])
    reports = [(origin, _less_same_files(by_number[n])) for n, origin in enumerate(origins)]
    artifacts.write_report(joining.amended(joining.joined(reports), more, notes), folder)
    return ()  # The step has no output.


def _less_same_files(report: Report) -> Report:
    """Drops the warning that both sides are the same files: control.py has allowed that."""
    findings = [
        f
        for f in report.findings
        if not (f.code == "not-checked" and f.count == 1 and _SAME_FILES in f.samples[0].detail)
    ]
    return replace(report, findings=findings)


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
        tally = tally_unreadable(channel, splits)
        if message is None and any(split.holds_messages for split in splits):
            detail = "the records are messages of a type that was not named, so were not parsed"
            hint = "Give the component `message` and `descriptors`."
            tally.add("not-checked", None, Sample(detail=detail), hint=hint)
        return splits, tally

    def run_checks(
        self, checks: Checks, splits: Sequence[Split], more: Tally, report: Artifact
    ) -> None:
        """Writes one report of the checks, with the findings of `more`.

        Where Trainer would read other files than the artifacts declare, both sets must pass. They
        are checked apart, as one may be a copy of the other.
        """
        if any(split.is_read_two_ways for split in splits):
            self._run(checks, more, report, as_trainer=True)
            if not artifacts.read_report(report).passed:
                return
        self._run(checks, more, report, as_trainer=False)

    def _run(self, checks: Checks, more: Tally, report: Artifact, *, as_trainer: bool) -> None:
        origins, notes = [origin for origin, _ in checks], [_TRAINER_FILES] * as_trainer
        with self._make_beam_pipeline() as pipeline:
            reports = [
                pipeline | f"Check{number}" >> _numbered(number, check, as_trainer)
                for number, (_, check) in enumerate(checks)
            ]
            write = using_storage(pipeline, _write, origins, more, notes, report.uri)
            _ = reports | beam.Flatten() | beam.GroupByKey() | "WriteReport" >> write
