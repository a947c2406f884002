import json
import os
import pty
import signal
import subprocess
import sys
import time
from importlib.metadata import version

import pytest

import recordgate
from tests.support import cli
from tests.support.records import KINDLESS, NO_INTS, dataset, example, flip, frames, save, write

COMMAND = [sys.executable, "-m", "recordgate"]


def test_the_demo_finds_what_it_planted_and_can_run_again(demo, tmp_path):
    assert cli.report("validate", demo / "control")["findings"] == []
    damaged = cli.report("validate", demo / "damaged")["findings"]
    assert [(f["code"], f["samples"][0]["record"]) for f in damaged] == [
        ("corrupt-data", 6),
        ("non-finite", 4),
        ("split-leak", 12),
        ("truncated-file", 20),
        ("undecodable", 9),
    ]
    changes = cli.report("diff", demo / "control", demo / "candidate")["findings"]
    ids = {sample["id"] for finding in changes for sample in finding["samples"]}
    assert ids == {"run0-0003", "run0-0007", "run1-0024", "run1-0031", "run2-0045"}
    save(tmp_path / "control/mine.txt", "")
    assert "not the demo's" in cli.refusal("demo", tmp_path)


def test_keys_are_sorted_one_a_line(demo, tmp_path):
    keys = cli.run("keys", demo / "control").stdout.splitlines()
    assert (keys, len(keys)) == (sorted(keys), 62)
    assert (
        cli.run("keys", "--options", demo / "control/dataset_generator.pbtxt").stdout.split()
        == keys
    )
    assert "--contract" in cli.refusal("keys", cwd=tmp_path)


def test_the_json_report_has_the_documented_fields(tmp_path):
    contract = 'id: "key" feature { name: "v" length: 3 }'
    data = dataset(tmp_path, {"train/records.00001": [{"key": "a", "v": [1.0, 2.0]}]}, contract)
    report = cli.report("validate", data)
    assert report["findings"][0].pop("hint")
    sample = {"file": "train/records.00001", "record": 0, "offset": 0, "id": "a"}
    finding = {"code": "wrong-length", "severity": "error", "feature": "v", "count": 1}
    assert report == {
        "version": 1,
        "verdict": "FAIL",
        "contract": "contract.pbtxt",
        "records": 1,
        "splits": {"train": 1},
        "files": 1,
        "files_passed_over": 1,
        "notes": [],
        "findings": [finding | {"samples": [sample | {"detail": "expected 3 values, found 2"}]}],
    }


def test_reports_are_written_and_replace_only_reports(tmp_path):
    data = dataset(tmp_path, {"a.tfrecord": [{"a": 1}]}, 'feature { name: "a" }')
    flags = [
        part for kind in ("json", "html", "junit") for part in (f"--{kind}", data / f"out/r.{kind}")
    ]
    for _ in range(2):
        assert cli.run("validate", data, *flags).returncode == 0
    assert json.loads((data / "out/r.json").read_text())["verdict"] == "PASS"
    assert "is an input" in cli.refusal("validate", data, "--json", data / "contract.pbtxt")
    other = write(tmp_path / "elsewhere/b.tfrecord", [{"verdict": '"verdict"'}])
    for location in (data, data / "*.tfrecord", other.with_name("absent")):
        for shard in (data / "a.tfrecord", other):
            assert "is not a report" in cli.refusal("validate", "--json", shard, location)
    assert "cannot write" in cli.refusal("validate", data, "--json", data / "a.tfrecord/r.json")


def test_the_summary_fits_on_a_screen_and_users_text_stays_text(tmp_path):
    record = {f"\x1b[2J[red]{n}" + "x" * 999: 1 for n in range(300)}
    result = cli.run("validate", dataset(tmp_path, {"a.tfrecord.gz": [record] * 50}, 'id: "z"'))
    assert result.returncode == 1
    assert len(result.stdout.splitlines()) <= 24
    assert len(result.stdout) < 4000
    assert "missing-feature z" in result.stdout
    assert "\x1b" not in result.stdout
    assert result.stderr == ""


def test_local_commands_import_neither_beam_nor_tensorflow_nor_numpy(tmp_path):
    data = dataset(tmp_path, {"a.tfrecord.gz": [{"k": 1}]}, 'id: "k"')
    for args in (["validate", data], ["diff", data, data], ["show", data]):
        command = [sys.executable, "-X", "importtime", *COMMAND[1:], *args]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
        assert "recordgate._native" in modules
        assert not modules & {"apache_beam", "tensorflow", "tfx", "numpy"}


def test_the_public_names():
    assert sorted(recordgate.__all__) == [
        *("Contract", "Finding", "RecordgateError", "Report", "Statistics"),
        *("check_records", "diff", "drift", "load_contract", "statistics", "validate"),
    ]


@pytest.fixture
def shown(tmp_path):
    first = {
        "k": "a",
        "long": list(range(100)),
        "none": KINDLESS,
        "empty": NO_INTS,
        "raw": b"\xff\0",
    }
    second = example({"k": "b", "f": [0.1, float("nan")]}, {"steps": [["x\n"]] * 9})
    shards = {"a.tfrecord": [first, second], "b.tfrecord.gz": [{"k": "c", "n": 5}, b"text"]}
    return dataset(tmp_path, shards, 'id: "k"')


def test_show_cuts_long_lists_and_tells_nothing_from_nothing(shown):
    text = cli.run("show", shown).stdout
    for phrase in (
        "a.tfrecord, record 1, byte",
        "6, 7, ... (100 values, from 0 to 99)",
        "(no kind set)",
        "(empty)",
        "<2 bytes: ff 00>",
        "0.1, NaN",
        r'"x\n"',
        "... and 5 more",
    ):
        assert phrase in text


def test_show_summarises_images(demo):
    assert "<JPEG 64x64x3 uint8" in cli.run("show", demo / "control", "--record", 0).stdout
    assert "does not decode" in cli.run("show", demo / "damaged", "--id", "run0-0009").stdout


@pytest.mark.parametrize("query", [("--record", 2), ("--id", "c"), ("--id", "n=5")])
def test_show_finds_a_record_by_index_or_id(shown, query):
    record = json.loads(cli.run("show", shown, *query, "--json").stdout)
    assert (record["file"], record["record"]) == ("b.tfrecord.gz", 0)
    assert record["features"]["n"] == {"kind": "INT64", "values": [5]}


def test_show_says_when_there_is_no_such_record(shown):
    assert "no record 4" in cli.refusal("show", shown, "--record", 4)
    assert "no record with id z" in cli.refusal("show", shown, "--id", "z")
    result = cli.run("show", shown, "--record", 3)
    assert (result.returncode, "payload is text" in result.stdout) == (1, True)
    result = cli.run("show", save(shown / "bad", flip(frames([{"a": 1}] * 3), 45)), "--record", 1)
    assert (result.returncode, result.stdout.count("\n"), "corrupt-data" in result.stdout) == (
        1,
        1,
        True,
    )


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing(tmp_path, jobs):
    shard = write(tmp_path / "data/a.tfrecord.gz", [{"k": n} for n in range(100_000)], "gzip")
    shard.write_bytes(shard.read_bytes() * 100)
    for number in range(200):
        os.link(shard, shard.with_name(f"{number}.tfrecord.gz"))
    (temporary := tmp_path / "tmp").mkdir()
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [
            *COMMAND,
            "diff",
            shard.parent,
            shard.parent,
            "--id",
            "k",
            "--jobs",
            jobs,
            "--json",
            temporary / "r",
        ],
        stderr=terminal,
        env=os.environ | {"TMPDIR": str(temporary), "TERM": "xterm"},
    )
    os.close(terminal)
    try:
        seen, deadline = b"", time.monotonic() + 60
        while b"B/s" not in seen and time.monotonic() < deadline:
            seen += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    finally:
        process.kill()
        os.close(screen)
    assert b"B/s" in seen
    assert os.listdir(temporary) == []


def test_a_report_never_replaces_the_contract_beside_a_shard(tmp_path):
    data = dataset(tmp_path, {"a.tfrecord": [{}]}, "")
    assert "is an input" in cli.refusal(
        "validate", data / "a.tfrecord", "--json", data / "contract.pbtxt"
    )


def test_our_flags_among_beams_are_refused(tmp_path):
    assert "give --contract before" in cli.refusal("validate", tmp_path, "--", "--contract=c.pbtxt")
    assert "give --frames before" in cli.refusal("video", "validate", tmp_path, "--", "--frames", 2)


def test_mistakes_of_a_new_user_get_the_right_advice(tmp_path):
    shard = write(tmp_path / "a.tfrecord", [{"x": 0.1}])
    assert "Check --id" in cli.run("diff", shard, shard, "--id", "key").stdout
    schema = save(tmp_path / "schema.pbtxt", 'feature { name: "x" type: FLOAT }')
    assert "--schema" in cli.refusal("validate", shard, "--contract", schema)
    assert cli.run("show", shard, "--id", "x=0.1").returncode == 0


def test_a_file_of_another_format_is_not_sent_to_repair(tmp_path):
    result = cli.run("validate", save(tmp_path / "a.npy", b"\x93NUMPY" + bytes(20)))
    assert ("recordgate convert" in result.stdout, "repair" in result.stdout) == (True, False)


def test_a_diff_names_what_it_ignored(tmp_path):
    shard = write(tmp_path / "a.tfrecord", [{"x": 1}])
    assert "left out of the comparison: *" in cli.run("diff", shard, shard, "--ignore", "*").stdout


def test_version_and_short_help():
    assert cli.run("--version").stdout == f"recordgate {version('recordgate')}\n"
    assert "--keys-only" in cli.run("validate", "-h").stdout


def test_a_glob_that_the_shell_expanded_gets_advice():
    assert "from b on; if they come from a glob, quote it" in cli.refusal("validate", "a", "b", "c")
