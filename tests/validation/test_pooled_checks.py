"""A check of `each` judges many features at once, and finds what it would find in each alone."""

import json
import math
import random

import pytest

import recordgate
from recordgate.validation.contract_checks import ContractChecks
from tests.support.records import KINDLESS, NO_INTS, dataset, example

RULES = """
allow_unexpected: true
feature { name: "a" length: 1 optional: true }
feature { name: "b" length: 1 optional: true }
feature { name: "c" optional: true max: 2 }
feature { name: "d" }
feature_list { name: "e" optional: true }
budget { codes: "wrong-length" features: "a" }
"""
VALUES = [1, 3, [1, 1], [0, 2, 5], 0.5, math.nan, [2.0, 0.0], "", "ab", ["a", "a"], NO_INTS]
CHECKS = [
    'expr: "it > 0"',
    'expr: "size(it) > 0"',
    'expr: "len(it) < 2"',
    'expr: "len(it) > 0"',
    'expr: "it[1] == it[0]" where: "len(it) > 1"',
    'expr: "distinct(it) == len(it)"',
    'expr: "max(lengths(it)) < 3"',
    """expr: "finite(it)" where: "kind(it) == 'FLOAT'" """,
    'expr: "not present(it)"',
]


def record(rng):
    features = {name: rng.choice([*VALUES, KINDLESS]) for name in rng.sample("abcdefgh", 4)}
    return example(features, {name: [rng.choice(VALUES)] * 2 for name in rng.sample("eij", 1)})


@pytest.mark.parametrize("check", CHECKS)
def test_pools_change_no_finding(tmp_path, monkeypatch, check):
    rng, contract = random.Random(check), f'{RULES} check {{ name: "c" each: "*" {check} }}'
    data = dataset(tmp_path / "data", {"a.tfrecord": [record(rng) for _ in range(300)]}, contract)

    def found(name):
        report = recordgate.validate(data, failures=tmp_path / name)
        return json.loads(report.to_json()), (tmp_path / name).read_text()

    pooled = found("pooled.jsonl")
    monkeypatch.setattr(ContractChecks, "_pooling", lambda *_: None)
    assert pooled == found("alone.jsonl")
    assert '"check-failed"' in pooled[1]


def test_a_feature_and_a_list_of_one_name_count_as_one_record(tmp_path):
    contract = 'allow_unexpected: true check { name: "c" each: "*" expr: "it > 0" }'
    records = [example({"x": 0}, {"x": [[0]]}), example({"x": 1}, {"x": [[0]]})]
    report = recordgate.validate(dataset(tmp_path, {"a.tfrecord": records}, contract))
    assert [(found.feature, found.count) for found in report.findings] == [("c(x)", 2)]
