"""A dataset that the real tensorflow-datasets writes, against its own features.json."""

import shutil
import subprocess

import pytest

import recordgate
from recordgate.formats.writing import frame_tfrecord
from tests.support.places import python_of

tf = pytest.importorskip("tensorflow")

BUILDER = """
import io
import sys

import numpy as np
import tensorflow_datasets as tfds
from PIL import Image
from tensorflow_datasets.core.utils import gcs_utils

gcs_utils._is_gcs_disabled = True
F = tfds.features


def saved(image, name):
    file = io.BytesIO()
    image.save(file, name)
    return file.getvalue()


class Drives(tfds.core.GeneratorBasedBuilder):
    VERSION = tfds.core.Version("1.0.0")

    def _info(self):
        return tfds.core.DatasetInfo(builder=self, features=F.FeaturesDict({
            "name": F.Text(),
            "audio": F.Audio(sample_rate=8000),
            "video": F.Video(shape=(None, 8, 6, 3)),
            "label": F.ClassLabel(names=["dry", "wet", "icy"]),
            "ego": {"speed": np.float32, "gear": {"number": np.uint8, "automatic": np.bool_}},
            "note": F.Scalar(np.int64, optional=True),
            "serial": np.uint64,
            "photo": F.Image(shape=(8, 6, 3), encoding_format="png"),
            "file": F.Image(),
            "depth": F.Image(shape=(8, 6, 1), dtype=np.float32),
            "mask": F.LabeledImage(labels=["road", "car"], shape=(8, 6, 1)),
            "pose": F.Tensor(shape=(3, 4), dtype=np.float64),
            "level": F.Tensor(shape=(), dtype=np.int32, minimum=0, maximum=5),
            "points": F.Tensor(shape=(None, 3), dtype=np.float32),
            "packed": F.Tensor(shape=(2, 3), dtype=np.float32, encoding="bytes"),
            "rows": F.Tensor(shape=(None, 3), dtype=np.int16, encoding="bytes"),
            "grid": F.Tensor(shape=(None, None), dtype=np.int16, encoding="bytes"),
            "zipped": F.Tensor(shape=(None, None), dtype=np.uint8, encoding="zlib"),
            "wheels": F.Sequence(np.float32, length=4),
            "frames": F.Sequence(F.Image(shape=(8, 6, 3))),
            "scans": F.Sequence(F.Tensor(shape=(None, None), dtype=np.int16, encoding="bytes")),
            "objects": F.Sequence({
                "box": F.BBoxFeature(),
                "kind": F.ClassLabel(num_classes=5),
                "id": F.Text(),
                "track": F.Sequence(np.int32),
            }),
            "cube": F.Sequence(F.Sequence(F.Sequence(np.int64, length=2))),
            "steps": F.Dataset({"reward": np.float32, "done": np.bool_}),
            "sign": F.Translation(["en", "fr"]),
            "signs": F.TranslationVariableLanguages(["en", "fr"]),
        }))

    def _split_generators(self, manager):
        return {"train": self._generate_examples(range(12)), "test": self._generate_examples([12])}

    def _generate_examples(self, numbers):
        for n in numbers:
            photo = np.random.default_rng(n).integers(0, 255, (8, 6, 3), np.uint8)
            count = n % 3
            box = F.BBox(0.0, 0.1, 0.5, 1.0)
            yield n, {
                "name": f"drive-{n}",
                "label": -1 if n == 12 else count,
                "ego": {"speed": 1.5, "gear": {"number": 255, "automatic": True}},
                "note": n if n % 2 else None,
                "serial": 2**64 - 1,
                "photo": photo,
                "file": saved(Image.new("RGB" if n % 2 else "L", (20 + n, 20)), "JPEG"),
                "depth": np.ones((8, 6, 1), np.float32),
                "mask": saved(Image.fromarray(photo[..., 0] % 2), "PNG"),
                "pose": np.ones((3, 4)),
                "level": 5,
                "audio": np.arange(9),
                "video": [photo] * 2,
                "points": np.ones((count, 3), np.float32),
                "packed": np.ones((2, 3), np.float32),
                "rows": np.ones((count, 3), np.int16),
                "grid": np.ones((count, 2), np.int16),
                "zipped": photo[..., 0],
                "wheels": [1.0] * 4,
                "frames": [photo] * count,
                "scans": [np.ones((2, 2), np.int16)] * count,
                "objects": [{"box": box, "kind": 4, "id": "a", "track": [1] * n}] * count,
                "cube": [[[1, 2]] * count, []],
                "steps": [{"reward": 1.0, "done": False}] * count,
                "sign": {"en": "stop", "fr": "arret"},
                "signs": {"en": ["stop", "halt"], "fr": "arret"},
            }


config = tfds.download.DownloadConfig(try_download_gcs=False)
Drives(data_dir=sys.argv[1]).download_and_prepare(download_config=config)
"""


@pytest.fixture(scope="module")
def drives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tfds")
    (folder / "drives.py").write_text(BUILDER)
    command = [python_of("tfds"), folder / "drives.py", folder / "data"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return folder / "data" / "drives" / "1.0.0"


def test_the_dataset_passes_its_own_schema(drives):
    report = recordgate.validate(drives, schema=drives / "features.json")
    assert report.passed, report.findings
    assert report.records == 13
    assert {finding.code for finding in report.findings} == {"not-checked"}
    assert {finding.feature for finding in report.findings} == {
        *("cube", "cube/ragged_flat_values", "objects", "objects/box", "objects/track"),
        *("points", "scans", "scans/shape", "scans/value", "zipped"),
    }


def png(height, width, channels, level=0):
    return tf.io.encode_png(tf.cast(tf.fill((height, width, channels), level), tf.uint8)).numpy()


# A key, what becomes of its values, and the finding.
FAULTS = {
    "missing_nested_key": ("ego/gear/number", None, "missing-feature"),
    "past_its_dtype": ("ego/gear/number", lambda _: [256], "out-of-range"),
    "not_a_bool": ("ego/gear/automatic", lambda _: [2], "out-of-range"),
    "unknown_class": ("label", lambda _: [3], "out-of-range"),
    "past_its_maximum": ("level", lambda _: [6], "out-of-range"),
    "short_tensor": ("pose", lambda old: old[:-1], "wrong-length"),
    "short_sequence": ("wheels", lambda old: old[:-1], "wrong-length"),
    "cut_jpeg": ("file", lambda old: [old[0][:-5]], "undecodable"),
    "cut_frame": ("frames", lambda old: [old[0], old[1][:-5]], "undecodable"),
    "image_size": ("photo", lambda _: [png(6, 8, 3)], "wrong-shape"),
    "float_image_channels": ("depth", lambda _: [png(8, 6, 1)], "wrong-shape"),
    "mask_class": ("mask", lambda _: [png(8, 6, 1, level=2)], "out-of-range"),
    "cut_element": ("packed", lambda old: [old[0][:-1]], "undecodable"),
    "missing_element": ("packed", lambda old: [old[0][:-4]], "wrong-shape"),
    "part_of_a_row": ("rows", lambda old: [old[0][:-2]], "wrong-shape"),
    "not_its_stored_shape": ("grid/value", lambda old: [old[0] * 2], "wrong-shape"),
    "box_in_pixels": ("objects/box", lambda old: [*old[:-1], 480], "out-of-range"),
    "object_without_a_kind": ("objects/kind", lambda old: old[:-1], "length-mismatch"),
    "extra_ragged_row": (
        "objects/track/ragged_row_lengths_0",
        lambda old: [*old, 0],
        "length-mismatch",
    ),
    "ragged_row_length": ("cube/ragged_row_lengths_1", lambda _: [1, 3], "out-of-range"),
    "unknown_language": ("signs/language", lambda old: [b"de", *old[1:]], "not-allowed"),
}


@pytest.mark.parametrize(("key", "change", "code"), FAULTS.values(), ids=list(FAULTS))
def test_a_planted_fault_is_found_at_its_record(drives, tmp_path, key, change, code):
    copy = shutil.copytree(drives, tmp_path / "drives")
    [shard] = copy.glob("*-train.tfrecord-*")
    records = tf.data.TFRecordDataset(str(shard)).as_numpy_iterator()
    examples = [tf.train.Example.FromString(record) for record in records]
    names = [example.features.feature["name"].bytes_list.value[0] for example in examples]
    at = names.index(b"drive-5")
    features = examples[at].features.feature
    if change is None:
        del features[key]
    else:
        values = getattr(features[key], features[key].WhichOneof("kind")).value
        values[:] = change(list(values))
    shard.write_bytes(b"".join(frame_tfrecord(example.SerializeToString()) for example in examples))

    report = recordgate.validate(copy, schema=copy / "features.json")
    [error] = [finding for finding in report.findings if finding.severity == "error"]
    assert (error.code, error.count) == (code, 1)
    assert key in error.feature.split(",")
    assert (error.samples[0].file, error.samples[0].record) == (shard.name, at)
