"""Formats, masks, list shapes, presence, sizes and equal records."""

import pytest

import recordgate
from tests.support import cli
from tests.support.media import encode, photo, sound
from tests.support.records import KINDLESS, NO_INTS, counts, dataset, example, failing, payloads


@pytest.fixture
def validate(tmp_path):
    def run(text, **splits):
        shards = {f"{split}/a.tfrecord": records for split, records in splits.items()}
        return recordgate.validate(dataset(tmp_path, shards, f"allow_unexpected: true {text}"))

    return run


@pytest.mark.parametrize(
    ("rule", "good", "bad", "code", "detail"),
    [
        ("encoding: JPEG", photo(0), photo(0, kind="png"), "undecodable", "a PNG image, and not"),
        ("encoding: PNG", photo(0, kind="png"), b"", "undecodable", "an empty value"),
        ("encoding: WAV", sound(0), sound(0, width=3), "undecodable", "has 24-bit samples"),
        ("encoding: WAV", sound(0), sound(0)[:-1], "undecodable", "cut short"),
        ("encoding: WAV shape: [-1, 1]", sound(0), sound(0, channels=2), "wrong-shape", "[20, 2]"),
        (
            'encoding: PNG allowed: ["0", "1", "255", "300"]',
            encode([[0, 255]]),
            encode([[1, 64]]),
            "not-allowed",
            "element [0, 1, 0] is 64",
        ),
        ('encoding: RAW dtype: "int8" allowed: "-1"', b"\xff", b"\x01", "not-allowed", "is 1"),
        ("shape: [-1, 3]", [1] * 6, [1] * 7, "wrong-shape", "a multiple of 3 values), found 7"),
        ("shape: [-1, 3]", NO_INTS, [1], "wrong-shape", "found 1 value"),
        ("shape: [2, 2]", [1] * 4, KINDLESS, "wrong-shape", "[2, 2] (4 values), found 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rule_about_one_value(validate, rule, good, bad, code, detail):
    report = validate(f'feature {{ name: "x" {rule} }}', train=[{"x": good}, {"x": bad}])
    assert failing(report) == {(code, "x"): [1]}
    assert detail in report.findings[0].samples[0].detail


def test_min_presence_holds_in_each_split(validate):
    rule = 'feature { name: "x" optional: true min_presence: 0.9 }'
    nine_in_ten = [{"x": 1}] * 9 + [{}]
    assert not validate(rule, train=nine_in_ten * 10, val=nine_in_ten).findings
    [finding] = validate(rule, train=[{"x": 1}] * 100, val=[{"x": 1}, {"x": KINDLESS}]).findings
    assert finding.code == "low-presence"
    assert 'in 1 of 2 records of the split "val"' in finding.samples[0].detail


@pytest.mark.parametrize(
    ("size", "codes"),
    [
        ("min_records: 5 max_records: 5", []),
        ("max_records: 4", ["wrong-count"]),
        ('split: "val" min_records: 2 max_records: 2', []),
        ('split: "val" min_records: 3', ["wrong-count"]),
        ('split: "eval" min_records: 1', ["wrong-count"]),
        ('split: "eval" max_records: 1', ["not-checked"]),
    ],
)
def test_size(validate, size, codes):
    report = validate(f"size {{ {size} }}", train=[{}] * 3, val=[{}] * 2)
    assert [finding.code for finding in report.findings] == codes


def test_equal_content_is_found_whatever_its_spelling(validate):
    first, reordered = (
        example({"a": [1, 2], "b": "x"}),
        example({"b": "x", "a": [1, 2]}, packed=False),
    )
    near = {"a": [2, 1], "b": "x"}, example({"a": [1, 2], "b": "x"}, {"steps": [1]})
    splits = {"train": [first, *near, *[reordered] * 30], "val": [{"a": 1}, reordered]}
    report = validate("unique_records: true", **splits)
    assert counts(report) == {("duplicate-record", None): 30, ("leaked-record", None): 1}
    assert "in split train at train/a.tfrecord, record 0" in report.findings[1].samples[0].detail
    assert failing(validate("disjoint_splits: true", **splits)) == {("leaked-record", None): [1]}


def test_repair_keeps_the_first_of_equal_records(tmp_path):
    records = [{"a": n % 3} for n in range(50)]
    data = dataset(
        tmp_path / "a", {"a.tfrecord": records}, 'feature { name: "a" } unique_records: true'
    )
    assert cli.run("repair", data, tmp_path / "b", "--max-dropped-fraction=1").returncode == 0
    assert payloads(tmp_path / "b/a.tfrecord") == list(map(example, records[:3]))
