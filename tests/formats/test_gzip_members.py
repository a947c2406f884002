"""Empty gzip members, at which TensorFlow stops."""

import gzip

import pytest

import recordgate
from tests.support import cli
from tests.support.records import counts, frames, payloads, places, save

# Each member's number of records, and the record at which TensorFlow stops early.
LAYOUTS = {
    "first": ([0, 2], 0),
    "between": ([2, 0, 1], 2),
    "two between": ([1, 0, 0, 1], 1),
    "after many": ([50_000, 1, 0, 1], 50_001),
    "last": ([2, 0], None),
    "two last": ([1, 1, 0, 0], None),
}
layouts = pytest.mark.parametrize(("sizes", "stop"), LAYOUTS.values(), ids=list(LAYOUTS))


def shard(folder, sizes):
    members = (gzip.compress(frames([{"a": 1}]) * size) for size in sizes)
    return save(folder / "records.0.gz", b"".join(members))


@layouts
def test_an_empty_member_before_more_records_fails(tmp_path, sizes, stop):
    report = recordgate.validate(shard(tmp_path, sizes))
    assert places(report) == ([] if stop is None else [("corrupt-data", None, stop)])
    assert report.records == sum(sizes)


@layouts
def test_tensorflow_stops_there(tmp_path, sizes, stop):
    tf = pytest.importorskip("tensorflow")
    batches = tf.data.TFRecordDataset(str(shard(tmp_path, sizes)), "GZIP").batch(10_000)
    assert sum(map(len, batches)) == (sum(sizes) if stop is None else stop)


def test_repair_keeps_every_record(tmp_path):
    shard(tmp_path / "data", [2, 0, 1])
    assert cli.run("repair", tmp_path / "data", tmp_path / "out").returncode == 0
    assert len(payloads(tmp_path / "out/records.0.gz")) == 3


def test_rtp_rows_after_an_empty_member_fail(tmp_path):
    config = '{"features": [{"feature_name": "a", "feature_type": "raw_feature"}]}'
    rows = save(tmp_path / "rows.gz", b"".join(map(gzip.compress, [b"1\n", b"", b"2\n"])))
    flags = {"fg_config": save(tmp_path / "fg.json", config), "selected_cols": "0"}
    assert counts(recordgate.validate(rows, **flags)) == {("corrupt-data", None): 1}
