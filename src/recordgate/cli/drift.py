"""`recordgate drift`, which compares a dataset's statistics with those of earlier datasets."""

from typing import Annotated

from typer import Argument, Context

from recordgate.api import drift as api
from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import SlicedOptions
from recordgate.arguments.signatures import Unpack
from recordgate.cli import flags
from recordgate.cli.output import check
from recordgate.report.model import Report


def drift(
    context: Context,
    datasets: Annotated[
        list[str],
        Argument(
            metavar="BASELINE... CURRENT", help="Datasets or stats JSON; the baselines are merged."
        ),
    ],
    contract: flags.Contract = None,
    *,
    reports: flags.Reports,
    jobs: flags.Jobs = None,
    runner: flags.Runner = None,
    **keywords: Unpack[SlicedOptions],
) -> None:
    """Compare a dataset's distributions with those of earlier ones."""

    def run() -> Report:
        *old, new = datasets
        return api.drift(
            old, new, contract, jobs=jobs, runner=runner, beam_args=context.obj, **keywords
        )

    check(run, reports, [*datasets, *(contract or ()), *Inputs(**keywords).files])
