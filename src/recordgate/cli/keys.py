"""`recordgate keys`, which prints the names of the features that a contract expects."""

from typing import Annotated

from typer import Argument

from recordgate.arguments.inputs import Inputs
from recordgate.arguments.signatures import Unpack
from recordgate.cli import flags
from recordgate.cli.contract import ContractFlags, required_contract
from recordgate.cli.output import echo
from recordgate.report.words import printable


def keys(
    dataset: Annotated[str | None, Argument(help="A dataset with a contract or options.")] = None,
    contract: flags.Contract = None,
    **keywords: Unpack[ContractFlags],
) -> None:
    """Print the expected keys, sorted, one a line."""
    if names := required_contract(Inputs(**keywords), dataset, contract).keys:
        echo("\n".join(map(printable, sorted(names))))
