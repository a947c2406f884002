import json
import math
import struct

import pytest

import recordgate
from recordgate import Report
from tests.support import cli
from tests.support.records import dataset, payloads

RULE = 'id: "k" feature { name: "x" max: 0 }\n'


def shards(train=0, val=0):
    """1,000 records in train and 10 in val, of which so many are out of range."""
    return {
        f"{split}/a.tfrecord": [{"k": f"{split}{n}", "x": int(n < bad)} for n in range(size)]
        for split, size, bad in (("train", 1000, train), ("val", 10, val))
    }


@pytest.mark.parametrize(
    ("budget", "bad", "passes"),
    [
        ("max_count: 3", {"train": 2, "val": 1}, True),
        ("max_count: 3", {"train": 3, "val": 1}, False),
        ("max_fraction: 0.01", {"train": 10}, True),
        ("max_fraction: 0.01", {"train": 11}, False),
        ("max_fraction: 0.01", {"val": 1}, False),
        ("max_fraction: 0.5 max_count: 1", {"train": 2}, False),
        ("max_fraction: 0", {"train": 1}, False),
        ("", {"train": 1000}, True),
        ('features: "y*"', {"train": 1}, False),
        ('max_count: 0 } budget { codes: "out-of-range"', {"train": 1}, False),
    ],
)
def test_an_error_within_the_first_budget_is_a_warning(tmp_path, budget, bad, passes):
    text = f'{RULE}budget {{ codes: "out-of-range" {budget} }}'
    report = recordgate.validate(dataset(tmp_path, shards(**bad), text))
    [finding] = report.findings
    assert (report.passed, finding.count) == (passes, sum(bad.values())) and finding.samples
    assert Report.from_json(report.to_json()) == report


def test_every_form_of_the_report_shows_what_is_spent(tmp_path):
    text = RULE + 'budget { codes: "out-of-range" max_fraction: 0.01 }'
    report = recordgate.validate(dataset(tmp_path, shards(train=4), text))
    for form in str(report), report.to_html(), report.to_junit():
        assert "40% of its budget is spent: 0.4% of the split train, where 1% may be" in form
    stored = json.loads(report.to_json())["findings"][0]["budget"]
    assert (stored["split"], stored["fraction"], stored["spent"]) == ("train", 0.004, 0.4)


def test_a_finding_with_no_budget_is_stored_as_before(tmp_path):
    report = recordgate.validate(dataset(tmp_path, shards(train=1), RULE))
    assert "budget" not in report.to_json()


def test_in_a_diff_the_fraction_is_of_the_control(tmp_path):
    control, fewer = shards(), shards()
    del fewer["val/a.tfrecord"][:2]
    for fraction, passes in (0.2, True), (0.19, False):
        text = f'{RULE}budget {{ codes: "only-in-control" max_fraction: {fraction} }}'
        sides = dataset(tmp_path / "a", control, text), dataset(tmp_path / "b", fewer)
        assert recordgate.diff(*sides).passed == passes


def test_a_leak_is_held_against_the_smallest_split(tmp_path):
    data = {"test/a.tfrecord": [{"k": 0}], "train/a.tfrecord": [{"k": n} for n in range(100)]}
    text = 'id: "k" disjoint_splits: true budget { codes: "leaked-record" max_fraction: 0.5 }'
    findings = recordgate.validate(dataset(tmp_path, data, text)).findings
    assert [f.severity for f in findings if f.code == "leaked-record"] == ["error"]


@pytest.mark.parametrize(("limit", "kept"), [("max_count: 9", 997), ("", 1000)])
def test_repair_keeps_only_what_is_always_a_warning(tmp_path, limit, kept):
    text = f'{RULE}budget {{ codes: "out-of-range" {limit} }}'
    result = cli.run("repair", dataset(tmp_path / "a", shards(train=3), text), tmp_path / "b")
    assert result.returncode == 0 and ("Nothing was left out" in result.stdout) == (kept == 1000)
    assert len(payloads(tmp_path / "b/train/a.tfrecord")) == kept


def verdict(folder, shards, rules, most):
    return recordgate.validate(dataset(folder, shards, rules.replace("MOST", str(most)))).passed


@pytest.mark.parametrize(
    ("rules", "records"),
    [
        ('budget { codes: "out-of-range" max_count: MOST }', 15),
        ('budget { codes: "out-of-range" features: "[xy]" max_count: MOST }', 15),
        (
            'check { name: "c" each: "[xy]" expr: "it <= 0" } '
            'budget { codes: "out-of-range" } budget { codes: "check-failed" max_count: MOST }',
            15,
        ),
        (
            'check { name: "c" expr: "k < 18" } '
            'budget { codes: ["out-of-range", "check-failed"] max_count: MOST }',
            16,
        ),
        (
            'id: "k" unique_records: true '
            'budget { codes: ["out-of-range", "duplicate-id", "duplicate-record"] '
            "max_count: MOST }",
            15,
        ),
    ],
)
def test_a_budget_counts_each_record_once(tmp_path, rules, records):
    """x and y are each out of range in ten records, of which five are the same. One repeats."""
    rows = [{"k": k, "x": int(k < 9), "y": int(4 <= k < 14)} for k in [*range(19), 3]]
    rules += ' feature { name: "k" } feature { name: "x" max: 0 } feature { name: "y" max: 0 }'
    shards = {"a.tfrecord": rows[:7], "b.tfrecord": rows[7:]}
    assert verdict(tmp_path, shards, rules, records)
    assert not verdict(tmp_path, shards, rules, records - 1)


def test_checks_see_a_record_whose_fault_has_a_budget_if_it_can_be_read(tmp_path):
    rules = """feature { name: "x" kind: INT64 max: 5 } check { name: "even" expr: "x % 2 == 0" }
        budget { codes: ["out-of-range", "wrong-kind"] max_count: 9 }"""
    data = dataset(tmp_path, {"a.tfrecord": [{"x": 2}, {"x": 8}, {"x": 9}, {"x": "9"}]}, rules)

    def check_odd(record):
        return bool(record["x"][0] != 9)

    report = recordgate.validate(data, checks=check_odd)
    errors = {f.feature: f.samples[0].record for f in report.findings if f.severity == "error"}
    assert errors == {"even": 2}


@pytest.mark.parametrize("encoded", [False, True])
def test_a_range_rejects_nan_unless_the_feature_allows_it(tmp_path, encoded):
    value = struct.pack("<f", math.nan) if encoded else math.nan
    rule = 'name: "x" max: 1' + ' encoding: RAW dtype: "float32"' * encoded
    for more, codes in (
        ("", ["out-of-range"]),
        ("finite: true", ["non-finite"]),
        ("finite: false", []),
    ):
        data = dataset(tmp_path, {"a.tfrecord": [{"x": value}]}, f"feature {{ {rule} {more} }}")
        assert [finding.code for finding in recordgate.validate(data).findings] == codes
