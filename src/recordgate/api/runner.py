"""Runs a job on local threads or on a Beam runner, with the cache if one is given."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple, cast

from recordgate import storage
from recordgate.errors import RecordgateError
from recordgate.jobs import Job, Result
from recordgate.jobs.local import run_local, thread_count
from recordgate.jobs.planning import DatasetJob
from recordgate.limits import MAX_CACHE_BYTES
from recordgate.report.words import printable
from recordgate.storage import PathLike, flags

if TYPE_CHECKING:
    from recordgate.validation.job import Validation


def storage_flags(beam_args: Sequence[str]) -> AbstractContextManager[None]:
    """Applies the Beam flags that say how to reach storage, for the length of a `with` block."""
    if not beam_args:
        return flags.using(None)
    from recordgate.beam.flags import to_options
    from recordgate.storage.remote import flags_of

    return flags.using(flags_of(to_options(beam_args)))


class JobRunner(NamedTuple):
    """Runs jobs on the Beam runner called `name`, or on local threads if `name` is None."""

    jobs: int | None = None
    name: str | None = None
    beam_args: Sequence[str] = ()
    cache: PathLike | None = None  # For `run_cached`.
    max_cache_bytes: int = MAX_CACHE_BYTES

    @property
    def is_beam(self) -> bool:
        return self.name is not None

    @property
    def is_dataflow(self) -> bool:
        """Dataflow's workers cannot reach this machine's files."""
        return "dataflow" in (self.name or "").lower()

    def run(self, job: Job[Result]) -> Result:
        if self.name is None:
            if any(flag.partition("=")[0] == "--runner" for flag in self.beam_args):
                raise RecordgateError("give --runner before the `--` that starts Beam's flags")
            if isinstance(job, DatasetJob) and thread_count(self.jobs) > 1 and self.cache is None:
                return cast(Result, run_local(job.for_threads(), self.jobs))
            return run_local(job, self.jobs)
        if self.jobs is not None:
            raise RecordgateError("--jobs sets local threads; with --runner, use Beam's own flags")
        from recordgate.beam.runner import run_on_beam

        path = getattr(job, "failures", None)
        unshared = (
            "the workers cannot write --failures on this machine; name a file that they share"
        )
        if path and not storage.is_url(path) and self.is_dataflow:
            raise RecordgateError(unshared)
        result = run_on_beam(job, self.name, self.beam_args)
        if path and storage.file_size(path) is None:
            raise RecordgateError(unshared)
        return result

    def run_cached(
        self, validation: "Validation", to_job: Callable[["Validation"], Job[Result]]
    ) -> Result:
        """Runs `to_job(validation)`, and says on standard error what it took from the cache."""
        if self.cache is None:
            return self.run(to_job(validation))
        from recordgate.arguments.cached import reusing

        limit = self.max_cache_bytes
        job = reusing(validation, to_job, self.cache, limit, is_dataflow=self.is_dataflow)
        result, line = self.run(job)
        if sys.stderr:
            print(printable(line), file=sys.stderr)
        return result
