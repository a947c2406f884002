"""Which files of a folder are shards, their splits, and the counts that side files give."""

import json
import shutil
import struct
import subprocess

import pytest

import recordgate
from tests.conversion import wire
from tests.support import cli
from tests.support.containers import array_record, parquet, rows, webdataset
from tests.support.media import photo
from tests.support.places import python_of
from tests.support.records import counts, failing, payloads, save, write

CARD = """---
dataset_info:
  splits:
  - name: train
    num_examples: 20
  - name: held_out
    num_examples: 10
configs:
- config_name: default
  data_files:
  - split: train
    path: data/train-*
  - split: held_out
    path: [other/*.parquet]
---
# A dataset
"""


def hugging_face(folder):
    save(folder / "README.md", CARD.replace("\n", "\r\n"))
    parquet(folder / "other/b.parquet", rows(range(10, 20)))
    parquet(folder / "data/train-00000-of-00002.parquet", rows(range(10)))
    return parquet(folder / "data/train-00001-of-00002.parquet", rows(range(10)))


def lerobot(folder):
    save(folder / "meta/info.json", '{"codebase_version": "v3.0", "total_frames": 20}')
    parquet(folder / "meta/episodes/chunk-000/file-000.parquet", [{"episode": 1}])
    parquet(folder / "data/chunk-000/file-000.parquet", rows(range(10)))
    return parquet(folder / "data/chunk-001/file-000.parquet", rows(range(10)))


def tars(name, text):
    def make(folder):
        save(folder / name, text)
        parquet(folder / "000.parquet", [{"url": "u"}])
        webdataset(folder / "000.tar", rows(range(10)))
        return webdataset(folder / "001.tar", rows(range(10)))

    return make


WIDS = {"shardlist": [{"url": f"00{n}.tar", "nsamples": 10} for n in range(2)]}
LAYOUTS = {
    "Hugging Face": (hugging_face, {"train": 20, "held_out": 10}),
    "LeRobot": (lerobot, {}),
    "sizes.json": (tars("sizes.json", '{"000.tar": 10, "001.tar": 10}'), {}),
    "__len__": (tars("__len__", "20\n"), {}),
    "wids": (tars("shardindex.json", json.dumps(WIDS)), {}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_counts_are_held_to_the_side_files(tmp_path, layout):
    make, splits = LAYOUTS[layout]
    last = make(data := tmp_path / "data")
    report = recordgate.validate(data)
    assert (report.findings, report.splits) == ([], splits)
    assert ("count-mismatch", None) not in counts(recordgate.validate(data, pattern=last.name))
    (parquet if last.suffix == ".parquet" else webdataset)(last, rows(range(8)))
    assert counts(recordgate.validate(data)) == {("count-mismatch", None): 1}
    if layout == "LeRobot":
        assert "episode with a hole" in cli.refusal("repair", data, tmp_path / "out")
    else:
        assert cli.run("repair", data, tmp_path / "no").returncode == 1
        assert cli.run("repair", data, tmp_path / "out", "--max-dropped-fraction=1").returncode == 0
        assert recordgate.validate(tmp_path / "out").passed
        assert recordgate.validate(tmp_path / "out").splits.keys() == splits.keys()
    last.unlink()
    assert not recordgate.validate(data).passed


def test_a_split_of_a_card_that_is_gone_fails(tmp_path):
    hugging_face(data := tmp_path / "data")
    shutil.rmtree(data / "other")
    assert counts(recordgate.validate(data)) == {("count-mismatch", None): 1}
    assert cli.run("repair", data, tmp_path / "out", "--max-dropped-fraction=1").returncode == 0
    assert recordgate.validate(tmp_path / "out").passed


def test_a_card_that_does_not_apply_is_not_passed_over_in_silence(tmp_path):
    parquet(tmp_path / "a.parquet", rows(range(3)))
    save(tmp_path / "README.md", CARD)
    assert "configs of README.md, so their" in " ".join(recordgate.validate(tmp_path).notes)
    save(tmp_path / "README.md", CARD[:70])
    assert counts(recordgate.validate(tmp_path)) == {("bad-metadata", None): 1}


def test_a_missing_tar_is_a_share_of_the_dataset(tmp_path):
    LAYOUTS["sizes.json"][0](data := tmp_path / "data").unlink()
    assert (
        "The dataset lost 10 of 20 records"
        in cli.run("repair", data, tmp_path / "out", "--max-dropped-fraction=1").stdout
    )
    save(data / "sizes.json", '{"000.tar": Infinity}')
    assert ("bad-metadata", None) in counts(recordgate.validate(data))


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        (
            ["data/train_sft-00000-of-00001.parquet", "data/test-00000-of-00001.parquet"],
            ["test", "train_sft"],
        ),
        (["day=1/part-0.parquet", "day=2/part-0.parquet", "_temporary/0/part-9.parquet"], []),
        (["split=a/x.parquet", "split=b/x.parquet"], ["a", "b"]),
        (["train.parquet", "valid/x.parquet"], ["train", "valid"]),
    ],
)
def test_parquet_splits(tmp_path, names, splits):
    for name in names:
        parquet(tmp_path / name, rows([1]))
    report = recordgate.validate(tmp_path)
    assert (report.records, list(report.splits)) == (2, splits)


def test_format_chooses_among_containers(tmp_path):
    parquet(tmp_path / "a.parquet", rows(range(2)))
    webdataset(tmp_path / "b.tar", rows(range(3)))
    array_record(tmp_path / "c.array_record", rows(range(4)))
    assert "--format" in cli.refusal("validate", tmp_path)
    write(tmp_path / "d-00000-of-00001", rows(range(5)))
    formats = {
        "parquet": 2,
        "WebDataset": 3,
        "arrayrecord": 4,
        "tfrecord": 5,
        None: 5,
        "recordio": 0,
    }
    assert {f: recordgate.validate(tmp_path, format=f).records for f in formats} == formats
    report = recordgate.validate(tmp_path / "b.tar", format="parquet")
    assert counts(report) == {("mixed-formats", None): 1}


OTHERS = {
    "MXNet": ("train.rec", wire.frame(struct.pack("<IfQQ", 0, 1, 7, 0) + photo(1))),
    "Avro": ("a.avro", b"Obj\x01" + bytes(40)),
    "HDF5": ("a.h5", b"\x89HDF\r\n\x1a\n" + bytes(40)),
    "zip": ("a.zip", b"PK\x03\x04" + bytes(40)),
    "CSV": ("a.csv", b"a,b\n1,2\n3,4\n"),
}


@pytest.mark.parametrize("name", OTHERS)
def test_a_format_that_is_not_read_is_named(tmp_path, name):
    path = save(tmp_path / OTHERS[name][0], OTHERS[name][1])
    [finding] = recordgate.validate(path).findings
    assert finding.code == "unsupported-format" and name in finding.samples[0].detail
    assert name in str(recordgate.validate(tmp_path))


BUILDER = """
import sys
import numpy as np
import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils import gcs_utils

gcs_utils._is_gcs_disabled = True


class Toy(tfds.core.GeneratorBasedBuilder):
    VERSION = tfds.core.Version("1.0.0")

    def _info(self):
        features = {"n": np.int64, "x": tfds.features.Tensor(shape=(2,), dtype=np.float32)}
        return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features))

    def _split_generators(self, _):
        return {"train": self._generate_examples(0, 40), "odd": self._generate_examples(40, 50)}

    def _generate_examples(self, start, stop):
        for n in range(start, stop):
            yield n, {"n": n, "x": [n / 3, 9.0 if n == planted else 1.0]}


for format, planted in ("tfrecord", 99), ("array_record", 99), ("parquet", 99), ("parquet", 17):
    builder = Toy(data_dir=f"{sys.argv[1]}/{format}{planted}", file_format=format)
    builder.download_and_prepare(download_config=tfds.download.DownloadConfig(num_shards=2))
"""


@pytest.fixture(scope="module")
def tfds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tfds")
    command = [python_of("tfds"), save(folder / "toy.py", BUILDER), folder]
    subprocess.run(command, check=True, capture_output=True)
    return {path.name: path / "toy/1.0.0" for path in folder.iterdir() if path.is_dir()}


@pytest.mark.parametrize("flags", [{}, {"id": "n"}, {"pair": "content"}])
def test_tfds_writes_the_same_records_in_three_formats(tfds, flags):
    for old, new in (
        ("tfrecord", "array_record"),
        ("array_record", "parquet"),
        ("parquet", "tfrecord"),
    ):
        report = recordgate.diff(tfds[f"{old}99"], tfds[f"{new}99"], **flags)
        assert (report.findings, report.splits) == ([], {"odd": 10, "train": 40})
    report = recordgate.diff(tfds["array_record99"], tfds["parquet17"], id="n")
    assert [(f.feature, f.count, f.samples[0].id) for f in report.findings] == [("x", 1, "17")]


def test_tfds_counts_one_of_its_formats(tfds, tmp_path):
    data = shutil.copytree(tfds["tfrecord99"], tmp_path / "data")
    for shard in tfds["array_record99"].glob("*.array_record-*"):
        shutil.copy(shard, data)
    info = json.loads((data / "dataset_info.json").read_text())
    save(
        data / "dataset_info.json", json.dumps(info | {"alternativeFileFormats": ["array_record"]})
    )
    shard = "toy-odd.{}-00000-of-00002"
    array_record(data / shard.format("array_record"), payloads(data / shard.format("tfrecord"))[1:])
    assert (counts(report := recordgate.validate(data)), report.records) == ({}, 50)
    assert failing(recordgate.validate(data, format="arrayrecord")) == {
        ("count-mismatch", None): [None]
    }
    assert (
        cli.run(
            "repair", data, tmp_path / "out", "--max-dropped-fraction=1", "--format", "arrayrecord"
        ).returncode
        == 0
    )
    load = "import sys, tensorflow_datasets as t; "
    load += "print(len(list(t.builder_from_directory(sys.argv[1]).as_data_source(split='odd'))))"
    loaded = subprocess.run([python_of("tfds"), "-c", load, tmp_path / "out"], capture_output=True)
    assert loaded.stdout == b"9\n", loaded.stderr
