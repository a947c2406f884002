"""Prints to the terminal, writes a command's reports, and exits with its verdict."""

import io
import os
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from recordgate import storage
from recordgate.cli import report_files
from recordgate.cli.flags import Reports
from recordgate.cli.progress import is_terminal, progress_bar
from recordgate.errors import RecordgateError
from recordgate.report import terminal
from recordgate.report.model import Report

_CHARACTERS_A_WRITE = 1 << 16


def echo(text: str, *, err: bool = False, end: str = "\n") -> bool:
    """Prints a line. Returns False once nobody reads: the stream is closed, or `head` has gone.

    A failure to write to standard error is ignored, so that it cannot change the exit status.
    """
    stream = sys.stderr if err else sys.stdout
    if stream is None:
        return False
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding) + end)
        stream.flush()
    except OSError as error:
        # Python would try to write the rest again as it exits, and then change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if err or isinstance(error, BrokenPipeError):
            return False
        raise RecordgateError(f"cannot write standard output: {error.strerror}") from error
    return True


def echo_pieces(pieces: Iterable[str]) -> bool:
    """Prints a text that comes in many pieces, without holding all of it."""
    held = io.StringIO()
    for piece in pieces:
        held.write(piece)
        if held.tell() >= _CHARACTERS_A_WRITE:
            if not echo(held.getvalue(), end=""):
                return False
            held = io.StringIO()
    return echo(held.getvalue(), end="")


def print_report(report: Report, *, heading: str | None = None, err: bool = False) -> None:
    """`heading` takes the place of the verdict's line."""
    lines = list(terminal.lines(report))
    if heading:
        lines[0] = heading, "bold"
    if not is_terminal(sys.stderr if err else sys.stdout):
        echo("\n".join(text for text, _ in lines), err=err)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=err, soft_wrap=True)
    for text, style in lines:
        console.print(Text(text, style))


def write_output(path: str | None, render: Callable[[], str]) -> None:
    """Writes `render()` to `path`, if there is one. The path `-` is standard output."""
    if path == "-":
        echo(render().rstrip("\n"))
    elif path is not None:
        storage.write_text(path, render())


@contextmanager
def failures_file(path: str | None) -> Iterator[str | None]:
    """The file for `--failures`. Lines for standard output go to a temporary file first."""
    if path not in ("-", "/dev/stdout"):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        yield f"{folder}/failures"
        with open(f"{folder}/failures", encoding="ascii") as lines:
            echo_pieces(lines)


def check(
    run: Callable[[], Report],
    reports: Reports,
    inputs: Collection[str | None],
    *,
    stats: str | None = None,
    failures: str | None = None,
    is_output_taken: bool = False,
) -> NoReturn:
    """Runs a check with a progress bar, writes its reports, and exits with its verdict.

    `run` itself writes the files `stats` and `failures`, and perhaps standard output.
    """
    paths = [path for path in (*reports, failures) if path is not None]
    also = [] if stats is None else [stats]
    report_files.refuse_misplaced(paths, inputs, also)
    paths += also
    if "-" in paths and sys.stdout is None:
        raise RecordgateError("cannot write the report: standard output is closed")
    with progress_bar():
        report = run()
    write_output(reports.json, report.to_json)
    write_output(reports.html, report.to_html)
    write_output(reports.junit, report.to_junit)
    write_output(reports.markdown, report.to_markdown)
    print_report(report, err="-" in paths or is_output_taken)
    raise typer.Exit(0 if report.passed else 1)
