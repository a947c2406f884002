"""Rules that are written in Python, over columns. docs/architecture.md shows how to add one.

A field of the message `Feature` that `Rule` lacks is enforced by the module of its name here.
"""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

if TYPE_CHECKING:
    from recordgate.columns import Column
    from recordgate.contract.model import Rule


class ValueRule(Protocol):
    """What each module defines. `setting` is the field's value, and a tuple if it is repeated."""

    CODE: str

    def refusal(self, setting: Any, rule: "Rule") -> str | None:
        """Why a contract that says this cannot be enforced, if it cannot."""

    def breaches(self, setting: Any, column: "Column") -> Iterable[tuple[int, str]]:
        """Each record of the column that breaks the rule, with a detail. The first one counts."""


def module_for(field: str) -> ValueRule:
    return cast(ValueRule, import_module(f"{__name__}.{field}"))
