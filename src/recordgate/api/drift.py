"""`recordgate.drift`, which compares a dataset's statistics with those of earlier datasets."""

import os
from collections.abc import Sequence

from recordgate import storage
from recordgate.api.runner import JobRunner, storage_flags
from recordgate.api.stats import describe, is_statistics_file
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import CheckOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.contract.load import CONTRACT_FILES, Contracts, beside
from recordgate.contract.model import Contract
from recordgate.datasets.enclosing import placed
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_REPORT_BYTES
from recordgate.report.model import Report
from recordgate.stats.model import Statistics
from recordgate.storage import PathLike

Source = Statistics | PathLike  # Statistics, a file of them, or a dataset.


@takes_options
def drift(
    baseline: Source | Sequence[Source],
    current: Source,
    contract: Contracts | None = None,
    *,
    jobs: int | None = None,
    runner: str | None = None,
    beam_args: Sequence[str] = (),
    **keywords: Unpack[CheckOptions],
) -> Report:
    """Compares the distributions of `current` with those of one baseline, or of several merged.

    Each is a dataset, Statistics or the path of their JSON. By default the contract is looked for
    beside the last baseline that has one, and else beside the current dataset.
    """
    from recordgate.drifting.comparing import compare  # Imports numpy.

    inputs, where = Inputs(**keywords), JobRunner(jobs, runner, beam_args)
    is_one = isinstance(baseline, str | os.PathLike | Statistics)
    baselines: list[Source] = [baseline] if is_one else list(baseline)  # type: ignore[list-item,arg-type]
    if not baselines:
        raise RecordgateError("drift needs a baseline, and then the current dataset")
    with storage_flags(beam_args):
        paths = [s for s in (*baselines[::-1], current) if not isinstance(s, Statistics)]
        rules = _contract(
            contract, inputs, [path for path in paths if not is_statistics_file(path)]
        )
        *earlier, now = (_statistics_of(source, inputs, where) for source in (*baselines, current))
        is_itself = not isinstance(current, Statistics) and any(
            storage.same_file(os.fspath(path), os.fspath(current)) for path in paths[:-1]
        )
        return compare(earlier, now, rules, is_own_baseline=is_itself)


def _contract(given: Contracts | None, inputs: Inputs, datasets: list[PathLike]) -> Contract | None:
    """The contract that was given, or else that of the first dataset with a contract file."""
    found = (placed(inputs.dataset(dataset), given) for dataset in datasets)
    owners = (d for d in found if given or any(beside(d.home, name) for name in CONTRACT_FILES))
    return inputs.contract(given, next(owners, None), to_compare=True)


def _statistics_of(source: Source, inputs: Inputs, runner: JobRunner) -> Statistics:
    if isinstance(source, Statistics):
        return source
    if not is_statistics_file(source):
        return describe(source, inputs, runner).statistics
    text = storage.read_text(os.fspath(source), MAX_REPORT_BYTES)
    try:
        return Statistics.from_json(text)
    except RecordgateError as error:
        raise RecordgateError(f"{os.fspath(source)}: {error}") from error
