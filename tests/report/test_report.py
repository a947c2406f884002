import pickle
import random
import re
from pathlib import Path

import pytest

import recordgate
from recordgate.report.codes import CODES
from recordgate.report.json_format import to_json
from recordgate.report.parts import Totals
from recordgate.report.tally import Tally
from recordgate.report.values import Change, Finding, Sample
from tests.support.places import ROOT

STORED = Path(__file__).with_name("version1.json")


def random_tally(rng):
    tally = Tally(rng.choice(["train", "test", None]))
    for _ in range(rng.randrange(30)):
        sample = Sample(
            rng.choice("ab"), rng.randrange(40), side=rng.choice(["control", "candidate"])
        )
        change = Change(10, 1, rng.choice([1.0, 2.0, float("inf")]), rng.random(), sample)
        severity = rng.choice(["error", "warning"])
        tally.add("values-differ", rng.choice("xy"), sample, change=change, severity=severity)
        tally[Totals].records += 1
    return tally


@pytest.mark.parametrize("seed", range(10))
def test_tallies_merge_to_one_report_in_any_order_and_grouping(seed):
    rng = random.Random(seed)
    parts = [random_tally(rng) for _ in range(9)]
    expected = Tally().merge(parts).report().to_json()
    rng.shuffle(parts)
    groups = [pickle.loads(pickle.dumps(Tally().merge(parts[i::3]))) for i in range(3)]
    assert Tally().merge(groups).report().to_json() == expected


def test_a_report_survives_json_with_its_pictures(demo):
    report = recordgate.diff(demo / "control", demo / "candidate")
    assert recordgate.Report.from_json(report.to_json()) == report
    assert recordgate.Report.from_json(to_json(report, previews=True)).to_html() == report.to_html()


def test_a_stored_report_of_version_1_opens_whole():
    assert recordgate.Report.from_json(STORED.read_text()).to_json() == STORED.read_text()


@pytest.mark.parametrize("text", ["", "[]", '{"version": 1}', '{"version": 2}'])
def test_what_is_not_a_report_is_refused(text):
    with pytest.raises(recordgate.RecordgateError):
        recordgate.Report.from_json(text)


def test_the_docs_list_exactly_the_codes_of_the_table():
    rows = re.findall(
        r"^\| `([a-z-]+)` \| (\w+) \| (\w+)s \| (.*) \|$",
        (ROOT / "docs/findings.md").read_text(),
        re.M,
    )
    assert rows == [(name, code.severity, code.unit, code.meaning) for name, code in CODES.items()]


def test_warnings_and_errors_of_one_code_are_counted_apart_and_by_split():
    train, test = Tally("train"), Tally("test")
    train.add("wrong-length", "x", Sample("a", 0), count=1000, severity="warning")
    test.add("wrong-length", "x", Sample("b", 7))
    total = Tally().merge([train, test])
    found = [(f.severity, f.count, f.samples[0].file) for f in total.findings()]
    assert found == [("error", 1, "b"), ("warning", 1000, "a")]
    assert total.by_split("wrong-length", "x") == {"train": 1000, "test": 1}


def test_every_form_names_the_span_and_the_slice_of_a_finding():
    found = Finding("drifted", "error", "speed", 1, (), span=3, slice="city=<b>\x1b")
    report = recordgate.Report([found], 10)
    assert recordgate.Report.from_json(report.to_json()) == report
    assert "drifted speed in span 3, city=<b>\\x1b" in str(report)
    assert "`speed` in `span 3, city=<b>\\x1b`" in report.to_markdown()
    for escaped in report.to_html(), report.to_junit():
        assert "span 3, city=&lt;b&gt;\\x1b" in escaped
