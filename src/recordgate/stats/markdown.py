"""Statistics as GitHub-flavoured Markdown of bounded size: a table for each split."""

from collections.abc import Iterator

from recordgate.report.markdown import code, fitted, table
from recordgate.report.words import listing, plural
from recordgate.stats.phrases import (
    SliceLine,
    figure,
    flags,
    percent,
    slice_lines,
    span,
    strings_text,
)
from recordgate.stats.values import SplitStatistics, StatisticsValues

_MOST_ROWS = 200  # Of a split. Those with a flag come first.
_MOST_SPLITS = 8
_MOST_DAMAGE = 10
_FIGURES = ("distinct", "min", "median", "max", "mean", "std")
_HEADINGS = ["Feature", "Kind", "Present", "Length", *map(str.title, _FIGURES), "Remarks"]
_OF_SLICES = ["Slice", "Records", "Share", "Remarks"]


def to_markdown(statistics: StatisticsValues) -> str:
    return fitted("statistics", lambda most: _blocks(statistics, most), _MOST_ROWS)


def _blocks(statistics: StatisticsValues, most: int) -> Iterator[str]:
    damaged = "DAMAGED, " if statistics.damage else ""
    yield f"### recordgate statistics: {damaged}{plural(statistics.records, 'record')}"
    if damage := statistics.damage[:_MOST_DAMAGE]:
        yield "The data is damaged, so the statistics are incomplete:"
        yield "\n".join(f"- {code(d.code)} ({d.count:,}): {code(d.first, 300)}" for d in damage)
    splits = sorted(statistics.splits.items(), key=lambda item: -item[1].records)[:_MOST_SPLITS]
    for name, split in splits:
        size = f"{plural(split.records, 'record')}, {plural(len(split.features), 'feature')}"
        yield f"#### {code(name)}: {size}" if name else f"#### {size}"
        names = sorted(split.features, key=lambda n: (not flags(split.features[n], split), n))
        if shown := names[:most]:
            yield table(_HEADINGS, range(2, len(_HEADINGS) - 1), (_cells(n, split) for n in shown))
        if rest := len(names) - len(shown):
            yield f"Left out: {plural(rest, 'feature')}. `--json` writes all."
        slices = slice_lines(split)
        if slices[:most]:
            yield table(_OF_SLICES, range(1, 3), map(_slice_cells, slices[:most]))
        if rest := len(slices[most:]):
            yield f"Left out: {plural(rest, 'slice')}. `--json` writes all."
    if rest := len(statistics.splits) - len(splits):
        yield f"Left out: {plural(rest, 'smaller split')}. `--json` writes all."
    if rest := len(statistics.damage) - len(damage):
        yield f"Left out: {plural(rest, 'finding')} of damage. `--json` writes all."


def _cells(name: str, split: SplitStatistics) -> list[str]:
    feature = split.features[name]
    remarks = [f"**{flag}**" for flag in flags(feature, split)]
    if feature.kind == "BYTES" and (strings := strings_text(feature)):
        remarks.append(code(strings))
    return [
        code(name),
        feature.kind or "none",
        percent(feature.present / split.records),
        span(feature.min_length, feature.max_length),
        *(figure(getattr(feature, field)) for field in _FIGURES),
        ", ".join(remarks),
    ]


def _slice_cells(line: SliceLine) -> list[str]:
    remarks = code(listing(line.flags)) if line.flags else ""
    return [code(line.name), figure(line.records), percent(line.share), remarks]
