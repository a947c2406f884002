"""What the page of a drift report shows of one feature: its largest move, histogram and trend."""

import math
from collections.abc import Sequence

from recordgate.drifting import moves, times
from recordgate.drifting.judging import Place, Verdict
from recordgate.drifting.limits import Gauge, Move
from recordgate.report.values import Chart, Comparison, Trend
from recordgate.stats.charts import chart_of
from recordgate.stats.phrases import figure, percent
from recordgate.stats.pooling import Pooled

_MOST_POINTS = 90  # The last of a trend.


def comparison_of(place: Place, verdict: Verdict, names: Sequence[str]) -> Comparison:
    """`names` has one for each baseline."""
    name, found = place.feature or "", verdict.found
    ranked = found.values() or [move for move in verdict.measured if move.limit is not None]
    largest = max(ranked, key=lambda move: move.distance, default=Move("", 0, 0))
    text, gauge = largest.text if largest.distance else "", largest.gauge
    if verdict.role and not found:
        text = "an id, a group or a time: its values may move"
        gauge = gauge if verdict.role == moves.KEY else times.median_time(verdict.role)
    sides = [Pooled.of(name, verdict.earlier), Pooled.of(name, [verdict.now])]
    chart = chart_of([largest.within(side) for side in sides] if largest.within else sides)
    trend = None
    if gauge and names[1:]:
        days = [Pooled.of(name, [day]) for day in (*verdict.earlier, verdict.now)]
        trend = _trend(gauge, days[-_MOST_POINTS:], [*names, "current"][-_MOST_POINTS:])
    figures = largest.distance, largest.limit
    return Comparison(name, place.split, tuple(found), *figures, text, chart, trend, place.slice)


def _trend(gauge: Gauge, days: Sequence[Pooled], names: Sequence[str]) -> Trend | None:
    values = [gauge.read(day) if day.records else None for day in days]
    known = [float(value) for value in values if value is not None and math.isfinite(value)]
    if len(known) < 2:
        return None
    # The axis covers the feature's own spread, so that a steady feature looks steady.
    ends = [*known, *((0,) if gauge.reach is None else gauge.reach)]
    low, high = min(ends) / 2, max(ends) / 2  # Halved, their difference cannot overflow.
    write = gauge.write or (percent if gauge.reach is None else figure)
    points = tuple(
        (
            at,
            round(Chart.HEIGHT * ((value / 2 - low) / (high - low) if high > low else 0.5), 1),
            name,
            write(value),
        )
        for at, (name, value) in enumerate(zip(names, values, strict=True))
        if value is not None and math.isfinite(value)
    )
    return Trend(gauge.caption.rstrip(":"), len(days) - 1, points)
