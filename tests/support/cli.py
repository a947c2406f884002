"""Runs the command line: in this process, which is quick, unless the process is the subject."""

import contextlib
import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
import warnings

from recordgate.cli import main


def spawn(*args, **options):
    """Runs a command in a process of its own. `options` are those of `subprocess.run`."""
    command = [sys.executable, "-m", "recordgate", *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def run(*args, cwd=None, **options):
    """What `spawn` would return. It starts a process only for options such as `env`."""
    if options:
        return spawn(*args, cwd=cwd, **options)
    args = list(map(str, args))
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        with contextlib.ExitStack() as undo:
            undo.callback(os.chdir, os.getcwd())
            os.chdir(cwd or ".")
            undo.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
            undo.enter_context(contextlib.redirect_stdout(undo.enter_context(_redirected(1, out))))
            undo.enter_context(contextlib.redirect_stderr(undo.enter_context(_redirected(2, err))))
            undo.enter_context(_printing_warnings_and_logs())
            try:
                main(args)
            except SystemExit as stop:
                status = stop.code
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(args, status, out.read(), err.read())


@contextlib.contextmanager
def _redirected(descriptor, file):
    """A stream on `descriptor`, which leads to `file`. So what C libraries print is seen too."""
    original = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        with open(descriptor, "w", 1, errors="backslashreplace", closefd=False) as stream:
            yield stream
    finally:
        os.dup2(original, descriptor)
        os.close(original)


@contextlib.contextmanager
def _printing_warnings_and_logs():
    """They go to standard error, as in a new process. Otherwise pytest would take them."""
    root = logging.getLogger()
    before = root.handlers, root.filters, root.level
    root.handlers, root.filters = [], []
    root.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.resetwarnings()
            for hidden in DeprecationWarning, PendingDeprecationWarning, ResourceWarning:
                warnings.simplefilter("ignore", hidden)
            warnings.simplefilter("ignore", ImportWarning)
            warnings.showwarning = lambda *parts: sys.stderr.write(
                warnings.formatwarning(*parts[:4])
            )
            yield
    finally:
        root.handlers, root.filters = before[:2]
        root.setLevel(before[2])


def report(*args, beam_args=()):
    """The JSON report of a command, whose exit status must agree with the verdict."""
    result = run(*args, "--json", "-", *(["--", *beam_args] if beam_args else []))
    assert result.returncode in (0, 1), result.stderr
    document = json.loads(result.stdout)
    assert result.returncode == (document["verdict"] == "FAIL")
    return document


def refusal(*args, **options):
    """The one-line message of a command that could not run."""
    result = run(*args, **options)
    assert result.returncode == 2, result.stdout + result.stderr
    assert result.stderr.count("\n") == 1, result.stderr
    assert "unexpected" not in result.stderr.split()[:2], result.stderr
    return result.stderr
