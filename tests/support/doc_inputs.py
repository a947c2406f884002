"""The files and folders that the `console` blocks of the docs take the reader to have."""

import json
import shutil

import imagecodecs
import numpy as np
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from tests.graphs.writing import Dataset
from tests.support.places import ROOT
from tests.support.records import dataset, save
from tests.video.datasets import write_palette

SCHEMA = """
feature { name: "key" type: BYTES presence { min_fraction: 1 } value_count { min: 1 max: 1 } }
feature { name: "speed" type: FLOAT float_domain { min: 0 max: 90 } }
"""
MNIST_FEATURES = {
    "image": {"image": {"shape": {"dimensions": ["28", "28", "1"]}, "dtype": "uint8"}},
    "label": {"classLabel": {"numClasses": "10"}},
}


def write_inputs(folder, demo):
    shutil.copytree(demo, folder / "demo")
    shutil.copytree(ROOT / "docs/photos", folder / "docs/photos")
    records = [{"key": f"k{number}", "speed": number / 2} for number in range(5)]
    for name in "DATA", "OLD", "examples":
        dataset(folder / name, {"a.tfrecord": records})
    dataset(folder / "NEW", {"a.tfrecord": records[::-1]})
    rule = 'feature { name: "text" } distinct { of: "text" match: SIMILAR }'
    dataset(folder / "corpus", {"train.tfrecord": [{"text": "A document."}]}, rule)
    dataset(folder / "benchmark", {"test.tfrecord": [{"question": "A question?"}]})
    save(folder / "schema.pbtxt", SCHEMA)

    digit = {"image": imagecodecs.png_encode(np.zeros((28, 28), np.uint8)), "label": 7}
    mnist = dataset(folder / "mnist/3.0.1", {"mnist-train.tfrecord-00000-of-00001": [digit]})
    save(mnist / "features.json", json.dumps({"featuresDict": {"features": MNIST_FEATURES}}))

    speed = {"name": "speed", "number": 1, "type": "TYPE_INT32"}
    file = {"name": "f", "package": "drive", "message_type": [{"name": "Frame", "field": [speed]}]}
    save(folder / "frame.desc", FileDescriptorSet(file=[file]).SerializeToString())
    dataset(folder / "FRAMES", {"a.tfrecord": [b"\x08\x07"]})

    write_palette(folder / "ROOT", [(1,)] * 8)

    graph = Dataset()
    rows = graph.parts[1].files["node_feat"]["user/feat"]
    rows[[0, 1]] = rows[[1, 0]]
    graph.write(folder)
