"""Runs a job as a Beam pipeline of its own, for `--runner`, and fetches its result."""

import logging
import re
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import (
    GoogleCloudOptions,
    PipelineOptions,
    PortableOptions,
    StandardOptions,
    TestOptions,
)

from recordgate import storage
from recordgate.beam.flags import dask_runner, to_options
from recordgate.beam.stages import run_stages
from recordgate.beam.workers import using_storage
from recordgate.errors import NothingChecked, RecordgateError
from recordgate.jobs import Job, Result
from recordgate.limits import MAX_REPORT_BYTES
from recordgate.storage.flags import using
from recordgate.storage.remote import beam_options, flags_of


def _short_name(runner: str) -> str:
    name = runner.rpartition(".")[2].lower().removesuffix("runner")
    return "fnapi" if name == "direct" else name


def _options(runner: str, beam_args: Sequence[str]) -> PipelineOptions:
    also = to_options(beam_args).view_as(StandardOptions).runner
    if also and _short_name(also) != _short_name(runner):
        raise RecordgateError(f"--runner is {runner}, but Beam's flags give {also}; drop one")
    flags = list(beam_args)
    name = runner.lower().removesuffix("runner")
    if name == "direct":
        # DirectRunner would first try to download the Prism binary, and then fall back to this.
        runner = "FnApiRunner"
    if name == "dask":
        runner = dask_runner()
        if not any(re.match("--dask_n?partition", flag) for flag in flags):
            flags.append("--dask_npartitions=16")  # Else there may be just one.
    options = PipelineOptions([*flags, f"--runner={runner}"])
    if name == "dataflow" and not options.view_as(GoogleCloudOptions).temp_location:
        raise RecordgateError(
            "Dataflow needs a --temp_location, for its workers to leave the report"
        )
    return options


def _flag_that_only_builds(options: PipelineOptions) -> str | None:
    """The flag, if any, with which this runner builds the job and does not run it."""
    name = _short_name(options.view_as(StandardOptions).runner)
    if name in ("flink", "spark", "portable"):
        jar = options.view_as(PortableOptions).output_executable_path
        return "--output_executable_path" if jar else None
    if name != "dataflow":
        return None
    if dry_run := options.view_as(TestOptions).dry_run:
        if dry_run.lower() not in ("true", "1", "yes"):
            raise RecordgateError(f"Beam takes --dry_run={dry_run} as true; leave the flag out")
        return "--dry_run"
    return "--template_location" if options.view_as(GoogleCloudOptions).template_location else None


def _store(result: Result, job: Job[Result], path: str) -> list[str]:
    storage.write_text(path, job.pack(result))
    return [path]


def build(job: Job[Any], options: PipelineOptions, report_path: str) -> beam.Pipeline:
    """A pipeline that runs `job` and writes its result where the driver can read it."""
    pipeline = beam.Pipeline(options=options)
    # Beam leaves the account out of the copy of the options that it makes for a pipeline.
    account = options.view_as(GoogleCloudOptions).impersonate_service_account
    pipeline.options.view_as(GoogleCloudOptions).impersonate_service_account = account
    _ = run_stages(pipeline, job) | "Store" >> using_storage(pipeline, _store, job, report_path)
    return pipeline


@contextmanager
def _report_path(options: PipelineOptions) -> Iterator[str]:
    name = f"recordgate-{secrets.token_hex(8)}.json"
    if shared := options.view_as(GoogleCloudOptions).temp_location:
        yield f"{shared.rstrip('/')}/{name}"
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield f"{folder}/{name}"


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Beam logs a worker's exception several times over; the caller gets it once.

    It also logs the values of unknown flags, which `to_options` has warned of by name.
    """

    def keep(record: logging.LogRecord) -> bool:
        unwanted = re.search("Traceback|[Uu]nparseable arg", record.getMessage())
        return not record.exc_info and not unwanted

    logging.basicConfig()  # As Beam's first message would.
    handlers = list(logging.getLogger().handlers)
    for handler in handlers:
        handler.addFilter(keep)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(keep)


def _cause(error: Exception, runner: str) -> str:
    """Extracts a worker's error message from the text that a runner wraps it in."""
    text = str(error).strip()
    ours = re.findall(r"RecordgateError: (.*)", text)
    if ours or isinstance(error, RecordgateError):
        return re.sub(r" \[while running .*", "", ours[-1] if ours else text)
    return f"the pipeline failed on {runner}: {text.splitlines()[-1] if text else repr(error)}"


def run_on_beam(job: Job[Result], runner: str, beam_args: Sequence[str]) -> Result:
    options = _options(runner, beam_args)
    only_builds = _flag_that_only_builds(options)
    flags, earlier = flags_of(options), beam_options()
    with using(flags), _report_path(options) as path:
        try:
            with _without_tracebacks():
                result = build(job, options, path).run()
                with getattr(result, "client", nullcontext()):  # Dask's, which Beam leaves open.
                    result.wait_until_finish()
        except Exception as error:
            cause = _cause(error, runner)
            message = flags.without_secrets(cause)
            raise RecordgateError(message) from (error if message == cause else None)
        finally:
            FileSystems.set_options(earlier)  # A pipeline sets them for the whole process.
        if only_builds:
            raise NothingChecked(
                f"The job was built and, with {only_builds}, not run: nothing was checked."
            )
        return job.unpack(_take_text(path))


def _take_text(path: str) -> str:
    if storage.file_size(path) is None:
        raise RecordgateError(
            f"the pipeline left no report at {path}; unless it was cancelled, "
            "give a --temp_location that this machine and the workers share"
        )
    text = storage.read_text(path, MAX_REPORT_BYTES)
    storage.delete(path)
    return text
