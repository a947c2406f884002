import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recordgate
from recordgate import RecordgateError, load_contract
from recordgate.arguments.inputs import Inputs
from recordgate.contract.expand import to_message
from recordgate.contract.text import parse_message, to_text
from recordgate.datasets.descriptions import built_contract
from recordgate.protos import contract_pb2
from tests.support import cli
from tests.support.records import counts, dataset, save

BLOCKS = """
feature { name: "{literal}" }
block {
  when: "use.cameras"
  for_each { name: "n" option: "frames" }
  for_each { name: "camera" option: "cameras" }
  feature { name: "frame_{n}/{camera}" encoding: IMAGE shape_from: "{camera}/shape" }
  feature { name: "{camera}/shape" }
}
block { when: "use.radar" feature_list { name: "radar" } }
"""
OPTIONS = {"use": {"cameras": True, "radar": False}, "frames": 2, "cameras": ["a", 7]}
KEYS = {"{literal}", "frame_0/a", "frame_1/a", "frame_0/7", "frame_1/7", "a/shape", "7/shape"}
ODD = ["\u3164", "\ufe0f", "\u202e", "\x85", "\\u0041", "\\", '"', "7", "é", "# min: 1e17"]
YAML = "use:\n  cameras: true\n  radar: no\nframes: 2.0\ncameras: [a, 7]\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("name", "text"), [("o.json", json.dumps(OPTIONS)), ("o.YML", YAML)])
def test_blocks_expand_over_json_and_yaml_however_they_are_saved(tmp_path, name, text, newline):
    def saved(name, text):
        return save(tmp_path / name, "\ufeff" + text.replace("\n", newline))

    contract = load_contract(saved("c.pbtxt", "# A comment.\n" + BLOCKS), saved(name, text))
    assert contract.keys == KEYS


def test_an_expanded_contract_is_written_and_read_back_whole(tmp_path):
    more = """
    id: "k" group: "g" required_split: "train" allow_unexpected: true
    feature { name: "é\\n" kind: INT64 allowed: ["2", "1"] min: 0 max: 0 length: 0 optional: true }
    feature { name: "t" encoding: RAW dtype: "int8" shape: [-1, 2]
              not_in_split: "test" finite: true }
    feature_list { name: "s" min_length: 1 max_length: 2 }
    feature_list { name: "u" steps: 0 no_kind_is_null: true min_records: 2 required_with: "t" }
    feature { name: "h" dtype: "uint64" min: 9007199254740993 max: 18446744073709551615 }
    feature { name: "d" min: -1.152921504606847e+18 max: 1e300 }
    feature { name: "max: 9007199254740993 id: [] exact_min: \\"1\\"" encoding: IMAGE channels: 0 }
    feature { name: "v" allowed: "a" allow_longer_than: 0 } optional_split: "test"
    same_length { feature: ["t", "s"] }
    tolerance { features: "a*" rtol: 0 atol: 0.1 max_differing_fraction: 0.5 }
    tolerance { features: "b*" ignore: true }
    not_checked { feature: "t" rule: "drift" }
    """
    contract = load_contract(save(tmp_path / "c.pbtxt", BLOCKS + more), OPTIONS)
    assert load_contract(save(tmp_path / "c.pbtxt", to_text(to_message(contract)))) == contract


@settings(max_examples=300)
@given(st.lists(st.text(st.characters(codec="utf-8")) | st.sampled_from(ODD)).map("".join))
def test_any_name_is_written_visibly_and_read_back(name):
    message = contract_pb2.Contract(id=[name], feature=[{"name": name, "allowed": [name]}])
    text = to_text(message)
    assert text.replace("\n", "").isprintable()
    assert not set(text) & set(ODD[:3])
    assert parse_message(text, "c") == message


# Each mistake is on line 3 of its file.
MISTAKES = {
    'feature { name: "a" lenght: 1 }': "lenght",
    'feature { name: "a" kind: float }': "no value named float",
    'feature { name: "a" length: "one" }': "one",
    'feature { name: "a"': "}",
    "feature { kind: FLOAT }": "needs a name",
    'feature { name: "ok" kind: FLOAT }': "listed twice",
    'feature: [{ name: "a" }, { name: "b" length: -1 }]': "negative",
    'feature { name: "a" length: 1 min_length: 1 }': "not both",
    'feature { name: "a" min_length: 2 max_length: 1 }': "above max_length",
    'feature { name: "a" min: 2 max: 1 }': "min is above max",
    'feature { name: "a" min: 9007199254740997 max: 9007199254740996 }': "min is above max",
    'feature { name: "a" max: 1 max: 9007199254740993 }': "max is given twice",
    'feature { name: "a" steps: 2 }': "only a feature_list",
    'feature_list { name: "a" min_steps: 2 max_steps: 1 }': "above max_steps",
    'feature { name: "a" min_records: -1 }': "negative",
    'feature { name: "a" required_with: "nowhere" }': "nowhere",
    'feature { name: "a" allow_longer_than: 9 }': "needs allowed",
    'feature { name: "a" channels: 3 }': "needs encoding: IMAGE",
    'feature { name: "a" kind: FLOAT dtype: "uint64" }': "needs an encoding",
    'feature { name: "a" dtype: "uint64" allowed: "-1" }': "not an integer",
    'feature { name: "a" min: nan }': "NaN",
    'feature { name: "a" kind: BYTES finite: true }': "not strings",
    'feature { name: "a" kind: FLOAT allowed: "1" }': "BYTES and INT64",
    'feature { name: "a" kind: INT64 allowed: "one" }': "not an integer",
    'feature { name: "a" kind: FLOAT encoding: IMAGE }': "is BYTES",
    'feature { name: "a" encoding: RAW }': "dtype of RAW",
    'feature { name: "a" encoding: RAW dtype: "float" }': "float32",
    'feature { name: "a" dtype: "float32" }': "needs an encoding",
    'feature { name: "a" encoding: IMAGE shape_from: "nowhere" }': "nowhere",
    'same_length { feature: "ok" }': "two features",
    'same_length { feature: ["ok", "nowhere"] }': "nowhere",
    'id: "s" feature_list { name: "s" }': "feature list",
    "tolerance { atol: 1 }": "needs features",
    'tolerance { features: "*" atol: -1 }': "0 or more",
    'tolerance { features: "*" max_differing_fraction: 5 }': "from 0 to 1",
    'tolerance { features: "*" ignore: true atol: 1 }': "no other tolerance",
    'block { when: "use.lidar" }': 'no option "use.lidar"',
    'block { when: "frames" }': "true or false, not 2",
    'block { for_each { name: "n" option: "frame" } }': 'it has "frames"',
    'block { for_each { name: "n" option: "use.radar" } }': "a count or a list",
    'block { for_each { option: "frames" } }': "one-word name",
    'block { when: "use.radar" feature { name: "{m}" } }': "{m}",
    'block { for_each { name: "n" option: "huge" } feature { name: "{n}" } }': "limit of 100,000",
}


@pytest.mark.parametrize(("line", "cause"), MISTAKES.items())
def test_a_mistake_gives_its_file_line_and_cause(tmp_path, line, cause):
    path = save(tmp_path / "c.pbtxt", f'# feature {{\nfeature {{ name: "ok" }}  # "\n{line}\n')
    with pytest.raises(RecordgateError) as raised:
        load_contract(path, OPTIONS | {"huge": 10**15})
    assert str(raised.value).startswith(f"{path}:3: ")
    assert cause in str(raised.value)


BAD_OPTIONS = {
    "o.json": ('{\n"frames": 2,\n}', "o.json:[23]: not JSON"),
    "o.yaml": ("a: 1\nb: [\n", "o.yaml:3: not YAML"),
    "o.yml": ("- 1", "must be a mapping"),
    "dataset_generator.pbtxt": ("use_radar: true\nuse_zrn: maybe", "generator.pbtxt:2: "),
    "o.pbtxt": ("use_radar: true  # safetynet_pipeline_options", "must name their type"),
    "o.txt": ("frames: 2", "options { message:"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "deep.pbtxt": ("a {" * 100_000, "nested too deeply"),
    "wide.json": ("{}".encode("utf-16"), "not UTF-8"),
}


@pytest.mark.parametrize(("name", "case"), BAD_OPTIONS.items())
def test_a_mistake_in_the_options(tmp_path, name, case):
    with pytest.raises(RecordgateError, match=case[1]):
        load_contract(save(tmp_path / "c.pbtxt", BLOCKS), save(tmp_path / name, case[0]))


def test_blocks_without_options_cannot_run(tmp_path):
    assert "c.pbtxt:3: " in cli.refusal("keys", "--contract", save(tmp_path / "c.pbtxt", BLOCKS))


def test_which_contract_applies(tmp_path):
    data = dataset(tmp_path / "data", {"a.tfrecord": [{"a": 1}]})
    assert recordgate.validate(data).contract is None
    save(data / "dataset_generator.pbtxt", "use_zrn: true from_a_later_generator { x: 1 }")
    assert recordgate.validate(data).contract == "safetynet.pbtxt"
    save(data / "contract.pbtxt", 'block { when: "use_zrn" feature { name: "a" } }')
    assert recordgate.validate(data).passed
    assert recordgate.validate(data / "a.tfrecord").contract == "contract.pbtxt"
    schema = save(tmp_path / "schema.pbtxt", 'feature { name: "a" type: INT }')
    assert recordgate.validate(data, schema=schema).contract == "contract.pbtxt"
    given = save(tmp_path / "given.pbtxt", "")
    assert recordgate.validate(data, given, schema=schema).contract == "given.pbtxt"


@pytest.mark.parametrize("name", ["contract.pbtxt", "dataset_generator.pbtxt"])
def test_a_contract_or_options_that_cannot_be_read_are_not_taken_for_none(tmp_path, name):
    def refused(cause):
        with pytest.raises(RecordgateError, match=f"{name}: .*{cause}"):
            recordgate.validate(data)

    data = dataset(tmp_path, {"a.tfrecord": [{"a": 1}]})
    (data / name).mkdir()
    refused("it is a folder")
    (data / name).rmdir()
    (data / name).symlink_to("moved")
    refused("broken link")
    (data / name).unlink()
    (data / name).symlink_to(name)
    refused("symbolic links")


@pytest.mark.parametrize("name", ["Contract.pbtxt", "DATASET_GENERATOR.PBTXT"])
def test_a_contract_or_options_in_another_letter_case_apply(tmp_path, name):
    data = dataset(tmp_path, {"a.tfrecord": [{"a": 1}]})
    save(data / name, "")
    assert ("unexpected-feature", "a") in counts(recordgate.validate(data))


def test_a_contract_that_only_the_listing_shows_stops_the_run(tmp_path):
    data = dataset(tmp_path, {"a.tfrecord": [{"a": 1}]})
    save(data / "Contract.pbtxt", "")
    with pytest.raises(RecordgateError, match=r"rename it to contract\.pbtxt"):
        built_contract(Inputs().dataset(data))
