"""WebDataset, against the webdataset package."""

import pytest

import recordgate
from tests.support import cli
from tests.support.containers import rows, tar, values, webdataset
from tests.support.places import real
from tests.support.records import counts, failing, flip, save


def as_its_reader_has_it(path):
    from webdataset import tariterators

    with open(path, "rb") as file:
        files = tariterators.tar_file_expander([{"url": "", "stream": file}])
        samples = list(tariterators.group_by_keys(files))
    for sample in samples:
        sample["__key__"] = sample["__key__"].encode()
    wanted = ({k: v for k, v in s.items() if k == "__key__" or k[:2] != "__"} for s in samples)
    return [{k: [int(v) if k == "cls" else v] for k, v in sample.items()} for sample in wanted]


@pytest.mark.parametrize("name", ["compressed.tar", "mpdata.tar", "sample.tgz"])
def test_real_shards_read_as_in_its_reader(name):
    path = real(f"containers/webdataset/{name}")
    assert values(path) == as_its_reader_has_it(path)


def test_odd_names_read_as_in_its_reader(tmp_path):
    names = [
        "80.jpg",
        "80.1.JPG",
        "./d.e/a.txt",
        "README",
        "__meta__/x.y",
        "d/._b.jpg",
        "é" * 90 + ".txt",
    ]
    path = tar(tmp_path / "a.tar", [(name, bytes(3 << 20 if "1" in name else 3)) for name in names])
    assert values(path) == as_its_reader_has_it(path)
    assert recordgate.validate(path, keys_only=True).passed


SAMPLES = {
    "apart": (["a.cls", "b.cls", "a.txt", "b.txt", "c.cls"], "scattered-sample", [0, 1, 2, 3]),
    "a key twice": (["a.cls", "b.cls", "a.cls"], "scattered-sample", [2]),
    "a file twice": (["a.cls", "b.cls", "b.CLS"], "unparsable-record", [1]),
}


@pytest.mark.parametrize("case", SAMPLES)
def test_broken_samples_are_named_and_dropped(tmp_path, case):
    names, code, records = SAMPLES[case]
    path = tar(tmp_path / "a.tar", [(name, 1) for name in names])
    assert failing(report := recordgate.validate(path)) == {(code, None): records}
    assert [damage.code for damage in recordgate.statistics(path).damage] == [code]
    assert cli.report("repair", path, tmp_path / "out", "--max-dropped-fraction=1")[
        "records"
    ] == report.records - len(records)


def test_a_class_must_be_an_integer(tmp_path):
    path = tar(tmp_path / "a.tar", [("a.cls", "7\r\n"), ("b.cls", "cat")])
    assert values(path) == [
        {"__key__": [b"a"], "cls": [7]},
        '"b.cls" holds "cat", and not an integer',
    ]


def test_reading_goes_on_after_a_damaged_header_without_its_neighbours(tmp_path):
    path = webdataset(tmp_path / "a.tar", rows(range(6)))
    save(path, flip(path.read_bytes(), 5 * 1024 + 3))
    assert counts(recordgate.validate(path)) == {("corrupt-data", None): 1}
    assert (
        cli.report("repair", path, tmp_path / "out", "--max-dropped-fraction=1")["verdict"]
        == "PASS"
    )
    assert [record["cls"] for record in values(tmp_path / "out")] == [[0], [1], [4], [5]]


ENDS = {
    "no end": (lambda data: data[:4096], "truncated-file"),
    "half an end": (lambda data: data[:4608], "truncated-file"),
    "stray bytes": (lambda data: data + b"x", "corrupt-data"),
    "never filled": (lambda data: data[:2048] + bytes(1 << 20), "corrupt-data"),
}


@pytest.mark.parametrize("case", ENDS)
def test_a_bad_end(tmp_path, case):
    change, code = ENDS[case]
    path = webdataset(tmp_path / "a.tar", rows(range(2)))
    assert counts(recordgate.validate(save(path, change(path.read_bytes())))) == {(code, None): 1}


def test_a_shard_of_no_files_only_warns(tmp_path):
    tar(tmp_path / "b.tar", [])
    report = recordgate.validate(webdataset(tmp_path / "a.tar", rows(range(2))).parent)
    assert report.passed and counts(report) == {("empty-file", None): 1}
