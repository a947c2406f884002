"""`keys`, `validate`, `diff` and `repair`."""

from typing import Annotated, Any

from typer import Argument, Context, Option

from recordgate.api import checks
from recordgate.api.inputs import Inputs
from recordgate.cli.dataset_flags import (
    Contract,
    Dataset,
    contract_flags,
    input_files,
    reading_flags,
    rtp_flags,
    taking,
)
from recordgate.cli.flags import Html, Jobs, Json, Junit, MaxPixels, Runner
from recordgate.cli.output import check, echo, print_report
from recordgate.contract.load import nearby_contract
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_PIXELS
from recordgate.report.model import Report
from recordgate.report.words import printable


@taking(contract_flags, rtp_flags)
def keys(
    context: Context,
    dataset: Annotated[str | None, Argument(help="A dataset with a contract or options.")] = None,
    contract: Contract = None,
    **flags: Any,
) -> None:
    """Print the expected keys, sorted, one a line."""
    inputs = Inputs(beam_args=context.obj, **flags)
    found = inputs.contract(contract, inputs.dataset(dataset or "."))
    if found is None:
        raise RecordgateError(
            f"{dataset or 'this folder'} has no contract.pbtxt or dataset_generator.pbtxt; "
            "give --contract, --options or --schema"
        )
    if found.keys:
        echo("\n".join(map(printable, sorted(found.keys))))


@taking(contract_flags, reading_flags, rtp_flags)
def validate(
    context: Context,
    dataset: Dataset,
    contract: Contract = None,
    keys_only: Annotated[
        bool, Option("--keys-only", help="Check only integrity and the set of keys.")
    ] = False,
    json: Json = None,
    html: Html = None,
    junit: Junit = None,
    jobs: Jobs = None,
    runner: Runner = None,
    max_pixels: MaxPixels = MAX_PIXELS,
    **flags: Any,
) -> None:
    """Check every record against the contract."""
    inputs = [dataset, *input_files(contract, flags)]
    flags |= {"jobs": jobs, "runner": runner, "beam_args": context.obj, "max_pixels": max_pixels}

    def run() -> Report:
        report = checks.validate(dataset, contract, keys_only=keys_only, **flags)
        if report.contract is None and (flag := nearby_contract(dataset)):
            echo(
                printable(f"No contract was applied. To use the one nearby, give {flag}"), err=True
            )
        return report

    check(run, inputs=inputs, json=json, html=html, junit=junit)


@taking(contract_flags, reading_flags, rtp_flags)
def diff(
    context: Context,
    control: Annotated[str, Argument(help="The dataset to compare against.")],
    candidate: Annotated[str, Argument(help="The dataset that may have changed.")],
    contract: Contract = None,
    pair: Annotated[
        str | None,
        Option(metavar="MODE", help="id, position or content; id if there is one, else position."),
    ] = None,
    id: Annotated[
        list[str] | None, Option(metavar="FEATURE", help="A feature that identifies a record.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Features to leave out.")
    ] = None,
    rtol: Annotated[
        float | None, Option(metavar="X", help="Relative tolerance of floats; 1e-5 by default.")
    ] = None,
    atol: Annotated[
        float | None, Option(metavar="X", help="Absolute tolerance of floats; 1e-8 by default.")
    ] = None,
    json: Json = None,
    html: Html = None,
    junit: Junit = None,
    jobs: Jobs = None,
    runner: Runner = None,
    max_pixels: MaxPixels = MAX_PIXELS,
    **flags: Any,
) -> None:
    """Pair the records of two datasets, and compare the pairs."""
    inputs = [control, candidate, *input_files(contract, flags)]
    flags |= {"pair": pair, "id": id, "ignore": ignore, "rtol": rtol, "atol": atol}
    flags |= {"jobs": jobs, "runner": runner, "beam_args": context.obj, "max_pixels": max_pixels}
    check(
        lambda: checks.diff(control, candidate, contract, **flags),
        inputs=inputs,
        json=json,
        html=html,
        junit=junit,
    )


@taking(contract_flags, reading_flags)
def repair(
    context: Context,
    dataset: Dataset,
    out: Annotated[str, Argument(help="A new or empty local folder.")],
    contract: Contract = None,
    json: Json = None,
    html: Html = None,
    junit: Junit = None,
    jobs: Jobs = None,
    max_pixels: MaxPixels = MAX_PIXELS,
    **flags: Any,
) -> None:
    """Copy the records that pass to OUT. The report and exit status are the copy's."""
    from recordgate.api.repairing import repair

    def run() -> Report:
        inputs = Inputs(beam_args=context.obj, **flags)
        account, report = repair(dataset, out, contract, inputs, max_pixels=max_pixels, jobs=jobs)
        err = "-" in (json, html, junit)
        print_report(
            account, heading="Left out:" if account.findings else "Nothing was left out.", err=err
        )
        echo("\nThe copy:", err=err)
        return report

    check(run, inputs=[dataset, *input_files(contract, flags)], json=json, html=html, junit=junit)
