"""Shows a record to a person or a program, in pieces, so that a large one takes little memory."""

import base64
import codecs
import math
from collections.abc import Iterable, Iterator
from itertools import chain
from json import dumps
from typing import Any, NamedTuple

from recordgate import _native
from recordgate.codecs import Undecodable, decode, image_format
from recordgate.codecs.refusal import TooManyPixels
from recordgate.kinds import KIND_OF
from recordgate.report import wording, words
from recordgate.show.lookup import Found, runs

_MOST_VALUES = 8
_MOST_STEPS = 4
_MOST_PIXELS = 1 << 24  # A larger image is named, and not decoded.
_PIECE = 3 << 16  # Bytes of one value. Base64 takes them in threes.


class Feature(NamedTuple):
    is_list: bool
    name: str
    number: int
    steps: int
    shape: list[int] | None
    sparse: bool


def features(view: _native.RecordView) -> list[Feature]:
    return sorted(
        Feature(is_list, name, number, steps, shape, sparse)
        for number, (name, is_list, steps, shape, sparse) in enumerate(view.features())
    )


def to_text(found: Found) -> Iterator[str]:
    yield words.sample_line(found.at) + "\n"
    view = found.view
    if view is None:
        return
    held = features(view)
    width = min(40, max((len(feature.name) for feature in held), default=0))
    for feature in held:
        first, *steps = lines(view, feature)
        yield f"  {words.printable(feature.name):<{width}}  {first}\n"
        yield from (f"    {step}\n" for step in steps)


def lines(view: _native.RecordView, feature: Feature) -> Iterator[str]:
    """Its values in short: one line, and for a feature list, some for its first steps."""
    is_list, _, number, steps, shape, sparse = feature
    if not is_list:
        keys = view.keys(number).take(_MOST_VALUES) if sparse else None
        levels, unit, decimals = view.form(number)
        text = _values_text(view.values(number), shape, keys, decimals)
        lengths = " of ".join(words.shorten_middle(wording.shape(n), 60) for n in levels)
        yield text + f" (in {unit})" * bool(unit) + f" (lengths {lengths})" * bool(levels)
        return
    yield f"feature list of {words.plural(steps, 'step')}"
    for step in range(min(steps, _MOST_STEPS)):
        yield f"{step}: {_values_text(view.values(number, step))}"
    if steps > _MOST_STEPS:
        yield f"... and {steps - _MOST_STEPS:,} more"


def _values_text(
    cursor: _native.ValueCursor,
    shape: list[int] | None = None,
    keys: list[int] | None = None,
    decimals: list[str] | None = None,
) -> str:
    if not cursor.type:
        return "(no kind set)"
    first = cursor.take(_MOST_VALUES)
    items = decimals[:_MOST_VALUES] if decimals else [_value_text(value) for value in first]
    if keys is not None:
        items = [f"{key}: {item}" for key, item in zip(keys, items, strict=False)]
    text = ", ".join(items) or ("(empty)" if keys is None else "(all zero)")
    if cursor.count > _MOST_VALUES:
        extremes = "" if cursor.type == "bytes" else _extremes(first, runs(cursor))
        text += f", ... ({cursor.count:,} values{extremes})"
    form = cursor.type if keys is None else f"sparse {cursor.type}"
    return f"{form}{wording.shape(shape or [cursor.count])}  {text}"


def _extremes(first: list[Any], rest: Iterable[list[Any]]) -> str:
    ends: list[Any] = []
    not_finite = 0
    for run in chain([first], rest):
        finite = list(filter(math.isfinite, run))
        not_finite += len(run) - len(finite)
        if finite := finite + ends:
            ends = [min(finite), max(finite)]
    text = ", from {} to {}".format(*map(wording.number, ends)) if ends else ""
    return text + (f", {not_finite:,} not finite" if not_finite else "")


def _value_text(value: bytes | float) -> str:
    if not isinstance(value, bytes):
        return wording.number(value)
    size = words.plural(len(value), "byte")
    if _is_utf8(value):
        long = len(value[:400].decode(errors="ignore")) > 80
        return words.quote(value, 80) + (f" ({size})" if long else "")
    if kind := image_format(value):
        try:
            pixels = decode(value, "IMAGE", None, _MOST_PIXELS)
        except TooManyPixels:
            return f"<{kind} of over {_MOST_PIXELS:,} pixels, {size}>"
        except Undecodable as error:
            return f"<{kind} that does not decode ({error}), {size}>"
        from recordgate.codecs.exif import orientation  # Imports the codecs.

        turned = f", EXIF orientation {turn}" if (turn := orientation(value)) != 1 else ""
        return f"<{kind} {'x'.join(map(str, pixels.shape))} {pixels.dtype}{turned}, {size}>"
    return f"<{size}: {value[:12].hex(' ')}{' ...' * (len(value) > 12)}>"


def _pieces(value: bytes) -> Iterator[bytes]:
    return (value[start : start + _PIECE] for start in range(0, len(value), _PIECE))


def _is_utf8(value: bytes) -> bool:
    try:
        for _ in codecs.iterdecode(_pieces(value), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def to_json(found: Found) -> Iterator[str]:
    """The whole record. Bytes that are not UTF-8 are base64, and NaN and infinities are text."""
    at, view = found.at, found.view
    place = {"file": at.file, "record": at.record, "offset": at.offset, "id": at.id}
    if view is None:
        yield dumps({**place, "error": at.detail}) + "\n"
        return
    held = features(view)
    yield dumps(place).removesuffix("}") + ', "features": {'
    yield from _joined(_feature_json(view, f) for f in held if not f.is_list)
    yield '}, "feature_lists": {'
    yield from _joined(_feature_json(view, f) for f in held if f.is_list)
    yield "}}\n"


def _joined(items: Iterable[Iterable[str]]) -> Iterator[str]:
    for position, pieces in enumerate(items):
        yield ", " if position else ""
        yield from pieces


def _feature_json(view: _native.RecordView, feature: Feature) -> Iterator[str]:
    yield f"{dumps(feature.name)}: {'[' * feature.is_list}"
    yield from _joined(_step_json(view, feature, step) for step in range(feature.steps))
    yield "]" * feature.is_list


def _step_json(view: _native.RecordView, feature: Feature, step: int) -> Iterator[str]:
    cursor = view.values(feature.number, step)
    yield f'{{"kind": {dumps(KIND_OF.get(cursor.type))}, "values": '
    yield from _list_json(cursor)
    if feature.shape is not None:
        yield f', "dtype": "{cursor.type}", "shape": {feature.shape}, "keys": '
        yield from _list_json(view.keys(feature.number)) if feature.sparse else ["null"]
    levels, unit, decimals = view.form(feature.number)
    for key, part in ("lengths", levels), ("unit", unit), ("decimals", decimals):
        yield f', "{key}": {dumps(part)}' if part else ""
    yield "}"


def _list_json(cursor: _native.ValueCursor) -> Iterator[str]:
    yield "["
    if cursor.type == "bytes":
        yield from _joined(_bytes_json(value) for run in runs(cursor) for value in run)
    else:
        spelled = ([v if math.isfinite(v) else wording.number(v) for v in r] for r in runs(cursor))
        yield from _joined([dumps(run)[1:-1]] for run in spelled)
    yield "]"


def _bytes_json(value: bytes) -> Iterator[str]:
    if _is_utf8(value):
        yield '"'
        yield from (dumps(text)[1:-1] for text in codecs.iterdecode(_pieces(value), "utf-8"))
        yield '"'
    else:
        yield '{"base64": "'
        yield from (base64.b64encode(piece).decode() for piece in _pieces(value))
        yield '"}'
