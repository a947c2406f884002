from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from recordgate.report.junit import to_junit
from recordgate.report.model import Report
from recordgate.report.values import Change, Finding, Sample

PLACE = Sample("train/records.00001", 17, 14221, "run7-0042", "expected 3 values, found 2")
ERROR = Finding("wrong-length", "error", "speed", 3, (PLACE,), "Write three.")
WARNING = Finding("empty-file", "warning", None, 1, (Sample("records.00002"),))


def suite_of(report):
    """The test suite, whose totals must agree with its cases."""
    text = to_junit(report)
    assert text.startswith("<")
    assert b"recordgate" in text.encode()[:1000]
    root = ElementTree.fromstring(text.encode())
    (suite,) = root
    for element in root, suite:
        assert int(element.get("tests")) == len(suite.findall("testcase"))
        assert int(element.get("failures")) == len(suite.findall("testcase/failure"))
    assert int(suite.get("skipped")) == len(suite.findall("testcase/skipped"))
    return suite


def outcomes(report):
    cases = suite_of(report).findall("testcase")
    return {case.get("name"): case[0].tag if len(case) else "passed" for case in cases}


CASES = {
    "clean": ([], {"no errors": "passed"}),
    "warning": ([WARNING], {"no errors": "passed", "empty-file": "skipped"}),
    "error": ([ERROR, WARNING], {"wrong-length speed": "failure", "empty-file": "skipped"}),
}


@pytest.mark.parametrize(("findings", "expected"), CASES.values(), ids=list(CASES))
def test_only_errors_fail(findings, expected):
    assert outcomes(Report(findings, 600)) == expected


def test_a_failure_says_where_how_much_and_what_to_do():
    change = Change(200, 5, 0.3, 3.0, Sample("b", 2, detail="element 4"))
    finding = Finding("values-differ", "error", "speed", 2, (PLACE,), "Look.", change)
    suite = suite_of(
        Report([finding], 9, notes=("a note",), pair="id", control_records=9, candidate_records=9)
    )
    assert suite.find("testcase").get("classname") == "recordgate.diff"
    assert suite.find("testcase/failure").text.splitlines() == [
        "values-differ speed: 2 pairs",
        "2.5% of elements (5 of 200), largest error 0.3 (relative 3)",
        "worst: b, record 2: element 4",
        "train/records.00001, record 17, byte 14,221, id run7-0042: expected 3 values, found 2",
        "more: `recordgate diff --failures FILE` lists every record of each finding.",
        "hint: Look.",
    ]
    assert suite.find("system-out").text.splitlines() == [
        "FAIL: 9 pairs by id, of 9 control and 9 candidate records",
        "note: a note",
    ]


@given(st.text(st.characters(exclude_categories=())))
@example("\x00\x1b\ud800\ufffe\uffff")
@example(']]></failure><testcase name="é"/>&amp;')
def test_any_text_leaves_the_xml_well_formed(text):
    samples = (Sample(text, 0, 0, text, text, text),)
    findings = [Finding(text, kind, text, 1, samples, text) for kind in ("error", "warning")]
    report = Report(findings, 1, text, {text: 1}, notes=(text,), unit=text)
    assert list(outcomes(report).values()) == ["failure", "skipped"]


def test_names_that_are_cut_short_stay_distinct():
    findings = [Finding("non-finite", "error", "x" * 5000 + end, 1, ()) for end in "abc"]
    assert len(outcomes(Report(findings, 1))) == 3


def test_a_flood_of_one_code_is_counted_and_hides_no_other():
    flood = [Finding("missing-feature", "error", f"f{n}", 1, ()) for n in range(5000)]
    failures = suite_of(Report([*flood, ERROR], 1)).findall("testcase/failure")
    assert [failure.get("message") for failure in failures[1000:]] == [
        "wrong-length speed: 3 records",
        "missing-feature: 4,000 more findings; --json lists them",
    ]
