import os

import pytest

import recordgate
from recordgate import RecordgateError
from tests.support.records import counts, dataset, save, write

ONE = [{"a": 1}]
SHARDS = [
    *("records.00001", "a.tfrecord", "a.tfrecords.gz", "A.TFRECORD", "x.record", "x.records.gz"),
    *("part-00000", "data-00000-of-00001", "data-00000-of-00001.gz", "deep/er/x.tfrec"),
]
OTHERS = [
    *("notes.txt", ".a.tfrecord", ".cache/a.tfrecord", "a.tfrecord.json", "a.tfrecord.idx"),
    *("records.pbtxt", "part-00000.crc", "a.tfrecord.index", "_SUCCESS"),
]


@pytest.mark.parametrize("name", SHARDS + OTHERS)
def test_which_files_of_a_folder_are_shards(tmp_path, name):
    report = recordgate.validate(dataset(tmp_path, {name: ONE}))
    assert (report.files, report.files_passed_over) == ((1, 0) if name in SHARDS else (0, 1))
    assert report.passed == (name in SHARDS)
    assert recordgate.validate(tmp_path / name).records == 1


SPLITS = {
    "Split-eval/train.tfrecord": "eval",
    "Split-odd/x.tfrecord": "odd",
    "v1/Validation/train.tfrecord": "validation",
    "v1/cifar_test.tfrecord": "test",
    "train2.tfrecord": "train",
    "v1/latest/contest.tfrecord": "v1",
    "interval.tfrecord": None,
    "Split-/x.tfrecord": "Split-",
    os.fsdecode(b"\xe9t\xe9/x.tfrecord"): r"\xe9t\xe9",
}


@pytest.mark.parametrize(("name", "split"), SPLITS.items(), ids=ascii)
def test_the_split_of_a_shard(tmp_path, name, split):
    assert recordgate.validate(dataset(tmp_path, {name: ONE})).splits == (
        {split: 1} if split else {}
    )
    assert recordgate.validate(tmp_path / name).splits == {}


def test_named_splits_come_first_and_must_match_something(tmp_path):
    dataset(tmp_path, {"train/a.tfrecord": ONE, "train/b.tfrecord": ONE})
    report = recordgate.validate(tmp_path, split={"held": "*/b.*", "typo": "c.*"})
    assert report.splits == {"held": 1, "train": 1}
    assert counts(report) == {("empty-split", None): 1}
    with pytest.raises(RecordgateError, match="NAME=GLOB"):
        recordgate.validate(tmp_path, split=["held"])


def test_patterns_and_globs(tmp_path):
    dataset(
        tmp_path,
        {"a/x.bin": ONE, "a/y.tfrecord": ONE * 2, "b/x.bin": ONE * 4},
        "feature {name:'a'}",
    )
    assert recordgate.validate(tmp_path, pattern="*.bin").records == 5
    assert recordgate.validate(tmp_path, pattern="*").records == 7
    assert recordgate.validate(tmp_path / "a" / "*").records == 3
    assert recordgate.validate(tmp_path / "[ab]").records == 2  # Folders, searched as usual.
    report = recordgate.validate(tmp_path / "**" / "*.bin")
    assert (report.splits, report.contract) == ({"a": 1, "b": 4}, "contract.pbtxt")


def test_a_folder_with_brackets_in_its_name_is_not_a_glob(tmp_path):
    folder = dataset(tmp_path / "run[1]", {"a.tfrecord": ONE}, "feature { name: 'b' }")
    assert ("missing-feature", "b") in counts(recordgate.validate(folder))


def test_empty_datasets_fail_and_empty_shards_warn(tmp_path):
    assert counts(recordgate.validate(tmp_path)) == {("empty-dataset", None): 1}
    save(tmp_path / "data.bin", b"x")
    assert "data.bin" in recordgate.validate(tmp_path).findings[0].samples[0].detail
    dataset(tmp_path, {"a.tfrecord": [], "b.tfrecord.gz": []})
    assert counts(recordgate.validate(tmp_path)) == {
        ("empty-dataset", None): 1,
        ("empty-file", None): 2,
    }
    report = recordgate.validate(dataset(tmp_path, {"c.tfrecord": ONE}))
    assert (report.passed, counts(report)) == (True, {("empty-file", None): 2})


@pytest.mark.parametrize(
    ("present", "total", "missing"),
    [
        ([0, 1, 2], 3, []),
        ([1, 2, 3], 3, []),
        ([0, 2], 4, [1, 3]),
        ([1, 2], 3, [0]),
        ([1, 3], 3, [2]),
    ],
)
def test_gaps_in_the_numbering(tmp_path, present, total, missing):
    name = "train/d-{:05}-of-{:05}.gz".format
    report = recordgate.validate(dataset(tmp_path, {name(n, total): ONE for n in present}))
    assert counts(report) == ({("missing-shard", None): len(missing)} if missing else {})
    assert [s.file for f in report.findings for s in f.samples] == [name(n, total) for n in missing]
    assert recordgate.validate(tmp_path / name(present[0], total)).passed


def test_a_huge_total_is_counted_without_listing_it(tmp_path):
    report = recordgate.validate(dataset(tmp_path, {"d-00000-of-999999999": ONE}))
    assert counts(report) == {("missing-shard", None): 999_999_998}


def test_links_are_followed_once_and_a_broken_one_cannot_run(tmp_path):
    dataset(tmp_path / "real", {"a.tfrecord": ONE})
    folder = dataset(tmp_path / "data", {"b.tfrecord": ONE})
    os.symlink(tmp_path / "real", folder / "linked")
    os.symlink(folder, folder / "loop")
    assert recordgate.validate(folder).records == 2
    os.symlink(tmp_path / "gone", folder / "c.tfrecord")
    with pytest.raises(RecordgateError, match=r"c\.tfrecord"):
        recordgate.validate(folder)


@pytest.mark.parametrize("name", ["absent", "absent/*.gz", "pipe"])
def test_what_is_not_a_dataset_cannot_run(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(RecordgateError, match=name.partition("/")[0]):
        recordgate.validate(tmp_path / name)


def test_compression_is_named_when_it_is_mixed_or_belies_the_name(tmp_path):
    def notes():
        return " ".join(note for note in recordgate.validate(tmp_path).notes if "trainer" in note)

    write(tmp_path / "a.tfrecord.gz", ONE, "gzip")
    assert notes() == ""
    write(tmp_path / "a.tfrecord.gz", ONE, "zlib")
    assert "is zlib" in notes()
    write(tmp_path / "b.tfrecord", ONE)
    assert "a.tfrecord.gz" in notes()
    assert "is uncompressed" in notes()


def test_a_file_name_that_is_not_utf8(tmp_path):
    name = os.fsdecode(b"\xff.tfrecord")
    for side, value in (("a", 1), ("b", 2)):
        write(tmp_path / side / name, [{"id": 1, "x": value}])
    report = recordgate.diff(tmp_path / "a", tmp_path / "b", id="id")
    assert report.findings[0].samples[0].file == name
    assert all(text.encode() for text in (str(report), report.to_json(), report.to_html()))


def test_a_broken_link_that_may_be_a_split_cannot_run(tmp_path):
    dataset(tmp_path, {"val/a.tfrecord": ONE})
    os.symlink(tmp_path / "gone", tmp_path / "notes.txt")
    assert recordgate.validate(tmp_path).passed
    os.symlink(tmp_path / "gone", tmp_path / "train")
    with pytest.raises(RecordgateError, match="train: it is a broken link"):
        recordgate.validate(tmp_path)


@pytest.mark.parametrize("glob", ["g///*.tfrecord", "./g/*", "g/**", "*/", "g/../g/?0.*"])
def test_a_glob_is_read_whole_however_it_is_spelled(tmp_path, monkeypatch, glob):
    dataset(tmp_path, {"g/a0.tfrecord": ONE, "g/b0.tfrecord": ONE})
    monkeypatch.chdir(tmp_path)
    assert recordgate.validate(glob).records == 2


@pytest.mark.parametrize("name", ["b.tfrecord.gz", "b.tfrecord.GZ", "b.tfrecord.zlib"])
def test_a_compressed_shard_that_is_cut_to_nothing_fails(tmp_path, name):
    save(tmp_path / name, b"")
    report = recordgate.validate(dataset(tmp_path, {"a.tfrecord.gz": ONE}))
    assert counts(report) == {("truncated-file", None): 1}
    assert not report


def test_files_that_hold_records_under_other_names_are_named(tmp_path):
    dataset(tmp_path, dict.fromkeys(["a.tfrecord", "b.tfr", "c_1.gz", ".d.tfr"], ONE), "")
    save(tmp_path / "notes.gz", b"\x1f\x8b\x08 cut")
    [note] = (note for note in recordgate.validate(tmp_path).notes if "--pattern" in note)
    assert "not read: b.tfr, c_1.gz." in note
    assert recordgate.validate(tmp_path, pattern="a.*").notes == ()


def test_a_stray_copy_of_a_shard_is_named(tmp_path):
    names = "d-00000-of-00002.gz", "d-00001-of-00002.gz", "d-00001-of-00002"
    save(tmp_path / "d-00000-of-00002.gz.md5", "a checksum")
    report = recordgate.validate(dataset(tmp_path, dict.fromkeys(names, ONE)))
    assert report
    assert "both were read: d-00001-of-00002.gz." in str(report)
    report = recordgate.validate(dataset(tmp_path, {"d-00001-of-00002.gz.bak": ONE}))
    assert "only d-00001-of-00002.gz.bak is there" in str(report)


def test_a_split_without_records_and_a_glob_that_matches_nothing_are_named(tmp_path):
    dataset(tmp_path, {"train/a.tfrecord": [], "eval/a.tfrecord": ONE})
    report = recordgate.validate(tmp_path, split={"eval": "typo/*"})
    assert counts(report) == {("empty-file", None): 1, ("not-checked", None): 1}
    assert "--split eval=typo/* matches no shard" in str(report)
    assert "These splits have no records: train." in str(report)
