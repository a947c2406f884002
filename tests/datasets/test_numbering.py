"""Names with N-of-M that do not make one whole set."""

import pytest

import recordgate
from tests.support.records import dataset

LEFT_OVER, SCATTERED = ("count-mismatch", "error"), ("missing-shard", "warning")
CASES = {
    "a fold is whole": (["train_fold_1_of_5.tfrecord", "val-Fold1of5.tfrecord"], []),
    "not a fold": (["scaffold_1_of_2.tfrecord"], [("missing-shard", "error", 1)]),
    "past the total": ([f"a_{n:02}-of-02.tfrecord" for n in range(4)], [(*LEFT_OVER, 2)]),
    "an earlier run's": (
        ["a-00000-of-00001", "a-00000-of-00002", "a-00001-of-00002"],
        [(*LEFT_OVER, 1)],
    ),
    "endings of their own": (["a-00000-of-00002-ab12", "a-00001-of-00002-cd34"], [(*SCATTERED, 1)]),
    "a folder for each writer": (
        ["train/w0/a-00000-of-00002", "train/w1/a-00001-of-00002"],
        [(*SCATTERED, 1)],
    ),
    "half of each split": (
        ["train/a-00000-of-00002", "val/a-00001-of-00002"],
        [("missing-shard", "error", 2)],
    ),
    "one number twice": (
        ["a-00000-of-00002-ab12", "a-00000-of-00002-cd34"],
        [("missing-shard", "error", 2)],
    ),
}


@pytest.mark.parametrize(("names", "expected"), CASES.values(), ids=list(CASES))
def test_numbering(tmp_path, names, expected):
    report = recordgate.validate(dataset(tmp_path, {name: [{"a": name}] for name in names}))
    assert [(f.code, f.severity, f.count) for f in report.findings] == expected
