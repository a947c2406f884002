"""How Parquet's types become features."""

import datetime
import math
import subprocess
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recordgate
from recordgate.datasets.discovery import Dataset
from recordgate.show.lookup import find
from tests.support import cli
from tests.support.containers import WRITES_CHECKSUMS, parquet, values
from tests.support.places import python_of, real
from tests.support.records import counts, example, failing, flip, save

TYPES = {
    "double": (pa.float64(), 0.1, [0.1]),
    "float": (pa.float32(), 0.5, [0.5]),
    "bool": (pa.bool_(), True, [1]),
    "int8": (pa.int8(), -3, [-3]),
    "uint32": (pa.uint32(), 2**32 - 1, [2**32 - 1]),
    "uint64": (pa.uint64(), 2**64 - 1, [2**64 - 1]),
    "date": (pa.date32(), datetime.date(1970, 1, 11), [10]),
    "timestamp": (pa.timestamp("ms"), datetime.datetime(1970, 1, 1, 0, 0, 2), [2000]),
    "decimal": (pa.decimal128(6, 2), Decimal("12.25"), [12.25]),
    "whole decimal": (pa.decimal128(18, 0), Decimal(10**17 + 1), [10**17 + 1]),
    "fixed": (pa.binary(2), b"ab", [b"ab"]),
    "large": (pa.large_string(), "é" * 100, ["é".encode() * 100]),
    "empty": (pa.string(), "", [b""]),
    "category": (pa.dictionary(pa.int32(), pa.string()), "cat", [b"cat"]),
    "large list": (pa.large_list(pa.float64()), [1.5] * 40, [1.5] * 40),
}


@pytest.mark.parametrize("name", TYPES)
def test_a_value_and_a_null_of_each_type(tmp_path, name):
    kind, value, expected = TYPES[name]
    table = pa.table({"x": pa.array([value, None, value], kind), "n": [1, 2, 3]})
    found = values(parquet(tmp_path / "a.parquet", table))
    assert [record.get("x") for record in found] == [expected, None, expected]


def test_lists_of_a_fixed_size(tmp_path):
    table = pa.table({"x": pa.array([[1, 2], [3, 4]], pa.list_(pa.int32(), 2))})
    assert values(parquet(tmp_path / "a.parquet", table)) == [{"x": [1, 2]}, {"x": [3, 4]}]


def maybe(strategy):
    return st.none() | strategy


POINT = st.fixed_dictionaries(
    {"s": maybe(st.text(max_size=3)), "f": maybe(st.integers(0, 9).map(float))}
)
ROW = st.fixed_dictionaries(
    {
        "point": maybe(POINT),
        "points": maybe(st.lists(maybe(POINT), max_size=3)),
        "grid": maybe(
            st.lists(maybe(st.lists(maybe(st.integers(-5, 2**40)), max_size=3)), max_size=3)
        ),
    }
)
STRUCT = pa.struct([("s", pa.string()), ("f", pa.float64())])
SCHEMA = pa.schema(
    [("point", STRUCT), ("points", pa.list_(STRUCT)), ("grid", pa.list_(pa.list_(pa.int64())))]
)


def flattened(row):
    found = {f"point/{k}": [v] for k, v in (row["point"] or {}).items() if v is not None}
    if row["points"] is not None:
        found |= {f"points/{k}": [(p or {}).get(k) for p in row["points"]] for k in "sf"}
    if row["grid"] is not None:
        found["grid"] = [value for inner in row["grid"] for value in inner or ()]
    for name, items in list(found.items()):
        found[name] = [v.encode() if isinstance(v, str) else v for v in items if v is not None]
        if None in items:
            found[f"{name}/__null__"] = [at for at, v in enumerate(items) if v is None]
    if None in (row["grid"] or ()):
        found["grid/__null_lists_1__"] = [at for at, v in enumerate(row["grid"]) if v is None]
    nulls = dict.fromkeys("sf")
    if row["point"] == nulls:
        found["point/__empty__"] = [0]
    if nulls in (row["points"] or ()):
        found["points/__empty__"] = [at for at, v in enumerate(row["points"]) if v == nulls]
    return found


def lengths_of_grid(record):
    names = [name for name, *_ in record.view.features()]
    return record.view.form(names.index("grid"))[0] if "grid" in names else None


@settings(max_examples=60)
@given(st.lists(ROW, min_size=1, max_size=12))
def test_nested_values_are_joined_and_keep_their_lengths(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "nested.parquet"
    parquet(path, pa.Table.from_pylist(rows, SCHEMA), row_group_size=5)
    assert values(path) == list(map(flattened, rows))
    for row, record in zip(rows, find(Dataset(str(path)), ()), strict=True):
        inner = [sum(v is not None for v in items or ()) for items in row["grid"] or ()]
        assert lengths_of_grid(record) == (None if row["grid"] is None else [[len(inner)], inner])


def test_a_row_group_of_several_batches(tmp_path):
    rows = [{"n": n, "s": [str(n), None][: n % 3] if n % 7 else None} for n in range(48_000)]
    found = values(parquet(tmp_path / "a.parquet", rows))
    assert [r["n"][0] for r in found] == list(range(48_000))
    assert found[-3:] == [
        {"n": [47_997], "s": []},
        {"n": [47_998], "s": [b"47998"]},
        {"n": [47_999]},
    ] and found[-4] == {"n": [47_996], "s": [b"47996"], "s/__null__": [1]}


def test_doubles_keep_their_precision(tmp_path):
    old, new = (
        parquet(tmp_path / f"{n}.parquet", [{"x": x}]) for n, x in enumerate([1.0, 1 + 1e-12])
    )
    assert not recordgate.diff(old, new, rtol=0, atol=0).passed


def test_sparks_timestamps_do_not_wrap():
    found = values(real("containers/parquet/parquet-testing/int96_from_spark.parquet"))
    year_9999 = [math.floor(r["a"][0] / 31_556_952e6) + 1970 for r in found if r]
    assert 9999 in year_9999


def test_a_string_that_is_not_utf8_fails_at_its_row(tmp_path):
    path = parquet(tmp_path / "a.parquet", [{"s": "fine"}, {"s": "wxyz"}], compression="none")
    save(path, path.read_bytes().replace(b"wxyz", b"w\xffyz"))
    assert failing(recordgate.validate(path)) == {("unparsable-record", None): [1]}


def test_one_column_of_examples_is_read_as_examples(tmp_path):
    path = parquet(
        tmp_path / "a.parquet", [{"data": d} for d in (b"\xff", example({"x": 1}), None)]
    )
    assert values(path)[1] == {"x": [1]}
    assert failing(recordgate.validate(path)) == {("unparsable-record", None): [0, 2]}
    assert values(parquet(path, [{"data": b"plain"}])) == [{"data": [b"plain"]}]


def test_a_note_says_if_there_are_no_checksums(tmp_path):
    notes = recordgate.validate(parquet(tmp_path / "a.parquet", [{"x": 1}])).notes
    assert any("no checksums" in note for note in notes)
    path = real("containers/parquet/parquet-testing/datapage_v1-uncompressed-checksum.parquet")
    notes = " ".join(recordgate.validate(path).notes)
    assert "no checksums" not in notes and ("cannot verify" in notes) != WRITES_CHECKSUMS


def test_what_pyarrow_does_not_look_at(tmp_path):
    path = parquet(tmp_path / "a.parquet", [{"x": 1}])
    save(path, flip(path.read_bytes(), 0, 0x80))
    assert pq.read_table(path).num_rows == 1
    assert counts(recordgate.validate(path)) == {("corrupt-data", None): 1}


def test_columns_with_one_name_are_refused(tmp_path):
    path = parquet(tmp_path / "a.parquet", [{"a/b": 1, "a": {"b": 2}}])
    assert counts(recordgate.validate(path)) == {("unsupported-format", None): 1}


def test_a_map_is_in_the_order_of_its_keys(tmp_path):
    maps = [[("b", 2), ("a", 1)], None, [("c", None), ("a", 3)]]
    table = pa.table({"x": pa.array(maps, pa.map_(pa.string(), pa.int64()))})
    assert values(parquet(tmp_path / "a.parquet", table)) == [
        {"x/key": [b"a", b"b"], "x/value": [1, 2]},
        {},
        {"x/key": [b"a", b"c"], "x/value": [3], "x/value/__null__": [1]},
    ]


def repair_without_row_9(path, out):
    rules = save(out.with_suffix(".pbtxt"), 'allow_unexpected: true feature { name: "n" max: 8 }')
    return cli.run("repair", path, out, "--contract", rules)


@pytest.mark.parametrize(
    ("unit", "times"),
    [("us", [253402214400000000, -62135596800000000, 5]), ("ns", [1700000000123456789, 1, 5])],
)
def test_repair_keeps_sparks_timestamps(tmp_path, unit, times):
    table = pa.table({"n": [1, 2, 9], "t": pa.array(times, pa.timestamp(unit))})
    path = parquet(tmp_path / "a.parquet", table, use_deprecated_int96_timestamps=True)
    assert repair_without_row_9(path, tmp_path / "out").returncode == 0
    copy = pq.read_table(tmp_path / "out/a.parquet", coerce_int96_timestamp_unit=unit)
    assert copy["t"].cast(pa.int64()).to_pylist() == times[:2]


NEWER = """
import pyarrow as pa, pyarrow.parquet as pq
columns = {
    "view": pa.array(["a", "b"], pa.string_view()),
    "fixed": pa.array([[1, 2], None], pa.list_(pa.int64(), 2)),
    "json": pa.array(["{}", "[]"], pa.json_()),
    "BYTE_STREAM_SPLIT": [1, 2],
    "DELTA_LENGTH_BYTE_ARRAY": ["a", "b"],
}
for name, column in columns.items():
    options = {"use_dictionary": False, "column_encoding": {"x": name}} if name.isupper() else {}
    pq.write_table(pa.table({"n": [1, 9], "x": column}), f"{name}.parquet", **options)
"""


def test_what_is_too_new_for_pyarrow_is_not_called_damage_or_lost(tmp_path):
    python = python_of("tfds")  # It has a newer pyarrow.
    subprocess.run([python, "-I", "-c", NEWER], cwd=tmp_path, check=True)
    for path in sorted(tmp_path.glob("*.parquet")):
        assert {code for code, _ in counts(recordgate.validate(path))} <= {"unsupported-format"}
        out = path.with_suffix("")
        if (result := repair_without_row_9(path, out)).returncode:
            assert "cannot repair" in result.stderr and not out.exists()
        else:
            rows = "import sys, pyarrow.parquet as p; print(len(p.read_table(sys.argv[1])))"
            assert subprocess.check_output([python, "-I", "-c", rows, out / path.name]) == b"1\n"


def test_pages_that_end_anywhere_in_the_read_buffer(tmp_path):
    for rows in range(8_000, 20_000, 700):
        table, options = pa.table({"n": range(rows)}), {"use_dictionary": False}
        path = parquet(tmp_path / "a.parquet", table, data_page_size=1 << 12, **options)
        report = recordgate.validate(path)
        assert (report.findings, report.records) == ([], rows)
