"""Turns a `check` message into its Check, and refuses one that cannot work."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from recordgate.contract.model import Check, Rule
from recordgate.contract.rules import Mistake, require
from recordgate.expressions.parsing import BadExpression, Node, in_backticks, parse
from recordgate.expressions.patterns import check_pattern
from recordgate.expressions.typing import FLOAT, INTEGER, TEXT, Type, check_types
from recordgate.protos import contract_pb2 as pb
from recordgate.report.words import quote

_TYPES = {"BYTES": TEXT, "FLOAT": FLOAT, "INT64": INTEGER}


def to_check(message: pb.Check, fill: Callable[[str, bool], str]) -> Check:
    """`fill` puts a block's items in the place of their `{name}`, in text or an expression."""
    require(message.name, "a check needs a name")
    check = Check(
        name=fill(message.name, False),
        expr=fill(message.expr, True),
        where=fill(message.where, True) if message.HasField("where") else None,
        each=tuple(fill(glob, False) for glob in message.each),
        each_except=tuple(fill(glob, False) for glob in message.each_except),
        hint=fill(message.hint, False) or None,
        not_in_split=tuple(message.not_in_split),
        if_usual=message.if_usual,
    )
    with about(check):
        require(message.HasField("expr"), "it needs an expr")
        require(check.each or not check.each_except, "each_except needs each")
        for tree in trees(check):
            check_types(tree, lambda _: None)
            for node in tree.walk():
                if node.op == "matches":
                    check_pattern(node.value)
        require(not check.each or None in features(check), "with each, it must use `it`")
    return check


@contextmanager
def about(check: Check) -> Iterator[None]:
    try:
        yield
    except (Mistake, BadExpression) as mistake:
        raise Mistake(f"check {quote(check.name)}: {mistake}") from None


def label_of(check: Check, it: str | None) -> str:
    """The feature of its finding."""
    return check.name if it is None else f"{check.name}({it})"


def trees(check: Check) -> list[Node]:
    """Its `expr`, and then its `where` if it has one."""
    return [parse(text, bool(check.each)) for text in (check.expr, check.where) if text is not None]


def features(check: Check) -> dict[str | None, bool]:
    """Each feature that it names, and whether it reads the values. None is `it`."""
    named: dict[str | None, bool] = {}
    for tree in trees(check):
        for name, is_read in tree.features().items():
            named[name] = is_read or named.get(name, False)
    return named


def check_against(check: Check, rules: Mapping[str, Rule]) -> None:
    """Refuses what the contract's features show to be a mistake."""

    def type_of(name: str | None) -> Type:
        rule = None if name is None else rules.get(name)
        if rule is None or not rule.is_tensor:
            return _TYPES.get(rule.kind or "") if rule else None
        if rule.dtype is None:
            return None
        require("complex" not in rule.dtype, f"{quote(rule.name)} holds complex numbers")
        return TEXT if rule.dtype == "string" else FLOAT if "float" in rule.dtype else INTEGER

    unlisted = {name for name in features(check) if name is not None and name not in rules}
    for name in unlisted & {"true", "false", "inf", "nan"}:
        cause = "write True, False, 1e999 or finite(x); if it is a feature, list it"
        raise Mistake(f"{name} is not a value here: {cause}")
    for text in filter(None, (check.expr, check.where)):
        for name in re.findall(r"\w+(?:[/-]\w+)+", re.sub("`[^`]*`", "", text)):
            if name in rules and not unlisted.isdisjoint(re.split("[/-]", name)):
                raise Mistake(f"write the name {name} in backticks: {in_backticks(name)}")
    for tree in trees(check):
        check_types(tree, type_of)
