"""Contracts, reports and datasets that a release wrote open whole, and mean what they meant."""

import json
import re
from pathlib import Path

import pytest

import recordgate
from tests.releases import meaning

HERE = Path(__file__).parent


def stored(*patterns):
    """Parametrizes a test by `release`, a snapshot's folder, and the `name` of a file in it."""
    cases = [
        pytest.param(release, str(path.relative_to(release)), id=str(path.relative_to(HERE)))
        for release in sorted(HERE.glob("v*"))
        for pattern in patterns
        for path in sorted(release.glob(pattern))
    ]
    assert cases
    return pytest.mark.parametrize(("release", "name"), cases)


def meant(release, name):
    return json.loads((release / "meanings.json").read_text())[name]


@stored("contracts/*")
def test_a_contract_gives_the_same_keys_and_findings(release, name):
    before = meant(release, name)
    assert (
        meaning.limited_to(before, meaning.of_contract(release / name, release / "probes"))
        == before
    )


@stored("contracts/every_field.pbtxt")
def test_one_contract_of_each_release_uses_every_field(release, name):
    fields = json.loads((release / "interface.json").read_text())["contract"]
    used = set(re.findall(r"(\w+)(?::| \{)", (release / name).read_text()))
    assert {field.rpartition(".")[2] for field in fields} <= used


@stored("datasets/*")
def test_a_dataset_gives_the_same_records_and_findings(release, name):
    before = meant(release, name)
    assert len(before["records"]) == before["outcome"]["records"] > 0
    assert meaning.limited_to(before, meaning.of_dataset(release / name)) == before


@stored("reports/*", "datasets/*/repair.json")
def test_a_report_opens_with_every_field(release, name):
    text = (release / name).read_text()
    before, report = json.loads(text), recordgate.Report.from_json(text)
    assert meaning.limited_to(before, json.loads(report.to_json())) == before
    assert report.passed == (before["verdict"] == "PASS")
    page = report.to_html()
    assert all(finding["code"] in page for finding in before["findings"])
