"""`validate` and `diff`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from recordgate.api.inputs import Inputs
from recordgate.api.running import run_job, with_storage_flags
from recordgate.limits import MAX_PIXELS
from recordgate.report.model import Report
from recordgate.setups import Names, diff_job, validation_job
from recordgate.storage import PathLike

if TYPE_CHECKING:
    from recordgate.contract.load import ContractLike


@with_storage_flags
def validate(
    dataset: PathLike,
    contract: ContractLike | None = None,
    *,
    keys_only: bool = False,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
    runner: str | None = None,
    **flags: Any,
) -> Report:
    """Checks every record of a dataset: a file, a glob or a folder, local or a URL.

    `contract` is a Contract or the path of one; by default it is looked for beside the data.
    Every flag of the command is a keyword argument, such as `options`, `schema`, `pattern` and
    `split`, and `beam_args` has what follows `--`. Raises RecordgateError if it cannot run.
    """
    inputs = Inputs(**flags)
    data = inputs.whole_dataset(dataset)
    job = validation_job(
        data,
        inputs.contract(contract, data),
        keys_only=keys_only,
        max_pixels=max_pixels,
        on_beam=runner is not None,
    )
    return run_job(job, jobs=jobs, runner=runner, beam_args=inputs.beam_args)


@with_storage_flags
def diff(
    control: PathLike,
    candidate: PathLike,
    contract: ContractLike | None = None,
    *,
    pair: str | None = None,
    id: Names | None = None,
    ignore: Names | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
    runner: str | None = None,
    **flags: Any,
) -> Report:
    """Pairs the records of two datasets by "id", "position" or "content", and compares the pairs.

    By default the contract is looked for beside the control. Other arguments are as in `validate`.
    """
    inputs = Inputs(**flags)
    datasets = inputs.sides(control, candidate)
    job = diff_job(
        datasets,
        inputs.contract(contract, datasets[0]),
        pair=pair,
        id=id,
        ignore=[*([ignore] if isinstance(ignore, str) else ignore or ()), *inputs.unshared_labels],
        rtol=rtol,
        atol=atol,
        max_pixels=max_pixels,
        on_beam=runner is not None,
    )
    return run_job(job, jobs=jobs, runner=runner, beam_args=inputs.beam_args)
