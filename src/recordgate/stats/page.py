"""Statistics as one self-contained page. report/page.statistics.html lays it out."""

from typing import NamedTuple

from recordgate.report import words
from recordgate.report.templates import in_a_frame, template
from recordgate.report.values import Chart
from recordgate.stats import phrases
from recordgate.stats.charts import chart_of
from recordgate.stats.pooling import Pooled
from recordgate.stats.values import FeatureStatistics, StatisticsValues

_MOST_LINES, _MOST_IN_A_NOTEBOOK = 20_000, 2_000  # A line is one feature in one split.
_MOST_SPLITS = 6  # As page.css has colours.


class _Row(NamedTuple):
    name: str
    kinds: str
    flags: list[str]
    lines: list[FeatureStatistics | None]  # One for each split.
    chart: Chart | None

    def column(self, field: str) -> list[float | None]:
        return [getattr(line, field, None) for line in self.lines]


def to_html(statistics: StatisticsValues, most_lines: int = _MOST_LINES) -> str:
    filled = [item for item in statistics.splits.items() if item[1].records]
    splits = dict(sorted(filled, key=lambda item: -item[1].records)[:_MOST_SPLITS])
    names = sorted({name for split in splits.values() for name in split.features})

    def flags_of(name: str) -> list[str]:
        by_split = {key: phrases.flags(s.features.get(name), s) for key, s in splits.items()}
        found = dict.fromkeys(flag for flags in by_split.values() for flag in flags)
        where = {flag: [key for key in splits if flag in by_split[key]] for flag in found}
        return [
            flag
            if len(keys) == len(splits)
            else f"{flag} in {words.listing(list(map(phrases.split_title, keys)), most=2)}"
            for flag, keys in where.items()
        ]

    def row(name: str) -> _Row:
        lines = [split.features.get(name) for split in splits.values()]
        kinds = " ".join(sorted({line.kind for line in lines if line and line.kind}))
        chart = chart_of([Pooled.of(name, [split]) for split in splits.values()])
        return _Row(name, kinds, flags[name], lines, chart)

    flags = {name: flags_of(name) for name in names}
    shown = sorted(names, key=lambda name: not flags[name])[: most_lines // max(len(splits), 1)]
    return template("statistics").render(
        statistics=statistics,
        splits=splits,
        rows=list(map(row, shown)),
        slices=[(key, line) for key, s in splits.items() for line in phrases.slice_lines(s)],
        features=len(names),
        flagged=sum(map(bool, flags.values())),
        other_splits=len(filled) - len(splits),
        phrases=phrases,
    )


def to_notebook(statistics: StatisticsValues) -> str:
    heading = f"recordgate: statistics of {words.plural(statistics.records, 'record')}"
    return in_a_frame(
        heading, "recordgate statistics", to_html(statistics, _MOST_IN_A_NOTEBOOK), 640
    )
