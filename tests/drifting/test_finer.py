"""Moves too small for a distance, moves inside a feature, and times."""

import io
import json
from datetime import date, datetime, timedelta
from fractions import Fraction
from math import comb
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import recordgate
from recordgate.drifting.chance import of_shares
from tests.support import cli
from tests.support.records import counts, dataset, save

DRIFTED = {("drifted", "x"): 1}


@pytest.fixture
def table(tmp_path):
    def write(name, x, contract=None):
        (folder := tmp_path / name).mkdir()
        pq.write_table(pa.table({"x": x}), folder / "a.parquet")
        if contract:
            save(folder / "contract.pbtxt", contract)
        return folder

    return write


def mixed(rng, usual, share, other):
    return np.where(rng.random(len(usual)) < share, other, usual)


def pictures(rng, mode, size, format):
    def one():
        image = Image.frombytes(mode, size, rng.bytes(size[0] * size[1] * len(mode)))
        image.save(buffer := io.BytesIO(), format)
        return buffer.getvalue()

    return [one() for _ in range(60)]


# Each gives a column, with or without its fault; and words of the finding.
MOVES = {
    "a rare label triples": (lambda r, bad: r.binomial(1, 0.08 if bad else 0.02, 5000), "value 1"),
    "a class is gone": (lambda r, bad: r.choice(list("abcdefghijklmnop"[bad:]), 2000), '"a"'),
    "a sentinel": (lambda r, bad: mixed(r, r.gamma(2, 9, 3000), 0.07 * bad, -1), "value -1"),
    "more NaN": (lambda r, bad: mixed(r, r.random(3000), 0.02 + 0.07 * bad, np.nan), "NaN"),
    "other rare strings": (
        lambda r, bad: [f"{'ab'[bad]}{n}" for n in r.integers(0, 2000, 10_000)],
        "rare strings that are new",
    ),
    "one position": (
        lambda r, bad: (r.normal(0, 1, (500, 64)) + 2 * bad * (np.arange(64) == 40)).tolist(),
        "position 40",
    ),
    "grey images": (lambda r, bad: pictures(r, "L" if bad else "RGB", (2, 2), "PNG"), "channels"),
    "turned images": (lambda r, bad: pictures(r, "L", (3, 4) if bad else (4, 3), "PNG"), "height"),
    "another format": (lambda r, bad: pictures(r, "L", (4, 4), "BMP" if bad else "PNG"), "format"),
}


@pytest.mark.parametrize("name", MOVES)
def test_a_fine_move_has_drifted_and_a_fresh_sample_has_not(table, name):
    (make, words), rng = MOVES[name], np.random.default_rng(0)
    before, twin, after = (table(str(n), make(rng, int(n == 2))) for n in range(3))
    assert not recordgate.drift(before, twin).findings
    report = recordgate.drift([before, twin], after)
    assert counts(report) == DRIFTED and words in report.findings[0].samples[0].detail


def test_a_wider_distance_turns_the_threefold_rule_off(table):
    sides = [table(str(ones), [1] * ones + [0] * (3000 - ones)) for ones in (30, 240)]
    assert counts(recordgate.drift(*sides)) == DRIFTED
    rule = save(sides[0].parent / "rule", 'drift { features: "x" max_distance: 0.11 }')
    assert not recordgate.drift(*sides, rule).findings


def test_stored_statistics_carry_the_rules_and_the_elements_of_raw_tensors(tmp_path):
    rng, rules = np.random.default_rng(0), 'feature { name: "x" encoding: RAW dtype: "uint16" }'
    for name, scale in ("a", 1), ("b", 10):
        grids = (rng.integers(1, 900, (200, 80)) * scale).astype("<u2")
        folder = dataset(
            tmp_path / name, {"a.tfrecord": [{"x": g.tobytes()} for g in grids]}, rules
        )
        assert cli.run("stats", folder, "--json", f"{folder}.json").returncode == 0
    for suffix in "", ".json":
        report = recordgate.drift(tmp_path / f"a{suffix}", tmp_path / f"b{suffix}")
        assert counts(report) == DRIFTED and "decoded" in report.findings[0].samples[0].detail
        figures = json.loads(report.to_json())["distances"][""]["x"]
        assert figures["distance"] > figures["limit"] > 0.1


def moments(start, days):
    return [start + timedelta(seconds=n * days * 86_400 // 600) for n in range(600)]


def days_of(times):
    return [time.date() for time in times]


TIMES = {
    "date32": lambda times: pa.array(days_of(times), pa.date32()),
    "date64": lambda times: pa.array(days_of(times), pa.date64()),
    "pairs of dates": lambda times: [[day, day + timedelta(3)] for day in days_of(times)],
    "some dates": lambda times: [day if n % 4 else None for n, day in enumerate(days_of(times))],
    "dates in a struct": lambda times: [{"day": day} for day in days_of(times)],
    "dates as text": lambda times: list(map(date.isoformat, days_of(times))),
    "dates as numbers": lambda times: [int(f"{time:%Y%m%d}") for time in times],
    "dates as digits": lambda times: [f"{time:%Y%m%d}" for time in times],
    "times as text": lambda times: list(map(datetime.isoformat, times)),
    "milliseconds": lambda times: pa.array(times, pa.timestamp("ms")),
    "nanoseconds": lambda times: pa.array(times, pa.timestamp("ns", "UTC")),
    "float seconds": lambda times: list(map(datetime.timestamp, times)),
}


@pytest.mark.parametrize("days", [1, 7])
@pytest.mark.parametrize("form", TIMES)
def test_times_may_move_on_and_not_back(table, form, days):
    before, later, stale = (
        table(str(shift), TIMES[form](moments(datetime(2025, 12, 27) + timedelta(shift), days)))
        for shift in (0, 7, -365)
    )
    assert not recordgate.drift(before, later).findings
    [finding] = recordgate.drift(before, stale).findings
    assert finding.code == "drifted" and "the median time is 2024-12" in finding.samples[0].detail


def test_amounts_that_only_lie_where_dates_would_are_compared(table):
    sides = (table(str(n), np.arange(n, n + 30_000, 10)) for n in (20_200_000, 20_230_000))
    assert counts(recordgate.drift(*sides)) == DRIFTED


def test_a_creeping_feature_and_a_repeated_day_are_warnings(table):
    rng = np.random.default_rng(0)
    days = [table(str(n), rng.random(5000) + 0.03 * n) for n in range(7)]
    report = recordgate.drift(days[:-1], days[-1])
    assert counts(report) == {("crept", "x"): 1} and report.passed
    again = table("again", pq.read_table(days[1] / "a.parquet")["x"][::-1])
    report = recordgate.drift(days[:2], again)
    assert counts(report) == {("repeated-span", None): 1} and report.passed


def test_format_1_is_a_baseline_and_what_it_lacks_is_not_checked(table):
    rng = np.random.default_rng(0)
    before, after = (table(name, rng.random((300, 3)).tolist()) for name in "ab")
    stored = json.loads(recordgate.statistics(before).to_json())
    split = stored["splits"][""]
    del split["fingerprints"], split["features"]["x"]["positions"]
    old = save(Path(f"{before}.json"), json.dumps({"version": 1, "splits": {"": split}}))
    report = recordgate.drift(old, after)
    assert set(counts(report)) == {("not-checked", "x"), ("not-checked", "repeated-span")}


@pytest.mark.parametrize(
    ("a", "m", "b", "n"), [(1, 100, 12, 100), (0, 10_000, 2, 100), (5, 9, 8, 8)]
)
def test_the_chance_of_two_shares_is_twice_the_hypergeometric_tail(a, m, b, n):
    ways = sum(comb(n, k) * comb(m, a + b - k) for k in range(b, a + b + 1))
    exact = 2 * Fraction(ways, comb(n + m, a + b))
    assert of_shares((a / m, b / n), (m, n)) == pytest.approx(float(exact))


def test_the_elements_of_a_tensor_proto_are_compared(tmp_path):
    tf, rng = pytest.importorskip("tensorflow"), np.random.default_rng(0)

    def day(name, scale):
        tensors = (tf.make_tensor_proto(rng.random((9, 9)) * scale) for _ in range(100))
        records = [{"x": tensor.SerializeToString()} for tensor in tensors]
        rules = 'feature { name: "x" encoding: TENSOR_PROTO }'
        return dataset(tmp_path / name, {"a.tfrecord": records}, rules)

    before = day("a", 1)
    assert not recordgate.drift(before, day("b", 1)).findings
    assert counts(recordgate.drift(before, day("c", 1000))) == DRIFTED


@pytest.mark.parametrize("form", ["date32", "dates as text"])
def test_dates_are_compared_only_with_baselines_that_know_them(table, form):
    first, second, third = (
        table(str(n), TIMES[form](moments(datetime(2026, 3, n), 1))) for n in (1, 2, 3)
    )
    stored = json.loads(recordgate.statistics(first).to_json()) | {"version": 1}
    for field in "dates", "days":
        del stored["splits"][""]["features"]["x"][field]
    old = save(Path(f"{first}.json"), json.dumps(stored))
    for baselines, is_unchecked in ([old], True), ([old, second], False):
        report = recordgate.drift(baselines, third)
        assert report.passed and (("not-checked", "x") in counts(report)) == is_unchecked


@pytest.mark.parametrize("parts", [(1, 1), (0, 0, 0), (0, 2), (0, 0, 1, 1)])
def test_old_days_are_a_repeat_when_doubled_or_joined(table, parts):
    values = np.random.default_rng(0).random((4, 2000))
    days = [table(f"day{n}", values[n]) for n in range(3)]
    [finding] = recordgate.drift(days, table("again", values[list(parts)].ravel())).findings
    named = {n for n in range(3) for s in finding.samples if f"day{n}" in s.detail}
    assert finding.code == "repeated-span" and named == set(parts)
    assert not recordgate.drift(days, table("half new", values[[*parts, 3]].ravel())).findings


@pytest.mark.parametrize("possible", [12, 300, 3000])
def test_days_of_few_possible_records_are_no_repeat(table, possible):
    rng = np.random.default_rng(0)
    days = [table(str(n), rng.integers(0, possible, 1000 * (1 + n // 7))) for n in range(8)]
    assert not recordgate.drift(days[:-1], days[-1]).findings


@pytest.mark.parametrize("form", [int, str])
def test_one_of_many_classes_may_not_vanish_but_ids_may_rotate(table, form):
    every, fewer, rotated = (
        table(str(n), list(map(form, values)) * 200)
        for n, values in enumerate([range(25), range(1, 25), range(1, 26)])
    )
    assert counts(recordgate.drift(every, fewer)) == DRIFTED
    assert recordgate.drift(every, rotated).passed
    assert recordgate.drift([every, rotated], fewer).passed  # It comes and goes.


@pytest.mark.parametrize("name", ["amount", "lifetime_value", "seenAt", "event_time"])
def test_floats_that_span_years_are_times_only_by_name(tmp_path, name):
    rng = np.random.default_rng(0)
    for side, mean in ("a", 1e9), ("b", 1.8e9):
        pq.write_table(pa.table({name: rng.normal(mean, 5e7, 500)}), tmp_path / f"{side}.parquet")
    report = recordgate.drift(tmp_path / "a.parquet", tmp_path / "b.parquet")
    assert report.passed == (name in ("seenAt", "event_time"))


@pytest.mark.parametrize("form", ["%Y-%m-%d %H", "%Y%m%d%H", "%m/%d/%Y", "%d.%m.%Y %H:%M"])
def test_dates_in_other_forms_may_move_on_and_not_back(table, form):
    starts = [datetime(2025, 10, 31) + timedelta(shift) for shift in (0, 1, 2, -365)]
    *days, stale = (
        table(str(n), [f"{time:{form}}" for time in moments(start, 1)[::100] * 50])
        for n, start in enumerate(starts)
    )
    assert recordgate.drift(days[0], days[1]).passed and recordgate.drift(*days[1:]).passed
    assert counts(recordgate.drift(days[0], stale)) == DRIFTED


def test_a_misspelt_slice_is_said_to_be_no_feature(table):
    [finding] = recordgate.drift(table("a", [1, 2]), table("b", [1, 2]), slice="y").findings
    assert "no record has this feature" in finding.samples[0].detail
