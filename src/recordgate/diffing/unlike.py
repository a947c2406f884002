"""Finds the features that only one side of a diff nests, or knows as times or decimals.

A table and its copy as Examples hold equal records. To pair them by a hash, both sides must leave
out of it what only the table knows.
"""

import re
from typing import Any

from recordgate import _native
from recordgate.datasets.descriptions import class_names
from recordgate.datasets.discovery import Listing
from recordgate.formats import stored_schemas
from recordgate.formats.jsonl.values import name_of, with_fields_of
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Shard

_RECORDS = 64  # Protobuf messages store no schema, so this many of them are looked at.
_FLAT = False, False


def unlike_features(
    control: Shard, candidate: Shard, renames: dict[str, str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The features that are nested on one side only, and those that have a type on one only."""
    before = {renames.get(name, name): form for name, form in _forms(control).items()}
    after = _forms(candidate)
    shared = sorted(before.keys() & after.keys())
    if control.reading.holds_examples or candidate.reading.holds_examples:
        shared = sorted(before | after)  # Examples are flat, whichever features they have.
    nested, typed = (
        tuple(n for n in shared if before.get(n, _FLAT)[i] != after.get(n, _FLAT)[i])
        for i in (0, 1)
    )
    return nested, typed


def read_alike(listings: list[Listing], sides: list[list[Shard]]) -> list[dict[str, Any]]:
    """For each side, the changes to its reading that make equal values of the two look equal.

    Labels are read as their names if those differ. JSON's numbers are floats if either side's are.
    """
    if not all(sides) or all(side[0].container.framing for side in sides):
        return [{}, {}]
    classes = [*map(class_names, listings, sides)]
    renamed = sorted(n for n in classes[0].keys() & classes[1] if classes[0][n] != classes[1][n])
    changes: list[dict[str, Any]] = [
        {"class_names": tuple((name, own[name]) for name in renamed)} for own in classes
    ]
    readings = [side[0].reading for side in sides]
    for own, reading, other in zip(changes, readings, sides[::-1], strict=True):
        if reading.json_types:
            theirs = dict(other[0].reading.json_types)
            floats = {name_of(path) for path, kind in theirs.items() if kind == "float"}
            if not theirs:
                next(filter(len, reader := Reader(other[0])), None)
                columns = stored_schemas.columns_seen(reader.tally)
                floats = {
                    name for name, kind, _ in columns if re.search("float|double", kind or "")
                }
            own["numbers"] = *((name, "FLOAT") for name in sorted(floats)), *reading.numbers
            own["json_types"] = tuple(with_fields_of(dict(reading.json_types), theirs).items())
    return changes


def _forms(shard: Shard) -> dict[str, tuple[bool, bool]]:
    """Whether each feature is nested, and whether it is of times or decimals."""
    reader, forms = Reader(shard), {}
    batch = next(filter(len, reader), None)
    for position in range(min(len(batch), _RECORDS)) if batch else ():
        assert batch
        view = _native.RecordView(batch, position)
        for number, (name, *_) in enumerate(view.features()):
            levels, unit, decimals = view.form(number)
            forms[name] = bool(levels), unit is not None or decimals is not None
    for name, kind, _ in stored_schemas.columns_seen(reader.tally):
        if kind:
            forms[name] = kind.count("<") > 1, bool(re.search("time|date|duration|decimal", kind))
    return forms
