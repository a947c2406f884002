import os

import pytest

import recordgate
from tests.support.records import counts, dataset

CASES = {
    "further words in folders": {
        "d/training/records.0": "training",
        "d/Testing/records.0": "testing",
    },
    "further words in names": {"d/valid.tfrecord": "valid", "d/x_training2.tfrecord": "training"},
    "not inside other words": {
        "invalid.tfrecord": None,
        "pretraining/contesting.tfrec": "pretraining",
    },
    "a project's folder": {"training/train.record": "train", "training/val.record": "val"},
    "a project's folder, alone": {"training/train.record": "train"},
    "a word in the dataset's name": {"human_eval-train.tfrecord-00000-of-00001": "train"},
    "with hyphens": {"test-suite-validation.tfrecord": "validation"},
    "after the split": {"train-human_eval.tfrecord": "train"},
    "all joined": {"train_human_eval.tfrec": "train", "eval_human_eval.tfrec": "eval"},
    "a word above the splits": {"dev/train/records.0": "train", "dev/test/records.0": "test"},
    "a word below the splits": {"train/valid/records.0": "train", "test/valid/records.0": "test"},
    "a word above the names": {"dev/train.tfrecord": "train", "dev/val.tfrecord": "val"},
    "a word in one name": {"train/dev_1.tfrecord": "train", "train/a.tfrecord": "train"},
    "a word in names under two folders": {
        "training/city.tfrecord": "training",
        "training/test_track.tfrecord": "training",
        "testing/test_track.tfrecord": "testing",
    },
    "one folder's word in the other's names": {
        "train/test_drive.tfrecord": "train",
        "val/train_station.tfrecord": "val",
    },
    "TFX's folder": {"Split-a/x_val.tfrec": "a", "Split-a/x_test.tfrec": "a"},
    "inside a folder's name": {
        "d/train2017/records.0": "train2017",
        "d/val2017/records.0": "val2017",
    },
    "other folders stay one": {"d/01/records.0": "d", "d/02/records.0": "d"},
}


@pytest.mark.parametrize("splits", CASES.values(), ids=list(CASES))
def test_the_splits_of_a_dataset(tmp_path, splits):
    shards = {name: [{"a": 1}] * 2**n for n, name in enumerate(splits)}
    expected = {}
    for name, split in splits.items():
        if split:
            expected[split] = expected.get(split, 0) + len(shards[name])
    assert recordgate.validate(dataset(tmp_path, shards)).splits == expected


def test_a_note_names_the_folders_that_were_assumed_to_be_splits(tmp_path):
    days = {f"{day}/records.0": [{"id": day, "user": 7}] for day in ("mon", "tue")}
    dataset(tmp_path, days, 'id: "id" group: "user"')
    assert "assumed to be splits: mon, tue." in str(recordgate.validate(tmp_path))
    report = recordgate.validate(tmp_path, split=["all=*"])
    assert report.passed and not report.notes


def test_a_split_that_is_a_link_to_another_leaks(tmp_path):
    dataset(tmp_path, {"train/records.0": [{"id": 1}]}, 'id: "id"')
    os.symlink("train", tmp_path / "latest")
    report = recordgate.validate(tmp_path)
    assert report.passed and "not read twice: latest/records.0" in str(report)
    os.symlink("train", tmp_path / "val")
    assert counts(recordgate.validate(tmp_path)) == {("split-leak", "id"): 1}


MOVES = {
    "out of a split": ({"train": [1, 2], "held": [3]}, {"train": [1], "held": [2, 3]}, 1),
    "into a split": ({"train": [1], "held": [2, 3]}, {"train": [1, 2, 3]}, 2),
    "a split loses its name": ({"train": [1], "val": [2]}, {"train": [1], "held": [2]}, 1),
    "between shards with none": ({"train": [1], "a": [2]}, {"train": [1], "b": [2]}, 0),
    "split for the first time": ({"all": [1, 2]}, {"train": [1], "val": [2]}, 0),
}


@pytest.mark.parametrize("pair", ["id", "content"])
@pytest.mark.parametrize(("old", "new", "moved"), MOVES.values(), ids=list(MOVES))
def test_beside_splits_the_shards_with_none_are_one_more(tmp_path, old, new, moved, pair):
    sides = (
        dataset(
            tmp_path / side, {f"{n}.tfrecord": [{"id": i} for i in ids] for n, ids in of.items()}
        )
        for side, of in (("old", old), ("new", new))
    )
    report = recordgate.diff(*sides, id="id", pair=pair)
    assert counts(report) == ({("split-changed", None): moved} if moved else {})
