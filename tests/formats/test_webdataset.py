"""WebDataset, against the webdataset package."""

import io
import random
import subprocess
import tarfile

import pytest

import recordgate
from recordgate.formats import stream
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


def member(name, data=b"", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(data)
    for field, value in fields.items():
        setattr(info, field, value)
    return info, io.BytesIO(data)


def archive(path, members, **options):
    with tarfile.open(path, "w", **options) as file:
        for info, data in members:
            file.addfile(info, data)
    return path


@pytest.mark.parametrize("seed", range(20))
def test_every_kind_of_header_reads_as_in_its_reader(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(stream, "CHUNK", rng.choice([1, 100, 512, 700, 1 << 20]))
    form = rng.choice([tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
    large = {} if form == tarfile.USTAR_FORMAT else {"uid": 1 << 40, "mtime": -1.5}
    members = []
    for n in range(8):
        folder = rng.choice(["", "./", "a.b/", "é/", "long" * 30 + "/", "__meta__/"])
        members.append(member(f"{folder}x", type=rng.choice([tarfile.DIRTYPE, tarfile.FIFOTYPE])))
        for ending in rng.sample(["jpg", "É.Txt", "seg.png", "", "x" * 80], rng.randrange(1, 4)):
            data, fields = rng.randbytes(rng.choice([0, 1, 512, 1500])), rng.choice([{}, large])
            members.append(member(f"{folder}{n}.{ending}", data, **fields))
    path = archive(tmp_path / "a.tar", members, format=form, pax_headers={"comment": "of all"})
    assert values(path) == as_its_reader_has_it(path)


def test_a_damaged_extended_header_is_found(tmp_path):
    members = [member(f"{n}.txt", b"x", mtime=1.5) for n in range(5)]
    path = archive(tmp_path / "a.tar", members, format=tarfile.PAX_FORMAT)
    save(path, flip(path.read_bytes(), 2 * 2048 + 512))  # The length of its first field.
    assert counts(recordgate.validate(path)) == {("corrupt-data", None): 1}


@pytest.mark.parametrize("form", ["gnu", "posix"])
def test_a_sparse_file_is_no_record(tmp_path, form):
    for name in "a.txt", "c.txt":
        save(tmp_path / name, "x")
    with open(tmp_path / "b.txt", "wb") as file:
        for hole in range(1, 30):
            file.seek(hole << 20)
            file.write(b"x")
    files = "a.txt", "b.txt", "c.txt"
    subprocess.run(["tar", "-cSf", "a.tar", f"--format={form}", *files], cwd=tmp_path, check=True)
    assert values(tmp_path / "a.tar") == [
        {"__key__": [b"a"], "txt": [b"x"]},
        '"b.txt" is a sparse file, which is not read',
        {"__key__": [b"c"], "txt": [b"x"]},
    ]


def test_repair_keeps_the_headers_of_files(tmp_path):
    members = [member(f"{n}.cls", b"1" if n else b"cat", mtime=n + 0.5) for n in range(3)]
    path = archive(tmp_path / "a.tar", members, format=tarfile.PAX_FORMAT)
    cli.report("repair", path, tmp_path / "out", "--max-dropped-fraction=1")
    with tarfile.open(tmp_path / "out/a.tar") as file:
        assert [(info.name, info.mtime) for info in file] == [("1.cls", 1.5), ("2.cls", 2.5)]


@pytest.mark.parametrize("kind", [tarfile.LNKTYPE, tarfile.SYMTYPE])
def test_a_sample_that_holds_a_link_is_no_record(tmp_path, kind):
    link = {"type": kind, "linkname": "0.cls"}
    members = [member("0.cls", b"1"), member("0.txt", b"a"), member("latest", **link)]
    members += [member("1.cls", **link), member("1.txt", b"b"), member("2.cls", **link)]
    path = archive(tmp_path / "a.tar", members)
    assert failing(recordgate.validate(path)) == {("unparsable-record", None): [1, 2]}
    assert values(path)[1].startswith('"1.cls" is a link')
