"""docs/checks.md as plain Python: one record at a time, from Python's own syntax tree.

A result is a list, or a Single. A value is None if it is unknown.
"""

import ast
import math
import operator
import re
from typing import NamedTuple

import numpy as np

F32 = np.float32
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Single(NamedTuple):
    value: object


class WrittenInt(int):
    """A literal, which is rounded beside a float32."""


class WrittenFloat(float):
    pass


# How well a condition is met, from worst to best.
FALSE, UNKNOWN, SKIPPED, EMPTY, TRUE = range(5)


class Graded(NamedTuple):
    each: list | Single
    if_empty: int  # The grade of a record with no value.


class Misfit(Exception):
    pass


def written(value):
    if isinstance(value, str):
        return value.encode()
    return WrittenFloat(value) if isinstance(value, float) else WrittenInt(value)


def is_written(*values):
    return all(isinstance(value, WrittenInt | WrittenFloat) for value in values)


def items(result):
    return [result.value] if isinstance(result, Single) else result


def each(function, *results):
    lengths = {len(result) for result in results if not isinstance(result, Single)}
    if len(lengths) > 1:
        raise Misfit
    if not lengths:
        return Single(function(*(result.value for result in results)))
    [length] = lengths
    columns = ([r.value] * length if isinstance(r, Single) else r for r in results)
    return [function(*values) for values in zip(*columns, strict=True)]


def known(function):
    return lambda *values: None if any(v is None for v in values) else function(*values)


def fitting(number):
    return number if not isinstance(number, int) or -(2**63) <= number < 2**63 else None


def like(result, *operands):
    result = fitting(result)
    return written(result) if result is not None and is_written(*operands) else result


def are_float32(a, b):
    return {type(value) for value in (a, b) if not is_written(value)} == {F32}


def arithmetic(op, a, b):
    if are_float32(a, b):
        return OPERATORS[op](F32(float(a)), F32(float(b)))
    if op is ast.Div or not (isinstance(a, int) and isinstance(b, int)):
        return like(float(OPERATORS[op](np.float64(float(a)), np.float64(float(b)))), a, b)
    if (op in (ast.FloorDiv, ast.Mod) and b == 0) or (op is ast.Pow and b < 0):
        return None
    return like(OPERATORS[op](int(a), int(b)), a, b)


def compare(op, a, b):
    if are_float32(a, b):
        return bool(OPERATORS[op](F32(float(a)), F32(float(b))))
    return OPERATORS[op](*(float(v) if isinstance(v, F32) else v for v in (a, b)))


def is_logic(node):
    if isinstance(node, ast.Call):
        return node.func.id in ("all", "any")
    is_not = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return is_not or isinstance(node, ast.BoolOp | ast.Compare)


def names_read(tree):
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    unread = [c.func for c in calls] + [c.args[0] for c in calls if c.func.id in ("len", "present")]
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in unread}


def join(choose, parts):
    grades = each(lambda *own: choose(own), *(part.each for part in parts))
    return Graded(grades, choose(part.if_empty for part in parts))


def single(grade):
    return Graded(Single(grade), grade)


def total(values, divisor=None):
    exact = sum(int(v) if isinstance(v, int) else float(v) for v in values)
    exact = exact if divisor is None else float(exact) / divisor
    return F32(exact) if isinstance(values[0], F32) else like(exact, *values)


def is_nan(value):
    return value != value


def extreme(choose):
    return lambda values: next(filter(is_nan, values), choose(values)) if values else None


class Model:
    """`record` maps names to lists of ints, float32s or bytes. `singles` have `length: 1`."""

    def __init__(self, record, singles):
        self.record, self.singles = record, singles

    def verdict(self, text):
        try:
            with np.errstate(all="ignore"):
                graded = self.grade(ast.parse(text, mode="eval").body, True, EMPTY)
        except Misfit:
            return UNKNOWN
        return min(items(graded.each), default=graded.if_empty)

    def grade(self, node, wanted, if_empty):
        every, some = (min, max) if wanted else (max, min)
        if not is_logic(node):
            return self.simple(node, self.visit, wanted, if_empty)
        if isinstance(node, ast.UnaryOp):
            return self.grade(node.operand, not wanted, if_empty)
        if isinstance(node, ast.BoolOp):
            parts = [self.grade(value, wanted, if_empty) for value in node.values]
            return join(some if isinstance(node.op, ast.Or) else every, parts)
        if isinstance(node, ast.Call):
            choose = every if node.func.id == "all" else some
            graded = self.grade(node.args[0], wanted, TRUE if choose is min else FALSE)
            return single(choose(items(graded.each), default=graded.if_empty))
        lefts = [node.left, *node.comparators]
        links = map(ast.Compare, lefts, ([op] for op in node.ops), ([n] for n in node.comparators))
        return join(every, [self.simple(link, self.link, wanted, if_empty) for link in links])

    def simple(self, node, visit, wanted, if_empty):
        if not names_read(node) <= self.record.keys():
            return single(SKIPPED)
        grades = each(
            lambda v: UNKNOWN if v is None else TRUE if bool(v) == wanted else FALSE, visit(node)
        )
        return single(grades.value) if isinstance(grades, Single) else Graded(grades, if_empty)

    def visit(self, node):
        if is_logic(node):
            return each({TRUE: True, FALSE: False}.get, self.grade(node, True, EMPTY).each)
        try:
            literal = ast.literal_eval(node)
        except ValueError:
            return getattr(self, type(node).__name__)(node)
        return (
            list(map(written, literal)) if isinstance(literal, list) else Single(written(literal))
        )

    def Name(self, node):
        values = self.record[node.id]
        return Single(values[0]) if node.id in self.singles and len(values) == 1 else values

    def UnaryOp(self, node):
        return each(known(lambda v: like(-v, v)), self.visit(node.operand))

    def BinOp(self, node):
        operands = self.visit(node.left), self.visit(node.right)
        return each(known(lambda a, b: arithmetic(type(node.op), a, b)), *operands)

    def link(self, node):
        [op], left, right = node.ops, self.visit(node.left), self.visit(node.comparators[0])
        if not isinstance(op, ast.In | ast.NotIn):
            return each(known(lambda a, b: compare(type(op), a, b)), left, right)
        wanted = isinstance(op, ast.In)
        return each(known(lambda v: any(compare(ast.Eq, v, key) for key in right) == wanted), left)

    def Subscript(self, node):
        if isinstance(node.value, ast.Dict):
            table = [tuple(map(written, item)) for item in ast.literal_eval(node.value).items()]
            find = known(lambda v: next((r for key, r in table if compare(ast.Eq, v, key)), None))
            return each(find, self.visit(node.slice))
        values = items(self.visit(node.value))
        if not isinstance(node.slice, ast.Slice):
            at = known(lambda i: values[i] if -len(values) <= i < len(values) else None)
            return each(at, self.visit(node.slice))
        given = node.slice.lower, node.slice.upper, node.slice.step
        bounds = [bound and items(self.visit(bound)) for bound in given]
        if any(b is not None and (len(b) != 1 or b[0] is None) for b in bounds) or bounds[2] == [0]:
            raise Misfit
        return values[slice(*(bound and bound[0] for bound in bounds))]

    def Call(self, node):
        name, argument = node.func.id, node.args[0]
        if name in ("len", "present") and isinstance(argument, ast.Name):
            values = self.record.get(argument.id)
            return Single(len(values or ()) if name == "len" else values is not None)
        x = self.visit(argument)
        values = items(x)
        of_each = {
            "abs": lambda v: like(abs(v), v),
            "finite": math.isfinite,
            "size": len,
            "matches": lambda v: bool(re.fullmatch(node.args[1].value.encode(), v)),
        }
        if name in of_each:
            return each(known(of_each[name]), x)
        if name == "diff":
            return each(known(lambda a, b: arithmetic(ast.Sub, a, b)), values[1:], values[:-1])
        if name == "len":
            return Single(len(values))
        of_all = {
            "sum": lambda v: total(v) if v else 0,
            "mean": lambda v: total(v, len(v)) if v else None,
            "min": extreme(min),
            "max": extreme(max),
            "distinct": lambda v: len({"NaN" if is_nan(item) else item for item in v}),
        }
        return Single(None if any(v is None for v in values) else of_all[name](values))
