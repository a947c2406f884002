"""Runs the daily gate on each day of a made-up year with 30 faults, and TFDV beside it.

The executors of RecordDrift, RecordGate and passed_spans are called with no orchestrator. When a
good day is stopped, it is run again with a reason, which is then left in place as people do.
"""

import argparse
import gc
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tensorflow_data_validation as tfdv
from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory
from tfx.types.standard_artifacts import ExampleStatistics

import recordgate
from benchmarks import trips
from benchmarks.drift import tfdv_distances
from benchmarks.timing import table
from recordgate.components import digests, history
from recordgate.components.examples import splits_of
from tests.components import running
from tests.support.records import save

WEEK = 7


class Day(NamedTuple):
    number: int
    fault: str | None
    errors: list[str]  # Empty unless the gate stopped it.
    distance: float  # TFDV's largest, from the last good day.


class Pipeline:
    def __init__(self, folder: Path) -> None:
        self.folder, self.reason, self.trained = folder, "", set[int]()
        self.contract = save(folder / "contract.pbtxt", trips.CONTRACT)

    def run(self, number: int, batch: Any, *, is_good: bool) -> list[str]:
        """Gives the errors for which the gate first stopped the span."""
        (split := self.folder / f"span-{number}/Split-train").mkdir(parents=True)
        pq.write_table(batch, split / "data.parquet")
        examples = [running.artifact(split.parent, number=number, payload_format="FORMAT_PARQUET")]
        settings = {"baseline_uri": str(self.folder / "baseline"), "spans": WEEK}
        statistics = [self.describe(examples, split, number)]
        report = running.drift(self.folder, settings, current_statistics=statistics)
        try:
            self.train(examples, settings, report)
        except recordgate.RecordgateError:
            if is_good:
                self.reason = f"day {number} is as it should be"
                self.train(examples, settings, report)
            errors = (f for f in running.opened(report).findings if f.severity == "error")
            return [" ".join(filter(None, [f.code, f.feature, f.slice])) for f in errors]
        return []

    def describe(self, examples: list[Any], split: Path, number: int) -> Any:
        """What RecordStatistics gives, without the start-up of a Beam pipeline."""
        statistics = ExampleStatistics()
        statistics.uri, statistics.span = str(self.folder / "statistics"), number
        found = recordgate.statistics(split, self.contract)
        save(Path(statistics.uri, "statistics.json"), found.to_json())
        digests.record_checked(statistics, examples, splits_of(examples))
        return statistics

    def train(self, examples: list[Any], settings: dict[str, Any], report: Any) -> None:
        checked = running.gate(examples, settings | {"accept": self.reason}, drift=[report])
        self.trained |= {int(history.key_of(e)) for e in running.window(checked, WEEK)}


def simulate(pipeline: Pipeline, count: int, seed: int) -> list[Day]:
    ordinary = [n for n in range(WEEK, 365) if not trips.holiday(n)]
    chosen = np.random.default_rng(seed).choice(ordinary, len(trips.FAULTS), replace=False)
    faults, days = dict(zip(chosen.tolist(), trips.FAULTS, strict=True)), []
    last_good, last_statistics = {}, None
    for number in range(count):
        columns, fault = trips.day(number, seed), faults.get(number)
        if fault:
            columns = change(columns) if (change := trips.FAULTS[fault]) else last_good
        batch = trips.to_arrow(columns)
        errors = pipeline.run(number + 1, pa.Table.from_batches([batch]), is_good=not fault)
        # The id and the time move every day, and so a user would give them no threshold.
        compared = [name for name in columns if name not in ("key", "ts")]
        statistics = generate_statistics_in_memory(
            batch, tfdv.StatsOptions(feature_allowlist=compared)
        )
        distances = tfdv_distances(last_statistics or statistics, statistics)
        days.append(Day(number + 1, fault, errors, max(distances.values())))
        if not fault:
            last_good, last_statistics = columns, statistics
    return days


def _counts(name: str, days: Sequence[Day], stopped: Sequence[Day]) -> list[str]:
    def kind(day: Day) -> int:
        return 0 if day.fault else 2 if trips.holiday(day.number - 1) else 1

    kinds, of_stopped = [list(map(kind, some)) for some in (days, stopped)]
    return [name, *(f"{of_stopped.count(n)} of {kinds.count(n)}" for n in range(3))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365, help="stop after so many")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    gc.freeze()  # Or half the time goes to walking TensorFlow's objects.
    gc.set_threshold(100_000)
    with tempfile.TemporaryDirectory() as scratch:
        pipeline = Pipeline(Path(scratch))
        days = simulate(pipeline, arguments.days, arguments.seed)
    rows = [
        [
            str(d.number),
            d.fault or "none",
            ", ".join(d.errors[:3]) or "nothing",
            f"{d.distance:.2f}",
        ]
        for d in days
        if d.fault or d.errors
    ]
    table("Faults and stops", [["Day", "Fault", "recordgate finds", "TFDV's distance"], *rows])
    best = min(
        (day.distance for day in days),
        key=lambda limit: sum((day.distance > limit) != bool(day.fault) for day in days),
    )
    rows = [
        ["Days stopped by", "With a fault", "Ordinary", "Holidays"],
        _counts("recordgate", days, [day for day in days if day.errors]),
        _counts(f"TFDV, above {best:.3f}", days, [day for day in days if day.distance > best]),
    ]
    table("The year", rows)
    leaked = [day.number for day in days if day.fault and day.number in pipeline.trained]
    print(f"\nSpans that reached the trainer: {len(pipeline.trained)}, {len(leaked)} with a fault.")


if __name__ == "__main__":
    main()
