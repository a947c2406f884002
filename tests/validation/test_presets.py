"""Each fault that a preset knows is planted in one of 200 records, and found there alone."""

import math
import subprocess

import pytest

import recordgate
from recordgate import RecordgateError
from tests.support import cli
from tests.support.media import blank, photo
from tests.support.places import python_of
from tests.support.records import NO_BYTES, NO_FLOATS, NO_INTS, dataset, failing, save

BAD = 77
IMAGE, BOX, CLASS = "image/encoded", "image/object/bbox/", "image/object/class/"
WRIST = "steps/observation/wrist"
FRAMES = [photo(n, kind="png") for n in range(4)]


def detection(n):
    record = {
        IMAGE: photo(n),
        "image/height": 8,
        "image/width": 12,
        "image/format": ["jpeg", "JPG"][n % 2],
        BOX + "xmin": [0.0, 0.5],
        BOX + "xmax": [0.4, 1.0],
        BOX + "ymin": [0.1, 0.2],
        BOX + "ymax": [0.3, 0.9],
        CLASS + "label": [1, 90],
        CLASS + "text": ["person", "/m/90"],
        "image/object/area": NO_FLOATS,
        "image/object/keypoint/x": [0.1] * 34,
        "image/object/keypoint/y": [0.2] * 34,
        "mine": n,
    }
    if n % 10 == 1:  # No boxes, as empty lists.
        empty = {float: NO_FLOATS, int: NO_INTS, str: NO_BYTES}
        record |= {k: empty[type(v[0])] for k, v in record.items() if isinstance(v, list)}
    return {IMAGE: record[IMAGE]} if n % 10 == 2 else record


def episode(n):
    steps = 3 if n == BAD else 1 + n % 4
    return {
        "steps/is_first": [1] + [0] * (steps - 1),
        "steps/is_last": [0] * (steps - 1) + [1],
        "steps/is_terminal": [0] * (steps - 1) + [n % 2],
        "steps/action": [0.5] * 2 * (steps - 1) + [math.nan] * 2,
        "steps/reward": [0.0] * (steps - 1) + [math.nan],
        "steps/observation/state": [float(n)] * 2 * steps,
        "steps/instruction": ["BMW: pick it up"] * steps,
        "steps/points/ragged_flat_values": [1.0] * 7,
        WRIST: FRAMES[:steps],
    }


POINT = "image/object/keypoint/"
# fmt: off
FAULTS = [
    (detection, {IMAGE: photo(0)[:-30]}, f"error undecodable {IMAGE}"),
    (detection, {"image/height": 12}, "error check-failed stated-height"),
    (detection, {"image/width": 24}, "error check-failed stated-width"),
    (detection, {BOX + "xmax": [0.4, 1.01]}, f"error out-of-range {BOX}xmax"),
    (detection, {BOX + "ymin": [-0.1, 0.2]}, f"error out-of-range {BOX}ymin"),
    (detection, {BOX + "ymax": [math.nan, 0.9]}, f"error non-finite {BOX}ymax"),
    (detection, {BOX + "xmin": [0.0, 1.0]}, "error check-failed box-x-order"),
    (detection, {BOX + "ymin": [0.5, 0.2]}, "error check-failed box-y-order"),
    (detection, {BOX + "ymax": [0.3]}, "error check-failed box-corners"),
    (detection, {BOX + "ymax": None}, "error check-failed box-corners"),
    (detection, {CLASS + "label": [1]}, f"error check-failed one-value-a-box({CLASS}label)"),
    (detection, {"image/object/area": [1.0]},
     "error check-failed one-value-a-box(image/object/area)"),
    (detection, {"image/object/mask": FRAMES[:1]},
     "error check-failed one-mask-a-box(image/object/mask)"),
    (detection, {POINT + "x": [0.1] * 33, POINT + "y": [0.1] * 33},
     "error check-failed keypoints-a-box"),
    (detection, {POINT + "y": [0.1] * 32}, "error check-failed whole-keypoints"),
    (detection, {POINT + "visibility": [2]}, "error check-failed whole-keypoints"),
    (detection, {POINT + "y": None}, "error check-failed keypoints-have-y"),
    (detection, {"image/object/mask": [0.0] * 7},
     "error check-failed float-masks(image/object/mask)"),
    (detection, {CLASS + "label": None, CLASS + "text": NO_BYTES},
     "error check-failed box-classes"),
    (detection, {CLASS + "label": [0, 1]}, f"error out-of-range {CLASS}label"),
    (detection, {IMAGE: photo(0, kind="png")}, "warning check-failed stated-format"),
    (detection, {IMAGE: photo(0, orientation=6)}, "warning check-failed upright"),
    (detection, {IMAGE: blank()}, "warning check-failed not-blank"),
    (episode, {**dict.fromkeys(episode(0)), "steps/is_first": NO_INTS, "steps/is_last": NO_INTS},
     "error wrong-length steps/is_first"),
    (episode, {"steps/reward": [0.0] * 2}, "error check-failed whole-steps(steps/reward)"),
    (episode, {WRIST: FRAMES[:2]}, f"error check-failed whole-steps({WRIST})"),
    (episode, {WRIST: NO_BYTES}, f"error check-failed whole-steps({WRIST})"),
    (episode, {"steps/is_first": [0, 0, 0]}, "error check-failed first-step"),
    (episode, {"steps/is_first": [1, 1, 0]}, "error check-failed first-step"),
    (episode, {"steps/is_last": [0, 0, 0]}, "error check-failed last-step"),
    (episode, {"steps/is_last": [1, 0, 1]}, "error check-failed last-step"),
    (episode, {"steps/is_terminal": [0, 1, 0]}, "error check-failed terminal-step"),
    (episode, {"steps/observation/state": [0.0] * 5 + [math.nan]},
     "error check-failed finite(steps/observation/state)"),
    (episode, {"steps/action": [0.0] * 3 + [math.nan] * 3},
     "error check-failed finite-until-last(steps/action)"),
    (episode, {"steps/reward": [0.0, 0.0, math.inf]},
     "error check-failed finite-until-last(steps/reward)"),
    (episode, {WRIST: [*FRAMES[:2], FRAMES[2][:-20]]},
     f"error check-failed frames-decode({WRIST})"),
    (episode, {WRIST: [b"", *FRAMES[:2]]}, f"error check-failed frames-decode({WRIST})"),
    (episode, {WRIST: [*FRAMES[:2], blank()]}, f"warning check-failed not-blank({WRIST})"),
    (episode, {WRIST: FRAMES[:1] * 3}, f"warning check-failed not-frozen({WRIST})"),
]
# fmt: on
PRESETS = {detection: "preset:detection", episode: "preset:rlds"}
CLEAN = {make: [make(n) for n in range(200)] for make in PRESETS}


@pytest.mark.parametrize(("make", "change", "expected"), FAULTS, ids=[f[2] for f in FAULTS])
def test_a_fault_is_reported_at_its_record_and_no_other(tmp_path, make, change, expected):
    records = list(CLEAN[make])
    records[BAD] = {k: v for k, v in (records[BAD] | change).items() if v is not None}
    [found] = recordgate.validate(
        dataset(tmp_path, {"a.tfrecord": records}), PRESETS[make]
    ).findings
    assert f"{found.severity} {found.code} {found.feature}" == expected
    assert (found.count, found.samples[0].record) == (1, BAD)


@pytest.mark.parametrize(
    ("make", "leak"), [(detection, ("split-leak", IMAGE)), (episode, ("leaked-record", None))]
)
def test_clean_data_raises_nothing_until_a_record_is_in_two_splits(tmp_path, make, leak):
    train, val = CLEAN[make][:150], CLEAN[make][150:]
    data = dataset(tmp_path, {"train/a.tfrecord": train, "val/a.tfrecord": val})
    assert not recordgate.validate(data, PRESETS[make]).findings
    assert f"{PRESETS[make]} applied" in cli.run("validate", data).stdout
    dataset(tmp_path, {"val/a.tfrecord": [*val, train[BAD]]})
    assert failing(recordgate.validate(data, PRESETS[make])) == {leak: [50]}


def test_images_with_no_boxes_at_all_raise_nothing(tmp_path):
    data = dataset(tmp_path, {"a.tfrecord": [{IMAGE: photo(0), "image/class/label": 0}]})
    assert not recordgate.validate(data, "preset:detection").findings


# As COCO's is: its ids have gaps, and its names are codes.
LABEL_MAP = """# COCO
item { name: "/m/01g317" id: 1 display_name: "person" keypoints { id: 0 label: "nose" } }
item {
  name: '/m/90'
  id: 90
  display_name: "l'été"
}
"""


@pytest.mark.parametrize(
    ("labels", "texts", "expected"),
    [
        ([90, 1], ["l'été", "/m/01g317"], None),
        ([90, 1], NO_BYTES, None),
        ([1, 12], ["person", "person"], ("not-allowed", CLASS + "label")),
        (NO_INTS, ["person", "Person"], ("not-allowed", CLASS + "text")),
        ([1, 90], ["person", "person"], ("check-failed", "label-text")),
    ],
)
@pytest.mark.parametrize("contract", [None, "preset:detection"])
def test_a_label_map(tmp_path, labels, texts, expected, contract):
    records = [
        *CLEAN[detection][:5],
        detection(5) | {CLASS + "label": labels, CLASS + "text": texts},
    ]
    data, schema = dataset(tmp_path, {"a.tfrecord": records}), save(tmp_path / "map", LABEL_MAP)
    report = recordgate.validate(data, contract, schema=schema)
    assert failing(report) == ({expected: [5]} if expected else {})


def test_a_label_map_that_cannot_apply(tmp_path):
    data = dataset(tmp_path, {"a.tfrecord": [{"label": 7}]})
    report = recordgate.validate(data, schema=save(tmp_path / "map", LABEL_MAP))
    assert list(failing(report)) == [("not-checked", "label-map")]
    with pytest.raises(RecordgateError, match="map:8: an item needs an id"):
        recordgate.validate(data, schema=save(tmp_path / "map", LABEL_MAP + "item { name: 'a' }"))


WRITER = """
import sys

import numpy as np
import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils import gcs_utils

gcs_utils._is_gcs_disabled = True
F, rng = tfds.features, np.random.default_rng(0)
step = {
    "observation": {
        "image": F.Image(shape=(8, 8, 3), encoding_format="jpeg"),
        "depth": F.Image(shape=(8, 8, 1), dtype=np.uint16),
        "state": F.Tensor(shape=(3,), dtype=np.float64),
        "points": F.Sequence(F.Tensor(shape=(2,), dtype=np.float32)),
        "cloud": F.Tensor(shape=(None, None), dtype=np.float32, encoding="zlib"),
        "words": F.Sequence(F.Text()),
    },
    "action": {"arm": F.Tensor(shape=(7,), dtype=np.float32)},
    "reward": np.float32,
    **dict.fromkeys(["is_first", "is_last", "is_terminal"], np.bool_),
}

def episode(steps):
    return {"episode_metadata": {"path": "a"}, "steps": [{
        "observation": {
            "image": rng.integers(0, 256, (8, 8, 3), np.uint8),
            "depth": rng.integers(0, 999, (8, 8, 1), np.uint16),
            "state": rng.random(3),
            "points": rng.random((rng.integers(0, 4), 2), np.float32),
            "cloud": rng.random((n + 1, 2), np.float32),
            "words": ["go"] * n,
        },
        "action": {"arm": np.full(7, np.nan if n == steps - 1 else 0, np.float32)},
        "reward": np.nan if n == steps - 1 else 1,
        "is_first": n == 0, "is_last": n == steps - 1, "is_terminal": n == steps - 1,
    } for n in range(steps)]}

class Robot(tfds.core.GeneratorBasedBuilder):
    VERSION = "1.0.0"

    def _info(self):
        features = {"steps": F.Dataset(step), "episode_metadata": {"path": F.Text()}}
        return tfds.core.DatasetInfo(builder=self, features=F.FeaturesDict(features))

    def _split_generators(self, _):
        return {split: self._generate_examples() for split in ("train", "val")}

    def _generate_examples(self):
        return enumerate(map(episode, [1, 2, 5, 1, 3]))

Robot(data_dir=sys.argv[1]).download_and_prepare()
"""


def test_ragged_and_one_step_episodes_from_real_tfds_raise_nothing(tmp_path):
    command = [python_of("tfds"), save(tmp_path / "write.py", WRITER), tmp_path / "out"]
    subprocess.run(command, check=True, capture_output=True)
    data = tmp_path / "out/robot/1.0.0"
    report = recordgate.validate(data, "preset:rlds")
    assert (report.records, report.findings) == (10, [])
    assert "ragged_flat_values" in cli.run("show", data).stdout
    assert recordgate.validate(data, "preset:rlds", schema=data / "features.json").passed
