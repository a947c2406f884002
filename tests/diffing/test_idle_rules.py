"""A diff says when a rule, or the whole comparison, had no effect."""

import os
import shutil

import imagecodecs
import numpy as np
import pytest

import recordgate
from tests.support.records import counts, dataset, save

RECORDS = [{"id": 1, "speed": 1.0}, {"id": 2, "speed": 2.0}, {"id": 3, "speed": 2.0, "rare": 1}]


@pytest.fixture
def sides(tmp_path):
    return [dataset(tmp_path / side, {"records.0": RECORDS}) for side in ("old", "new")]


IDLE = {
    'tolerance { features: "sped*" atol: 1 }': ["sped*"],
    'tolerance { features: ["speed", "SPEED"] ignore: true }': ["SPEED"],
    'tolerance { features: "s*" atol: 1 } tolerance { features: "speed" atol: 0 }': ["speed"],
    'tolerance { features: "speed" atol: 0 } tolerance { features: "*" atol: 1 }': [],
    'tolerance { features: "ra?e" ignore: true }': [],
    'tolerance { features: "lidar/*" ignore: true optional: true }': [],
    'feature { name: "debug" optional: true } tolerance { features: "deb*" ignore: true }': [],
}


@pytest.mark.parametrize("pair", ["position", "id"])
@pytest.mark.parametrize(("rules", "idle"), IDLE.items())
def test_a_tolerance_with_no_effect_warns(sides, tmp_path, pair, rules, idle):
    report = recordgate.diff(*sides, save(tmp_path / "c", rules), pair=pair, id="id")
    assert counts(report) == {("not-checked", glob): 1 for glob in idle}


@pytest.mark.parametrize("pair", ["position", "id", "content"])
def test_an_ignored_glob_that_matches_nothing_warns(sides, pair):
    report = recordgate.diff(*sides, pair=pair, id="id", ignore=["rare", "debug/*"])
    assert counts(report) == {("not-checked", "debug/*"): 1}


@pytest.mark.parametrize("twin", ["old", "old/", "new/../old", "link", "old/rec*", "old/records.0"])
def test_a_dataset_against_itself_warns(sides, tmp_path, twin):
    os.symlink("old", tmp_path / "link")
    report = recordgate.diff(sides[0], f"{tmp_path}/{twin}")
    assert counts(report) == {("not-checked", None): 1} and "the same files" in str(report)


def test_a_copy_is_another_dataset_and_links_to_the_files_are_not(sides, tmp_path):
    assert not recordgate.diff(sides[0], shutil.copytree(sides[0], tmp_path / "copy")).findings
    linked = shutil.copytree(sides[0], tmp_path / "linked", copy_function=os.link)
    assert counts(recordgate.diff(sides[0], linked)) == {("not-checked", None): 1}


def test_a_note_says_that_atol_leaves_pixels_exact_and_what_to_use(tmp_path):
    sides = []
    for level in (100, 101):
        image = imagecodecs.png_encode(np.full((2, 2, 3), level, np.uint8))
        sides.append(dataset(tmp_path / str(level), {"records.0": [{"image": image}]}))
    report = recordgate.diff(*sides, atol=2)
    [note] = report.notes
    assert not report and "not to decoded pixels" in note
    assert recordgate.diff(*sides, save(tmp_path / "c", note.split("`")[1]))
