"""Evaluates an expression's tree over some records of a run."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from recordgate.contract.expression import IMAGE_FUNCTIONS, Node
from recordgate.contract.expression_types import misuse
from recordgate.evaluation import elementwise, reductions
from recordgate.evaluation.features import Feature
from recordgate.evaluation.images import Images
from recordgate.evaluation.lists import Array, Lists, Mask, either, pair_up, repeated

_OF_ONE_OPERAND: dict[str, Callable[[Lists], Lists]] = {
    "negate": elementwise.negate,
    "abs": elementwise.absolute,
    "finite": elementwise.finite,
    "not": lambda x: Lists(~x.truth, x.offsets, x.unknown),
    "len": lambda x: Lists(x.lengths),
    "sum": reductions.total,
    "mean": reductions.mean,
    "min": partial(reductions.extreme, np.minimum),
    "max": partial(reductions.extreme, np.maximum),
    "all": reductions.all_true,
    "any": reductions.any_true,
    "diff": reductions.differences,
    "distinct": reductions.distinct,
}


class Evaluation:
    """`feature` gives a feature by name, or by None for `it`. `rows` are of one group.

    With `keeps_steps`, `steps` has each node's result, for a finding to quote.
    """

    def __init__(
        self,
        feature: Callable[[str | None], Feature],
        rows: Array,
        images: Images,
        *,
        keeps_steps: bool = False,
    ) -> None:
        self.feature, self._rows, self.images = feature, rows, images
        self._keeps_steps = keeps_steps
        self.steps: dict[Node, Lists] = {}
        # The records in which a node's operands do not fit together. Nothing outweighs that.
        self.misfits: dict[Node, Mask] = {}

    def holds(self, tree: Node) -> Mask:
        return self._holds(self._result(tree))

    def verdicts(self, tree: Node) -> tuple[Mask, Mask]:
        """Where it holds; and where it is not false either, being unknown or a misfit."""
        result = self._result(tree)
        holds = self._holds(result)
        false = ~result.truth if result.unknown is None else ~result.truth & ~result.unknown
        return holds, self._or_misfit(~holds & ~result.any_in_record(false))

    def _result(self, tree: Node) -> Lists:
        with np.errstate(all="ignore"):
            return self._evaluate(tree)

    def _holds(self, result: Lists) -> Mask:
        return ~self._or_misfit(result.any_in_record(either(~result.truth, result.unknown)))

    def _or_misfit(self, records: Mask) -> Mask:
        for misfit in self.misfits.values():
            records = records | misfit
        return records

    def _evaluate(self, node: Node) -> Lists:
        result = self._leaf(node) or self._operation(node)
        if self._keeps_steps:
            self.steps[node] = result
        return result

    def _of_rows(self, values: Array) -> Array:
        return values if len(values) == len(self._rows) else values[self._rows]

    def _leaf(self, node: Node) -> Lists | None:
        count = len(self._rows)
        if node.op == "feature":
            return self.feature(node.value).values(self._rows)
        if node.op == "literal":  # A slice's missing bound is evaluated, and not used.
            literal = Lists.of_literals([0 if node.value is None else node.value])
            literal.values = repeated(literal.values, count)
            return literal
        if node.op == "list":
            lengths = np.full(count, len(node.value))
            return Lists.of_literals(node.value).runs(np.zeros(count, np.int64), lengths)
        if node.op not in ("len", "present", "kind") or node.operands[0].op != "feature":
            return None
        feature = self.feature(node.operands[0].value)
        if node.op == "kind":
            return feature.kinds.of_records(self._rows)
        return Lists(self._of_rows(feature.lengths if node.op == "len" else feature.present))

    def _note_misfit(self, node: Node, rows: Mask | None) -> None:
        if rows is not None and rows.any():
            self.misfits[node] = rows | self.misfits.get(node, rows)

    def _paired(self, node: Node, operands: Iterable[Lists]) -> list[Lists]:
        paired, unequal = pair_up(list(operands))
        self._note_misfit(node, unequal)
        return paired

    def _operation(self, node: Node) -> Lists:
        if node.op == "compare":
            return self._chain(node)
        if node.op in ("and", "or"):  # Two at a time, so that a long one takes no more memory.
            result = self._evaluate(node.operands[0])
            for operand in node.operands[1:]:
                both = self._paired(node, [result, self._evaluate(operand)])
                result = elementwise.combine(node.op, *both)
            return result
        operands = [self._evaluate(operand) for operand in node.operands]
        if node.op == "arithmetic":
            operands = self._paired(node, operands)
        if misuse(node, [operand.type for operand in operands]):
            operands = [_unknown_like(operand) for operand in operands]
            if node.op in ("in", "lookup", "size", "matches", *IMAGE_FUNCTIONS):
                return operands[0]
        return self._apply(node, operands)

    def _chain(self, node: Node) -> Lists:
        result = None
        links = pairwise(map(self._evaluate, node.operands))
        for symbol, link in zip(node.value, links, strict=True):
            a, b = self._paired(node, link)
            is_misused = misuse(node, [a.type, b.type])
            this = _unknown_like(a) if is_misused else elementwise.compare(symbol, a, b)
            if result is not None:
                this = elementwise.combine("and", *self._paired(node, [result, this]))
            result = this
        assert result
        return result

    def _apply(self, node: Node, operands: Sequence[Lists]) -> Lists:
        x = operands[0]
        match node.op:
            case "arithmetic":
                return elementwise.arithmetic(node.value, *operands)
            case "in":
                return Lists(elementwise.find(x, node.value) >= 0, x.offsets, x.unknown)
            case "lookup":
                keys, results = node.value
                at = elementwise.find(x, keys)
                return Lists.of_literals(results).pick(at, x.offsets, either(at < 0, x.unknown))
            case "index":
                return reductions.index(*operands)
            case "slice":
                given = zip(node.operands[1:], operands[1:], strict=True)
                result, invalid = reductions.sliced(x, *(b if n.text else None for n, b in given))
                self._note_misfit(node, invalid)
                return result
            case "size" | "matches":
                assert x.strings
                answers = x.strings.sizes if node.op == "size" else x.strings.matches(node.value)
                return Lists(answers[x.values], x.offsets, x.unknown)
        if node.op in IMAGE_FUNCTIONS:
            return self.images.ask(node.op, x)
        return _OF_ONE_OPERAND[node.op](x)


def _unknown_like(x: Lists) -> Lists:
    return Lists(np.zeros(len(x.values), np.int64), x.offsets, np.ones(len(x.values), bool))
