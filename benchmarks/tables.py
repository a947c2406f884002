"""`validate` on JSON Lines and Arrow, beside pyarrow's readers. Each uses one thread."""

import argparse
import json
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

import recordgate
from benchmarks import timing
from benchmarks.speed import ratio

ROUNDS = 5
LINES = 10**6
_WORDS = [f"word{n}" for n in range(5000)]
READERS = {
    "jsonl": "from pyarrow import json; json.read_json(path, json.ReadOptions(use_threads=False))",
    "arrow": "import pyarrow as pa; pa.ipc.open_stream(pa.OSFile(path)).read_all()",
}


def _chat(rng: random.Random) -> dict[str, Any]:
    turns = ("system", 6), ("user", 30), ("assistant", 90)
    said = [{"role": role, "content": " ".join(rng.choices(_WORDS, k=n))} for role, n in turns]
    return {"messages": said}


def _columns(rng: random.Random) -> dict[str, Any]:
    kinds = (
        lambda: rng.randrange(1000),
        lambda: round(rng.random(), 4),
        lambda: rng.choice(_WORDS),
    )
    return {f"c{n}": kinds[n % 3]() for n in range(40)}


def _write(path: Path, make: Callable[[random.Random], Any], size: float) -> None:
    """The same 1,000 records, until their JSON has this size."""
    rng = random.Random(0)
    text = "".join(json.dumps(make(rng)) + "\n" for _ in range(1000)).encode()
    table = arrow_json.read_json(pa.BufferReader(text)).combine_chunks()
    with open(path, "wb") as file:
        writer = pa.ipc.new_stream(file, table.schema) if path.suffix == ".arrow" else None
        for _ in range(max(1, round(size / len(text)))):
            writer.write_table(table) if writer else file.write(text)
        if writer:
            writer.close()


def _seconds(work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    start = time.process_time()
    work(*arguments, **keywords)
    return time.process_time() - start


def _rounds(path: Path) -> list[dict[str, float]]:
    read = READERS[path.suffix[1:]]
    command = [sys.executable, "-c", f"path = {str(path)!r}; {read}"]
    return [
        {
            "read": _seconds(exec, read, {"path": str(path)}),
            "function": _seconds(recordgate.validate, path, jobs=1),
            "process": timing.run(command).seconds,
            "command": timing.run(timing.recordgate("validate", path, "--jobs", 1)).seconds,
        }
        for _ in range(ROUNDS + 1)
    ][1:]


def _one_bad_line(folder: Path) -> str:
    lines = [f'{{"id": {n}, "text": "{_WORDS[n % 5000]}", "score": 0.5}}\n' for n in range(LINES)]
    (folder / "clean.jsonl").write_text("".join(lines))
    lines[LINES * 2 // 3] = "{\n"
    (folder / "bad.jsonl").write_text("".join(lines))
    rounds = [
        {n: _seconds(recordgate.validate, folder / f"{n}.jsonl", jobs=1) for n in ("clean", "bad")}
        for _ in range(ROUNDS)
    ]
    return ratio(rounds, "bad", "clean")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=0.2)
    parser.add_argument("--folder", type=Path, default=Path("build/bench/tables"))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    rows = [
        ["`validate` over pyarrow", "In Python", "As commands", "MB, and at ten times the data"]
    ]
    for format in READERS:
        for name, make in ("chat", _chat), ("40 columns", _columns):
            path, peaks = arguments.folder / f"data.{format}", []
            for times in 10, 1:
                _write(path, make, times * arguments.gigabytes * 1e9)
                peaks.append(timing.run(timing.recordgate("validate", path, "--jobs", 1)).megabytes)
            rounds = _rounds(path)
            ratios = ratio(rounds, "function", "read"), ratio(rounds, "command", "process")
            rows.append([f"{format}, {name}", *ratios, f"{peaks[1]:.0f}, {peaks[0]:.0f}"])
    timing.table(f"JSON Lines and Arrow, on {arguments.gigabytes:g} GB of JSON", rows)
    print(f"One bad line in a million, over none: {_one_bad_line(arguments.folder)}")


if __name__ == "__main__":
    main()
