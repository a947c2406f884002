"""Data that contradicts its manifest. test_real_writers.py has the sound layouts."""

import hashlib
import json

import numpy as np
import pyarrow as pa
import pytest
import yaml

import recordgate
from tests.support import cli
from tests.support.containers import arrow, json_lines, parquet, rows, webdataset
from tests.support.records import counts, failing, save

LABEL = {"name": "label", "dtype": {"class_label": {"names": {"0": "no", "1": "yes"}}}}
FEATURES = [{"name": "n", "dtype": "int32"}, LABEL]


def labelled(numbers, **fields):
    return [{"n": n, "label": n % 2} | fields for n in numbers]


def card(folder, features=FEATURES, **splits):
    files = [{"split": split, "path": path} for split, path in splits.items()]
    header = {
        "configs": [{"config_name": "default", "data_files": files}],
        "dataset_info": {"features": features},
    }
    return save(folder / "README.md", f"---\n{yaml.safe_dump(header)}---\n")


@pytest.mark.parametrize(
    "resave",
    [
        lambda t: "\ufeff" + t,
        lambda t: t.replace("\n", "\r\n"),
        lambda t: t.replace("\n", "\n\n"),
        lambda t: "\n" + t[:-1],
    ],
    ids=["byte order mark", "CRLF", "blank lines", "no last newline"],
)
def test_a_card_is_read_however_it_was_saved(tmp_path, resave):
    json_lines(tmp_path / "a.jsonl", labelled(range(9), label=2))
    path = card(tmp_path, other="a.jsonl")
    path.write_bytes(resave(path.read_text()).encode())
    report = recordgate.validate(tmp_path)
    assert (report.splits, counts(report)) == ({"other": 9}, {("out-of-range", "label"): 9})


@pytest.mark.parametrize("write", [parquet, json_lines, arrow])
@pytest.mark.parametrize(
    ("train", "test", "found"),
    [
        ({}, {"label": -1}, {}),
        ({"label": None}, {}, {}),
        ({"n": 1 << 40}, {"n": 1}, {("out-of-range", "n"): 9}),
        ({"n": "x"}, {"n": "y"}, {("wrong-kind", "n"): 13}),
        ({"more": 1}, {"more": 1}, {("bad-metadata", "more"): 1}),
    ],
    ids=range(5),
)
def test_columns_are_held_to_the_card(tmp_path, write, train, test, found):
    ending = {parquet: "parquet", json_lines: "jsonl", arrow: "arrow"}[write]
    write(tmp_path / f"a.{ending}", labelled(range(9), **train))
    write(tmp_path / f"b.{ending}", labelled(range(9, 13), **test))
    card(tmp_path, train="a.*", test="b.*")
    assert counts(recordgate.validate(tmp_path)) == found


def test_a_shard_may_not_lack_a_column_of_the_card(tmp_path):
    card(tmp_path, train="*")
    parquet(tmp_path / "a.parquet", labelled(range(3)))
    parquet(tmp_path / "b.parquet", [{"n": 3}])
    assert counts(recordgate.validate(tmp_path)) == {("mixed-schemas", "label"): 1}


def test_no_label_is_for_a_whole_split_or_for_none(tmp_path):
    data = card(tmp_path / "data", train="a.*", test="b*").parent
    parquet(data / "a.parquet", [*labelled(range(9)), {"n": 9, "label": -1}])
    parquet(data / "b.parquet", [*labelled(range(10, 90), label=-1), {"n": 90, "label": 1}])
    found = {("check-failed", "label"): [9], ("check-failed", "unlabelled label"): [80]}
    assert failing(recordgate.validate(data)) == found
    printed = save(tmp_path / "c", cli.run("contract", data).stdout)
    assert failing(recordgate.validate(data, printed)) == found


def test_json_lines_may_hold_the_names_of_classes(tmp_path):
    json_lines(
        tmp_path / "a.jsonl", [*labelled(range(3), label="yes"), *labelled([4], label="Yes")]
    )
    card(tmp_path, train="a.jsonl")
    assert failing(recordgate.validate(tmp_path)) == {("not-allowed", "label"): [3]}


def test_a_card_chooses_the_files(tmp_path):
    for number, name in enumerate(["a", "b", "unlisted"]):
        parquet(tmp_path / f"{name}.parquet", labelled([number]))
    card(tmp_path, train="[ab].parquet", test=["b.parquet", "gone.parquet"])
    report = recordgate.validate(tmp_path)
    assert report.splits == {"train": 1, "test": 1} and "unlisted.parquet" in " ".join(report.notes)
    assert {f.code: f.samples[0].file for f in report.findings} == {
        "bad-metadata": "b.parquet",
        "missing-shard": "gone.parquet",
    }


def test_one_file_is_checked_without_listing_its_folder(tmp_path, monkeypatch):
    path = parquet(tmp_path / "a.parquet", labelled([1]))
    monkeypatch.setattr(recordgate.datasets.discovery, "_Search", None)
    assert recordgate.validate(path).passed and recordgate.diff(path, path).passed


def test_a_configs_folder_or_shard_takes_its_part_of_the_card(tmp_path):
    names = ["en", "fr"]
    header = {
        "configs": [{"config_name": name, "data_files": f"{name}/*"} for name in names],
        "dataset_info": [{"config_name": name, "features": FEATURES} for name in names],
    }
    save(tmp_path / "README.md", f"---\n{yaml.safe_dump(header)}---\n")
    parquet(tmp_path / "en/a.parquet", labelled(range(3)))
    parquet(tmp_path / "fr/a.parquet", labelled(range(2), label=5))
    assert "--config NAME" in cli.refusal("validate", tmp_path)
    assert "--config takes en, fr" in cli.refusal("validate", tmp_path, "--config", "de")
    for part, flags in ("fr", {}), ("fr/a.parquet", {}), ("fr/*", {}), ("", {"pattern": "fr/*"}):
        assert counts(recordgate.validate(tmp_path / part, **flags)) == {
            ("out-of-range", "label"): 2
        }
    assert recordgate.validate(tmp_path / "en").findings == []


@pytest.mark.parametrize("flags", [{}, {"id": "n"}, {"pair": "content"}])
def test_a_diff_compares_the_names_of_classes(tmp_path, flags):
    swapped = [FEATURES[0], {"name": "label", "dtype": {"class_label": {"names": ["yes", "no"]}}}]
    for name, features, flip in ("old", FEATURES, 0), ("same", swapped, 1), ("new", swapped, 0):
        card(tmp_path / name, features, train="*")
        parquet(
            tmp_path / name / "a.parquet", [{"n": n, "label": (n + flip) % 2} for n in range(4)]
        )
    assert recordgate.diff(tmp_path / "old", tmp_path / "same", **flags).findings == []
    assert not recordgate.diff(tmp_path / "old", tmp_path / "new", **flags).passed


def robot(folder, version, frames=range(5), stated=(4, 5), rate=10, task=0):
    """Two episodes, of which the second has these frames."""
    tables, start = [], 0
    for episode, own in enumerate([range(4), frames]):
        at, count = np.array(own), len(own)
        columns = {"frame_index": at, "episode_index": [episode] * count, "index": start + at}
        columns |= {"task_index": [task * episode] * count, "timestamp": np.float32(at / rate)}
        tables.append(pa.table(columns | {"action": [[0.5, 1.5]] * count}))
        start += count
    types = dict.fromkeys(columns, ("int64", [1])) | {"timestamp": ("float32", [1])}
    types |= {"action": ("float32", [2]), "camera": ("video", [8, 8, 3])}
    info = {"codebase_version": version, "fps": 10, "total_frames": start, "total_episodes": 2}
    info["features"] = {name: {"dtype": t, "shape": shape} for name, (t, shape) in types.items()}
    episodes = [{"episode_index": n, "length": length} for n, length in enumerate(stated)]
    if version == "v2.1":
        info["data_path"] = "data/{episode_chunk:03d}/{episode_index:02d}.parquet"
        info["video_path"] = "videos/{video_key}/{episode_index:d}.mp4"
        json_lines(folder / "meta/episodes.jsonl", episodes)
        json_lines(folder / "meta/tasks.jsonl", [{"task_index": 0}])
        for number, table in enumerate(tables):
            parquet(folder / f"data/000/{number:02}.parquet", table)
    else:
        info |= {
            "data_path": "data/{file_index}.parquet",
            "video_path": "videos/{video_key}/{file_index}.mp4",
        }
        for n, first in enumerate([0, stated[0]]):
            episodes[n] |= {"data/file_index": 0, "videos/camera/file_index": n}
            episodes[n] |= {"dataset_from_index": first, "dataset_to_index": first + stated[n]}
        parquet(folder / "meta/episodes/0.parquet", episodes)
        parquet(folder / "meta/tasks.parquet", [{"task_index": 0}])
        parquet(folder / "data/0.parquet", pa.concat_tables(tables))
    for number in range(2):
        save(folder / f"videos/camera/{number}.mp4", "video")
    return save(folder / "meta/info.json", json.dumps(info)).parents[1]


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"frames": [0, 1, 3, 4, 5]}, ("check-failed", "frame-in-episode")),
        ({"frames": [0, 1, 1, 3, 4]}, ("duplicate-id", "episode_index,frame_index")),
        ({"stated": (5, 4)}, ("count-mismatch", None)),
        ({"rate": 10.1}, ("check-failed", "frame-rate")),
        ({"task": 1}, ("out-of-range", "task_index")),
    ],
    ids=["skip", "repeat", "lengths", "rate", "task"],
)
def test_frames_are_held_to_lerobots_metadata(tmp_path, version, changes, fault):
    assert recordgate.validate(robot(tmp_path, version)).findings == []
    assert fault in counts(recordgate.validate(robot(tmp_path, version, **changes)))


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_an_hour_of_float32_timestamps_passes_and_a_lost_video_does_not(tmp_path, version):
    assert recordgate.validate(robot(tmp_path, version, range(36_000), (4, 36_000))).findings == []
    (tmp_path / "videos/camera/1.mp4").unlink()
    assert counts(recordgate.validate(tmp_path)) == {("missing-file", None): 1}


def test_two_lerobot_datasets_are_not_merged(tmp_path):
    for name in "ab":
        robot(tmp_path / name, "v3.0")
    assert "one at a time" in cli.refusal("validate", tmp_path)


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz"])
def test_a_wids_index_has_checksums_and_absolute_paths(tmp_path, name):
    path = webdataset(tmp_path / "shards" / name, rows(range(3)))
    shard = {
        "url": f"/mnt/old/shards/{name}",
        "nsamples": 3,
        "md5sum": hashlib.md5(path.read_bytes()).hexdigest(),
    }
    save(tmp_path / "index.json", json.dumps({"shardlist": [shard]}))
    assert recordgate.validate(tmp_path).findings == []
    save(
        tmp_path / "index.json",
        json.dumps({"shardlist": [shard, shard | {"url": "/mnt/old/shards/b.tar"}]}),
    )
    webdataset(path, rows(range(1, 4)))
    found = {f.code: f.samples[0].file for f in recordgate.validate(tmp_path).findings}
    assert found == {"bad-metadata": f"shards/{name}", "missing-shard": "shards/b.tar"}


@pytest.mark.parametrize("writer", ["timm", "img2dataset"])
def test_tars_are_held_to_their_writers_counts_which_repair_corrects(tmp_path, writer):
    data = tmp_path / "data"
    for n in range(2):
        webdataset(
            data / f"0{n}.tar", [*rows(range(30 * n, 30 * n + 29)), {"__key__": "z", "cls": "x"}]
        )
        if writer == "img2dataset":
            parquet(data / f"0{n}.parquet", [{"status": "success"}])
            save(data / f"0{n}_stats.json", '{"count": 33, "successes": 30}')
    if writer == "timm":
        split = {"num_samples": 60, "filenames": "{00..01}.tar", "shard_lengths": [30, 30]}
        save(data / "_info.json", json.dumps({"splits": {"all": split}}))
    assert counts(recordgate.validate(data)) == {("unparsable-record", None): 2}
    assert cli.report("repair", data, tmp_path / "out")["verdict"] == "PASS"
    webdataset(data / "00.tar", rows(range(3)))
    (data / "01.tar").unlink()
    assert set(counts(recordgate.validate(data))) == {
        ("count-mismatch", None),
        ("missing-shard", None),
    }


def test_a_shard_of_img2dataset_without_statistics_is_unfinished(tmp_path):
    for n in range(2):
        webdataset(tmp_path / f"0{n}.tar", rows([n]))
    save(tmp_path / "00_stats.json", '{"successes": 1}')
    [finding] = recordgate.validate(tmp_path).findings
    assert (finding.code, finding.samples[0].file) == ("missing-shard", "01.tar")


@pytest.mark.parametrize(
    ("name", "kind"),
    [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")],
)
def test_a_table_whose_log_is_not_read_is_refused(tmp_path, name, kind):
    parquet(tmp_path / "data/a.parquet", labelled([1]))
    save(tmp_path / name, '{"format-version": 2}')
    assert kind in cli.refusal("validate", tmp_path)


def test_a_shard_that_cannot_be_read_is_not_miscounted_too(tmp_path):
    save(tmp_path / "a.tar", b"PK\x03\x04")
    save(tmp_path / "sizes.json", '{"a.tar": 3}')
    assert counts(recordgate.validate(tmp_path)) == {("unsupported-format", None): 1}


def test_an_unfinished_spark_write_fails(tmp_path):
    for name in "part-0.parquet", "_temporary/0/part-1.parquet":
        parquet(tmp_path / name, labelled([1]))
    report = recordgate.validate(tmp_path)
    assert (report.files, counts(report)) == (1, {("missing-shard", None): 1})
