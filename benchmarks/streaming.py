"""CheckRecords beside a DoFn that parses each Example and compares its keys."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from benchmarks.datasets import TABULAR, write
from benchmarks.speed import ratio
from benchmarks.timing import medians, table
from recordgate import load_contract
from recordgate.beam import CheckRecords
from recordgate.protos.example_pb2 import Example
from tests.support.records import payloads

REPEATS, ROUNDS = 100, 7


class Empty(beam.DoFn):
    def process(self, record: bytes) -> Iterator[bytes]:
        yield record


class ComparesKeys(beam.DoFn):
    def __init__(self, keys: set[str]) -> None:
        self._keys = keys

    def process(self, record: bytes) -> Iterator[bytes]:
        if set(Example.FromString(record).features.feature) == self._keys:
            yield record


def _records(path: Path) -> list[bytes]:
    return payloads(path) * REPEATS


def _seconds(shard: Path, step: beam.PTransform) -> float:
    start = time.perf_counter()
    with beam.Pipeline(options=PipelineOptions(["--runner=FnApiRunner"])) as pipeline:
        _ = pipeline | beam.Create([shard]) | beam.FlatMap(_records) | step
    return time.perf_counter() - start


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = write(TABULAR, Path(scratch), 7e7)
        shard, contract = min(folder.glob("data-*")), load_contract(folder / "contract.pbtxt")
        count, rounds = len(_records(shard)), []
        for _ in range(ROUNDS):
            empty = _seconds(shard, beam.ParDo(Empty()))
            keys = _seconds(shard, beam.ParDo(ComparesKeys(contract.keys)))
            ours = _seconds(shard, CheckRecords(contract))
            rounds.append({"keys": keys - empty, "ours": ours - empty})
    each = [f"{seconds / count * 1e6:.1f}" for seconds in medians(rounds).values()]
    table(
        f"Microseconds a record, less an empty DoFn's, over {count:,} tabular records",
        [
            ["`Example.FromString` and keys", "`CheckRecords`", "Ratio"],
            [*each, ratio(rounds, "keys", "ours")],
        ],
    )


if __name__ == "__main__":
    main()
