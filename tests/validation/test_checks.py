"""Which records a check sees, and what its finding says. tests/expressions has the arithmetic."""

import json
import math

import numpy as np
import pytest

import recordgate
from recordgate.codecs import images
from tests.support import cli
from tests.support.media import blank, encode, photo
from tests.support.records import KINDLESS, NO_INTS, dataset, example, failing

FAILED = "check-failed", "c"


@pytest.fixture
def validate(tmp_path):
    def run(expr, *records, rules="", more=""):
        text = (
            f'allow_unexpected: true {rules} check {{ name: "c" expr: {json.dumps(expr)} {more}}}'
        )
        return recordgate.validate(dataset(tmp_path, {"a.tfrecord": records}, text))

    return run


@pytest.mark.parametrize(
    ("expr", "record", "detail"),
    [
        ("a < b", {"a": [1, 5, 9], "b": [2, 4, 3]}, "at position 1, a is 5, b is 4"),
        ("a < b", {"a": [1, 2, 3], "b": [2, 4]}, "a has 3 values and b has 2"),
        ("a < b", {"a": [1, 2], "b": 4}, "b has 1; a feature with `length: 1` pairs with any"),
        ("diff(a) > 0", {"a": [1, 2, 2]}, "at position 1, diff(a) is 0"),
        ("a[-1] == 1 and not any(a[:-1])", {"a": [0, 1, 1]}, "at position 1, a[:-1] is 1"),
        ("all(`a/b` <= 0.1)", {"a/b": [0.1, 0.2]}, "at position 1, a/b is 0.2"),
        ("a[3] > 0", {"a": 1}, "a[3] is unknown: the list has no such position"),
        ("a * a > 0", {"a": 2**32}, "a * a is unknown: it is not an integer that fits in 64 bits"),
        ("min(a) > 0", {"a": NO_INTS}, "min(a) is unknown: the list is empty"),
        ("{1: 'x'}[a] == b", {"a": 2, "b": "x"}, "a is 2, the table's entry is unknown"),
        ("a > 0", {"a": "7"}, "a > 0 is unknown: it compares text with numbers"),
        ("a == a", {"a": math.nan}, "a is NaN"),
        ("matches(a, '[0-9]+')", {"a": "12\n"}, r'a is "12\n"'),
        ("height(a) > 0", {"a": "BMW 3"}, "it has no image's header"),
        ("decodes(a)", {"a": photo(0)[:-20]}, "decodes(a) is false: JPEG is cut short"),
        ("False", {}, "False does not hold"),
    ],
)
def test_the_detail_gives_the_first_position_and_the_values(validate, expr, record, detail):
    [finding] = validate(expr, record).findings
    assert detail in finding.samples[0].detail


def test_a_record_is_skipped_if_a_feature_is_absent_or_breaks_its_own_rule(validate):
    records = {"x": -1}, {}, {"x": KINDLESS}, {"x": -9}, {"x": -1.0}, {"x": 1}
    report = validate(
        "x > 0", *records, rules='feature { name: "x" kind: INT64 min: -5 optional: true }'
    )
    assert failing(report) == {FAILED: [0], ("out-of-range", "x"): [3], ("wrong-kind", "x"): [4]}


def test_len_and_present_skip_nothing(validate):
    assert failing(validate("len(x) > 0", {"x": 1}, {}, example({}, {"x": [1]}))) == {FAILED: [1]}
    assert failing(validate("present(x)", {"x": NO_INTS}, {}, {"x": KINDLESS})) == {FAILED: [1, 2]}


def test_a_feature_may_change_kind_from_record_to_record(validate):
    records = {"x": 1}, {"x": -1.0}, {"x": "a"}, {"x": 2.0}, {"x": -1}, {"x": KINDLESS}
    assert failing(validate("kind(x) == 'BYTES' or x > 0", *records)) == {FAILED: [1, 4]}


def test_each_runs_for_listed_and_unlisted_features(validate):
    records = {"f/a": 1, "f/b": 0, "g": 0}, example({"f/a": 0, "f/skip": 0}, {"f/list": [1, 0]})
    more = 'each: "f/*" each_except: "*skip" hint: "Mine."'
    report = validate("it > 0", *records, rules='feature { name: "f/a" }', more=more)
    assert failing(report) == {
        ("check-failed", "c(f/a)"): [1],
        ("check-failed", "c(f/b)"): [0],
        ("check-failed", "c(f/list)"): [1],
    }
    assert {finding.hint for finding in report.findings} == {"Mine."}


@pytest.mark.parametrize("more", ['where: "x > 5"', 'each: "y*" where: "it"'])
def test_a_check_that_no_record_reaches_is_not_checked(validate, more):
    report = validate("x > 0", {"x": 0}, more=more)
    assert report.passed and list(failing(report)) == [("not-checked", "c")]
    assert not validate("x > 0", {"x": 0}, more=more, rules='silent_if_unused: "c"').findings


def test_a_slip_in_a_name_that_is_only_counted_is_not_checked(validate):
    report = validate("len(`box/xmn`) + len(debug) < 2", {"box/xmin": [1, 2]})
    assert list(failing(report)) == [("not-checked", "box/xmn")]


def test_a_budget_goes_by_the_name_of_a_check_with_each_and_a_slip_is_not_checked(validate):
    budget = 'budget { codes: "check-failed" features: ["c", "see"] }'
    report = validate("it > 0", {"x": 0}, rules=budget, more='each: "x"')
    assert report.passed and list(failing(report)) == [
        ("check-failed", "c(x)"),
        ("not-checked", "see"),
    ]


def test_an_encoded_tensor_stands_for_its_elements(validate):
    rules = 'feature { name: "t" encoding: RAW dtype: "uint64" }'
    values = [1, 2**64 - 1], [2**64 - 1, 2**64 - 2], [3]
    records = [{"t": np.array(v, "<u8").tobytes()} for v in values] + [{"t": b"odd"}]
    report = validate("len(t) == 2 and t[0] < t[1]", *records, rules=rules)
    assert failing(report) == {FAILED: [1, 2], ("undecodable", "t"): [3]}


def test_serialized_tensors_of_any_type(validate):
    tf = pytest.importorskip("tensorflow")
    tensors = [[1, 2], [3, -4]], [0.5, -1.0], [True], tf.constant([2], tf.uint8), ["a"]
    records = [{"t": tf.io.serialize_tensor(tensor).numpy()} for tensor in tensors]
    report = validate("t > 0", *records, rules='feature { name: "t" encoding: TENSOR_PROTO }')
    assert failing(report) == {FAILED: [0, 1, 4]}


def test_matches_reads_utf8_in_linear_time(validate):
    records = {"s": "é"}, {"s": b"\xff"}, {"s": "a" * 100_000 + "!"}
    assert failing(validate(r"matches(s, '.|(a+)+\d')", *records)) == {FAILED: [1, 2]}


@pytest.mark.parametrize(
    ("expr", "value"),
    [
        ("height(i) == 8 and width(i) == 12 and channels(i) == 3", photo(0)[:-20]),
        ("format(i) == 'jpeg' and not decodes(i)", photo(0)[:-20]),
        ("format(i) == '' and not decodes(i)", b"BMW and GIF89a"),
        ("orientation(i) == 6", photo(0, orientation=6)),
        ("orientation(i) == 3 and format(i) == 'png'", photo(0, kind="png", orientation=3)),
        ("orientation(i) == 1", photo(0, kind="bmp")),
        ("spread(i) == 0", blank(kind="png")),
        ("spread(i) == 7", encode([[[0, 9, 50], [2, 9, 57]]])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_check_can_ask_of_an_image(validate, expr, value):
    assert not validate(expr, {"i": value}).findings
    assert not validate(f"not ({expr})", {"i": value}).passed


@pytest.mark.parametrize(
    ("expr", "rules", "decodings"),
    [
        ("height(i) + orientation(i) > 0", "", 0),
        ("decodes(i) and spread(i) > 0", "", 3),
        ("decodes(i) and spread(i) > 0", 'feature { name: "i" encoding: JPEG channels: 1 }', 3),
    ],
)
def test_an_image_is_decoded_at_most_once(validate, monkeypatch, expr, rules, decodings):
    calls, decode = [], images._DECODERS["JPEG"]
    monkeypatch.setitem(images._DECODERS, "JPEG", lambda *args: calls.append(0) or decode(*args))
    assert validate(expr, *({"i": photo(n)} for n in range(3)), rules=rules).passed
    assert len(calls) == decodings


def test_many_small_records_over_several_batches_keep_their_places(tmp_path):
    records = [example({"k": n, "x": int(n % 70_001 != 7), "pad": "." * 9}) for n in range(150_000)]
    text = 'allow_unexpected: true id: "k" check { name: "c" expr: "x > 0" }'
    data = dataset(tmp_path, {"a.tfrecord": records}, text)
    [finding] = recordgate.validate(data).findings
    assert [(s.record, s.id) for s in finding.samples] == [
        (n, str(n)) for n in (7, 70_008, 140_009)
    ]


def test_a_bad_expression_is_refused_before_any_data_is_read(tmp_path):
    data = dataset(tmp_path, {}, 'check { name: "c" expr: "x >" }')
    assert 'contract.pbtxt:1: check "c": it ends too early' in cli.refusal("validate", data)
