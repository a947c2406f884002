"""Says why an expression does not hold in one record: the first position, and the values there."""

from collections.abc import Iterator

import numpy as np

from recordgate.expressions.evaluate import LOGIC, Evaluation, needs_every
from recordgate.expressions.grades import SKIPPED, UNKNOWN
from recordgate.expressions.lists import Array, Lists
from recordgate.expressions.parsing import IMAGE_FUNCTIONS, Node
from recordgate.expressions.typing import misuse
from recordgate.report import wording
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
    evaluation.grades(tree)
    explanation = _Explanation(evaluation)
    if evaluation.misfits:
        return explanation.misfit(next(iter(evaluation.misfits)))
    facts = list(dict.fromkeys(explanation.facts(tree, explanation.first(tree))))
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
        lists = [o for o in node.operands if o in self.steps and self.steps[o].offsets is not None]
        lengths = {len(self.steps[operand].values): operand for operand in reversed(lists)}
        (a, first), (b, second) = list(reversed(lengths.items()))[:2]
        text = f"{self.name(first)} has {plural(a, 'value')} and {self.name(second)} has {b:,}"
        return text + ("; a feature with `length: 1` pairs with any" if 1 in (a, b) else "")

    def grades(self, node: Node) -> Array:
        """A condition's grade at each position, or its only one."""
        grades, _ = self.evaluation.graded[node]
        return grades.each.values if len(grades.each.values) else grades.if_empty

    def grade(self, node: Node, position: int) -> int:
        grades = self.grades(node)
        return int(grades[min(position, len(grades) - 1)])

    def first(self, node: Node) -> int:
        """The first position at which a condition fails."""
        return int(np.argmax(self.grades(node) < SKIPPED))

    def has_value(self, node: Node) -> bool:
        return node in self.steps and len(self.steps[node].values) > 0

    def is_unknown(self, node: Node, position: int) -> bool:
        if not self.has_value(node):
            return False
        result = self.steps[node]
        at = 0 if result.offsets is None else position
        return result.unknown is not None and bool(result.unknown[at])

    def facts(self, node: Node, position: int) -> Iterator[tuple[int | None, str]]:
        """Why a condition fails there. Each fact has its position, if it has one."""
        is_every = needs_every(node, self.evaluation.graded[node][1])
        if node.op in ("and", "or", "not"):
            faulty = [o for o in node.operands if self.grade(o, position) < SKIPPED]
            for operand in faulty[:1] if is_every else faulty:
                yield from self.facts(operand, position)
        elif node.op in ("all", "any") and (is_every or self.grade(node, 0) == UNKNOWN):
            [operand] = node.operands
            at = self.first(operand) if is_every else int(self.grades(operand).argmax())
            yield from self.facts(operand, at)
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
        if node.op == "literal" or not self.has_value(node):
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
        if node.op in LOGIC:
            yield from self.facts(node, position)
            return
        if not (cause := self.misuse(node)):
            for operand in node.operands:
                unknown = self.steps[operand].unknown if operand in self.steps else None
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
