import json
import os
import resource
import signal
import subprocess
import sys
import time
import zlib

import pytest

from tests.support import cli
from tests.support.records import dataset, example, flip, frame, frames, payloads, save, write

CONTRACT = 'id: "k" feature { name: "x" finite: true }'


def record(key, x=1.0):
    return example({"k": key, "x": x})


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_copy_holds_what_passes_and_the_rest_is_accounted_for(tmp_path):
    nan = record("b", float("nan"))
    shards = {
        "train/d-00000-of-00002.gz": [record("a"), nan, b"text", record("b"), record("a", 2.0)],
        "train/d-00001-of-00002.gz": [record("b", 3.0)],
    }
    data, out = dataset(tmp_path / "data", shards, CONTRACT), tmp_path / "out"
    save(data / "val/a.tfrecord", flip(frames([record("c"), record("d"), record("e")]), 20)[:-3])
    write(data / "test/a.tfrecord", [record("f")], "zlib")
    before = files(data)

    result = cli.run("repair", data, out, "--max-dropped-fraction=1")
    assert result.returncode == 0, result.stderr
    assert "Kept 4 of 8" in result.stdout
    assert files(data) == before
    assert payloads(out / "train/d-00000-of-00002.gz") == [record("a"), record("b")]
    assert payloads(out / "train/d-00001-of-00002.gz") == []
    assert (out / "val/a.tfrecord").read_bytes() == frame(record("d"))
    assert zlib.decompress((out / "test/a.tfrecord").read_bytes()) == frame(record("f"))
    assert payloads(out / ".rejected/train/d-00000-of-00002.gz") == [nan, b"text", record("a", 2.0)]
    reasons = json.loads((out / ".rejected/train/d-00000-of-00002.gz.json").read_text())
    assert [(r["record"], r["findings"][0]["code"]) for r in reasons] == [
        (1, "non-finite"),
        (2, "unparsable-record"),
        (4, "duplicate-id"),
    ]
    account = json.loads((out / "repair.json").read_text())
    assert {f["code"]: f["count"] for f in account["findings"]} == {
        **dict.fromkeys(("corrupt-data", "non-finite", "truncated-file", "unparsable-record"), 1),
        "duplicate-id": 2,
    }
    report = cli.report("validate", out)
    assert (report["verdict"], report["records"], report["contract"]) == (
        "PASS",
        4,
        "contract.pbtxt",
    )


def test_leaks_are_reported_and_not_repaired(tmp_path):
    shards = {"train/a.tfrecord": [record("a")], "test/a.tfrecord": [record("a")]}
    report = cli.report("repair", dataset(tmp_path / "data", shards, CONTRACT), tmp_path / "out")
    assert (report["records"], [f["code"] for f in report["findings"]]) == (2, ["split-leak"])


@pytest.mark.parametrize("options", ["o.json", "o.YML"])
def test_one_file_with_a_contract_and_options_from_elsewhere(tmp_path, options):
    shard = write(tmp_path / "odd.bin", [{"a": 1}, {"b": 1}])
    contract = save(tmp_path / "c.pbtxt", 'block { when: "on" feature { name: "a" } }')
    flags = "--contract", contract, "--options", save(tmp_path / options, '{"on": true}')
    (tmp_path / "out").mkdir()
    assert cli.report("repair", shard, tmp_path / "out", *flags)["records"] == 1
    assert {"odd.bin", "contract.pbtxt", options} <= set(files(tmp_path / "out"))


def test_an_output_that_holds_files_or_is_inside_the_input_is_refused(tmp_path):
    data = dataset(tmp_path / "data", {"a.tfrecord": [record("a")]})
    save(tmp_path / "out/keep.txt", "mine")
    assert "already holds files" in cli.refusal("repair", data, tmp_path / "out")
    assert "inside the dataset" in cli.refusal("repair", data, data / "fixed")
    (tmp_path / "empty").mkdir()
    assert "new folder inside it" in cli.refusal("repair", data, ".", cwd=tmp_path / "empty")
    assert files(tmp_path / "out") == {"keep.txt": b"mine"}


def test_a_full_disk_leaves_nothing(tmp_path):
    data = dataset(tmp_path / "data", {"a.tfrecord": [{"a": bytes(1000)}] * 200})
    message = cli.refusal(
        "repair",
        data,
        tmp_path / "out",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert "cannot write" in message
    assert os.listdir(tmp_path) == ["data"]


def test_an_unreadable_shard_leaves_nothing(tmp_path):
    data = dataset(tmp_path / "data", {"a.tfrecord": [record("a")]})
    os.symlink(tmp_path / "gone", data / "b.tfrecord")
    assert "b.tfrecord" in cli.refusal("repair", data, tmp_path / "out")
    assert os.listdir(tmp_path) == ["data"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_kill_leaves_nothing_that_looks_whole(tmp_path, how):
    member = write(tmp_path / "data/a.tfrecord.gz", [{"a": 1}] * 100_000, "gzip")
    member.write_bytes(member.read_bytes() * 2000)
    save(tmp_path / "data/contract.pbtxt", 'feature { name: "a" max: 0 }')
    process = subprocess.Popen(
        [sys.executable, "-m", "recordgate", "repair", member.parent, tmp_path / "out"]
    )
    while not list(tmp_path.glob(".*/**/*.partial")):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(how)
    assert process.wait() not in (0, 1)
    left = set(os.listdir(tmp_path)) - {"data"}
    assert all(name.startswith(".") for name in left) if how == signal.SIGKILL else not left


def test_shards_with_nothing_to_keep_become_whole_empty_ones(tmp_path):
    data = dataset(tmp_path / "data", {"a.tfrecord.gz": [{"x": 1}]})
    save(data / "b.tfrecord.gz", b"")
    save(data / "c.tfrecord.gz", b"\xff" * 40)
    result = cli.run("repair", data, tmp_path / "out")
    assert result.returncode == 0, result.stdout
    for name in "b.tfrecord.gz", "c.tfrecord.gz":
        assert (tmp_path / "out" / name).read_bytes().startswith(b"\x1f\x8b")
