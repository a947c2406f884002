"""Arrays in memory, and what their values become."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse

import recordgate
from recordgate import RecordgateError, recordio
from tests.conversion.wire import examples, logical, logical_examples, stored
from tests.support.places import real
from tests.support.records import counts

X = np.array([[1, 0, 2], [0, 0, 0], [0, 3, 0], [4, 5, 6]], "float32")


def test_one_row_gives_the_documented_bytes():
    [frame] = recordio.to_frames(recordio.to_records(np.ones((1, 1), "float32")))
    assert frame == bytes.fromhex(
        "0a23d7ce 14000000 0a12 0a06 76616c756573 1208 1206 0a04 0000803f"
    )


def test_records_can_be_changed_before_they_are_framed(tmp_path):
    records = list(recordio.to_records(X, [1, 0, 1, 0]))
    assert records[0].features["values"].float32_tensor.values == [1, 0, 2]
    for number, record in enumerate(records):
        record.uid = f"row{number}"
    (tmp_path / "a.pbr").write_bytes(b"".join(recordio.to_frames(records)))
    assert [row["uid"][1] for row in stored(tmp_path / "a.pbr")] == [
        [b"row%d" % n] for n in range(4)
    ]


def test_a_matrix_gives_the_bytes_of_the_sdks_own_message():
    matrix = np.load(real("recordio/sdk/matrix.npy"))[None]
    for storage, name in (("dense", "matrix_dense"), ("sparse", "matrix_sparse_by_row")):
        records = recordio.to_records(matrix, np.ones(1, "float32"), storage=storage)
        assert (
            b"".join(recordio.to_frames(records)) == real(f"recordio/sdk/{name}.pbr").read_bytes()
        )


TYPES = {
    "bool": "int32",
    "int8": "int32",
    "uint16": "int32",
    "int32": "int32",
    "uint64": "int32",
    ">i4": "int32",
    "float16": "float32",
    ">f4": "float32",
    ">f8": "float64",
    "longdouble": "float64",
}


@pytest.mark.parametrize(("given", "written"), TYPES.items())
def test_every_real_type_keeps_its_values(tmp_path, given, written):
    array = X.astype(given)
    assert len(recordio.write(tmp_path / "a.pbr", array).notes) == 1
    assert {row["features/values"][0] for row in stored(tmp_path / "a.pbr")} == {written}
    assert logical(tmp_path / "a.pbr") == array.tolist()
    assert len(recordio.write(tmp_path / "a", array, to="tfrecord").notes) == 1
    assert logical_examples(tmp_path / "a") == array.tolist()


CUBE = np.arange(24.0).reshape(2, 3, 4)
LAYOUTS = {
    "lists": (X.tolist(), X),
    "column_major": (np.asfortranarray(X), X),
    "strided": (X[::-1, ::2], X[::-1, ::2]),
    "np_matrix": (scipy.sparse.csr_matrix(X).todense(), X),
    "one_axis": (X[0], X[0][:, None]),
    "matrices": (CUBE, CUBE),
    "transposed_matrices": (CUBE.transpose(0, 2, 1), CUBE.transpose(0, 2, 1)),
    "nothing_masked": (np.ma.masked_invalid(X), X),
    **{
        form: (scipy.sparse.coo_matrix(X).asformat(form), X)
        for form in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
    },
    "csr_array": (scipy.sparse.csr_array(X), X),
}


@pytest.mark.parametrize("storage", [None, "dense", "sparse"])
@pytest.mark.parametrize(("given", "expected"), LAYOUTS.values(), ids=list(LAYOUTS))
def test_layouts(tmp_path, given, expected, storage):
    path = tmp_path / "a.pbr"
    recordio.write(path, given, storage=storage)
    assert logical(path) == expected.tolist()
    sparse = storage == "sparse" if storage else scipy.sparse.issparse(given)
    assert {row["features/values"][3] is not None for row in stored(path)} == {sparse}
    assert recordgate.validate(path).findings == []
    recordio.write(tmp_path / "a", given, to="tfrecord", storage=storage)
    assert logical_examples(tmp_path / "a") == expected.tolist()


def test_repeated_entries_are_summed_as_in_scipy_and_the_matrix_is_left_alone(tmp_path):
    matrix = scipy.sparse.csr_matrix(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    recordio.write(tmp_path / "a.pbr", matrix)
    assert stored(tmp_path / "a.pbr") == [{"features/values": ("float64", [2, 5], [3], [0, 2])}]
    assert matrix.indices.tolist() == [2, 0, 2]


def test_a_width_of_2_to_the_40_stays_sparse(tmp_path):
    matrix = scipy.sparse.csr_matrix(([7.0], [2**40 - 1], [0, 1]), shape=(1, 2**40))
    recordio.write(tmp_path / "a", matrix, to="tfrecord")
    assert examples(tmp_path / "a") == [
        {"features": [7], "features/indices": [2**40 - 1], "features/shape": [2**40]}
    ]
    with pytest.raises(RecordgateError, match="too many for a dense record"):
        recordio.write(tmp_path / "b", matrix, storage="dense")


@pytest.mark.parametrize("dtype", ["U", object])
def test_labels_may_be_strings(tmp_path, dtype):
    report = recordio.write(tmp_path / "a.pbr", X[:2], np.array(["cat", "é"], dtype))
    labels = [row["label/values"][1] for row in stored(tmp_path / "a.pbr")]
    assert labels == [[b"cat"], ["é".encode()]]
    assert "ml-io cannot read" in report.notes[1]


def test_non_finite_values_are_written_with_a_warning(tmp_path):
    report = recordio.write(tmp_path / "a", [[np.nan, 1], [1, 1], [1, -np.inf]], to="tfrecord")
    assert (counts(report), len(report.notes)) == ({("non-finite", "features"): 2}, 1)
    np.testing.assert_array_equal(
        logical_examples(tmp_path / "a"), [[np.nan, 1], [1, 1], [1, -np.inf]]
    )


TF, F32, F64 = {"to": "tfrecord"}, {"dtype": "float32"}, {"dtype": "float64"}
ROUNDED = {
    "float64": ([[0.5, 0.1], [np.nan, 1 / 3]], TF, "2 of 4 float64", "0.1 became 0.10000000149"),
    "asked_for": ([[0.5], [0.1]], F32, "1 of 2 float64", "record 1: 0.1 became"),
    "underflow": ([[1e-60]], TF, "1 of 1 float64", "1e-60 became 0.0"),
    "integers": ([[2**24, 2**24 + 1]], F32, "1 of 2 int64", "16777217 became 16777216"),
    "long_integers": ([[2**53 + 1]], F64, "1 of 1 int64", "became 9007199254740992"),
    "largest_integer": ([[2**63 - 1, -(2**63)]], F64, "1 of 2 int64", f"became {2**63}"),
    "largest_unsigned": ([[2**64 - 1]], F64, "1 of 1 uint64", f"became {2**64}"),
}


@pytest.mark.parametrize(("rows", "flags", "count", "first"), ROUNDED.values(), ids=list(ROUNDED))
def test_rounding_is_counted(tmp_path, rows, flags, count, first):
    [_, note] = recordio.write(tmp_path / "a", rows, **flags).notes
    assert note.startswith(f"Precision was lost in features: {count} value")
    assert first in note


def test_to_records_warns_of_rounding():
    with pytest.warns(UserWarning, match="label: 1 of 2 float64 values"):
        list(recordio.to_records([[1], [2]], [0.1, 1.0], dtype="float32"))


REFUSED = {
    "past_int32": ([[0], [2**31]], None, {}, "record 1: features holds 2147483648, which int32"),
    "below_int32": ([[-(2**31) - 1]], None, {}, "int32 cannot hold"),
    "wraps_to_zero": ([[2**32]], None, {}, "int32 cannot hold"),
    "uint32": (np.array([[2**32 - 1]], "uint32"), None, {}, "int32 cannot hold"),
    "uint64": ([[2**64 - 1]], None, TF, "int64 cannot hold"),
    "label_past_int32": ([[0]], [2**40], {}, "label holds"),
    "overflow": ([[1e39]], None, TF, "1e\\+39, which float32 cannot hold"),
    "overflow_asked_for": ([[-1e300]], None, F32, "float32 cannot hold"),
    "transposed": (np.ones((2, 3)), [1, 0, 1], {}, "2 rows and label has 3; features may be tra"),
    "too_few_labels": (X, [1], {}, "4 rows and label has 1$"),
    "ragged": ([[1], [1, 2]], None, {}, "differ in length"),
    "none_inside": ([[1, None]], None, {}, "Python objects"),
    "complex": ([[1j]], None, {}, "complex128"),
    "dates": (np.array(["2020-01-01"], "datetime64[D]"), None, {}, "datetime64"),
    "masked": (np.ma.masked_equal(X, 3), None, {}, "masked"),
    "scalar": (1.0, None, {}, "no rows of values"),
    "no_width": (np.ones((3, 0)), None, {}, "no rows of values"),
    "no_rows": (np.ones((0, 3)), None, {}, "empty-dataset"),
    "sparse_strings": ([["a"]], None, {"storage": "sparse"}, "holds strings"),
    "matrix_of_strings": ([[["a"], ["b"]]], None, {}, "matrix of strings"),
    "format": (X, None, {"to": "csv"}, '--to takes tfrecord or recordio, not "csv"'),
    "float64_example": (X, None, TF | F64, "has no float64"),
}


@pytest.mark.parametrize(
    ("features", "labels", "flags", "said"), REFUSED.values(), ids=list(REFUSED)
)
def test_what_cannot_be_held_is_refused(tmp_path, features, labels, flags, said):
    with pytest.raises(RecordgateError, match=said):
        recordio.write(tmp_path / "a", features, labels, **flags)
    assert not list(tmp_path.iterdir())


def test_to_records_raises_for_a_broken_sparse_matrix():
    matrix = scipy.sparse.csr_matrix(X)
    matrix.indices[-1] = 3
    with pytest.raises(RecordgateError, match="index 3 is outside"):
        list(recordio.to_records(matrix))


def test_the_file_behind_a_memory_map_is_an_input(tmp_path):
    np.save(tmp_path / "x.npy", X)
    with pytest.raises(RecordgateError, match="is an input"):
        recordio.write(tmp_path / "x.npy", np.load(tmp_path / "x.npy", mmap_mode="r"))


def test_neither_scipy_nor_a_framework_is_imported(tmp_path):
    scipy.sparse.save_npz(tmp_path / "x.npz", scipy.sparse.csc_matrix(X))
    code = (
        "import sys; from recordgate import recordio; recordio.write('a', [[1]]);"
        "assert recordio.convert('x.npz', 'b', to='recordio').passed;"
        "print({'scipy', 'pyarrow', 'tensorflow', 'apache_beam'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"set()\n"


def test_strings_in_a_list_keep_their_trailing_zeros(tmp_path):
    recordio.write(tmp_path / "a", [[b"ab\0\0"], ["\0"]], to="tfrecord")
    assert examples(tmp_path / "a") == [{"features": [b"ab\0\0"]}, {"features": [b"\0"]}]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[2**53 + 1, 0.5]], "9007199254740993 would be rounded"),
        ([np.array([2**53 + 1]), np.array([0.5])], "would be rounded"),
        ([[2**63 + 1, -1]], "would be rounded"),
        ([[1.5, "a"]], "mixes strings and numbers"),
        ([np.ma.array([1.0, 99.0], mask=[0, 1])], "masked values"),
    ],
)
def test_a_list_that_numpy_would_change_is_refused(rows, message):
    with pytest.raises(RecordgateError, match=message):
        recordio.to_records(rows)


def test_large_numbers_in_a_list_pass_if_they_are_exact():
    [row] = recordio.to_records([[2**60, 1e300, np.inf]])
    assert row.features["values"].float64_tensor.values == [2**60, 1e300, np.inf]
