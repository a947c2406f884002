"""`statistics` and `drift`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from recordgate import storage
from recordgate.api.inputs import Inputs
from recordgate.api.running import JobRunner, storage_flags
from recordgate.contract.load import CONTRACT_FILES, Contracts, beside
from recordgate.contract.model import Contract
from recordgate.contract.options import OptionsLike
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_CACHE_BYTES, MAX_RECORD_BYTES, MAX_REPORT_BYTES
from recordgate.records.enclosing import placed
from recordgate.records.rtp import Listed
from recordgate.report.model import Report
from recordgate.setups import Names, Splits, statistics_job
from recordgate.stats.model import Statistics
from recordgate.storage import PathLike

if TYPE_CHECKING:
    from recordgate.stats.job import Described

Source = Statistics | PathLike  # Statistics, a file of them, or a dataset.


def statistics(
    dataset: PathLike,
    *,
    cache: PathLike | None = None,
    max_cache_bytes: int = MAX_CACHE_BYTES,
    jobs: int | None = None,
    runner: str | None = None,
    pattern: Names | None = None,
    split: Splits | None = None,
    max_record_bytes: int = MAX_RECORD_BYTES,
    format: str | None = None,
    message: str | None = None,
    descriptors: PathLike | None = None,
    opaque: bool = False,
    fg_config: PathLike | None = None,
    selected_cols: Listed | None = None,
    rtp_layout: str | None = None,
    label_fields: Listed | None = None,
    effective_fields: Listed | None = None,
    unfiltered_requests: bool = False,
    rtp_separator: str | None = None,
    field_separator: str | None = None,
    value_separator: str | None = None,
    beam_args: Sequence[str] = (),
) -> Statistics:
    """Describes every record of a dataset. The keyword arguments are as in `validate`.

    What could not be read is in the result's `damage`.
    """
    inputs = Inputs.among(locals())
    with storage_flags(beam_args):
        where = JobRunner(jobs, runner, beam_args, cache, max_cache_bytes)
        return describe(dataset, inputs, where).statistics


def describe(dataset: PathLike, inputs: Inputs, runner: JobRunner) -> Described:
    if _is_stored(dataset):
        raise RecordgateError(f"{os.fspath(dataset)} is JSON, and not a dataset")
    job = statistics_job(inputs.whole_dataset(dataset), on_beam=runner.is_beam)
    return runner.run_cached(job.validation, job.beside)


def drift(
    baseline: Source | Sequence[Source],
    current: Source,
    contract: Contracts | None = None,
    *,
    jobs: int | None = None,
    runner: str | None = None,
    options: OptionsLike | None = None,
    schema: PathLike | None = None,
    pattern: Names | None = None,
    split: Splits | None = None,
    max_record_bytes: int = MAX_RECORD_BYTES,
    format: str | None = None,
    message: str | None = None,
    descriptors: PathLike | None = None,
    opaque: bool = False,
    fg_config: PathLike | None = None,
    selected_cols: Listed | None = None,
    rtp_layout: str | None = None,
    label_fields: Listed | None = None,
    effective_fields: Listed | None = None,
    unfiltered_requests: bool = False,
    rtp_separator: str | None = None,
    field_separator: str | None = None,
    value_separator: str | None = None,
    beam_args: Sequence[str] = (),
) -> Report:
    """Compares the distributions of `current` with those of one baseline, or of several merged.

    Each is a dataset, Statistics or the path of their JSON. By default the contract is looked for
    beside the last baseline that has one, and else beside the current dataset.
    """
    from recordgate.stats.drifting import compare  # Imports numpy.

    inputs, where = Inputs.among(locals()), JobRunner(jobs, runner, beam_args)
    is_one = isinstance(baseline, str | os.PathLike | Statistics)
    baselines: list[Source] = [baseline] if is_one else list(baseline)  # type: ignore[list-item,arg-type]
    if not baselines:
        raise RecordgateError("drift needs a baseline, and then the current dataset")
    with storage_flags(beam_args):
        paths = [s for s in (*baselines[::-1], current) if not isinstance(s, Statistics)]
        rules = _contract(contract, inputs, [path for path in paths if not _is_stored(path)])
        *earlier, now = (_statistics_of(source, inputs, where) for source in (*baselines, current))
        is_itself = not isinstance(current, Statistics) and any(
            storage.same_file(os.fspath(path), os.fspath(current)) for path in paths[:-1]
        )
        return compare(earlier, now, rules, is_own_baseline=is_itself)


def _contract(given: Contracts | None, inputs: Inputs, datasets: list[PathLike]) -> Contract | None:
    """Unless one is given, it is that of the first dataset that has one of its own."""
    found = (placed(inputs.dataset(dataset), given) for dataset in datasets)
    owners = (d for d in found if given or any(beside(d.home, name) for name in CONTRACT_FILES))
    return inputs.contract(given, next(owners, None), to_compare=True)


def _is_stored(location: PathLike) -> bool:
    from recordgate.stats.json_format import JSON_START

    path = os.fspath(location)
    if not (storage.file_size(path) if storage.is_url(path) else os.path.isfile(path)):
        if path.lower().endswith(".json") and "*" in path:
            raise RecordgateError(f"give each file of statistics by name; leave {path} unquoted")
        return False
    with storage.open_file(path) as file, storage.failing_as("read", path):
        return path.lower().endswith(".json") or JSON_START.match(file.read(256)) is not None


def _statistics_of(source: Source, inputs: Inputs, runner: JobRunner) -> Statistics:
    if isinstance(source, Statistics):
        return source
    if not _is_stored(source):
        return describe(source, inputs, runner).statistics
    text = storage.read_text(os.fspath(source), MAX_REPORT_BYTES)
    try:
        return Statistics.from_json(text)
    except RecordgateError as error:
        raise RecordgateError(f"{os.fspath(source)}: {error}") from error
