"""Finds the features that only one side of a diff nests, or knows as times or decimals.

A table and its copy as Examples hold equal records. To pair them by a hash, both sides must leave
out of it what only the table knows.
"""

from recordgate import _native
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Shard

_RECORDS = 64  # So many of each side's first records are looked at.


def unlike_features(
    control: Shard, candidate: Shard, renames: dict[str, str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The features that are nested on one side only, and those that have a type on one only."""
    before = {renames.get(name, name): form for name, form in _forms(control).items()}
    after = _forms(candidate)
    shared = sorted(before.keys() & after.keys())
    nested, typed = (tuple(n for n in shared if before[n][i] != after[n][i]) for i in (0, 1))
    return nested, typed


def _forms(shard: Shard) -> dict[str, tuple[bool, bool]]:
    """Whether each feature is nested, and whether it is of times or decimals."""
    forms = {}
    for batch in filter(len, Reader(shard)):
        for position in range(min(len(batch), _RECORDS)):
            view = _native.RecordView(batch, position)
            for number, (name, *_) in enumerate(view.features()):
                if name not in forms:
                    levels, unit, decimals = view.form(number)
                    forms[name] = bool(levels), unit is not None or decimals is not None
        break
    return forms
