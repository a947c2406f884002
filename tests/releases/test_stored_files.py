"""The files that a release wrote open whole, and mean what they meant."""

import json
import re
from pathlib import Path

import pytest

import recordgate
from tests.releases import breaks, interface, meaning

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


def assert_holds(release, name, before, today):
    found = breaks.unnamed(f"{release.name} {name}", meaning.differences(before, today))
    assert not found, "\n".join(found)


@stored("contracts/*", "statistics/*")
def test_contracts_and_statistics_give_the_same_findings(release, name):
    before = meant(release, name)
    today = meaning.of_contract if name.startswith("contracts") else meaning.of_statistics
    assert_holds(release, name, before, today(release / name, release / "probes"))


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
    assert_holds(release, name, before, meaning.of_dataset(release / name))


@stored("reports/*", "datasets/*/repair.json")
def test_a_report_opens_with_every_field(release, name):
    text = (release / name).read_text()
    before, report = json.loads(text), recordgate.Report.from_json(text)
    assert_holds(release, name, before, json.loads(report.to_json()))
    assert report.passed == (before["verdict"] == "PASS")
    page = report.to_html()
    assert all(finding["code"] in page for finding in before["findings"])


def test_the_changelog_names_each_break():
    for words in breaks.NAMED:
        assert words in " ".join((HERE.parents[1] / "CHANGELOG.md").read_text().split())


def test_a_named_break_excuses_only_its_own_differences(monkeypatch):
    before = {"bad": {"records": [1], "errors": ["a x: 1", "b x: 1"], "warnings": {"c": True}}}
    today = {"bad": {"records": [2], "errors": ["a x: 2", "b x: 1"], "warnings": {"d": True}}}
    monkeypatch.setattr(breaks, "NAMED", {"words": ["v1 *: /bad/errors * a x: *"]})
    assert breaks.unnamed("v1 file", meaning.differences(before, today)) == [
        "v1 file: /bad/records/0 was 1, and is 2",
        "v1 file: /bad/warnings lost c",
    ]
    assert len(breaks.unnamed("v2 file", meaning.differences(before, today))) == 4
