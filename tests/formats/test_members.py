"""The encodings JSON, NPY and WEBP, and tars in each compression."""

import io
import json
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import recordgate
from tests.support import cli
from tests.support.containers import PACKERS, parquet, tar
from tests.support.records import counts, failing, save, write


def members(path, ending, values):
    return tar(path, [(f"{n:03}.{ending}", value) for n, value in enumerate(values)])


def npy(array, **options):
    np.save(file := io.BytesIO(), array, **options)
    return file.getvalue()


def webp(colour, **options):
    Image.new("RGB", (6, 4), colour).save(file := io.BytesIO(), "WEBP", lossless=True, **options)
    return file.getvalue()


def contract(folder, text):
    return save(folder / "c", f"allow_unexpected: true {text}")


@pytest.mark.parametrize("ending", [".xz", ".bz2", ".zst"])
def test_a_compressed_tar_is_repaired_in_its_own_compression(tmp_path, ending):
    plain = members(tmp_path / "a.tar", "cls", [*range(30), "cat"]).read_bytes()
    path = save(tmp_path / f"data/a.tar{ending}", PACKERS[ending](plain))
    assert cli.report("repair", path.parent, tmp_path / "out")["records"] == 30
    copy = tmp_path / "out" / path.name
    assert copy.read_bytes()[:3] == path.read_bytes()[:3]
    if ending != ".zst":
        with tarfile.open(copy) as archive:
            assert len(archive.getnames()) == 30
    assert ("truncated-file", None) in counts(
        recordgate.validate(save(path, path.read_bytes()[:-4]))
    )


def test_tensorflow_reads_no_zstd_so_neither_does_a_tfrecord(tmp_path):
    data = PACKERS[".zst"](write(tmp_path / "a", [{"x": 1}] * 99).read_bytes())
    report = recordgate.validate(save(tmp_path / "a.tfrecord.zst", data))
    assert list(counts(report)) == [("unsupported-format", None)]


@pytest.mark.parametrize(
    ("ending", "good", "bad"),
    [
        ("meta.json", b'{"a": 1}', b'{"a": '),
        ("json", b"[1, 2]", b"\xff"),
        ("npy", npy(np.eye(2)), npy(np.eye(2))[:-1]),
        ("npy", npy(np.array(["é"])), npy(np.array([{}]), allow_pickle=True)),
        ("webp", webp("red"), webp("red")[:-6]),
    ],
    ids=range(5),
)
def test_a_member_is_decoded_by_its_extension(tmp_path, ending, good, bad):
    path = members(tmp_path / "a.tar", ending, [good] * 30 + [bad])
    assert failing(recordgate.validate(path)) == {("undecodable", ending): [30]}
    assert recordgate.validate(path, keys_only=True).passed
    cli.run("infer", members(tmp_path / "b.tar", ending, [good] * 30), "-o", tmp_path / "c")
    assert ("undecodable", ending) in counts(recordgate.validate(path, tmp_path / "c"))


@pytest.mark.parametrize("name", ["a.tar", "a.parquet", "a.tfrecord"])
def test_the_fields_of_json_take_rules_in_any_container(tmp_path, name):
    texts = [b'{"size": {"w": 3}}', b'{\n "size": {"w": 9.5}}', b'{"size": 1}', b"{"]
    path, records = tmp_path / name, [{"json": text} for text in texts]
    members(path, "json", texts) if "tar" in name else (parquet if "q" in name else write)(
        path, records
    )
    rules = (
        'feature { name: "json" encoding: JSON } feature { name: "json/size/w" kind: FLOAT max: 5 }'
    )
    assert failing(recordgate.validate(path, contract(tmp_path, rules))) == {
        ("out-of-range", "json/size/w"): [1],
        ("missing-feature", "json/size/w"): [2, 3],
        ("undecodable", "json"): [3],
    }
    flags = "--contract", tmp_path / "c", "--where", "`json/size/w` > 5", "--count"
    assert cli.run("show", path, *flags).stdout == "1\n"


def test_a_contract_that_lists_json_as_bytes_sees_no_fields(tmp_path):
    path = members(tmp_path / "a.tar", "json", [b'{"a": 1}'])
    listed = save(tmp_path / "c", 'feature { name: "json" } feature { name: "__key__" }')
    assert recordgate.validate(path, listed).findings == []


@pytest.mark.parametrize("pair", ["id", "position", "content"])
def test_a_diff_compares_what_members_hold(tmp_path, pair):
    def shard(name, indent, order, last):
        files = []
        for n in range(4):
            odd = last * (n == 3)
            files += [
                (f"{n}.json", json.dumps({"a": n + odd, "b": [1.5]}, indent=indent)),
                (f"{n}.npy", npy(np.array([[1, 2], [3, 4 + odd]], order=order))),
                (f"{n}.webp", webp((odd, 0, 0), exif=b"Exif" * len(order * (indent or 0)))),
            ]
        return tar(tmp_path / name, files)

    old = shard("a.tar", None, "C", 0)
    if pair == "content":
        assert recordgate.diff(old, shard("b.tar", 2, "C", 0), pair=pair, ignore="webp").passed
        return
    assert recordgate.diff(old, shard("b.tar", 2, "F", 0), pair=pair).findings == []
    assert failing(recordgate.diff(old, shard("c.tar", 2, "F", 9), pair=pair)) == {
        ("values-differ", name): [3] for name in ("json/a", "npy", "webp")
    }


def test_rules_and_checks_see_the_elements_of_an_array(tmp_path):
    arrays = [
        np.ones((2, 3), ">f4"),
        np.ones((3, 2), "f4"),
        np.ones((2, 3), "f8"),
        np.zeros((2, 3), "f4"),
    ]
    rules = """feature { name: "npy" encoding: NPY dtype: "float32" shape: [2, 3] }
        check { name: "six" expr: "sum(npy) == 6" }"""
    path = members(tmp_path / "a.tar", "npy", map(npy, arrays))
    assert failing(recordgate.validate(path, contract(tmp_path, rules))) == {
        ("wrong-shape", "npy"): [1],
        ("undecodable", "npy"): [2],
        ("check-failed", "six"): [3],
    }


def test_webp_is_an_image_except_to_tensorflow(tmp_path):
    rules = contract(tmp_path, 'feature { name: "x" encoding: IMAGE shape: [4, 6, 3] }')
    records = [{"x": webp("red")}]
    assert recordgate.validate(parquet(tmp_path / "a.parquet", records), rules).passed
    assert not recordgate.validate(write(tmp_path / "a.tfrecord", records), rules).passed


def captions(path, width):
    return members(path, "json", [json.dumps({"width": width + n % 7}) for n in range(200)])


@pytest.mark.parametrize(
    "text", [None, "defaults: true", 'feature { name: "json" encoding: JSON }', ""]
)
def test_stats_and_drift_see_the_fields_that_validate_sees(tmp_path, text):
    old, new = captions(tmp_path / "old/a.tar", 100), captions(tmp_path / "new/a.tar", 900)
    given = () if text is None else ("--contract", contract(tmp_path, text))
    cli.run("stats", old, *given, "--json", stored := tmp_path / "stats.json")
    cli.run("validate", old, *given, "--stats", beside := tmp_path / "beside.json")
    assert stored.read_text() == beside.read_text()
    assert ("json/width" in stored.read_text()) == (text != "")
    codes = {code for code, name in counts(recordgate.drift(stored, new)) if name == "json/width"}
    assert codes == ({"drifted"} if text != "" else set())


def test_fields_are_not_new_to_a_baseline_that_could_not_have_them(tmp_path):
    data = captions(tmp_path / "a.tar", 100)
    as_text = recordgate.statistics(data, contract(tmp_path, ""))
    report = recordgate.drift(replace(as_text, version=1), recordgate.statistics(data))
    assert report.passed
    assert ("not-checked", "json/width") in counts(report)


@pytest.mark.parametrize("floats", [range(0, 200, 3), range(2, 200), [199]])
def test_statistics_count_the_integers_of_json_among_its_floats(tmp_path, floats):
    numbers = [n + 0.5 if n in floats else -n for n in range(200)]
    for shard, part in enumerate((numbers[:100], numbers[100:])):
        members(tmp_path / f"{shard}.tar", "json", [json.dumps({"z": z}) for z in part])
    found = recordgate.statistics(tmp_path).splits[""].features["json/z"]
    assert (found.kind, found.min, found.max) == ("FLOAT", min(numbers), max(numbers))
