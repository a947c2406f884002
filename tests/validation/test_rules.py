import io
import struct

import numpy as np
import pytest
from PIL import Image

import recordgate
from tests.support.records import KINDLESS, NO_BYTES, NO_FLOATS, NO_INTS, counts, dataset, example

NAN, INF = float("nan"), float("inf")


def check(tmp_path, contract, *records, **flags):
    return recordgate.validate(dataset(tmp_path, {"a.tfrecord": records}, contract), **flags)


def image(kind, *shape):
    file = io.BytesIO()
    Image.fromarray(np.arange(np.prod(shape), dtype=np.uint8).reshape(shape)).save(file, kind)
    return file.getvalue()


def raw(*values):
    return struct.pack(f"<{len(values)}f", *values)


RAW = 'encoding: RAW dtype: "float32"'
# The rules of feature "a", its value, and the codes expected.
ONE_FEATURE = [
    ("", "any", ""),
    ("kind: FLOAT", 1, "wrong-kind"),
    ("kind: FLOAT", NO_INTS, "wrong-kind"),
    ("kind: FLOAT length: 2 min: 5", 1, "wrong-kind"),
    ("kind: FLOAT", KINDLESS, ""),
    ("length: 1", KINDLESS, "wrong-length"),
    ("length: 1 optional: true", NO_BYTES, "wrong-length"),
    ("length: 0", NO_FLOATS, ""),
    ("length: 2", ["a", "b", "c"], "wrong-length"),
    ("min_length: 2 max_length: 3", [1, 300], ""),
    ("min_length: 2", 1 << 60, "wrong-length"),
    ("max_length: 1 finite: true", [1.0, NAN], "non-finite wrong-length"),
    ("finite: true", [0.0] * 99 + [-INF], "non-finite"),
    ("finite: true", 3.4e38, ""),
    ("finite: true", "text", "wrong-kind"),
    ("min: 0 max: 1", NAN, "out-of-range"),
    ("min: 0 max: 1 finite: false", NAN, ""),
    ("min: 0 max: 1", INF, "out-of-range"),
    ("min: 0.1 max: 0.1", 0.1, ""),
    ("min: 0 max: 0.1", 0.10000001, "out-of-range"),
    ("max: 1e300", 3e38, ""),
    ("min: -1 max: 1", [-1, 1], ""),
    ("min: 0.5", 0, "out-of-range"),
    ("max: -0.5", 0, "out-of-range"),
    ("max: 9007199254740992", 9007199254740993, "out-of-range"),
    ("min: -1e30 max: 1e30", [-(2**63), 2**63 - 1], ""),
    (f"max: {2**53 + 3}", 2**53 + 3, ""),
    (f"max: {2**53 + 3}", 2**53 + 4, "out-of-range"),
    (f"max: {2**53 + 1}", 2**53 + 1, ""),
    (f"min: {2**60 + 1}", 2**60, "out-of-range"),
    (f"min: {-(2**60) - 1} max: {-(2**60) - 1}", -(2**60) - 1, ""),
    (f"min: {-(2**60) + 1}", -(2**60), "out-of-range"),
    (f"max: {2**63 - 2}", 2**63 - 1, "out-of-range"),
    (f"min: {2**63 - 1}", 2**63 - 1, ""),
    (f"min: {2**63}", 2**63 - 1, "out-of-range"),
    (f"max: {-(2**63) - 1}", -(2**63), "out-of-range"),
    (f"max # the last\n: # one\n {2**53 + 3}.5", 2**53 + 4, "out-of-range"),
    ("max: 1.700000000000000200e18", 1700000000000000201, "out-of-range"),
    (f"min: {float(2**60)!r}", 2**60, ""),  # As a double is written, and not 24 above it.
    (f"max: {2**60 + 1}", float(2**60), ""),
    (f'dtype: "uint64" min: 0 max: {2**64 - 2}', [0, 2**63, 2**64 - 2], ""),
    (f'dtype: "uint64" max: {2**64 - 2}', 2**64 - 1, "out-of-range"),
    ('dtype: "uint64" max: 5', 2**63, "out-of-range"),
    (f'dtype: "uint64" min: {2**63 + 1}', 2**63, "out-of-range"),
    (f'dtype: "uint64" allowed: "{2**64 - 1}"', 2**64 - 1, ""),
    ('dtype: "uint64"', 1.0, "wrong-kind"),
    (f'encoding: RAW dtype: "uint64" max: {2**64 - 2}', b"\xfe" + b"\xff" * 7, ""),
    (f'encoding: RAW dtype: "uint64" max: {2**64 - 2}', b"\xff" * 8, "out-of-range"),
    (f'encoding: RAW dtype: "int64" min: {2**60 + 1}', struct.pack("<q", 2**60), "out-of-range"),
    ('allowed: "a" allow_longer_than: 3', ["a", "long"], ""),
    ('allowed: "a" allow_longer_than: 3', ["long", "cut"], "not-allowed"),
    ("encoding: IMAGE channels: 3 shape: [4, 5, 3] max: 19", image("png", 4, 5), ""),
    ("encoding: IMAGE channels: 4", image("jpeg", 8, 8, 3), "undecodable"),
    ("min: 1e30", 2**63 - 1, "out-of-range"),
    ('allowed: ["dry", "wet"]', ["wet", "dry"], ""),
    ('allowed: ["dry", "wet"]', ["dry", "dry\n"], "not-allowed"),
    ('allowed: ["3", "-1"]', [3, -1], ""),
    ('kind: INT64 allowed: "3"', 4, "not-allowed"),
    ('allowed: "3"', 3.0, "wrong-kind"),
    ("encoding: IMAGE", [image("png", 4, 5), image("jpeg", 8, 8, 3)], ""),
    ("encoding: IMAGE", [image("png", 4, 5), image("jpeg", 8, 8, 3)[:-20]], "undecodable"),
    ("encoding: IMAGE", b"", "undecodable"),
    ("encoding: IMAGE", 1, "wrong-kind"),
    ("encoding: IMAGE shape: [-1, 5, 1] max: 19", image("png", 4, 5), ""),
    ("encoding: IMAGE shape: [5, 4, 1] max: 18", image("png", 4, 5), "out-of-range wrong-shape"),
    ('encoding: IMAGE dtype: "uint16"', image("png", 4, 5), "wrong-kind"),
    (f"{RAW} length: 1 finite: true min: 0.1 max: 0.3 shape: [-1, 2]", raw(0.1, 0.3), ""),
    (f"{RAW} finite: true max: 1", raw(NAN, 2), "non-finite out-of-range"),
    (f"{RAW} shape: [-1, 2]", raw(1, 2, 3), "wrong-shape"),
    (RAW, b"12345", "undecodable"),
    (
        'encoding: RAW dtype: "int64" max: 9007199254740992',
        struct.pack("<q", 2**53 + 1),
        "out-of-range",
    ),
    ("encoding: TENSOR_PROTO", b"\xff", "undecodable"),
]


@pytest.mark.parametrize("form", ["packed", "unpacked", "step"])
@pytest.mark.parametrize(("rules", "value", "codes"), ONE_FEATURE, ids=lambda x: ascii(x)[:40])
def test_rules_of_one_feature(tmp_path, rules, value, codes, form):
    if form == "step":
        record, field = example({}, {"a": [value, value]}), "feature_list"
    else:
        record, field = example({"a": value}, packed=form == "packed"), "feature"
    report = check(tmp_path, f'{field} {{ name: "a" {rules} }}', record)
    assert counts(report) == {(code, "a"): 1 for code in codes.split()}


SAME = (
    'feature { name: "x" kind: FLOAT } feature { name: "y" %s } same_length { feature: ["x", "y"] }'
)
SHAPED = 'feature { name: "a" shape_from: "s" %s } feature { name: "s" %s }'
NULL = 'feature { name: "a" no_kind_is_null: true }'
STEPS = 'feature_list { name: "s" %s }'
PARTNERS = """feature { name: "a" optional: true required_with: "b" }
              feature { name: "b" optional: true }"""
PNG = image("png", 4, 5)
SEVERAL = {
    "absent": ('feature { name: "a" }', {}, "missing-feature a"),
    "optional": ('feature { name: "a" optional: true }', {}, ""),
    "optional with no kind": (
        'feature { name: "a" optional: true length: 1 }',
        {"a": KINDLESS},
        "",
    ),
    "two shapes agree": (SHAPED % ("shape: [-1, 2]", ""), {"a": [0] * 4, "s": [2, 2]}, ""),
    "a size is no shape": (SHAPED % ("shape: [2, 2]", ""), {"a": [0] * 4, "s": [4]}, ""),
    "null": (NULL, {"a": KINDLESS}, "wrong-length a"),
    "empty is not null": (NULL, {"a": NO_INTS}, ""),
    "optional list": (STEPS % "optional: true length: 1", {}, ""),
    "a step of an optional list with no kind": (
        STEPS % "optional: true length: 1",
        example({}, {"s": [1, KINDLESS, 2]}),
        "wrong-length s",
    ),
    "a null step": (STEPS % "no_kind_is_null: true length: 1", example({}, {"s": [KINDLESS]}), ""),
    "steps": (STEPS % "steps: 2", example({}, {"s": [1, [2, 3]]}), ""),
    "few steps": (STEPS % "min_steps: 1", example({}, {"s": []}), "wrong-length s"),
    "many steps": (STEPS % "max_steps: 1", example({}, {"s": [1, 2]}), "wrong-length s"),
    "neither partner": (PARTNERS, {"b": KINDLESS}, ""),
    "only the one that is needed": (PARTNERS, {"a": 1}, ""),
    "a partner alone": (PARTNERS, {"b": NO_INTS}, "missing-feature a"),
    "a partner beside no kind": (PARTNERS, {"a": KINDLESS, "b": 1}, "missing-feature a"),
    "unexpected": ("", {"a": KINDLESS}, "unexpected-feature a"),
    "allowed to be unexpected": ("allow_unexpected: true", {"a": 1}, ""),
    "unexpected list": ("", example({}, {"s": []}), "unexpected-feature s"),
    "list for a feature": (
        'feature { name: "a" }',
        example({}, {"a": [1]}),
        "missing-feature a; unexpected-feature a",
    ),
    "steps of two kinds": (
        "allow_unexpected: true",
        example({}, {"s": [1, KINDLESS, 1.0]}),
        "wrong-kind s",
    ),
    "an unlisted id is expected": ('id: "k"', {"k": 1}, ""),
    "an unlisted id is required": ('id: "k"', {}, "missing-feature k"),
    "an optional id is required": (
        'id: "k" feature { name: "k" optional: true }',
        {},
        "missing-feature k",
    ),
    "an id without a value": ('id: "k"', {"k": NO_BYTES}, "missing-feature k"),
    "an id too short": (
        'id: "k" feature { name: "k" length: 1 }',
        {"k": KINDLESS},
        "wrong-length k",
    ),
    "same length": (SAME % "", {"x": [1.0, 2.0], "y": ["a", "b"]}, ""),
    "other length": (SAME % "", {"x": [1.0, 2.0], "y": KINDLESS}, "length-mismatch x,y"),
    "optional partner": (SAME % "optional: true", {"x": 1.0, "y": KINDLESS}, ""),
    "partner of the wrong kind": (SAME % "", {"x": [1, 2], "y": 1}, "wrong-kind x"),
    "steps against values": (
        'feature { name: "x" } feature_list { name: "y" } same_length { feature: ["x", "y"] }',
        example({"x": [1, 2]}, {"y": [[1, 2]]}),
        "length-mismatch x,y",
    ),
    "image shape": (SHAPED % ("encoding: IMAGE", ""), {"a": PNG, "s": [4, 5, 1]}, ""),
    "swapped shape": (
        SHAPED % ("encoding: IMAGE", ""),
        {"a": PNG, "s": [5, 4, 1]},
        "wrong-shape a",
    ),
    "negative shape": (SHAPED % (RAW, ""), {"a": raw(1, 2), "s": [-1, 2]}, "wrong-shape a"),
    "raw shape": (SHAPED % (RAW, ""), {"a": raw(1, 2), "s": [1, 3]}, "wrong-shape a"),
    "flat shape": (SHAPED % ("", ""), {"a": [1.0] * 6, "s": [2, 3]}, ""),
    "wrong flat shape": (SHAPED % ("", ""), {"a": [1.0] * 6, "s": [2**62, 4]}, "wrong-shape a"),
    "missing shape": (SHAPED % (RAW, ""), {"a": raw(1)}, "missing-feature s"),
    "optional shape": (SHAPED % (RAW, "optional: true"), {"a": raw(1)}, "wrong-shape a"),
    "kindless shape": (SHAPED % (RAW, ""), {"a": raw(1), "s": KINDLESS}, "wrong-shape a"),
    "float shape": (SHAPED % (RAW, ""), {"a": raw(1), "s": 1.0}, "wrong-kind s"),
}


@pytest.mark.parametrize(("contract", "record", "expected"), SEVERAL.values(), ids=list(SEVERAL))
def test_rules_about_several_features(tmp_path, contract, record, expected):
    found = counts(check(tmp_path, contract, record))
    assert found == {tuple(item.split()): 1 for item in expected.split(";") if item}


def test_tensors_that_tensorflow_serializes(tmp_path):
    tf = pytest.importorskip("tensorflow")
    contract = SHAPED % ('encoding: TENSOR_PROTO dtype: "float32" finite: true', "")
    tensors = [[[1.0, 2.0]], [[1.0], [2.0]], [[1.0, NAN]], [[1, 2]]]
    records = [{"a": tf.io.serialize_tensor(tensor).numpy(), "s": [1, 2]} for tensor in tensors]
    found = {
        f.code: [s.record for s in f.samples] for f in check(tmp_path, contract, *records).findings
    }
    assert found == {"wrong-shape": [1], "non-finite": [2], "undecodable": [3]}


def test_counts_are_exact_and_samples_are_the_first_ten(tmp_path):
    bad = [{"k": f"r{n}", "a": [NAN, NAN] if n % 2 else [1.0]} for n in range(14)]
    shards = {"val/b.tfrecord.gz": bad, "train/b.tfrecord": bad, "train/a.tfrecord": bad[:2]}
    data = dataset(tmp_path, shards, 'feature { name: "k" } feature { name: "a" finite: true }')
    report = recordgate.validate(data, jobs=1)
    [finding] = report.findings
    assert finding.count == 15
    assert [(s.file, s.record) for s in finding.samples] == [
        ("train/a.tfrecord", 1),
        *(("train/b.tfrecord", n) for n in range(1, 14, 2)),
        *(("val/b.tfrecord.gz", n) for n in (1, 3)),
    ]
    assert recordgate.validate(data, jobs=3).to_json() == report.to_json()


def test_keys_only_checks_nothing_but_integrity_and_keys(tmp_path):
    contract = 'id: "a" required_split: "x" feature { name: "a" kind: FLOAT } feature { name: "b" }'
    report = check(tmp_path, contract, {"a": 1}, {"a": 1, "b": 1}, keys_only=True)
    assert counts(report) == {("missing-feature", "b"): 1}
    (tmp_path / "contract.pbtxt").unlink()
    dataset(tmp_path, {"records.1": [{}, {"a": NAN}]})
    (tmp_path / "label_map.pbtxt").write_text('item { id: 1 name: "cat" }')
    report = recordgate.validate(tmp_path, keys_only=True)
    assert (report.findings, report.notes) == ([], ("Only integrity was checked.",))


def test_messages_tell_absent_kindless_and_empty_apart_and_show_stray_characters(tmp_path):
    contract = 'id: "k" feature { name: "a" length: 1 allowed: "dry" }'
    records = [{}, {"a": KINDLESS}, {"a": NO_BYTES}, {"a": "dry\n"}]
    text = str(
        check(
            tmp_path,
            contract,
            *({"k": b"\xff\x1b" + bytes([65 + n])} | r for n, r in enumerate(records)),
        )
    )
    for phrase in ("is absent", "no kind set", "an empty list", r'"dry\n"', r"id \xff\x1bD"):
        assert phrase in text


@pytest.mark.parametrize(
    ("found", "suggested"), [("HeroVelocity", True), ("hero_velocty", True), ("zrn", False)]
)
def test_a_near_match_suggests_the_rename(tmp_path, found, suggested):
    report = check(tmp_path, 'feature { name: "hero_velocity" }', {found: 1})
    assert [f'renamed to "{found}"' in finding.hint for finding in report.findings] == [
        suggested
    ] * 2


def test_under_allow_unexpected_a_near_match_is_still_suggested(tmp_path):
    contract = 'allow_unexpected: true feature { name: "speed" }'
    shards = {"a.tfrecord": [{"speed": 1, "z": 1}], "b.tfrecord": [{"speeds": 1, "z": 1}]}
    [finding] = recordgate.validate(dataset(tmp_path / "renamed", shards, contract)).findings
    assert (finding.code, 'renamed to "speeds"' in finding.hint) == ("missing-feature", True)
    beside = {"speed": 1, "speed2": 1}, {"speed2": 1}
    [finding] = check(tmp_path / "beside", contract, *beside).findings
    assert "renamed" not in finding.hint


def test_under_allow_unexpected_a_misspelled_optional_feature_is_not_checked(tmp_path):
    contract = 'allow_unexpected: true feature { name: "sped" optional: true max: 5 }'
    [finding] = check(tmp_path, contract, {"speed": 9}).findings
    assert (finding.code, finding.feature) == ("not-checked", "sped")
    assert '"speed"' in finding.samples[0].detail
    assert not check(tmp_path, contract, {"other": 9}).findings
    assert not check(tmp_path, contract, {"speed": 9}, {"sped": 1}).findings


DETAILS = [
    (f"{RAW} shape: [2, 4]", raw(*range(7)), "expected [2, 4] (8 elements), found 7 elements"),
    (f"{RAW} shape: [-1, 4]", raw(1), "[-1, 4] (a multiple of 4 elements), found 1 element"),
    (f'{RAW} shape_from: "s"', raw(1, 2), "s says [3, 5] (15 elements), found 2 elements"),
    (f'{RAW} shape: [5, 3] shape_from: "s"', raw(*range(15)), "expected [5, 3], and s says [3, 5]"),
    (f'{RAW} shape: [-1] shape_from: "s"', raw(*range(15)), "and s says [3, 5]"),
    ('shape: [-1, 3] shape_from: "s"', [0] * 15, "and s says [3, 5]"),
    ('shape_from: "s"', [1, 2], "s says [3,5] (15 values), found 2 values"),
    (f"max: {2**53 + 1}", 2**53 + 2, f"is {2**53 + 2}, above the max of {2**53 + 1}"),
    ('dtype: "uint64" max: 9', 2**63 + 1, f"is {2**63 + 1}, above the max of 9"),
    ("no_kind_is_null: true", KINDLESS, "even an empty one, found none: the feature is present"),
]


@pytest.mark.parametrize(("rules", "value", "detail"), DETAILS, ids=lambda x: ascii(x)[:30])
def test_a_detail_gives_both_numbers_exactly(tmp_path, rules, value, detail):
    contract = f'feature {{ name: "a" {rules} }} feature {{ name: "s" }}'
    [finding] = check(tmp_path, contract, {"a": value, "s": [3, 5]}).findings
    assert detail in finding.samples[0].detail


def test_the_hint_for_a_missing_partner_names_the_other(tmp_path):
    [finding] = check(tmp_path, PARTNERS, {"b": 1}).findings
    assert finding.hint == "Write the feature wherever there is b."


def test_past_the_limit_of_distinct_findings_it_refuses(tmp_path):
    records = [{f"{n}/{i}": KINDLESS for i in range(1000)} for n in range(101)]
    with pytest.raises(recordgate.RecordgateError, match="100,000 distinct findings"):
        check(tmp_path, "", *records)
