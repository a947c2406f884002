"""Turns a feature's `derive` into the rules that these options give it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from recordgate.contract import formulas
from recordgate.contract.model import Fields
from recordgate.contract.options.values import described, is_list
from recordgate.contract.rules import COUNTS, Mistake, require
from recordgate.contract.scopes import Scope
from recordgate.limits import MAX_LISTED, TOO_MANY_LISTED
from recordgate.report.words import quote

_EXACT = 1 << 52  # Below this, a double holds every integer.


def rules_of(name: str) -> tuple[str, ...]:
    """The attributes of a Rule that this field of `derive` sets."""
    return (f"min_{name}", f"max_{name}") if name in COUNTS else (name,)


def derived(scope: Scope, name: str, text: str, stated: Fields) -> list[Any]:
    """The value of the rule `name` in each turn. `stated` has the feature's other rules."""
    twice = [rule for rule in rules_of(name) if rule in stated]
    require(not twice, f"{name} is derived, and {' and '.join(twice)} cannot be given too")
    tree = formulas.tree_of(scope, text)
    column = formulas.results(scope, tree)
    if name not in ("allowed", "shape"):
        column = [_number(scope, name, text, value) for value in column]
        if name in ("min", "max") and tree.op != "feature":
            # The generator may reckon with a float field's 0.3 as 0.30000001. Either will do.
            held = formulas.results(replace(scope, is_float32=True), tree)
            column = list(map(min if name == "min" else max, column, held))
        return scope.each(column)
    lists: list[Sequence[Any]] = [value if is_list(value) else [value] for value in column]
    # An empty list would be no rule at all.
    require(all(lists), f"{quote(text)} is empty in {scope.given.name}, so it gives no {name}")
    if name == "allowed":
        require(sum(map(len, scope.each(lists))) <= MAX_LISTED, TOO_MANY_LISTED)
        return scope.each([frozenset(scope.text(text, x) for x in items) for items in lists])
    for part in (x for x in (tree, *tree.operands) if x.op == "arithmetic"):
        if tree.op == "items" and -1 in formulas.results(scope, part):  # It would be any size.
            raise Mistake(f"{quote(part.text)} is -1 in {scope.given.name}, which is no size")
    return scope.each([tuple(_number(scope, name, text, x) for x in items) for items in lists])


@contextmanager
def naming_sources(scope: Scope, sources: Sequence[Any], fields: Fields) -> Iterator[None]:
    """Adds to a mistake what the fields of `derive`, as ListFields gives them, came to."""
    try:
        yield
    except Mistake as mistake:
        found = (
            f"{quote(text)} is {described(fields[rules_of(field.name)[0]])}"
            for field, text in sources
            if field.name != "allowed"
        )
        cause = " and ".join(found) or "`allowed` is derived"
        raise Mistake(f"{mistake}; in {scope.given.name}, {cause}") from None


def _number(scope: Scope, name: str, text: str, given: Any) -> float:
    value = scope.plain(text, given)
    if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
        raise scope.wrong(text, given, "a number")
    if name in ("min", "max", "min_presence"):
        if isinstance(value, int) and abs(value) >= 1 << 64:
            raise scope.wrong(text, given, "a number of 64 bits")
        return value if abs(value) >= _EXACT else float(value)
    if not (abs(value) < 1 << 63 and value == math.floor(value)):
        raise scope.wrong(text, given, f"a whole number for {name} (`// 1` rounds down)")
    return int(value)
