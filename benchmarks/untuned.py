"""Jobs on inputs of many shapes, each over a baseline, in CPU seconds of one process.

A job's start-up, such as reading its contract, is the time that it takes on 1,000 records.
"""

import argparse
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
from numpy.typing import NDArray

import recordgate
from benchmarks import shapes, timing
from recordgate.protos.example_pb2 import Example
from tests.support import cli
from tests.support.records import payloads

Work = Callable[[], object]
_COLUMNS = shapes.table(1).column_names
_PLAIN = shapes.contract(_COLUMNS)


class Comparison(NamedTuple):
    title: str
    baseline: str
    ours: Work
    theirs: Work
    overhead: Work | None = None  # What `ours` does besides, such as reading for a pipeline.


class Inputs:
    def __init__(self, folder: Path, scale: float) -> None:
        self._folder, self._scale = folder / f"untuned-{scale:g}", scale

    def data(self, name: str, rows: Callable[[int], Any], count: int = 100_000) -> Path:
        if not (path := self._folder / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial_file = path.with_name(f".{path.name}")
            shapes.write(partial_file, rows(max(1000, int(count * self._scale))))
            partial_file.rename(path)
        return path

    def text(self, name: str, text: str) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        (path := self._folder / name).write_text(text)
        return path

    def output(self, name: str) -> Path:
        shutil.rmtree(folder := self._folder / "out", ignore_errors=True)
        folder.mkdir()
        return folder / name

    @property
    def table(self) -> Path:
        return self.data("table.tfrecord.gz", shapes.table)

    @property
    def parquet(self) -> Path:
        return self.data("table.parquet", shapes.table, 500_000)

    @property
    def plain(self) -> Path:
        return self.text("plain.pbtxt", _PLAIN)


def command(*words: object, status: int = 0) -> None:
    threads = () if words[0] in ("show", "convert") else ("--jobs", 1)
    result = cli.run(*words, *threads)
    assert result.returncode == status, result.stdout + result.stderr


def validating(data: Path, contract: object, *more: object, status: int = 0) -> Work:
    return partial(command, "validate", data, "--contract", contract, *more, status=status)


def checks(inputs: Inputs) -> Iterator[Comparison]:
    sparse = inputs.data("sparse.tfrecord.gz", shapes.sparse)
    rules = shapes.contract((f"w{n}" for n in range(2000)), "length: 1 optional: true")
    each = inputs.text("each.pbtxt", rules + 'check { name: "c" each: "*" expr: "size(it) > 0" }')
    plain = validating(sparse, inputs.text("sparse.pbtxt", rules))
    yield Comparison(
        "A check of each of 2,000 sparse features", "plain", validating(sparse, each), plain
    )
    if not (inferred := sparse.with_name("inferred.pbtxt")).exists():
        command("infer", sparse, "-o", inferred)
    keys_only = partial(command, "validate", sparse, "--keys-only")
    yield Comparison(
        "Their inferred contract", "`--keys-only`", validating(sparse, inferred), keys_only
    )

    tokens = inputs.data("tokens.tfrecord", shapes.tokens, 10_000)
    rules = shapes.contract(["ids"], "length: 2048")
    varied = inputs.text("varied.pbtxt", rules + 'check { name: "c" expr: "distinct(ids) > 100" }')
    plain = validating(tokens, inputs.text("tokens.pbtxt", rules))
    yield Comparison("`distinct` of 2,048 tokens", "plain", validating(tokens, varied), plain)

    episodes = inputs.data("episodes.tfrecord", shapes.episodes, 10_000)
    rules = 'allow_unexpected: true feature { name: "steps/action" kind: FLOAT min_length: 1 }'
    plain = validating(episodes, inputs.text("episodes.pbtxt", rules))
    yield Comparison(
        "`preset:rlds`, no images", "plain", validating(episodes, "preset:rlds"), plain
    )


def in_python(inputs: Inputs) -> Iterator[Comparison]:
    contract, records = recordgate.load_contract(inputs.plain), payloads(inputs.table)[:5000]
    keys = set(contract.keys)
    yield Comparison(
        "`check_records`, one record a call",
        "`Example.FromString` and its keys",
        lambda: [list(recordgate.check_records([record], contract)) for record in records],
        lambda: [set(Example.FromString(record).features.feature) == keys for record in records],
    )
    yield Comparison(
        "A Python check of one value",
        "reading, and `Example.FromString`",
        lambda: recordgate.validate(inputs.table, contract, checks=_is_small, jobs=1),
        lambda: [Example.FromString(record) and None for record in payloads(inputs.table)],
    )


def _is_small(record: Any) -> Any:
    return record["f0"][0] < 1000


def commands(inputs: Inputs) -> Iterator[Comparison]:
    for split, count in ("train", 80_000), ("val", 20_000):
        rows = partial(_ordered, split)
        splits = inputs.data(f"ordered/{split}/a.tfrecord.gz", rows, count).parent.parent
    yield Comparison(
        "`infer`",
        "`stats`",
        lambda: command("infer", splits, "-o", inputs.output("contract.pbtxt")),
        partial(command, "stats", splits),
    )
    broken = inputs.text("broken.pbtxt", _PLAIN.replace('"f0"', '"f0" min: 1000'))
    yield Comparison(
        "`--failures`, a fault in every record",
        "no `--failures`",
        lambda: validating(
            inputs.table, broken, "--failures", inputs.output("f.jsonl"), status=1
        )(),
        validating(inputs.table, broken, status=1),
    )
    scaled = inputs.data("scaled.tfrecord.gz", lambda n: _changed(n, lambda x: x * np.float32(2)))
    diff = partial(command, "diff", inputs.table, scaled, "--id", "key")
    yield Comparison(
        "`--write-expect`, one column rescaled",
        "`diff`",
        lambda: diff("--write-expect", inputs.output("expect.pbtxt")),
        partial(diff, status=1),
    )


def _ordered(split: str, count: int) -> pa.Table:
    whole = shapes.table(5 * count if split == "val" else count * 5 // 4, ordered=True)
    return whole.slice(len(whole) - count) if split == "val" else whole.slice(0, count)


def _changed(count: int, change: Callable[[Any], Any]) -> pa.Table:
    return shapes.shuffled(shapes.with_column(shapes.table(count), "f0", change))


def in_beam(inputs: Inputs) -> Iterator[Comparison]:
    import apache_beam as beam

    from recordgate.beam import ComputeStatistics, DiffRecords, ValidateRecords

    other = inputs.data("shuffled.tfrecord.gz", lambda count: shapes.shuffled(shapes.table(count)))

    def run(transform: Callable[[], Any] | None, *files: Path) -> None:
        with beam.Pipeline("FnApiRunner") as pipeline:
            read = [
                pipeline | f"{n}" >> beam.Create([file]) | f"Read{n}" >> beam.FlatMap(payloads)
                for n, file in enumerate(files)
            ]
            if transform:
                _ = (tuple(read) if read[1:] else read[0]) | transform()
            for n, records in enumerate([] if transform else read):
                _ = records | f"Count{n}" >> beam.combiners.Count.Globally()

    one, both = [inputs.table], [inputs.table, other]
    for name, make, files, local in [
        (
            "ValidateRecords",
            partial(ValidateRecords, inputs.plain),
            one,
            ("validate", "--contract", inputs.plain),
        ),
        ("ComputeStatistics", ComputeStatistics, one, ("stats",)),
        ("DiffRecords", partial(DiffRecords, id="key"), both, ("diff", "--id", "key")),
    ]:
        yield Comparison(
            f"`{name}` on a PCollection",
            f"`{local[0]}`",
            partial(run, make, *files),
            partial(command, *local, *files),
            partial(run, None, *files),
        )


def _read_parquet(path: Path) -> None:
    for _ in pq.ParquetFile(path).iter_batches(use_threads=False):
        pass


def _duckdb(query: str) -> None:
    import duckdb

    duckdb.connect(config={"threads": 1}).execute(query).fetchall()


def tables(inputs: Inputs) -> Iterator[Comparison]:
    table = inputs.parquet
    reader = partial(_read_parquet, table)
    yield Comparison("Plain, Parquet", "`iter_batches`", validating(table, inputs.plain), reader)
    wide = inputs.data("wide.parquet", shapes.wide, 50_000)
    rules = shapes.contract((f"f{n}" for n in range(2000)), "length: 1 optional: true")
    plain = validating(wide, inputs.text("wide.pbtxt", rules))
    yield Comparison(
        "Plain, 2,000 sparse columns", "`iter_batches`", plain, partial(_read_parquet, wide)
    )
    where = "f0 > 1 and i3 < 5000"
    yield Comparison(
        "`show --where --count`, Parquet",
        "DuckDB",
        partial(command, "show", table, "--where", where, "--count"),
        partial(_duckdb, f"select count(*) from '{table}' where {where}"),
    )
    slightly = partial(_changed, change=lambda x: x + (np.arange(len(x)) % 1000 == 0))
    changed = inputs.data("changed.parquet", slightly, 500_000)
    differ = " or ".join(f"a.{name} is distinct from b.{name}" for name in _COLUMNS)
    join = f"select count(*) from '{table}' a full join '{changed}' b using (key) where {differ}"
    yield Comparison(
        "`diff` by id, Parquet",
        "DuckDB's full join",
        partial(command, "diff", table, changed, "--id", "key", status=1),
        partial(_duckdb, join),
    )


def _vectors(count: int) -> pa.Table:
    values = pa.array(np.random.default_rng(0).random(32 * count, np.float32))
    vectors = pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32) * 32, values)
    return pa.table({"features": vectors, "label": np.arange(count) % 10})


def containers(inputs: Inputs) -> Iterator[Comparison]:
    vectors = inputs.data("vectors.parquet", _vectors, 200_000)
    converted = vectors.with_suffix(".tfrecord")
    convert = partial(command, "convert", vectors, converted, "--to", "tfrecord")
    rules = 'feature { name: "features" length: 32 } feature { name: "label" length: 1 }'
    plain = validating(converted, inputs.text("vectors.pbtxt", rules))
    yield Comparison("`convert`, Parquet to TFRecord", "plain, on the output", convert, plain)

    rules = "".join(f'feature {{ name: "{name}" length: 1 }}' for name in ("cls", "txt", "bin"))
    contract = inputs.text("samples.pbtxt", f"allow_unexpected: true {rules}")
    tar, framed = (inputs.data(f"samples.{end}", shapes.samples) for end in ("tar", "tfrecord"))
    yield Comparison(
        "Plain, a tar of small files",
        "the same in TFRecord",
        validating(tar, contract),
        validating(framed, contract),
    )
    lines = inputs.data("table.jsonl", shapes.table)
    one_thread = pyarrow.json.ReadOptions(use_threads=False)
    reader = partial(pyarrow.json.read_json, lines, one_thread)
    yield Comparison("Plain, JSON Lines", "`read_json`", validating(lines, inputs.plain), reader)


def repair_megabytes(inputs: Inputs) -> float:
    check = """check { name: "c" expr: "key != 'k000000007'" }"""
    rules = "--contract", inputs.text("one-bad.pbtxt", _PLAIN + check), "--jobs", 1
    command = timing.recordgate("repair", inputs.parquet, inputs.output("repaired"), *rules)
    return timing.run(command).megabytes


GROUPS = [checks, in_python, commands, in_beam, tables, containers]


def cpu_seconds(work: Work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def best_of_three(comparison: Comparison) -> NDArray[np.float64]:
    """Our seconds, and the baseline's."""
    rounds = [[cpu_seconds(work) if work else 0 for work in comparison[2:]] for _ in range(3)]
    ours, theirs, overhead = np.min(rounds, axis=0)
    return np.array([ours - overhead, theirs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the numbers of records")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"))
    arguments = parser.parse_args()
    inputs, tiny = (Inputs(arguments.folder.resolve(), scale) for scale in (arguments.scale, 0))
    rows = [["Job", "Over", "Seconds", "Ratio", "Less start-up"]]
    for group in GROUPS:
        for comparison, starting in zip(group(inputs), group(tiny), strict=True):
            whole = best_of_three(comparison)
            ratios = (f"{a / b:.1f}" for a, b in (whole, whole - best_of_three(starting)))
            rows.append([comparison.title, comparison.baseline, f"{whole[0]:.2f}", *ratios])
    timing.table("Inputs of other shapes", rows)
    print(f"\n`repair` of Parquet with one bad row: {repair_megabytes(inputs):.0f} MB")


if __name__ == "__main__":
    main()
