"""A guess: something that nearly all records seem to do."""

import glob
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Any, TypeVar

from recordgate.contract.checks import label_of
from recordgate.contract.model import Check
from recordgate.inference.sampling import Key
from recordgate.report.values import Fault

GUESSED = "guessed/"  # The start of the name of each check that is a guess.
FEWEST_RECORDS = 10  # Fewer have no "nearly all".
_RARE = 0.02  # A smaller share of exceptions looks more like faults than like the design.
_USUAL = 0.9  # A guess is tried if this share of the sample bears it out.

_T = TypeVar("_T", bound=Hashable)


class Rank(IntEnum):
    """How likely an exception is to be a fault, the likeliest first."""

    UNREADABLE = auto()  # A trainer stops at these.
    PRESET_ERROR = auto()
    LEAK = auto()
    CONTRADICTION = auto()
    ODD_STRUCTURE = auto()
    ODD_VALUE = auto()
    REPEAT = auto()
    PRESET_WARNING = auto()
    SHIFT = auto()
    MAYBE_CHANCE = auto()
    CONSTANT = auto()


def is_rare(exceptions: int, records: int) -> bool:
    return exceptions <= max(_RARE * records, records >= FEWEST_RECORDS)


def is_usual(agreeing: int, sampled: int) -> bool:
    return sampled >= FEWEST_RECORDS and agreeing >= _USUAL * sampled


def usual(items: Iterable[_T]) -> _T | None:
    """What nearly all of a sample are, if there is such a thing."""
    counts = Counter(items)
    return next((x for x, n in counts.most_common(1) if is_usual(n, counts.total())), None)


def is_rare_and_seen(exceptions: int, records: int) -> bool:
    """For a guess that is of no use but to point at today's exceptions."""
    return exceptions > 0 and is_rare(exceptions, records)


def is_seen(exceptions: int, records: int) -> bool:
    return exceptions > 0


def is_minority(exceptions: int, records: int) -> bool:
    return 2 * exceptions < records


def always(exceptions: int, records: int) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Guess:
    """It adds `fields` to the rule of the feature `key`, or a relation to the contract."""

    oddity: str  # What an exception does, such as "fare is not finite".
    rank: Rank
    faults: tuple[Fault, ...]  # The findings of its exceptions.
    records: int  # That it is about.
    survives: Callable[[int, int], bool] = is_rare  # Given its exceptions, and `records`.
    key: Key | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    check: Check | None = None
    same_length: tuple[str, ...] = ()
    is_certain: bool = False  # Its exceptions are errors even with no contract.

    def where(self, condition: str) -> "Guess":
        return replace(self, check=self.check and replace(self.check, where=condition))


def checking(
    name: str,
    expr: str,
    *,
    where: str | None = None,
    it: str | None = None,
    **details: Any,
) -> Guess:
    """A guess that is a check. Those with an `it` and one name become one check."""
    check = Check(GUESSED + name, expr, where, () if it is None else (glob.escape(it),))
    return Guess(faults=(("check-failed", label_of(check, it)),), check=check, **details)
