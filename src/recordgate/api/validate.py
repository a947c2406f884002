"""`recordgate.validate`, which checks every record of a dataset against its contract."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from recordgate.api.runner import JobRunner, storage_flags
from recordgate.arguments.builders import validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import CandidateOptions, ValidateOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.contract.load import Contracts
from recordgate.limits import MAX_CACHE_BYTES, MAX_PIXELS
from recordgate.report.model import Report
from recordgate.storage import PathLike

if TYPE_CHECKING:
    from recordgate.validation.python_checks import ChecksLike


class _Options(ValidateOptions, CandidateOptions):
    """The `candidate_` options are accepted so that the error can say that they are for a diff."""


@takes_options
def validate(
    dataset: PathLike,
    contract: Contracts | None = None,
    *,
    keys_only: bool = False,
    checks: "ChecksLike | None" = None,
    failures: PathLike | None = None,
    cache: PathLike | None = None,
    max_cache_bytes: int = MAX_CACHE_BYTES,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
    runner: str | None = None,
    beam_args: Sequence[str] = (),
    **keywords: Unpack[_Options],
) -> Report:
    """Checks every record of a dataset: a file, a glob or a folder, local or a URL.

    `contract` is a Contract, the path of one, or a list of these as layers, the last on top. By
    default it is looked for beside the data, and then in the dataset that the data is a part of.
    `checks` is a Python file with functions named `check_NAME`, or such functions themselves.
    `failures` is a file to write, with a JSON line for every finding of every record.
    `cache` is a folder, with which only new and changed shards are read.
    Each keyword argument is the command's flag of that name, and `beam_args` has the flags that
    follow `--`. The `candidate_` ones work only in `diff`. Raises RecordgateError if it cannot run.
    """
    with storage_flags(beam_args):
        where = JobRunner(jobs, runner, beam_args, cache, max_cache_bytes)
        inputs = Inputs(**keywords)
        job = validation_job(
            *inputs.to_check(dataset, contract),
            against=inputs.against,
            keys_only=keys_only,
            checks=checks,
            failures=failures,
            max_pixels=max_pixels,
            on_beam=where.is_beam,
        )
        return where.run_cached(job, lambda job: job)
