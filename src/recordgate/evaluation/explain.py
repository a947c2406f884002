"""Says why an expression does not hold in one record: the first position, and the values there."""

from collections.abc import Iterator

import numpy as np

from recordgate.contract.expression import IMAGE_FUNCTIONS, Node
from recordgate.contract.expression_types import misuse
from recordgate.evaluation.evaluate import Evaluation
from recordgate.evaluation.lists import Lists, either
from recordgate.records import wording
from recordgate.report.words import plural, printable, shorten_middle

_MOST_FACTS = 6
# Their operands say more than their own result.
_OPENED = ("compare", "in", "finite", "matches", "and", "or", "not")
_EACH_VALUE = (*_OPENED, "arithmetic", "negate", "abs", "lookup", "size", *IMAGE_FUNCTIONS)
_WHY_UNKNOWN = {
    "feature": "its tensors are complex or of several types",
    "index": "the list has no such position",
    "lookup": "the table has no such key",
    "spread": "the value does not decode as an image",
    **dict.fromkeys(("min", "max", "mean"), "the list is empty"),
    **dict.fromkeys(("height", "width", "channels", "orientation"), "it has no image's header"),
}


def explain(evaluation: Evaluation, tree: Node) -> str:
    """`evaluation` is of one record, and keeps its steps."""
    evaluation.holds(tree)
    explanation = _Explanation(evaluation)
    if evaluation.misfits:
        return explanation.misfit(next(iter(evaluation.misfits)))
    first = explanation.first(tree, wanted=True)
    facts = list(dict.fromkeys(explanation.facts(tree, first, wanted=True)))
    text, last_position = "", None
    for position, fact in facts[:_MOST_FACTS]:
        if position in (None, last_position):
            text += f", {fact}" if text else fact
        else:
            text += f"{'; ' if text else ''}at position {position}, {fact}"
            last_position = position
    return text or f"{explanation.name(tree)} does not hold"


class _Explanation:
    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation, self.steps = evaluation, evaluation.steps

    def name(self, node: Node) -> str:
        if node.op == "lookup":
            return "the table's entry"
        text = self.evaluation.feature(node.value).name if node.op == "feature" else node.text
        return printable(shorten_middle(" ".join(text.replace("`", "").split()), 80))

    def misfit(self, node: Node) -> str:
        if node.op == "slice":
            return f"{self.name(node)} needs one known number for each bound, and a step but 0"
        lists = (operand for operand in node.operands if self.steps[operand].offsets is not None)
        lengths = {len(self.steps[operand].values): operand for operand in reversed(list(lists))}
        (a, first), (b, second) = list(reversed(lengths.items()))[:2]
        text = f"{self.name(first)} has {plural(a, 'value')} and {self.name(second)} has {b:,}"
        return text + ("; a feature with `length: 1` pairs with any" if 1 in (a, b) else "")

    def first(self, node: Node, *, wanted: bool) -> int:
        """The first position whose value is not the one wanted."""
        result = self.steps[node]
        return int(np.argmax(np.asarray(either(result.truth != wanted, result.unknown))))

    def is_unknown(self, node: Node, position: int) -> bool:
        result = self.steps[node]
        at = 0 if result.offsets is None else position
        return result.unknown is not None and bool(result.unknown[at])

    def is_as_wanted(self, node: Node, position: int, wanted: bool) -> bool:
        result = self.steps[node]
        truth = result.truth[0 if result.offsets is None else position]
        return bool(truth == wanted) and not self.is_unknown(node, position)

    def facts(self, node: Node, position: int, *, wanted: bool) -> Iterator[tuple[int | None, str]]:
        """Why the node is not the truth wanted there. Each fact has its position, if it has one."""
        if node.op in ("and", "or"):
            faulty = [o for o in node.operands if not self.is_as_wanted(o, position, wanted)]
            for operand in faulty[:1] if (node.op == "and") == wanted else faulty:
                yield from self.facts(operand, position, wanted=wanted)
        elif node.op == "not":
            yield from self.facts(node.operands[0], position, wanted=not wanted)
        elif node.op == ("all" if wanted else "any"):
            [operand] = node.operands
            yield from self.facts(operand, self.first(operand, wanted=wanted), wanted=wanted)
        elif node.op in _OPENED and not self.misuse(node):
            for operand in node.operands:
                yield from self.values(operand, position)
        else:
            yield from self.values(node, position)

    def misuse(self, node: Node) -> str | None:
        if not all(operand in self.steps for operand in node.operands):
            return None
        return misuse(node, [self.steps[operand].type for operand in node.operands])

    def values(self, node: Node, position: int) -> Iterator[tuple[int | None, str]]:
        if node.op == "literal":
            return
        result = self.steps[node]
        at = None if result.offsets is None or len(result.values) == 1 else position
        if self.is_unknown(node, position):
            yield from self.unknown(node, position, at)
            return
        if node.op in _OPENED:
            for operand in node.operands:
                yield from self.values(operand, position)
            return
        value = result.values[at or 0]
        if result.strings:
            text = wording.value(result.strings.item(value))
        elif result.values.dtype == bool:
            text = "true" if value else "false"
            if node.op == "decodes" and not value:
                text += f": {self.refusal(self.steps[node.operands[0]], at or 0)}"
        else:
            text = wording.number(value if isinstance(value, int) else value.item())
        if node.op in ("arithmetic", "lookup", "negate", "abs"):
            for operand in node.operands:
                if operand.op == "feature":
                    yield from self.values(operand, position)
        yield at, f"{self.name(node)} is {text}"

    def refusal(self, images: Lists, at: int) -> str:
        assert images.strings
        value = images.strings.item(images.values[at])
        return self.evaluation.images.refusals.get(value, f"{wording.value(value)} is no image")

    def unknown(
        self, node: Node, position: int, at: int | None
    ) -> Iterator[tuple[int | None, str]]:
        """Goes down to where the unknown value arose."""
        if not (cause := self.misuse(node)):
            for operand in node.operands:
                unknown = self.steps[operand].unknown
                if node.op in _EACH_VALUE and self.is_unknown(operand, position):
                    yield from self.values(operand, position)
                    return
                if node.op not in _EACH_VALUE and unknown is not None and unknown.any():
                    yield from self.values(operand, int(unknown.argmax()))
                    return
        if node.op == "lookup":
            yield from self.values(node.operands[0], position)
        cause = cause or _WHY_UNKNOWN.get(node.op, "it is not an integer that fits in 64 bits")
        yield at, f"{self.name(node)} is unknown: {cause}"
