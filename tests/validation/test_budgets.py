import json
import pickle

import pytest

import recordgate
from recordgate import Finding, Report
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
    earlier = Finding.__new__(Finding)
    earlier.__setstate__(report.findings[0].__getstate__()[:-1])
    assert pickle.loads(pickle.dumps(earlier)) == report.findings[0]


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
