"""Times `recordgate graph verify` on a random graph, and measures its peak memory."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.timing import recordgate, run, table
from tests.graphs.writing import Dataset

# The number of partitions and the original's format, with the values of `--jobs`.
RUNS = {(4, "numpy"): (2, 64), (1, "parquet"): (2,)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=10_000_000)
    edges = parser.parse_args().edges
    rows = [["Partitions", "Original", "Files", "`--jobs`", "Time", "Peak memory"]]
    for (parts, form), threads in RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            root = Dataset(
                nodes={"_N": edges // 10},
                edges={"_N:_E:_N": edges},
                parts=parts,
                formats=("coo", "csr", "csc"),
                width=64,
            ).write(Path(folder), form)
            size = sum(path.stat().st_size for path in root.rglob("*") if path.is_file())
            for jobs in threads:
                seconds, megabytes = run(
                    recordgate(
                        *("graph", "verify", root / "partitions/g.json", "--jobs", jobs),
                        *("--original", root / "original", "--assignments", root / "assignments"),
                        *("--formats", "coo,csr,csc"),
                    )
                )
                measured = f"{seconds:.0f} s", f"{megabytes:.0f} MB"
                rows.append([str(parts), form, f"{size / 1e9:.2f} GB", str(jobs), *measured])
    table(f"A graph of {edges:,} edges", rows)


if __name__ == "__main__":
    main()
