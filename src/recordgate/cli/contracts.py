"""`keys` and `contract`, which print what applies to a dataset."""

from typing import Annotated

from typer import Argument, Context

from recordgate.api.inputs import Inputs
from recordgate.cli import dataset_flags as flags
from recordgate.cli.output import echo
from recordgate.contract.expand import to_message
from recordgate.contract.model import Contract
from recordgate.contract.text import to_text
from recordgate.errors import RecordgateError
from recordgate.report.words import printable


def _find(context: Context, dataset: str | None, given: list[str] | None) -> Contract:
    inputs = Inputs.among(flags.keywords(context))
    found = inputs.contract(given, inputs.dataset(dataset or "."))
    if found is None:
        raise RecordgateError(
            f"{dataset or 'this folder'} has no contract.pbtxt or dataset_generator.pbtxt; "
            "give --contract, --options or --schema"
        )
    return found


def keys(
    context: Context,
    dataset: Annotated[str | None, Argument(help="A dataset with a contract or options.")] = None,
    contract: flags.Contract = None,
    options: flags.Options = None,
    schema: flags.Schema = None,
    fg_config: flags.FgConfig = None,
    selected_cols: flags.SelectedCols = None,
    rtp_layout: flags.RtpLayout = None,
    label_fields: flags.LabelFields = None,
    effective_fields: flags.EffectiveFields = None,
    unfiltered_requests: flags.UnfilteredRequests = False,
    rtp_separator: flags.RtpSeparator = None,
    field_separator: flags.FieldSeparator = None,
    value_separator: flags.ValueSeparator = None,
) -> None:
    """Print the expected keys, sorted, one a line."""
    if names := _find(context, dataset, contract).keys:
        echo("\n".join(map(printable, sorted(names))))


def contract(
    context: Context,
    dataset: Annotated[str | None, Argument(help="A dataset with a contract or options.")] = None,
    contract: flags.Contract = None,
    options: flags.Options = None,
    schema: flags.Schema = None,
    fg_config: flags.FgConfig = None,
    selected_cols: flags.SelectedCols = None,
    rtp_layout: flags.RtpLayout = None,
    label_fields: flags.LabelFields = None,
    effective_fields: flags.EffectiveFields = None,
    unfiltered_requests: flags.UnfilteredRequests = False,
    rtp_separator: flags.RtpSeparator = None,
    field_separator: flags.FieldSeparator = None,
    value_separator: flags.ValueSeparator = None,
) -> None:
    """Print the contract that applies, with its layers merged and its blocks expanded."""
    from recordgate.api.inferring import built_contract

    inputs = Inputs.among(flags.keywords(context))
    found = inputs.contract(contract, inputs.dataset(dataset or "."))
    if dataset and (found is None or found.defaults):
        found, preset = built_contract(inputs.whole_dataset(dataset), found)
        if preset:
            echo(f"# The features fit {preset}, whose rules are among these.")
    echo(to_text(to_message(found or _find(context, dataset, contract))), end="")
