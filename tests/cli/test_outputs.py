"""Exit statuses, report files and messages tell the truth."""

import os
import shlex
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

import recordgate
from recordgate.recordio import convert
from tests.support import cli
from tests.support.records import dataset, frames, save

FORMS = ["--json", "--html", "--junit"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset(tmp_path / "good", {"records.0": [{"a": 1}]})
    save(tmp_path / "bad/records.0", "text")
    return tmp_path


def status(arguments):
    command = f"{shlex.quote(sys.executable)} -m recordgate {arguments}"
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    return subprocess.run(["bash", "-c", command], capture_output=True, env=buffered).returncode


STATUSES = {
    "validate good 2>&-": 0,
    "validate good >&-": 0,
    "validate bad >&- 2>&- <&-": 1,
    "validate nowhere 2>&-": 2,
    "validate good --json - 2>/dev/full": 0,
    "validate good --json - >/dev/full": 2,
    "validate good --json - >&-": 2,
    "validate good >/dev/full 2>/dev/full": 2,
    "validate nowhere 2>/dev/full": 2,
    "validate --no-such-flag 2>/dev/full": 2,
    "infer good >/dev/full": 2,
    "show good >/dev/full": 2,
}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(("arguments", "expected"), STATUSES.items(), ids=list(STATUSES))
def test_a_closed_or_full_stream_is_never_taken_for_bad_data(here, arguments, expected):
    assert status(arguments) == expected


STOPS = [
    "validate nowhere",
    "validate good --contract nowhere",
    "validate good --jobs 0",
    "validate good --no-such-flag",
    "diff good",
    "video validate nowhere",
    "convert good - --to tfrecord",
]


@pytest.mark.parametrize("command", STOPS)
def test_a_run_that_stops_leaves_no_earlier_report(here, command):
    flags = "--json r1 --html=r2 --junit link"
    os.symlink("r3", "link")
    assert status(f"validate good {flags}") == 0
    assert all(os.path.exists(f"r{n}") for n in (1, 2, 3))
    assert status(f"{command} {flags}") == 2
    assert not any(os.path.exists(f"r{n}") for n in (1, 2, 3))


@pytest.mark.parametrize(
    "text", ["notes", '{"verdict": "guilty"}', "<!doctype html><p>How we use recordgate"]
)
@pytest.mark.parametrize("data", ["good", "nowhere"])
def test_a_file_that_is_not_a_report_is_left_alone(here, text, data):
    save(here / "r", text)
    assert "not a report" in cli.refusal("validate", data, "--json", "r")
    assert (here / "r").read_text() == text


@pytest.mark.parametrize("twin", ["./r", "good/../r", "link", "again/r"])
def test_two_reports_cannot_share_a_file_however_it_is_spelled(here, twin):
    os.symlink("r", "link")
    os.symlink(".", "again")
    assert "different file" in cli.refusal("validate", "good", "--json", "r", "--html", twin)
    assert not os.path.exists("r")


def test_a_report_cannot_take_the_name_of_an_implied_input(here):
    assert "is an input" in cli.refusal("validate", "good", "--json", "good/dataset_info.json")


def test_reports_beside_the_shards_are_passed_over(here):
    names = [f"good/tfrecord-report.{ending}" for ending in ("json", "html", "xml")]
    flags = [word for pair in zip(FORMS, names, strict=True) for word in pair]
    assert cli.run("validate", "good", *flags).returncode == 0
    report = recordgate.validate("good")
    assert (report.findings, report.files_passed_over) == ([], 3)
    assert ET.parse(names[2]).find("testsuite").get("time") == "0"


@pytest.mark.parametrize(
    ("data", "out", "refused"),
    [
        ("good/**", "good/out", True),
        ("good/**/records.*", "good/a/b", True),
        ("g*", "good/out", True),
        ("g*", "golden", True),
        ("g*/**/records.*", "./golden/", True),
        ("linked", "good/out", True),
        ("good/records.*", "good/out", False),
        ("g*", "out", False),
    ],
)
def test_repair_does_not_write_where_the_dataset_would_read_it(here, data, out, refused):
    os.mkdir("linked")
    os.symlink("../good", "linked/train")
    result = cli.run("repair", data, out)
    assert (result.returncode, os.path.exists(out)) == ((2, False) if refused else (0, True))


@pytest.mark.parametrize("size", [30, 3000])
def test_long_ids_and_values_show_their_ends(tmp_path, size):
    records = [{"id": "scene/" * size + n, "v": "word " * size + n} for n in ("one", "two")]
    rules = 'id: "id" feature { name: "v" allowed: "a" }'
    text = str(recordgate.validate(dataset(tmp_path, {"records.0": records}, rules)))
    assert all(end in text for end in ("scene/one:", "scene/two:", 'word one"', 'word two"'))


HINTS = {
    b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n": "git lfs pull",
    b"/annex/objects/SHA256E-s9--00.tfrecord\n": "git annex get",
    b"\r\n<!DOCTYPE html><title>Sign in</title>": "Fetch it again",
    b'<?xml version="1.0"?><Error><Code>AccessDenied': "Fetch it again",
    b"\x28\xb5\x2f\xfd" + bytes(range(40)): "Decompress it",
    b"\x93NUMPY" + bytes(range(40)): "recordgate convert",
    bytes(40): "Copy it again",
    b"id,label\n1,cat\n2,dog\n": "--pattern",
}


@pytest.mark.parametrize(("content", "hint"), HINTS.items(), ids=list(HINTS.values()))
def test_the_hint_for_a_file_that_is_no_shard_names_its_cause(tmp_path, content, hint):
    [finding] = recordgate.validate(save(tmp_path / "a.tfrecord", content)).findings
    assert hint in finding.hint


@pytest.mark.parametrize("to", ["tfrecord", "recordio"])
@pytest.mark.parametrize("cut", [1, 5])
def test_a_cut_frame_is_told_in_one_measure(tmp_path, to, cut):
    convert(save(tmp_path / "a", frames([{"features": [1.0, 2.0]}])), tmp_path / "b", to=to)
    data = (tmp_path / "b").read_bytes()
    [finding] = recordgate.validate(save(tmp_path / "c", data[:-cut])).findings
    assert f"after {len(data) - cut} of the frame's {len(data)} bytes" in finding.samples[0].detail
