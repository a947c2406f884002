"""Faults from public bug reports, in data that is well-formed."""

import pytest

import recordgate
from tests.support import cli
from tests.support.places import case
from tests.support.records import failing, save

DETECTION = 'include: "preset:detection"'
OPEN = "allow_unexpected: true "
FAILED = "check-failed"
# fmt: off
BY_CONTRACT = [
    ("01-swapped-corners", DETECTION, FAILED, False),
    ("02-png-called-jpeg", DETECTION, FAILED, True),
    ("02-png-called-jpeg", OPEN + 'feature { name: "image/encoded" encoding: JPEG }',
     "undecodable", False),
    ("03-label-map", DETECTION, "out-of-range", False),
    ("04-list-lengths", DETECTION, FAILED, False),
    ("05-stated-size", DETECTION, FAILED, False),
    ("06-exif-rotation", DETECTION, FAILED, True),
    ("07-number-as-text",
     OPEN + """check { name: "id" expr: "matches(`image/source_id`, '[0-9]+')" }""", FAILED, False),
    ("08-record-in-two-splits", DETECTION, "split-leak", False),
    ("08-record-in-two-splits", OPEN + "unique_records: true", "leaked-record", False),
    ("09-cut-jpeg", DETECTION, "undecodable", False),
    ("10-mask-value",
     OPEN + 'feature { name: "mask" encoding: PNG allowed: ["0", "1", "255"] }',
     "not-allowed", False),
    ("13-float-wav", OPEN + 'feature { name: "audio" encoding: WAV }', "undecodable", False),
]
# fmt: on


@pytest.mark.parametrize(("name", "text", "code", "passes"), BY_CONTRACT)
def test_a_contract_finds_it(tmp_path, name, text, code, passes):
    report = recordgate.validate(case(f"meaning/{name}"), save(tmp_path / "c", text))
    assert report.passed == passes and "record 12" in str(report)
    assert {(finding.code, finding.count) for finding in report.findings} == {(code, 1)}


def test_a_schema_finds_it(tmp_path):
    data = case("meaning/03-label-map")
    assert [*failing(recordgate.validate(data, schema=data / "label_map.pbtxt")).values()] == [[12]]
    schema = save(tmp_path / "s", 'feature { name: "image/source_id" type: BYTES int_domain {} }')
    report = recordgate.validate(
        case("meaning/07-number-as-text"), save(tmp_path / "c", OPEN), schema=schema
    )
    assert failing(report) == {(FAILED, "int_domain(image/source_id)"): [12]}


def test_episodes_that_never_end():
    found = failing(recordgate.validate(case("meaning/12-episodes-never-end"), "preset:rlds"))
    blank = FAILED, "not-blank(steps/observation/wrist)"
    assert found[FAILED, "last-step"] == found[blank] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("number", [1, 2, 4, 5, 8, 9, 11, 12, 13, 14])
def test_infer_names_the_record_first(tmp_path, number):
    [data] = case("meaning").glob(f"{number:02}-*")
    result = cli.run("infer", data, "-o", contract := tmp_path / "c")
    assert ("record 0" if number == 12 else "record 12") in result.stderr.splitlines()[2]
    report = recordgate.validate(data, contract)
    is_broken = number in (8, 12)  # Over 5% of a split has the fault.
    assert result.returncode == is_broken and report.passed != is_broken and report.findings


@pytest.mark.parametrize(
    ("number", "code", "passes"),
    [
        *((number, FAILED, False) for number in (1, 4, 5, 12)),
        *((number, FAILED, True) for number in (2, 6)),
        (3, "not-allowed", False),
        (8, "split-leak", False),
        (9, "undecodable", False),
        (13, "undecodable", False),
        (14, "wrong-kind", False),
    ],
)
def test_the_defaults_find_it(number, code, passes):
    [data] = case("meaning").glob(f"{number:02}-*")
    report = recordgate.validate(data)
    assert report.passed == passes and code in {finding.code for finding in report.findings}
    assert ("record 0" if number == 12 else "record 12") in str(report)
