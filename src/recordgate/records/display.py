"""Finds records, and shows them to a person or a program."""

import base64
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from recordgate import _native
from recordgate.limits import MAX_PIXELS
from recordgate.records import wording
from recordgate.records.discovery import Dataset
from recordgate.records.encodings import Undecodable, decode, image_format
from recordgate.records.kinds import KIND_OF
from recordgate.records.planning import to_shards
from recordgate.records.reader import Reader
from recordgate.records.shard import Span
from recordgate.report import words
from recordgate.report.model import Sample

if TYPE_CHECKING:
    from recordgate._native import _Feature, _Values

_MOST_VALUES = 8
_MOST_STEPS = 4


@dataclass(frozen=True)
class Found:
    """A record, or with no `features`, a place that holds none: its detail says why."""

    at: Sample
    features: "list[_Feature] | None" = None


def find(
    dataset: Dataset, id: Sequence[str], record: int | None = None, value: str | None = None
) -> Iterator[Found]:
    """Every record in order, or those from index `record` on, or those whose id is `value`.

    The index counts frames through the dataset's files in order.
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
                if value in (None, at.id):
                    yield _decode(at, batch, position)
        if value is None and shown is None and reader.frames_seen >= skip:
            yield from _damage(reader, reader.frames_seen + 1)
        skip = max(0, skip - reader.frames_seen)


def _damage(reader: Reader, before: int) -> Iterator[Found]:
    for finding in reader.tally.findings():
        for sample in finding.samples:
            record = -1 if sample.record is None else sample.record
            if finding.severity == "error" and reader.shard.span.first <= record < before:
                yield Found(replace(sample, detail=f"{finding.code}: {sample.detail}"))


def _decode(at: Sample, batch: _native.Batch, position: int) -> Found:
    features = _native.decode(batch.format, batch.payload(position))
    if isinstance(features, tuple):
        return Found(replace(at, detail=wording.detail(features[0], features[1:])))
    return Found(at, sorted(features, key=lambda feature: (feature[1], feature[0])))


def to_text(found: Found) -> str:
    lines = [words.sample_line(found.at)]
    features = found.features or []
    width = min(40, max((len(name) for name, *_ in features), default=0))
    for name, is_list, lists, shape, keys in features:
        label = f"  {words.printable(name):<{width}}  "
        if not is_list:
            lines.append(label + _values_text(lists[0], shape, keys))
            continue
        lines.append(f"{label}feature list of {words.plural(len(lists), 'step')}")
        lines += [f"    {n}: {_values_text(step)}" for n, step in enumerate(lists[:_MOST_STEPS])]
        if len(lists) > _MOST_STEPS:
            lines.append(f"    ... and {len(lists) - _MOST_STEPS:,} more")
    return "\n".join(lines)


def _values_text(
    stored: "_Values", shape: list[int] | None = None, keys: list[int] | None = None
) -> str:
    stored_type, values = stored
    if not stored_type:
        return "(no kind set)"
    items = [_value_text(value) for value in values[:_MOST_VALUES]]
    if keys is not None:
        items = [f"{key}: {item}" for key, item in zip(keys, items, strict=False)]
    text = ", ".join(items) or ("(empty)" if keys is None else "(all zero)")
    if len(values) > _MOST_VALUES:
        text += f", ... ({len(values):,} values{_extremes(values)})"
    form = stored_type if keys is None else f"sparse {stored_type}"
    return f"{form}{wording.shape(shape or [len(values)])}  {text}"


def _extremes(values: list[Any]) -> str:
    if isinstance(values[0], bytes):
        return ""
    finite = [value for value in values if math.isfinite(value)]
    text = (
        f", from {wording.number(min(finite))} to {wording.number(max(finite))}" if finite else ""
    )
    return text + (
        f", {len(values) - len(finite):,} not finite" if len(finite) < len(values) else ""
    )


def _value_text(value: bytes | float) -> str:
    if not isinstance(value, bytes):
        return wording.number(value)
    size = words.plural(len(value), "byte")
    text = _as_utf8(value)
    if text is not None:
        return words.quote(text, 80) + (f" ({size})" if len(text) > 80 else "")
    if kind := image_format(value):
        try:
            pixels = decode(value, "IMAGE", None, MAX_PIXELS)
        except Undecodable as error:
            return f"<{kind} that does not decode ({error}), {size}>"
        return f"<{kind} {'x'.join(map(str, pixels.shape))} {pixels.dtype}, {size}>"
    return f"<{size}: {value[:12].hex(' ')}{' ...' * (len(value) > 12)}>"


def _as_utf8(value: bytes) -> str | None:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return None


def to_json(found: Found) -> dict[str, Any]:
    """The whole record. Bytes that are not UTF-8 are base64, and NaN and infinities are text."""
    at = found.at
    document: dict[str, Any] = {
        "file": at.file,
        "record": at.record,
        "offset": at.offset,
        "id": at.id,
    }
    if found.features is None:
        return {**document, "error": at.detail}
    document |= {"features": {}, "feature_lists": {}}
    for name, is_list, lists, shape, keys in found.features:
        steps = [
            {"kind": KIND_OF.get(stored_type), "values": list(map(_value_json, values))}
            for stored_type, values in lists
        ]
        if is_list:
            document["feature_lists"][name] = steps
            continue
        tensor = {} if shape is None else {"dtype": lists[0][0], "shape": shape, "keys": keys}
        document["features"][name] = steps[0] | tensor
    return document


def _value_json(value: bytes | float) -> Any:
    if isinstance(value, bytes):
        text = _as_utf8(value)
        return {"base64": base64.b64encode(value).decode()} if text is None else text
    return value if math.isfinite(value) else wording.number(value)
