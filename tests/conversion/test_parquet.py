"""Parquet, with Spark ML columns and plain ones."""

import inspect
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse

import recordgate
from recordgate import RecordgateError, recordio
from recordgate.protos.example_pb2 import Example
from tests.conversion.wire import examples, logical, logical_examples, stored
from tests.support.cli import refusal, report, run
from tests.support.places import real
from tests.support.records import counts, flip, payloads, places, save

INTS, DOUBLES = pa.list_(pa.int32()), pa.list_(pa.float64())
VECTOR = pa.struct({"type": pa.int8(), "size": pa.int32(), "indices": INTS, "values": DOUBLES})
MATRIX = pa.struct(
    {
        "type": pa.int8(),
        "numRows": pa.int32(),
        "numCols": pa.int32(),
        "colPtrs": INTS,
        "rowIndices": INTS,
        "values": DOUBLES,
        "isTransposed": pa.bool_(),
    }
)


def vector(values, indices=None, size=3):
    if indices is None:
        return {"type": 1, "values": values}
    return {"type": 0, "size": size, "indices": indices, "values": values}


def matrix(values, pointers=None, indices=None, shape=(2, 3), transposed=False):
    return {
        "type": int(pointers is None),
        "numRows": shape[0],
        "numCols": shape[1],
        "colPtrs": pointers,
        "rowIndices": indices,
        "values": values,
        "isTransposed": transposed,
    }


def write(path, rows, kind=None, options=None, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    features = rows if isinstance(rows, pa.Array) else pa.array(rows, kind)
    pq.write_table(pa.table({"features": features, **columns}), path, **options or {})
    return path


def convert(source, out, to="recordio", **flags):
    result = recordio.convert(source, out, to=to, **flags)
    assert out.exists() == result.passed
    return result


@pytest.mark.parametrize("storage", [None, "dense", "sparse"])
@pytest.mark.parametrize("name", ["vectors", "matrices"])
def test_sparks_files_give_sparks_values(tmp_path, name, storage):
    expected = json.loads(real("spark/expected.json").read_text())[name]
    features, labels = [r["features"] for r in expected], [[r["label"]] for r in expected]
    source, a, b = real(f"spark/{name}.parquet"), tmp_path / "a.pbr", tmp_path / "b.tfrecord"
    assert convert(source, a, storage=storage).findings == []
    assert (logical(a), logical(a, "label/values")) == (features, labels)
    assert recordgate.validate(a).findings == []
    assert convert(source, b, "tfrecord", storage=storage).findings == []
    assert (logical_examples(b), logical_examples(b, "label")) == (features, labels)


def test_random_matrices_in_all_four_forms(tmp_path):
    random, rows = np.random.default_rng(1), []
    arrays = random.integers(1, 9, (200, 3, 5)) * (random.random((200, 3, 5)) < 0.3)
    for number, array in enumerate(arrays):
        form = {"shape": (3, 5), "transposed": bool(number & 1)}
        if number & 2:
            rows.append(matrix(array.ravel("C" if number & 1 else "F").tolist(), **form))
        else:
            m = (scipy.sparse.csr_matrix if number & 1 else scipy.sparse.csc_matrix)(array)
            rows.append(matrix(m.data.tolist(), m.indptr.tolist(), m.indices.tolist(), **form))
    convert(write(tmp_path / "in", rows, MATRIX, {"row_group_size": 37}), tmp_path / "out")
    assert logical(tmp_path / "out") == arrays.tolist()


def test_one_sparse_row_anywhere_makes_the_column_sparse(tmp_path):
    write(tmp_path / "in/part-0.parquet", [vector([1, 0, 2])], VECTOR)
    convert(tmp_path / "in", tmp_path / "dense")
    assert [row["features/values"][3] for row in stored(tmp_path / "dense")] == [None]
    write(tmp_path / "in/part-1.parquet", [vector([1, 1, 1]), vector([5], [1])], VECTOR)
    convert(tmp_path / "in", tmp_path / "sparse")
    keys = [row["features/values"][3] for row in stored(tmp_path / "sparse")]
    assert keys == [[0, 2], [0, 1, 2], [1]]


PAIRS = [[1, 2], [3, 4], [5, 0]]
PLAIN = {
    "list": (PAIRS, pa.list_(pa.float32()), "float32"),
    "large_list": (PAIRS, pa.large_list(pa.int64()), "int32"),
    "fixed_size_list": (PAIRS, pa.list_(pa.float64(), 2), "float64"),
    "booleans": ([[True, False]], None, "int32"),
    "nested": ([PAIRS, PAIRS[::-1]], pa.list_(INTS), "int32"),
    "strings": ([[b"a", b"b"]], pa.list_(pa.string()), "bytes"),
    "several_batches": ([[n, -n] for n in range(9000)], INTS, "int32"),
}


@pytest.mark.parametrize(("rows", "kind", "dtype"), PLAIN.values(), ids=list(PLAIN))
def test_plain_lists(tmp_path, rows, kind, dtype):
    convert(write(tmp_path / "in", rows, kind, label=range(len(rows))), tmp_path / "out")
    assert logical(tmp_path / "out") == rows
    assert logical(tmp_path / "out", "label/values") == [[n] for n in range(len(rows))]
    assert stored(tmp_path / "out")[0]["features/values"][0] == dtype


def test_scalars_and_categories(tmp_path):
    source = write(tmp_path / "in", [2**62 + 1, 3], label=pa.array(["a", "b"]).dictionary_encode())
    convert(source, tmp_path / "out", "tfrecord")
    assert examples(tmp_path / "out") == [
        {"features": [2**62 + 1], "label": [b"a"]},
        {"features": [3], "label": [b"b"]},
    ]


def test_lists_of_any_length_fit_examples_but_spark_vectors_have_one_width(tmp_path):
    rows = [[1], [], [2, 3]]
    convert(write(tmp_path / "lists", rows), tmp_path / "a", "tfrecord")
    assert logical_examples(tmp_path / "a") == rows
    source = write(tmp_path / "vectors", [*map(vector, rows)], VECTOR)
    assert counts(convert(source, tmp_path / "b", "tfrecord")) == {("wrong-length", "features"): 2}


GOOD = {VECTOR: vector([1, 2, 3]), MATRIX: matrix([1] * 6), INTS: [1, 2], pa.list_(INTS): [[1]]}
BAD_ROWS = {
    "null_vector": (VECTOR, None, "missing-feature"),
    "other_width": (VECTOR, vector([1, 2]), "wrong-length"),
    "other_sparse_width": (VECTOR, vector([1], [0], 4), "wrong-length"),
    "unknown_type": (VECTOR, {"type": 2, "values": [1, 2, 3]}, "bad-tensor"),
    "null_type": (VECTOR, {"values": [1, 2, 3]}, "bad-tensor"),
    "null_values": (VECTOR, vector(None), "bad-tensor"),
    "null_value": (VECTOR, vector([1, None, 3]), "bad-tensor"),
    "null_index": (VECTOR, vector([1], [None]), "bad-tensor"),
    "null_size": (VECTOR, vector([1], [0], None), "bad-tensor"),
    "negative_size": (VECTOR, vector([], [], -3), "bad-tensor"),
    "index_at_size": (VECTOR, vector([1], [3]), "bad-tensor"),
    "negative_index": (VECTOR, vector([1], [-1]), "bad-tensor"),
    "repeated_index": (VECTOR, vector([1, 2], [1, 1]), "bad-tensor"),
    "index_count": (VECTOR, vector([1, 2], [1]), "bad-tensor"),
    "other_shape": (MATRIX, matrix([1] * 6, shape=(3, 2)), "wrong-shape"),
    "value_count": (MATRIX, matrix([1] * 5), "bad-tensor"),
    "negative_shape": (MATRIX, matrix([1] * 6, shape=(-2, -3)), "bad-tensor"),
    "null_transposed": (MATRIX, matrix([1] * 6, transposed=None), "bad-tensor"),
    "pointer_count": (MATRIX, matrix([1], [0, 1, 1], [0]), "bad-tensor"),
    "pointers_descend": (MATRIX, matrix([1], [0, 1, 0, 1], [0]), "bad-tensor"),
    "pointers_end_early": (MATRIX, matrix([1, 2], [0, 1, 1, 1], [0, 1]), "bad-tensor"),
    "spills_into_next_row": (MATRIX, matrix([1], [0, 1, 1], [3], transposed=True), "bad-tensor"),
    "null_list": (INTS, None, "missing-feature"),
    "null_item": (INTS, [1, None], "bad-tensor"),
    "short_list": (INTS, [1], "wrong-length"),
    "empty_list": (INTS, [], "wrong-length"),
    "uneven": (pa.list_(INTS), [[1], [2, 3], []], "bad-tensor"),
    "null_inner_list": (pa.list_(INTS), [None], "bad-tensor"),
}


@pytest.mark.parametrize(("kind", "row", "code"), BAD_ROWS.values(), ids=list(BAD_ROWS))
def test_bad_rows_are_counted_and_placed(tmp_path, kind, row, code):
    source = write(tmp_path / "in", [GOOD[kind], row] * 12, kind, {"row_group_size": 5})
    result = convert(source, tmp_path / "out")
    assert (counts(result), result.records) == ({(code, "features"): 12}, 24)
    assert [sample.record for sample in result.findings[0].samples] == list(range(1, 20, 2))


@pytest.mark.parametrize("labels", [[1.0, None], [1, None], [True, None], ["a", None]])
def test_a_null_label_is_missing(tmp_path, labels):
    result = convert(write(tmp_path / "in", [[1], [2]], label=labels), tmp_path / "out")
    assert places(result) == [("missing-feature", "label", 1)]


@pytest.mark.parametrize(
    "column",
    [
        pa.array([0], pa.timestamp("s")),
        pa.array([{"a": 1}]),
        pa.array([{"type": "x", "size": 1, "indices": [1], "values": [1.0]}]),
    ],
)
def test_other_types_are_refused(tmp_path, column):
    with pytest.raises(RecordgateError, match='the column "features" holds'):
        convert(write(tmp_path / "in", column), tmp_path / "out")


def test_a_missing_column_lists_the_others(tmp_path):
    source = real("spark/vectors.parquet")
    message = refusal("convert", source, tmp_path / "out", "--to", "recordio", "--features", "x")
    assert message.endswith('no column "x" for --features; it has features, label\n')
    assert not list(tmp_path.iterdir())


def spark_folder(folder):
    for number in range(3):
        write(folder / f"part-0000{number}-c000.snappy.parquet", [[number]] * (number != 1), INTS)
        save(folder / f".part-0000{number}-c000.snappy.parquet.crc", b"crc")
    write(folder / "_earlier/0/part-00009.parquet", [[9]], INTS)
    save(folder / "_SUCCESS", b"")
    return folder


def test_a_folder_as_spark_leaves_it(tmp_path):
    write(spark_folder(tmp_path / "in") / "z.PARQUET", [[3]], INTS)
    assert run("convert", tmp_path / "in", tmp_path / "out", "--to", "recordio").returncode == 0
    assert logical(tmp_path / "out") == [[0], [2], [3]]


def test_a_delta_table_is_refused(tmp_path):
    save(spark_folder(tmp_path / "in") / "_delta_log/0.json", "{}")
    with pytest.raises(RecordgateError, match="Delta table"):
        convert(tmp_path / "in", tmp_path / "out")


BAD_PARTS = {
    "cut": (lambda data: data[:-20], "corrupt-data"),
    "empty": (lambda data: b"", "truncated-file"),
    "bad_page": (lambda data: data[:4] + b"\xff" * 20 + data[24:], "corrupt-data"),
    "other_format": (lambda data: b"1,2,3\n", "mixed-formats"),
}


@pytest.mark.parametrize(("damage", "code"), BAD_PARTS.values(), ids=list(BAD_PARTS))
def test_one_bad_part_stops_the_folder(tmp_path, damage, code):
    part = spark_folder(tmp_path / "in") / "part-00002-c000.snappy.parquet"
    save(part, damage(part.read_bytes()))
    [finding] = report("convert", tmp_path / "in", tmp_path / "out", "--to", "recordio")["findings"]
    assert (finding["code"], finding["samples"][0]["file"]) == (code, part.name)
    assert not (tmp_path / "out").exists()


def test_columns_of_unequal_length_are_damage(tmp_path):
    data = real("spark/vectors.parquet").read_bytes()
    result = convert(save(tmp_path / "in", flip(data, 54, 2)), tmp_path / "out")
    assert counts(result) == {("corrupt-data", None): 1}


def test_a_part_without_the_label_is_a_finding(tmp_path):
    write(tmp_path / "in/a.parquet", [[1], [2]])
    write(tmp_path / "in/b.parquet", [[3]], label=[1])
    assert counts(convert(tmp_path / "in", tmp_path / "out")) == {("missing-feature", "label"): 2}


@pytest.mark.skipif(
    "page_checksum_verification" not in inspect.signature(pq.ParquetFile).parameters,
    reason="this pyarrow does not check the checksums of pages",
)
def test_a_pages_checksum_is_checked(tmp_path):
    options = {"write_page_checksum": True, "compression": "none", "use_dictionary": False}
    data = write(tmp_path / "in", np.arange(1000.0), options=options).read_bytes()
    result = convert(save(tmp_path / "in", flip(data, 4000)), tmp_path / "out")
    assert counts(result) == {("corrupt-data", None): 1}


@pytest.mark.parametrize("row", [[1.0] * 4, "x" * 32])
def test_a_row_past_the_limit_is_refused(tmp_path, row):
    with pytest.raises(RecordgateError, match="32 bytes, past the limit of 31"):
        convert(write(tmp_path / "in", [row]), tmp_path / "out", max_record_bytes=31)


def test_rows_keep_their_order_over_many_blocks(tmp_path):
    rows = [{"features": [float(n)] * 40, "label": float(n)} for n in range(20_000)]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet", row_group_size=7_000)
    report("convert", tmp_path / "a.parquet", out := tmp_path / "a.tfrecord", "--to", "tfrecord")
    read = [Example.FromString(payload).features.feature for payload in payloads(out)]
    found = [{name: [*own.float_list.value] for name, own in row.items()} for row in read]
    assert found == [row | {"label": [row["label"]]} for row in rows]


@pytest.mark.parametrize("name", ["in/contract.pbtxt", "given.pbtxt"])
def test_a_contract_holds(tmp_path, name):
    rows = [{"features": [1.0], "label": label} for label in (0, 99)]
    pq.write_table(pa.Table.from_pylist(rows), save(tmp_path / "in/a.parquet", b""))
    for most in 1, 99:
        text = f'feature {{ name: "features" }} feature {{ name: "label" max: {most} }}'
        path, out = save(tmp_path / name, text), tmp_path / "a.tfrecord"
        given = path if path.stem == "given" else None
        found = recordio.convert(tmp_path / "in", out, to="tfrecord", contract=given)
        assert found.passed == out.exists() == (most == 99)
