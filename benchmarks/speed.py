"""recordgate beside the floor and its peers, as Markdown tables."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.datasets import (
    PERCEPTION,
    SHARDS,
    TABULAR,
    TEN_CHECKS,
    Kind,
    without_contract,
    write,
)
from benchmarks.timing import Times, floor, medians, recordgate, run, table

KINDS = PERCEPTION, TABULAR
# A row's name, and which time is divided by which.
RATIOS = [
    ("validate over the floor", "validate", "floor"),
    ("diff by position over the floor of both", "position", "floor of both"),
    ("diff by id, shuffled, over the floor of both", "id", "floor of shuffled"),
    ("the same with one feature changed in every record, over it", "changed", "id"),
    ("validate of uncompressed shards over a plain read", "plain", "plain read"),
    ("speed-up of `--jobs 2` on one gzip shard", "one gzip", "one gzip on 2"),
    ("speed-up of `--jobs 2` on one plain shard", "one plain", "one plain on 2"),
    ("cached, 1 shard of 100 changed, over a full run", "cached's work", "full's work"),
    ("the same with an id", "cached id's work", "full id's work"),
    ("speed-up of validate with `--jobs 2`", "validate", "validate on 2"),
    ("speed-up of diff by id with `--jobs 2`", "id", "id on 2"),
    ("speed-up of the floor on 2 threads", "floor", "floor on 2"),
    ("validate on Beam, less its start-up, over local", "Beam's work", "validate"),
    ("validate that decodes every image, over the floor", "images", "floor"),
    ("validate with ten arithmetic checks, over validate", "checks", "validate"),
    ("validate with no contract, over validate", "defaults", "validate"),
    ("the same on two splits, which adds the search for leaks", "leaks", "validate"),
    ("stats over validate", "stats", "validate"),
]


def measure(kind: Kind, folder: Path, size: float, rounds: int) -> list[Times]:
    control, shuffled, changed, plain = (
        write(kind, folder, size, v) for v in ("control", "shuffled", "changed", "plain")
    )
    tiny = write(kind, folder, 1e5)
    (images := folder / "images.pbtxt").write_text(kind.contract(images=True))
    one = "--jobs", 1
    commands = {
        "floor on 2": floor(control, threads=2),
        "floor": floor(control),
        "validate": recordgate("validate", control, *one),
        "stats": recordgate("stats", control, *one),
        "validate on 2": recordgate("validate", control, "--jobs", 2),
        "floor of both": floor(control, control),
        "position": recordgate("diff", control, control, *one),
        "floor of shuffled": floor(control, shuffled),
        "id": recordgate("diff", control, shuffled, "--id", "key", *one),
        "changed": recordgate("diff", control, changed, "--id", "key", *one),
        "id on 2": recordgate("diff", control, shuffled, "--id", "key", "--jobs", 2),
        "Beam": recordgate("validate", control, "--runner", "DirectRunner"),
        "Beam's start-up": recordgate("validate", tiny, "--runner", "DirectRunner"),
        "plain read": floor(plain),
        "plain": recordgate("validate", plain, *one),
    }
    if kind is PERCEPTION:
        commands["images"] = recordgate("validate", control, "--contract", images, *one)
    else:
        (checks := folder / "checks.pbtxt").write_text(kind.contract() + TEN_CHECKS)
        commands["checks"] = recordgate("validate", control, "--contract", checks, *one)
        bare = without_contract(control)
        commands["defaults"] = recordgate("validate", bare, *one)
        splits = "--split", "val=data-0000[0-3]*", "--split", "train=*"
        commands["leaks"] = recordgate("validate", bare, *splits, *one)
        for name, variant in ("one gzip", "control"), ("one plain", "plain"):
            shard = write(kind, folder, size, variant, shards=1)
            commands[name] = recordgate("validate", shard, *one)
            commands[f"{name} on 2"] = recordgate("validate", shard, "--jobs", 2)
    measured = []
    for _ in range(rounds):
        times = {name: run(c, int(name == "changed")).seconds for name, c in commands.items()}
        times["Beam's work"] = times["Beam"] - times["Beam's start-up"]
        measured.append(times | (cached(kind, folder, size) if kind is TABULAR else {}))
    return measured


def cached(kind: Kind, folder: Path, size: float) -> Times:
    """The times are less that of the same command on a tiny dataset."""
    data, tiny = write(kind, folder, size, shards=100), write(kind, folder, 1e3, shards=1)
    times = {}
    for name, id in ("", ""), (" id", 'id: "key"\n'):
        (contract := folder / "cached.pbtxt").write_text(id + kind.contract())
        for title, flags in ("full", []), ("cached", ["--cache", str(folder / "cache")]):
            whole, start_up = (
                recordgate("validate", dataset, "--contract", contract, "--jobs", 1, *flags)
                for dataset in (data, tiny)
            )
            if flags:
                run(whole)
                min(data.glob("data-*")).touch()
            # The start-up is short, so the least of three is the steadier figure.
            seconds = run(whole).seconds - min(run(start_up).seconds for _ in range(3))
            times[f"{title}{name}'s work"] = seconds
    return times


def ratio(rounds: list[Times], over: str, under: str) -> str:
    """The median over the rounds, and their range."""
    if over not in rounds[0]:
        return ""
    ratios = [times[over] / times[under] for times in rounds]
    return f"**{median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"


def peers(kind: Kind, folder: Path, size: float) -> dict[str, float]:
    control = write(kind, folder, size)
    command = [
        sys.executable,
        "-m",
        "benchmarks.peers",
        min(control.glob("data-*")),
        control / "contract.pbtxt",
    ]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()  # type: ignore[arg-type]
    return {
        name: float(seconds) * SHARDS
        for name, _, seconds in (line.rpartition(" | ") for line in lines)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2, help="raw size of each dataset")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    folder, size = arguments.folder, arguments.gigabytes * 1e9
    measured = [measure(kind, folder, size, arguments.rounds) for kind in KINDS]
    times = list(map(medians, measured))

    rows = [["Ratio", "Perception", "Tabular"]]
    rows += [[title, *(ratio(own, *names) for own in measured)] for title, *names in RATIOS]
    table(f"Ratios, on {arguments.gigabytes:g} GB and {os.cpu_count()} cores", rows)
    rows = [[name, *(f"{t[name]:.2f}" if name in t else "" for t in times)] for name in times[0]]
    table("Median seconds", [["Run", "Perception", "Tabular"], *rows])
    if not arguments.no_peers:
        others = [peers(kind, folder, size) for kind in KINDS]
        rows = [[name, *(f"{t[name]:.1f}" for t in others)] for name in others[0]]
        table(
            f"Peers: seconds on one shard, times {SHARDS}",
            [["Tool", "Checks", "Perception", "Tabular"], *rows],
        )


if __name__ == "__main__":
    main()
