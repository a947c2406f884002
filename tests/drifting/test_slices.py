"""Slices, in validation, statistics and drift."""

import numpy as np
import pytest
from tensorflow_metadata.proto.v0 import statistics_pb2

import recordgate
from recordgate import Statistics
from tests.support import cli
from tests.support.records import counts, dataset, example, save

SHOPS = [f"shop{n}" for n in range(12)]


def sales(seed, change=lambda sale: sale, each=250):
    """`change` alters a sale of shop3, or gives None to lose it."""
    prices = np.random.default_rng(seed).normal(50, 5, 12 * each).tolist()
    rows = ({"shop": SHOPS[n % 12], "price": price} for n, price in enumerate(prices))
    return list(filter(None, (change(row) if row["shop"] == "shop3" else row for row in rows)))


def found(report):
    return {(f.code, f.feature, f.slice) for f in report.findings}


@pytest.mark.parametrize(
    ("change", "code", "feature"),
    [
        (lambda sale: sale | {"price": sale["price"] + 6}, "drifted", "price"),
        (lambda sale: {"shop": sale["shop"]}, "feature-removed", "price"),
        (lambda sale: sale if sale["price"] > 52 else None, "size-changed", None),
    ],
)
def test_a_fault_names_its_slice_and_no_other(tmp_path, change, code, feature):
    days = sales(0), sales(1), sales(2, change)
    before, twin, after = (
        dataset(tmp_path / str(n), {"a.tfrecord": rows}) for n, rows in enumerate(days)
    )
    assert not recordgate.drift(before, twin, slice="shop").findings
    report = recordgate.drift(before, after, slice="shop")
    assert (code, feature, "shop=shop3") in found(report)
    assert {finding.slice for finding in report.findings} <= {None, "shop=shop3"}
    stored = [recordgate.statistics(day, slice="shop").to_json() for day in (before, after)]
    assert found(recordgate.drift(*map(Statistics.from_json, stored))) == found(report)


def test_a_slice_that_cannot_be_made_or_compared_is_not_checked(tmp_path):
    before, after = (dataset(tmp_path / str(n), {"a.tfrecord": sales(n)}) for n in range(2))
    for by in "price", "shoop":
        assert ("not-checked", by) in counts(recordgate.drift(before, after, slice=by))
        assert ("not-checked", by) in counts(recordgate.validate(after, slice=by))
    report = recordgate.drift(recordgate.statistics(before), after, slice="shop")
    assert counts(report) == {("not-checked", "shop"): 1}


@pytest.mark.parametrize(("each", "fails"), [(100, True), (99, False)])
def test_a_budget_and_a_presence_hold_in_a_slice_of_100_records(tmp_path, each, fails):
    def change(sale):
        return {"shop": "shop3"} if sale["price"] < 48 else sale | {"price": -1.0}

    rules = """feature { name: "shop" } slice { by: "shop" }
        feature { name: "price" min: 0 optional: true min_presence: 0.9 }
        budget { codes: "out-of-range" max_fraction: 0.1 }"""
    rows = sales(0, change, each)
    data = dataset(tmp_path, {"a.tfrecord": rows[:500], "b.tfrecord": rows[500:]}, rules)
    report = recordgate.validate(data)
    errors = {(f.code, f.slice) for f in report.findings if f.severity == "error"}
    assert errors == {(code, "shop=shop3") for code in ("out-of-range", "low-presence") if fails}


def varied(count):
    rng = np.random.default_rng(0)
    return [
        example(
            {
                "shop": SHOPS[n % 3],
                "till": n % 2,
                "price": float(rng.choice([0, np.nan, np.inf, 2.5, rng.random()])),
                "count": int(rng.zipf(1.3) % 5000) - 1,
                "item": f"item{rng.zipf(1.2)}" * (1 if n % 50 else 40),
                "day": f"2026-03-{1 + n % 9:02}",
                "tags": ["new"] * (1 + n % 3),
                "place": rng.random(1 + n % 7 // 6 * 2).tolist(),
                "mixed": n if n % 5 else "none",
            },
            packed=n % 4 > 0,
        )
        for n in range(count)
    ]


def test_slices_change_no_figure_of_the_whole_and_are_the_same_in_any_sharding(tmp_path):
    records, by = varied(6000), ["shop", "till"]
    one = dataset(tmp_path / "one", {"a.tfrecord": records})
    many = dataset(tmp_path / "many", {f"{n}.tfrecord.gz": records[n::7][::-1] for n in range(7)})
    sliced = recordgate.statistics(one, slice=by, jobs=1)
    for where in {"jobs": 3}, {"runner": "DirectRunner"}:
        assert recordgate.statistics(many, slice=by, **where).to_json() == sliced.to_json()
    assert sliced.splits[""].features == recordgate.statistics(one).splits[""].features
    alone = recordgate.statistics(dataset(tmp_path / "alone", {"a.tfrecord": records[1::3]}))
    own = sliced.splits[""].slices["shop"]["shop1"]
    for name, feature in alone.splits[""].features.items():
        for figure in "kinds", "present", "values", "nan", "zeros", "min", "mean", "std", "days":
            assert getattr(own.features[name], figure) == getattr(feature, figure), (name, figure)


def test_tfdv_gets_a_dataset_for_each_slice(tmp_path):
    data, file = dataset(tmp_path / "a", {"a.tfrecord": sales(0, each=10)}), tmp_path / "stats.pb"
    cli.run("stats", data, "--slice", "shop", "--tfdv", file)
    datasets = statistics_pb2.DatasetFeatureStatisticsList.FromString(file.read_bytes()).datasets
    sizes = {"All Examples": 120} | {f"shop_{shop}": 10 for shop in SHOPS}
    assert {one.name: one.num_examples for one in datasets} == sizes


def test_a_rare_string_stays_hidden_as_a_slice(tmp_path):
    rows = [{"who": f"person{n}@example.com", "x": 1} for n in range(60)]
    data = dataset(tmp_path / "a", {"a.tfrecord": rows})
    statistics = recordgate.statistics(data, save(tmp_path / "c", 'slice { by: "who" }'))
    assert len(statistics.splits[""].slices["who"]) == 60
    assert "example.com" not in statistics.to_json() + statistics.to_html()


def test_every_form_of_statistics_flags_a_slice_that_is_unlike_the_whole(tmp_path):
    rows = sales(0, lambda _: {"shop": "<b>\x1b|", "price": 0.0}, 100)
    statistics = recordgate.statistics(dataset(tmp_path, {"a.tfrecord": rows}), slice="shop")
    for text in str(statistics), statistics.to_markdown(), statistics.to_html():
        assert text.count("price constant") == 1 and "shop=shop11" in text and "\x1b" not in text
    assert "shop=&lt;b&gt;" in statistics.to_html()


def test_a_fault_of_most_slices_is_reported_once(tmp_path):
    rows = [row for row in sales(1) if row["shop"] < "shop4"]
    days = rows, [row | {"price": row["price"] * 100} for row in rows]
    sides = (dataset(tmp_path / str(n), {"a.tfrecord": day}) for n, day in enumerate(days))
    assert found(recordgate.drift(*sides, slice="shop")) == {("drifted", "price", None)}
