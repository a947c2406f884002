"""`repair`."""

from typing import Annotated

from typer import Argument, Context

from recordgate.api.inputs import Inputs
from recordgate.api.running import JobRunner
from recordgate.cli import dataset_flags as flags
from recordgate.cli.flags import Html, Jobs, Json, Junit, Markdown, MaxPixels, Runner
from recordgate.cli.output import check, echo, mention_displaced, print_report
from recordgate.limits import MAX_PIXELS, MAX_RECORD_BYTES
from recordgate.report.model import Report


def repair(
    context: Context,
    dataset: flags.Dataset,
    out: Annotated[str, Argument(help="A new or empty local folder.")],
    contract: flags.Contract = None,
    checks: flags.Checks = None,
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
) -> None:
    """Copy the records that pass to OUT. The report and exit status are the copy's."""
    from recordgate.api.repairing import repair

    def run() -> Report:
        inputs = Inputs.among(flags.keywords(context))
        where = JobRunner(jobs, runner, context.obj)
        account, report = repair(dataset, out, contract, inputs, max_pixels, where, checks)
        mention_displaced(dataset, contract, schema)
        err = "-" in (json, html, junit, markdown)
        print_report(
            account, heading="Left out:" if account.findings else "Nothing was left out.", err=err
        )
        echo("\nThe copy:", err=err)
        return report

    check(
        run, inputs=flags.input_files(context), json=json, html=html, junit=junit, markdown=markdown
    )
