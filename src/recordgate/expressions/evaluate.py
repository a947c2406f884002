"""Evaluates an expression's tree over some records of a run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from recordgate.expressions import elementwise, reductions
from recordgate.expressions.features import Feature, in_groups
from recordgate.expressions.grades import EMPTY, FALSE, SKIPPED, TRUE, UNKNOWN, Grades
from recordgate.expressions.images import Images
from recordgate.expressions.lists import Array, Lists, Mask, either, pair_up, repeated, with_gaps
from recordgate.expressions.parsing import FEATURE_FUNCTIONS, IMAGE_FUNCTIONS, Node
from recordgate.expressions.typing import misuse

LOGIC = ("and", "or", "not", "all", "any")
_OF_ONE_OPERAND: dict[str, Callable[[Lists], Lists]] = {
    "negate": elementwise.negate,
    "abs": elementwise.absolute,
    "finite": elementwise.finite,
    "len": lambda x: Lists(x.lengths),
    "sum": reductions.total,
    "mean": reductions.mean,
    "min": partial(reductions.extreme, np.minimum),
    "max": partial(reductions.extreme, np.maximum),
    "diff": reductions.differences,
    "distinct": reductions.distinct,
}


class Evaluation:
    """`feature` gives a feature by name, or by None for `it`. `rows` are of one group.

    With `keeps_steps`, `steps` has each node's result, for a finding to quote, and `graded` has
    each condition's grades with the truth that was wanted of it.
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
        self.graded: dict[Node, tuple[Grades, bool]] = {}
        # The records in which a node's operands do not fit together. Nothing outweighs that.
        self.misfits: dict[Node, Mask] = {}

    def grades(self, tree: Node) -> Array:
        """One for each record, which is the worst of its values'."""
        with np.errstate(all="ignore"):
            grades = self._grade(tree, True, EMPTY).by_record(np.minimum)
        misfits = either(*self.misfits.values())
        return grades if misfits is None else np.where(misfits, UNKNOWN, grades)

    def result(self, tree: Node) -> tuple[Lists, Mask]:
        """Its values, and the records in which it has no answer. None may lack what it reads."""
        with np.errstate(all="ignore"):
            found = self._evaluate(tree)
        unknown = found.any_in_record(found.unknown)
        return found, np.logical_or.reduce([unknown, *self.misfits.values()])

    def _grade(self, node: Node, wanted: bool, if_empty: int) -> Grades:
        """A `not` is passed down as `wanted`, by De Morgan's laws."""
        choose = np.minimum if needs_every(node, wanted) else np.maximum
        if node.op == "not":
            grades = self._grade(node.operands[0], not wanted, if_empty)
        elif node.op in ("all", "any"):
            each = self._grade(node.operands[0], wanted, TRUE if choose is np.minimum else FALSE)
            grades = Grades.single(each.by_record(choose))
        else:
            parts = self._parts(node, wanted, if_empty)
            grades = next(parts)
            for part in parts:  # Two at a time, so that a long one takes no more memory.
                grades, unequal = grades.joined(choose, part)
                self._note_misfit(node, unequal)
        if self._keeps_steps:
            self.graded[node] = grades, wanted
            if node.op in (*LOGIC, "compare"):
                self.steps[node] = grades.truth(wanted)
        return grades

    def _parts(self, node: Node, wanted: bool, if_empty: int) -> Iterator[Grades]:
        """The operands of `and` or `or`, the links of `a < b < c`, or else the node itself."""
        if node.op in ("and", "or"):
            yield from (self._grade(operand, wanted, if_empty) for operand in node.operands)
            return
        is_chain = node.op == "compare"
        shared = None  # The operand between two links, if it was evaluated in every record.
        for at, nodes in enumerate(pairwise(node.operands) if is_chain else [(node,)]):
            usable = self._usable(nodes)
            if usable is not None and not usable.any():
                shared = None
                yield Grades.single(np.full(len(usable), SKIPPED, np.uint8))
                continue
            part = self
            if usable is not None:
                part, shared = Evaluation(self.feature, self._rows[usable], self.images), None
            result = shared or part._evaluate(nodes[0])
            if is_chain:
                right = part._evaluate(nodes[1])
                result = part._compare(node, node.value[at], result, right)
                shared = right if usable is None else None
            grades = Grades.of(result, wanted, if_empty)
            if usable is not None:
                grades = grades.among(usable)
                for misfit, rows in part.misfits.items():
                    self._note_misfit(misfit, np.isin(self._rows, part._rows[rows]))
            yield grades

    def _usable(self, nodes: Iterable[Node]) -> Mask | None:
        """The records that have all that these nodes need. None is every record."""
        named = (item for node in nodes for item in features_of(node).items())
        lacking = either(*(self.feature(name).lacking(is_read) for name, is_read in named))
        if lacking is None or not (lacking := self._of_rows(lacking)).any():
            return None
        return ~lacking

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
        if node.op not in ("len", *FEATURE_FUNCTIONS) or node.operands[0].op != "feature":
            return None
        feature = self.feature(node.operands[0].value)
        if node.op == "lengths":
            return feature.inner_lengths.of_records(self._rows)
        if node.op == "filled":
            nulls = self.feature(node.operands[1].value)
            rows = np.flatnonzero(self._of_rows(nulls.present))
            values = feature.values(self._rows)
            return with_gaps(values, rows, nulls.values(self._rows[rows])) if len(rows) else values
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
        if node.op in (*LOGIC, "compare"):
            return self._grade(node, True, EMPTY).truth(True)
        operands = [self._evaluate(operand) for operand in node.operands]
        if node.op == "arithmetic":
            operands = self._paired(node, operands)
        if misuse(node, [operand.type for operand in operands]):
            operands = [_unknown_like(operand) for operand in operands]
            if node.op in ("in", "lookup", "size", "matches", *IMAGE_FUNCTIONS):
                return operands[0]
        return self._apply(node, operands)

    def _compare(self, node: Node, symbol: str, left: Lists, right: Lists) -> Lists:
        a, b = self._paired(node, (left, right))
        is_misused = misuse(node, [a.type, b.type])
        return _unknown_like(a) if is_misused else elementwise.compare(symbol, a, b)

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


def grade(
    tree: Node, rows: Array, feature: Callable[[str | None], Feature], images: Images
) -> Array:
    """The grade of each of these records, whatever the types of their values."""
    grades = np.empty(len(rows), np.uint8)
    read = [feature(name) for name, is_read in features_of(tree).items() if is_read]
    for group in in_groups(rows, read) if len(rows) else ():
        grades[group] = Evaluation(feature, rows[group], images).grades(tree)
    return grades


def needs_every(node: Node, wanted: bool) -> bool:
    """Whether all of its parts must be as wanted, and not just one."""
    return (node.op not in ("or", "any")) == wanted


features_of = lru_cache(maxsize=1 << 15)(Node.features)


def _unknown_like(x: Lists) -> Lists:
    return Lists(np.zeros(len(x.values), np.int64), x.offsets, np.ones(len(x.values), bool))
