"""No output but TFDV's holds a rare value of a feature whose values are mostly rare."""

import json
import random

import pytest

import recordgate
from recordgate import Statistics
from tests.support import cli
from tests.support.records import counts, dataset, example, save


def people(count, start=0):
    return [{"to": f"secret{n}"} for n in range(start, start + count)]


def described(folder, *shards, **options):
    files = {f"records.{n}": shard for n, shard in enumerate(shards)}
    return recordgate.statistics(dataset(folder, files), **options)


def written(found):
    return "".join([found.to_json(), found.to_html(), found.to_markdown(), str(found)])


def reported(report):
    forms = report.to_json(), report.to_html(), report.to_markdown(), report.to_junit()
    return "".join([*forms, str(report)])


DESK = [{"to": "desk"}]
HIDDEN = {
    "four records each": people(30) * 4 + DESK * 5,
    "too many to count": people(3000) + DESK * 40,
    "mostly a placeholder": people(12) + DESK * 900,
    "repeats in a record": [{"to": [f"secret{n}"] * 9} for n in range(50)] + DESK * 5,
    "one long record among too many": people(1500) + [{"to": ["secret"] * 30}] + DESK * 700,
    "repeats in the steps": [example({}, {"to": [f"secret{n}"] * 9}) for n in range(50)],
    "one record": people(1),
}


@pytest.mark.parametrize("name", HIDDEN)
def test_rare_strings_go_by_their_hashes(tmp_path, name):
    records = list(HIDDEN[name])
    found = described(tmp_path / "whole", records)
    assert "secret" not in written(found) and b"secret" in found.to_tfdv()
    assert ("desk" in found.to_json()) == (DESK[0] in records)
    assert Statistics.from_json(found.to_json()) == found
    random.Random(0).shuffle(records)
    cut = described(tmp_path / "cut", records[:7], records[7:900], records[900:], jobs=2)
    assert cut.to_json() == found.to_json()


def test_a_rare_category_is_named_even_in_a_small_split(tmp_path):
    days = [{"w": value} for value in ["dry"] * 50 + ["wet"] * 9 + ["hail", "fog", "snow"]]
    data = dataset(tmp_path, {"train/a.tfrecord": days, "val/a.tfrecord": days[:2]})
    train, val = (split.features["w"] for split in recordgate.statistics(data).splits.values())
    assert (train.rare, val.top) == (["fog", "hail", "snow"], [["dry", 2]])


def test_tfdv_gets_the_values_from_beam_and_no_hashes_from_the_json(tmp_path):
    found = described(tmp_path, people(20))
    assert recordgate.statistics(tmp_path, runner="DirectRunner").to_tfdv() == found.to_tfdv()
    assert b"text of" not in Statistics.from_json(found.to_json()).to_tfdv()


def test_drift_matches_a_hash_with_its_text_and_shows_no_rare_one(tmp_path):
    before = described(tmp_path / "a", people(400) + DESK * 4)
    now = described(tmp_path / "b", DESK * 396 + people(2, 900) * 4)
    assert "desk" not in before.to_json() and "secret900" in now.to_json()
    report = recordgate.drift(Statistics.from_json(before.to_json()), now)
    assert '"desk" 0.99% → 98%' in report.findings[0].samples[0].detail
    assert "secret" not in reported(report)


def test_stored_statistics_that_name_rare_strings_serve_as_a_baseline(tmp_path):
    lists = [{"to": [f"secret{n}"] * 6} for n in range(60)]
    found = described(tmp_path / "a", lists)
    document = json.loads(found.to_json())
    feature = document["splits"][""]["features"]["to"]
    feature["top"] = [[f"secret{n}", 6] for n in range(60)]
    del feature["rare"]
    stored = Statistics.from_json(json.dumps(document))
    for records, findings in (
        (lists, {("repeated-span", None): 1}),
        (DESK * 60, {("drifted", "to"): 1}),
    ):
        report = recordgate.drift(stored, described(tmp_path / str(len(findings)), records))
        assert counts(report) == findings and "secret" not in reported(report)
    assert "secret" not in stored.to_html() + stored.to_markdown() + str(stored)


def test_a_row_that_cannot_be_read_is_not_quoted(tmp_path):
    config = '{"features": [{"feature_name": "a", "feature_type": "raw_feature"}]}'
    flags = "--fg-config", save(tmp_path / "fg.json", config), "--selected-cols", "0,1"
    rows = save(tmp_path / "rows.txt", "1;0.5\n" * 9 + "1;secret\n1;secret\x02secret\n")
    result = cli.run("stats", rows, *flags, "--json", "-")
    assert result.returncode == 1 and "wrong-kind" in result.stdout
    assert "secret" not in result.stdout + result.stderr
