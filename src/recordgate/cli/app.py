"""Lists the commands, and builds the Typer application from their modules."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from recordgate.cli import report_files
from recordgate.cli.flags import for_typer
from recordgate.errors import RecordgateError

# The module of each name holds either the function of that name, or a group of commands as `app`.
_COMMANDS = (
    *("keys", "contract", "validate", "diff", "stats", "drift", "infer", "show", "repair"),
    *("convert", "demo", "graph", "video"),
)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.allow_extra_args = True
        if extra := super().parse_args(ctx, args):
            raise RecordgateError(
                f"too many arguments, from {extra[0]} on; if they come from a glob, quote it"
            )
        return extra

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Lists the flags under their headings, which Typer itself does only with Rich."""
        sections: dict[str, list[Any]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = f"{parameter.param_type_name.title()}s"
                heading = getattr(parameter, "rich_help_panel", None) or usual
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


class _Root(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        report_files.remove_earlier(args)
        return super().parse_args(ctx, args)


def app_for(name: str | None) -> typer.Typer:
    """Loads only the command `name`, to start sooner. If there is no such command, loads all."""
    app = typer.Typer(
        help="Stops bad training data before it reaches a trainer.\n\n"
        "Exit status: 0 passed, 1 errors found in the data, 2 could not run.",
        cls=_Root,
        callback=_own_flags,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for command in [name] if name in _COMMANDS else _COMMANDS:
        module = import_module(f"recordgate.cli.{command}")
        if hasattr(module, command):
            app.command(cls=_Command)(for_typer(getattr(module, command)))
        else:
            app.add_typer(module.app, name=command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("recordgate", version("recordgate"))
        raise typer.Exit


def _own_flags(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None: ...
