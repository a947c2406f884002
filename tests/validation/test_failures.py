"""`--failures`: a line for every finding of every record."""

import json
from collections import Counter
from dataclasses import replace

import pytest

import recordgate
from recordgate.api.runner import JobRunner
from recordgate.arguments.builders import validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.errors import RecordgateError
from tests.support import cli
from tests.support.records import counts, dataset, flip, frame, frames, save, write

CONTRACT = """
id: "id" group: "user" unique_records: true
feature { name: "x" kind: FLOAT length: 1 max: 100 }
feature { name: "raw" encoding: RAW dtype: "int32" }
check { name: "even" expr: "id % 2 == 0" }
budget { codes: "out-of-range" }
"""


def rows(numbers):
    return [
        {"id": n % 150, "user": n % 40, "x": float(n % 200), "raw": b"abcd"[: 3 + n % 5]}
        | ({"extra": 1} if n % 9 == 0 else {})
        for n in numbers
    ]


@pytest.fixture(scope="module")
def bad(tmp_path_factory):
    shards = {
        "train/b.tfrecord": [*rows(range(300, 900)), *[b"\xff"] * 20, *rows([5] * 30)],
        "val/a.tfrecord.gz": rows(range(100)),
    }
    folder = dataset(tmp_path_factory.mktemp("bad"), shards, CONTRACT)
    save(folder / "train/a.tfrecord", frames(rows(range(300))) + flip(frame({"id": 1}), 14) * 15)
    return folder


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def agree(lines, report):
    """The lines are in order, as many as the report counts, and begin with its samples."""
    assert Counter((line["code"], line["feature"]) for line in lines) == counts(report)
    places = [(line["file"], line["record"]) for line in lines]
    assert places == sorted(places)
    keys = "code", "feature", "file", "record", "offset", "id", "detail"
    listed = {tuple(line[key] for key in keys) for line in lines}
    for f in report.findings:
        for s in f.samples:
            assert (f.code, f.feature, s.file, s.record, s.offset, s.id, s.detail) in listed


def check_small(record):
    return record["x"][0] < 50


def test_validate_lists_what_it_counts(bad, tmp_path):
    report = recordgate.validate(bad, checks=check_small, failures=tmp_path / "f.jsonl")
    assert report == recordgate.validate(bad, checks=check_small)
    assert len(report.findings) == 12 and min(counts(report).values()) > 10
    agree(lines_of(tmp_path / "f.jsonl"), report)


def test_beam_and_split_shards_list_the_same(bad, tmp_path):
    recordgate.validate(bad, failures=tmp_path / "threads")
    data, contract = Inputs().dataset(bad), recordgate.load_contract(bad / "contract.pbtxt")
    job = validation_job(data, contract, failures=tmp_path / "beam")
    JobRunner(name="DirectRunner").run(replace(job, range_bytes=4000))
    assert (tmp_path / "beam").read_text() == (tmp_path / "threads").read_text()


@pytest.mark.parametrize("pair", ["id", "position", "content"])
def test_diff_lists_what_it_counts(bad, tmp_path, pair):
    changed = [row | {"x": 0.5, "raw": b"dcba", "new": 1} for row in rows(range(20, 400))]
    shards = {
        "train/a.tfrecord": [*changed, *[{"x": 1.0}] * 12],
        "val/a.tfrecord": rows(range(900)),
    }
    new = dataset(tmp_path / "new", shards)
    report = recordgate.diff(bad, new, pair=pair, failures=tmp_path / "threads")
    assert report == recordgate.diff(bad, new, pair=pair)
    lines = lines_of(tmp_path / "threads")
    agree(lines, report)
    assert {line["side"] for line in lines} == {"control", "candidate"}
    if pair == "id":
        recordgate.diff(bad, new, failures=tmp_path / "beam", runner="DirectRunner")
        assert lines_of(tmp_path / "beam") == lines


def test_many_failures_pass_through_in_pieces(tmp_path):
    old = write(tmp_path / "a.tfrecord", [{"id": 1, "x": n} for n in range(20_000)])
    new = write(tmp_path / "b.tfrecord", [{"id": 1, "x": -1, "y": 1}] * 30_000)
    contract = save(tmp_path / "c", 'id: "id"')
    path = tmp_path / "f"
    for pair in "id", "position":
        report = recordgate.diff(old, new, contract, pair=pair, failures=path)
        agree(lines_of(path), report)
    report = recordgate.validate(new, contract, failures=path)
    agree(lines_of(path), report)


def test_the_command_replaces_only_a_list_and_leaves_none_if_it_stops(bad, tmp_path):
    good, path = write(tmp_path / "good.tfrecord", [{"a": 1}]), tmp_path / "f"
    assert cli.run("validate", bad, "--failures", path).returncode == 1
    assert cli.run("validate", bad, "--failures", "-").stdout == path.read_text()
    assert cli.run("validate", good, "--failures", path).returncode == 0 and path.read_text() == ""
    cli.refusal("validate", tmp_path / "absent", "--failures", path)
    assert not path.exists()
    assert "is an input" in cli.refusal("validate", good, "--failures", good)
    with pytest.raises(RecordgateError, match="not a list of failures"):
        recordgate.validate(bad, failures=good)
