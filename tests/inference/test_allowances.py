"""How much of a fault an inferred contract allows."""

import math
import re

import pytest

import recordgate
from benchmarks.inference import verdicts
from recordgate.inference.allowances import allowance
from tests.support import cli
from tests.support.media import photo
from tests.support.records import dataset, save


def infer(folder, shards):
    result = cli.run("infer", dataset(folder / "data", shards), "-o", folder / "c.pbtxt")
    return result, (folder / "c.pbtxt").read_text()


@pytest.mark.parametrize(
    ("seen", "size"),
    [(0, 50), (1, 1000), (7, 300), (100, 1000), (700, 1000), (998, 1000), (3, 10**8)],
)
def test_the_limit_is_the_exact_bound_or_twice_the_share(seen, size):
    beta = pytest.importorskip("scipy.stats").beta
    share = seen / size
    expected = max(beta.ppf(0.999, seen + 1, size - seen), min(2 * share, (1 + share) / 2))
    assert allowance({None: seen}, {None: size}, 1) == pytest.approx(
        expected, rel=1e-3, abs=1e-3 * (share > 0.9)
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_like_day_passes_and_a_ruined_one_fails(seed):
    like, ruined = verdicts(seed)
    assert like.passed and not ruined.passed


def test_each_feature_has_a_budget_of_its_own(tmp_path):
    rows = [
        {"a": math.nan if n < 200 else 0.5, "b": math.nan if n < 100 else 0.5, "c": 0.5}
        for n in range(1000)
    ]
    _, text = infer(tmp_path, {"a.tfrecord": rows})
    limits = re.findall(r'codes: "non-finite" features: "(\w)" max_fraction: ([\d.]+)', text)
    assert limits == [("a", "0.4"), ("b", "0.2")]


def test_the_usual_length_is_that_of_most_records_and_not_of_the_first(tmp_path):
    _, text = infer(
        tmp_path, {"a.tfrecord": [{"x": [1] * (2 if n < 500 else 8)} for n in range(2000)]}
    )
    assert 'name: "x" kind: INT64 length: 8' in text


def test_a_feature_that_a_day_may_lack_by_chance_has_no_min_presence(tmp_path):
    _, text = infer(
        tmp_path, {"a.tfrecord": [{"k": n} | ({"rare": 1} if n < 4 else {}) for n in range(1000)]}
    )
    assert "min_presence" not in text


@pytest.mark.parametrize(("cut", "status"), [(5, 0), (6, 1)])
def test_a_certain_fault_gets_a_budget_only_up_to_5_percent(tmp_path, cut, status):
    rows = [{"image": photo(n)[: 300 if n < cut else None]} for n in range(100)]
    result, _ = infer(tmp_path, {"a.tfrecord": rows})
    assert result.returncode == status and "record 0" in result.stderr
    assert recordgate.validate(tmp_path / "data", tmp_path / "c.pbtxt").passed == (not status)


def test_labels_that_are_nan_in_the_test_split_excuse_no_other_split(tmp_path):
    known, unknown = (
        [{"k": k + n, "y": y} for n in range(50)] for k, y in ((0, 0.5), (99, math.nan))
    )
    result, _ = infer(tmp_path, {"train.tfrecord": known, "test.tfrecord": unknown})
    assert result.returncode == 0
    ruined = dataset(tmp_path / "ruined", {"train.tfrecord": unknown})
    assert not recordgate.validate(ruined, tmp_path / "c.pbtxt").passed


def test_the_contract_keeps_the_rules_of_the_label_map_that_it_replaces(tmp_path):
    save(tmp_path / "data/label_map.pbtxt", 'item { id: 1 name: "cat" }')
    result, text = infer(
        tmp_path, {"a.tfrecord": [{"image/object/class/label": 1 + n % 2} for n in range(20)]}
    )
    assert result.returncode == 1 and 'allowed: "1"' in text
