"""Shows a progress bar on standard error, during long runs on a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, TYPE_CHECKING

from recordgate.jobs.local import listener
from recordgate.progress import Progress

if TYPE_CHECKING:
    import rich.progress

_QUIET_SECONDS = 0.5


def is_terminal(stream: IO[str] | None) -> bool:
    """Python gives None for a stream that was closed when it started."""
    return stream is not None and stream.isatty()


def _bar() -> "rich.progress.Progress":
    from rich import console, progress

    return progress.Progress(
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def progress_bar() -> Iterator[None]:
    if not is_terminal(sys.stderr):
        yield
        return
    started = time.monotonic()
    done = expected = 0
    bar = None

    def advance(step: Progress) -> None:
        nonlocal done, expected, bar
        done += step.done
        expected += step.expected
        if bar is None and time.monotonic() - started > _QUIET_SECONDS:
            bar = stack.enter_context(_bar())
            bar.add_task("", completed=done)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=max(done, expected))

    with ExitStack() as stack:
        stack.callback(listener.reset, listener.set(advance))
        yield
