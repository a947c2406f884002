"""TFDS's dataset_info.json against the shards, and after a repair."""

import json
import shutil
import subprocess

import pytest

import recordgate
from tests.support import cli
from tests.support.places import python_of
from tests.support.records import counts, dataset, frames, payloads, save

TRAIN = "toy-train.tfrecord-00000-of-00002", "toy-train.tfrecord-00001-of-00002"
EXTRA = "toy-no_labels.tfrecord-00000-of-00001"
ONE, OTHER = [{"a": 1}], [{"a": 2}]


def toy(folder, shards=None, **fields):
    splits = [
        {"name": "train", "shardLengths": ["2", "1"]},
        {"name": "no_labels", "shardLengths": ["1"]},
    ]
    save(folder / "dataset_info.json", json.dumps({"name": "toy", "splits": splits} | fields))
    whole = {TRAIN[0]: ONE * 2, TRAIN[1]: ONE, EXTRA: OTHER} | (shards or {})
    return dataset(folder, {name: records for name, records in whole.items() if records})


def test_it_names_the_splits(tmp_path):
    report = recordgate.validate(toy(tmp_path))
    assert (report.findings, report.splits) == ([], {"train": 3, "no_labels": 1})


FAULTS = {
    "short": ({TRAIN[0]: ONE}, "count-mismatch", TRAIN[0]),
    "long": ({EXTRA: OTHER * 2}, "count-mismatch", EXTRA),
    "a shard is absent": ({TRAIN[1]: None}, "missing-shard", TRAIN[1]),
    "a split is absent": ({EXTRA: None}, "missing-shard", EXTRA),
}


@pytest.mark.parametrize("location", [".", "toy/1.0.0", "toy/*/toy-*", "**"])
@pytest.mark.parametrize(("shards", "code", "file"), FAULTS.values(), ids=list(FAULTS))
def test_shards_that_are_not_as_listed_fail(tmp_path, location, shards, code, file):
    toy(tmp_path / "toy/1.0.0", shards)
    report = recordgate.validate(tmp_path / location)
    assert counts(report) == {(code, None): 1} and not report
    assert report.findings[0].samples[0].file.endswith(file)
    assert f"{code}: 1 file" in str(report)


def test_a_part_that_is_asked_for_passes_without_the_rest(tmp_path):
    toy(tmp_path, {EXTRA: None})
    assert recordgate.validate(tmp_path / TRAIN[0])
    assert recordgate.validate(tmp_path / "*-train.*")
    assert recordgate.validate(tmp_path, pattern="*-train.*")


def test_a_template_of_its_own_and_a_file_saved_on_windows(tmp_path):
    split = {"name": "a", "shard_lengths": [2], "filepath_template": "{SPLIT}/{SHARD_INDEX}.bin"}
    text = json.dumps({"name": "toy", "splits": [split]}, indent=1).replace("\n", "\r\n")
    save(tmp_path / "dataset_info.json", "\ufeff" + text)
    report = recordgate.validate(dataset(tmp_path, {"a/00000.bin": ONE}))
    assert (counts(report), report.splits) == ({("count-mismatch", None): 1}, {"a": 1})


@pytest.mark.parametrize(
    "fields", [{"splits": {"train": {"shard_lengths": [9]}}}, {"fileFormat": "parquet"}]
)
def test_another_tools_or_formats_file_is_passed_over(tmp_path, fields):
    assert recordgate.validate(toy(tmp_path, {TRAIN[0]: ONE}, **fields))


@pytest.mark.parametrize("text", ["", '{"name": "toy", "spl', '{"splits": [{"shardLengths": 1}]}'])
def test_a_damaged_file_fails(tmp_path, text):
    save(toy(tmp_path) / "dataset_info.json", text)
    assert counts(recordgate.validate(tmp_path)) == {("bad-metadata", None): 1}


@pytest.mark.parametrize("name", ["tfrecord.", " tfrecord "])
def test_a_format_that_tfds_does_not_have_fails(tmp_path, name):
    report = recordgate.validate(toy(tmp_path, fileFormat=name))
    assert counts(report) == {("bad-metadata", None): 1} and "no file format" in str(report)


def test_a_folder_that_lost_every_shard_fails_beside_a_whole_one(tmp_path):
    toy(tmp_path / "en")
    toy(tmp_path / "fr", dict.fromkeys([*TRAIN, EXTRA]))
    assert counts(recordgate.validate(tmp_path)) == {("missing-shard", None): 3}


def test_a_shard_that_it_does_not_list_is_named(tmp_path):
    report = recordgate.validate(toy(tmp_path, {"toy-train.tfrecord-00000-of-00001": ONE}))
    assert "would not read them: toy-train.tfrecord-00000-of-00001" in str(report)


def test_a_repair_of_one_split_lists_that_split(tmp_path):
    data = toy(tmp_path / "data", {TRAIN[0]: ONE})
    assert cli.run("repair", data, tmp_path / "out", "--pattern", "*train*").returncode == 0
    [split] = json.loads((tmp_path / "out/dataset_info.json").read_text())["splits"]
    assert (split["name"], split["shardLengths"]) == ("train", ["1", "1"])
    assert recordgate.validate(tmp_path / "out")


def test_a_repair_does_not_hide_a_missing_split(tmp_path):
    data = toy(tmp_path / "data", {EXTRA: None})
    assert cli.run("repair", data, tmp_path / "out", "--max-dropped-fraction=1").returncode == 1
    assert not recordgate.validate(tmp_path / "out")


REAL_TFDS = """
import subprocess, sys
import numpy as np
import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils import gcs_utils

gcs_utils._is_gcs_disabled = True

class Toy(tfds.core.GeneratorBasedBuilder):
    VERSION = tfds.core.Version("1.0.0")

    def _info(self):
        label = tfds.features.ClassLabel(names=["a", "b"])
        features = {"n": np.int64, "of": np.int64, "label": label}
        return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features))

    def _split_generators(self, manager):
        return {"train": self._generate_examples(9), "no_labels": self._generate_examples(3)}

    def _generate_examples(self, count):
        return ((n, {"n": n, "of": count, "label": n % 2}) for n in range(count))

config = tfds.download.DownloadConfig(try_download_gcs=False, num_shards=3)
Toy(data_dir=sys.argv[1]).download_and_prepare(download_config=config)
print("written", flush=True)
for folder in sys.stdin:
    try:
        builder = tfds.builder_from_directory(folder.strip())
        read = {s: sorted(int(e["n"]) for e in d) for s, d in sorted(builder.as_dataset().items())}
        print(read, builder.info.features["label"].names, flush=True)
    except Exception as error:
        print("refused", type(error).__name__, flush=True)
"""


def test_real_tfds_refuses_a_short_shard_and_reads_a_repaired_copy(tmp_path):
    command = [python_of("tfds"), "-c", REAL_TFDS, tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as tfds:
        assert "written\n" in iter(tfds.stdout.readline, "")
        data = tmp_path / "toy/1.0.0"
        report = recordgate.validate(data)
        assert (report.findings, report.splits) == ([], {"train": 9, "no_labels": 3})

        short = shutil.copytree(data, tmp_path / "short")
        shard = short / "toy-train.tfrecord-00001-of-00003"
        save(shard, frames(payloads(shard)[:-1]))
        assert counts(recordgate.validate(short)) == {("count-mismatch", None): 1}

        # This empties a shard of no_labels.
        rules = save(tmp_path / "c", 'allow_unexpected: true feature { name: "n" min: 1 }')
        assert (
            cli.run(
                "repair", data, tmp_path / "out", "--contract", rules, "--max-dropped-fraction=1"
            ).returncode
            == 0
        )
        refused, read = tfds.communicate(f"{short}\n{tmp_path / 'out'}\n")[0].splitlines()
    assert refused == "refused FailedPreconditionError"
    assert read == f"{ {'no_labels': [1, 2], 'train': [*range(1, 9)]} } ['a', 'b']"
