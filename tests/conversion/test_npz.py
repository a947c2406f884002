"""numpy's and scipy's files."""

import io
import zipfile
from contextlib import suppress

import numpy as np
import pytest
import scipy.sparse

from recordgate import RecordgateError, recordio
from tests.conversion.wire import logical, stored
from tests.support.cli import refusal, run
from tests.support.places import real
from tests.support.records import counts, flip, save

X = np.array([[1, 0, 2, 0], [0, 0, 0, 0], [0, 3, 0, 7], [4, 5, 6, 0], [0, 0, 0, 0], [0, 0, 8, 0.0]])
Y = np.arange(6)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(saver=np.savez, **arrays):
    file = io.BytesIO()
    saver(file, **arrays)
    return file.getvalue()


def convert(tmp_path, data, **flags):
    report = recordio.convert(save(tmp_path / "in", data), tmp_path / "out", to="recordio", **flags)
    assert (tmp_path / "out").exists() == report.passed
    return report


@pytest.mark.parametrize(
    "name",
    [
        *("dense_f32_labels", "dense_f32_nolabels", "dense_f64_labels", "dense_i32_labels"),
        *("sparse_f32_labels", "sparse_f64_nolabels", "sparse_i32_labels"),
    ],
)
def test_the_sdks_arrays_give_the_sdks_bytes(tmp_path, name):
    label = None if name.endswith("nolabels") else "labels"
    data = real(f"recordio/sdk/{name}.npz").read_bytes()
    assert convert(tmp_path, data, label=label, storage=name.partition("_")[0]).passed
    assert (tmp_path / "out").read_bytes() == real(f"recordio/sdk/{name}.pbr").read_bytes()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "pack",
    [npy, lambda a: npz(features=a), lambda a: npz(np.savez_compressed, features=a)],
    ids=["npy", "npz", "compressed"],
)
@pytest.mark.parametrize("shape", [(5,), (5, 3), (5, 3, 2)])
def test_shapes_and_orders(tmp_path, shape, pack, order):
    array = np.arange(np.prod(shape), dtype=">f8").reshape(shape).copy(order)
    assert convert(tmp_path, pack(array)).passed
    assert logical(tmp_path / "out") == array.reshape(5, *shape[1:] or [1]).tolist()


@pytest.mark.parametrize("order", "CF")
def test_rows_that_span_several_blocks(tmp_path, order):
    array = np.arange(2200 * 1000.0).reshape(2200, 1000).copy(order)
    assert convert(tmp_path, npz(features=array, label=array[:, 0])).passed
    expected = b"".join(recordio.to_frames(recordio.to_records(array, array[:, 0])))
    assert (tmp_path / "out").read_bytes() == expected


def scipy_npz(matrix):
    return npz(lambda file: scipy.sparse.save_npz(file, matrix))


SPARSE = {
    **{form: scipy.sparse.coo_matrix(X).asformat(form) for form in ("csr", "csc", "coo", "dia")},
    "bsr": scipy.sparse.bsr_matrix(X, blocksize=(3, 2)),
    "csr_array": scipy.sparse.csr_array(X),
    "booleans": scipy.sparse.csr_matrix(X > 2),
    "repeats": scipy.sparse.coo_matrix(([1, 2, 4], ([1, 0, 1], [2, 0, 2])), shape=(3, 3)),
    "padded_diagonals": scipy.sparse.dia_matrix((np.arange(1, 11).reshape(2, 5), [-2, 1]), (3, 4)),
    "all_zero": scipy.sparse.csc_matrix((2, 3)),
    "many_rows": scipy.sparse.eye(17000, 2, -16500, format="csr"),
    "many_rows_by_column": scipy.sparse.eye(17000, 2, -16500, format="csc"),
}


@pytest.mark.parametrize("matrix", SPARSE.values(), ids=list(SPARSE))
def test_scipys_files(tmp_path, matrix):
    assert convert(tmp_path, scipy_npz(matrix)).passed
    assert logical(tmp_path / "out") == matrix.toarray().tolist()
    assert stored(tmp_path / "out")[0]["features/values"][3] is not None


def altered(form, **changes):
    arrays = dict(np.load(io.BytesIO(scipy_npz(SPARSE[form])))) | changes
    return npz(**{name: array for name, array in arrays.items() if array is not None})


def test_a_label_may_stand_beside_scipys_arrays(tmp_path):
    assert convert(tmp_path, altered("csr", label=Y)).passed
    assert logical(tmp_path / "out", "label/values") == Y[:, None].tolist()


def promising(shape):
    file = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + bytes(64)


def zipped(name, data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, data)
    return file.getvalue()


DAMAGED = {
    "cut_values": (npy(X)[:-1], "truncated-file"),
    "cut_header": (npy(X)[:40], "truncated-file"),
    "bad_header": (npy(X).replace(b"shape", b"shope"), "corrupt-data"),
    "two_arrays": (npy(X) * 2, "corrupt-data"),
    "huge_shape": (promising((2**40, 2**20)), "truncated-file"),
    "negative_shape": (promising((-2, -4)), "corrupt-data"),
    "huge_member": (zipped("features.npy", promising((2**40, 8))), "truncated-file"),
    "not_an_array": (zipped("features", "1,2,3,4,5,6"), "corrupt-data"),
    "cut_zip": (npz(features=X)[:-30], "corrupt-data"),
    "flipped_value": (flip(npz(features=np.ones((900, 900))), 6_000_000), "corrupt-data"),
    "label_count": (npz(features=X, label=Y[:4]), "length-mismatch"),
    "sparse_label_count": (altered("csr", label=Y[:4]), "length-mismatch"),
    "no_rows": (npz(features=X[:0]), "empty-dataset"),
    "column_past_width": (altered("csr", shape=[6, 3]), "bad-tensor"),
    "negative_column": (altered("coo", col=-SPARSE["coo"].col), "bad-tensor"),
    "row_past_height": (altered("csc", shape=[5, 4]), "bad-tensor"),
    "pointers_descend": (altered("csr", indptr=[0, 4, 2, 4, 7, 7, 8]), "bad-tensor"),
    "values_left_over": (altered("csr", indptr=[0, 2, 2, 4, 7, 7, 7]), "bad-tensor"),
    "pointers_too_few": (altered("csc", indptr=[0, 8]), "bad-tensor"),
    "indices_too_few": (altered("csr", indices=[0]), "bad-tensor"),
    "float_indices": (altered("csr", indices=np.zeros(8)), "bad-tensor"),
    "unknown_format": (altered("csr", format=b"xyz"), "bad-tensor"),
    "no_pointers": (altered("csr", indptr=None), "corrupt-data"),
}


@pytest.mark.parametrize(("data", "code"), DAMAGED.values(), ids=list(DAMAGED))
def test_damage_is_a_finding(tmp_path, data, code):
    assert [finding.code for finding in convert(tmp_path, data).findings] == [code]


@pytest.mark.parametrize(
    "data", [npz(np.savez_compressed, features=X, label=Y), npz(features=X[:1], label=Y[:1])]
)
def test_no_changed_byte_of_an_npz_changes_the_output(tmp_path, data):
    convert(tmp_path, data)
    expected = (tmp_path / "out").read_bytes()
    for at in range(len(data)):
        (tmp_path / "out").unlink(missing_ok=True)
        with suppress(RecordgateError):
            if convert(tmp_path, flip(data, at, 1 << at % 8), label="label").passed:
                assert (tmp_path / "out").read_bytes() == expected, at


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("pack", [npy, lambda array: npz(features=array)], ids=["npy", "npz"])
def test_pickles_are_never_loaded(tmp_path, pack):
    with pytest.raises(RecordgateError, match="pickles are never read"):
        convert(tmp_path, pack(np.array([Trap(tmp_path / "sprung")])))
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_a_row_past_the_limit_is_refused(tmp_path):
    with pytest.raises(RecordgateError, match="32 bytes, past the limit of 31"):
        convert(tmp_path, npy(X), max_record_bytes=31)


def test_columns_are_chosen_by_name(tmp_path):
    source, out = save(tmp_path / "a.npz", npz(x=X, y=Y, meta=np.array({}))), tmp_path / "out"
    command = ("convert", source, out, "--to", "recordio")
    assert '"features" for --features; it has meta, x, y' in refusal(*command)
    named = (*command, "--features", "x")
    assert '"label" for --label; it has meta, x, y' in refusal(*named, "--label", "label")
    assert "both name" in refusal(*named, "--label", "x")
    assert not out.exists()
    assert "left out: meta, y. The rows have no label" in run(*named).stdout
    assert set(stored(out)[0]) == {"features/values"}
    assert run(*named, "--label", "y").returncode == 0
    assert logical(out, "label/values") == Y[:, None].tolist()


def test_files_of_a_glob_must_agree(tmp_path):
    save(tmp_path / "a.npz", npz(features=X, label=Y))
    save(tmp_path / "b.npz", npz(features=X[:2, :3], label=Y[:2]))
    save(tmp_path / "c.npz", npz(features=X[:3].astype("float32"), label=Y[:3]))
    save(tmp_path / "d.npz", npz(features=X))
    report = recordio.convert(tmp_path / "*.npz", tmp_path / "out", to="recordio")
    assert counts(report) == {
        ("wrong-length", "features"): 2,
        ("wrong-kind", "features"): 3,
        ("missing-feature", "label"): 6,
    }


@pytest.mark.parametrize(
    "header", [b"-" * 9000 + b"1\n", b"1" + b"+1" * 4000 + b"\n"], ids=["signs", "sums"]
)
def test_a_header_too_deep_for_pythons_parser_is_damage(tmp_path, header):
    data = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header
    assert counts(convert(tmp_path, data)) == {("corrupt-data", None): 1}


def test_a_block_index_does_not_wrap_round(tmp_path):
    blocks = {"data": np.ones((1, 1, 4)), "indices": [1 << 62], "indptr": [0, 1]}
    report = convert(tmp_path, npz(format="bsr", shape=[1, 4], **blocks))
    assert counts(report) == {("bad-tensor", None): 1}


def test_a_table_with_a_column_of_indices_is_not_taken_for_dense(tmp_path):
    with pytest.raises(RecordgateError, match='"features" is sparse'):
        convert(tmp_path, npz(features=X, **{"features/indices": X}))
    report = convert(tmp_path, npz(features=X, label=Y, **{"features/shape": Y}))
    assert "Columns left out: features/shape." in report.notes
