"""Flags of the commands that read datasets. They become the fields of `Inputs`."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from recordgate.limits import MAX_RECORD_BYTES

Command = TypeVar("Command", bound=Callable[..., Any])

Dataset = Annotated[str, Argument(help="A file, a quoted glob or a folder; local, gs:// or s3://.")]
Contract = Annotated[
    str | None,
    Option(metavar="FILE", help="The contract; by default the dataset's contract.pbtxt."),
]


def contract_flags(
    options: Annotated[
        str | None, Option(metavar="FILE", help="The generator's options: .pbtxt, .json or .yaml.")
    ] = None,
    schema: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="A TFDV schema.pbtxt or TFDS features.json: the contract, or a layer under it.",
        ),
    ] = None,
) -> None: ...


def reading_flags(
    pattern: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Which files of a folder are shards.")
    ] = None,
    split: Annotated[
        list[str] | None, Option(metavar="NAME=GLOB", help="Put these shards in this split.")
    ] = None,
    max_record_bytes: Annotated[
        int, Option(metavar="N", min=1, help="Refuse a larger record.")
    ] = MAX_RECORD_BYTES,
) -> None: ...


def rtp_flags(
    fg_config: Annotated[
        str | None, Option(metavar="FILE", help="Read EasyRec RTP rows, described by this fg.json.")
    ] = None,
    selected_cols: Annotated[
        str | None, Option(metavar="LIST", help="RTP: the label columns, then the features column.")
    ] = None,
    rtp_layout: Annotated[
        str | None,
        Option(metavar="LAYOUT", help="RTP: positional (the default), keyed-line or keyed-column."),
    ] = None,
    label_fields: Annotated[
        str | None, Option(metavar="LIST", help="RTP: the labels' names; by default fg.json's.")
    ] = None,
    effective_fields: Annotated[
        str | None,
        Option(metavar="LIST", help="RTP: keep only these fields, in a serving request's order."),
    ] = None,
    unfiltered_requests: Annotated[
        bool,
        Option("--unfiltered-requests", help="RTP: requests hold the ineffective fields too."),
    ] = False,
    rtp_separator: Annotated[
        str | None, Option(metavar="CHAR", help="RTP: between columns; ';' by default.")
    ] = None,
    field_separator: Annotated[
        str | None, Option(metavar="CHAR", help=r"RTP: between positional fields; \x02 by default.")
    ] = None,
    value_separator: Annotated[
        str | None, Option(metavar="CHAR", help=r"RTP: between positional values; \x03 by default.")
    ] = None,
    candidate_fg_config: Annotated[
        str | None, Option(metavar="FILE", help="RTP: the candidate's fg.json, if it differs.")
    ] = None,
    candidate_selected_cols: Annotated[
        str | None, Option(metavar="LIST", help="RTP: the candidate's columns; 0 for requests.")
    ] = None,
    candidate_rtp_layout: Annotated[
        str | None, Option(metavar="LAYOUT", help="RTP: the candidate's layout, if it differs.")
    ] = None,
) -> None: ...


def taking(*groups: Callable[..., None]) -> Callable[[Command], Command]:
    """Shows Typer each group's parameters in place of the command's `**flags`.

    Only a command that has a candidate gets the `candidate_` flags.
    """

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters.values()
        shared = [p for group in groups for p in inspect.signature(group).parameters.values()]
        if not any(p.name == "candidate" for p in own):
            shared = [p for p in shared if not p.name.startswith("candidate_")]
        parameters = [*(p for p in own if p.kind is not p.VAR_KEYWORD), *shared]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate


def input_files(contract: str | None, flags: dict[str, Any]) -> list[str | None]:
    configs = (flags.get(name) for name in ("fg_config", "candidate_fg_config"))
    named = (flags.get(name) for name in ("options", "schema"))
    return [contract, *named, *(path and path.removeprefix("!") for path in configs)]
