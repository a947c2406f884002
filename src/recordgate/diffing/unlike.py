"""Finds the features that only one side of a diff nests, or knows as times or decimals.

A table and its copy as Examples hold equal records. To pair them by a hash, both sides must leave
out of it what only the table knows.
"""

import re

from recordgate import _native
from recordgate.formats import stored_schemas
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
