"""`repair`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Context, Option

from recordgate.api.inputs import Inputs
from recordgate.api.running import JobRunner
from recordgate.cli import dataset_flags as flags
from recordgate.cli.flags import Html, Jobs, Json, Junit, Markdown, MaxPixels, Runner
from recordgate.cli.output import check, echo, print_report
from recordgate.limits import MAX_PIXELS, MAX_RECORD_BYTES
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
    json: Json = None,
    html: Html = None,
    junit: Junit = None,
    markdown: Markdown = None,
    jobs: Jobs = None,
    runner: Runner = None,
    max_pixels: MaxPixels = MAX_PIXELS,
    options: flags.Options = None,
    schema: flags.Schema = None,
    pattern: flags.Pattern = None,
    split: flags.Split = None,
    max_record_bytes: flags.MaxRecordBytes = MAX_RECORD_BYTES,
    format: flags.Format = None,
    message: flags.Message = None,
    descriptors: flags.Descriptors = None,
    opaque: flags.Opaque = False,
    fg_config: flags.FgConfig = None,
    selected_cols: flags.SelectedCols = None,
    rtp_layout: flags.RtpLayout = None,
    label_fields: flags.LabelFields = None,
    effective_fields: flags.EffectiveFields = None,
    unfiltered_requests: flags.UnfilteredRequests = False,
    rtp_separator: flags.RtpSeparator = None,
    field_separator: flags.FieldSeparator = None,
    value_separator: flags.ValueSeparator = None,
) -> None:
    """Copy the records that pass to OUT. The report and exit status are the copy's."""
    from recordgate.api.repairing import TooMuchLost, repair

    def run() -> Report:
        inputs = Inputs.among(flags.keywords(context))
        where = JobRunner(jobs, runner, context.obj)
        try:
            account, report = repair(
                dataset, out, contract, inputs, max_pixels, where, checks, max_dropped_fraction
            )
        except TooMuchLost as refusal:
            return refusal.account
        err = "-" in (json, html, junit, markdown)
        heading = "Left out:" if account.findings else "Nothing was left out."
        print_report(replace(account, notes=()), heading=heading, err=err)
        for note in account.notes[MOST_NOTES:]:  # The summary below has room for the first few.
            echo(printable(f"note: {note}"), err=err)
        echo("\nThe copy:", err=err)
        return replace(report, notes=tuple(dict.fromkeys([*account.notes, *report.notes])))

    check(
        run, inputs=flags.input_files(context), json=json, html=html, junit=junit, markdown=markdown
    )
