"""`recordgate repair`, which copies a dataset without its bad records."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Context, Option

from recordgate.api.runner import JobRunner
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import RepairOptions
from recordgate.arguments.signatures import Unpack
from recordgate.cli import flags
from recordgate.cli.output import check, echo, print_report
from recordgate.limits import MAX_PIXELS
from recordgate.report.model import Report
from recordgate.report.terminal import MOST_NOTES
from recordgate.report.words import printable


def repair(
    context: Context,
    dataset: flags.Dataset,
    out: Annotated[str, Argument(help="A new or empty local folder.")],
    contract: flags.Contract = None,
    checks: flags.Checks = None,
    max_dropped_fraction: Annotated[
        float | None,
        Option(
            metavar="X",
            help="Write nothing, and fail, if a split would lose more: 0 to 1. "
            "By default, 5% or one record, of those that can be counted.",
        ),
    ] = None,
    drop_leaks_from: Annotated[
        str | None, Option(metavar="SPLIT", help="Also drop this split's side of each leak.")
    ] = None,
    *,
    reports: flags.Reports,
    jobs: flags.Jobs = None,
    runner: flags.Runner = None,
    max_pixels: flags.MaxPixels = MAX_PIXELS,
    **keywords: Unpack[RepairOptions],
) -> None:
    """Copy the records that pass to OUT. The report and exit status are the copy's."""
    from recordgate.api.repair import TooMuchLost, repair

    inputs, where = Inputs(**keywords), JobRunner(jobs, runner, context.obj)

    def run() -> Report:
        try:
            account, report = repair(
                dataset,
                out,
                contract,
                inputs,
                max_pixels,
                where,
                checks,
                max_dropped_fraction,
                drop_leaks_from,
            )
        except TooMuchLost as refusal:
            return refusal.account
        err = "-" in reports
        heading = "Left out:" if account.findings else "Nothing was left out."
        print_report(replace(account, notes=()), heading=heading, err=err)
        for note in account.notes[MOST_NOTES:]:  # The summary below has room for the first few.
            echo(printable(f"note: {note}"), err=err)
        echo("\nThe copy:", err=err)
        return replace(report, notes=tuple(dict.fromkeys([*account.notes, *report.notes])))

    check(run, reports, [dataset, *(contract or ()), *(checks or ()), *inputs.files])
