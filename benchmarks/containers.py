"""`validate` beside each format's own reader, on one thread of one process."""

import argparse
import os
import tarfile
import time
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tensorflow as tf
from array_record.python.array_record_module import ArrayRecordReader, ArrayRecordWriter
from webdataset import tariterators

import recordgate
from benchmarks import timing
from benchmarks.datasets import PERCEPTION, TABULAR, Kind
from benchmarks.speed import ratio
from recordgate import _native
from recordgate.protos.example_pb2 import Example
from tests.support.containers import example_descriptors

ROUNDS = 5
Pieces = Iterator[list[bytes]]


def _features(record: bytes) -> dict[str, Any]:
    features: Any = _native.decode("example", record)
    return {name: values if values[1:] else values[0] for name, _, [(_, values)], *_ in features}


def _write_messages(path: Path, pieces: Pieces) -> None:
    with open(path, "wb") as file:
        file.writelines(_native.frame("tfrecord", records) for records in pieces)


def _read_messages(path: Path) -> None:
    for record in tf.compat.v1.io.tf_record_iterator(str(path)):
        Example.FromString(record)


def _write_array_record(path: Path, pieces: Pieces) -> None:
    writer = ArrayRecordWriter(str(path), "group_size:1")  # As TFDS does.
    for records in pieces:
        for record in records:
            writer.write(record)
    writer.close()


def _read_array_record(path: Path) -> None:
    reader = ArrayRecordReader(str(path), "readahead_buffer_size:0,max_parallelism:0")
    total = reader.num_records()
    step = max(1, total * (1 << 20) // os.path.getsize(path))
    for start in range(0, total, step):
        reader.read(start, min(start + step, total))


def _write_parquet(path: Path, pieces: Pieces) -> None:
    """Every row group has the same rows, since a row in Python is slow to make."""
    table = pa.Table.from_pylist(list(map(_features, next(pieces))))
    with pq.ParquetWriter(path, table.schema) as writer:
        for _ in range(1 + sum(1 for _ in pieces)):
            writer.write_table(table)


def _read_parquet(path: Path) -> None:
    for _ in pq.ParquetFile(path).iter_batches(use_threads=False):
        pass


def _write_tar(path: Path, pieces: Pieces) -> None:
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:
        for number, record in enumerate(record for records in pieces for record in records):
            for ending, data in ("cls", b"7"), ("pb", record):
                info = tarfile.TarInfo(f"{number:09}.{ending}")
                info.size = len(data)
                archive.addfile(info, BytesIO(data))


def _read_tar(path: Path) -> None:
    with open(path, "rb") as file:
        files = tariterators.tar_file_expander([{"url": "", "stream": file}])
        for _ in tariterators.group_by_keys(files):
            pass


# The name, the file's, its writer and reader, and the share of the size that tabular data gets.
CONTAINERS = [
    (
        "Protobuf, against TensorFlow's iterator and `FromString`",
        "a.tfrecord",
        _write_messages,
        _read_messages,
        1,
    ),
    (
        "ArrayRecord, against its reader",
        "a.array_record",
        _write_array_record,
        _read_array_record,
        1,
    ),
    ("Parquet, against pyarrow's `iter_batches`", "a.parquet", _write_parquet, _read_parquet, 1),
    ("WebDataset, against its iterators", "a.tar", _write_tar, _read_tar, 0.1),
]


def _written(kind: Kind, path: Path, size: float, write: Callable[[Path, Pieces], None]) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        parts = np.array_split(np.arange(kind.count_for(size)), max(1, round(size / 4e7)))
        write(path.with_name("partial"), map(kind.records, parts))
        path.with_name("partial").rename(path)
    return path


def _seconds(work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=0.4)
    parser.add_argument("--folder", type=Path, default=Path("build/bench/containers"))
    arguments = parser.parse_args()
    speed = [["`validate --keys-only` over the reader", "Perception", "Tabular"]]
    memory = [["MB, for a shard and for ten such shards", "Perception", "Tabular"]]
    for title, name, write, read, share in CONTAINERS:
        flags = example_descriptors(arguments.folder / "types") if name == "a.tfrecord" else {}
        words = [word for flag, value in flags.items() for word in (f"--{flag}", value)]
        speed.append([title])
        memory.append([title.partition(",")[0]])
        for kind, size in (PERCEPTION, 1), (TABULAR, share):
            size *= arguments.gigabytes * 1e9
            path = _written(kind, arguments.folder / f"{kind.name}-{size:g}" / name, size, write)
            rounds = [
                {
                    "own": _seconds(read, path),
                    "ours": _seconds(recordgate.validate, path, jobs=1, keys_only=True, **flags),
                }
                for _ in range(ROUNDS + 1)
            ]
            speed[-1].append(ratio(rounds[1:], "ours", "own"))
            many = path.parent / f"ten-{path.suffix[1:]}"
            many.mkdir(exist_ok=True)
            for link in (
                many / f"{n}{name}" for n in range(10) if not (many / f"{n}{name}").exists()
            ):
                os.link(path, link)
            runs = (
                timing.recordgate("validate", data, "--keys-only", "--jobs", 1, *words)
                for data in (path, many)
            )
            memory[-1].append(", ".join(f"{timing.run(run).megabytes:.0f}" for run in runs))
    timing.table(f"Other containers, on {arguments.gigabytes:g} GB", speed)
    timing.table("Peak memory", memory)


if __name__ == "__main__":
    main()
