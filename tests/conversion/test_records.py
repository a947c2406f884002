"""TFRecord and RecordIO as sources."""

import gzip

import numpy as np
import pytest

import recordgate
from recordgate import RecordgateError, recordio
from tests.conversion import wire
from tests.conversion.wire import examples, logical, record, stored, strings, tensor
from tests.support import cli
from tests.support import records as tfrecords
from tests.support.places import real, sources
from tests.support.records import KINDLESS, NO_FLOATS, counts, example, flip, places, save

VALID = [row["path"] for row in sources("recordio") if row["expected facts"].startswith("valid")]
ROW = {"features": [1.0, 2.0], "label": 1}


def convert(source, out, to, **flags):
    report = recordio.convert(source, out, to=to, **flags)
    assert out.exists() == report.passed
    return report


@pytest.mark.parametrize("storage", [None, "sparse"])
@pytest.mark.parametrize("name", VALID)
def test_real_files_go_to_tfrecord_and_back(tmp_path, name, storage):
    source = real("recordio") / name
    there = convert(source, tmp_path / "a", "tfrecord", storage=storage)
    assert convert(tmp_path / "a", tmp_path / "b", "recordio").passed
    same = recordgate.diff(source, tmp_path / "b", rtol=0, atol=0).passed
    assert same == ("dense_f64" not in name) == (not any("Precision" in n for n in there.notes))
    assert recordgate.diff(source, tmp_path / "b", rtol=1e-7, atol=0).passed


def test_recordio_keeps_every_name_in_an_example(tmp_path):
    features = {"values": tensor([7], keys=[1], shape=[2]), "tags": strings(b"a", b"b")}
    source = wire.write(tmp_path / "in", [record(features, tensor([-1], "int32"), uid="r0")])
    convert(source, tmp_path / "out", "tfrecord")
    assert examples(tmp_path / "out") == [
        {
            "features/values": [0, 7],
            "features/tags": [b"a", b"b"],
            "label/values": [-1],
            "uid": [b"r0"],
        }
    ]
    assert recordgate.diff(source, tmp_path / "out").findings == []


@pytest.mark.parametrize(("width", "sparse"), [(4096, False), (4097, True)])
def test_only_wide_rows_stay_sparse_in_an_example(tmp_path, width, sparse):
    source = wire.write(tmp_path / "in", [record(tensor([7], keys=[1], shape=[width]))])
    report = convert(source, tmp_path / "out", "tfrecord")
    assert ("features/values/indices" in examples(tmp_path / "out")[0]) == sparse
    assert any("tf.io.SparseFeature" in note for note in report.notes) == sparse


def test_a_name_that_the_layout_needs_is_refused(tmp_path):
    source = wire.write(tmp_path / "in", [record({"m": tensor([1], shape=[1, 1]), "m/shape": [5]})])
    with pytest.raises(RecordgateError, match='needs the name "features/m/shape"'):
        convert(source, tmp_path / "out", "tfrecord")


def test_named_features_become_the_records_two_values(tmp_path):
    rows = [{"x": [float(n), 2.0], "y": n, "id": "a"} for n in range(3)]
    source = tfrecords.write(tmp_path / "in.gz", rows, "gzip")
    report = convert(source, tmp_path / "out", "recordio", features="x", label="y")
    assert stored(tmp_path / "out") == [
        {
            "features/values": ("float32", [n, 2], [2], None),
            "label/values": ("int32", [n], [1], None),
        }
        for n in range(3)
    ]
    assert report.notes[1] == "Columns left out: id."
    with pytest.raises(RecordgateError, match=r"it has id, x, y$"):
        convert(source, tmp_path / "other", "recordio")
    with pytest.raises(RecordgateError, match='no column "z" for --label'):
        convert(source, tmp_path / "other", "tfrecord", label="z")


def test_the_same_format_is_copied_whole(tmp_path):
    payloads = [example({"a": KINDLESS}, lists={"steps": [1, 2]}), example({"b": "x"})]
    tfrecords.dataset(
        tmp_path / "in", {"train/part-0": payloads[:1], "val/part-0.gz": payloads[1:]}
    )
    report = convert(tmp_path / "in", tmp_path / "out.gz", "tfrecord")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == tfrecords.frames(payloads)
    assert report.notes[1].startswith("The splits train, val are now in one file.")


def test_parts_are_joined(tmp_path):
    report = convert(real("recordio/ml-io/split_records.pr"), tmp_path / "out", "recordio")
    assert counts(report) == {("multi-part-record", None): 5}
    assert (tmp_path / "out").read_bytes() == real(
        "recordio/ml-io/complete_records.pr"
    ).read_bytes()


def test_recordio_can_be_made_dense_float32(tmp_path):
    source = real("recordio/sdk/sparse_f64_nolabels.pbr")
    convert(source, tmp_path / "out", "recordio", storage="dense", dtype="float32")
    expected = np.load(source.with_suffix(".npz"))["features"].astype("float32")
    assert logical(tmp_path / "out") == expected.tolist()
    assert {row["features/values"][::3] for row in stored(tmp_path / "out")} == {("float32", None)}


BAD_EXAMPLES = {
    "other_width": (ROW | {"features": 1.0}, "wrong-length", "features"),
    "no_values": (ROW | {"features": NO_FLOATS}, "wrong-length", "features"),
    "other_kind": (ROW | {"features": [1, 2]}, "wrong-kind", "features"),
    "no_kind": (ROW | {"features": KINDLESS}, "missing-feature", "features"),
    "no_features": ({"label": 1}, "missing-feature", "features"),
    "no_label": ({"features": [1.0, 2.0]}, "missing-feature", "label"),
    "shape_too_large": (ROW | {"features/shape": [2, 2]}, "bad-tensor", "features"),
    "shape_of_floats": (ROW | {"features/shape": 2.0}, "bad-tensor", "features"),
    "not_an_example": (b"text", "unparsable-record", None),
}


@pytest.mark.parametrize(("row", "code", "name"), BAD_EXAMPLES.values(), ids=list(BAD_EXAMPLES))
def test_a_bad_example_stops_the_conversion(tmp_path, row, code, name):
    source = tfrecords.write(tmp_path / "in", [ROW, row, ROW])
    assert places(convert(source, tmp_path / "out", "recordio")) == [(code, name, 1)]


def test_a_label_that_first_appears_late_is_not_dropped(tmp_path):
    shards = {"part-0": [{"features": [1.0, 2.0]}] * 3, "part-1": [ROW]}
    report = convert(tfrecords.dataset(tmp_path / "in", shards), tmp_path / "out", "recordio")
    assert counts(report) == {("missing-feature", "label"): 3}


def test_a_feature_list_is_a_matrix_of_its_steps(tmp_path):
    rows = [
        example({}, lists={"features": steps}) for steps in ([[1, 2], [3, 4]], [[1], [2, 3, 4]])
    ]
    convert(tfrecords.write(tmp_path / "even", rows[:1]), tmp_path / "a", "recordio")
    assert logical(tmp_path / "a") == [[[1, 2], [3, 4]]]
    report = convert(tfrecords.write(tmp_path / "uneven", rows), tmp_path / "b", "recordio")
    assert places(report) == [("wrong-shape", "features", 1)]


def test_the_datasets_contract_holds(tmp_path):
    contract = 'allow_unexpected: true feature { name: "features" max: 1 }'
    source = tfrecords.dataset(tmp_path / "in", {"part-0": [ROW]}, contract)
    assert counts(convert(source, tmp_path / "out", "recordio")) == {
        ("out-of-range", "features"): 1
    }


DAMAGED = {
    "checksum": (flip(tfrecords.frames([ROW] * 3), -6), "corrupt-data"),
    "cut_recordio": (wire.frames([record([1])] * 3)[:-2], "truncated-file"),
    "drift": (wire.frames([record([1]), record([1, 2])]), "wrong-length"),
    "repeated_key": (wire.frames([record(tensor([1, 2], keys=[0, 0], shape=[2]))]), "bad-tensor"),
    "csv": (b"features,label\n1,2\n", "unsupported-format"),
    "empty": (b"", "empty-dataset"),
}


@pytest.mark.parametrize(("data", "code"), DAMAGED.values(), ids=list(DAMAGED))
def test_a_damaged_source_exits_1_and_writes_nothing(tmp_path, data, code):
    report = cli.report(
        "convert", save(tmp_path / "in", data), tmp_path / "out", "--to", "tfrecord"
    )
    assert (report["verdict"], report["findings"][0]["code"]) == ("FAIL", code)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_indices_without_a_shape_are_not_taken_for_a_dense_row(tmp_path):
    source = tfrecords.write(tmp_path / "in", [ROW | {"features/indices": [3, 900]}])
    assert counts(convert(source, tmp_path / "out", "recordio")) == {("bad-tensor", "features"): 1}


def test_a_column_that_first_appears_in_a_later_shard_is_listed_as_left_out(tmp_path):
    shards = {"a.tfrecord": [ROW], "b.tfrecord": [ROW | {"late": 1}]}
    report = convert(tfrecords.dataset(tmp_path / "in", shards), tmp_path / "out", "recordio")
    assert "Columns left out: late." in report.notes


def test_an_output_that_replaces_a_file_or_belies_its_name_gets_a_note(tmp_path):
    source, out = tfrecords.write(tmp_path / "in", [ROW]), tmp_path / "out.tfrecord"
    assert convert(source, out, "tfrecord").notes == ("Wrote 1 TFRecord record to out.tfrecord.",)
    out.unlink()
    convert(source, out, "recordio")
    assert convert(source, out, "recordio").notes == (
        "Wrote 1 RecordIO record to out.tfrecord.",
        "It replaced the file that was there.",
        "Its name says TFRecord, which it is not.",
    )


def test_only_one_features_column_can_be_named(tmp_path):
    flags = "--to", "recordio", "--features", "a", "--features", "b"
    assert "one column" in cli.refusal("convert", tmp_path / "in", tmp_path / "out", *flags)
