"""Times whole processes."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

Command = Sequence[object]
Times = dict[str, float]
# A child's peak memory starts from its parent's, so a small process does the measuring.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float  # Peak resident memory.


def recordgate(*args: object) -> Command:
    return [Path(sys.executable).with_name("recordgate"), *args]


def floor(*folders: Path, threads: int = 1) -> Command:
    return [sys.executable, Path(__file__).with_name("floor.py"), threads, *folders]


def _fill_cache(command: Command) -> None:
    """Reads the command's folders. Some machines drop idle pages from the cache within minutes."""
    for folder in {word for word in command if isinstance(word, Path) and word.is_dir()}:
        for path in filter(Path.is_file, folder.rglob("*")):
            with open(path, "rb") as file:
                while file.read(1 << 20):
                    pass


def run(command: Command, status: int = 0) -> Run:
    _fill_cache(command)
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    measure = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    result = subprocess.run(measure, capture_output=True, text=True, check=True, env=environment)
    seconds, memory, found = map(float, result.stdout.split())
    if found != status:
        sys.exit(f"{command} exited with {found:.0f}, not {status}:\n{result.stderr[-2000:]}")
    return Run(seconds, memory / (1e6 if sys.platform == "darwin" else 1e3))


def in_turns(commands: Mapping[str, Command], rounds: int, status: int = 0) -> list[Times]:
    """Each round's seconds. Commands take turns, so that a slow spell of the machine hits all."""
    return [{name: run(c, status).seconds for name, c in commands.items()} for _ in range(rounds)]


def medians(rounds: Sequence[Times]) -> Times:
    return {name: median(times[name] for times in rounds) for name in rounds[0]}


def table(title: str, rows: Sequence[Sequence[str]]) -> None:
    print(f"\n## {title}\n")
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print(f"| {' | '.join(row)} |", flush=True)
