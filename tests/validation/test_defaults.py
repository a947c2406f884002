"""What `validate` finds with no contract."""

import io
import json
import math
import random

import numpy as np
import pytest
import soundfile
from PIL import Image

import recordgate
from recordgate.formats import reader
from tests.support import cli
from tests.support.containers import parquet, tar
from tests.support.media import photo, sound
from tests.support.records import dataset, example, failing, payloads, save

NAN = math.nan


def found(report, severity="error"):
    return {(f.code, f.feature): f.count for f in report.findings if f.severity == severity}


def validate(folder, shards, contract=None, **options):
    return recordgate.validate(dataset(folder, shards, contract), **options)


def rows(count, start=0):
    return [{"k": n, "x": n / 8, "word": f"w{n % 5}"} for n in range(start, start + count)]


def boxes(count, low=0.25):
    corners = {f"image/object/bbox/{axis}{end}": low if end == "min" else 0.5
               for axis in "xy" for end in ("min", "max")}  # fmt: skip
    labelled = corners | {"image/object/class/label": 1}
    return [{"image/encoded": photo(n), **labelled} for n in range(count)]


def picture(kind, seed=0):
    pixels = np.random.default_rng(seed).integers(0, 255, (24, 24, 3), "uint8")
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()


def recording(kind, subtype, seed=0):
    samples = np.random.default_rng(seed).uniform(-0.5, 0.5, 20_000)
    soundfile.write(file := io.BytesIO(), samples, 16_000, subtype, format=kind)
    return file.getvalue()


OTHER_FORMATS = {
    "tiff": lambda: picture("TIFF"),
    "webp": lambda: picture("WEBP"),
    "wav24": lambda: recording("WAV", "PCM_24"),
    "float-wav": lambda: recording("WAV", "FLOAT"),
    "flac": lambda: recording("FLAC", "PCM_16"),
    "rf64": lambda: recording("RF64", "PCM_24"),
    "ogg": lambda: recording("OGG", "VORBIS"),
}


@pytest.mark.parametrize("seed", range(6))
def test_the_rarer_kind_is_wrong_wherever_it_lies(tmp_path, seed):
    """A whole shard, and the start of each, may have the odd kind."""
    rng = random.Random(seed)
    odd = {"a.tfrecord": range(40), "b.tfrecord": range(rng.randrange(50)), "c.tfrecord": ()}
    sizes = {"a.tfrecord": 40, "b.tfrecord": 60, "c.tfrecord": 200}
    shards = {
        name: [{"y": "1" if n in odd[name] else n} for n in range(sizes[name])] for name in odd
    }
    failures = tmp_path / "failures.jsonl"
    report = validate(tmp_path / "data", shards, failures=failures, jobs=1 + seed % 2)
    expected = [(name, n) for name in odd for n in odd[name]]
    assert found(report) == {("wrong-kind", "y"): len(expected)}
    assert report.records == 300
    lines = map(json.loads, failures.read_text().splitlines())
    assert [(line["file"], line["record"]) for line in lines] == expected


def test_a_sound_shard_is_read_once_and_only_a_misjudged_one_twice(tmp_path, monkeypatch):
    opened, original = [], reader.Reader._read_file

    def counting(self):
        opened.append(self.shard.name)
        return original(self)

    monkeypatch.setattr(reader.Reader, "_read_file", counting)
    good = [{"image": photo(n), "x": NAN if n == 45 else 0.5} for n in range(50)]
    validate(tmp_path, {"a.tfrecord": good, "b.tfrecord": [*good, {"x": 1}]})
    assert sorted(opened) == ["a.tfrecord", "b.tfrecord", "b.tfrecord"]


def test_a_python_check_sees_each_record_once(tmp_path):
    seen = []
    validate(tmp_path, {"a.tfrecord": [*rows(9), {"k": "9"}]}, checks=lambda r: seen.append(r["k"]))
    assert len(seen) == 9


def test_the_cache_follows_the_majority_as_shards_are_added(tmp_path):
    data, cache = tmp_path / "data", tmp_path / "cache"
    shards = {"a.tfrecord": [{"y": 1}] * 3, "b.tfrecord": [{"y": 0.5}] * 2}
    for more, wrong in ({}, "b.tfrecord"), ({"c.tfrecord": [{"y": 0.5}] * 2}, "a.tfrecord"):
        dataset(data, more or shards)
        for _ in range(2):
            report = recordgate.validate(data, cache=cache)
            assert report == recordgate.validate(data)
            assert {sample.file for sample in report.findings[0].samples} == {wrong}


def test_a_record_with_no_feature_fails_and_a_row_of_nulls_does_not(tmp_path):
    report = validate(tmp_path / "examples", {"a.tfrecord": [*rows(3), b"", example({})]})
    assert failing(report) == {("empty-record", None): [3, 4]}
    assert recordgate.validate(parquet(tmp_path / "a.parquet", [{"x": 1}, {"x": None}])).passed


def test_images_that_start_late_in_a_shard_are_still_decoded(tmp_path):
    late = [{"image": photo(n)[: 300 if n == 7 else None]} for n in range(10)]
    report = validate(tmp_path, {"a.tfrecord": rows(100) + late})
    assert failing(report) == {("undecodable", "image"): [107]}


def test_a_feature_is_of_images_only_if_most_of_its_values_are(tmp_path):
    blobs = [{"blob": photo(n)[:300]} for n in range(40)] + [{"blob": b"\1" * 20}] * 60
    assert not validate(tmp_path, {"a.tfrecord": blobs}).findings


@pytest.mark.parametrize("start", ["BMW 318i", "GIF89a is", "ID3 tags", "fLaC is", "OggS is"])
def test_text_is_no_image_or_sound(tmp_path, start):
    texts = [{"title": f"{start} what this one of {n} is about"} for n in range(20)]
    assert not validate(tmp_path, {"a.tfrecord": texts}).findings


@pytest.mark.parametrize("make", OTHER_FORMATS.values(), ids=list(OTHER_FORMATS))
def test_a_format_that_tensorflow_lacks_must_be_intact_and_outside_tfrecord(tmp_path, make):
    whole = make()
    values = [{"v": whole}] * 5
    assert not recordgate.validate(parquet(tmp_path / "good.parquet", values)).findings
    cut = parquet(tmp_path / "cut.parquet", [*values, {"v": whole[: len(whole) * 2 // 3]}])
    assert failing(recordgate.validate(cut)) == {("undecodable", "v"): [5]}
    report = validate(tmp_path / "examples", {"a.tfrecord": values})
    assert found(report) == {("undecodable", "v"): 5}
    encoding = report.findings[0].hint.split("`encoding: ")[1].split("`")[0]
    rule = f'defaults: true feature {{ name: "v" encoding: {encoding} }}'
    assert not validate(tmp_path / "examples", {}, rule).findings


@pytest.mark.parametrize(
    ("endings", "missing"),
    [
        (["jpg"] * 19 + [None], {("missing-feature", "jpg"): [19]}),
        (["jpg"] * 19 + ["png"], {}),
        (["jpg"] * 11 + ["png"] * 8 + [None], {("missing-feature", "jpg"): [19]}),
        (["jpg"] * 17 + [None] * 3, {}),
        (["wav"] * 18 + [None] * 2, {("missing-feature", "wav"): [18, 19]}),
    ],
)
def test_a_sample_needs_the_image_or_sound_that_nine_in_ten_have(tmp_path, endings, missing):
    make = {"jpg": photo, "png": lambda n: photo(n, kind="png"), "wav": sound}
    files = []
    for n, ending in enumerate(endings):
        files.append((f"{n:02}.txt", "a caption"))
        files += [(f"{n:02}.{ending}", make[ending](n))] if ending else []
    assert failing(recordgate.validate(tar(tmp_path / "a.tar", files))) == missing


def test_nan_is_an_error_only_in_a_split_that_has_no_finite_value(tmp_path):
    lost = [row | {"x": NAN} for row in rows(4, 100)]
    shards = {"train.tfrecord": [*rows(9), {"x": [1.0, math.inf]}], "test.tfrecord": lost}
    report = validate(tmp_path, shards)
    assert report.passed and found(report, "warning") == {("non-finite", "x"): 5}
    report = validate(tmp_path, {"val.tfrecord": [row | {"x": NAN} for row in rows(3, 200)]})
    assert found(report) == {("non-finite", "x"): 3}
    assert found(report, "warning") == {("non-finite", "x"): 5}


def test_a_contract_has_the_say_over_the_defaults(tmp_path):
    shards = {"a.tfrecord": [{"x": NAN, "y": 1}, {"x": NAN, "y": 2}, {"x": NAN, "y": "3"}]}
    rules = 'defaults: true feature { name: "x" finite: false } feature { name: "y" kind: BYTES }'
    assert failing(validate(tmp_path, shards, rules)) == {("wrong-kind", "y"): [0, 1]}


@pytest.mark.parametrize(
    ("copied", "size", "severity"), [(2, 20, "warning"), (3, 300, "warning"), (4, 300, "error")]
)
def test_a_leak_fails_from_three_records_and_over_one_percent(tmp_path, copied, size, severity):
    val = rows(copied) + rows(size - copied, 5000)
    report = validate(tmp_path, {"train.tfrecord": rows(1000), "val.tfrecord": val})
    assert found(report, severity) == {("leaked-record", None): copied}
    assert {sample.file for sample in report.findings[0].samples} == {"val.tfrecord"}


@pytest.mark.parametrize(("width", "passed"), [(5, True), (100, False)])
def test_only_small_values_may_repeat_by_nature(tmp_path, width, passed):
    texts = [{"text": str(n % 7) * width} for n in range(100)]
    report = validate(tmp_path, {"train.tfrecord": texts, "val.tfrecord": texts[:20]})
    assert report.passed == passed and report.findings[0].count == 20


@pytest.mark.parametrize("rule", ["disjoint_splits", "unique_records"])
@pytest.mark.parametrize("seed", range(3))
def test_a_leak_counts_the_records_outside_the_largest_split_that_holds_them(tmp_path, rule, seed):
    rng = random.Random(seed)
    sizes = dict(zip(rng.sample(["train", "val", "test"], 3), (900, 400, 150), strict=True))
    keys = {
        split: [int(rng.paretovariate(0.4)) % 999 for _ in range(n)] for split, n in sizes.items()
    }
    larger, leaked = set(), set()
    for split in sizes:
        leaked |= {(f"{split}.tfrecord", n) for n, key in enumerate(keys[split]) if key in larger}
        larger.update(keys[split])
    shards = {f"{split}.tfrecord": [{"k": key} for key in own] for split, own in keys.items()}
    data, listed = (
        dataset(tmp_path / "data", shards, f"allow_unexpected: true {rule}: true"),
        tmp_path / "f",
    )
    assert found(recordgate.validate(data))["leaked-record", None] == len(leaked)
    recordgate.validate(data, failures=listed)
    lines = map(json.loads, listed.read_text().splitlines())
    assert {(it["file"], it["record"]) for it in lines if it["code"] == "leaked-record"} == leaked


def test_a_record_that_leaks_more_often_than_a_key_row_can_count(tmp_path):
    one = example({"k": 1})
    shards = {"train.tfrecord": [one] * 80_000, "val.tfrecord": [one] * 70_000}
    assert validate(tmp_path, shards).findings[0].count == 70_000


def test_a_feature_that_a_whole_shard_lacks_names_both_shards(tmp_path):
    lacking = [{"k": n} for n in range(100)]
    shards = {
        "train/a.tfrecord": rows(100),
        "train/b.tfrecord": lacking,
        "val/a.tfrecord": [{"k": -1 - n} for n in range(100)],
    }
    report = validate(tmp_path, shards)
    assert found(report, "warning") == {("mixed-schemas", "word"): 1, ("mixed-schemas", "x"): 1}
    [sample] = report.findings[0].samples
    assert sample.file == "train/b.tfrecord" and "train/a.tfrecord" in sample.detail


def test_the_preset_applies_to_a_shard_whose_first_images_have_no_boxes(tmp_path):
    empty = [{"image/encoded": photo(100 + n)} for n in range(40)]
    shards = {"train.tfrecord": empty + boxes(2, 0.75), "val.tfrecord": [*empty[:1], *boxes(4)[3:]]}
    report = validate(tmp_path, shards)
    assert found(report) == {
        ("check-failed", "box-x-order"): 2,
        ("check-failed", "box-y-order"): 2,
        ("split-leak", "image/encoded"): 1,
    }
    assert "preset:detection" in report.notes[0]


def test_the_printed_contract_gives_the_same_findings_and_can_be_edited(tmp_path):
    data = dataset(tmp_path / "data", {"a.tfrecord": [*boxes(3, 0.75), {}, *boxes(9)]})
    printed = cli.run("contract", data).stdout
    (contract := tmp_path / "built.pbtxt").write_text(printed)
    by_default = found(recordgate.validate(data))
    assert found(recordgate.validate(data, contract)) == by_default
    contract.write_text(
        "\n".join(x for x in printed.splitlines() if 'name: "box-x-order"' not in x)
    )
    del by_default["check-failed", "box-x-order"]
    assert found(recordgate.validate(data, contract)) == by_default


@pytest.mark.parametrize(
    ("bad", "advice"),
    [(1, "`recordgate repair`"), (8, "repair --max-dropped-fraction"), (20, None)],
)
def test_repair_is_advised_only_in_a_form_that_works(tmp_path, bad, advice):
    shard = [{"x": NAN if n < bad else 0.5} for n in range(20)]
    [finding] = validate(
        tmp_path, {"a.tfrecord": shard}, 'feature { name: "x" finite: true }'
    ).findings
    assert advice in finding.hint if advice else "repair" not in finding.hint


def test_repair_drops_what_the_defaults_find(tmp_path):
    good = [{"image": photo(n), "y": n, "x": NAN if n == 9 else 0.5} for n in range(60)]
    bad = [{"image": photo(70), "y": "0"}, {"image": photo(71)[:300], "y": 1}, {}]
    data = dataset(tmp_path / "data", {"a.tfrecord": bad + good})
    assert cli.run("repair", data, tmp_path / "copy").returncode == 0
    assert payloads(tmp_path / "copy/a.tfrecord") == list(map(example, good))


@pytest.mark.parametrize(("ending", "kind"), [("mp3", "MP3"), ("aiff", "AIFF")])
def test_a_tars_member_is_a_sound_by_its_name(tmp_path, ending, kind):
    whole = recording(kind, None)
    files = [
        (f"{n}.{ending}", data) for n, data in enumerate([whole, whole[:3000], b"", b"<html>"])
    ]
    report = recordgate.validate(tar(tmp_path / "a.tar", files))
    assert failing(report) == {("undecodable", ending): [1, 2, 3]}


def test_one_sound_split_shows_that_a_feature_is_of_images(tmp_path):
    lost = [{"image": b"", "k": n} for n in range(50)]
    shards = {"train.tfrecord": lost, "val.tfrecord": [{"image": photo(n)} for n in range(5)]}
    assert found(validate(tmp_path, shards)) == {("undecodable", "image"): 50}


@pytest.mark.parametrize(("split", "passed"), [("val", False), ("test", True)])
def test_only_a_test_split_may_lack_all_of_its_masks(tmp_path, split, passed):
    masks = [(f"{n:02}.{end}", photo(n)) for n in range(20) for end in ("jpg", "mask.jpg")]
    tar(tmp_path / "train/0.tar", masks)
    tar(tmp_path / f"{split}/0.tar", [("a.jpg", photo(99))])
    assert recordgate.validate(tmp_path).passed == passed


def test_blank_lines_among_long_texts_are_no_leak(tmp_path):
    train, val = ([{"text": f"{k + n} " * 60 * (n % 3 > 0)} for n in range(90)] for k in (0, 500))
    assert validate(tmp_path, {"train.tfrecord": train, "val.tfrecord": val}).passed


@pytest.mark.parametrize(
    "names", [("fold0/train", "fold1/val"), ("trainval", "val"), ("train_fold1", "val_fold2")]
)
def test_splits_that_overlap_by_their_names_only_warn(tmp_path, names):
    report = validate(tmp_path, {f"{name}.tfrecord": rows(50) for name in names})
    assert report.passed and found(report, "warning") == {("leaked-record", None): 50}


def test_any_test_split_may_have_nan_for_its_labels(tmp_path):
    shards = {"Split-train/a.tfrecord": rows(9), "Split-test2017/a.tfrecord": [{"x": NAN}]}
    assert validate(tmp_path, shards).passed


def test_lists_that_are_all_empty_have_no_kind(tmp_path):
    parquet(tmp_path / "0.parquet", [{"k": 0, "tags": [1, 2]}])
    parquet(tmp_path / "1.parquet", [{"k": 1, "tags": []}])
    assert not recordgate.validate(tmp_path).findings


@pytest.mark.parametrize("name", ["pet_label_map.pbtxt", "train/labelmap.pbtxt"])
@pytest.mark.parametrize("location", ["", "*/*.tfrecord"])
def test_a_label_map_applies_by_any_usual_name(tmp_path, name, location):
    save(tmp_path / ("train/label_map.pbtxt" if location else name), 'item { id: 2 name: "cat" }')
    dataset(tmp_path, {"train/a.tfrecord": boxes(3)})
    report = recordgate.validate(tmp_path / location)
    assert found(report) == {("not-allowed", "image/object/class/label"): 3}


@pytest.mark.parametrize("location", ["", "*/*.tfrecord"])
def test_shards_are_not_passed_without_the_contract_beside_them(tmp_path, location):
    dataset(tmp_path / "v1", {"a.tfrecord": rows(3)}, 'feature { name: "other" }')
    assert "v1/contract.pbtxt" in cli.refusal("validate", tmp_path / location)


def test_each_config_of_a_card_is_a_dataset_of_its_own(tmp_path):
    config = "- config_name: {0}\n  data_files: {0}/*.parquet\n"
    save(tmp_path / "README.md", f"---\nconfigs:\n{config.format('a')}{config.format('b')}---\n")
    parquet(tmp_path / "a/train.parquet", [{"label": 1}])
    parquet(tmp_path / "b/train.parquet", [{"label": 0.5}])
    assert "several configs (a, b)" in cli.refusal("validate", tmp_path)
    assert recordgate.validate(tmp_path / "a") and recordgate.validate(tmp_path, pattern="b/*")
