"""Evaluates an expression over plain values, such as a generator's options, in many rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from recordgate.expressions.evaluate import Evaluation
from recordgate.expressions.features import Feature
from recordgate.expressions.grades import FALSE, TRUE
from recordgate.expressions.images import Images
from recordgate.expressions.lists import Array, Lists, offsets_of
from recordgate.expressions.parsing import LIST_FUNCTIONS, BadExpression, Node
from recordgate.limits import MAX_LISTED


class Named(NamedTuple):
    """What a name stands for in each row; or with one item in each field, in every row.

    A value is a number, bytes, a list of one of these, or None if the row has none.
    """

    values: Sequence[Any]
    is_set: Sequence[bool]


class _Values(Feature):
    def __init__(self, named: Named, count: int) -> None:
        super().__init__("", None, False, [], np.zeros(count, bool))
        lists = [x if isinstance(x, list) else [] if x is None else [x] for x in named.values]
        sizes = np.array([len(items) for items in lists], np.int64)
        self._is_list = any(isinstance(value, list) for value in named.values)
        self._all = Lists.of_literals([item for items in lists for item in items])
        self._all.offsets, self._all.is_literal = offsets_of(sizes), False
        self._own = np.arange(count) % len(lists)
        self.lengths, self.present = sizes[self._own], np.array(named.is_set)[self._own]
        self.readable = np.array([value is not None for value in named.values])[self._own]

    def values(self, rows: Array) -> Lists:
        if self.lengths[rows].sum() > MAX_LISTED:
            raise BadExpression(f"it reads more than {MAX_LISTED:,} values in all, the limit")
        found = self._all.of_records(self._own[rows])
        return found if self._is_list else replace(found, offsets=None)


def evaluate(tree: Node, names: Mapping[str, Named], count: int, *, as_truth: bool) -> list[Any]:
    """The result in each row: a value, a list of them, or None if it has no answer."""
    features = {name: _Values(named, count) for name, named in names.items()}
    tree = _with_tables(_with_totals(tree, names) if count > 1 else tree, names)
    evaluation = Evaluation(
        lambda name: features[str(name)], np.arange(count), Images(0), keeps_steps=as_truth
    )
    if as_truth:
        grades = evaluation.grades(tree).tolist()
        if evaluation.graded[tree][0].each.offsets is not None:
            raise BadExpression("it is about each item of a list; put it in any() or all()")
        return [{TRUE: True, FALSE: False}.get(grade) for grade in grades]
    read = [features[str(name)] for name, is_read in tree.features().items() if is_read]
    if not all(feature.readable.all() for feature in read):
        return [None if not all(f.readable[row] for f in read) else 0 for row in range(count)]
    result, unknown = evaluation.result(tree)
    values = result.values.tolist()
    if result.strings:
        values = [result.strings.item(position) for position in values]
    if result.offsets is not None:
        ends = result.offsets.tolist()
        values = [values[ends[row] : ends[row + 1]] for row in range(count)]
    return [None if is_unknown else x for x, is_unknown in zip(values, unknown, strict=True)]


def _with_totals(node: Node, names: Mapping[str, Named]) -> Node:
    """A sum or the like that every row shares is worked out once."""
    if node.op in LIST_FUNCTIONS and node.op != "diff":
        own = {str(name): names[str(name)] for name in node.features()}
        if all(len(named.values) == 1 for named in own.values()):
            [total] = evaluate(node, own, 1, as_truth=False)
            return node if total is None else Node("literal", value=total, text=node.text)
    return replace(node, operands=tuple(_with_totals(x, names) for x in node.operands))


def _with_tables(node: Node, names: Mapping[str, Named]) -> Node:
    """A list that every row shares is searched where it is, and is not copied for each row."""
    node = replace(node, operands=tuple(_with_tables(x, names) for x in node.operands))
    if node.op not in ("index", "among"):
        return node
    table, key = node.operands if node.op == "index" else node.operands[::-1]
    values = names[table.value].values if table.op == "feature" else ()
    items = tuple(values[0]) if len(values) == 1 and isinstance(values[0], list) else ()
    if node.op == "index":
        lookup = tuple(range(-len(items), len(items))), items * 2
        return Node("lookup", (key,), lookup, node.text) if items else node
    if items:
        return Node("in", (key,), items, node.text)
    return Node("any", (Node("compare", node.operands, ("==",), node.text),), None, node.text)
