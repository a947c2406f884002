"""Columns that surely pass are not visited row by row, and that changes no result."""

import math
import random

import pyarrow as pa
import pytest

import recordgate
from tests.support import cli
from tests.support.containers import parquet
from tests.support.records import failing, save, write

TYPES = {"a": pa.float32(), "b": pa.float32(), "i": pa.int64(), "j": pa.int64(), "s": pa.string()}
RULES = ["", "length: 1", "length: 2", "min_length: 1", "optional: true", "kind: INT64"]
NUMBER_RULES = ["min: 0", "max: 9", "min: 1 max: 5"]
FLOAT_RULES = ["finite: true", "finite: false"]
WHOLE = [
    "allow_unexpected: true",
    "allow_unexpected: true defaults: true",
    'id: "i"',
    "unique_records: true",
    'feature { name: "gone" }',
    'check { name: "c" expr: "a <= b + 5" }',
    'check { name: "c" where: "j > 2" expr: "i != 3" }',
]


def random_rows(rng):
    """Most columns are sound throughout, and the others have a few odd values."""
    rows = [{} for _ in range(60)]
    for name, kind in TYPES.items():
        cast = {"float": float, "int64": int, "string": str}[str(kind)]
        odd = [None, cast(-1), cast(100), *[math.nan, math.inf] * (cast is float)]
        share = rng.choice([0, 0, 0.05])
        for row in rows:
            value = rng.choice(odd) if rng.random() < share else cast(rng.randint(1, 8))
            row.update({} if value is None else {name: value})
    return rows


def random_contract(rng):
    lines = []
    for name in TYPES:
        rules = RULES + NUMBER_RULES * (name != "s") + FLOAT_RULES * (name in "ab")
        if rng.random() < 0.9 or name != "s":
            lines.append(f'feature {{ name: "{name}" {rng.choice(rules)} }}')
    return "\n".join([*lines, rng.choice(WHOLE)])


@pytest.mark.parametrize("seed", range(4))
def test_a_table_has_the_findings_of_its_examples(tmp_path, seed):
    rng, codes = random.Random(seed), set()
    for _ in range(40):
        rows, contract = random_rows(rng), save(tmp_path / "c", random_contract(rng))
        table = pa.Table.from_pylist(rows, pa.schema(TYPES))
        files = write(tmp_path / "a.tfrecord", rows), parquet(tmp_path / "a.parquet", table)
        expected, found = (failing(recordgate.validate(file, contract)) for file in files)
        assert found == expected, contract.read_text()
        codes |= {code for code, _ in found}
    assert codes >= {"missing-feature", "wrong-kind", "wrong-length", "out-of-range", "non-finite"}


def test_a_wide_table_of_mostly_nulls_has_each_value_in_its_row(tmp_path):
    rng = random.Random(0)
    rows = [{f"f{n}": float(row) for n in rng.sample(range(300), 3)} for row in range(700)]
    schema = pa.schema({f"f{n}": pa.float32() for n in range(300)})
    table = parquet(tmp_path / "a.parquet", pa.Table.from_pylist(rows, schema), row_group_size=250)
    assert recordgate.diff(write(tmp_path / "a.tfrecord", rows), table).passed
    rows[601][next(iter(rows[601]))] = -1.0
    report = recordgate.diff(write(tmp_path / "a.tfrecord", rows), table)
    assert [*failing(report).values()] == [[601]]


@pytest.mark.parametrize(
    ("where", "count"),
    [("n < 7", 7), ("meta.day == 'mon' and n >= 30", 5), ("len(tags) == 2", 13), ("1 < 2", 40)],
)
def test_a_count_reads_all_that_its_condition_needs(tmp_path, where, count):
    rows = [
        {"n": n, "tags": ["a"] * (n % 3), "meta": {"day": ["mon", "tue"][n % 2], "x": 1.5}}
        for n in range(40)
    ]
    where = where.replace("meta.day", "`meta/day`")
    result = cli.run("show", parquet(tmp_path / "a.parquet", rows), "--where", where, "--count")
    assert result.stdout.split()[0] == str(count), result.stderr
