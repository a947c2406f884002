"""A record passes a features.json exactly if the real tensorflow-datasets reads it."""

import io
import json
import subprocess

import pytest
from PIL import Image

import recordgate
from tests.support.places import python_of
from tests.support.records import counts, dataset, example, save

# For each feature: saves its features.json, and prints the largest value that each record gives.
READER = """
import json
import pathlib
import sys

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils import gcs_utils

gcs_utils._is_gcs_disabled = True
F = tfds.features
largest = {}
for name, (code, records) in json.load(sys.stdin).items():
    features = F.FeaturesDict({"x": eval(code)})
    folder = pathlib.Path(sys.argv[1], name)
    folder.mkdir()
    features.save_config(folder)
    read = tf.function(features.deserialize_example, [tf.TensorSpec([], tf.string)])
    largest[name] = []
    for record in records:
        try:
            [found] = tf.data.Dataset.from_tensors(bytes.fromhex(record)).map(read)
            largest[name].append(int(found["x"].numpy().max()))
        except tf.errors.InvalidArgumentError:
            largest[name].append(None)
print(json.dumps(largest))
"""


def image(kind, mode, colour=1):
    file = io.BytesIO()
    Image.new(mode, (5, 4), colour).save(file, kind)
    return file.getvalue()


MODES = {"PNG": "L LA P RGB RGBA", "JPEG": "L RGB CMYK", "GIF": "P", "BMP": "L RGB RGBA"}
IMAGES = [image(kind, mode) for kind, modes in MODES.items() for mode in modes.split()]
MASKS = [
    image("PNG", mode, colour)
    for level in (2, 3)
    for mode, colour in [("L", level), ("LA", (level, 255)), ("RGBA", (*[level] * 3, 255))]
] + [image("PNG", "RGB", (0, 0, 9))]
# A feature, the values to read with it, and the largest that it should give.
FEATURES = {
    **{f"channels_{n}": (f"F.Image(shape=(4, 5, {n}))", IMAGES, 255) for n in (None, 1, 2, 3, 4)},
    "any_size": ("F.Image()", IMAGES, 255),
    "frames": ("F.Image(shape=(None, 4, 5, 3))", IMAGES, 255),
    "mask": ("F.LabeledImage(labels=3, shape=(4, 5, 1))", MASKS, 2),
    "uint64": (
        f"F.Tensor(shape=(), dtype=np.uint64, minimum=0, maximum={2**62 + 1})",
        [0, 2**62 + 1, 2**62 + 2, 2**63 + 7],
        2**62 + 1,
    ),
    "uint64_from": ("F.Tensor(shape=(), dtype=np.uint64, minimum=1)", [1, 2**64 - 1], 2**64),
}


@pytest.fixture(scope="module")
def tfds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tfds")
    request = {
        name: (code, [example({"x": value}).hex() for value in values])
        for name, (code, values, _) in FEATURES.items()
    }
    command = [python_of("tfds"), save(folder / "reader.py", READER), folder]
    result = subprocess.run(
        command, input=json.dumps(request), capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    return folder, json.loads(result.stdout)


def test_the_records_that_pass_are_those_that_tfds_reads(tfds, tmp_path):
    folder, largest = tfds
    for name, (_, values, most) in FEATURES.items():
        passed, schema = [], folder / name / "features.json"
        for value in values:
            data = dataset(tmp_path, {"a.tfrecord": [{"x": value}]})
            passed.append(not counts(recordgate.validate(data, schema=schema)))
        assert passed == [found is not None and found <= most for found in largest[name]], name
    assert largest["uint64_from"] == [1, 2**64 - 1]
    assert None in largest["channels_1"]
