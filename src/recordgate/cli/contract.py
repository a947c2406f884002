"""`recordgate contract`, which prints the contract that applies to a dataset."""

from typing import Annotated

from typer import Argument, Option

from recordgate.arguments.inputs import Inputs
from recordgate.arguments.options import ContractOptions, RtpOptions
from recordgate.arguments.signatures import Unpack
from recordgate.cli import flags
from recordgate.cli.output import echo
from recordgate.contract.expand import to_message
from recordgate.contract.model import Contract
from recordgate.contract.text import to_text
from recordgate.errors import RecordgateError
from recordgate.report.words import quote


class ContractFlags(ContractOptions, RtpOptions):
    """The options that decide which contract applies."""


def required_contract(inputs: Inputs, dataset: str | None, given: list[str] | None) -> Contract:
    found = inputs.contract(given, inputs.dataset(dataset or "."))
    if found is None:
        raise RecordgateError(
            f"{dataset or 'this folder'} has no contract.pbtxt or dataset_generator.pbtxt; "
            "give --contract, --options or --schema"
        )
    return found


def contract(
    dataset: Annotated[str | None, Argument(help="A dataset with a contract or options.")] = None,
    contract: flags.Contract = None,
    to: Annotated[
        str, Option(metavar="FORM", help="contract, or schema for Transform, Trainer and TFDV.")
    ] = "contract",
    **keywords: Unpack[ContractFlags],
) -> None:
    """Print the contract that applies, with its layers merged and its blocks expanded."""
    from recordgate.api.infer import built_contract

    if to not in ("contract", "schema"):
        raise RecordgateError(f"--to takes contract or schema, not {quote(to)}")
    inputs = Inputs(**keywords)
    found = inputs.contract(contract, inputs.dataset(dataset or "."))
    if dataset and (found is None or found.defaults):
        found, preset = built_contract(inputs.whole_dataset(dataset), found)
        if preset:
            echo(f"# The features fit {preset}, whose rules are among these.")
    found = found or required_contract(inputs, dataset, contract)
    if to == "schema":
        echo("# A schema has no place for checks, ids, budgets or rules about decoded values.")
    echo(to_text(found.to_schema() if to == "schema" else to_message(found)), end="")
