import pickle
import random
import re
from pathlib import Path

import pytest

import recordgate
from recordgate.report.codes import CODES
from recordgate.report.json_format import to_json
from recordgate.report.model import Change, Sample
from recordgate.report.tally import Tally
from tests.support.places import ROOT

STORED = Path(__file__).with_name("version1.json")


def random_tally(rng):
    tally = Tally()
    for _ in range(rng.randrange(30)):
        sample = Sample(
            rng.choice("ab"), rng.randrange(40), side=rng.choice(["control", "candidate"])
        )
        change = Change(10, 1, rng.choice([1.0, 2.0, float("inf")]), rng.random(), sample)
        severity = rng.choice(["error", "warning"])
        tally.add("values-differ", rng.choice("xy"), sample, change=change, severity=severity)
        tally.counts["records"] += 1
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
