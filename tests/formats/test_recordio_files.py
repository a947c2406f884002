"""Files that the SageMaker SDK, dmlc-core, ml-io and the XGBoost container wrote."""

import json
from typing import NamedTuple

import numpy as np
import pytest

import recordgate
from tests.conversion.wire import expand
from tests.support.cli import run
from tests.support.places import real, sources
from tests.support.records import counts, save


class Facts(NamedTuple):
    records: int
    dtype: str
    shape: list
    sparse: bool
    label: str | None
    arrays: str | None = None  # The file that holds the values it was written from.
    labels: list | None = None
    all_zero: tuple = ()
    multi_part: int = 0


F32, F64, I32, ZERO = "float32", "float64", "int32", (0, 4, 9)
XGB = "xgboost-container"
NPZ = ".npz"  # The one named like the file.
FACTS = {
    "sdk/dense_f32_labels.pbr": Facts(20, F32, [5], False, F32, NPZ),
    "sdk/dense_f32_nolabels.pbr": Facts(20, F32, [5], False, None, NPZ),
    "sdk/dense_f64_labels.pbr": Facts(20, F64, [5], False, F64, NPZ),
    "sdk/dense_i32_labels.pbr": Facts(12, I32, [4], False, I32, NPZ),
    "sdk/sparse_f32_labels.pbr": Facts(10, F32, [300], True, F32, NPZ, None, ZERO),
    "sdk/sparse_f64_nolabels.pbr": Facts(10, F64, [300], True, None, NPZ, None, ZERO),
    "sdk/sparse_i32_labels.pbr": Facts(10, I32, [300], True, F32, NPZ, None, ZERO),
    "sdk/matrix_dense.pbr": Facts(1, F32, [3, 4], False, F32, "matrix.npy", [1]),
    "sdk/matrix_sparse_by_row.pbr": Facts(1, F32, [3, 4], True, F32, "matrix.npy", [1]),
    "sdk/matrix_sparse_by_column.pbr": Facts(1, F32, [3, 4], True, F32, "matrix.npy", [1]),
    "multipart/magic_unsplit.pbr": Facts(3, F32, [3], False, F32, "magic.npy", [0, 1, 0]),
    "multipart/magic_dmlc_split.pbr": Facts(3, F32, [3], False, F32, "magic.npy", [0, 1, 0], (), 2),
    f"{XGB}/train.pb": Facts(5, I32, [5], False, I32, None, [0, 0, 0, 0, 1]),
    f"{XGB}/sparse_train.pb": Facts(5, I32, [5], True, I32, None, [0, 0, 0, 0, 1]),
    f"{XGB}/single_feature_label.pb": Facts(1, F64, [1], True, F64, None, [0], (0,)),
    f"{XGB}/dense_as_sparse.pbr": Facts(3, I32, [3], True, F64, None, [1] * 3),
    f"{XGB}/rectangular_sparse.pbr": Facts(4, I32, [3], True, F64, None, [1] * 4),
    f"{XGB}/single_value_center.pbr": Facts(3, I32, [3], True, F64, None, None, (0, 2)),
    "ml-io/test.pbr": Facts(3, I32, [3], False, I32, None, [1, 1, 0]),
    "ml-io/complete_records.pr": Facts(5, F32, [3], False, F32, None, [1, 2, 3, 4, 5]),
    "ml-io/split_records.pr": Facts(5, F32, [3], False, F32, None, [1, 2, 3, 4, 5], (), 5),
}
CORRUPT = "ml-io/corrupted_split_records.pr"


def fixture(name):
    return real("recordio") / name


def test_every_listed_file_has_a_case():
    fixture("")
    listed = {row["path"]: row["expected facts"] for row in sources("recordio")}
    assert {name for name, facts in listed.items() if facts.startswith("valid")} == set(FACTS)
    assert {name for name, facts in listed.items() if facts.startswith("INVALID")} == {CORRUPT}


@pytest.mark.parametrize("name", FACTS)
def test_a_valid_file_passes_and_shows_its_values(name):
    path, facts = fixture(name), FACTS[name]
    report = recordgate.validate(path)
    assert (report.passed, report.records) == (True, facts.records)
    warned = {("multi-part-record", None): facts.multi_part} if facts.multi_part else {}
    assert counts(report) == warned
    noted = [note.split()[0] for note in report.notes if "all-zero" in note]
    assert noted == ([str(len(facts.all_zero))] if facts.all_zero else [])

    shown = run("show", path, "--json", "--limit", 100).stdout.splitlines()
    rows = [json.loads(line)["features"] for line in shown]
    features = [row["features/values"] for row in rows]
    assert [(f["dtype"], f["shape"], f["keys"] is not None) for f in features] == [
        (facts.dtype, facts.shape, facts.sparse)
    ] * facts.records
    assert {row.get("label/values", {}).get("dtype") for row in rows} == {facts.label}
    assert tuple(i for i, f in enumerate(features) if f["keys"] == []) == facts.all_zero
    labels = facts.labels
    if facts.arrays:
        arrays = np.load(
            path.with_suffix(NPZ) if facts.arrays == NPZ else path.parent / facts.arrays
        )
        if facts.arrays == NPZ:
            arrays, labels = arrays["features"], arrays.get("labels")
        values = [expand(f["values"], f["shape"], f["keys"]) for f in features]
        assert values == arrays.reshape(-1, *facts.shape).tolist()
    if labels is not None:
        assert [row["label/values"]["values"] for row in rows] == [[label] for label in labels]


def test_the_corrupt_file_fails_at_its_orphan_part():
    report = recordgate.validate(fixture(CORRUPT))
    [error] = [finding for finding in report.findings if finding.severity == "error"]
    first = error.samples[0]
    assert (error.code, first.record, first.offset) == ("corrupt-data", 3, 264)
    assert "flag 3, but no record is open" in first.detail


TWINS = [
    ("sdk/matrix_dense.pbr", "sdk/matrix_sparse_by_row.pbr"),
    ("sdk/matrix_dense.pbr", "sdk/matrix_sparse_by_column.pbr"),
    ("sdk/matrix_sparse_by_column.pbr", "sdk/matrix_sparse_by_row.pbr"),
    ("multipart/magic_unsplit.pbr", "multipart/magic_dmlc_split.pbr"),
    ("ml-io/split_records.pr", "ml-io/complete_records.pr"),
    (f"{XGB}/train.pb", f"{XGB}/sparse_train.pb"),
]


@pytest.mark.parametrize("pair", ["position", "content"])
@pytest.mark.parametrize(("control", "candidate"), TWINS)
def test_twins_do_not_differ(control, candidate, pair):
    report = recordgate.diff(fixture(control), fixture(candidate), pair=pair)
    assert (report.passed, report.records) == (True, FACTS[control].records)


def test_a_diff_finds_the_missing_labels():
    report = recordgate.diff(
        fixture("sdk/dense_f32_labels.pbr"), fixture("sdk/dense_f32_nolabels.pbr")
    )
    assert counts(report) == {("feature-removed", "label/values"): 20}


@pytest.mark.parametrize(
    ("split", "whole"),
    [
        ("multipart/magic_dmlc_split.pbr", "multipart/magic_unsplit.pbr"),
        ("ml-io/split_records.pr", "ml-io/complete_records.pr"),
    ],
)
def test_repair_joins_the_parts_into_the_whole_file(tmp_path, split, whole):
    assert run("repair", fixture(split), tmp_path / "out").returncode == 0
    assert (tmp_path / "out" / fixture(split).name).read_bytes() == fixture(whole).read_bytes()


def record_ends(data):
    """The offsets at which a record ends."""
    ends, at = [], 0
    while at < len(data):
        word = int.from_bytes(data[at + 4 : at + 8], "little")
        at += 8 + ((word & (1 << 29) - 1) + 3) // 4 * 4
        ends += [at] * (word >> 29 in (0, 3))
    return ends


@pytest.mark.parametrize(
    "name",
    [
        "sdk/sparse_i32_labels.pbr",
        "multipart/magic_unsplit.pbr",
        "multipart/magic_dmlc_split.pbr",
        "ml-io/split_records.pr",
        f"{XGB}/train.pb",
    ],
)
def test_every_cut_fails_unless_it_falls_between_records(tmp_path, name):
    data = fixture(name).read_bytes()
    passing = {}
    for size in range(len(data) + 1):
        report = recordgate.validate(save(tmp_path / "cut", data[:size]), jobs=1)
        if report.passed:
            passing[size] = report.records
    assert passing == {end: count for count, end in enumerate(record_ends(data), 1)}
