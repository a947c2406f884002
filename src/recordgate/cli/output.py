"""What commands print and write."""

import os
import sys
from collections.abc import Callable, Collection
from typing import NoReturn

import typer

from recordgate import storage
from recordgate.cli.progress import progress_bar
from recordgate.contract.load import CONTRACT_FILE, OPTIONS_FILE
from recordgate.errors import RecordgateError
from recordgate.report import terminal
from recordgate.report.model import Report


def echo(text: str, *, err: bool = False) -> bool:
    """Prints a line. Returns False once the reader has gone, as `head` does."""
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True


def print_report(report: Report, *, heading: str | None = None, err: bool = False) -> None:
    """`heading` takes the place of the verdict's line."""
    lines = list(terminal.lines(report))
    if heading:
        lines[0] = heading, "bold"
    if not (sys.stderr if err else sys.stdout).isatty():
        echo("\n".join(text for text, _ in lines), err=err)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=err, soft_wrap=True)
    for text, style in lines:
        console.print(Text(text, style))


def _refuse_to_overwrite(output: str, inputs: Collection[str | None]) -> None:
    """A report may replace an earlier report and nothing else: `--json DATA/*` names a shard."""
    size = storage.file_size(output) if storage.is_url(output) or os.path.isfile(output) else None
    if size is None:
        return
    # These apply from beside a dataset, without being named.
    implied = os.path.basename(os.path.realpath(output)) in (CONTRACT_FILE, OPTIONS_FILE)
    if implied or output in inputs:
        raise RecordgateError(f"{output} is an input; write the report somewhere else")
    if size and not _is_report(output):
        raise RecordgateError(f"{output} exists and is not a report; name another file")


def _is_report(path: str) -> bool:
    with storage.open_file(path) as file, storage.failing_as("read", path):
        head = file.read(1024)
    mark = {b"{": b'"verdict"', b"<": b"recordgate"}.get(head[:1])
    return mark is not None and mark in head


def check(
    run: Callable[[], Report],
    *,
    inputs: Collection[str | None],
    json: str | None = None,
    html: str | None = None,
    junit: str | None = None,
) -> NoReturn:
    """Runs a check with a progress bar, writes its reports, and exits with its verdict."""
    paths = [path for path in (json, html, junit) if path is not None]
    if len(set(paths)) < len(paths):
        raise RecordgateError("--json, --html and --junit need a different file each")
    for output in paths:
        if output != "-":
            _refuse_to_overwrite(output, inputs)
    with progress_bar():
        report = run()
    for path, render in ((json, Report.to_json), (html, Report.to_html), (junit, _to_junit)):
        if path == "-":
            echo(render(report).rstrip("\n"))
        elif path is not None:
            storage.write_text(path, render(report))
    print_report(report, err="-" in paths)
    raise typer.Exit(0 if report.passed else 1)


def _to_junit(report: Report) -> str:
    from recordgate.report.junit import to_junit

    return to_junit(report)
