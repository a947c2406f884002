"""Tells times from other values. They move every day, but should not move back."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from recordgate.drifting import chance
from recordgate.drifting.limits import Gauge, Limits, Move
from recordgate.stats.distribution import Distribution
from recordgate.stats.pooling import Pooled
from recordgate.stats.values import TIMES

DAYS = "days"
_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
_WORDS = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OF_TIME = re.compile(
    r"t|ts|at|on|when|utc|unix|epoch|time|start|end|(date|time|expir)\w*|\w*(stamp|ated|seen)"
)
_THREE_YEARS = 3 * 365 * 86_400


def _seconds(side: Pooled, unit: str) -> Distribution:
    """Its times. Those of rare days in text are not known."""
    if unit == DAYS:
        days = side.distribution("days")
        return Distribution(days.values * 86_400.0, days.counts)
    seconds = side.nonzero.values.astype(float) / _UNITS[unit]
    are_times = (TIMES[0] <= seconds) & (seconds < TIMES[1])
    return Distribution(seconds[are_times], side.nonzero.counts[are_times])


def count_of_times(side: Pooled, unit: str) -> int:
    return side.total("dates") if unit == DAYS else _seconds(side, unit).total


def time_unit(side: Pooled) -> str | None:
    """0 and negative numbers may stand for a time that is not known, and so may other text."""
    if side.total("dates") > (0 if side.kind != "BYTES" else side.sizes.total / 2):
        is_all = side.total("dates") > 0.95 * side.nonzero.total
        return DAYS if is_all else None
    if not side.nonzero.total or side.nonzero.values[-1] < TIMES[0]:
        return None
    positive = side.nonzero.counts[side.nonzero.values > 0].sum()
    return next((unit for unit in _UNITS if count_of_times(side, unit) > 0.95 * positive), None)


def are_amounts(name: str, old: Pooled, new: Pooled, unit: str) -> bool:
    """Whether floats only lie where times would: they span years, and their name tells no time."""
    if old.kind != "FLOAT" or any(_OF_TIME.fullmatch(w.lower()) for w in _WORDS.findall(name)):
        return False
    ends = [_seconds(side, unit).quantile(share) for side in (old, new) for share in (0.01, 0.99)]
    return bool(max(ends) - min(ends) > _THREE_YEARS)


def _text(seconds: float, unit: str) -> str:
    time = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return f"{time:%Y-%m-%d}" if unit == DAYS else f"{time:%Y-%m-%d %H:%M:%S}"


def median_time(unit: str) -> Gauge:
    def read(side: Pooled) -> float | None:
        times = _seconds(side, unit)
        return times.quantile(0.5) if times.total else None

    return Gauge("median time", read, (), lambda seconds: _text(seconds, DAYS))


def stale_moves(old: Pooled, new: Pooled, unit: str, limits: Limits) -> Iterator[Move]:
    before, after = _seconds(old, unit), _seconds(new, unit)
    if any(2 * t.total <= count_of_times(s, unit) for t, s in ((before, old), (after, new))):
        return
    early, median = before.quantile(0.01), after.quantile(0.5)
    shares = [int(t.counts[t.values < early].sum()) / t.total for t in (before, after)]
    sizes = min(old.sample_size, before.total), min(new.sample_size, after.total)
    if median < early and chance.of_shares((shares[0], shares[1]), sizes) < limits.strict:
        text = (
            f"the median time is {_text(median, unit)}, "
            f"and 99% of the baseline is from {_text(early, unit)} on"
        )
        yield Move(text, shares[1] - shares[0], gauge=median_time(unit))
