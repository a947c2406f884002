"""Faults that no shard has alone: files left unread, empty splits, and schemas that disagree."""

import json

import pyarrow as pa
import pytest

import recordgate
from tests.conversion import wire
from tests.support.containers import parquet, rows, webdataset
from tests.support.records import counts, dataset, save, write


def records(number):
    return [{"a": number}]


def errors(report):
    return {(f.code, f.feature): f.count for f in report.findings if f.severity == "error"}


@pytest.mark.parametrize(
    ("names", "missing"),
    [
        (["a-000000.tar", "a-000001.tar", "a-000003.tar"], ["a-000002.tar"]),
        (["a-0000.tar", "a-0004.tar"], ["a-0001.tar", "a-0002.tar", "a-0003.tar"]),
        (["a0.tar", "a1.tar", "a3.tar"], ["a2.tar"]),
        (["0999.tar", "1000.tar", "1002.tar"], ["1001.tar"]),
        (["train/00.tar", "train/02.tar", "val/00.tar", "val/01.tar"], ["train/01.tar"]),
        (["train/00.tar", "train/02.tar", "val/01.tar"], []),
        (["000.tar", "001.tar.gz", "002.tar"], []),
        (["n01440764.tar", "n01443537.tar"], []),
        (["20260102.tar", "20260105.tar"], []),
    ],
)
def test_a_gap_among_tars_fails(tmp_path, names, missing):
    for number, name in enumerate(names):
        webdataset(tmp_path / name, rows([number]))
    report = recordgate.validate(tmp_path)
    assert [s.file for f in report.findings for s in f.samples] == missing
    assert report.passed == (not missing)


def test_a_shard_that_a_glob_leaves_out_is_not_missed(tmp_path):
    for number in range(3):
        webdataset(tmp_path / f"tars/00{number}.tar", rows([number]))
        write(tmp_path / f"data/a-0000{number}-of-00004", records(number))
    assert recordgate.validate(tmp_path / "tars/00[02].tar")
    assert recordgate.validate(tmp_path / "data", pattern="a-0000[01]-*")
    assert errors(recordgate.validate(tmp_path / "data/a-*")) == {("missing-shard", None): 1}


def test_an_earlier_run_is_found_whatever_hash_ends_its_names(tmp_path):
    parquet(tmp_path / "data/train-00000-of-00001-0123456789abcdef.parquet", records(0))
    for number in 0, 1:
        parquet(tmp_path / f"data/train-0000{number}-of-00002.parquet", records(number + 1))
    assert errors(recordgate.validate(tmp_path)) == {("count-mismatch", None): 1}


@pytest.mark.parametrize(
    ("put", "shard", "record"),
    [(write, "a.tfrecord", records), (parquet, "a.parquet", records), (webdataset, "a.tar", None)],
)
def test_a_file_in_the_shards_format_may_not_go_unread(tmp_path, put, shard, record):
    record = record or (lambda number: rows([number]))
    for name in shard, ".hidden", "_scratch/b.bin", "logs/events.out.tfevents.1.host":
        put(tmp_path / name, record(0))
    for number in range(150):
        save(tmp_path / f"a{number}.jpg", "a picture")
    assert recordgate.validate(tmp_path)
    put(tmp_path / "z.bin", record(1))
    assert errors(recordgate.validate(tmp_path)) == {("unread-file", None): 1}
    assert [damage.code for damage in recordgate.statistics(tmp_path).damage] == ["unread-file"]
    assert recordgate.validate(tmp_path, pattern=shard)


def test_a_file_of_another_format_or_beside_a_manifest_is_only_noted(tmp_path):
    save(dataset(tmp_path / "other", {"a.tfrecord": records(0)}) / "b.bin", wire.frame(b"a row"))
    listed = dataset(tmp_path / "listed", {"d-train.tfrecord-00000-of-00001": records(0)})
    info = {"name": "d", "splits": [{"name": "train", "shardLengths": ["1"]}]}
    save(listed / "dataset_info.json", json.dumps(info))
    write(listed / "b.bin", records(1))
    for folder in tmp_path / "other", listed:
        report = recordgate.validate(folder)
        assert report.passed and "were not read: b.bin" in str(report)


def test_the_hint_for_no_records_names_pattern_only_where_it_helps(tmp_path):
    save(tmp_path / "text/notes.txt", "text")
    write(tmp_path / "empty/a.tfrecord", [])
    write(tmp_path / "unnamed/a.bin", records(0))
    helped = [d.name for d in tmp_path.iterdir() if "--pattern" in str(recordgate.validate(d))]
    assert helped == ["unnamed"]


def test_a_damaged_split_is_not_called_empty(tmp_path):
    save(dataset(tmp_path, {"train/a.tfrecord": records(0)}) / "val/a.tfrecord", b"\1\2\3")
    assert ("empty-split", None) not in counts(recordgate.validate(tmp_path))


def column(kind, value=None):
    return pa.table({"x": pa.array([value], kind)})


def labelled(*names):
    label = {"feature": {"names": names, "_type": "ClassLabel"}, "_type": "Sequence"}
    metadata = {"huggingface": json.dumps({"info": {"features": {"x": label}}})}
    return column(pa.list_(pa.int64())).replace_schema_metadata(metadata)


STRUCT = pa.struct({"a": pa.int64(), "b": pa.string()})
ALIKE = {
    "large": (column(pa.list_(pa.string())), column(pa.large_list(pa.large_string()))),
    "null": (column(pa.null()), column(pa.float32())),
    "null for a struct": (column(pa.null()), column(STRUCT)),
    "list of nulls": (column(pa.list_(pa.null())), column(pa.list_(STRUCT))),
    "order of fields": (column(STRUCT), column(pa.struct(list(STRUCT)[::-1]))),
    "dictionary": (pa.table({"x": pa.array(["a"]).dictionary_encode()}), column(pa.string(), "b")),
    "classes unsaid": (labelled("cat", "dog"), column(pa.list_(pa.int64()))),
}
UNLIKE = {
    "width": (column(pa.int32()), column(pa.int64()), "the type int64"),
    "unit": (column(pa.timestamp("ms")), column(pa.timestamp("us")), "timestamp[us]"),
    "list": (column(pa.int64()), column(pa.list_(pa.int64())), "list<int64>"),
    "class names": (labelled("ant", "cat"), labelled("ant", "dog"), '"dog" from 1'),
    "number of classes": (labelled("ant"), labelled("ant", "dog"), "2 class names"),
}


def disagreements(folder, tables, contract=None):
    for name, table in tables.items():
        parquet(folder / f"{name}.parquet", table)
    given = contract and save(folder / "given", f"allow_unexpected: true {contract}")
    report = recordgate.validate(folder, given)
    return [f for f in report.findings if (f.code, f.severity) == ("mixed-schemas", "error")]


@pytest.mark.parametrize("case", ALIKE)
def test_schemas_that_readers_unite_agree(tmp_path, case):
    assert not disagreements(tmp_path, dict(enumerate(ALIKE[case])))


@pytest.mark.parametrize("case", UNLIKE)
def test_types_and_classes_must_agree_across_splits(tmp_path, case):
    usual, odd, said = UNLIKE[case]
    [found] = disagreements(tmp_path, {"train/0": usual, "train/1": usual, "test/0": odd})
    [sample] = found.samples
    assert (found.feature, found.count, sample.file) == ("x", 1, "test/0.parquet")
    assert said in sample.detail and "train/0.parquet and 1 other" in sample.detail


def test_columns_must_agree_only_within_a_split(tmp_path):
    both, one = [{"x": 1, "y": 1}], [{"x": 2}]
    assert not disagreements(tmp_path, {"train/0": both, "train/1": both, "test/0": one})
    [found] = disagreements(tmp_path, {"train/2": [{"x": 3}]})
    assert (found.feature, found.samples[0].file) == ("y", "train/2.parquet")
    assert recordgate.diff(tmp_path, tmp_path)


def test_schemas_are_compared_from_a_cache_too(tmp_path):
    disagreements(tmp_path / "data", {0: column(pa.int32(), 1), 1: column(pa.int64(), 2)})
    first, again = (recordgate.validate(tmp_path / "data", cache=tmp_path / "c") for _ in "12")
    assert errors(first) == errors(again) == {("mixed-schemas", "x"): 1}


@pytest.mark.parametrize("put", [write, parquet])
@pytest.mark.parametrize(
    ("folder", "split"),
    [
        *((date, None) for date in ("2026-01-31", "20260131", "2026/01/31/07", "2026-01-31T07")),
        ("env=dev/day=3", None),
        ("2026-01-31/train", "train"),
        ("env=test/holdout/20260131", "holdout"),
        ("day=3/split=held out", "held out"),
        ("123456", "123456"),
    ],
)
def test_dates_and_keyed_folders_are_no_splits(tmp_path, put, folder, split):
    put(tmp_path / folder / ("a.tfrecord" if put is write else "a.parquet"), records(0))
    assert recordgate.validate(tmp_path).splits == ({split: 1} if split else {})


def test_a_contract_may_make_a_column_or_a_split_optional(tmp_path):
    tables = {"train/0": [{"x": 1, "y": 1}], "train/1": [{"x": 2}]}
    assert not disagreements(tmp_path / "a", tables, 'feature { name: "y" optional: true }')
    shards = {"train/a.tfrecord": records(1), "val/a.tfrecord": []}
    assert recordgate.validate(dataset(tmp_path / "b", shards, 'id: "a" optional_split: "val"'))


@pytest.mark.parametrize(
    "names",
    [
        (
            "a-00000-of-00001-a09b74b3ef9c3b56.tfrecord",
            "a-00000-of-00001-b19b74b3ef9c3b57.tfrecord",
        ),
        ("a-00000-of-00001.tfrecord", "a-00000-of-00001 (1).tfrecord"),
        ("train-00000-of-00001.tfrecord", "beam-temp-train-abc/1234.train.tfrecord"),
    ],
)
def test_a_second_copy_of_a_shard_is_left_over(tmp_path, names):
    data = dataset(tmp_path, {name: [{"k": n}] for n, name in enumerate(names)})
    assert counts(recordgate.validate(data)) == {("count-mismatch", None): 1}
