"""`validate` and `diff`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from recordgate.api.inputs import Inputs
from recordgate.api.running import JobRunner, storage_flags
from recordgate.contract.load import Contracts
from recordgate.contract.options import OptionsLike
from recordgate.limits import MAX_CACHE_BYTES, MAX_PIXELS, MAX_RECORD_BYTES
from recordgate.records.rtp import Listed
from recordgate.report.model import Report
from recordgate.setups import Names, Splits, diff_job, names_of, validation_job
from recordgate.storage import PathLike

if TYPE_CHECKING:
    from recordgate.diffing.job import Diff
    from recordgate.validation.job import Validation
    from recordgate.validation.python_checks import ChecksLike


def validate(
    dataset: PathLike,
    contract: Contracts | None = None,
    *,
    keys_only: bool = False,
    checks: ChecksLike | None = None,
    failures: PathLike | None = None,
    cache: PathLike | None = None,
    max_cache_bytes: int = MAX_CACHE_BYTES,
    max_pixels: int = MAX_PIXELS,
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
    candidate_fg_config: PathLike | None = None,
    candidate_selected_cols: Listed | None = None,
    candidate_rtp_layout: str | None = None,
    beam_args: Sequence[str] = (),
) -> Report:
    """Checks every record of a dataset: a file, a glob or a folder, local or a URL.

    `contract` is a Contract, the path of one, or a list of these as layers, the last on top. By
    default it is looked for beside the data, and then in the dataset that the data is a part of.
    `checks` is a Python file with functions named `check_NAME`, or such functions themselves.
    `failures` is a file to write, with a JSON line for every finding of every record.
    `cache` is a folder, with which only new and changed shards are read.
    The keyword arguments are the command's flags: from `fg_config` on they are for RTP rows (the
    `candidate_` ones only in `diff`), and `beam_args` has what follows `--`. Raises
    RecordgateError if it cannot run.
    """
    arguments = locals()
    with storage_flags(beam_args):
        where = JobRunner(jobs, runner, beam_args, cache, max_cache_bytes)
        return where.run_cached(to_validation(arguments), lambda job: job)


def to_validation(arguments: Mapping[str, Any]) -> Validation:
    """The job for the arguments of `validate`."""
    inputs = Inputs.among(arguments)
    return validation_job(
        *inputs.to_check(arguments["dataset"], arguments["contract"]),
        **{name: arguments[name] for name in ("keys_only", "checks", "failures", "max_pixels")},
        on_beam=arguments["runner"] is not None,
    )


def diff(
    control: PathLike,
    candidate: PathLike,
    contract: Contracts | None = None,
    *,
    pair: str | None = None,
    id: Names | None = None,
    ignore: Names | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    expect: PathLike | None = None,
    failures: PathLike | None = None,
    max_pixels: int = MAX_PIXELS,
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
    candidate_fg_config: PathLike | None = None,
    candidate_selected_cols: Listed | None = None,
    candidate_rtp_layout: str | None = None,
    beam_args: Sequence[str] = (),
) -> Report:
    """Pairs the records of two datasets by "id", "position" or "content", and compares the pairs.

    By default the contract is looked for beside the control. `expect` is the path of a file of
    intended changes. Other arguments are as in `validate`.
    """
    arguments = locals()
    with storage_flags(beam_args):
        return JobRunner(jobs, runner, beam_args).run(to_diff(arguments))


def to_diff(arguments: Mapping[str, Any]) -> Diff:
    """The job for the arguments of `diff`."""
    inputs = Inputs.among(arguments)
    datasets = inputs.sides(arguments["control"], arguments["candidate"])
    own = "pair", "id", "rtol", "atol", "expect", "failures", "max_pixels"
    return diff_job(
        datasets,
        inputs.contract(arguments["contract"], datasets[0], to_compare=True),
        **{name: arguments[name] for name in own},
        ignore=[*names_of(arguments["ignore"]), *inputs.unshared_labels],
        on_beam=arguments["runner"] is not None,
    )
