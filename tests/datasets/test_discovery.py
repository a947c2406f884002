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
    dataset(tmp_path, {"train/a.tfrecord": ONE, "train/b.tfrecord": [{"a": 2}]})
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
    report = recordgate.validate(dataset(tmp_path, {"c.tfrecord.gz": ONE}))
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
    [finding] = (f for f in recordgate.validate(tmp_path).findings if f.code == "unread-file")
    assert [sample.file for sample in finding.samples] == ["b.tfr", "c_1.gz"]
    assert recordgate.validate(tmp_path, pattern="a.*").notes == ()


def test_a_stray_copy_of_a_shard_is_named(tmp_path):
    names = "d-00000-of-00002.gz", "d-00001-of-00002.gz", "d-00001-of-00002"
    save(tmp_path / "d-00000-of-00002.gz.md5", "a checksum")
    report = recordgate.validate(dataset(tmp_path, dict.fromkeys(names, ONE)))
    assert "both were read: d-00001-of-00002.gz." in str(report)
    report = recordgate.validate(dataset(tmp_path, {"d-00001-of-00002.gz.bak": ONE}))
    assert "only d-00001-of-00002.gz.bak is there" in str(report)


def test_a_split_without_records_and_a_glob_that_matches_nothing_are_named(tmp_path):
    dataset(tmp_path, {"train/a.tfrecord": [], "eval/a.tfrecord": ONE})
    report = recordgate.validate(tmp_path, split={"eval": "typo/*"})
    assert counts(report) == dict.fromkeys(
        [("empty-split", None), ("empty-file", None), ("not-checked", None)], 1
    )
    assert "--split eval=typo/* matches no shard" in str(report)
    assert 'split "train" has no records' in str(report)


NUMBERINGS = [
    *("a.tfrecord-{:04}-of-{:04}", "a_{:05}-of-{:05}.tfrecord", "a.{}_of_{}.tfrecord.gz"),
    *("a{:02}OF{:02}.tfrecord", "{:03}-of-{:03}", "fold1of5-{:05}-of-{:05}", "a-{:07}-of-{:05}"),
]


@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_a_gap_is_found_whatever_the_width_or_separator(tmp_path, numbering):
    dataset(tmp_path, {numbering.format(n, 12): ONE for n in range(12) if n != 7})
    [finding] = recordgate.validate(tmp_path).findings
    assert (finding.code, finding.samples[0].file) == ("missing-shard", numbering.format(7, 12))
    assert recordgate.validate(dataset(tmp_path, {numbering.format(7, 12): ONE})).findings == []


def test_shards_that_end_in_a_hash_are_one_set(tmp_path):
    names = [f"a-{n:05}-of-00003-{0xABCDEF0123456789 * (n + 1) % 2**64:016x}" for n in range(3)]
    report = recordgate.validate(dataset(tmp_path, dict.fromkeys(names[:2], ONE)))
    assert counts(report) == {("missing-shard", None): 1}
    assert recordgate.validate(dataset(tmp_path, {names[2]: ONE}))


SIDE_FILES = [
    *("write_tfrecords.py", "part-00000.csv", "part-00000.csv.gz", "a.tfrecord.log"),
    *("a.tfrecord.dvc", "a.tfrecord.SHA512", "tfrecord-report.html", "records.txt"),
    *("a-00000-of-00009.jsonl", "page_1_of_3.png", "a.tfrecord.provenance"),
]


@pytest.mark.parametrize("name", SIDE_FILES)
def test_a_side_file_with_a_shards_word_in_its_name_is_passed_over(tmp_path, name):
    save(dataset(tmp_path, {"a.tfrecord": ONE}) / name, "some text\n")
    report = recordgate.validate(tmp_path)
    assert (report.findings, report.files_passed_over) == ([], 1)


@pytest.mark.parametrize(
    ("content", "code"),
    [(b"a line of some text\n", "unsupported-format"), (bytes(100), "corrupt-data")],
)
@pytest.mark.parametrize(
    "name",
    ["b.tfrecord", "records.1", "part-00001", "b.tfrecord.val", "a.tfrecord.1", "part-1.txt"],
)
def test_a_shard_that_is_damaged_past_knowing_still_fails(tmp_path, name, content, code):
    save(dataset(tmp_path, {"a.tfrecord": ONE, "part-0.txt": ONE}) / name, content)
    assert counts(recordgate.validate(tmp_path)) == {(code, None): 1}


@pytest.mark.parametrize(
    ("names", "mixed"),
    [
        (["train/records.0", "train/records.1.gz"], True),
        (["a.tfrecord", "b.tfrecord.gz"], True),
        (["a-00000-of-00002", "a-00001-of-00002.gz"], True),
        (["train/a-00000-of-00001", "train/b-00000-of-00001.gz"], True),
        (["train/records.0", "val/records.0.gz"], False),
        (["plain-00000-of-00001", "packed-00000-of-00001.gz"], False),
    ],
)
def test_shards_that_are_read_together_must_be_compressed_alike(tmp_path, names, mixed):
    shards = {name: [{"a": n}] for n, name in enumerate(names)}
    report = recordgate.validate(dataset(tmp_path, shards))
    assert counts(report) == ({("mixed-compression", None): 1} if mixed else {})
    assert report.passed != mixed
    assert recordgate.diff(tmp_path, tmp_path)


def test_an_empty_gzip_shard_stops_a_reader_of_plain_ones(tmp_path):
    report = recordgate.validate(dataset(tmp_path, {"a.tfrecord": ONE, "b.tfrecord.gz": []}))
    assert counts(report) == {("mixed-compression", None): 1, ("empty-file", None): 1}
    tf = pytest.importorskip("tensorflow")
    with pytest.raises(tf.errors.DataLossError):
        list(tf.data.TFRecordDataset(str(tmp_path / "b.tfrecord.gz")))


@pytest.mark.parametrize("glob", ["**/records.*", "*/**/records.*", "**/**/*.0", "**", "*/"])
def test_a_glob_reads_each_file_once_through_links(tmp_path, glob):
    dataset(tmp_path, {"good/records.0": ONE})
    os.symlink(".", tmp_path / "good/again")
    os.symlink("good", tmp_path / "latest")
    assert recordgate.validate(f"{tmp_path}/{glob}").files == 1


def test_links_that_multiply_without_end_are_refused(tmp_path):
    dataset(tmp_path, {f"{n}/records.0": ONE for n in range(30)})
    for n in range(29):
        for name in "ab":
            os.symlink(f"../{n + 1}", tmp_path / f"{n}/{name}")
    with pytest.raises(RecordgateError, match="links lead to"):
        recordgate.validate(tmp_path)


@pytest.mark.parametrize("location", [".", "*/records.*", "**/*.0", "*", "s*/deep/*"])
def test_a_folder_that_cannot_be_listed_cannot_run(tmp_path, monkeypatch, location):
    dataset(tmp_path, {"good/records.0": ONE, "shut/records.0": ONE, ".shut/records.0": ONE})
    scandir = os.scandir

    def guarded(path):  # Permissions do not bind root, who may be running the tests.
        if os.path.normpath(path).endswith("shut"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    with pytest.raises(RecordgateError, match=r"cannot list .*/shut: Permission denied"):
        recordgate.validate(tmp_path / location)
    assert recordgate.validate(tmp_path / "g*/records.*")  # It cannot match there.


@pytest.mark.parametrize("location", [".", "*/records.*"])
@pytest.mark.parametrize("name", ["val", "v1.0", "good/records.1"])
@pytest.mark.parametrize("loop", [False, True])
def test_a_link_that_leads_nowhere_cannot_run(tmp_path, location, name, loop):
    dataset(tmp_path, {"good/records.0": ONE})
    os.symlink(tmp_path / (name if loop else "gone"), tmp_path / name)
    with pytest.raises(RecordgateError, match=f"cannot read .*{name}: "):
        recordgate.validate(tmp_path / location)


@pytest.mark.parametrize("name", ["contract.pbtxt", "dataset_generator.pbtxt", "dataset_info.json"])
def test_a_broken_link_to_the_datasets_own_rules_cannot_run(tmp_path, name):
    os.symlink("gone", dataset(tmp_path, {"records.0": ONE}) / name)
    with pytest.raises(RecordgateError, match=f"{name}: it is a broken link"):
        recordgate.validate(tmp_path)


def test_patterns_match_at_any_depth_and_one_that_matches_nothing_warns(tmp_path):
    dataset(tmp_path, {"a.bin": ONE, "sub/b.bin": ONE})
    assert recordgate.validate(tmp_path, pattern="**/*.bin").files == 2
    assert recordgate.validate(tmp_path, pattern="./sub/*").files == 1
    report = recordgate.validate(tmp_path, pattern=["a.*", "typo/*"])
    assert counts(report) == {("not-checked", None): 1} and "--pattern typo/*" in str(report)
