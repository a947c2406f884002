"""Chooses where a job runs."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from recordgate import storage
from recordgate.errors import RecordgateError
from recordgate.jobs import Job, Result
from recordgate.jobs.local import run_local
from recordgate.storage import flags


def storage_flags(beam_args: Sequence[str]) -> AbstractContextManager[None]:
    """Beam's flags also say how to reach storage. They hold only in this block."""
    if not beam_args:
        return flags.using(None)
    from recordgate.beam.flags import to_options
    from recordgate.storage.remote import flags_of

    return flags.using(flags_of(to_options(beam_args)))


class JobRunner(NamedTuple):
    """Local threads, unless `name` is a Beam runner's."""

    jobs: int | None = None
    name: str | None = None
    beam_args: Sequence[str] = ()

    @property
    def is_beam(self) -> bool:
        return self.name is not None

    def run(self, job: Job[Result]) -> Result:
        if self.name is None:
            if any(flag.partition("=")[0] == "--runner" for flag in self.beam_args):
                raise RecordgateError("give --runner before the `--` that starts Beam's flags")
            return run_local(job, self.jobs)
        if self.jobs is not None:
            raise RecordgateError("--jobs sets local threads; with --runner, use Beam's own flags")
        from recordgate.beam.runner import run_on_beam

        path = getattr(job, "failures", None)
        unshared = (
            "the workers cannot write --failures on this machine; name a file that they share"
        )
        if path and not storage.is_url(path) and "dataflow" in self.name.lower():
            raise RecordgateError(unshared)
        result = run_on_beam(job, self.name, self.beam_args)
        if path and storage.file_size(path) is None:
            raise RecordgateError(unshared)
        return result
