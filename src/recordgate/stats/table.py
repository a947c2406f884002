"""Statistics as a compact table for a terminal."""

from collections.abc import Iterator

from recordgate.report.words import listing, plural, printable, shorten_middle
from recordgate.stats.phrases import figure, flags, percent, slice_lines, span, strings_text
from recordgate.stats.values import FeatureStatistics, SplitStatistics, StatisticsValues

_MOST_ROWS = 60  # Of a split. Those with a flag come before the cut.
_MOST_SPLITS = 8
_MOST_SLICES = 12
_HEADINGS = [
    "feature",
    "kind",
    "present",
    "length",
    "distinct",
    "min",
    "median",
    "max",
    "mean",
    "std",
]
_FIRST_OF_NUMBERS = _HEADINGS.index("min")


def to_table(statistics: StatisticsValues) -> str:
    splits = list(statistics.splits.items())
    parts = ["\n".join(_lines(name, split)) for name, split in splits[:_MOST_SPLITS]]
    if splits[_MOST_SPLITS:]:
        parts.append(f"... and {plural(len(splits) - _MOST_SPLITS, 'more split')}")
    return "\n\n".join(parts) or "0 records"


def _lines(name: str, split: SplitStatistics) -> Iterator[str]:
    title = f"{plural(split.records, 'record')}, {plural(len(split.features), 'feature')}"
    yield f"{printable(name)}: {title}" if name else title
    if not split.features:
        return
    shown = sorted(
        sorted(split.features, key=lambda n: not flags(split.features[n], split))[:_MOST_ROWS]
    )
    rows = [_HEADINGS, *(_cells(name, split.features[name], split) for name in shown)]
    widths = [max(len(row[n]) for row in rows if n < len(row)) for n in range(len(_HEADINGS))]
    for row, feature in zip(rows, [None, *map(split.features.get, shown)], strict=True):
        cells = [c.ljust(widths[n]) if n < 2 else c.rjust(widths[n]) for n, c in enumerate(row)]
        if feature and feature.kind == "BYTES":
            cells.append(strings_text(feature, 2))
        if feature and (found := flags(feature, split)):
            cells.append(f"[{', '.join(found)}]")
        yield "  ".join(cells).rstrip()
    if rest := len(split.features) - len(shown):
        yield f"... and {plural(rest, 'more feature')}; --json or --html lists them"
    slices = slice_lines(split)
    for line in slices[:_MOST_SLICES]:
        name, flagged = (shorten_middle(printable(t), 80) for t in (line.name, listing(line.flags)))
        size = f"{plural(line.records, 'record')}, {percent(line.share)}"
        yield f"slice {name}: {size}" + (f"  [{flagged}]" if line.flags else "")
    if rest := len(slices[_MOST_SLICES:]):
        yield f"... and {plural(rest, 'more slice')}; --json or --html lists them"


def _cells(name: str, feature: FeatureStatistics, split: SplitStatistics) -> list[str]:
    median = feature.median
    cells = [
        shorten_middle(printable(name), 40),
        feature.kind or "none",
        percent(feature.present / split.records),
        span(feature.min_length, feature.max_length),
        *map(
            figure, (feature.distinct, feature.min, median, feature.max, feature.mean, feature.std)
        ),
    ]
    return cells[:_FIRST_OF_NUMBERS] if median is None else cells
