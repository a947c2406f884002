"""`recordgate diff`, which compares two datasets and can write down the changes that it finds."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from recordgate import storage
from recordgate.api.runner import JobRunner
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import DiffOptions
from recordgate.arguments.signatures import Unpack
from recordgate.cli import flags, report_files
from recordgate.cli.output import check, echo, failures_file, write_output
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS
from recordgate.report.model import Report
from recordgate.report.words import printable

if TYPE_CHECKING:
    from recordgate.diffing.job import Diff


def diff(
    context: Context,
    control: Annotated[str, Argument(help="The dataset to compare against.")],
    candidate: Annotated[str, Argument(help="The dataset that may have changed.")],
    contract: flags.Contract = None,
    write_expect: Annotated[
        str | None, Option(metavar="FILE", help="Write the tightest --expect file for this diff.")
    ] = None,
    failures: flags.Failures = None,
    *,
    reports: flags.Reports,
    jobs: flags.Jobs = None,
    runner: flags.Runner = None,
    max_pixels: flags.MaxPixels = MAX_PIXELS,
    **keywords: Unpack[DiffOptions],
) -> None:
    """Pair the records of two datasets, and compare the pairs."""
    inputs, where = Inputs(**keywords), JobRunner(jobs, runner, context.obj)
    if write_expect is not None:
        if inputs.values["expect"] is not None:
            raise RecordgateError("give --expect or --write-expect, not both")
        _refuse_misplaced(write_expect, [*reports, failures])

    def run() -> Report:
        with failures_file(failures) as lines:
            sides = inputs.sides(control, candidate)
            job = inputs.to_diff(sides, contract, lines, max_pixels, on_beam=where.is_beam)
            return where.run(job) if write_expect is None else _write(write_expect, job, where)

    read = [control, candidate, *(contract or ()), *inputs.files]
    check(run, reports, read, failures=failures, is_output_taken=write_expect == "-")


def _refuse_misplaced(path: str, reports: Sequence[str | None]) -> None:
    from recordgate.diffing.expect.text import START

    if any(other and storage.same_file(path, other) for other in reports):
        raise RecordgateError("--write-expect and the other outputs need a different file each")
    if os.path.isdir(path):
        raise RecordgateError(f"cannot write {path}: it is a folder")
    if report_files.size_of(path) and START.encode() not in report_files.start_of(path):
        raise RecordgateError(f"{path} was not written by --write-expect; name a new file")


def _write(path: str, job: "Diff", runner: JobRunner) -> Report:
    """Writes the expect file, and returns the diff's report with that file applied."""
    from recordgate.api.write_expect import work_out_expect
    from recordgate.diffing.expect.text import NOTHING

    text, report = work_out_expect(job, "the expect file" if path == "-" else path, runner)
    if text is None:
        _, _, cause = report.notes[0].partition(": ")
        echo(printable(f"{path} was not written: {cause}"), err=True)
        return report
    write_output(path, lambda: text)
    if path != "-":
        advice = (
            "Nothing changes." if text.endswith(NOTHING) else "Read it: it lets this diff pass."
        )
        echo(printable(f"Wrote {path}. {advice}"), err=True)
    return report
