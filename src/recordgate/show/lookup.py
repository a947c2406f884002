"""Finds records by index or by a value."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from recordgate import _native
from recordgate.datasets.discovery import Dataset
from recordgate.datasets.shards import to_shards
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Span
from recordgate.report import wording
from recordgate.report.values import Sample
from recordgate.report.words import as_text

_VALUES_A_RUN = 1 << 14
_WHOLE_TEXT = 1000  # The scanner gives an id's text whole up to about this length.


@dataclass(frozen=True)
class Found:
    """A record, or with no `view`, a place that holds none: its detail says why."""

    at: Sample
    view: _native.RecordView | None = None


def runs(cursor: _native.ValueCursor) -> Iterator[list[Any]]:
    """A list's values, some at a time."""
    while run := cursor.take(_VALUES_A_RUN):
        yield run


def find(
    dataset: Dataset, id: Sequence[str], record: int | None = None, value: str | None = None
) -> Iterator[Found]:
    """Every record in order, or those from index `record` on, or those whose id is `value`.

    The index counts frames through the dataset's files in order. An id of one feature also matches
    by any one of its values. Each record can be read until the next is asked for.
    """
    skip = record or 0
    for shard in to_shards(dataset, dataset.discover()):
        reader = Reader(replace(shard, span=Span(first=skip)))
        shown = None
        for batch in reader:
            for position, place in enumerate(batch.places(id)):
                at = wording.at(place, shard.name, None)
                if value is None and shown is None and place[1] > skip:
                    yield from _damage(reader, place[1])
                shown = place[1]
                if value is None or has_id(batch, position, at.id, id, value):
                    yield _found(at, _native.RecordView(batch, position))
        if value is None and shown is None and reader.frames_seen >= skip:
            yield from _damage(reader, reader.frames_seen + 1)
        skip = max(0, skip - reader.frames_seen)


def has_id(
    batch: _native.Batch, position: int, text: str | None, id: Sequence[str], value: str
) -> bool:
    """`text` is the record's whole id."""
    if text == value:
        return True
    may_hold = len(id) == 1 and _may_hold(text, value)
    return may_hold and _holds(_native.RecordView(batch, position), id[0], value)


def _found(at: Sample, view: _native.RecordView) -> Found:
    if view.error:
        return Found(replace(at, detail=wording.detail(view.error[0], view.error[1:])))
    return Found(at, view)


def _may_hold(text: str | None, value: str) -> bool:
    """A quick test on the values' joined text. 1.0 is written there as 1."""
    if text is None:
        return False
    digits = value.rstrip("0").removesuffix(".") if "." in value else value
    return digits in text or len(text.encode()) > _WHOLE_TEXT


def _holds(view: _native.RecordView, name: str, value: str) -> bool:
    [number] = (n for n, found in enumerate(view.features()) if found[:2] == (name, False))
    cursor = view.values(number)
    with suppress(ValueError):
        wanted = value if cursor.type == "bytes" else _as_number(value, cursor.type)
        spell: Callable[[Any], str] = as_text if cursor.type == "bytes" else wording.number
        return any(wanted in map(spell, run) for run in runs(cursor))
    return False


def _as_number(value: str, stored_type: str) -> str:
    return wording.number(int(value) if "int" in stored_type else float(value))


def _damage(reader: Reader, before: int) -> Iterator[Found]:
    for finding in reader.tally.findings():
        for sample in finding.samples:
            record = -1 if sample.record is None else sample.record
            if finding.severity == "error" and reader.shard.span.first <= record < before:
                yield Found(replace(sample, detail=f"{finding.code}: {sample.detail}"))
