"""The rules about spans: their order, and which of them are normal.

Nothing here knows of TFX. A feature's name stands for the feature, and SIZE for the sizes.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from recordgate.errors import RecordgateError

MOST_SPANS = 100  # That are remembered.
SIZE = ""
_CREEP_SPANS = 90

Key = int | str  # A span's number, or its URI if it has none.


@dataclass(frozen=True)
class Span:
    key: Key
    statistics: str | None = None  # Where they are stored, if they are.
    moved: frozenset[str] = frozenset()  # What drifted in it, and so was accepted if it passed.
    stayed: frozenset[str] = frozenset()  # What was like the accepted span just before it.
    restarts: bool = False  # Whether the spans before it are no longer a baseline for anything.
    examples: Sequence[Any] = field(default=(), compare=False)

    @property
    def name(self) -> str:
        return name_of(self.key)


def name_of(key: Key) -> str:
    return f"span {key}" if isinstance(key, int) else f"the span at {key}"


def check_count(spans: int) -> int:
    if not 1 <= spans <= MOST_SPANS:
        raise RecordgateError(f"spans is from 1 to {MOST_SPANS}, not {spans}")
    return spans


def in_order(passed: Iterable[Span]) -> list[Span]:
    """Each span once, in the version that came last, by number.

    One with no number follows those that came before it.
    """
    placed, highest = {}, 0
    for turn, span in enumerate(passed):
        if isinstance(span.key, int):
            highest = max(highest, span.key)
        placed[span.key] = (span.key, -1) if isinstance(span.key, int) else (highest, turn), span
    return [span for _, span in sorted(placed.values(), key=lambda item: item[0])]


def latest(passed: Sequence[Span], count: int, first: Collection[Key]) -> list[Span]:
    """The last `count` of spans that are in order. Those in `first` come before any newer one."""
    ranked = sorted(passed, key=lambda span: span.key in first)
    chosen = {span.key for span in ranked[-count:]}
    return [span for span in passed if span.key in chosen]


def around(key: Key, passed: Sequence[Span]) -> tuple[list[Span], Span | None, list[Span]]:
    """Of spans that are in order: those before this one, its own last version, and those after."""
    own = next((span for span in passed if span.key == key), None)
    ordered = list(passed) if own else in_order([*passed, Span(key)])
    at = [span.key for span in ordered].index(key)
    start = max((n for n, span in enumerate(ordered[:at]) if span.restarts), default=0)
    return [] if own and own.restarts else ordered[start:at], own, ordered[at + 1 :]


def normal_for(feature: str, earlier: Sequence[Span]) -> list[Span]:
    """The spans that show what is normal for a feature.

    A span in which it moved is not among them, unless the next one stayed there. Then the spans
    before the move are not.
    """
    normal: list[Span] = []
    accepted = None
    for span in earlier:
        if feature in span.stayed:
            normal = [accepted] if accepted else []
        if feature not in span.moved or not normal:
            normal.append(span)
        accepted = span if span.moved else None
    return normal


def oldest_since_acceptance(earlier: Sequence[Span]) -> Span | None:
    """The span that a feature may have crept from. It is never read again just for that."""
    start = max((n + 1 for n, span in enumerate(earlier) if span.moved), default=0)
    return next((span for span in earlier[start:][-_CREEP_SPANS:] if span.statistics), None)
