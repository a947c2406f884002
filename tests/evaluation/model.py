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


def any_of(*values):
    if any(value is not None and value for value in values):
        return True
    return None if any(value is None for value in values) else False


negation = known(operator.not_)


def all_of(*values):
    return negation(any_of(*map(negation, values)))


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

    def holds(self, text):
        try:
            with np.errstate(all="ignore"):
                result = self.visit(ast.parse(text, mode="eval").body)
        except Misfit:
            return False
        return all_of(*items(result)) is True

    def visit(self, node):
        try:
            literal = ast.literal_eval(node)
        except ValueError:
            return getattr(self, type(node).__name__)(node)
        return (
            list(map(written, literal)) if isinstance(literal, list) else Single(written(literal))
        )

    def Name(self, node):
        values = self.record[node.id]
        return Single(values[0]) if node.id in self.singles else values

    def UnaryOp(self, node):
        minus = known(lambda v: like(-v, v))
        return each(negation if isinstance(node.op, ast.Not) else minus, self.visit(node.operand))

    def BoolOp(self, node):
        return each(
            any_of if isinstance(node.op, ast.Or) else all_of, *map(self.visit, node.values)
        )

    def BinOp(self, node):
        operands = self.visit(node.left), self.visit(node.right)
        return each(known(lambda a, b: arithmetic(type(node.op), a, b)), *operands)

    def Compare(self, node):
        operands = list(map(self.visit, [node.left, *node.comparators]))
        if isinstance(node.ops[0], ast.In | ast.NotIn):
            is_in = known(lambda v: any(compare(ast.Eq, v, key) for key in operands[1]))
            found = each(is_in, operands[0])
            return found if isinstance(node.ops[0], ast.In) else each(negation, found)
        links = (
            each(known(lambda a, b, op=op: compare(type(op), a, b)), *operands[at : at + 2])
            for at, op in enumerate(node.ops)
        )
        return each(all_of, *links)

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
        if name in ("len", "all", "any"):
            return Single({"len": lambda *v: len(v), "all": all_of, "any": any_of}[name](*values))
        of_all = {
            "sum": lambda v: total(v) if v else 0,
            "mean": lambda v: total(v, len(v)) if v else None,
            "min": extreme(min),
            "max": extreme(max),
            "distinct": lambda v: len({"NaN" if is_nan(item) else item for item in v}),
        }
        return Single(None if any(v is None for v in values) else of_all[name](values))
