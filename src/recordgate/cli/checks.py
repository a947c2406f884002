"""`validate` and `diff`."""

from typing import Annotated

from typer import Argument, Context, Option

from recordgate.api import checks as api
from recordgate.api.running import JobRunner
from recordgate.cli import dataset_flags as flags
from recordgate.cli.flags import Html, Jobs, Json, Junit, Markdown, MaxPixels, Runner
from recordgate.cli.output import check, echo, mention_displaced, write_output
from recordgate.contract.load import nearby_contract
from recordgate.limits import MAX_PIXELS, MAX_RECORD_BYTES
from recordgate.report.model import Report
from recordgate.report.words import printable


def validate(
    context: Context,
    dataset: flags.Dataset,
    contract: flags.Contract = None,
    keys_only: Annotated[
        bool, Option("--keys-only", help="Check only integrity and the set of keys.")
    ] = False,
    checks: flags.Checks = None,
    stats: Annotated[
        str | None, Option("--stats", metavar="FILE", help="Also write statistics, as JSON.")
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
    """Check every record against the contract."""

    def run() -> Report:
        job = api.to_validation(flags.keywords(context))
        where = JobRunner(jobs, runner, context.obj)
        if stats is None:
            report = where.run(job)
        else:
            from recordgate.stats.job import Describing

            found, report = where.run(Describing.beside(job))
            write_output(stats, found.to_json)
        mention_displaced(dataset, contract, schema)
        if report.contract is None and (flag := nearby_contract(dataset)):
            echo(
                printable(f"No contract was applied. To use the one nearby, give {flag}"), err=True
            )
        return report

    check(
        run,
        inputs=flags.input_files(context),
        json=json,
        html=html,
        junit=junit,
        markdown=markdown,
        stats=stats,
    )


def diff(
    context: Context,
    control: Annotated[str, Argument(help="The dataset to compare against.")],
    candidate: Annotated[str, Argument(help="The dataset that may have changed.")],
    contract: flags.Contract = None,
    pair: Annotated[
        str | None,
        Option(metavar="MODE", help="id, position or content; id if there is one, else position."),
    ] = None,
    id: Annotated[
        list[str] | None, Option(metavar="FEATURE", help="A feature that identifies a record.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Features to leave out.")
    ] = None,
    rtol: Annotated[
        float | None, Option(metavar="X", help="Relative tolerance of floats; 1e-5 by default.")
    ] = None,
    atol: Annotated[
        float | None, Option(metavar="X", help="Absolute tolerance of floats; 1e-8 by default.")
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
    fg_config: flags.FgConfig = None,
    selected_cols: flags.SelectedCols = None,
    rtp_layout: flags.RtpLayout = None,
    label_fields: flags.LabelFields = None,
    effective_fields: flags.EffectiveFields = None,
    unfiltered_requests: flags.UnfilteredRequests = False,
    rtp_separator: flags.RtpSeparator = None,
    field_separator: flags.FieldSeparator = None,
    value_separator: flags.ValueSeparator = None,
    candidate_fg_config: flags.CandidateFgConfig = None,
    candidate_selected_cols: flags.CandidateSelectedCols = None,
    candidate_rtp_layout: flags.CandidateRtpLayout = None,
) -> None:
    """Pair the records of two datasets, and compare the pairs."""
    check(
        lambda: api.diff(**flags.keywords(context)),
        inputs=flags.input_files(context),
        json=json,
        html=html,
        junit=junit,
        markdown=markdown,
    )
