"""A report says how to list the places that it does not show."""

import pytest

from recordgate.report.model import Report
from recordgate.report.values import Finding, Sample


def report_of(count, record, **fields):
    samples = tuple(Sample(f"f{n}", record, detail="bad") for n in range(min(count, 10)))
    return Report([Finding("missing-feature", "error", "x", count, samples)], 99, **fields)


@pytest.mark.parametrize(
    ("record", "fields", "advice"),
    [
        (0, {}, "recordgate validate --failures FILE"),
        (0, {"pair": "id", "control_records": 1, "candidate_records": 1}, "diff --failures FILE"),
        (None, {}, "run it again"),
        (0, {"unit": "partition"}, "run it again"),
        (None, {"unit": "video"}, "run it again"),
        (None, {"baseline_records": 9}, "run it again"),
    ],
)
def test_every_form_gives_advice_that_its_command_takes(record, fields, advice):
    for form in str, Report.to_markdown, Report.to_junit, Report.to_html:
        text = form(report_of(11, record, **fields))
        assert advice in text and ("--failures" in text) == ("--failures" in advice)
        assert advice not in form(report_of(3, record, **fields))


def test_a_summary_points_to_the_json_where_that_has_every_place():
    report = report_of(6, None, unit="video")
    assert "`recordgate video validate --json FILE` lists the places" in str(report)
    assert "--json" not in report.to_junit()
