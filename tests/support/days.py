"""Days of made-up trips, and the ways in which one can go wrong. Benchmarks use them too."""

import numpy as np

from recordgate.synthetic import serialize

RECORDS = 3000


def day(number, count=RECORDS):
    """Columns. A record lacks a feature whose value is None."""
    rng = np.random.default_rng(number)
    return {
        "key": np.array([b"%d-%d" % (number, n) for n in range(count)], object),
        "ts": 1_700_000_000 + 86_400 * number + rng.integers(0, 86_400, count),
        "fare": rng.lognormal(2.5, 0.7, count).round(2),
        "speed": rng.normal(30, 8, count),
        "payment": rng.choice(
            np.array([b"cash", b"card", b"app"], object), count, p=[0.5, 0.3, 0.2]
        ),
        "label": (rng.random(count) < 0.03).astype(np.int64),
        "grid": (rng.random((count, 64)) < 0.04) * rng.exponential(1, (count, 64)),
    }


def _some(values, share, other):
    return [other if n % 10 < 10 * share else value for n, value in enumerate(values)]


# The feature, what becomes of its column, and the finding's code.
FAULTS = {
    "a unit change": ("fare", lambda x: x * 100, "drifted"),
    "a shift of half a standard deviation": ("speed", lambda x: x + 4, "drifted"),
    "a category renamed": ("payment", lambda x: [v.replace(b"app", b"App") for v in x], "drifted"),
    "20% NaN": ("speed", lambda x: _some(x, 0.2, np.nan), "drifted"),
    "30% of a feature missing": ("speed", lambda x: _some(x, 0.3, None), "presence-changed"),
    "a feature stuck at zero": ("speed", lambda x: x * 0, "drifted"),
    "a 3% label that is never set": ("label", lambda x: x * 0, "drifted"),
    "a sparse grid rescaled": ("grid", lambda x: x * 10, "drifted"),
    "seconds turned into milliseconds": ("ts", lambda x: x * 1000, "drifted"),
}


def with_fault(columns, name):
    feature, change, _ = FAULTS[name]
    return columns | {feature: change(columns[feature])}


def to_records(columns):
    rows = (zip(columns, row, strict=True) for row in zip(*columns.values(), strict=True))
    return [serialize({name: value for name, value in row if value is not None}) for row in rows]
