"""The command line. Commands import what they need when they run, to keep start-up short."""

import atexit
import gc
import logging
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import typer

from recordgate.cli.app import app_for
from recordgate.errors import RecordgateError
from recordgate.report.words import printable


def main(argv: Sequence[str] | None = None) -> None:
    """Exits with 0 if the data passed, 1 if it has errors, and 2 if the check could not run."""
    args = list(sys.argv[1:] if argv is None else argv)
    cut = args.index("--") if "--" in args else len(args)
    # Beam and Google's clients print these when they are imported, and none concerns us.
    warnings.filterwarnings("ignore", category=FutureWarning)
    logging.getLogger().addFilter(lambda log: not re.match("crcmod|apitools", log.getMessage()))
    if threading.current_thread() is threading.main_thread():
        # Unwind on SIGTERM as on Ctrl-C, so that half-written outputs are removed.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    atexit.register(gc.freeze)  # Collecting every module on the way out is a sixth of a short run.
    try:
        app = app_for(args[0] if args else None)
        _refuse_own_flags(app, args[:cut], args[cut + 1 :])
        app(args[:cut], prog_name="recordgate", obj=args[cut + 1 :])
    except Exception as error:
        if os.environ.get("RECORDGATE_TRACEBACK"):
            raise
        print(f"recordgate: {printable(_message(error))}", file=sys.stderr)
        sys.exit(2)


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
    for flag in (argument.partition("=")[0] for argument in beam_args):
        if flag in flags:
            raise RecordgateError(f"give {flag} before the `--` that starts Beam's flags")


def _message(error: Exception) -> str:
    if isinstance(error, RecordgateError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; lower --jobs or --max-record-bytes"
    return f"unexpected {error!r}; set RECORDGATE_TRACEBACK=1 to see where"
