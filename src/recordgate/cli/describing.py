"""`stats` and `drift`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Context, Exit, Option

from recordgate import storage
from recordgate.api import describing as api
from recordgate.api.inputs import Inputs
from recordgate.api.running import JobRunner
from recordgate.cli import dataset_flags as flags
from recordgate.cli import report_files
from recordgate.cli.flags import Cache, Html, Jobs, Json, Junit, Markdown, MaxCacheBytes, Runner
from recordgate.cli.output import check, echo, print_report, write_output
from recordgate.cli.progress import progress_bar
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_CACHE_BYTES, MAX_RECORD_BYTES
from recordgate.stats.rare import without_values


def stats(
    context: Context,
    dataset: flags.Dataset,
    json: Annotated[
        str | None,
        Option("--json", metavar="FILE", help="Write them as JSON; - is standard output."),
    ] = None,
    html: Annotated[
        str | None, Option("--html", metavar="FILE", help="Write them as one HTML page.")
    ] = None,
    markdown: Markdown = None,
    tfdv: Annotated[
        str | None,
        Option("--tfdv", metavar="FILE", help="Write a binary DatasetFeatureStatisticsList."),
    ] = None,
    cache: Cache = None,
    max_cache_bytes: MaxCacheBytes = MAX_CACHE_BYTES,
    jobs: Jobs = None,
    runner: Runner = None,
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
    """Describe every feature of every record. The exit status is 1 if the data is damaged."""
    if tfdv == "-":
        raise RecordgateError("--tfdv is binary; name a file")
    paths = [path for path in (json, html, markdown, tfdv) if path is not None]
    report_files.refuse_misplaced([], flags.input_files(context), paths)
    inputs = Inputs.among(flags.keywords(context))
    with progress_bar():
        where = JobRunner(jobs, runner, context.obj, cache, max_cache_bytes)
        found, report = api.describe(dataset, inputs, where)
    write_output(json, found.to_json)
    write_output(html, found.to_html)
    write_output(markdown, found.to_markdown)
    if tfdv:
        serialized = found.to_tfdv()
        with storage.write_whole(tfdv) as file:
            file.write(serialized)
    echo(str(found), err="-" in paths)
    if report.findings or report.notes:
        heading = "" if report.passed else "The data is damaged, so the statistics are incomplete:"
        report = replace(report, findings=list(map(without_values, report.findings)))
        print_report(report, heading=heading or "Remarks:", err=True)
    raise Exit(0 if report.passed else 1)


def drift(
    context: Context,
    datasets: Annotated[
        list[str],
        Argument(
            metavar="BASELINE... CURRENT", help="Datasets or stats JSON; the baselines are merged."
        ),
    ],
    contract: flags.Contract = None,
    json: Json = None,
    html: Html = None,
    junit: Junit = None,
    markdown: Markdown = None,
    jobs: Jobs = None,
    runner: Runner = None,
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
    """Compare a dataset's distributions with those of earlier ones."""
    keywords = flags.keywords(context)
    del keywords["datasets"]
    check(
        lambda: api.drift(datasets[:-1], datasets[-1], **keywords),
        inputs=[*flags.input_files(context), *datasets],
        json=json,
        html=html,
        junit=junit,
        markdown=markdown,
    )
