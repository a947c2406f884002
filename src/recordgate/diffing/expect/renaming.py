"""Finds the features that left under one name and came back under another."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice, product

from recordgate.diffing.clues import Glimpse
from recordgate.diffing.expect.rescaling import Points, fit
from recordgate.diffing.expect.study import Study
from recordgate.report.renames import match_names

_MOST_TRIES = 400
_MOST_ALIKE = 200  # Of the names that hold the same values, compared with each old name.
_FEWEST_VALUES = 4  # Fewer distinct numbers fit a rescaling by chance.

_Seen = dict[tuple[int, str], Glimpse]  # By pair.


def _seen(study: Study, code: str, side: int) -> dict[str, _Seen]:
    return {
        name: {
            pair: g
            for pair, sides in study.clues.glimpses[code, name].items()
            if (g := sides[side])
        }
        for name in study.errors(code)
        if (code, name) in study.clues.glimpses
    }


def find_renames(study: Study) -> dict[str, str]:
    """The old name of each new one."""
    gone, new = _seen(study, "feature-removed", 0), _seen(study, "feature-added", 1)
    renames = {}
    for find in _by_equal_values, _by_related_values, _by_names:
        for old, name in list(find(gone, new)):
            if old in gone and name in new:
                renames[name] = old
                del gone[old], new[name]
    return renames


def _by_equal_values(gone: dict[str, _Seen], new: dict[str, _Seen]) -> Iterator[tuple[str, str]]:
    def values(seen: _Seen) -> object:
        return tuple((pair, glimpse.digest) for pair, glimpse in seen.items())

    holders = defaultdict(list)
    for name, seen in new.items():
        holders[values(seen)].append(name)
    for old, seen in gone.items():
        names = holders[values(seen)]
        for name in get_close_matches(old, names[:_MOST_ALIKE], 1, 0):
            names.remove(name)
            yield old, name


def _by_related_values(gone: dict[str, _Seen], new: dict[str, _Seen]) -> Iterator[tuple[str, str]]:
    """Equal but for a few records, or rescaled."""
    alike = ((a, b) for a, b in product(gone, new) if _are_alike(gone[a], new[b]))
    for old, name in islice(alike, _MOST_TRIES) if len(gone) * len(new) < 1 << 16 else ():
        pairs = list(zip(gone[old].values(), new[name].values(), strict=True))
        equal = {a.digest for a, b in pairs if a.digest == b.digest}
        points = Points.of(pairs)
        if 4 * len(equal) >= 3 * len(pairs) or (
            len(set(points.control)) >= _FEWEST_VALUES and fit(points, allows_noise=False)
        ):
            yield old, name


def _by_names(gone: dict[str, _Seen], new: dict[str, _Seen]) -> Iterator[tuple[str, str]]:
    """Their values changed too, which the next diff measures."""
    for old, name in match_names(list(gone), list(new)):
        types = ([glimpse.type for glimpse in seen.values()] for seen in (gone[old], new[name]))
        if _are_alike(gone[old], new[name]) and next(types) == next(types):
            yield old, name


def _are_alike(old: _Seen, new: _Seen) -> bool:
    """Whether the same records hold them, with the same number of values."""
    return list(old) == list(new) and all(old[pair].size == new[pair].size for pair in old)
