"""What `drift` and TFDV make of good and bad days, as Markdown tables."""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import recordgate
from benchmarks.timing import table
from recordgate.protos.example_pb2 import Example
from tests.support.days import FAULTS, RECORDS, day, to_records, with_fault
from tests.support.places import DATA
from tests.support.records import payloads, save, write

CALENDAR = 'drift { features: ["trip_start_day", "trip_start_month"] ignore: true }'
SLICE = "payment_type"
PERIODS: dict[str, Callable[[datetime], object]] = {
    "year": lambda time: time.year,
    "quarter": lambda time: (time.year, (time.month - 1) // 3),
    "month": lambda time: (time.year, time.month),
    "weekday": lambda time: time.weekday(),
}


def tfdv_statistics(path: Path) -> Any:
    import tensorflow_data_validation as tfdv
    from apache_beam.options.pipeline_options import PipelineOptions

    options = PipelineOptions(["--runner=FnApiRunner"])
    return tfdv.generate_statistics_from_tfrecord(str(path), pipeline_options=options)


def tfdv_distances(before: Any, after: Any) -> dict[str, float]:
    """Jensen-Shannon divergence for numbers, and L-infinity for strings."""
    import tensorflow_data_validation as tfdv

    schema = tfdv.infer_schema(before)
    for feature in schema.feature:
        comparator = feature.drift_comparator
        is_text = feature.type == 1
        (
            comparator.infinity_norm if is_text else comparator.jensen_shannon_divergence
        ).threshold = 0
    found = tfdv.validate_statistics(after, schema, previous_statistics=before).drift_skew_info
    return {info.path.step[0]: info.drift_measurements[0].value for info in found}


def faults(folder: Path) -> None:
    first = write(folder / "first", to_records(day(0)))
    theirs = tfdv_statistics(first)
    days = {"a good day": ("ts", day(1))}
    days |= {name: (FAULTS[name][0], with_fault(day(1), name)) for name in FAULTS}
    days["a day of 1% size"] = "fare", day(1, RECORDS // 100)
    rows = [["The second day has", "recordgate finds", "TFDV's distance"]]
    for name, (feature, columns) in days.items():
        second = write(folder / "second", to_records(columns))
        found = [f"`{f.code} {f.feature or ''}`" for f in recordgate.drift(first, second).findings]
        distance = tfdv_distances(theirs, tfdv_statistics(second)).get(feature, 0)
        rows.append([name, ", ".join(found) or "nothing", f"{distance:.2f} in `{feature}`"])
    table("Faults", rows)


def halvings(folder: Path, records: list[bytes]) -> None:
    rng, rows = random.Random(0), [["Records", "Halvings that pass, of 100", f"By `{SLICE}` too"]]
    for size in 200, 2000, 10_000:
        passed = sliced = 0
        for _ in range(100):
            chosen = rng.sample(records, size)
            halves = write(folder / "a", chosen[::2]), write(folder / "b", chosen[1::2])
            passed += recordgate.drift(*halves).passed
            sliced += recordgate.drift(*halves, slice=SLICE).passed
        rows.append([f"{size:,}", str(passed), str(sliced)])
    table("Taxi trips", rows)


def periods(folder: Path, records: list[bytes]) -> None:
    def start(record: bytes) -> datetime:
        stamp = Example.FromString(record).features.feature["trip_start_timestamp"]
        return datetime.fromtimestamp(stamp.int64_list.value[0], UTC)

    def failures(parts: Sequence[Any], contract: Path | None) -> list[set[str]]:
        reports = (recordgate.drift(a, b, contract) for a, b in pairwise(parts))
        return [{f.feature or f.code for f in report.findings} for report in reports]

    rows = [["Each against the one before", "Features that drift", "Fail with the contract"]]
    for name, period_of in PERIODS.items():
        by_period: dict[Any, list[bytes]] = defaultdict(list)
        for record in records:
            by_period[period_of(start(record))].append(record)
        parts = [
            recordgate.statistics(write(folder / "p", by_period[p])) for p in sorted(by_period)
        ]
        counts = Counter(feature for found in failures(parts, None) for feature in sorted(found))
        left = sum(map(bool, failures(parts, save(folder / "contract", CALENDAR))))
        drifting = ", ".join(f"`{feature}` {count}" for feature, count in counts.most_common())
        rows.append([f"{len(parts) - 1} {name}s", drifting or "none", str(left)])
    table("Taxi trips, cut by time", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--taxi", type=Path, default=DATA / "tfrecord/tfx/taxi")
    taxi = parser.parse_args().taxi
    with tempfile.TemporaryDirectory() as scratch:
        faults(Path(scratch))
        if records := [p for shard in sorted(taxi.glob("Split-*/*")) for p in payloads(shard)]:
            halvings(Path(scratch), records)
            periods(Path(scratch), records)


if __name__ == "__main__":
    main()
