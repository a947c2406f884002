"""Datasets that `datasets`, `webdataset` and `deltalake` wrote, held to their own readers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import recordgate
from tests.support import cli
from tests.support.places import python_of
from tests.support.records import counts

OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def library(command, folder):
    script = Path(__file__).with_name("real_writers.py")
    environment = os.environ | OFFLINE | {"HF_HOME": str(folder / ".home")}
    result = subprocess.run(
        [python_of("writers"), script, command, folder],
        capture_output=True,
        text=True,
        env=environment,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    return folder, library("write", folder)


def as_read(report):
    return [report.files, report.splits or {"": report.records}]


def test_files_splits_and_counts_are_the_libraries_own(written):
    folder, expected = written
    layouts = {key: own for key, own in expected.items() if not key.startswith("delta")}
    assert len(layouts) == 16
    for key, own in layouts.items():
        name, _, config = key.partition("@")
        report = recordgate.validate(folder / name, config=config or None)
        assert as_read(report) == own, key
        # Each file ends with a bad record. In a saved dataset, each split does.
        bad = len(own[1]) if key.startswith("saved") else own[0]
        fault = ("undecodable", "json") if key.startswith("wds") else ("out-of-range", "label")
        assert counts(report) == {fault: bad}, key


def test_the_libraries_load_what_repair_writes(written, tmp_path):
    folder, expected = written
    repaired = {}
    for key in (key for key in expected if not key.startswith("delta")):
        name, _, config = key.partition("@")
        flags = ["--config", config] if config else []
        assert cli.run("repair", folder / name, tmp_path / key, *flags).returncode == 0, key
        report = recordgate.validate(tmp_path / key, config=config or None)
        assert report.passed and report.records < sum(expected[key][1].values()), key
        repaired[key] = as_read(report)
    assert library("read", tmp_path) == repaired


def test_a_delta_table_is_its_current_files(written, tmp_path):
    pytest.importorskip("deltalake")
    folder, expected = written
    tables = {key: own for key, own in expected.items() if key.startswith("delta")}
    assert {key: as_read(recordgate.validate(folder / key)) for key in tables} == tables
    assert len(tables) == 4 and all(recordgate.validate(folder / key).passed for key in tables)
    assert "deletion vectors" in cli.refusal("validate", folder / ".vectors")
    assert "Delta" in cli.refusal("repair", folder / "delta-appended", tmp_path / "out")


def test_manifests_are_read_on_object_storage(written):
    pytest.importorskip("deltalake")
    buckets = pytest.importorskip("tests.support.buckets")
    with buckets.serving(buckets.S3) as server:
        for name in "delta-compacted", "delta-partitioned", "hub-pushed", "hub-json", "saved-dict":
            server.put_folder(written[0] / name, name)
            assert recordgate.validate(f"{server.root}/{name}") == recordgate.validate(
                written[0] / name
            )


def test_a_delta_table_needs_its_extra(written, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    assert "recordgate[delta]" in cli.refusal("validate", written[0] / "delta-appended")
