"""Every command and runner, on each container."""

import json
import sys
from dataclasses import replace

import pytest

import recordgate
from recordgate.api.runner import JobRunner
from recordgate.arguments.builders import diff_job, validation_job
from recordgate.arguments.inputs import Inputs
from tests.support import cli
from tests.support.containers import WRITERS, array_record, parquet, rows, values
from tests.support.places import real, sources
from tests.support.records import counts, dataset, failing, flip, save, write

each = pytest.mark.parametrize("name", WRITERS)
CONTRACT = 'id: "__key__" allow_unexpected: true feature { name: "cls" max: 8 }'


def folder(path, name, records):
    return WRITERS[name](path / "train" / name, records).parents[1]


@each
def test_a_bad_record_is_named_listed_and_dropped(tmp_path, name):
    data, contract = (
        folder(tmp_path / "data", name, rows(range(30))),
        save(tmp_path / "c", CONTRACT),
    )
    report = recordgate.validate(data, contract, failures=tmp_path / "f")
    assert (report.splits, failing(report)) == (
        {"train": 30},
        {("out-of-range", "cls"): [9, 19, 29]},
    )
    lines = [json.loads(line) for line in (tmp_path / "f").read_text().splitlines()]
    assert (lines[0]["id"], lines[0]["offset"] is None) == (
        "k0009",
        name[2:5] not in ("tar", "jso"),
    )
    out = tmp_path / "out"
    assert (
        cli.report("repair", data, out, "--contract", contract, "--max-dropped-fraction=1")[
            "records"
        ]
        == 27
    )
    before = values(data)
    assert values(out) == [record for record in before if record["cls"] != [9]]
    assert values(out / ".rejected/train" / name) == before[9::10]
    assert (out / "train" / name).read_bytes()[:3] == (data / "train" / name).read_bytes()[:3]
    assert len(json.loads((out / f".rejected/train/{name}.json").read_text())) == 3


@each
def test_it_diffs_and_drifts_against_tfrecord(tmp_path, name):
    changed = rows(range(30))
    changed[11]["txt"] = "other"
    old = dataset(tmp_path / "old", {"train/a.tfrecord": rows(range(30))})
    new = folder(tmp_path / "new", name, changed)
    for flags in {}, {"id": "__key__"}, {"pair": "position"}:
        assert failing(recordgate.diff(old, new, **flags)) == {("values-differ", "txt"): [11]}
    assert recordgate.diff(old, new).pair == ("id" if "tar" in name else "position")
    assert recordgate.drift(old, new).passed
    assert recordgate.statistics(new).splits["train"].features["cls"].mean == 4.5
    assert cli.run("show", new, "--where", "cls > 7", "--count").stdout == "6\n"


@each
def test_beam_splits_it_and_reports_the_same(tmp_path, name):
    old = Inputs().dataset(folder(tmp_path / "old", name, rows([*range(60), 3])))
    new = Inputs().dataset(folder(tmp_path / "new", name, rows([*range(20), 77, *range(21, 50)])))
    contract = recordgate.load_contract(save(tmp_path / "c", CONTRACT))
    size = (tmp_path / "new/train" / name).stat().st_size
    for job in validation_job(old, contract), diff_job((old, new), None, pair="position"):
        split = replace(job, range_bytes=size // 4)
        assert JobRunner(name="DirectRunner").run(split) == JobRunner().run(job)
    [probe] = (sent for sent in split.plan() if getattr(sent, "key", None) == 1)
    spans = list(split.probe(probe.key, [probe.value]))
    assert (len(spans) > 2 or spans[0].stage == "stitch") == ("tar" not in name)


def outcomes(path, changes, **flags):
    """The changes under which it passes with other records."""
    good, silent = values(path), []
    for label, data in changes:
        report = recordgate.validate(save(path, data), jobs=1, **flags)
        if report.passed and values(path) != good:
            silent.append(label)
    return silent


@each
def test_every_cut_fails_or_changes_nothing(tmp_path, name):
    path = WRITERS[name](tmp_path / name, rows(range(3)))
    data = path.read_bytes()
    sizes = range(1, len(data))
    if name == "a.array_record":  # Nearly all of it is padding.
        sizes = [n for n in sizes if n % 65536 < 700 or n % 65536 > 65500 or n % 1009 == 0]
    if name == "a.jsonl":  # Nothing shows a cut between lines.
        sizes = [n for n in sizes if b"\n" not in data[n - 1 : n + 1]]
    assert outcomes(path, ((size, data[:size]) for size in sizes)) == []


@pytest.mark.parametrize("name", ["a.array_record", "a.tar.gz"])
def test_every_flip_fails_or_changes_nothing(tmp_path, name):
    path = WRITERS[name](tmp_path / name, rows(range(3)))
    data = path.read_bytes()
    places = [
        at for at in range(len(data)) if any(data[max(0, at - 16) : at + 16]) or at % 997 == 0
    ]
    assert outcomes(path, ((at, flip(data, at, 1 << at % 8)) for at in places)) == []


def test_every_flip_of_parquet_with_checksums_fails_or_changes_nothing(tmp_path):
    source = real("containers/parquet/parquet-testing/rle-dict-snappy-checksum.parquet")
    data = source.read_bytes()
    path = save(tmp_path / "a.parquet", data)
    assert outcomes(path, ((at, flip(data, at, 1 << at % 8)) for at in range(len(data)))) == []


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "a.jsonl"])
@pytest.mark.parametrize("second", [range(5, 10), range(5, 300), range(1)])
def test_joined_files_fail(tmp_path, name, second):
    parts = [WRITERS[name](tmp_path / name, rows(r)).read_bytes() for r in (range(5), second)]
    report = recordgate.validate(save(tmp_path / name, b"".join(parts)))
    assert not report.passed and ("corrupt-data", None) in counts(report)
    assert name == "a.feather" or any(
        word in str(report) for word in ("another file starts", "more files follow", "bytes follow")
    )


def test_damage_costs_only_its_chunk_or_row_group(tmp_path):
    records = [{"x": f"{n:04}" * 10} for n in range(20)]
    path = array_record(tmp_path / "a/a.array_record", records, "group_size:4,uncompressed")
    save(path, flip(path.read_bytes(), path.read_bytes().index(b"0009")))
    table = parquet(tmp_path / "p/a.parquet", records, row_group_size=4, compression="none")
    header = table.read_bytes().index(b"0008") - 18
    save(table, table.read_bytes()[:header] + b"\xff" * 12 + table.read_bytes()[header + 12 :])
    for data in path.parent, table.parent:
        report = recordgate.validate(data)
        assert (report.records, failing(report)) == (16, {("corrupt-data", None): [8]})
        assert cli.run("repair", data, f"{data}1", "--max-dropped-fraction", 0.19).returncode == 1
        assert (
            cli.report("repair", data, f"{data}2", "--max-dropped-fraction", 0.2)["records"] == 16
        )


@each
def test_a_record_past_the_limit_names_the_flag(tmp_path, name):
    records = rows(range(3))
    records[1]["txt"] = "x" * 5000
    report = recordgate.validate(WRITERS[name](tmp_path / name, records), max_record_bytes=1000)
    [[sample]] = (finding.samples for finding in report.findings)
    assert sample.record == 1 and "--max-record-bytes" in sample.detail


@pytest.mark.parametrize(
    "row", [r for r in sources("containers") if r["records"] != "-"], ids=lambda row: row["path"]
)
def test_real_files(tmp_path, row):
    path = real(f"containers/{row['path']}")
    flags = [] if row["payload type"] in ("Parquet", "WebDataset") else ["--opaque"]
    report = recordgate.validate(path, opaque=bool(flags))
    if "corrupt" in path.name:
        assert list(counts(report)) == [("corrupt-data", None)]
    elif "float16" in path.name and pytest.importorskip("pyarrow").__version__.startswith("10."):
        assert list(counts(report)) == [("unsupported-format", None)]
    else:
        assert (report.passed, report.records) == (True, int(row["records"]))
        assert cli.run("infer", path, *flags, "-o", tmp_path / "c").returncode == 0
        assert recordgate.validate(path, tmp_path / "c", opaque=bool(flags)).passed


def test_without_its_library_the_extra_is_named(tmp_path, monkeypatch):
    path = array_record(tmp_path / "a.array_record", rows(range(2)))
    monkeypatch.setitem(sys.modules, "array_record.python", None)
    with pytest.raises(recordgate.RecordgateError, match=r"recordgate\[arrayrecord\]"):
        recordgate.validate(path)


@each
def test_a_stray_file_changes_no_report(tmp_path, name):
    write(tmp_path / "train.tfrecord", rows(range(3)))
    strays = [tmp_path / name, tmp_path / f"sub/b-1-of-2{name[1:]}"]
    for stray in strays:
        save(stray, "notes")
    before = recordgate.validate(tmp_path)
    for stray in strays:
        WRITERS[name](stray, rows(range(5)))
    assert before.passed and recordgate.validate(tmp_path) == before
