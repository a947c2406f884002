"""Turns a `distinct` message into its Distinct, and parses its picks."""

from typing import Any

from recordgate.contract.model import Distinct
from recordgate.contract.rules import Mistake, require
from recordgate.expressions.parsing import BadExpression, Node, parse
from recordgate.expressions.patterns import check_pattern
from recordgate.expressions.typing import check_types
from recordgate.protos import contract_pb2 as pb
from recordgate.report.words import quote


def to_distinct(message: pb.Distinct) -> Distinct:
    require(message.of and all(message.of), "distinct needs `of`, the features to compare")
    for text in message.pick:
        try:
            if isinstance(pick := parse_pick(text), Node):
                require(pick.features(), "it is no index, slice or condition on a feature")
                check_types(pick, lambda _: None)
                for node in (node for node in pick.walk() if node.op == "matches"):
                    check_pattern(node.value)
            else:
                require(pick.step != 0, "a step cannot be 0")
        except (Mistake, BadExpression) as mistake:
            raise Mistake(f"pick {quote(text)}: {mistake}") from None
    is_similar = message.match == pb.Distinct.SIMILAR
    of = tuple(dict.fromkeys(message.of))
    return Distinct(of, tuple(message.pick), is_similar, message.within_splits)


def distinct_message(rule: Distinct) -> pb.Distinct:
    match = pb.Distinct.SIMILAR if rule.is_similar else None
    within: Any = rule.within_splits or None
    return pb.Distinct(of=rule.of, pick=rule.pick, match=match, within_splits=within)


def parse_pick(text: str) -> slice | Node:
    """An index is the slice of that one value."""
    try:
        bounds = [int(part) if part.strip() else None for part in text.split(":", 2)]
    except ValueError:
        return parse(text)
    if bounds[1:]:
        return slice(*bounds)
    return parse(text) if bounds[0] is None else slice(bounds[0], bounds[0] + 1 or None)


def features_of(rule: Distinct) -> list[str]:
    """Those that it compares, and those that its picks read."""
    conditions = (pick for pick in map(parse_pick, rule.pick) if isinstance(pick, Node))
    named = (name for pick in conditions for name in pick.features() if name)
    return [*rule.of, *(name for name in named if not name.endswith("/__null__"))]
