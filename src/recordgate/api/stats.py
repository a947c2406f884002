"""`recordgate.statistics`, which describes every feature of a dataset."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from recordgate import storage
from recordgate.api.runner import JobRunner, storage_flags
from recordgate.arguments.builders import statistics_job
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import SlicedOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.contract.load import Contracts
from recordgate.errors import RecordgateError
from recordgate.formats.shard import File
from recordgate.limits import MAX_CACHE_BYTES
from recordgate.stats.model import Statistics
from recordgate.storage import PathLike

if TYPE_CHECKING:
    from recordgate.stats.job import Described


@takes_options
def statistics(
    dataset: PathLike,
    contract: Contracts | None = None,
    *,
    cache: PathLike | None = None,
    max_cache_bytes: int = MAX_CACHE_BYTES,
    jobs: int | None = None,
    runner: str | None = None,
    beam_args: Sequence[str] = (),
    **keywords: Unpack[SlicedOptions],
) -> Statistics:
    """Describes every record of a dataset. The keyword arguments are as in `validate`.

    The contract is not checked: it names the tensors and slices, and the rules for `drift`.
    What could not be read is in the result's `damage`.
    """
    inputs = Inputs(**keywords)
    with storage_flags(beam_args):
        where = JobRunner(jobs, runner, beam_args, cache, max_cache_bytes)
        return describe(dataset, contract, inputs, where).statistics


def describe(
    dataset: PathLike, contract: Contracts | None, inputs: Inputs, runner: JobRunner
) -> "Described":
    if is_statistics_file(dataset):
        raise RecordgateError(f"{os.fspath(dataset)} is JSON, and not a dataset")
    job = statistics_job(*inputs.to_check(dataset, contract), on_beam=runner.is_beam)
    return runner.run_cached(job.validation, job.over)


def is_statistics_file(location: PathLike) -> bool:
    from recordgate.formats.jsonl.container import JSON_LINES
    from recordgate.stats.json_format import JSON_START

    path = os.fspath(location)
    is_json, is_local_file = path.lower().endswith(".json"), os.path.isfile(path)
    size = storage.file_size(path) if is_local_file or storage.is_url(path) else None
    if not (size or is_local_file):
        if is_json and "*" in path:
            raise RecordgateError(f"give each file of statistics by name; leave {path} unquoted")
        return False
    if is_json:
        return not JSON_LINES.holds_lines(File("", path, size or 0))
    with storage.open_file(path) as file, storage.failing_as("read", path):
        return not JSON_LINES.is_shard(path) and JSON_START.match(file.read(256)) is not None
