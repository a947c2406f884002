"""What a check may say. A bad one is refused with its file, line and cause."""

import json

import pytest

from recordgate import RecordgateError, load_contract
from recordgate.contract.expand import to_message
from recordgate.contract.text import to_text
from tests.support.records import save

FEATURES = """feature { name: "n" kind: INT64 } feature { name: "s" kind: BYTES }
feature { name: "box/x" kind: FLOAT } feature { name: "c" encoding: RAW dtype: "complex64" }
"""


def load(tmp_path, text, options=None):
    return load_contract(save(tmp_path / "c.pbtxt", text), options)


@pytest.mark.parametrize(
    ("expr", "cause"),
    [
        ("", "it is empty"),
        ("n >", "ends too early"),
        ("n n", 'not valid from "n"'),
        ("(n > 0", "brackets do not match"),
        ("n = 1", "write =="),
        ("n > 0 && n < 9", "write `and`"),
        ("n > 0  # or n < 0", '"#" cannot stand'),
        ("`box/x > 0", "quote is not closed"),
        ("box/x > 0", "write the name box/x in backticks"),
        ("'box/x' > 0", "compares text with numbers"),
        ("'box/x' < 'box/y'", "backticks, not quotes"),
        ("len('s') > 0", "backticks, not quotes"),
        ("other > 0", 'names "other", which the contract does not list'),
        ("len(other) > 0", 'names "other", which the contract does not list'),
        ("__import__('os')", "is not one of the functions"),
        ("n.real > 0", "no attributes"),
        ("[v for v in n]", "no loops"),
        ("1 if n else 0", "no `if`"),
        ("n is None", "no `is`"),
        ("min(n, 1) > 0", "takes one argument, not 2"),
        ("len(*n)", "not something that a check can say"),
        ("n, n", "not something that a check can say"),
        ("0 in n", "takes a list in brackets"),
        ("n in [1, 'a']", "only numbers, or only quoted text"),
        ("{1: 2, 1.0: 3}[n]", "each only once"),
        ("n[:, 1] > 0", "one dimension"),
        ("n[::0]", "step cannot be 0"),
        ("n[n > 0] < 9", "a condition is not a position"),
        ("n < inf", "inf is not a value here"),
        ("n[0.5]", "must be an integer"),
        ("n > 18446744073709551616", "does not fit in 64 bits"),
        ("n > 1j", "is not a number"),
        ("n > 010", "not a valid number"),
        ("s + 1 > 0", "needs numbers"),
        ("s == 1", "compares text with numbers"),
        ("height(n) > 0", "needs text or bytes"),
        ("c != 0", "complex numbers"),
        ("format(s) != 'JPG'", 'never "JPG"'),
        ("kind(s) in ['bytes']", 'never "bytes"'),
        ("present(n[0])", "takes the name of a feature"),
        ("matches(s, s)", "regular expression in quotes"),
        (r"matches(s, r'(a)\1')", "not an RE2 pattern"),
        ("matches(s, 'a)(b')", "not an RE2 pattern"),
        pytest.param("(" * 300 + "n" + ")" * 300, "nested more than 100", id="brackets"),
        pytest.param("-" * 900 + "n", "nested more than 100", id="signs"),
        pytest.param(" or ".join(["n"] * 1002), "more than 1,000 operators", id="operators"),
        pytest.param("n" * 1_000_001, "1,000,000 characters", id="length"),
        pytest.param(f"n == {[0] * 101}", "more than 100 items", id="list"),
    ],
)
def test_a_bad_expression_is_refused(tmp_path, expr, cause):
    with pytest.raises(RecordgateError) as refusal:
        load(tmp_path, f'{FEATURES}check {{ name: "mine" expr: {json.dumps(expr)} }}')
    assert 'c.pbtxt:3: check "mine": ' in str(refusal.value) and cause in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('check { expr: "n" }', "needs a name"),
        ('check { name: "a" }', "needs an expr"),
        ('check { name: "a" expr: "n" where: "n >" }', "ends too early"),
        ('check { name: "a" expr: "n" each: "*" }', "must use `it`"),
        ('check { name: "a" expr: "n" each_except: "*" }', "needs each"),
        ('check { name: "a" expr: "n" } check { name: "a" expr: "s" }', "two checks have"),
        ("budget { max_count: 1 }", "needs codes"),
        ('budget { codes: "out_of_range" }', "not a finding code"),
        ('budget { codes: "corrupt-data" }', "cannot read past"),
        ('budget { codes: "empty-split" max_count: 1 }', "cannot read past"),
        ('budget { codes: "not-checked" }', "only a warning"),
        ('budget { codes: "split-leak" max_fraction: 0.1 }', "takes only max_count"),
        ('budget { codes: "non-finite" max_fraction: 5 }', "from 0 to 1"),
        ('budget { codes: "non-finite" max_fraction: nan }', "from 0 to 1"),
        ('size { split: "train" }', "needs min_records or max_records"),
        ("size { min_records: 2 } size { max_records: 1 }", "above max_records"),
        ("size { min_records: 2 } size { min_records: 1 }", "this bound already"),
        ('feature { name: "p" min_presence: 0.5 }', "needs optional"),
        ('feature { name: "p" optional: true min_presence: 90 }', "from 0 to 1"),
        ('feature { name: "p" shape: [-1, 7] length: 8 }', "this shape and this length"),
        ('feature { name: "p" encoding: WAV allowed: "0" }', "these are floats"),
        ('feature { name: "p" encoding: PNG allowed: "void" }', "not an integer"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(tmp_path, text, cause):
    with pytest.raises(RecordgateError, match=f"c.pbtxt:3: .*{cause}"):
        load(tmp_path, FEATURES + text)


def test_with_allow_unexpected_a_name_is_required_if_its_values_are_read(tmp_path):
    text = 'allow_unexpected: true check { name: "a" expr: "a > len(b)" where: "present(c) and d" }'
    assert load(tmp_path, text).keys == {"a", "d"}


def test_checks_expand_in_a_block_and_print_as_they_were_written(tmp_path):
    text = """allow_unexpected: true block { for_each { name: "n" option: "frames" }
      check { name: "f{n}" expr: "matches(`f{n}/s`, 'a{2}') and x in {1}" } }"""
    contract = load(tmp_path, text, {"frames": 2})
    printed = to_text(to_message(contract))
    assert """check { name: "f1" expr: "matches(`f1/s`, 'a{2}') and x in {1}" }""" in printed
    assert load(tmp_path, printed) == contract
    with pytest.raises(RecordgateError, match="limit of 10,000 checks"):
        load(tmp_path, text, {"frames": 10_001})
