"""A report as one self-contained page of bounded size. page.report.html lays it out."""

import base64
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

from markupsafe import Markup
from PIL import Image

from recordgate.report import words
from recordgate.report.codes import ERROR
from recordgate.report.templates import clip, in_a_frame, template
from recordgate.report.values import (
    Change,
    Finding,
    Picture,
    Preview,
    ReportValues,
    Sample,
    Thumbnail,
)

_PAGE_BYTES = 9_500_000
_NOTEBOOK_BYTES = 2_000_000  # A notebook stores its outputs.
_PICTURES_SHARE = 0.6
_BYTES_A_COMPARISON = 1500
_MOST_FINDINGS = 3000  # More rows make a browser slow to sort them.
_FEWEST_IN_FULL = 100
_FRAME = re.compile(r"(?<![a-z])(frame[_/-]?)([0-9]{1,9})(?![0-9])", re.IGNORECASE)
# Equal pixels are near black, and the least error is already far from it. page.css has the key.
_EQUAL = (18, 20, 28)
_HEAT = ((124, 77, 230), (240, 90, 90), (255, 236, 130))


@dataclass(frozen=True)
class _Row:
    """One finding, or several whose features differ only in frame number."""

    feature: str | None
    frames: str
    members: list[int]  # Indices into the report's findings.
    fewest: int
    most: int
    change: Change | None


def to_html(report: ReportValues) -> str:
    return _page(report, _PAGE_BYTES)


def to_notebook(report: ReportValues) -> str:
    rows = len(_fold(report.findings))
    height = min(640, 380 + 48 * rows) if rows else 260
    heading = Markup("recordgate: <b>{}</b>, {}").format(report.verdict, clip(words.scope(report)))
    height = 640 if report.comparisons else height
    return in_a_frame(heading, "recordgate report", _page(report, _NOTEBOOK_BYTES), height)


def _page(report: ReportValues, limit: int) -> str:
    """Renders less and less until the page fits: first fewer samples, then fewer findings."""
    report = replace(report, findings=list(map(_worst_first, report.findings)))
    findings = report.findings
    groups = _fold(findings)
    ranked = _rank(findings, groups)
    pictures = _pictures(findings, ranked[:_MOST_FINDINGS], int(limit * _PICTURES_SHARE))
    previews = sum(bool(sample.preview) for finding in findings for sample in finding.samples)
    listed = in_full = min(len(findings), _MOST_FINDINGS)
    most_compared = len(report.comparisons)
    while True:
        shown = set(ranked[:listed])
        samples = {i: findings[i].samples for i in ranked[:in_full]}
        samples |= {i: findings[i].samples[:1] for i in ranked[in_full:listed]}
        drawn = sum(turn < len(samples.get(i, ())) for i, turn in pictures)
        parts = template("report").generate(
            comparisons=report.comparisons[: min(limit // _BYTES_A_COMPARISON, most_compared)],
            control_place=_control_place,
            report=report,
            errors=sum(finding.severity == ERROR for finding in findings),
            rows=[_row(findings, g, shown) for g in groups if not shown.isdisjoint(g)],
            samples=samples,
            pictures=pictures,
            left_out=list(_left_out(findings, ranked, listed, in_full, previews - drawn)),
        )
        if page := _join(parts, limit):
            return page
        most_compared = most_compared * 3 // 4
        if in_full > _FEWEST_IN_FULL:
            in_full = max(in_full // 2, _FEWEST_IN_FULL)
        else:
            listed //= 2
            in_full = min(in_full, listed)


def _worst_first(finding: Finding) -> Finding:
    """With the pairs that have pictures at the head of its samples."""
    worst = [sample for _, sample in finding.change.pictured] if finding.change else []
    rest = (sample for sample in finding.samples if sample not in worst)
    return replace(finding, samples=(*worst, *rest)[: len(finding.samples)])


def _join(parts: Iterator[str], limit: int) -> str | None:
    page = bytearray()
    for part in parts:
        page += part.encode()
        if len(page) > limit:
            return None
    return page.decode()


def _left_out(
    findings: list[Finding], ranked: list[int], listed: int, in_full: int, previews: int
) -> Iterator[str]:
    if codes := Counter(findings[i].code for i in ranked[listed:]).most_common():
        counts = words.listing([f"{count:,} {code}" for code, count in codes])
        yield f"{words.plural(len(ranked) - listed, 'finding')} ({counts})"
    if cut := sum(len(findings[i].samples) > 1 for i in ranked[in_full:listed]):
        yield f"all but the first sample of {words.plural(cut, 'finding')}"
    if previews:
        yield f"the pictures of {words.plural(previews, 'sample')}"


def _frame(finding: Finding) -> int:
    match = _FRAME.search(finding.feature or "")
    return int(match[2]) if match else -1


def _fold(findings: list[Finding]) -> list[list[int]]:
    """The findings of each row, by frame."""
    groups: dict[object, list[int]] = {}
    for index, finding in enumerate(findings):
        pattern, frames = _FRAME.subn(r"\1*", finding.feature or "")
        key = (finding.severity, finding.code, pattern, words.part_of(finding)) if frames else index
        groups.setdefault(key, []).append(index)
    return [sorted(group, key=lambda i: _frame(findings[i])) for group in groups.values()]


def _rank(findings: list[Finding], groups: list[list[int]]) -> list[int]:
    """The order in which findings get room. Codes and rows take turns, so none hides another."""
    rows: Counter[str] = Counter()
    places = []
    for group in groups:
        first = findings[group[0]]
        rows[first.code] += 1
        places += [(turn, rows[first.code], first.severity, i) for turn, i in enumerate(group)]
    return [place[-1] for place in sorted(places)]


def _row(findings: list[Finding], group: list[int], shown: set[int]) -> _Row:
    members = [findings[i] for i in group]
    feature, frames, change = members[0].feature, "", members[0].change
    if len(members) > 1:
        feature = _FRAME.sub(r"\1*", feature or "")
        frames = _ranges(sorted({_frame(member) for member in members}))
        changes = [member.change for member in members if member.change]
        errors = [c.max_abs_error for c in changes if c.max_abs_error is not None]
        sizes = sum(c.elements for c in changes), sum(c.differing_elements for c in changes)
        change = Change(*sizes, max(errors, default=None)) if changes else None
    counts = [member.count for member in members]
    return _Row(feature, frames, [i for i in group if i in shown], min(counts), max(counts), change)


def _ranges(numbers: list[int]) -> str:
    """Such as "frames 0-3, 7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    if len(runs) > 4:
        return words.plural(len(numbers), "frame")
    spans = (f"{run[0]}\N{EN DASH}{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"frames {', '.join(spans)}"


def _pictures(
    findings: list[Finding], ranked: list[int], room: int
) -> dict[tuple[int, int], list[str]]:
    """Data URLs by finding and sample. Each finding gets one preview before any gets a second."""
    pictures: dict[tuple[int, int], list[str]] = {}
    for turn in range(max((len(findings[index].samples) for index in ranked), default=0)):
        for index in ranked:
            previews = [(n, s.preview) for n, s in enumerate(findings[index].samples) if s.preview]
            for number, preview in previews[turn : turn + 1]:
                urls = urls_of(preview)
                room -= sum(map(len, urls))
                if room < 0:
                    return pictures
                pictures[index, number] = urls
    return pictures


def urls_of(preview: Preview | Picture) -> list[str]:
    if isinstance(preview, Picture):
        return [_data_url(own.png) for own in (preview, preview.other) if own]
    return [_png(preview.control), _png(preview.candidate), _png(preview.heat, True)]


def _data_url(png: bytes) -> str:
    return Markup(f"data:image/png;base64,{base64.b64encode(png).decode()}")


def _png(thumbnail: Thumbnail, heat: bool = False) -> str:
    mode = "RGB" if thumbnail.channels == 3 else "L"
    image = Image.frombytes(mode, (thumbnail.width, thumbnail.height), thumbnail.pixels)
    if heat:
        image.putpalette(_palette())
    image.save(file := io.BytesIO(), "PNG")
    return _data_url(file.getvalue())


@cache
def _palette() -> bytes:
    low, middle, high = _HEAT
    ramp = (
        round(a + (b - a) * step / 127)
        for start, end, first in ((low, middle, 0), (middle, high, 1))
        for step in range(first, 128)
        for a, b in zip(start, end, strict=True)
    )
    return bytes([*_EQUAL, *ramp])


def _control_place(control: Sample, candidate: Sample) -> str:
    same_id = control.id == candidate.id
    return words.place(replace(control, side="control", id=None if same_id else control.id))
