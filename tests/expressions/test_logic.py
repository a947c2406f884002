"""`and`, `or` and `not` where a list is empty, or a feature is absent or has an odd length."""

import struct

import pytest

import recordgate
from recordgate import _native
from recordgate.expressions.columns import take_columns
from recordgate.expressions.evaluate import grade
from recordgate.expressions.features import Features
from recordgate.expressions.grades import EMPTY, FALSE, SKIPPED, TRUE, UNKNOWN
from recordgate.expressions.images import Images
from recordgate.expressions.parsing import parse
from tests.support.records import NO_FLOATS, NO_INTS, dataset, example, failing, save

FEATURES = """
feature { name: "w" length: 1 }
feature { name: "area" }
feature { name: "xs" }
feature { name: "tip" length: 1 optional: true }
feature { name: "tips" optional: true }
"""
RECORD = {"w": -5, "area": NO_FLOATS, "xs": [1, -1]}


@pytest.mark.parametrize(
    ("expr", "outcome"),
    [
        ("w > 0 and area > 0", "w is -5"),
        ("not (area <= 0 or w <= 0)", "w is -5"),
        ("0 < w < area", "w is -5"),
        ("all(area > 0 and w > 0)", "w is -5"),
        ("not any(area <= 0 or w <= 0)", "w is -5"),
        ("(area > 0 and w > 0) or w > 9", "w is -5"),
        ("xs[7] > 0 and area > 0", "xs[7] is unknown: the list has no such position"),
        ("w < 0 and area > 0", "holds"),
        ("w > 0 or area > 0", "holds"),
        ("not (w < 0 and area > 0)", "holds"),
        ("sum(w < 0 or area > 0) == 0", "holds"),
        ("w > 0 and tip >= 0", "w is -5"),
        ("tip > w > 0", "w is -5"),
        ("tips > 0 and xs > 0", "at position 1, xs is -1"),
        ("tip > 0 and xs[7] > 0", "xs[7] is unknown: the list has no such position"),
        ("present(tip) and tip > 0", "present(tip) is false"),
        ("w < 0 or tip > 0", "holds"),
        ("w > 0 or tip > 0", "skipped"),
        ("w < 0 and tip > 0", "skipped"),
        ("xs < tips", "skipped"),
        ("any(tips > 0)", "skipped"),
        ("xs[7] > 0 or tip > 0", "skipped"),
    ],
)
def test_an_empty_list_or_an_absent_feature_excuses_nothing_else(tmp_path, expr, outcome):
    contract = f'{FEATURES} check {{ name: "c" expr: "{expr}" }}'
    report = recordgate.validate(dataset(tmp_path, {"records.0": [RECORD]}, contract))
    found = {f.code: f.samples[0].detail for f in report.findings if f.feature == "c"}
    assert found.get("check-failed", "skipped" if "not-checked" in found else "holds") == outcome


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        ("n < 5", [TRUE, FALSE, EMPTY, TRUE]),
        ("n[0] == 1", [TRUE, TRUE, UNKNOWN, FALSE]),
        ("raw < 5", [TRUE, FALSE, SKIPPED, EMPTY]),
        ("len(raw) == 2", [TRUE, FALSE, SKIPPED, FALSE]),
    ],
)
def test_values_of_another_length_or_shape_are_read_as_they_are(tmp_path, expr, expected):
    rules = """feature { name: "n" length: 1 }
        feature { name: "raw" length: 1 encoding: RAW dtype: "int32" shape: [2] }"""
    records = [
        {"n": 1, "raw": struct.pack("<2i", 1, 2)},
        {"n": [1, 9], "raw": struct.pack("<3i", 1, 2, 9)},
        {"n": NO_INTS, "raw": b"odd"},
        {"n": 2, "raw": b""},
    ]
    scan = _native.Scan()
    gatherer = _native.ColumnGatherer(scan, lambda *_: True)
    scan.feed(_native.Batch("example", [(example(r), 0, 0) for r in records]), [gatherer])
    contract = recordgate.load_contract(save(tmp_path / "contract.pbtxt", rules))
    features = Features(take_columns(gatherer), contract, {}, 100)
    grades = grade(parse(expr), features.every_row, features.__getitem__, Images(100))
    assert grades.tolist() == expected


def test_checks_that_share_part_of_a_condition_each_keep_their_own_records(tmp_path):
    wheres = ["n in [1, 2]", "n not in [1, 2]", "n in [1, 2] and n > 1", "n > 1 and n not in [2]"]
    text = "".join(
        f'check {{ name: "c{at}" where: "{where}" expr: "n < 0" }}'
        for at, where in enumerate(wheres)
    )
    text += 'check { name: "e" each: "[nm]" where: "it == 3" expr: "it < 0" }'
    records = [{"n": n, "m": 3 - n} for n in range(4)]
    folder = dataset(tmp_path, {"a.tfrecord": records}, f"allow_unexpected: true {text}")
    found = [*failing(recordgate.validate(folder)).values()]
    assert sorted(found) == sorted([[1, 2], [0, 3], [2], [3], [3], [0]])
