"""Nesting, times, unsigned integers, decimals and partition columns, in every command."""

import datetime
import json
import random
from decimal import Decimal, localcontext

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import recordgate
from tests.support import cli
from tests.support.containers import parquet, values
from tests.support.records import counts, failing, save, write

PAIRINGS = ["position", "id", "content"]
STRUCT = pa.struct([("s", pa.string()), ("f", pa.float64())])


def column(path, items, kind=None):
    table = pa.table({"id": range(len(items)), "x": pa.array(items, kind)})
    return parquet(path, table, version="2.6")


def contract(tmp_path, rules):
    return save(tmp_path / "rules.pbtxt", f"allow_unexpected: true {rules}")


def diff(old, new, pair="position", **options):
    return recordgate.diff(old, new, pair=pair, id="id" if pair == "id" else (), **options)


def differing(report):
    """The records of the candidate that a finding counts."""
    return {
        sample.record for f in report.findings for sample in f.samples if sample.side != "control"
    }


def details(report):
    return [finding.samples[0].detail for finding in report.findings]


def random_type(rng, depth):
    if not depth:
        return rng.choice(
            [pa.int8(), pa.uint64(), pa.float64(), pa.string(), pa.decimal128(30, 2), pa.date32()]
        )
    if rng.random() < 0.65:
        return rng.choice([pa.list_, pa.large_list])(random_type(rng, depth - 1))
    return pa.struct(
        [(name, random_type(rng, rng.randrange(depth))) for name in rng.choice(["a", "ab"])]
    )


def random_value(rng, kind):
    """From so few choices that two are often equal, or differ only in their nesting."""
    if rng.random() < 0.15:
        return None
    if pa.types.is_struct(kind):
        return {field.name: random_value(rng, field.type) for field in kind}
    if pa.types.is_nested(kind):
        return [random_value(rng, kind.value_type) for _ in range(rng.randrange(3))]
    number = int(rng.random() < 0.1)
    if pa.types.is_decimal(kind):
        return Decimal(10**25 + number)
    return str(number) if kind == pa.string() else number


@pytest.mark.parametrize("seed", range(25))
def test_rows_are_equal_just_where_pyarrow_says_so(tmp_path, seed):
    rng = random.Random(seed)
    kind = random_type(rng, 1 + seed % 4)
    items = [random_value(rng, kind) for _ in range(300)]
    path = parquet(
        tmp_path / "a.parquet", pa.table({"x": pa.array(items, kind)}), row_group_size=70
    )
    stored = list(pq.read_table(path)["x"])
    distinct = []
    for item in stored:
        distinct += [] if any(map(item.equals, distinct)) else [item]
    report = recordgate.validate(path, contract(tmp_path, "unique_records: true"))
    assert counts(report) == {("duplicate-record", None): len(stored) - len(distinct)}

    # Rows with the same joined values come together, as those are the hardest to tell apart.
    joined = [str([v for k, v in sorted(row.items()) if "__" not in k]) for row in values(path)]
    order = sorted(range(len(items)), key=joined.__getitem__)
    for pair in "position", "id":
        ours = rng.sample(range(1, len(order)), 10)  # A finding lists ten places.
        pairs = [(order[at - 1], order[at]) for at in ours]
        old, new = (
            column(tmp_path / f"{side}.parquet", [items[p[side]] for p in pairs], kind)
            for side in (0, 1)
        )
        unequal = {n for n, (a, b) in enumerate(pairs) if not stored[a].equals(stored[b])}
        assert differing(diff(old, new, pair)) == unequal


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        (None, [[1, None], [2]], [[1], [None, 2]]),
        (None, [[1], None], [[1], []]),
        (STRUCT, {"s": None, "f": None}, None),
        (pa.list_(STRUCT), [{"s": None, "f": None}], [None]),
    ],
)
def test_a_null_keeps_its_place(tmp_path, kind, old, new):
    sides = column(tmp_path / "a.parquet", [old], kind), column(tmp_path / "b.parquet", [new], kind)
    assert not any(diff(*sides, pair).passed for pair in PAIRINGS)


def test_a_finding_says_which_list_changed(tmp_path):
    old = column(tmp_path / "a.parquet", [[[1, 2], [3]]])
    new = column(tmp_path / "b.parquet", [[[1], [2, 3]]])
    deeper = column(tmp_path / "c.parquet", [[[[1, 2], [3]]]])
    assert details(diff(old, new)) == ["in list 0 at depth 2, 2 items became 1"]
    assert details(diff(old, deeper, "id")) == ["2 levels of lists became 3"]
    flatten = contract(tmp_path, 'tolerance { features: "x" flatten: true }')
    assert all(counts(diff(old, new, pair, contract=flatten)) == {} for pair in PAIRINGS)


def test_a_column_that_starts_with_nulls_equals_its_copy_as_examples(tmp_path):
    grid, at = [None] * 99 + [[[1, 2], [3]]], pa.array([None] * 99 + [5], pa.timestamp("ms"))
    old = parquet(tmp_path / "a.parquet", pa.table({"id": range(100), "grid": grid, "at": at}))
    records = [*({"id": n} for n in range(99)), {"id": 99, "grid": [1, 2, 3], "at": 5}]
    assert counts(diff(old, write(tmp_path / "a.tfrecord", records), "content")) == {}


@pytest.mark.parametrize("pair", ["id", "content"])
def test_a_table_equals_its_copy_as_examples(tmp_path, pair):
    columns = {
        "id": pa.array([5], pa.timestamp("ms")),
        "grid": [[[1, 2], [3]]],
        "price": [Decimal("1.50")],
        "hash": pa.array([2**64 - 1], pa.uint64()),
    }
    old = parquet(tmp_path / "a.parquet", pa.table(columns))
    new = write(tmp_path / "a.tfrecord", [{"id": 5, "grid": [1, 2, 3], "price": 1.5, "hash": -1}])
    rules = contract(tmp_path, 'feature { name: "hash" kind: INT64 dtype: "uint64" }')
    assert counts(diff(old, new, pair, contract=rules)) == {}
    assert not diff(old, new, pair).passed


@pytest.mark.parametrize(
    ("rule", "wrong"),
    [
        ("[2, 2]", [1, 2, 3]),
        ("[-1, 2]", [1]),
        ("[2, -1]", [2, 3]),
        ("[2, 1, 2]", [1, 2, 3]),
        ("[1]", [0, 1, 2, 3]),
    ],
)
def test_a_shape_holds_level_by_level(tmp_path, rule, wrong):
    path = column(tmp_path / "a.parquet", [[[1, 2], [3, 4]], [[1], [2, 3, 4]], [[1, 2]], []])
    report = recordgate.validate(path, contract(tmp_path, f'feature {{ name: "x" shape: {rule} }}'))
    assert failing(report) == {("wrong-shape", "x"): wrong}


def test_lengths_of_nested_lists_and_of_flat_ones(tmp_path):
    rows = [{"x": [[1, 2], [3]], "n": [2, 1]}, {"x": [], "n": []}, {"x": [[1], []], "n": [0, 1]}]
    rules = 'check { name: "c" expr: "lengths(x) == n and lengths(n)[0] == len(lengths(x))" }'
    report = recordgate.validate(parquet(tmp_path / "a.parquet", rows), contract(tmp_path, rules))
    assert failing(report) == {("check-failed", "c"): [2]}


@pytest.mark.parametrize("pair", PAIRINGS)
def test_a_time_is_what_it_stands_for(tmp_path, pair):
    days = column(tmp_path / "a.parquet", [datetime.date(1970, 1, 2)])
    same = column(tmp_path / "b.parquet", [86_400_000], pa.timestamp("ms"))
    other = column(tmp_path / "c.parquet", [86_400_000], pa.timestamp("us"))
    span = column(tmp_path / "d.parquet", [86_400_000], pa.duration("ms"))
    assert counts(diff(days, same, pair)) == {}
    assert not diff(same, other, pair).passed and not diff(same, span, pair).passed
    if pair != "content":
        assert details(diff(same, other, pair)) == ["86400000 ms became 86400000 us"]
        assert details(diff(same, span, pair)) == ["a timestamp became a duration"]


@pytest.mark.parametrize("kind", [pa.decimal128(9, 2), pa.decimal128(38, 9), pa.decimal256(70, 20)])
def test_decimals_are_those_of_python(tmp_path, kind):
    rng = random.Random(0)
    whole = [
        rng.randrange(10 ** rng.randrange(kind.precision)) * rng.choice([1, -1]) for _ in range(200)
    ]
    with localcontext() as context:
        context.prec = 80
        items = [Decimal(n).scaleb(-kind.scale) for n in [0, -(2**24), *whole]]
        digits = [format(item.normalize(), "f") for item in items]
    path = column(tmp_path / "a.parquet", [items], pa.list_(kind))
    shown = json.loads(cli.run("show", path, "--json").stdout)["features"]["x"]
    assert shown["decimals"] == digits
    assert shown["values"] == pytest.approx(list(map(float, items)), rel=1e-15)


def test_a_decimal_takes_only_a_tolerance_that_is_given(tmp_path):
    old = column(tmp_path / "a.parquet", [Decimal("0.07")])
    new = column(tmp_path / "b.parquet", [Decimal("0.080")])
    assert details(diff(old, new)) == ["0.07 became 0.08"]
    assert diff(old, new, atol=0.01).passed and not diff(old, new, atol=0.009).passed
    assert recordgate.validate(old, contract(tmp_path, 'feature { name: "x" max: 0.07 }')).passed


@pytest.mark.parametrize(
    ("old", "new"), [(10**24 - 1, 10**24 + 1000), ("-0.5", "99.25"), ("-10", "-9.999"), (7, "7.5")]
)
def test_the_error_of_a_decimal_is_exact(tmp_path, old, new):
    sides = [column(tmp_path / f"{x}.parquet", [Decimal(x)]) for x in (old, new)]
    [finding] = diff(*sides).findings
    assert finding.change.max_abs_error == float(Decimal(new) - Decimal(old))


def test_an_expect_file_gives_doubles_a_precise_scale(tmp_path):
    degrees = np.random.default_rng(0).normal(size=100) * 50
    old, new = (
        column(tmp_path / "a.parquet", degrees),
        column(tmp_path / "b.parquet", np.radians(degrees)),
    )
    assert cli.run("diff", old, new, "--write-expect", tmp_path / "e.pbtxt").returncode == 0
    written = (tmp_path / "e.pbtxt").read_text()
    assert "scale: 0.01745329251994" in written and "rtol" not in written


@pytest.mark.parametrize(("kind", "passes"), [("float64", False), ("float32", True)])
def test_doubles_have_a_finer_tolerance(tmp_path, kind, passes):
    old = column(tmp_path / "a.parquet", [48.1372])
    assert diff(old, column(tmp_path / "b.parquet", [48.1372 + 1e-12])).passed
    assert diff(old, column(tmp_path / "c.parquet", [48.1373], kind)).passed == passes


@pytest.mark.parametrize("count", [50, 20_000])
def test_a_uint64_is_unsigned(tmp_path, count):
    numbers = np.random.default_rng(0).integers(0, 2**64, count, np.uint64)
    numbers[:2] = 0, 2**64 - 1
    path = column(tmp_path / "a.parquet", numbers)
    found = recordgate.statistics(path).splits[""].features["x"]
    assert (found.min, found.max) == (0, 2**64 - 1)
    assert (found.mean, found.std) == pytest.approx((numbers.mean(), numbers.std()))
    assert found.median == pytest.approx(np.median(numbers), rel=0.1)
    assert recordgate.drift(path, column(tmp_path / "b.parquet", numbers[::-1])).passed
    rules = f'feature {{ name: "x" min: 1 max: 1e19 allowed: ["0", "{2**64 - 1}"] }}'
    assert counts(recordgate.validate(path, contract(tmp_path, rules))) == {
        ("out-of-range", "x"): 1 + (numbers > 1e19).sum(),
        ("not-allowed", "x"): count - 2,
    }


def test_show_gives_the_form(tmp_path):
    path = column(tmp_path / "a.parquet", [[[1, 2], [3]]], pa.list_(pa.list_(pa.duration("ms"))))
    assert "1, 2, 3 (in ms) (lengths [2] of [2, 1])" in cli.run("show", path).stdout
    shown = json.loads(cli.run("show", path, "--json").stdout)["features"]["x"]
    assert shown == {"kind": "INT64", "values": [1, 2, 3], "lengths": [[2], [2, 1]], "unit": "ms"}


def test_partition_columns_are_those_that_pyarrow_reads(tmp_path):
    folders = ["n=-1/zip=01234/big=1", "n=07/zip=a%2Fb%20%C3%A9+/big=3000000000"]
    for at, folder in enumerate([*folders, "n=__HIVE_DEFAULT_PARTITION__/zip=5/big=2"]):
        parquet(tmp_path / folder / "a.parquet", [{"id": at}])
    assert values(tmp_path) == [
        {k: [v.encode() if isinstance(v, str) else v] for k, v in row.items() if v is not None}
        for row in pq.read_table(tmp_path).to_pylist()
    ]


def test_a_partition_equals_a_stored_column_and_must_be_in_every_shard(tmp_path):
    rows = [{"id": n} for n in range(50)]
    parquet(tmp_path / "train/label=7/a.parquet", rows)
    parquet(tmp_path / "val/a.parquet", [row | {"label": 7} for row in rows])
    assert counts(recordgate.validate(tmp_path)) == {("leaked-record", None): 50}
    parquet(tmp_path / "train/label=__HIVE_DEFAULT_PARTITION__/a.parquet", [{"id": 60}])
    assert ("mixed-schemas", "label") not in counts(recordgate.validate(tmp_path))
    parquet(tmp_path / "train/lable=1/a.parquet", [{"id": 61}])
    assert ("mixed-schemas", "label") in counts(recordgate.validate(tmp_path))


def test_a_part_of_a_dataset_has_the_partitions_of_the_whole(tmp_path):
    for label in "0x":
        parquet(tmp_path / f"label={label}/a.parquet", [{"id": 1}])
    save(tmp_path / "contract.pbtxt", 'feature {name: "id"} feature {name: "label" kind: BYTES}')
    for part in "label=0", "label=0/a.parquet", "label=0/*.parquet":
        assert counts(recordgate.validate(tmp_path / part)) == {}
    assert counts(recordgate.validate(tmp_path, pattern="label=0/*")) == {}


def test_times_of_day_compare_in_any_unit(tmp_path):
    old = column(tmp_path / "a.parquet", [5, 6], pa.time32("ms"))
    new = column(tmp_path / "b.parquet", [5000, 6], pa.time64("us"))
    assert counts(diff(old, new, "position")) == {("values-differ", "x"): 1}


@pytest.mark.parametrize("scale", [2, 18, 30])
def test_a_decimal_is_its_nearest_double(tmp_path, scale):
    prices = [Decimal(cents) / 100 for cents in range(-1500, 1500, 7)]
    path = column(tmp_path / "a.parquet", prices, pa.decimal128(38, scale))
    assert [record["x"] for record in values(path)] == [[float(price)] for price in prices]


def test_infer_writes_the_shape_of_nested_lists(tmp_path):
    boxes = [[[n, 2, 3, 4]] * (n % 3) for n in range(60)]
    ragged = [[[1] * (1 + n % 5), [2]] for n in range(60)]
    today = parquet(tmp_path / "a.parquet", pa.table({"boxes": boxes, "ragged": ragged}))
    rules = save(tmp_path / "c.pbtxt", cli.run("infer", today).stdout)
    assert counts(recordgate.validate(today, rules)) == {}
    pairs = pa.table({"boxes": [[[1, 2], [3, 4]]] * 60, "ragged": ragged})
    found = counts(recordgate.validate(parquet(tmp_path / "b.parquet", pairs), rules))
    assert found == {("wrong-shape", "boxes"): 60}


def test_a_contract_need_not_list_a_partition_and_a_stored_column_wins(tmp_path):
    parquet(tmp_path / "data/split=train/label=1/id=9/a.parquet", [{"id": 3}])
    assert values(tmp_path / "data") == [{"id": [3], "label": [1]}]
    rules = save(tmp_path / "rules.pbtxt", 'feature { name: "id" max: 3 }')
    assert counts(recordgate.validate(tmp_path / "data", rules)) == {}


@pytest.mark.parametrize(
    ("folder", "is_date"),
    [
        ("dt=2026-01-0{}", True),
        ("dt=2026010{}", True),
        ("year=2026/day={}", True),
        ("dt=2026-01-01/hour={}", True),
        ("shop={}", False),
    ],
)
def test_a_date_makes_no_record_distinct_and_does_not_drift(tmp_path, folder, is_date):
    rows = [{"n": n} for n in range(500)]
    for place, number in ("old", 1), ("old", 2), ("new", 3), ("new", 4):
        parquet(tmp_path / place / folder.format(number) / "a.parquet", rows)
    unique = contract(tmp_path, "unique_records: true")
    assert recordgate.validate(tmp_path / "old", unique).passed != is_date
    assert recordgate.drift(tmp_path / "old", tmp_path / "new").passed == is_date
    inferred = tmp_path / "inferred.pbtxt"
    assert cli.run("infer", tmp_path / "old", "--output", inferred).returncode == 0
    assert not is_date or recordgate.validate(tmp_path / "new", inferred).passed


def test_a_row_past_the_limit_is_unparsable(tmp_path):
    path = column(tmp_path / "a.parquet", [["a"], ["b" * 3000, "c"], []])
    report = recordgate.validate(path, max_record_bytes=2000)
    assert failing(report) == {("unparsable-record", None): [1]}
