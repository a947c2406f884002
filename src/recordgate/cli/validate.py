"""`recordgate validate`, which checks every record of a dataset against its contract."""

from typing import Annotated

from typer import Context, Option

from recordgate.api.runner import JobRunner
from recordgate.arguments.builders import validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import ValidateOptions
from recordgate.arguments.signatures import Unpack
from recordgate.cli import flags
from recordgate.cli.output import check, failures_file, write_output
from recordgate.limits import MAX_CACHE_BYTES, MAX_PIXELS
from recordgate.report.model import Report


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
    failures: flags.Failures = None,
    cache: flags.Cache = None,
    max_cache_bytes: flags.MaxCacheBytes = MAX_CACHE_BYTES,
    *,
    reports: flags.Reports,
    jobs: flags.Jobs = None,
    runner: flags.Runner = None,
    max_pixels: flags.MaxPixels = MAX_PIXELS,
    **keywords: Unpack[ValidateOptions],
) -> None:
    """Check every record against the contract."""
    inputs = Inputs(**keywords)
    where = JobRunner(jobs, runner, context.obj, cache, max_cache_bytes)

    def run() -> Report:
        with failures_file(failures) as lines:
            job = validation_job(
                *inputs.to_check(dataset, contract),
                against=inputs.against,
                keys_only=keys_only,
                checks=checks,
                failures=lines,
                max_pixels=max_pixels,
                on_beam=where.is_beam,
            )
            if stats is None:
                return where.run_cached(job, lambda job: job)
            from recordgate.stats.job import Describing

            found, report = where.run_cached(job, Describing.beside)
            write_output(stats, found.to_json)
            return report

    read = [dataset, *(contract or ()), *(checks or ()), *inputs.files]
    check(run, reports, read, stats=stats, failures=failures)
