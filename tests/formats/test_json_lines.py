"""JSON Lines, held to Python's reader and to its twin in Parquet."""

import json
import random
from dataclasses import replace

import pytest

import recordgate
from recordgate.api.runner import JobRunner
from recordgate.arguments.builders import diff_job, validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.formats import stream
from recordgate.formats.jsonl import container, tables
from tests.support import cli
from tests.support.containers import PACKERS, json_lines, parquet, values
from tests.support.records import counts, failing, flip, save, write

ROWS = [
    {"n": n, "x": n / 2, "tags": ["a"] * (n % 3), "meta": {"day": "2020-01-01"}} for n in range(40)
]
TEXT = "".join(json.dumps(row) + "\n" for row in ROWS)
SAVED = {
    "byte order mark": "\ufeff" + TEXT,
    "joined, each with a mark": "\ufeff" + TEXT.replace('{"n": 20', '\ufeff{"n": 20'),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "blank lines": "\n \r\n" + TEXT.replace("\n", "\n\n\t\n"),
    "padded": TEXT.replace("\n", " \t\r\n  "),
    "no last newline": TEXT[:-1],
    "integers among floats": TEXT.replace(".0,", ","),
}


@pytest.fixture
def in_small_blocks(monkeypatch):
    """Each file is several blocks, and most of it is outside the sample."""
    monkeypatch.setattr(stream, "CHUNK", 256)
    monkeypatch.setattr(stream.Contents.__init__, "__defaults__", (256,))
    monkeypatch.setattr(container, "_WINDOWS", 1)
    monkeypatch.setattr(container, "_WINDOW_BYTES", 256)


@pytest.mark.parametrize("ending", ["", *PACKERS])
@pytest.mark.parametrize("text", SAVED.values(), ids=list(SAVED))
def test_however_it_was_saved_it_equals_its_parquet_twin(tmp_path, text, ending):
    path = save(tmp_path / f"a/train.jsonl{ending}", PACKERS.get(ending, bytes)(text.encode()))
    twin = parquet(tmp_path / "b/train.parquet", ROWS)
    report = recordgate.validate(path.parent)
    assert (report.findings, report.splits) == ([], {"train": 40})
    assert values(path) == values(twin)
    assert recordgate.diff(twin.parent, path.parent).findings == []


BAD = {
    b'{"n": 1': "not JSON",
    b"null": "it is null",
    b"[1]": "it is a list",
    b'{"n": 1}{"n": 2}': "Extra data",
    b'{"n": 1}\r{"n": 2}': "CR alone",
    b'{"n": 1}\0{"n": 2}': "Extra data",
    b'{"n": 1, "n": 2}': "twice",
    b'{"tags": ["\xff"]}': "UTF-8",
    b'{"\xff": 1}': "UTF-8",
    b'{"tags": ["\\ud800"]}': "surrogate",
    b'{"meta": {"day": "x"}, "meta/day": "y"}': "same feature",
    b'{"deep": ' + b"[" * 100_000 + b"]" * 100_000 + b"}": "too deep",
    b'{"deep": ' + b"[" * 100 + b"]" * 100 + b"}": "the limit",
}


@pytest.mark.parametrize("at", [0, 17, 40])
@pytest.mark.parametrize(("line", "cause"), BAD.items(), ids=range(len(BAD)))
def test_a_bad_line_costs_only_itself(tmp_path, line, cause, at):
    path = json_lines(tmp_path / "a/a.jsonl", [b"", *ROWS[:at], line, *ROWS[at:]])
    [finding] = recordgate.validate(path).findings
    assert (finding.code, finding.count) == ("unparsable-record", 1)
    assert finding.samples[0].detail.startswith(f"line {at + 2}: ")
    assert cause in finding.samples[0].detail and "one JSON object" in finding.hint
    assert cli.report("repair", path.parent, tmp_path / "out")["records"] == 40
    assert (tmp_path / "out/a.jsonl").read_text() == TEXT
    assert (tmp_path / "out/.rejected/a.jsonl").read_bytes() == line + b"\n"


def test_an_object_over_two_lines_does_not_hide_two_on_one(tmp_path):
    path = json_lines(tmp_path / "a.jsonl", [*ROWS, b'{"meta": {}', b"}", b"{}{}"])
    assert failing(recordgate.validate(path)) == {("unparsable-record", None): [40, 41, 42]}


@pytest.mark.parametrize(
    "odd", [{"n": "7"}, {"n": True}, {"n": [7]}, {"tags": "a"}, {"meta": "x"}, {"tags": ["a", 1]}]
)
@pytest.mark.parametrize("at", [0, 39])
def test_the_rarer_type_is_at_fault(tmp_path, odd, at):
    rows = [row | (odd if n == at else {}) for n, row in enumerate(ROWS)]
    path = json_lines(tmp_path / "a/a.jsonl", rows)
    assert failing(recordgate.validate(path)) == {("wrong-kind", min(odd)): [at]}
    assert cli.report("repair", path.parent, tmp_path / "out")["records"] == 39


def test_a_late_float_makes_floats_unless_the_contract_says_integers(tmp_path, in_small_blocks):
    data = json_lines(tmp_path / "data/a.jsonl", ROWS).parent
    json_lines(data / "b.jsonl", [*ROWS, ROWS[0] | {"n": 0.5}])
    assert recordgate.validate(data).findings == []
    assert cli.run("infer", data, "-o", tmp_path / "inferred").returncode == 0
    assert recordgate.load_contract(tmp_path / "inferred").features["n"].kind == "FLOAT"
    for kind, found in ("FLOAT", {}), ("INT64", {("wrong-kind", "n"): [40]}):
        contract = save(
            tmp_path / "c", f'allow_unexpected: true feature {{ name: "n" kind: {kind} }}'
        )
        assert failing(recordgate.validate(data, contract)) == found


def test_integers_past_int64_stay_exact(tmp_path):
    rows = [{"id": (1 << 63) - 5 + n} for n in range(10)]
    path, contract = json_lines(tmp_path / "a.jsonl", rows), save(tmp_path / "c", 'id: "id"')
    assert recordgate.validate(path, contract).findings == []
    assert values(path) == [{"id": [row["id"]]} for row in rows]
    report = recordgate.validate(json_lines(path, [*rows, {"id": 1 << 64}]))
    assert failing(report) == {("unparsable-record", None): [10]}


def test_a_number_in_a_mixed_list_differs_from_its_digits(tmp_path):
    old = json_lines(tmp_path / "a.jsonl", [{"a": [1, "x"]}])
    assert not recordgate.diff(old, json_lines(tmp_path / "b.jsonl", [{"a": ["1", "x"]}])).passed


def test_a_line_with_no_field_is_an_empty_record(tmp_path):
    path = json_lines(tmp_path / "a.jsonl", [{}, {}])
    assert counts(recordgate.validate(path)) == {("empty-record", None): 2}


def test_a_splits_json_document_is_named(tmp_path):
    save(tmp_path / "train.json", json.dumps(ROWS))
    assert "one JSON document" in str(recordgate.validate(tmp_path))


def random_row(rng, number):
    def maybe(share, **fields):
        return fields if rng.random() < share else {}

    turns = [
        {"who": "a", **maybe(0.05, calls=[{"id": 1}]), **maybe(0.5, say=rng.choice(["x", None]))}
        for _ in range(rng.randrange(3))
    ]
    rare = maybe(0.1, late=rng.choice([1, 2.0, 2.5, None]), gaps=[None, 1][: rng.randrange(3)])
    return {"id": number, "turns": turns, **rare, **maybe(0.1, **{f"key{number}": {"a": 1}})}


@pytest.mark.parametrize("seed", range(10))
def test_a_record_depends_on_neither_its_neighbours_nor_its_reader(
    tmp_path, monkeypatch, in_small_blocks, seed
):
    rng = random.Random(seed)
    rows = [random_row(rng, number) for number in range(120)]
    path = json_lines(tmp_path / "a.jsonl", rows)
    shuffled = json_lines(tmp_path / "b.jsonl", rng.sample(rows, len(rows)))
    assert recordgate.diff(path, shuffled, id="id").findings == []
    by_pyarrow = values(path)
    monkeypatch.setattr(tables.Tables, "of_lines", lambda *_: None)
    assert repr([sorted(r.items()) for r in values(path)]) == repr(
        [sorted(r.items()) for r in by_pyarrow]
    )


@pytest.mark.parametrize("range_bytes", [31, 200, 1111])
def test_a_file_in_spans_gives_the_report_of_one_pass(tmp_path, range_bytes):
    lines = [*ROWS[:9], b"", b"{", *ROWS[9:30], b" ", b"", {"n": [1]}, b"x" * 900, *ROWS[28:]]
    inputs = Inputs(max_record_bytes=500)
    old = inputs.dataset(json_lines(tmp_path / "old/a.jsonl", ROWS).parent)
    new = inputs.dataset(json_lines(tmp_path / "new/a.jsonl", lines).parent)
    save(
        tmp_path / "new/README.md",
        "---\ndataset_info:\n  splits:\n  - {name: train, num_examples: 45}\n---\n",
    )
    contract = recordgate.load_contract(save(tmp_path / "c", 'id: "n" allow_unexpected: true'))
    jobs = [diff_job((old, new), contract, pair=pair) for pair in ("id", "position")]
    for job in validation_job(new, contract), *jobs:
        whole = JobRunner().run(job)
        assert ("count-mismatch", None) not in counts(whole)
        assert JobRunner().run(replace(job, range_bytes=range_bytes)).findings == whole.findings


@pytest.mark.parametrize("ending", PACKERS)
def test_a_damaged_stream_never_passes(tmp_path, ending):
    path = json_lines(tmp_path / f"a.jsonl{ending}", ROWS)
    data, good = path.read_bytes(), values(path)
    assert recordgate.validate(save(path, data * 2)).records == 80
    for at in range(0, len(data), 7):
        assert not recordgate.validate(save(path, data[:at])).passed
        assert not recordgate.validate(save(path, flip(data, at))).passed or values(path) == good


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(ROWS).encode(), "one JSON document"),
        (json.dumps(ROWS, indent=2).encode(), "one JSON document"),
        (TEXT.encode("utf-16"), "UTF-16"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
    ids=range(4),
)
def test_a_file_of_another_kind_is_one_finding(tmp_path, text, cause):
    [finding] = recordgate.validate(save(tmp_path / "a.jsonl", text)).findings
    assert finding.count == 1 and cause in finding.samples[0].detail


def test_json_files_are_shards_only_if_they_hold_lines_and_nothing_else_does(tmp_path):
    for name in "part-0.json", "part-1.json", "_logs/a.json":
        save(tmp_path / name, TEXT)
    save(tmp_path / "part-2.json", "{oops\n")
    save(tmp_path / "settings.json", '{"a": 1}\n')
    report = recordgate.validate(tmp_path)
    assert (report.files, counts(report)) == (3, {("unparsable-record", None): 1})
    write(tmp_path / "a.tfrecord", [{"n": 1}])
    assert recordgate.validate(tmp_path).records == 1
    assert recordgate.validate(tmp_path, format="jsonl").files == 3


def test_json_in_the_place_of_another_shard_is_not_read_as_lines(tmp_path):
    report = recordgate.validate(save(tmp_path / "a.tfrecord", '{"error": "denied"}\n'))
    assert list(counts(report)) == [("unsupported-format", None)]


def test_it_converts_and_has_partition_columns(tmp_path):
    json_lines(tmp_path / "data/label=3/a.jsonl", [{"x": 0.5}, {"x": 1}])
    assert (
        cli.run(
            "convert", tmp_path / "data", tmp_path / "a.tfrecord", "--to", "tfrecord"
        ).returncode
        == 0
    )
    assert values(tmp_path / "a.tfrecord") == [{"x": [x], "label": [3]} for x in (0.5, 1.0)]


@pytest.mark.parametrize("name", ["a.jsonl", "a.ndjson", "a.json", "a.JSONL", "a.jsonl.gz"])
def test_one_file_of_lines_is_a_dataset_to_stats_and_drift(tmp_path, name):
    path = json_lines(tmp_path / name, ROWS)
    assert cli.run("stats", path, "--json", tmp_path / "stats.json").returncode == 0
    assert recordgate.statistics(path).records == len(ROWS)
    later = json_lines(tmp_path / "later" / name, [row | {"x": 1e6} for row in ROWS])
    assert ("drifted", "x") in counts(recordgate.drift(tmp_path / "stats.json", later))


def test_statistics_count_a_float_that_no_sampled_line_has(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "_sample", lambda files: [b'{"x": 0}'])
    path = json_lines(tmp_path / "a.jsonl", [{"x": n} for n in (*range(50), 99.5)])
    found = recordgate.statistics(path).splits[""].features["x"]
    assert (found.kind, found.min, found.max) == ("FLOAT", 0, 99.5)


def test_allowed_blames_only_the_line_with_a_float(tmp_path):
    path = json_lines(tmp_path / "a.jsonl", [{"x": x} for x in (0, 1, 0.5, 1)])
    contract = save(tmp_path / "c", 'feature { name: "x" allowed: ["0", "1"] }')
    assert failing(recordgate.validate(path, contract)) == {("wrong-kind", "x"): [2]}
