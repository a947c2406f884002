"""The contract that each rule of a schema becomes, and the message for each mistake."""

import json
import subprocess
import sys

import pytest

from recordgate.contract.expand import expand
from recordgate.contract.load import load_schema
from recordgate.contract.schemas import read_schema
from recordgate.contract.text import parse_message
from recordgate.errors import RecordgateError

ALWAYS = "presence { min_fraction: 1 min_count: 1 }"
FLOAT32_MAX = 3.4028234663852886e38


def contract(text):
    return parse_message(text, "expected")


def x(fields):
    return f'feature {{ name: "x" {fields} }}'


def note(rule, feature="x"):
    return f"not_checked {{ feature: {feature!r} rule: {rule!r} }}"


def steps(fields):
    return f'feature {{ name: "##SEQUENCE##" type: STRUCT struct_domain {{ {x(fields)} }} }}'


TFDV = {
    "required": (x(f"type: INT {ALWAYS}"), x("kind: INT64 no_kind_is_null: true")),
    "optional": (x("type: FLOAT"), x("kind: FLOAT optional: true")),
    "mostly_present": (
        x("presence { min_fraction: 0.5 min_count: 1 }"),
        x("optional: true min_records: 1 min_presence: 0.5"),
    ),
    "may_be_empty": (
        x(f"{ALWAYS} value_count {{ min: 0 max: 3 }}"),
        x("max_length: 3 no_kind_is_null: true"),
    ),
    "value_count": (
        x(f"{ALWAYS} value_count {{ min: 2 max: 3 }}"),
        x("min_length: 2 max_length: 3"),
    ),
    "value_counts": (
        x("value_counts { value_count { min: 2 max: 2 } }"),
        x("optional: true length: 2"),
    ),
    "shape": (x("shape { dim { size: 2 } dim { size: 3 } }"), x("length: 6")),
    "scalar": (x("shape {}"), x("length: 1")),
    "int_domain": (
        x("shape {} type: INT int_domain { min: 0 max: 9 is_categorical: true }"),
        x("length: 1 kind: INT64 min: 0 max: 9"),
    ),
    "int_past_a_double": (
        x(f"shape {{}} int_domain {{ min: {-(2**63)} max: {2**53 + 1} }}"),
        x(f"length: 1 kind: INT64 max: {2**53 + 1}"),
    ),
    "ints_as_text": (
        x("shape {} type: BYTES int_domain { max: 9 }"),
        x("length: 1 kind: BYTES")
        + note("numbers written as text: int_domain { max: 9 }")
        + r"""check { name: "int_domain(x)" expr: "matches(x, r'\\s*[+-]?([0-9]+)\\s*')" """
        + """hint: "The schema's int_domain says that this text is a number." }"""
        + 'silent_if_unused: "int_domain(x)"',
    ),
    "no_nan": (
        x("shape {} float_domain { min: 0.5 disallow_nan: true }"),
        x("length: 1 kind: FLOAT min: 0.5 finite: true"),
    ),
    "no_infinity": (
        x("shape {} float_domain { min: 0 disallow_inf: true }"),
        x(f"length: 1 kind: FLOAT finite: false min: 0 max: {FLOAT32_MAX}"),
    ),
    "shared_domain": (
        x('shape {} domain: "d"') + 'string_domain { name: "d" value: ["a", "b"] }',
        x('length: 1 kind: BYTES allowed: ["a", "b"]'),
    ),
    "domain_mass": (
        x('shape {} string_domain { value: "a" } distribution_constraints { min_domain_mass: .9 }'),
        x('length: 1 kind: BYTES allowed: "a"')
        + 'budget { codes: "not-allowed" features: "x" max_fraction: 0.1 }',
    ),
    "bool": (x("shape {} type: INT bool_domain {}"), x("length: 1 kind: INT64 min: 0 max: 1")),
    "bool_words": (
        x('shape {} type: BYTES bool_domain { true_value: "y" false_value: "n" }'),
        x('length: 1 kind: BYTES allowed: ["y", "n"]'),
    ),
    "image": (
        x("shape {} image_domain { minimum_supported_image_fraction: 1 max_image_byte_size: 9 }"),
        x("length: 1 kind: BYTES encoding: IMAGE")
        + note("image_domain { max_image_byte_size: 9 }"),
    ),
    "other_domain": (x("shape {} url_domain {}"), x("length: 1") + note("url_domain")),
    "statistics": (
        x("shape {} unique_constraints { max: 5 } annotation { tag: 't' }")
        + "dataset_constraints { min_examples_count: 9 }",
        x("length: 1") + note("unique_constraints { max: 5 }") + "size { min_records: 9 }",
    ),
    "environments": (
        x('shape {} not_in_environment: "SERVING"') + 'default_environment: ["TRAIN", "SERVING"]',
        x('length: 1 not_in_split: ["SERVING", "serving"]')
        + 'optional_split: ["SERVING", "serving"]',
    ),
    "misspelled_environment": (
        x('shape {} not_in_environment: "servng"') + 'default_environment: "serving"',
        x('length: 1 not_in_split: "servng"')
        + 'optional_split: "servng"'
        + note("not_in_environment: 'servng', which no feature is in"),
    ),
    "own_environment": (
        x('shape {} in_environment: "a"') + 'feature { name: "y" shape {} }',
        x("length: 1") + 'feature { name: "y" length: 1 not_in_split: "a" } optional_split: "a"',
    ),
    "deprecated": (x(f"type: INT {ALWAYS} deprecated: true"), x("optional: true")),
    "alpha": (x("type: INT shape {} lifecycle_stage: ALPHA"), x("optional: true")),
    "beta": (x("type: INT shape {} lifecycle_stage: BETA"), x("kind: INT64 length: 1")),
    "sequence": (
        steps(f"type: INT {ALWAYS} value_counts {{ value_count [{{ max: 5 }}, {{ min: 1 }}] }}"),
        'feature_list { name: "x" kind: INT64 min_length: 1 max_steps: 5 no_kind_is_null: true }',
    ),
    "sequence_shape": (
        steps("shape { dim [{ size: 5 }, { size: 2 }, { size: 3 }] }"),
        'feature_list { name: "x" steps: 5 length: 6 }',
    ),
    "step_shape": (
        steps("shape { dim { size: 5 } }"),
        'feature_list { name: "x" length: 5 }',
    ),
    "struct": (x("type: STRUCT"), note("type: STRUCT, which an Example cannot hold")),
    "sparse": (
        x("")
        + 'feature { name: "i" } sparse_feature { name: "s" is_sorted: true '
        + 'index_feature { name: "i" } value_feature { name: "x" } }',
        x('optional: true required_with: "i"')
        + 'feature { name: "i" optional: true required_with: "x" }'
        + 'same_length { feature: ["i", "x"] }'
        + note("is_sorted: true", "s"),
    ),
    "weighted": (
        x("")
        + 'feature { name: "w" } weighted_feature { name: "s" '
        + 'feature { step: "x" } weight_feature { step: "w" } }',
        x('optional: true required_with: "w"')
        + 'feature { name: "w" optional: true required_with: "x" }'
        + 'same_length { feature: ["x", "w"] }',
    ),
}


def features(**children):
    return json.dumps({"featuresDict": {"features": children}}, indent=1)


def older(name, **content):
    return {"type": f"tensorflow_datasets.core.features.module.{name}", "content": content}


def tensor(dtype, *sizes, **settings):
    return {"tensor": {"dtype": dtype, "shape": {"dimensions": sizes}, **settings}}


# test_schema_tfds.py has the other kinds of feature, in a dataset that TFDS writes.
TFDS = {
    "audio": (
        features(x={"audio": {"dtype": "int64", "shape": {"dimensions": ["-1"]}, "sampleRate": 8}}),
        x("kind: INT64"),
    ),
    "audio_file": (
        features(x={"audio": {"dtype": "int64", "encoding": "NONE", "lazyDecode": True}}),
        x("kind: BYTES length: 1") + note("that the audio file decodes"),
    ),
    "video": (
        features(x={"video": {"dtype": "uint8", "shape": {"dimensions": ["5", "4", "6", "3"]}}}),
        x("kind: BYTES length: 5 encoding: IMAGE shape: [4, 6, -1] channels: 3"),
    ),
    "float_image": (
        features(x={"image": {"dtype": "float32", "shape": {"dimensions": ["4", "6", "1"]}}}),
        x("kind: BYTES length: 1 encoding: IMAGE shape: [4, 6, 4] channels: 0"),
    ),
    "older_layout": (
        json.dumps(
            older(
                "FeaturesDict",
                features=older("ClassLabel", num_classes=3),
                x=older("Sequence", length=None, feature=older("Text")),
                y=older("Image", shape=[None, 8, 3], dtype="uint8", encoding_format="png"),
            )
        ),
        'feature { name: "features" kind: INT64 length: 1 min: -1 max: 2 }'
        + x("kind: BYTES")
        + 'feature { name: "y" kind: BYTES length: 1 encoding: IMAGE '
        + "shape: [-1, 8, -1] channels: 3 }",
    ),
    "custom_class": (
        features(x={"pythonClassName": "mine.Text", "jsonFeature": {"json": "{}"}}),
        "allow_unexpected: true"
        + " "
        + note("the custom feature mine.Text, and so any unexpected key"),
    ),
    "limits_past_the_dtype": (
        features(x=tensor("uint8", minimum="-5", maximum="9")),
        x("kind: INT64 length: 1 min: 0 max: 9"),
    ),
    "uint64": (
        features(x=tensor("uint64", maximum=str(2**63 - 1))),
        x(f'kind: INT64 length: 1 dtype: "uint64" max: {2**63 - 1}'),
    ),
    "unknown_setting": (
        features(x=tensor("int64", sorted=True)),
        x("kind: INT64 length: 1") + note("the setting 'sorted'"),
    ),
}
MAPPED = TFDV | TFDS


@pytest.mark.parametrize(("schema", "expected"), MAPPED.values(), ids=list(MAPPED))
def test_rules_are_mapped_or_listed(schema, expected):
    message = read_schema(schema, "schema")
    assert message == contract(expected)
    assert expand(message, "schema").keys == {
        r.name for r in [*message.feature, *message.feature_list]
    }


@pytest.mark.parametrize("newline", ["\r", "\r\n"])
def test_a_schema_with_a_bom_and_any_line_ending(tmp_path, newline):
    schema = newline.join(["\ufeff", x("shape {}"), "# a comment", 'feature { name: "y" }'])
    (tmp_path / "schema").write_bytes(schema.encode())
    assert load_schema(tmp_path / "schema").keys == {"x", "y"}


MISTAKES = {
    "empty": ("# nothing\n", "1: the schema lists no features"),
    "unknown_field": ("\n" + x("kind: BYTES"), '2: .* has no field named "kind"'),
    "unknown_type": ("\n\n" + x("type: STRING"), "3: .* has no value named STRING"),
    "unclosed": ('feature {\nname: "x"', '2: Expected "}"'),
    "no_name": (x("") + "\nfeature { type: INT }", "2: a feature has no name"),
    "twice": (x("") + "\n\n" + x(""), "3: feature 'x' is listed twice"),
    "in_a_sequence": (
        steps("").replace("struct_domain {", "struct_domain {\nfeature {}"),
        "2: a feature has no name",
    ),
    "no_domain": ("\n" + x('domain: "d"'), "2: feature 'x' names the undefined domain 'd'"),
    "wrong_domain": (x("type: INT float_domain {}"), "1: .* which its float_domain does not fit"),
    "empty_range": (x("int_domain { min: 2 max: 1 }"), "1: .* no value fits"),
    "infinite_min": (x("float_domain { min: inf }"), "1: .* no value fits"),
    "empty_count": (x("value_count { min: 2 max: 1 }"), "1: .* no length fits"),
    "percentage": (x("presence { min_fraction: 100 }"), "1: .* not between 0 and 1"),
    "open_shape": (x("shape { dim { size: -1 } }"), r"1: .* impossible shape \[-1\]"),
    "not_json": ('{\n"a": }', "2: not valid JSON"),
    "json_list": ("[]", "1: expected a JSON object"),
    "dataset_info": ('{"name": "mnist", "splits": []}', "1: .*features.json, found 'name'"),
    "repeated_key": ('{"featuresDict":\n{"features": {}, "features": {}}}', "2: .* given twice"),
    "dtype": (features(x=tensor("float")), "5: unknown dtype 'float'"),
    "size": (features(x=tensor("int64", "two")), "7: 'dimensions' must be an integer"),
    "huge_size": (features(x=tensor("int64", "9" * 19)), "7: .* of up to 64 bits"),
    "encoding": (features(x=tensor("int64", encoding="lz4")), "5: unknown encoding 'lz4'"),
    "no_inner_feature": (features(x={"sequence": {}}), "5: 'feature' is missing"),
    "deep": ('{"a":' * 100_000, "1: the schema is nested too deeply"),
}


@pytest.mark.parametrize(("schema", "message"), MISTAKES.values(), ids=list(MISTAKES))
def test_a_mistake_gives_its_file_line_and_cause(schema, message):
    with pytest.raises(RecordgateError, match=f"^my/schema:{message}"):
        read_schema(schema, "my/schema")


def test_reading_a_schema_loads_no_tensorflow():
    code = (
        "import sys; from recordgate.contract.schemas import read_schema;"
        f"read_schema({x('')!r}, 'schema'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"tensorflow", "tensorflow_data_validation", "apache_beam"} & set(modules)
