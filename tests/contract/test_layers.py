"""A contract over a schema, or over what fg.json implies."""

import json
import pickle

import pytest

import recordgate
from recordgate import RecordgateError, load_contract
from recordgate.arguments.inputs import Inputs
from recordgate.contract.expand import expand_layer, to_message
from recordgate.contract.layers import merge
from recordgate.contract.load import contract_layers, find_contract
from recordgate.contract.text import parse_message, to_text
from tests.support import cli
from tests.support.records import counts, dataset, save


def layer(text):
    return expand_layer(parse_message(text, "c"), "c", None, text, whole=False)


def a(fields):
    return f'feature {{ name: "a" {fields} }}'


# A lower layer, an upper one, and the one contract that says the same.
STACKS = {
    "other_fields": (a("kind: INT64 max: 5"), a("min: 1"), a("kind: INT64 min: 1 max: 5")),
    "one_field": (a("max: 5"), a("max: 9"), a("max: 9")),
    "long_bound": (a(f"max: {2**60 + 1}"), a("max: 9"), a("max: 9")),
    "long_bound_above": (a("max: 9"), a(f"max: {2**60 + 1}"), a(f"max: {2**60 + 1}")),
    "stays_optional": (a("optional: true"), a(""), a("optional: true")),
    "turned_off": (
        a("optional: true finite: true"),
        a("optional: false finite: false"),
        a("finite: false"),
    ),
    "zero": (a("min_length: 2 min_records: 3"), a("min_length: 0 min_records: 0"), a("")),
    "length_over_bounds": (a("min_length: 1 max_length: 2"), a("length: 5"), a("length: 5")),
    "bound_over_length": (a("length: 2"), a("max_length: 4"), a("min_length: 2 max_length: 4")),
    "allowed": (
        a('allowed: ["x", "y"] allow_longer_than: 9'),
        a('allowed: "z"'),
        a('allowed: "z"'),
    ),
    "allowed_emptied": (a('allowed: "x"'), a("allowed: [ ]"), a("")),
    "shape": (
        a("encoding: IMAGE shape: [1, 2, 3]"),
        a("shape: [4, 5, 6]"),
        a("encoding: IMAGE shape: [4, 5, 6]"),
    ),
    "lists_emptied": (
        a('encoding: IMAGE shape: [1, 2, 3] not_in_split: "x"'),
        a("shape: [] not_in_split: []"),
        a("encoding: IMAGE"),
    ),
    "not_in_split": (a('not_in_split: "x"'), a('not_in_split: "y"'), a('not_in_split: ["x", "y"]')),
    "id": ('id: "a"' + a("optional: true"), 'id: "b"', 'id: "b"' + a("optional: true")),
    "id_kept": ('id: "a"', a("optional: true"), 'id: "a"'),
    "id_emptied": ('id: "a"', "id: []", ""),
    "unexpected_kept": ("allow_unexpected: true", "", "allow_unexpected: true"),
    "unexpected_refused": ("allow_unexpected: true", "allow_unexpected: false", ""),
    "added_to": (
        'group: "a" required_split: "x" not_checked { rule: "r" }',
        'group: "b" required_split: "y"',
        'group: ["a", "b"] required_split: ["x", "y"] not_checked { rule: "r" }',
    ),
    "tolerances": (
        'tolerance { features: "*" atol: 1 }',
        'tolerance { features: "a" atol: 2 }',
        'tolerance { features: "a" atol: 2 } tolerance { features: "*" atol: 1 }',
    ),
    "leaning": (
        a("optional: true"),
        'feature { name: "b" shape_from: "a" } same_length { feature: ["a", "b"] }',
        a("optional: true kind: INT64")
        + 'feature { name: "b" shape_from: "a" } same_length { feature: ["a", "b"] }',
    ),
}


@pytest.mark.parametrize(("lower", "upper", "expected"), STACKS.values(), ids=list(STACKS))
def test_an_upper_layer_overrides_field_by_field(lower, upper, expected):
    assert merge([layer(lower), layer(upper)]) == merge([layer(expected)])
    stored = to_text(to_message(layer(upper)))
    assert merge([layer(lower), layer(stored)]) == merge([layer(expected)])


def test_any_number_of_layers_stack():
    stack = map(layer, [a("min: 1 max: 2 length: 1"), a("max: 3 length: 2"), a("length: 3")])
    assert merge([*stack]) == merge([layer(a("min: 1 max: 3 length: 3"))])


SCHEMA = """
feature { name: "age" type: INT int_domain { max: 120 } }
feature { name: "name" type: BYTES }
feature { name: "note" type: BYTES }
"""
CONTRACT = """
id: "name"
allow_unexpected: true
feature { name: "age" optional: false min: 0 }
same_length { feature: ["name", "note"] }
"""
RECORDS = [{"name": "x", "age": 121}, {"name": "x", "age": -1, "more": 1}, {"name": "y"}]
FOUND = {("out-of-range", "age"): 2, ("duplicate-id", "name"): 1, ("missing-feature", "age"): 1}


@pytest.fixture
def files(tmp_path):
    data = dataset(tmp_path / "data", {"a.tfrecord": RECORDS}, 'feature { name: "displaced" }')
    return data, save(tmp_path / "c.pbtxt", CONTRACT), save(tmp_path / "schema.pbtxt", SCHEMA)


def test_a_schema_and_a_contract_both_apply_however_the_contract_is_given(files):
    data, path, schema = files
    loaded = load_contract(path)
    for contract in path, loaded, pickle.loads(pickle.dumps(loaded)):
        assert counts(recordgate.validate(data, contract, schema=schema)) == FOUND
    report = cli.report("validate", data, "--contract", path, "--schema", schema)
    assert {(f["code"], f["feature"]): f["count"] for f in report["findings"]} == FOUND


def test_both_apply_on_beam(files, tmp_path):
    beam = pytest.importorskip("apache_beam")
    from recordgate.beam import ValidateRecords

    data, contract, schema = files
    with beam.Pipeline(argv=["--runner=FnApiRunner"]) as pipeline:
        report = (pipeline | ValidateRecords(contract, dataset=data, schema=schema)).report
        _ = report | beam.Map(lambda r, to: to.write_bytes(pickle.dumps(r)), tmp_path / "report")
    assert counts(pickle.loads((tmp_path / "report").read_bytes())) == FOUND


def test_the_merged_contract_is_stored_whole(files):
    _, path, schema = files
    merged = find_contract(None, path, None, schema)
    assert load_contract(save(path, to_text(to_message(merged)))) == merged


def test_blocks_expand_over_a_schema(files):
    data, path, schema = files
    save(path, 'block { for_each { name: "n" option: "names" } feature { name: "{n}" max: 200 } }')
    [upper] = contract_layers(None, path, {"names": ["age"]}, whole=False)
    assert list(upper.rules["feature"]) == ["age"]
    report = recordgate.validate(data, path, schema=schema, options={"names": ["age"]})
    assert counts(report) == {("unexpected-feature", "more"): 1}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('feature { name: "age" min: 121 }', "min is above max, with the rules .*schema.pbtxt"),
        ('feature { name: "other" dtype: "int8" }', "dtype needs an encoding"),
        ('same_length { feature: ["age", "other"] }', "does not list"),
    ],
)
def test_layers_that_contradict_each_other_are_refused_at_the_line(files, line, cause):
    data, path, schema = files
    with pytest.raises(RecordgateError, match=f"c.pbtxt:2: .*{cause}"):
        recordgate.validate(data, save(path, f"\n{line}"), schema=schema)


@pytest.fixture
def rows(tmp_path):
    """Validates two RTP rows: one with a bucket past fg.json's, and one with no tag."""
    features = [
        {"feature_name": "city", "feature_type": "id_feature", "num_buckets": 5},
        {"feature_name": "tag", "feature_type": "id_feature", "hash_bucket_size": 5},
    ]
    config = save(tmp_path / "fg.json", json.dumps({"features": features}))
    path = save(tmp_path / "rows" / "part-0", "7\2a\n1\2\n")
    return lambda *given, **flags: counts(
        recordgate.validate(path, *given, fg_config=config, selected_cols="0", **flags)
    )


def test_the_rules_of_fg_json_stay_under_a_contract_or_a_schema(rows, tmp_path):
    assert rows() == {("out-of-range", "city"): 1}
    both = {("out-of-range", "city"): 1, ("missing-feature", "tag"): 1}
    assert rows(save(tmp_path / "c.pbtxt", 'feature { name: "tag" }')) == both
    assert rows(schema=save(tmp_path / "s.pbtxt", 'feature { name: "tag" shape {} }')) == both
    assert rows(save(tmp_path / "c.pbtxt", 'feature { name: "city" max: 7 }')) == {}


def test_a_contract_beside_rtp_rows_goes_over_that_of_fg_json(rows, tmp_path):
    save(tmp_path / "rows" / "contract.pbtxt", 'feature { name: "tag" }')
    assert rows() == {("out-of-range", "city"): 1, ("missing-feature", "tag"): 1}


def test_slices_add_up_over_layers_and_the_option():
    lower, upper = layer('slice { by: "city" }'), layer('slice { by: "os" } slice { by: "city" }')
    merged = merge([lower, upper])
    assert to_text(to_message(merged)) == 'slice { by: "city" }\nslice { by: "os" }\n'
    assert Inputs(slice=["day", "os"]).contract(merged, None).slices == ("city", "os", "day")
    with pytest.raises(RecordgateError, match="c:2: a slice needs `by`"):
        layer("\nslice {}")
