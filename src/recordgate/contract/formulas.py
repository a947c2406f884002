"""Works out `when`, `where`, `for_each` and `derive`, which are expressions over the options."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from recordgate.contract.options import values
from recordgate.contract.options.values import Absent, Enum, described, is_list, is_nested
from recordgate.contract.rules import Mistake, require
from recordgate.contract.scopes import Scope
from recordgate.expressions.parsing import BadExpression, Node, parse
from recordgate.expressions.typing import FLOAT, INTEGER, TEXT, Type, check_types
from recordgate.report.words import listing, quote

_LOGIC = ("and", "or", "not")


def tree_of(scope: Scope, text: str) -> Node:
    if scope.is_path(text):
        return Node("feature", value=text, text=text)
    with _about(text):
        return parse(text, of_options=True)


def where(scope: Scope, text: str) -> Scope:
    """The turns in which this condition holds."""
    tree = tree_of(scope, text)
    require(tree.op != "items", f"{quote(text, 100)} is a list, and not a condition")
    scope = replace(scope, guarded=scope.guarded | _asked_about(tree))
    _examine(scope, tree)
    switches = [x for node in tree.walk() if node.op in _LOGIC for x in node.operands]
    for path in (node.value for node in (tree, *switches) if node.op == "feature"):
        for value in scope.possible(path):
            if value is not None and not isinstance(scope.plain(path, value), bool):
                raise scope.wrong(path, value, "true or false")
    if not scope.count:
        return scope
    if tree.op != "feature":
        return scope.kept(scope.each(_computed(scope, tree, as_truth=True)))
    column = [scope.plain(text, value) for value in scope.column(tree.value)]
    for value in (value for value in column if not isinstance(value, bool)):
        raise scope.wrong(text, value, "true or false")
    return scope.kept(scope.each(column))


def refuse_loops(scope: Scope, text: str, loops: set[str]) -> None:
    """A `when` is worked out before the block's loops."""
    for name in (str(path).partition(".")[0] for path in tree_of(scope, text).features()):
        cause = f"`when` cannot see the loop {name}; put the condition in its for_each's `where`"
        require(name not in loops or scope.is_path(name), cause)


def looping(scope: Scope, name: str, text: str) -> Scope:
    tree = tree_of(scope, text)
    column = results(scope, tree)
    possible = scope.possible(tree.value) if tree.op == "feature" else column
    return scope.looping(name, text, column, possible)


def results(scope: Scope, tree: Node) -> list[Any]:
    """Its value in each turn, or one value that holds in all. With no turn, it is only examined."""
    if tree.op == "items":
        columns = [results(scope, item) for item in tree.operands]
        if any(len(column) > 1 for column in columns):
            columns = list(map(scope.each, columns))
        rows = zip(*columns, strict=True) if columns else [()] * bool(scope.count)
        return [[x for part in row for x in (part if is_list(part) else [part])] for row in rows]
    _examine(scope, tree)
    if not scope.count:
        return []
    if tree.op == "literal":
        return [_as_option(tree.value)]
    return scope.column(tree.value) if tree.op == "feature" else _computed(scope, tree)


@contextmanager
def _about(text: str) -> Iterator[None]:
    try:
        yield
    except BadExpression as mistake:
        raise Mistake(f"{quote(text, 100)}: {mistake}") from None


def _asked_about(tree: Node) -> set[str]:
    return {node.operands[0].value for node in tree.walk() if node.op == "present"}


def _examine(scope: Scope, tree: Node) -> None:
    """Refuses a name that is no option, a misuse of types, and a value that an enum lacks."""
    scope = replace(scope, guarded=scope.guarded | _asked_about(tree))
    possible = {str(name): _flat(scope.possible(str(name))) for name in tree.features()}
    counted = (node.operands[0] for node in tree.walk() if node.op == "len")
    for path in (node.value for node in counted if node.op == "feature"):
        for value in scope.possible(path):
            if not (value is None or is_list(value) or isinstance(value, Mapping)):
                raise scope.wrong(path, value, "a list or a map for len (`size` is for text)")
    with _about(tree.text):
        check_types(tree, lambda name: _type_of(possible[str(name)]))
    for node in (node for node in tree.walk() if node.op in ("compare", "in", "among", "lookup")):
        literals = [x.value for x in node.operands if x.op == "literal"]
        literals += node.value if node.op == "in" else node.value[0] if node.op == "lookup" else ()
        named = (x.operands[0] if x.op in ("index", "slice") else x for x in node.operands)
        for path in (x.value for x in named if x.op == "feature"):
            for enum in {x.names: x for x in possible[path] if isinstance(x, Enum)}.values():
                for literal in (x for x in map(_as_option, literals) if x not in enum.names):
                    cause = f"it is one of {listing(enum.names)}"
                    if literal in enum.aliases:
                        cause = f"write {enum.aliases[literal]}, the first name of that value"
                    raise Mistake(f'option "{path}" is never {quote(literal)}: {cause}')


def _flat(possible: list[Any]) -> list[Any]:
    return [
        x for value in possible for x in (values.with_blank(value) if is_list(value) else [value])
    ]


def _type_of(possible: list[Any]) -> Type:
    types = {type(getattr(x, "value", x) if not is_nested(x) else None) for x in possible}
    if types and types <= {str, Enum}:
        return TEXT
    if not types or types - {bool, int, float, values.Float32}:
        return None
    return INTEGER if types <= {bool, int} else FLOAT


def _computed(scope: Scope, tree: Node, *, as_truth: bool = False) -> list[Any]:
    from recordgate.expressions.over_values import Named, evaluate  # Imports numpy.

    names, columns = {}, {}
    asked = _asked_about(tree)
    for name, is_read in tree.features().items():
        path = str(name)
        roots, parts = scope.roots(path, scope.items)
        columns[path] = column = scope.column(path)
        for value in column if not is_read and path not in asked else ():
            if isinstance(value, Absent) and value.item is not None:
                raise scope.wrong(path, value, "in every item")
        operands = [_operand(scope, path, value, is_read) for value in column]
        kinds = {
            (isinstance(x, list), isinstance(item, bytes))
            for x in operands
            if x is not None
            for item in (x if isinstance(x, list) else [x])
        }
        require(
            len(kinds) < 2, f'option "{path}" in {scope.given.name} has values of several types'
        )
        names[path] = Named(operands, [path in asked and values.is_set(x, parts) for x in roots])
    for node in (node for node in tree.walk() if node.op == "among"):
        item, items = node.operands
        are_lists = all(x is None or isinstance(x, list) for x in names[items.value].values)
        is_one = item.op != "feature" or not any(map(is_list, names[item.value].values))
        require(are_lists and is_one, f"{quote(node.text, 100)}: `in` takes one value and a list")
    count = max((len(named.values) for named in names.values()), default=1)
    with _about(tree.text):
        found = evaluate(tree, names, count, as_truth=as_truth)
    if any(node.op == "arithmetic" and "/" in node.value for node in tree.walk()):
        found = [None if x in (math.inf, -math.inf) else x for x in found]
    if None in found:
        turn = found.index(None)
        given = (f"{path} is {described(x[turn % len(x)])}" for path, x in columns.items())
        raise Mistake(
            f"{quote(tree.text, 100)} has no answer: in {scope.given.name}, {' and '.join(given)}"
            + (scope.place(turn) if count > 1 else "")
        )
    return list(map(_as_option, found))


def _operand(scope: Scope, path: str, value: Any, is_read: bool) -> Any:
    """As over_values takes it. Of what is only counted, any items will do."""
    if value is None or isinstance(value, Absent):
        return None
    if not is_read:
        return [0] * len(value) if is_list(value) or isinstance(value, Mapping) else 0
    if is_list(value):
        return [_scalar(scope, path, item) for item in value]
    return _scalar(scope, path, value)


def _scalar(scope: Scope, path: str, value: Any) -> Any:
    value = scope.plain(path, value)
    if isinstance(value, values.Float32) and scope.is_float32:
        return values.as_float32(value)
    if isinstance(value, str):
        return scope.text(path, value).encode()
    if not (isinstance(value, float) or (isinstance(value, int) and -(1 << 63) <= value < 1 << 64)):
        raise scope.wrong(path, value, "text, or a number of 64 bits")
    return int(value) if isinstance(value, bool) else value


def _as_option(result: Any) -> Any:
    if isinstance(result, list):
        return list(map(_as_option, result))
    return result.decode(errors="surrogateescape") if isinstance(result, bytes) else result
