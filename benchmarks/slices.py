"""The time and memory that slices add to `stats`, on one thread."""

import argparse
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.datasets import TABULAR_IN_CITIES, write
from benchmarks.timing import recordgate, run, table


def floats(folder: Path, records: int) -> Path:
    """The worst case for numbers: 100 slices of 40 features in which no value repeats."""
    if not (path := folder / f"floats-{records}.parquet").exists():
        rng = np.random.default_rng(0)
        columns = {f"x{n}": rng.normal(size=records).astype("f4") for n in range(40)}
        pq.write_table(pa.table(columns | {"city": rng.integers(0, 100, records)}), path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2, help="raw size of the tabular data")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    folder, size = arguments.folder, arguments.gigabytes * 1e9
    datasets = {
        "Tabular, 50 slices": write(TABULAR_IN_CITIES, folder, size),
        "Floats, 100 slices": floats(folder, int(size / 2000)),
        "A quarter of those": floats(folder, int(size / 8000)),
    }
    rows = [["Data", "stats over validate", "Sliced over stats", "MB of stats", "MB, sliced"]]
    for name, data in datasets.items():
        commands = ["validate", data], ["stats", data], ["stats", data, "--slice", "city"]
        rounds = [
            [run(recordgate(*command, "--jobs", 1)) for command in commands]
            for _ in range(arguments.rounds)
        ]
        ratios = (median(r[n + 1].seconds / r[n].seconds for r in rounds) for n in range(2))
        memory = (f"{one.megabytes:.0f}" for one in rounds[0][1:])
        rows.append([name, *(f"{ratio:.2f}" for ratio in ratios), *memory])
    table("Slices", rows)


if __name__ == "__main__":
    main()
