"""`recordgate stats`, which describes every feature of a dataset."""

from dataclasses import replace
from typing import Annotated

from typer import Context, Exit, Option

from recordgate import storage
from recordgate.api.runner import JobRunner
from recordgate.api.stats import describe
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import SlicedOptions
from recordgate.arguments.signatures import Unpack
from recordgate.cli import flags, report_files
from recordgate.cli.output import echo, print_report, write_output
from recordgate.cli.progress import progress_bar
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_CACHE_BYTES
from recordgate.stats.rare import without_values


def stats(
    context: Context,
    dataset: flags.Dataset,
    contract: flags.Contract = None,
    json: Annotated[
        str | None,
        Option("--json", metavar="FILE", help="Write them as JSON; - is standard output."),
    ] = None,
    html: Annotated[
        str | None, Option("--html", metavar="FILE", help="Write them as one HTML page.")
    ] = None,
    markdown: flags.Markdown = None,
    tfdv: Annotated[
        str | None,
        Option("--tfdv", metavar="FILE", help="Write a binary DatasetFeatureStatisticsList."),
    ] = None,
    cache: flags.Cache = None,
    max_cache_bytes: flags.MaxCacheBytes = MAX_CACHE_BYTES,
    jobs: flags.Jobs = None,
    runner: flags.Runner = None,
    **keywords: Unpack[SlicedOptions],
) -> None:
    """Describe every feature of every record. The exit status is 1 if the data is damaged."""
    if tfdv == "-":
        raise RecordgateError("--tfdv is binary; name a file")
    paths = [path for path in (json, html, markdown, tfdv) if path is not None]
    inputs = Inputs(**keywords)
    report_files.refuse_misplaced([], [dataset, *(contract or ()), *inputs.files], paths)
    with progress_bar():
        where = JobRunner(jobs, runner, context.obj, cache, max_cache_bytes)
        found, report = describe(dataset, contract, inputs, where)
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
