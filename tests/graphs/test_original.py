"""The original's arrays, in each form that they are saved in."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from recordgate.graphs.chunks import read_chunk
from recordgate.graphs.files import Damaged, File
from tests.graphs.verifying import edit_json, found, verify
from tests.graphs.writing import Dataset, raw_array
from tests.support.records import flip

FORMS = ["numpy", "parquet", "csv"]


@pytest.mark.parametrize("form", FORMS)
def test_each_format_passes_and_shows_a_change(tmp_path, form):
    data = Dataset()
    data.set_feature("user", "cube", np.arange(18 * 6, dtype=np.int16).reshape(18, 2, 3))
    data.set_feature("user", "mask", np.arange(18) % 3 == 0)
    data.set_feature("user", "odd", np.resize(np.float32([np.nan, np.inf, -0.0, 1e-40]), 18))
    data.set_feature("user", "stamp", np.arange(18) + (1 << 62))
    assert verify(data.write(tmp_path / "good", form, form))["findings"] == []
    data.data["node"]["user"]["stamp"][17] += 1
    data.edges["user:follows:user"][39, 0] ^= 1
    assert found(verify(data.write(tmp_path / "bad", form, form))) == {
        "feature-mismatch user/stamp": 1,
        "edge-mismatch user:follows:user": 1,
    }


# The original's value, the partitions' value, the original's format, and whether they are equal.
CASTS = {
    "widened": (np.int32(5), np.int64(5), "numpy", True),
    "exact as float32": (np.float64(0.5), np.float32(0.5), "parquet", True),
    "rounded": (np.float64(0.1), np.float32(0.1), "numpy", False),
    "wrapped": (np.int64(256), np.uint8(0), "numpy", False),
    "sign lost": (np.int8(-1), np.uint8(255), "numpy", False),
    "large integer rounded": (np.int64(2**53 + 1), np.float64(2**53), "numpy", False),
    "text rounded": (np.float64(0.1), np.float32(0.1), "csv", True),
    "text overflows": (np.float64(1e300), np.float32(np.inf), "csv", False),
    "text fraction": (np.float64(1.5), np.int64(1), "csv", False),
    "text NaN": (np.float64(np.nan), np.int64(-(2**63)), "csv", False),
}


@pytest.mark.parametrize(("original", "stored", "form", "equal"), CASTS.values(), ids=list(CASTS))
def test_another_dtype_is_compared_by_value(tmp_path, original, stored, form, equal):
    data = Dataset()
    data.set_feature("user", "x", np.full(18, original), np.full(18, stored))
    report = verify(data.write(tmp_path, form))
    assert found(report) == ({} if equal else {"feature-mismatch user/x": 18})
    assert found(report, "warning") == ({} if form == "csv" else {"wrong-dtype user/x": 1})


@pytest.mark.parametrize(
    ("bits", "errors"), [(0x3DCD, {}), (0x3DCC, {"feature-mismatch user/x": 18})]
)
def test_text_is_rounded_to_the_nearest_bfloat16(tmp_path, bits, errors):
    data = Dataset()
    data.data["node"]["user"]["x"] = np.full(18, 0.1)
    for part in data.parts:
        part.files["node_feat"]["user/x"] = raw_array(4, 16, [9], np.full(9, bits, "<u2").tobytes())
    assert found(verify(data.write(tmp_path, "csv"))) == errors


def save_table(path, columns, shape=None):
    parquet.write_table(pa.table(columns, metadata=shape and {"shape": shape}), path)


def as_columns(values):
    return {str(n): column.copy() for n, column in enumerate(values.T)}


def cut(path, _):
    path.write_bytes(path.read_bytes()[:-3])


def lists(values, type_):
    return {"0": pa.array(values.tolist(), type_)}


# How the first chunk of user/feat is saved instead, and the code that this gives.
CHUNKS = {
    "Fortran order": ("npy", lambda p, a: np.save(p, np.asfortranarray(a)), None),
    "big-endian": ("npy", lambda p, a: np.save(p, a.astype(">f4")), None),
    "npy absent": ("npy", lambda p, a: p.unlink(), "missing-file"),
    "npy cut": ("npy", cut, "truncated-file"),
    "npy is text": ("npy", lambda p, a: p.write_text("1,2,3\n"), "corrupt-data"),
    "npy of objects": ("npy", lambda p, a: np.save(p, a.astype(object)), "unsupported-format"),
    "npy with an axis more": ("npy", lambda p, a: np.save(p, a[:, None]), "wrong-shape"),
    "no shape": ("parquet", lambda p, a: save_table(p, as_columns(a)), None),
    "lists": ("parquet", lambda p, a: save_table(p, lists(a, pa.list_(pa.float32()))), None),
    "fixed lists": (
        "parquet",
        lambda p, a: save_table(p, lists(a, pa.list_(pa.float32(), 3)), "(9, 3)"),
        None,
    ),
    "ragged lists": (
        "parquet",
        lambda p, a: save_table(p, {"0": [[1.0], [], [1.0, 2]]}),
        "wrong-shape",
    ),
    "shape is code": (
        "parquet",
        lambda p, a: save_table(p, as_columns(a), "(9, 1+2)"),
        "bad-metadata",
    ),
    "shape's rows": (
        "parquet",
        lambda p, a: save_table(p, as_columns(a), "(8, 3)"),
        "bad-metadata",
    ),
    "shape's width": (
        "parquet",
        lambda p, a: save_table(p, as_columns(a), "(9, 4)"),
        "bad-metadata",
    ),
    "strings": ("parquet", lambda p, a: save_table(p, {"0": ["1"] * 9}), "corrupt-data"),
    "Parquet cut": ("parquet", cut, "truncated-file"),
    "Parquet is text": ("parquet", lambda p, a: p.write_text("1,2,3\n"), "corrupt-data"),
    "savetxt": ("csv", lambda p, a: np.savetxt(p, a, delimiter=","), None),
    "Windows": (
        "csv",
        lambda p, a: p.write_bytes(b"\xef\xbb\xbf" + p.read_bytes().replace(b"\n", b"\r\n\r\n")),
        None,
    ),
    "lines of spaces": ("csv", lambda p, a: p.write_text(f" \n{p.read_text()}\t \n "), None),
    "no last newline": ("csv", lambda p, a: p.write_bytes(p.read_bytes().strip()), None),
    "header": ("csv", lambda p, a: p.write_text("a,b,c\n" + p.read_text()), "corrupt-data"),
    "semicolons": ("csv", lambda p, a: np.savetxt(p, a, delimiter=";"), "corrupt-data"),
    "ragged": ("csv", lambda p, a: p.write_text(p.read_text() + "1\n"), "corrupt-data"),
    "endless line": ("csv", lambda p, a: p.write_text("1," * (2 << 20)), "corrupt-data"),
}


@pytest.mark.parametrize(("suffix", "save", "code"), CHUNKS.values(), ids=list(CHUNKS))
def test_chunk(tmp_path, suffix, save, code):
    data = Dataset()
    data.write(tmp_path, suffix.replace("npy", "numpy"))
    save(tmp_path / f"original/user-feat-0.{suffix}", data.data["node"]["user"]["feat"][:9])
    report = verify(tmp_path)
    assert found(report) == ({f"{code} user/feat": 1} if code else {})
    for finding in report["findings"]:
        assert finding["samples"][0]["file"] == f"original/user-feat-0.{suffix}"


def test_absolute_paths_chunk_counts_and_default_delimiters(tmp_path):
    def respell(document):
        document["num_nodes_per_chunk"] = [[n - 1, 1] for n in document.pop("num_nodes_per_type")]
        for spec in [*document["edges"].values(), *document["node_data"]["user"].values()]:
            del spec["format"]["delimiter"]
            spec["data"] = [str(tmp_path / "original" / name) for name in spec["data"]]

    edit_json(Dataset().write(tmp_path, "csv") / "original/metadata.json", respell)
    assert verify(tmp_path)["findings"] == []
    (tmp_path / "original/user-feat-1.csv").unlink()
    assert verify(tmp_path)["findings"][0]["samples"][0]["file"] == "original/user-feat-1.csv"


@pytest.mark.parametrize("line", ["one", "0.5", "0,1"])
def test_an_assignment_that_is_not_a_partition(tmp_path, line):
    (Dataset().write(tmp_path) / "assignments/user.txt").write_text(f"{line}\n" * 18)
    assert found(verify(tmp_path)) == {"bad-assignment user": 1}


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="long double is a double here")
@pytest.mark.parametrize(("integer", "errors"), [(2**53, 0), (2**53 + 1, 9)])
def test_an_integer_column_beside_floats_is_compared_exactly(tmp_path, integer, errors):
    data = Dataset()
    data.set_feature("user", "x", np.tile([2.0**53, 0.5], (18, 1)))
    data.write(tmp_path, "parquet")
    save_table(tmp_path / "original/user-x-0.parquet", {"a": [integer] * 9, "b": [0.5] * 9})
    assert found(verify(tmp_path)).get("feature-mismatch user/x", 0) == errors


def test_any_changed_byte_of_a_table_is_read_or_is_damage(tmp_path):
    path = tmp_path / "a.parquet"
    save_table(path, {"a": [[1.0], [2.0], [3.0]], "b": [4.0, 5.0, 6.0]})
    data, damaged = path.read_bytes(), 0
    for at in range(len(data)):
        path.write_bytes(flip(data, at, 2))
        try:
            list(read_chunk(File(str(path), "a"), "parquet", ""))
        except Damaged:
            damaged += 1
    assert damaged > 100
