"""The flags that several commands share, and `for_typer`, which makes flags of option groups."""

import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Annotated, Any, NamedTuple, get_args

from typer import Argument, Option

from recordgate.arguments.options import Names, Splits
from recordgate.arguments.signatures import options_in

Dataset = Annotated[str, Argument(help="A file, a quoted glob or a folder; local, gs:// or s3://.")]
Contract = Annotated[
    list[str] | None,
    Option(
        metavar="FILE",
        help="A contract or preset:NAME, in place of the dataset's contract.pbtxt. "
        "Repeat it for layers, the last on top.",
    ),
]
Checks = Annotated[
    list[str] | None,
    Option(metavar="FILE.py", help="Also run this file's functions named check_NAME. Repeatable."),
]
Markdown = Annotated[
    str | None, Option("--markdown", metavar="FILE", help="Write a summary for a pull request.")
]
Failures = Annotated[
    str | None,
    Option("--failures", metavar="FILE", help="Write a JSON line for each finding of each record."),
]
Cache = Annotated[
    str | None,
    Option("--cache", metavar="DIR", help="Read only shards that are new or changed."),
]
MaxCacheBytes = Annotated[
    int, Option("--max-cache-bytes", metavar="N", min=1, help="Trim the cache to this size.")
]
Jobs = Annotated[
    int | None, Option("--jobs", metavar="N", min=1, help="Local threads; all cores by default.")
]
Runner = Annotated[
    str | None,
    Option("--runner", metavar="NAME", help="Run on this Beam runner; its flags follow `--`."),
]
MaxPixels = Annotated[
    int, Option("--max-pixels", metavar="N", min=1, help="Refuse to decode a larger image.")
]


class Reports(NamedTuple):
    """The files that a command writes its report to."""

    json: Annotated[
        str | None,
        Option("--json", metavar="FILE", help="Write the report as JSON; - is standard output."),
    ] = None
    html: Annotated[
        str | None, Option("--html", metavar="FILE", help="Write the report as one HTML page.")
    ] = None
    junit: Annotated[
        str | None, Option("--junit", metavar="FILE", help="Write the report as JUnit XML.")
    ] = None
    markdown: Markdown = None


def for_typer(command: Callable[..., None]) -> Callable[..., None]:
    """Lists a command's flags one by one, as Typer needs them.

    `reports: Reports` becomes four flags, and `**keywords: Unpack[Group]` one for each option.
    """
    own = inspect.signature(command, eval_str=True).parameters
    parameters = [flag for parameter in own.values() for flag in _flags_of(parameter)]

    @wraps(command)
    def call(**given: Any) -> None:
        if "reports" in own:
            given["reports"] = Reports(*map(given.pop, Reports._fields))
        command(**given)

    vars(call)["__signature__"] = inspect.Signature(
        [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    )
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


def _flags_of(parameter: inspect.Parameter) -> Iterator[inspect.Parameter]:
    if parameter.annotation is Reports:
        yield from inspect.signature(Reports).parameters.values()
    elif parameter.kind != parameter.VAR_KEYWORD:
        yield parameter
    else:
        for name, (kind, flag) in options_in(*get_args(parameter.annotation)).items():
            if kind not in (bool, int, int | None, float, float | None):
                kind = list[str] | None if kind in (Names, Splits) else str | None
            option = Option(
                f"--{name.replace('_', '-')}",
                metavar=flag.metavar or None,
                help=flag.help,
                min=1 if flag.metavar == "N" else None,
                rich_help_panel=flag.heading,
            )
            hint, only = Annotated[kind, option], inspect.Parameter.KEYWORD_ONLY
            yield inspect.Parameter(name, only, default=flag.default, annotation=hint)
