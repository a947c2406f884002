"""`recordgate.diff`, which compares two datasets record by record."""

from collections.abc import Sequence

from recordgate.api.runner import JobRunner, storage_flags
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import DiffOptions
from recordgate.arguments.signatures import Unpack, takes_options
from recordgate.contract.load import Contracts
from recordgate.limits import MAX_PIXELS
from recordgate.report.model import Report
from recordgate.storage import PathLike


@takes_options
def diff(
    control: PathLike,
    candidate: PathLike,
    contract: Contracts | None = None,
    *,
    failures: PathLike | None = None,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
    runner: str | None = None,
    beam_args: Sequence[str] = (),
    **keywords: Unpack[DiffOptions],
) -> Report:
    """Pairs the records of two datasets by "id", "position" or "content", and compares the pairs.

    By default the contract is looked for beside the control. `expect` is the path of a file of
    intended changes. Other arguments are as in `validate`.
    """
    inputs, where = Inputs(**keywords), JobRunner(jobs, runner, beam_args)
    with storage_flags(beam_args):
        sides = inputs.sides(control, candidate)
        job = inputs.to_diff(sides, contract, failures, max_pixels, on_beam=where.is_beam)
        return where.run(job)
