import random

import numpy as np
import pytest

import recordgate
from recordgate import RecordgateError, Report
from tests.support import cli
from tests.support.days import FAULTS, day, to_records, with_fault
from tests.support.media import photo
from tests.support.places import real
from tests.support.records import KINDLESS, counts, dataset, example, payloads, save, write


@pytest.fixture(scope="module")
def monday(tmp_path_factory):
    return recordgate.statistics(write(tmp_path_factory.mktemp("day") / "a", to_records(day(0))))


@pytest.fixture
def drift(tmp_path):
    """Each side is records, or splits of them by name."""

    def run(*sides, contract=None):
        splits = [side if isinstance(side, dict) else {"train": side} for side in sides]
        paths = [
            dataset(tmp_path / str(n), {f"{name}/a.tfrecord": own for name, own in side.items()})
            for n, side in enumerate(splits)
        ]
        return recordgate.drift(paths[:-1], paths[-1], contract and save(tmp_path / "c", contract))

    return run


def test_a_later_day_with_new_ids_and_times_passes(monday, tmp_path):
    report = recordgate.drift(monday, write(tmp_path / "a", to_records(day(9))))
    assert not report.findings and report.notes[0].endswith("not compared: ts.")


DETAILS = {
    "a unit change": "about \N{MULTIPLICATION SIGN}100",
    "a category renamed": '"App" 0% → ',
    "a 3% label that is never set": "it became constant: always 0",
    "a sparse grid rescaled": "non-zero median",
    "seconds turned into milliseconds": "seconds became milliseconds",
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_caught_on_its_feature_alone(monday, tmp_path, name):
    report = recordgate.drift(monday, write(tmp_path / "a", to_records(with_fault(day(1), name))))
    feature, _, code = FAULTS[name]
    assert counts(report) == {(code, feature): 1} and not report.passed
    assert DETAILS.get(name, "") in report.findings[0].samples[0].detail
    assert report.comparisons[0].feature == feature and f"{feature}: 1 split" in str(report)
    assert Report.from_json(report.to_json()) == report and "recordgate.drift" in report.to_junit()


def test_a_small_day(monday, tmp_path):
    report = recordgate.drift(monday, write(tmp_path / "a", to_records(day(1, 30))))
    assert counts(report) == {("size-changed", None): 1}


def rows(count, make, seed=0):
    rng = random.Random(seed)
    return [make(rng, n) for n in range(count)]


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (lambda r, n: {"x": 1}, lambda r, n: {"x": 1.0}, "kind-differs"),
        (lambda r, n: {"x": 1}, lambda r, n: {"x": 1 if n % 20 else "1"}, "kind-differs"),
        (lambda r, n: {"x": 1}, lambda r, n: {"x": KINDLESS}, "feature-removed"),
        (lambda r, n: {}, lambda r, n: {"x": 1}, "feature-added"),
        (lambda r, n: {}, lambda r, n: {"x": 1} if n < 3 else {}, None),
        (lambda r, n: {"x": [1, 1]}, lambda r, n: {"x": [1, 1, 1]}, "drifted"),
        (lambda r, n: {"x": 1.0}, lambda r, n: {"x": 1.0 if n % 40 else np.nan}, "drifted"),
        (lambda r, n: {"x": 1.0}, lambda r, n: {"x": 1.0 if n % 40 else np.inf}, "drifted"),
        (lambda r, n: {"x": 1.0}, lambda r, n: {"x": 1.0 if n else np.nan}, None),
        (lambda r, n: {"x": np.nan}, lambda r, n: {"x": np.nan}, None),
        (lambda r, n: {"x": 1.0}, lambda r, n: {"x": np.nan}, "drifted"),
        (lambda r, n: {"x": r.randbytes(9)}, lambda r, n: {"x": r.randbytes(15)}, None),
        (lambda r, n: {"x": r.randbytes(9)}, lambda r, n: {"x": r.randbytes(18)}, "drifted"),
        (
            lambda r, n: {"x": r.randbytes(9)},
            lambda r, n: {"x": r.randbytes(9 * (n % 3 > 0))},
            "drifted",
        ),
        (
            lambda r, n: {"x": [r.randbytes(9)] * 50},
            lambda r, n: {"x": [r.randbytes(9)] * 50},
            None,
        ),
        (lambda r, n: {"x": photo(n % 300)}, lambda r, n: {"x": photo(0)}, "drifted"),
        (
            lambda r, n: {"x": 17 * 10**8 + n},
            lambda r, n: {"x": (18 * 10**8 + n) * (n % 2)},
            "drifted",
        ),
        (lambda r, n: {"x": 17 * 10**8 + n}, lambda r, n: {"x": 18 * 10**8}, "drifted"),
        (
            lambda r, n: {"x": 17 * 10**8 + n if n % 20 else -1},
            lambda r, n: {"x": 18 * 10**8 + n if n % 20 else -1},
            None,
        ),
        (lambda r, n: example({}, {"x": [1]}), lambda r, n: {"x": 1}, "kind-differs"),
        (
            lambda r, n: example({}, {"x": [1, 1]}),
            lambda r, n: example({}, {"x": [[1, 1]]}),
            "drifted",
        ),
        (lambda r, n: {"x": n}, lambda r, n: {"x": n + 2000}, "drifted"),
    ],
)
def test_what_counts_as_a_change(drift, before, after, code):
    report = drift(rows(1200, before), rows(1200, after, 1))
    assert counts(report) == ({(code, "x"): 1} if code else {}) and "<table" in report.to_html()


def test_a_sample_is_its_records_and_not_its_values(drift):
    def make(rng, _):
        return {"x": [rng.random()] * 1000}

    assert not drift(rows(10, make), rows(10, make, 3)).findings


@pytest.mark.parametrize(
    ("contract", "severities"),
    [
        (None, ["error"]),
        ('id: "x"', []),
        ('group: "x"', []),
        ('drift { features: "?" max_distance: 0.5 } drift { features: "x" max_distance: 0 }', []),
        ('drift { features: "y" ignore: true }', ["error", "warning"]),
        ('budget { codes: "drifted" max_count: 1 }', ["warning"]),
    ],
)
def test_a_contract(drift, contract, severities):
    report = drift(
        *([{"x": n + shift} for n in range(1000)] for shift in (0, 400)), contract=contract
    )
    assert [finding.severity for finding in report.findings] == severities


def test_a_number_that_looks_like_a_time_is_compared_if_a_rule_names_it(drift):
    sides = [[{"x": amount + n} for n in range(200)] for amount in (10**9, 2 * 10**9)]
    assert drift(*sides).passed
    [finding] = drift(*sides, contract='drift { features: "x" max_distance: 0.1 }').findings
    assert "about" not in finding.samples[0].detail  # It is a shift, and no change of unit.


def test_the_hint_gives_the_line_that_ignores_a_feature(drift):
    sides = [[{'a["*]': n}] * 100 for n in (1, 2)]
    line = drift(*sides).findings[0].hint.split("`")[1]
    assert not drift(*sides, contract=line).findings


@pytest.mark.parametrize(
    ("sizes", "contract", "splits"),
    [
        ({"train": 30, "val": 5}, None, 0),
        ({"train": 29, "val": 4}, None, 2),
        ({"train": 60}, None, 1),
        ({"train": 60, "val": 0}, None, 1),
        ({"train": 600, "val": 10}, "size { max_ratio: 3 }", 1),
        ({"train": 50, "val": 1}, 'size { min_ratio: 0.8 } size { split: "val" min_ratio: 0 }', 0),
    ],
)
def test_sizes_are_held_to_the_mean_baseline(drift, sizes, contract, splits):
    sides = {"train": 100, "val": 10}, {"train": 20, "val": 10}, sizes
    report = drift(
        *({name: [{}] * n for name, n in side.items()} for side in sides), contract=contract
    )
    assert counts(report) == ({("size-changed", None): splits} if splits else {})


def test_baselines_are_merged_and_lone_splits_are_compared_whatever_their_names(drift):
    low, high = [{"x": 1}] * 200, [{"x": 2}] * 200
    assert drift({"train": low}, {"val": high}, {"test": low[:100] + high[:100]}).passed


def test_what_cannot_be_compared_is_never_a_silent_pass(drift, tmp_path):
    report = drift({"train": [{}]}, {"train": [{}], "val": [{}]})
    assert list(counts(report)) == [("not-checked", None)]
    assert not recordgate.drift(tmp_path / "0", dataset(tmp_path / "empty", {})).passed
    assert ("not-checked", None) in counts(recordgate.drift(tmp_path / "0", tmp_path / "0"))
    with pytest.raises(RecordgateError, match="needs a baseline"):
        recordgate.drift([], tmp_path / "0")


def test_the_command_takes_datasets_and_stored_statistics(tmp_path):
    old = dataset(tmp_path / "old", {"a.tfrecord": [{"x": 1}] * 100})
    new = dataset(tmp_path / "new", {"a.tfrecord": [{"x": 2}] * 100})
    stored = save(tmp_path / "saved", "\ufeff" + cli.run("stats", old, "--json", "-").stdout)
    assert cli.report("drift", stored, new) == cli.report("drift", old, new)
    assert cli.report("drift", stored, old, new)["verdict"] == "FAIL"
    save(new / "contract.pbtxt", 'drift { features: "x" ignore: true }')
    assert cli.report("drift", stored, new)["verdict"] == "PASS"


def test_the_taxi_datas_train_against_its_eval_and_random_halves(tmp_path):
    train, held_out = (real(f"tfrecord/tfx/taxi/Split-{name}") for name in ("train", "eval"))
    assert not recordgate.drift(train, held_out).findings
    records, rng = (
        [p for shard in sorted(train.iterdir()) for p in payloads(shard)],
        random.Random(0),
    )
    for size in [200] * 10 + [2000] * 3:
        chosen = rng.sample(records, size)
        halves = write(tmp_path / "a", chosen[::2]), write(tmp_path / "b", chosen[1::2])
        assert not recordgate.drift(*halves).findings
