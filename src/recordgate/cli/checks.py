"""`validate` and `diff`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Argument, Context, Option

from recordgate.api import checks as api
from recordgate.api.running import JobRunner
from recordgate.cli import dataset_flags as flags
from recordgate.cli import expect_files
from recordgate.cli.flags import (
    Cache,
    Failures,
    Html,
    Jobs,
    Json,
    Junit,
    Markdown,
    MaxCacheBytes,
    MaxPixels,
    Runner,
)
from recordgate.cli.output import check, echo_pieces, write_output
from recordgate.limits import MAX_CACHE_BYTES, MAX_PIXELS, MAX_RECORD_BYTES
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
    failures: Failures = None,
    cache: Cache = None,
    max_cache_bytes: MaxCacheBytes = MAX_CACHE_BYTES,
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
    """Check every record against the contract."""

    def run() -> Report:
        where = JobRunner(jobs, runner, context.obj, cache, max_cache_bytes)
        with _keywords(context) as keywords:
            job = api.to_validation(keywords)
            if stats is None:
                report = where.run_cached(job, lambda job: job)
            else:
                from recordgate.stats.job import Describing

                found, report = where.run_cached(job, Describing.beside)
                write_output(stats, found.to_json)
        return report

    check(
        run,
        inputs=flags.input_files(context),
        json=json,
        html=html,
        junit=junit,
        markdown=markdown,
        stats=stats,
        failures=failures,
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
    expect: Annotated[
        str | None, Option(metavar="FILE", help="Pass if just the changes in this file were made.")
    ] = None,
    write_expect: Annotated[
        str | None, Option(metavar="FILE", help="Write the tightest such file for this diff.")
    ] = None,
    failures: Failures = None,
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
    candidate_fg_config: flags.CandidateFgConfig = None,
    candidate_selected_cols: flags.CandidateSelectedCols = None,
    candidate_rtp_layout: flags.CandidateRtpLayout = None,
) -> None:
    """Pair the records of two datasets, and compare the pairs."""
    if write_expect is not None:
        expect_files.refuse_misplaced(write_expect, expect, [json, html, junit, markdown, failures])

    def run() -> Report:
        where = JobRunner(jobs, runner, context.obj)
        with _keywords(context) as keywords:
            if write_expect is None:
                return where.run(api.to_diff(keywords))
            return expect_files.write(write_expect, keywords, where)

    check(
        run,
        inputs=flags.input_files(context),
        json=json,
        html=html,
        junit=junit,
        markdown=markdown,
        failures=failures,
        is_output_taken=write_expect == "-",
    )


@contextmanager
def _keywords(context: Context) -> Iterator[dict[str, Any]]:
    """A job writes its failures to a file, so those for standard output wait in one."""
    keywords = flags.keywords(context)
    if keywords["failures"] not in ("-", "/dev/stdout"):
        yield keywords
        return
    with tempfile.TemporaryDirectory() as folder:
        yield keywords | {"failures": f"{folder}/failures"}
        with open(f"{folder}/failures", encoding="ascii") as lines:
            echo_pieces(lines)
