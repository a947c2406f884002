"""Fills a release's snapshot folder. scripts/snapshot-release runs this on that release's code."""

import json
import os
import sys
import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import scipy.sparse
import tensorflow as tf
from google.protobuf import descriptor_pb2, text_format
from tfx import v1 as tfx

import recordgate
from recordgate.components import ContractGen
from tests.graphs.writing import Dataset
from tests.releases import interface, meaning
from tests.support import cli
from tests.support.records import dataset, example, save
from tests.video.datasets import write_palette

EVERY_FIELD = Path(__file__).with_name("every_field.pbtxt").read_text()
BASE = 'feature { name: "run" kind: INT64 }\n'
OPTIONS = {"cameras_on": True, "lidar_on": False, "cameras": ["front"]}
RIG = """file { name: "rig.proto" message_type { name: "Rig"
  field { name: "cameras_on" number: 1 type: TYPE_BOOL }
  field { name: "lidar_on" number: 2 type: TYPE_BOOL }
  field { name: "cameras" number: 3 type: TYPE_STRING label: LABEL_REPEATED } } }"""
SCHEMA = """
feature { name: "key" type: BYTES presence { min_fraction: 1 } shape { dim { size: 1 } } }
feature { name: "weather" type: BYTES string_domain { value: "dry" value: "wet" } }
feature { name: "label" type: INT int_domain { min: 0 max: 9 } drift_comparator {} }
"""


def photo(height):
    return imagecodecs.png_encode(np.zeros((height, 3, 3), np.uint8))


def record(key, run, changes=()):
    """A good record but for `changes`, in which None removes a feature."""
    lists = {"tokens": [[1], [2]], "front/times": [[7]]}
    features = {"key": key, "run": run, "speed": [10.0, 20.0], "weather": "dry", "label": 1}
    features |= {"depth": bytes(16), "depth_shape": [2, 2], "photo": photo(2), "front/gain": 1.0}
    features["tensor"] = tf.io.serialize_tensor([1, 2]).numpy()
    for name, value in dict(changes).items():
        (lists if name in lists else features)[name] = value
    return example({name: value for name, value in features.items() if value is not None}, lists)


FAULTS = [
    *({"speed": [1.0, value]} for value in (-0.5, 90.75, float("nan"))),
    *({"speed": [1.0] * 3}, {"speed": [1, 2]}, {"speed": None}, {"weather": "snow"}),
    *({"label": 10}, {"depth": bytes(12)}, {"depth_shape": [4]}, {"photo": photo(3)}),
    *({"photo": b"text"}, {"tensor": b"text"}, {"tokens": [[1], [2, 3]]}, {"tokens": [[1]]}),
    *({"front/gain": None}, {"front/times": [[1], [2]]}),
]
TOLERATED = {"speed": [10.5, 20.0], "front/gain": 1.25, "weather": "wet"}
TOLERATED |= {"depth": np.float32([1, 0, 0, 0]).tobytes()}
TOO_FAR = {"speed": [12.0, 20.0], "front/gain": 2.0, "depth": np.ones(4, "<f4").tobytes()}


def write_probes(folder):
    save(folder / "options.json", json.dumps(OPTIONS))
    descriptors = text_format.Parse(RIG, descriptor_pb2.FileDescriptorSet())
    save(folder / "rig.desc", descriptors.SerializeToString())
    rest = {
        "val/a.tfrecord.gz": [record("v", 2, {"weather": None, "extra": 1})],
        "test/a.tfrecord.gz": [record("t", 3, {"label": None})],
    }
    for name, changes in ("good", ({}, {})), ("changed", (TOLERATED, TOO_FAR)):
        train = [record(key, 1, change) for key, change in zip("ab", changes, strict=True)]
        dataset(folder / name, {"train/a.tfrecord.gz": train, **rest})
    train = [record(f"{number}", 1, fault) for number, fault in enumerate(FAULTS)]
    train += [record("twice", 1)] * 2
    dataset(folder / "bad", {"train/a.tfrecord.gz": train, "test/a.tfrecord.gz": [record("t", 1)]})


def run(status, *args):
    result = cli.run(*args)
    assert result.returncode == status, result.stdout + result.stderr


def write_contracts(out):
    save(out / "contracts/base.pbtxt", BASE)
    every = save(out / "contracts/every_field.pbtxt", EVERY_FIELD)
    run(0, "infer", "good", "-o", out / "contracts/inferred.pbtxt")
    expect = "--write-expect", out / "contracts/expect.pbtxt"
    run(0, "diff", "good", "changed", "--id", "key", *expect)
    schema = tfx.components.ImportSchemaGen(str(save(Path("schema.pbtxt"), SCHEMA)))
    nodes = [
        ContractGen(every, "options.json").with_id("expanded"),
        ContractGen(schema=schema.outputs["schema"]).with_id("from_schema"),
    ]
    store = tfx.orchestration.metadata.sqlite_metadata_connection_config("tfx/store.db")
    pipeline = tfx.dsl.Pipeline(
        "snapshot", "tfx", metadata_connection_config=store, components=[schema, *nodes]
    )
    tfx.orchestration.LocalDagRunner().run(pipeline)
    for node in nodes:
        [written] = Path("tfx", node.id).rglob("contract.pbtxt")
        save(out / f"contracts/contract_gen_{node.id}.pbtxt", written.read_bytes())


def write_reports_and_datasets(out):
    reports, datasets = out / "reports", out / "datasets"
    datasets.mkdir()
    rules = "--contract", out / "contracts/every_field.pbtxt", "--options", "options.json"
    run(1, "validate", "bad", *rules, "--json", reports / "validate.json")
    run(0, "validate", "good", *rules, "--json", reports / "validate_passed.json")
    run(1, "diff", "good", "changed", *rules, "--json", reports / "diff.json")
    (statistics := out / "statistics").mkdir()
    for name in "good", "bad":
        run(0, "stats", name, "--json", statistics / f"{name}.json")
    days = statistics / "good.json", statistics / "bad.json"
    run(1, "drift", *days, *rules, "--json", reports / "drift.json")
    expanded = out / "contracts/contract_gen_expanded.pbtxt"
    lift = "--max-dropped-fraction=1"
    run(1, "repair", "bad", datasets / "repaired", "--contract", expanded, lift)

    graph = Dataset()
    graph.parts[1].files["node_feat"]["user/feat"][0, 0] = 9
    graph.write(Path("graph"))
    sources = "graph/partitions/g.json", "--original", "graph/original"
    run(1, "graph", "verify", *sources, "--json", reports / "graph.json")

    videos = write_palette(Path("videos"), [(1, 2), (1,), (2,)], "cat")
    run(0, "video", "sample", videos, "--frames", 2, "--tfrecord", datasets / "clips")
    write_palette(videos, [(), ()], "dog")
    run(1, "video", "validate", videos, "--frames", 2, "--json", reports / "video.json")

    np.savez("dense.npz", features=np.arange(12.0).reshape(2, 2, 3) / 4, label=[1, 0])
    scipy.sparse.save_npz("sparse.npz", scipy.sparse.csr_matrix(np.eye(2, 5000, 7, "float32")))
    for name in "dense", "sparse":
        for to, suffix in ("recordio", "pbr"), ("tfrecord", "tfrecord.gz"):
            run(0, "convert", f"{name}.npz", datasets / f"{name}.{suffix}", "--to", to)


def save_entries(path, parts):
    """JSON with a line for each entry of each part, which is easy to read in a diff."""
    blocks = []
    for part, entries in parts.items():
        lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
        blocks.append(f"{json.dumps(part)}: {{\n" + ",\n".join(lines) + "\n}")
    save(path, "{\n" + ",\n".join(blocks) + "\n}\n")


def main(installed, out):
    assert Path(recordgate.__file__).is_relative_to(installed), recordgate.__file__
    save_entries(
        out / "interface.json", {part: interface.describe(part) for part in interface.PARTS}
    )
    write_probes(out / "probes")
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        write_probes(Path())  # Under relative names, as reports and contracts quote them.
        write_contracts(out)
        write_reports_and_datasets(out)
        os.chdir(out)
    probes = Path("probes")
    meanings = {f"{path}": meaning.of_contract(path, probes) for path in Path().glob("contracts/*")}
    meanings |= {f"{path}": meaning.of_dataset(path) for path in Path().glob("datasets/*")}
    meanings |= {f"{p}": meaning.of_statistics(p, probes) for p in Path().glob("statistics/*")}
    save_entries(out / "meanings.json", dict(sorted(meanings.items())))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
