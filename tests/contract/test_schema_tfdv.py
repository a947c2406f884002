"""`schema=` against TensorFlow Data Validation itself, on real schemas and on planted faults."""

import math

import pytest

import recordgate
from recordgate.formats.writing import frame_tfrecord
from tests.support.places import real

tf = pytest.importorskip("tensorflow")
tfdv = pytest.importorskip("tensorflow_data_validation")
# TFDV's statistics take the variance of infinities.
pytestmark = pytest.mark.filterwarnings("ignore:invalid value encountered:RuntimeWarning")


def read(shards):
    return list(tf.data.TFRecordDataset(sorted(map(str, shards)), "GZIP").as_numpy_iterator())


def write(path, records):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"".join(map(frame_tfrecord, records)))
    return path


def flagged_by_tfdv(records, schema_path, *, sequences=False, environment=None):
    from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory
    from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder
    from tfx_bsl.coders.sequence_example_coder import SequenceExamplesToRecordBatchDecoder

    decoder = ExamplesToRecordBatchDecoder()
    if sequences:
        decoder = SequenceExamplesToRecordBatchDecoder("##SEQUENCE##")
    schema = tfdv.load_schema_text(str(schema_path))
    options = tfdv.StatsOptions(schema=schema)
    statistics = generate_statistics_in_memory(decoder.DecodeBatch(records), options)
    anomalies = tfdv.validate_statistics(statistics, schema, environment=environment)
    return {anomaly.path.step[-1] for anomaly in anomalies.anomaly_info.values()}


def flagged_by_us(dataset, schema_path):
    report = recordgate.validate(dataset, schema=schema_path)
    return {finding.feature for finding in report.findings if finding.severity == "error"}


# The folder of a schema, that of the data, and how many features TFDV flags.
REAL = [
    ("taxi", "taxi/Split-train", 7),
    ("taxi", "taxi/unlabelled", 8),
    ("taxi", "taxi_external", 7),
    ("taxi_user_schema", "taxi/Split-eval", 1),
    ("taxi_user_schema", "taxi/unlabelled", 2),
    ("taxi_user_schema", "taxi_external", 4),
    ("taxi_transformed", "taxi_transformed/Split-eval", 0),
    ("penguin", "penguin/Split-train", 0),
    ("penguin", "penguin/Split-eval", 0),
    ("penguin", "taxi/unlabelled", 22),
]


@pytest.mark.parametrize(("schema", "data", "count"), REAL)
def test_real_data_has_the_same_features_flagged(schema, data, count):
    schema, data = real(f"tfrecord/tfx/{schema}/schema.pbtxt"), real(f"tfrecord/tfx/{data}")
    theirs = flagged_by_tfdv(read(data.glob("*.gz")), schema)
    assert flagged_by_us(data, schema) == theirs
    assert len(theirs) == count


def test_a_value_count_on_a_feature_list_holds_at_each_step():
    schema = real("tfrecord/tfx/sequence/schema.pbtxt")
    data = schema.parent / "Split-eval"
    # TFDV wants `value_counts` here, and flags the schema whatever the data.
    assert flagged_by_tfdv(read(data.glob("*.gz")), schema, sequences=True) == {"s"}
    assert flagged_by_us(data, schema) == set()


def ints(*values):
    return tf.train.Feature(int64_list={"value": values})


def floats(*values):
    return tf.train.Feature(float_list={"value": values})


def strings(*values):
    return tf.train.Feature(bytes_list={"value": values})


def example(**features):
    present = {name: value for name, value in features.items() if value is not None}
    return tf.train.Example(features={"feature": present}).SerializeToString()


PLANTED = {
    "penguin_absent": ("penguin", "species", None),
    "penguin_kindless": ("penguin", "species", tf.train.Feature()),
    "penguin_empty": ("penguin", "species", ints()),
    "penguin_two_values": ("penguin", "body_mass_g", floats(1, 2)),
    "penguin_new_feature": ("penguin", "island", strings(b"Dream")),
    "taxi_past_its_range": ("taxi_transformed", "payment_type_xf", ints(16)),
}


@pytest.mark.parametrize(("folder", "name", "value"), PLANTED.values(), ids=list(PLANTED))
def test_both_flag_a_planted_fault(tmp_path, folder, name, value):
    schema = real(f"tfrecord/tfx/{folder}/schema.pbtxt")
    records = read(schema.parent.glob("Split-eval/*.gz"))[:100]
    features = dict(tf.train.Example.FromString(records[17]).features.feature)
    records[17] = example(**{**features, name: value})
    assert flagged_by_tfdv(records, schema) == {name}
    assert flagged_by_us(write(tmp_path / "data.tfrecord", records), schema) == {name}


ALWAYS = "presence { min_fraction: 1 }"
MOSTLY_A = 'type: BYTES domain: "d" distribution_constraints { min_domain_mass: 0.75 }'
NO_KIND = tf.train.Feature()
LARGE = 'type: BYTES string_domain { value: ["a", "__LARGE_BYTES__"] }'
# A feature's rules, its value in each record, and whether TFDV and we flag it.
RULES = {
    "in_range": ("type: FLOAT float_domain { max: 0.1 }", [floats(0.1)], False, False),
    "past_range": ("type: FLOAT float_domain { max: 0.1 }", [floats(0.11)], True, True),
    "nan": ("type: FLOAT float_domain { disallow_nan: true }", [floats(1, math.nan)], True, True),
    "inf": ("type: FLOAT float_domain { disallow_inf: true }", [floats(1, math.inf)], True, True),
    "nan_allowed": (
        "type: FLOAT float_domain { disallow_inf: true }",
        [floats(1, math.nan)],
        False,
        False,
    ),
    "bool_words": ('type: BYTES bool_domain { true_value: "y" }', [strings(b"b")], True, True),
    "vocabulary": ('type: BYTES string_domain { value: "a" }', [strings(b"b")], True, True),
    "shape_needs_presence": ("type: INT shape {}", [ints(1), None], True, True),
    "optional": ("type: INT value_count { min: 1 }", [ints(1), tf.train.Feature()], False, False),
    "optional_but_empty": ("type: INT value_count { min: 1 }", [ints(1), ints()], True, True),
    "retired": ("type: INT lifecycle_stage: ALPHA", [floats(1)], False, False),
    "required_but_empty": (f"type: INT {ALWAYS}", [ints(1), ints()], False, False),
    "required_but_no_kind": (f"type: INT {ALWAYS}", [ints(1), NO_KIND], True, True),
    "may_be_empty": (f"type: INT {ALWAYS} value_count {{ min: 0 }}", [ints()], False, False),
    "empty_is_not_no_kind": (
        f"type: INT {ALWAYS} value_count {{ min: 0 }}",
        [ints(), NO_KIND],
        True,
        True,
    ),
    "never_there": ("type: INT presence { min_count: 1 }", [None, None], True, True),
    "never_a_kind": ("type: INT presence { min_count: 1 }", [NO_KIND], True, True),
    "there_once": ("type: INT presence { min_count: 1 }", [None, ints()], False, False),
    "too_rare": ("type: INT presence { min_count: 2 }", [None, ints(1)], True, True),
    "too_few": ("type: INT presence { min_count: 2 min_fraction: 1 }", [ints(1)], True, True),
    "fraction": ("type: INT presence { min_fraction: 0.9 }", [ints(1), NO_KIND], True, True),
    "just_the_fraction": (
        "type: INT presence { min_fraction: 0.5 }",
        [ints(1), None],
        False,
        False,
    ),
    "mass": (MOSTLY_A, [strings(b"a")] * 2 + [strings(b"b")], True, True),
    "just_the_mass": (MOSTLY_A, [strings(b"a")] * 3 + [strings(b"b")], False, False),
    "nan_in_a_domain": (
        "type: FLOAT float_domain { min: 0 }",
        [floats(1, float("nan"))],
        False,
        False,
    ),
    "no_fraction": ("type: INT presence { min_fraction: 0.1 }", [None], True, True),
    "large": (LARGE, [strings(b"a", b"b" * 1025)], False, False),
    "not_quite_large": (LARGE, [strings(b"b" * 1024)], True, True),
    "large_unforeseen": ('type: BYTES domain: "d"', [strings(b"b" * 1025)], True, True),
    # The deliberate differences, as docs/schemas.md gives them.
    "one_past_a_long_max": (
        f"type: INT int_domain {{ max: {2**60} }}",
        [ints(2**60 + 1)],
        False,
        True,
    ),
    "no_nan_means_finite": (
        "type: FLOAT float_domain { disallow_nan: true }",
        [floats(1, math.inf)],
        False,
        True,
    ),
    "bool": ("type: INT bool_domain {}", [ints(0), ints(2)], False, True),
    "image": (
        "type: BYTES image_domain { minimum_supported_image_fraction: 1 }",
        [strings(b"\xff\xd8\xff")],
        False,
        True,
    ),
    "empty_vocabulary": ("type: BYTES string_domain {}", [strings(b"a")], True, False),
    "values_of_lists": (MOSTLY_A, [strings(*[b"a"] * 9, b"b"), strings(b"a")], False, True),
    "no_type": ("", [ints(1)], True, False),
}


@pytest.mark.parametrize(("rules", "values", "theirs", "ours"), RULES.values(), ids=list(RULES))
def test_each_rule(tmp_path, rules, values, theirs, ours):
    schema = tmp_path / "schema.pbtxt"
    others = 'feature { name: "n" type: INT } string_domain { name: "d" value: "a" }'
    schema.write_text(f'feature {{ name: "x" {rules} }} {others}')
    records = [example(x=value, n=ints(1)) for value in values]
    assert flagged_by_tfdv(records, schema) == ({"x"} if theirs else set())
    dataset = write(tmp_path / "data.tfrecord", records)
    assert flagged_by_us(dataset, schema) == ({"x"} if ours else set())


COMPOSITES = [
    'sparse_feature { name: "s" index_feature { name: "a" } value_feature { name: "b" } }',
    'weighted_feature { name: "s" feature { step: "a" } weight_feature { step: "b" } }',
]
PARTS = {
    "both": (ints(1), floats(1), False),
    "neither": (None, None, False),
    "no_kind": (NO_KIND, None, False),
    "first": (ints(1), None, True),
    "second": (NO_KIND, floats(1), True),
    "empty_first": (ints(), None, True),
    "unequal": (ints(1, 2), floats(1), True),
}


@pytest.mark.parametrize("composite", COMPOSITES, ids=["sparse", "weighted"])
@pytest.mark.parametrize(("a", "b", "bad"), PARTS.values(), ids=list(PARTS))
def test_a_composite_feature_has_all_its_parts_or_none(tmp_path, composite, a, b, bad):
    schema = tmp_path / "schema.pbtxt"
    schema.write_text(
        'feature { name: "a" type: INT } feature { name: "b" type: FLOAT }' + composite
    )
    records = [example(a=ints(1), b=floats(1)), example(a=a, b=b)]
    assert bool(flagged_by_tfdv(records, schema)) == bad
    assert bool(flagged_by_us(write(tmp_path / "data.tfrecord", records), schema)) == bad


def test_an_environment_that_no_split_stands_for_is_no_warning(tmp_path):
    schema = tmp_path / "schema.pbtxt"
    schema.write_text("""
        default_environment: ["TRAINING", "SERVING"]
        feature { name: "label" type: INT not_in_environment: "SERVING" }""")
    write(tmp_path / "Split-train" / "data.tfrecord", [example(label=ints(1))])
    assert not recordgate.validate(tmp_path, schema=schema).findings
    assert not recordgate.validate(tmp_path, schema=schema, keys_only=True).findings


@pytest.mark.parametrize("environment", ["TRAINING", "SERVING"])
@pytest.mark.parametrize("labelled", [True, False])
def test_an_environment_is_the_split_of_its_name(tmp_path, environment, labelled):
    schema = tmp_path / "schema.pbtxt"
    schema.write_text(f"""
        default_environment: ["TRAINING", "SERVING"]
        feature {{ name: "n" type: INT }}
        feature {{ name: "label" type: INT {ALWAYS} not_in_environment: "SERVING" }}""")
    records = [example(n=ints(1), label=ints(1) if labelled else None)]
    write(tmp_path / f"Split-{environment.lower()}" / "data.tfrecord", records)
    expected = {"label"} if labelled == (environment == "SERVING") else set()
    assert flagged_by_tfdv(records, schema, environment=environment) == expected
    assert flagged_by_us(tmp_path, schema) == expected


@pytest.mark.parametrize(("count", "codes"), [(2, ["wrong-count"]), (3, [])])
def test_a_dataset_needs_its_least_number_of_examples(tmp_path, count, codes):
    schema = tmp_path / "schema.pbtxt"
    schema.write_text('feature { name: "x" } dataset_constraints { min_examples_count: 3 }')
    dataset = write(tmp_path / "data.tfrecord", [example(x=ints(n)) for n in range(count)])
    assert [f.code for f in recordgate.validate(dataset, schema=schema).findings] == codes


def test_a_rule_with_no_counterpart_is_a_warning(tmp_path):
    schema = tmp_path / "schema.pbtxt"
    schema.write_text('feature { name: "x" type: INT unique_constraints { max: 5 } }')
    dataset = write(tmp_path / "data.tfrecord", [example(x=ints(1))])
    report = recordgate.validate(dataset, schema=schema)
    assert report.passed
    [warning] = report.findings
    assert (warning.code, warning.feature) == ("not-checked", "x")
    assert "unique_constraints { max: 5 }" in warning.samples[0].detail
