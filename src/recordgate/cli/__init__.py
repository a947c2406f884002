"""Runs the command line, and turns each outcome into an exit status.

Each command has a module of its name. It imports slow libraries only when it runs.
"""

import atexit
import gc
import logging
import os
import re
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TextIO

import typer

from recordgate.api.runner import storage_flags
from recordgate.cli import report_files
from recordgate.cli.app import app_for
from recordgate.cli.output import echo
from recordgate.errors import NothingChecked, RecordgateError
from recordgate.report.words import printable


def main(argv: Sequence[str] | None = None) -> None:
    """Exits with 0 if the data passed, 1 if it has errors, and 2 if the check could not run."""
    if sys.stderr is None:  # The user closed standard error to silence it.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    # Beam and Google's clients print these when they are imported, and none concerns us.
    warnings.filterwarnings("ignore", category=FutureWarning)
    logging.getLogger().addFilter(lambda log: not re.match("crcmod|apitools", log.getMessage()))
    if threading.current_thread() is threading.main_thread():
        # Unwind on SIGTERM as on Ctrl-C, so that half-written outputs are removed.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    atexit.register(gc.freeze)  # Collecting every module on the way out is a sixth of a short run.
    status = _status(list(sys.argv[1:] if argv is None else argv))
    if not _flush(sys.stdout) and status in (0, 1):
        status = 2
    _flush(sys.stderr)
    sys.exit(status)


def _status(args: list[str]) -> int:
    cut = args.index("--") if "--" in args else len(args)
    own, beam_args = args[:cut], args[cut + 1 :]
    try:
        if beam_args:
            # Remove stale local reports now, in case a mistake in Beam's flags stops the run.
            # Remote ones wait, since reaching them needs those flags.
            report_files.remove_earlier([os.devnull if "://" in word else word for word in own])
        app = app_for(args[0] if args else None)
        _refuse_own_flags(app, own, beam_args)
        with storage_flags(beam_args):
            app(own, prog_name="recordgate", obj=beam_args)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            _say(f"recordgate: {printable(stop.code)}")
            return 2
        # Typer and Rich also exit with 1 on an abort or a broken pipe, and other libraries may.
        by_command = isinstance(stop.__context__, typer.Exit)
        return 2 if stop.code == 1 and not by_command else stop.code or 0
    except NothingChecked as outcome:
        _say(str(outcome))
    except Exception as error:
        if os.environ.get("RECORDGATE_TRACEBACK"):
            _say(traceback.format_exc().rstrip())
        else:
            _say(f"recordgate: {printable(_message(error))}")
        return 2
    return 0


def _say(text: str) -> None:
    with suppress(OSError):  # If standard error fails, no message can be shown.
        echo(text, err=True)


def _flush(stream: TextIO | None) -> bool:
    """Returns False if text was lost. If Python's own last flush failed, it would exit with 120."""
    if stream is None:
        return True
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True


def _refuse_own_flags(app: typer.Typer, own: list[str], beam_args: list[str]) -> None:
    """Beam drops the flags that it does not know, so one of ours would silently not apply."""
    if not beam_args:
        return
    command: Any = typer.main.get_command(app)
    for word in own:
        command = getattr(command, "commands", {}).get(word, command)
    flags = {
        flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")
    }
    if any(word.partition("=")[0] == "--runner" for word in own):
        flags.discard("--runner")  # Beam has this flag too, and the two must agree.
    for flag in (argument.partition("=")[0].replace("_", "-") for argument in beam_args):
        if flag in flags:
            raise RecordgateError(f"give {flag} before the `--` that starts Beam's flags")


def _message(error: Exception) -> str:
    if isinstance(error, RecordgateError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; lower --jobs or --max-record-bytes"
    return f"unexpected {error!r}; set RECORDGATE_TRACEBACK=1 to see where"
