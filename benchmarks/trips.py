"""A made-up year of trips, with weekdays, seasons, growth and holidays; and what can go wrong."""

import io
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image

from tests.support.days import FAULTS as COARSE_FAULTS

Columns = dict[str, Any]
Fault = Callable[[Columns], Columns]
FIRST = date(2025, 1, 6)
CONTRACT = """id: "key" allow_unexpected: true slice { by: "city" }
feature { name: "depth" encoding: RAW dtype: "float32" }"""
# By month and day: its trips and its fares, over those of a Sunday.
HOLIDAYS = dict.fromkeys(
    [(1, 1), (1, 20), (2, 17), (5, 26), (6, 19), (7, 4), (9, 1), (11, 27)], (0.9, 1.0)
) | {(12, 25): (0.5, 1.0), (12, 31): (1.8, 1.6)}
_TRIPS_BY_WEEKDAY = 0.95, 1, 1, 1.05, 1.2, 1.1, 0.8
_CITIES = np.array([b"Oslo", b"Lima", b"Pune", b"Kobe", b"Graz", b"Cork"], object)
_PRODUCTS = np.array([b"product%d" % n for n in range(12)], object)


def holiday(number: int) -> tuple[float, float] | None:
    today = FIRST + timedelta(number)
    return HOLIDAYS.get((today.month, today.day))


@cache
def _photos(size: tuple[int, int] = (8, 6), mode: str = "RGB", format: str = "PNG") -> Any:
    rng, photos = np.random.default_rng(0), []
    for _ in range(2000):
        image = Image.frombytes(mode, size, rng.bytes(size[0] * size[1] * len(mode)))
        image.save(buffer := io.BytesIO(), format)
        photos.append(buffer.getvalue())
    return np.array(photos, object)


def day(number: int, seed: int = 0) -> Columns:
    rng, age = np.random.default_rng([seed, number]), number / 365
    weekday = 6 if holiday(number) else (FIRST + timedelta(number)).weekday()
    more, dearer = holiday(number) or (1, 1)
    is_off, weather = weekday >= 5, rng.normal()
    count = rng.poisson(3000 * 1.6**age * _TRIPS_BY_WEEKDAY[weekday] * more * (1 + 0.04 * weather))
    sizes = np.array([30, 25, 20, 10, 8, 4 + 8 * age])
    city = rng.choice(len(_CITIES), count, p=sizes / sizes.sum())
    seconds = (rng.normal(14 + is_off, 5, count) % 24 * 3600).astype(np.int64)
    fare = rng.lognormal(2.3 + 0.1 * city, 0.7) * dearer * 1.06**age * (1 + 0.08 * is_off)
    speed = rng.normal(29 + 1.2 * is_off - np.cos(2 * np.pi * age) - 0.3 * weather, 8, count)
    payments = np.array([b"cash", b"card", b"app"], object)
    return {
        "key": np.array([b"%d-%d" % (number, n) for n in range(count)], object),
        "ts": (FIRST - date(1970, 1, 1)).days * 86_400 + number * 86_400 + seconds,
        "hour": seconds // 3600,
        "city": _CITIES[city],
        "fare": fare.round(2),
        "speed": speed,
        "rating": _some(rng.integers(1, 6, count).astype(float), 0.01, np.nan, rng),
        "payment": rng.choice(payments, count, p=[0.5 - 0.15 * age, 0.3, 0.2 + 0.15 * age]),
        "product": rng.choice(_PRODUCTS, count),
        "street": np.array([b"s%d" % n for n in rng.integers(0, 1500, count)], object),
        "label": (rng.random(count) < 0.03 + 0.005 * is_off).astype(np.int64),
        "velocity": rng.normal([8, 0, 0], [3, 1, 0.2], (count, 3)),
        "joints": rng.normal(0, 1, (count, 6)),
        "grid": (rng.random((count, 70)) < 0.04) * rng.exponential(1, (count, 70)),
        "depth": rng.integers(1, 80, (count, 70)),
        "photo": rng.choice(_photos(), count),
    }


def _some(values: Any, share: float, other: Any, rng: Any = None) -> Any:
    chosen = (rng or np.random.default_rng(0)).random(len(values)) < share
    return np.where(chosen, other, values)


def _in(name: str, change: Callable[[Any], Any]) -> Fault:
    return lambda columns: columns | {name: change(columns[name])}


def _in_kobe(change: Callable[[Any], Any]) -> Fault:
    return lambda c: c | {"speed": np.where(c["city"] == b"Kobe", change(c["speed"]), c["speed"])}


def _only(keep: Callable[[Columns], Any]) -> Fault:
    return lambda columns: {name: values[keep(columns)] for name, values in columns.items()}


def _other_photos(**how: Any) -> Fault:
    return _in("photo", lambda photos: np.resize(_photos(**how), len(photos)))


# None stands for the last good day, delivered again.
FAULTS: dict[str, Fault | None] = {
    **{name: _in(feature, change) for name, (feature, change, _) in COARSE_FAULTS.items()},
    "1% of the records": _only(lambda columns: slice(None, None, 100)),
    "a label from 3% to 12%": _in("label", lambda x: _some(x, 0.09, 1)),
    "a label from 3% to 0.5%": _in("label", lambda x: _some(x, 5 / 6, 0)),
    "one class of twelve gone": _only(lambda columns: columns["product"] != b"product7"),
    "8% at -999": _in("speed", lambda x: _some(x, 0.08, -999)),
    "NaN from 1% to 9%": _in("rating", lambda x: _some(x, 0.08, np.nan)),
    "a vocabulary replaced": _in("street", lambda x: [v.upper() for v in x]),
    "x and y swapped": _in("velocity", lambda x: x[:, [1, 0, 2]]),
    "one joint in degrees": _in("joints", lambda x: x * [1, 1, 1, 1, 57.3, 1]),
    "depth in millimetres": _in("depth", lambda x: x * 1000),
    "images turned": _other_photos(size=(6, 8)),
    "images in another format": _other_photos(format="BMP"),
    "images with alpha": _other_photos(mode="RGBA"),
    "last year's data": _in("ts", lambda x: x - 365 * 86_400),
    "yesterday's data again": None,
    "one city's dead sensor": _in_kobe(lambda x: x * 0),
    "one city's biased sensor": _in_kobe(lambda x: x + 8),
    "one city lost": _only(lambda columns: columns["city"] != b"Graz"),
    "a feature lost": lambda columns: {n: v for n, v in columns.items() if n != "rating"},
    "a label as floats": _in("label", lambda x: x.astype(float)),
    "hours in another zone": _in("hour", lambda x: (x + 6) % 24),
}


def to_arrow(columns: Columns) -> pa.RecordBatch:
    """Every column as lists, which is how TFDV takes them."""
    raw = [row.tobytes() for row in columns["depth"].astype("<f4")]
    arrays = {}
    for name, values in (columns | {"depth": raw}).items():
        width = values.shape[1] if getattr(values, "ndim", 1) == 2 else 1
        flat = pa.array(values.ravel() if width > 1 else values)
        flat = flat.cast(pa.float32(), safe=False) if flat.type == pa.float64() else flat
        is_absent = flat.is_null().to_numpy(zero_copy_only=False)[::width]
        ends = np.append(0, np.cumsum(~is_absent * width))
        offsets = pa.array(ends, pa.int32(), mask=np.append(is_absent, False))
        arrays[name] = pa.ListArray.from_arrays(offsets, flat.drop_null())
    return pa.RecordBatch.from_pydict(arrays)
