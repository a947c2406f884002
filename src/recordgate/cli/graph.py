"""`recordgate graph verify`, which checks a partitioned DGL graph."""

from typing import Annotated

import typer
from typer import Argument, Option

from recordgate.cli import flags
from recordgate.cli.output import check

app = typer.Typer(help="Check partitioned DGL graphs.", no_args_is_help=True)


@app.command()
@flags.for_typer
def verify(
    ctx: typer.Context,
    config: Annotated[
        str, Argument(metavar="CONFIG.json", help="The JSON file beside the partitions.")
    ],
    original: Annotated[
        str | None,
        Option(metavar="DIR", help="Compare with this graph, in DGL's chunked format."),
    ] = None,
    assignments: Annotated[
        str | None, Option(metavar="DIR", help="Compare with these NODE_TYPE.txt assignments.")
    ] = None,
    formats: Annotated[
        str | None,
        Option(metavar="LIST", help="Formats that must be stored, such as coo,csc."),
    ] = None,
    *,
    reports: flags.Reports,
    jobs: flags.Jobs = None,
    runner: flags.Runner = None,
) -> None:
    """Check a graph's partitions against their metadata and the original. Local files only."""
    from recordgate.api.runner import JobRunner
    from recordgate.graphs.job import VerifyGraph

    job = VerifyGraph(
        config,
        original=original,
        assignments=assignments,
        formats=None if formats is None else formats.split(","),
    )
    check(lambda: JobRunner(jobs, runner, ctx.obj or ()).run(job), reports, [config, original])
