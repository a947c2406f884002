"""Rules that a slip keeps from applying."""

import math

import pytest

import recordgate
from tests.support.records import counts, dataset, save

NAN = {"records.0": [{"score": math.nan}]}
SCHEMA = 'feature { name: "score" type: FLOAT }'


@pytest.mark.parametrize(
    ("field", "name"), [("feature", "*"), ("feature", "f_{n}"), ("feature_list", "score")]
)
def test_an_optional_feature_that_cannot_be_meant_is_not_checked(tmp_path, field, name):
    contract = f'{field} {{ name: "{name}" optional: true finite: true }} allow_unexpected: true'
    report = recordgate.validate(dataset(tmp_path, NAN, contract))
    assert counts(report) == {("not-checked", name): 1}


@pytest.mark.parametrize(("name", "warns"), [("scores", True), ("weight", False)])
def test_a_layer_that_misspells_the_schemas_feature_is_not_checked(tmp_path, name, warns):
    contract = save(tmp_path / "c", f'feature {{ name: "{name}" optional: true finite: true }}')
    schema = save(tmp_path / "schema.pbtxt", SCHEMA)
    report = recordgate.validate(dataset(tmp_path / "data", NAN), contract, schema=schema)
    assert counts(report) == ({("not-checked", name): 1} if warns else {})


def test_min_records_holds_in_a_split_whose_shards_are_empty(tmp_path):
    shards = {"train/records.0": [{"x": 1}] * 2, "val/records.0": []}
    contract = 'feature { name: "x" optional: true min_records: 2 }'
    assert (
        counts(recordgate.validate(dataset(tmp_path, shards, contract)))["missing-feature", "x"]
        == 2
    )


def test_an_optional_split_in_the_wrong_case_is_not_taken_to_be_away(tmp_path):
    shards = {"train/records.0": [{"x": 1}], "Test/records.0": [{"x": 1}]}
    contract = 'feature { name: "x" not_in_split: "Test" } optional_split: "Test"'
    report = recordgate.validate(dataset(tmp_path, shards, contract))
    assert counts(report) == {("not-checked", "x"): 1}
