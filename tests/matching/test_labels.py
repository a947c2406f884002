"""The rules of `label`."""

import numpy as np
import pyarrow as pa
import pytest

import recordgate
from tests.support.containers import parquet
from tests.support.records import counts, dataset, failing, save

RULE = 'allow_unexpected: true label: "y"'


def validate(folder, **labels):
    for name, own in labels.items():
        parquet(folder / f"{name.replace('_', '/')}.parquet", pa.table({"y": own}))
    return recordgate.validate(folder, save(folder / "contract.pbtxt", RULE))


def test_an_unseen_class_is_named_at_its_first_record(tmp_path):
    report = validate(tmp_path, train=["a", "b"] * 9, val=["a", "c", "c", "d"])
    assert not report.passed and failing(report) == {("unseen-label", "y"): [1, 3]}
    assert (
        report.findings[0].samples[0].detail == '"c" is in 2 records of val, and in none of train'
    )


@pytest.mark.parametrize(
    ("train", "test"),
    [([0, 1] * 9, [-1] * 5), ([0.5, 1.5] * 9, [2.5]), ([n * 37 % 101 for n in range(101)], [999])],
    ids=["withheld", "floats", "amounts"],
)
def test_what_is_no_unseen_class(tmp_path, train, test):
    assert not validate(tmp_path, train=train, test=test).findings


@pytest.mark.parametrize(
    ("records", "shares"), [(300, [0.5] * 2), (20_000, [0.95, 0.05]), (300_000, [0.002] * 500)]
)
@pytest.mark.parametrize("shards", [1, 3])
def test_sorted_labels_are_unshuffled(tmp_path, records, shares, shards):
    labels = np.random.default_rng(0).choice(len(shares), records, p=shares)
    for name, order in ("mixed", labels), ("sorted", np.sort(labels)):
        parts = {f"train_{n}": part for n, part in enumerate(np.array_split(order, shards))}
        expected = {("unshuffled", "y"): 1} if name == "sorted" else {}
        assert counts(validate(tmp_path / name, **parts)) == expected


def test_runs_that_a_buffer_mixes_are_not_unshuffled(tmp_path):
    labels = np.random.default_rng(0).integers(0, 10, 1000).repeat(50)
    assert not validate(tmp_path, train=labels).findings


def test_conflicting_labels_only_warn(tmp_path):
    records = [{"x": x, "y": y} for x, y in [(1, 0), (1, 0), (2, 0), (1, 1), (2, 0)]]
    rule = RULE + ' distinct { of: "x" }'
    report = recordgate.validate(dataset(tmp_path, {"train.tfrecord": records}, rule))
    assert report.passed and failing(report) == {("conflicting-labels", "x"): [3]}
