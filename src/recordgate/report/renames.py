"""Suggests that a feature which went missing is one that turned up under a similar name."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from recordgate.report.tally import Tally
from recordgate.report.words import quote

_MOST_COMPARISONS = 20_000


def bare_name(name: str) -> str:
    """Without its case and punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def match_names(gone: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each name of `gone` with the name of `new` that is closest to it, if one is close."""
    by_bare = {bare_name(name[:200]): name for name in reversed(new)}
    fuzzy = len(gone) * len(new) <= _MOST_COMPARISONS
    for name in gone:
        bare = bare_name(name[:200])
        close = (
            [bare] if bare in by_bare or not fuzzy else get_close_matches(bare, by_bare, 1, 0.75)
        )
        match = by_bare.get(close[0]) if close else None
        if match is not None and match != name:
            del by_bare[close[0]]
            yield name, match


def rename_hint(name: str, match: str) -> str:
    return (
        f"Was {quote(name, 100)} renamed to {quote(match, 100)}? If so, use one name on both sides."
    )


def suggest_renames(tally: Tally, gone_code: str, new_code: str) -> None:
    for name, match in match_names(tally.features(gone_code), tally.features(new_code)):
        tally.set_hint(gone_code, name, rename_hint(name, match))
        tally.set_hint(new_code, match, rename_hint(name, match))
