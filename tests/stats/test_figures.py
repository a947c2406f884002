"""Statistics agree with numpy, and do not depend on how the records are cut or run."""

import itertools
import json
import math
import pickle
import random
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import recordgate
from recordgate import RecordgateError, Statistics
from recordgate.synthetic import serialize
from tests.conversion import wire
from tests.support import cli
from tests.support.media import photo
from tests.support.records import KINDLESS, NO_FLOATS, dataset, example, frames, save

N = 60_000
NOW = 1_700_000_000 * 10**9


def mixed(rng, share, a, b):
    return np.where(rng.random(N) < share, a, b)


COLUMNS = {
    "normal": lambda r: r.normal(3, 2, N),
    "non-finite": lambda r: mixed(
        r, 0.2, r.choice([np.nan, np.inf, -np.inf], N), r.normal(0, 1, N)
    ),
    "heavy tail": lambda r: r.lognormal(0, 8, N),
    "heavy tails about an offset": lambda r: 1e4 + r.standard_cauchy(N),
    "imputed mean": lambda r: mixed(r, 0.3, 0.123, r.normal(0, 1, N)),
    "sparse": lambda r: mixed(r, 0.9, -0.0, r.normal(0, 1, N)),
    "tiny": lambda r: r.normal(0, 1e-42, N),
    "few": lambda r: r.integers(-3, 900, N),
    "just too many": lambda r: r.integers(1, 1100, N),
    "zipf": lambda r: r.zipf(1.2, N),
    "timestamps": lambda r: NOW + r.integers(0, 86_400 * 10**9, N),
    "timestamps and strays": lambda r: mixed(r, 0.1, r.integers(0, 2**62, N), NOW + np.arange(N)),
    "extremes": lambda r: r.choice([-(2**63), 2**63 - 1, 2**63 - 2, 0], N),
    "near the greatest": lambda r: 2**63 - 1 - r.integers(0, 5000, N),
    "hashes": lambda r: r.integers(-(2**63), 2**63 - 1, N),
}


def column(name):
    values = COLUMNS[name](np.random.default_rng(0))
    return values.astype(np.float32) if values.dtype.kind == "f" else values


@pytest.mark.parametrize("name", COLUMNS)
def test_numbers(tmp_path, name):
    values = column(name)
    records = [serialize({"x": part}) for part in np.split(values, 600)]
    data = dataset(tmp_path, {f"records.{n}": records[n::3] for n in range(3)})
    found = recordgate.statistics(data).splits[""].features["x"]
    finite = np.sort(values[np.isfinite(values)])
    assert (found.present, found.values, found.min_length, found.max_length) == (600, N, 100, 100)
    assert (found.nan, found.infinite) == (np.isnan(values).sum(), np.isinf(values).sum())
    assert (found.zeros, found.min, found.max) == ((values == 0).sum(), finite[0], finite[-1])
    exact = [*map(Fraction, finite.tolist())] if finite.dtype.kind == "f" else finite.tolist()
    mean = Fraction(sum(exact), len(exact))
    assert found.mean == float(mean)
    std = math.sqrt(Fraction(sum(x * x for x in exact), len(exact)) - mean**2)
    assert found.std == pytest.approx(std, rel=1e-12, abs=0)
    distinct = len(np.unique(finite))
    assert found.distinct == pytest.approx(distinct, rel=0.05 * (distinct > 1000))
    for share, value in found.quantiles.items():
        low, high = (
            np.searchsorted(finite, value, side) / len(finite) for side in ("left", "right")
        )
        assert low - 0.01 <= float(share) <= high + 0.01
    assert sum(count for _, count in found.nonzero) + found.zeros == len(finite)


@pytest.mark.parametrize("most", [1000, 10**9])
def test_strings(tmp_path, most):
    values = [f"v{n % most}" for n in np.random.default_rng(0).zipf(1.2, N)]
    data = dataset(tmp_path, {"records.0": [{"x": values[n::100]} for n in range(100)]})
    found, counts = recordgate.statistics(data).splits[""].features["x"], Counter(values)
    if most == 1000:
        named = {found.hidden.get(label, label): count for label, count in found.top}
        assert (named, found.distinct) == (counts, len(counts))
    assert found.distinct == pytest.approx(len(counts), rel=0.05)
    for (value, count), expected in zip(found.top[:10], counts.most_common(10), strict=True):
        assert (value, count) == (expected[0], pytest.approx(expected[1], rel=0.02))


def test_the_json_is_the_same_for_any_sharding_order_threads_and_runner(tmp_path):
    columns = {name: np.split(column(name), 3000) for name in COLUMNS}
    records = [
        serialize(
            {k: v[n] for k, v in columns.items()}
            | {"s": b"%d" % (n * n % 4999 if n % 2 else n % 7)}
        )
        for n in range(3000)
    ]
    whole = dataset(tmp_path / "whole", {"records.0": records})
    expected = recordgate.statistics(whole, jobs=1).to_json()
    random.Random(0).shuffle(records)
    cuts = [0, 1, 30, 30, 90, 1500, 3000]
    cut = dataset(
        tmp_path / "cut", {f"records.{n}": records[cuts[n] : cuts[n + 1]] for n in range(6)}
    )
    assert recordgate.statistics(cut, jobs=2).to_json() == expected
    assert recordgate.statistics(cut, runner="DirectRunner").to_json() == expected
    save(cut / "contract.pbtxt", 'id: "s"')
    assert cli.run("validate", cut, "--stats", tmp_path / "s.json").returncode == 1
    stored = (tmp_path / "s.json").read_text()
    assert stored == recordgate.statistics(cut).to_json() == Statistics.from_json(stored).to_json()
    assert json.loads(stored) == json.loads(expected) | {"rules": ['id: "s"']}


def test_absence_lists_images_and_mixed_kinds(tmp_path):
    records = [
        example(
            {"x": [1.0, 2.0], "i": photo(0), "m": 1, "never": KINDLESS}, {"x": [[1, 2], KINDLESS]}
        ),
        example({"x": NO_FLOATS, "i": photo(0, 5, 7, "png"), "m": 2}, {"x": []}),
        example({"x": KINDLESS, "i": b"BMW" * 999, "m": "a"}),
    ]
    found = recordgate.statistics(dataset(tmp_path, {"train/a.tfrecord": records}))
    features = json.loads(found.to_json())["splits"]["train"]["features"]
    expected = {
        "x": {"kind": "FLOAT", "present": 2, "values": 2, "min_length": 0, "std": 0.5},
        "x (feature list)": {"present": 2, "steps": 2, "kindless_steps": 1, "max_step_length": 2},
        "never": {"kind": None, "present": 0},
        "m": {"kind": "INT64", "kinds": {"BYTES": 1, "INT64": 2}, "mean": 1.5},
        "i": {"image_formats": {"jpeg": 1, "png": 1}, "image_widths": [[7, 1], [12, 1]]},
    }
    assert {
        name: {key: features[name][key] for key in own} for name, own in expected.items()
    } == expected
    assert "jpeg and png, 5-8 x 7-12" in str(found) and "[mixed kinds]" in str(found)
    assert pickle.loads(pickle.dumps(found)) == found


def test_recordio_counts_unstored_zeros_and_keeps_doubles(tmp_path):
    tensor = wire.tensor([1e300, -1e300], "float64", keys=[1, 3], shape=[4])
    found = recordgate.statistics(save(tmp_path / "a.pbr", wire.frame(wire.record(tensor))))
    values = found.splits[""].features["features/values"]
    assert (values.values, values.zeros, values.max, values.mean) == (4, 2, 1e300, 0)
    assert values.std == pytest.approx(1e300 / math.sqrt(2))
    assert "svg" in found.to_html() and found.to_tfdv()


@pytest.mark.filterwarnings("error")
def test_doubles_of_any_size_are_drawn_and_compared(tmp_path):
    sides = []
    for n, values in enumerate([
        [5e-324 * i for i in range(3000)],
        [5e-324 * (i % 3) for i in range(300)],
        [5e-324] * 300,
        [1e-310 * i for i in range(-300, 300)] + [1e300],
        [5.9e305 * i for i in range(-300, 300)],
        [10.0 + i for i in range(300)],
    ]):  # fmt: skip
        rows = [wire.record(wire.tensor([value], "float64")) for value in values]
        sides.append(recordgate.statistics(wire.write(tmp_path / f"{n}.pbr", rows)))
        assert "svg" in sides[-1].to_html() and sides[-1].to_tfdv()
    for before, after in itertools.product(sides, sides):
        report = recordgate.drift(before, after)
        assert report.passed == (before is after) and "svg" in report.to_html()


def test_rtp_rows(tmp_path):
    config = save(
        tmp_path / "fg.json", '{"features": [{"feature_name": "a", "feature_type": "raw_feature"}]}'
    )
    rows = save(tmp_path / "rows.txt", "1;0.5\n0;1.5\n")
    found = recordgate.statistics(rows, fg_config=config, selected_cols="0,1")
    assert found.splits[""].features["a"].mean == 1
    assert recordgate.drift(found, rows, fg_config=config, selected_cols="0,1").passed


def test_damage_gives_exit_1_and_stays_in_the_stored_statistics(tmp_path):
    good, cut = (
        save(tmp_path / n, frames([{"x": 1}] * 3)[:end]) for n, end in [("a", None), ("b", -1)]
    )
    result = cli.run("stats", cut, "--json", stored := tmp_path / "s.json")
    assert result.returncode == 1 and "truncated-file" in result.stderr
    assert "2 records, 1 feature" in result.stdout
    assert [finding.code for finding in recordgate.drift(good, stored).findings] == [
        "truncated-file"
    ]


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("yes;0.5", "wrong-kind"),
        ("1;much", "wrong-kind"),
        (";0.5", "missing-feature"),
        ("1;0.5;0.5", "wrong-column-count"),
        ("1;0.5\x020.5", "wrong-field-count"),
    ],
)
def test_a_row_or_value_that_cannot_be_read_is_damage(tmp_path, row, code):
    feature = '{"feature_name": "a", "feature_type": "raw_feature"}'
    config = save(tmp_path / "fg.json", f'{{"features": [{feature}]}}')
    good = save(tmp_path / "good.txt", "1;0.5\n" * 500)
    bad = save(tmp_path / "bad.txt", good.read_text() + f"{row}\n" * 2)
    flags = "--fg-config", config, "--selected-cols", "0,1"
    for _ in "full", "cached":
        where = "--json", tmp_path / "s.json", "--cache", tmp_path / "cache"
        assert cli.run("stats", bad, *flags, *where).returncode == 1
        found = cli.report("drift", good, tmp_path / "s.json", *flags)["findings"]
        assert [(f["code"], f["severity"], f["count"]) for f in found] == [(code, "error", 2)]
    # Neither a contract's errors nor its budgets change the statistics.
    rules = f'feature {{ name: "a" max: 0 }} budget {{ codes: "{code}" }}'
    contract = "--contract", save(tmp_path / "c.pbtxt", rules)
    cli.run("validate", bad, *flags, *contract, "--stats", tmp_path / "v.json")
    assert (tmp_path / "v.json").read_text() == (tmp_path / "s.json").read_text()


def test_outputs_replace_only_earlier_ones(tmp_path):
    data = save(tmp_path / "data", frames([{"x": "\x1b[2J"}] * 2))
    outputs = [word for flag in ("json", "html", "tfdv") for word in (f"--{flag}", tmp_path / flag)]
    for _ in range(2):
        result = cli.run("stats", data, *outputs)
        assert result.returncode == 0 and "\x1b" not in result.stdout
    other = save(tmp_path / "other", frames([b"0123456789"]))
    assert "is not statistics" in cli.refusal("stats", data, "--tfdv", other)
    assert "is not a report" in cli.refusal("validate", data, "--json", tmp_path / "json")
    assert cli.refusal("stats", tmp_path / "typo", *outputs) and (tmp_path / "json").exists()
    assert "unquoted" in cli.refusal("drift", tmp_path / "*.json", data)
    assert "is an input" in cli.refusal(
        "drift", tmp_path / "json", data, "--json", tmp_path / "json"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 3, "splits": {}}', "have version 3"),
        ('{"version": 1, "verdict": "PASS"}', "it is a report"),
        ('{"version": 1, "splits": {"": {"rec', "not recordgate's statistics"),
        ("", "not recordgate's statistics|empty"),
    ],
)
def test_other_json_is_refused(tmp_path, text, cause):
    with pytest.raises(RecordgateError, match=f"s.json: .*({cause})"):
        recordgate.drift(save(tmp_path / "s.json", text), tmp_path / "s.json")


def test_stored_statistics_of_version_1_open_whole():
    path = Path(__file__).with_name("version1.json")
    found = Statistics.from_json(path.read_text())
    assert json.loads(found.to_json()) == json.loads(path.read_text())
    assert recordgate.drift(path, found).passed and "fare" in found.to_html()
