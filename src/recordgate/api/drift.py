"""`recordgate.drift`, which compares a dataset's statistics with those of earlier datasets."""

import os
from collections.abc import Sequence

from recordgate import storage
from recordgate.api.runner import JobRunner, storage_flags
from recordgate.api.stats import describe, is_statistics_file
from recordgate.arguments.builders import statistics_job
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import SlicedOptions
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
    **keywords: Unpack[SlicedOptions],
) -> Report:
    """Compares the distributions of `current` with those of one baseline, or of several merged.

    Each is a dataset, Statistics or the path of their JSON. By default the contract is that of
    the last baseline that has one, and else that of `current`.
    """
    from recordgate.drifting.comparing import compare  # Imports numpy.

    inputs, where = Inputs(**keywords), JobRunner(jobs, runner, beam_args)
    is_one = isinstance(baseline, str | os.PathLike | Statistics)
    baselines: list[Source] = [baseline] if is_one else list(baseline)  # type: ignore[list-item,arg-type]
    if not baselines:
        raise RecordgateError("drift needs a baseline, and then the current dataset")
    with storage_flags(beam_args):
        *earlier, now = sides = [_opened(source) for source in (*baselines, current)]
        rules = _contract(contract, inputs, [*earlier[::-1], now])
        *old, new = (_statistics_of(side, rules, inputs, where) for side in sides)
        paths = [None if isinstance(s, Statistics) else os.fspath(s) for s in (*baselines, current)]
        is_itself = any(p and paths[-1] and storage.same_file(p, paths[-1]) for p in paths[:-1])
        return compare(
            old,
            new,
            rules,
            names=[_name(path, number) for number, path in enumerate(paths[:-1])],
            oldest=old[0] if old[1:] else None,
            slices=inputs.slices,
            is_own_baseline=is_itself,
        )


def _name(path: str | None, number: int) -> str:
    return f"baseline {number + 1}" + (f" ({os.path.basename(path.rstrip('/'))})" if path else "")


def _opened(source: Source) -> Source:
    """A file of statistics as Statistics. A dataset stays its path."""
    if isinstance(source, Statistics) or not is_statistics_file(source):
        return source
    text = storage.read_text(os.fspath(source), MAX_REPORT_BYTES)
    try:
        return Statistics.from_json(text)
    except RecordgateError as error:
        raise RecordgateError(f"{os.fspath(source)}: {error}") from error


def _contract(given: Contracts | None, inputs: Inputs, sides: list[Source]) -> Contract | None:
    """The contract that was given, or else that of the first side with a contract file or rules."""
    from recordgate.stats.rules import stored_contract

    for side in sides:
        if not isinstance(side, Statistics):
            dataset = placed(inputs.dataset(side), given)
            if given or any(beside(dataset.home, name) for name in CONTRACT_FILES):
                return inputs.contract(given, dataset, to_compare=True)
        elif not (given or inputs.values["options"]) and (stored := stored_contract([side])):
            return inputs.contract(stored, None, to_compare=True)
    return inputs.contract(given, None, to_compare=True)


def _statistics_of(
    side: Source, rules: Contract | None, inputs: Inputs, runner: JobRunner
) -> Statistics:
    """Every dataset is described under the one contract, or with none, as `stats` would."""
    if isinstance(side, Statistics):
        return side
    if rules is None:
        return describe(side, None, inputs, runner).statistics
    job = statistics_job(placed(inputs.whole_dataset(side)), rules, on_beam=runner.is_beam)
    return runner.run(job).statistics
