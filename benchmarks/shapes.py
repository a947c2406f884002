"""Datasets of other shapes than the two tuned ones. Each is written when it is first asked for."""

import json
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from recordgate import _native
from tests.support.records import example

Row = dict[str, Any]
_KINDS = {"f": "FLOAT", "i": "INT64", "w": "BYTES", "k": "BYTES"}  # By a name's first letter.


def table(count: int, *, ordered: bool = False) -> pa.Table:
    """A unique key, 15 floats, 15 integers and 10 words. In an `ordered` row, floats ascend."""
    random = np.random.default_rng(0)
    floats = random.normal(0, 3, (count, 15)).astype(np.float32)
    floats = np.sort(floats) if ordered else floats
    columns: Row = {"key": [f"k{n:09}" for n in range(count)]}
    columns |= {f"f{n}": floats[:, n] for n in range(15)}
    columns |= {f"i{n}": random.integers(0, 10 ** (1 + n % 5), count) for n in range(15)}
    words = np.array([f"word{n}" for n in range(200)])
    return pa.table(columns | {f"w{n}": random.choice(words, count).tolist() for n in range(10)})


def with_column(data: pa.Table, name: str, change: Callable[[Any], Any]) -> pa.Table:
    values = pa.array(change(data[name].to_numpy().copy()))
    return data.set_column(data.column_names.index(name), name, values)


def shuffled(data: pa.Table) -> pa.Table:
    return data.take(np.random.default_rng(1).permutation(len(data)))


def sparse(count: int) -> Iterator[Row]:
    """2,000 optional features of one short string, 30 in a record."""
    random = np.random.default_rng(0)
    for _ in range(count):
        yield {f"w{n}": b"v%d" % (n % 7) for n in random.choice(2000, 30, replace=False)}


def wide(count: int) -> pa.Table:
    """2,000 float columns, of which 98.5% is null."""
    random = np.random.default_rng(0)
    masks = (random.random(count) > 0.015 for _ in range(2000))
    columns = (pa.array(random.random(count, np.float32), mask=mask) for mask in masks)
    return pa.table({f"f{n}": column for n, column in enumerate(columns)})


def tokens(count: int) -> Iterator[Row]:
    random = np.random.default_rng(0)
    return ({"ids": random.zipf(1.2, 2048) % 50_000} for _ in range(count))


def episodes(count: int) -> Iterator[Row]:
    """About 100 steps, each of 30 floats and an instruction."""
    random = np.random.default_rng(0)
    for steps in random.integers(80, 120, count).tolist():
        first = np.arange(steps) == 0
        yield {
            "steps/is_first": first.astype(int),
            "steps/is_last": first[::-1].astype(int),
            "steps/observation/state": random.random(22 * steps),
            "steps/action": random.random(7 * steps),
            "steps/reward": random.random(steps),
            "steps/instruction": [b"put the red block in the bowl"] * steps,
        }


def samples(count: int) -> Iterator[Row]:
    random = np.random.default_rng(0)
    for n in range(count):
        yield {"cls": b"%d" % (n % 10), "txt": b"a photo of item %d" % n, "bin": random.bytes(1000)}


def contract(names: Iterable[str], more: str = "length: 1") -> str:
    return "".join(f'feature {{ name: "{n}" kind: {_KINDS[n[0]]} {more} }}\n' for n in names)


def write(path: Path, rows: Any) -> None:
    """In the format that the name says. `rows` is a table, or dicts."""
    if path.suffix == ".parquet":
        pq.write_table(rows, path, row_group_size=100_000)
        return
    rows = rows.to_pylist() if isinstance(rows, pa.Table) else rows
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".tar":
        with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:
            for number, row in enumerate(rows):
                for ending, data in row.items():
                    info = tarfile.TarInfo(f"{number:09}.{ending}")
                    info.size = len(data)
                    archive.addfile(info, BytesIO(data))
    else:
        plain = ({k: v.tolist() if hasattr(v, "tolist") else v for k, v in r.items()} for r in rows)
        data = _native.frame("tfrecord", list(map(example, plain)))
        path.write_bytes(zlib.compress(data, wbits=31) if path.suffix == ".gz" else data)
