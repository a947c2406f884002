"""Chooses where a job runs."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, ParamSpec

from recordgate.errors import RecordgateError
from recordgate.jobs import Job
from recordgate.jobs.local import run_local
from recordgate.report.model import Report
from recordgate.storage import flags

_Arguments = ParamSpec("_Arguments")


class NothingChecked(RecordgateError):
    """The job was built and, as Beam's flags asked, not run. So there is no report."""


def storage_flags(beam_args: Sequence[str]) -> AbstractContextManager[None]:
    """Beam's flags also say how to reach storage. They hold only in this block."""
    if not beam_args:
        return flags.using(None)
    from recordgate.beam.flags import to_options
    from recordgate.storage.remote import flags_of

    return flags.using(flags_of(to_options(beam_args)))


def with_storage_flags(function: Callable[_Arguments, Report]) -> Callable[_Arguments, Report]:
    """For a public function that takes `beam_args`."""

    @wraps(function)
    def call(*args: _Arguments.args, **keywords: _Arguments.kwargs) -> Report:
        beam_args: Any = keywords.get("beam_args")
        with storage_flags(beam_args):
            return function(*args, **keywords)

    return call


def run_job(
    job: Job, *, jobs: int | None = None, runner: str | None = None, beam_args: Sequence[str] = ()
) -> Report:
    if runner is None:
        if any(flag.partition("=")[0] == "--runner" for flag in beam_args):
            raise RecordgateError("give --runner before the `--` that starts Beam's flags")
        return run_local(job, jobs)
    if jobs is not None:
        raise RecordgateError("--jobs sets local threads; with --runner, use Beam's own flags")
    from recordgate.beam.runner import run_on_beam

    outcome = run_on_beam(job, runner, beam_args)
    if isinstance(outcome, str):
        raise NothingChecked(
            f"The job was built and, with {outcome}, not run: nothing was checked."
        )
    return outcome
