"""The files that a release wrote open whole, and mean what they meant."""

import json
import re
from pathlib import Path

import pytest

import recordgate
from tests.releases import interface, meaning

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


@stored("contracts/*", "statistics/*")
def test_contracts_and_statistics_give_the_same_findings(release, name):
    before = meant(release, name)
    today = meaning.of_contract if name.startswith("contracts") else meaning.of_statistics
    assert meaning.limited_to(before, today(release / name, release / "probes")) == before


def unused(fields, contract):
    used = set(re.findall(r"(\w+)(?::| \{)", contract.read_text()))
    return {field.rpartition(".")[2] for field in fields} - used


@stored("contracts/every_field.pbtxt")
def test_one_contract_of_each_release_uses_every_field(release, name):
    fields = json.loads((release / "interface.json").read_text())["contract"]
    assert unused(fields, release / name) == set()


def test_the_contract_of_the_next_snapshot_uses_every_field():
    assert unused(interface.describe("contract"), HERE / "every_field.pbtxt") == set()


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
