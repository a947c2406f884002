"""Operations on each value. Their operands have been paired up."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from recordgate.expressions.lists import Array, Lists, Mask, either, repeated
from recordgate.expressions.parsing import Literal
from recordgate.expressions.strings import numbered
from recordgate.expressions.typing import FLOAT, INTEGER

INT64_END = 1 << 63
_EXACT_IN_A_DOUBLE = 1 << 53
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": np.power,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _stored(values: Array) -> Array:
    """Without the repeats of a literal."""
    return values[:1] if values.strides == (0,) else values


def _cast(values: Array, dtype: Any) -> Array:
    if values.dtype == dtype:
        return values
    if values.dtype == bool and dtype is object:
        values = values.astype(np.int64)
    cast = _stored(values).astype(dtype)
    return cast if len(cast) == len(values) else repeated(cast, len(values))


def magnitude(integers: Array) -> int:
    stored = _stored(integers)
    return max(int(stored.max()), -int(stored.min())) if len(stored) else 0


def narrowed(integers: Array) -> tuple[Array, Mask | None]:
    """As int64, and which of them overflow that."""
    if integers.dtype != object:
        return integers, None
    overflows = (integers < -INT64_END) | (integers >= INT64_END)
    return np.where(overflows, 0, integers).astype(np.int64), overflows


def _is_float32(a: Lists, b: Lists) -> bool:
    """Whether they are float32 values, or such values and a literal."""
    return {x.values.dtype for x in (a, b) if not x.is_literal} == {np.dtype(np.float32)}


def arithmetic(symbol: str, a: Lists, b: Lists) -> Lists:
    undefined = None
    if FLOAT in (a.type, b.type) or symbol == "/":
        dtype = np.float32 if _is_float32(a, b) else np.float64
        values = _OPERATORS[symbol](_cast(a.values, dtype), _cast(b.values, dtype))
    else:
        values, undefined = _integer_arithmetic(symbol, a.values, b.values)
    unknown = either(a.unknown, b.unknown, undefined)
    return Lists(values, a.offsets, unknown, is_literal=a.is_literal and b.is_literal)


def _integer_arithmetic(symbol: str, a: Array, b: Array) -> tuple[Array, Mask | None]:
    """In int64 where the operands' sizes rule out an overflow, and else in Python's integers."""
    x, y, undefined = magnitude(a), magnitude(b), None
    if symbol == "**":
        a, b = _cast(a, object), _cast(b, object)
        undefined = (b < 0) | ((b > 63) & (abs(a) > 1))
        b = np.where(undefined, 0, b)
        largest = max(x, 2) ** min(y, 64)
    elif symbol in ("//", "%"):
        if not _stored(b).all():
            undefined = b == 0
            b = np.where(undefined, 1, b)
        largest = x
    else:
        largest = x * y if symbol == "*" else x + y
    dtype = np.int64 if max(largest, x, y) < INT64_END else object
    values, overflows = narrowed(_OPERATORS[symbol](_cast(a, dtype), _cast(b, dtype)))
    return values, either(undefined, overflows)


def negate(x: Lists) -> Lists:
    return _of_one_number(operator.neg, x)


def absolute(x: Lists) -> Lists:
    return _of_one_number(abs, x)


def _of_one_number(operation: Callable[[Any], Any], x: Lists) -> Lists:
    values = x.values
    if x.type == INTEGER:
        values = _cast(values, np.int64 if magnitude(values) < INT64_END else object)
    values, overflows = narrowed(operation(values))
    return Lists(values, x.offsets, either(x.unknown, overflows), is_literal=x.is_literal)


def finite(x: Lists) -> Lists:
    values = np.isfinite(x.values) if x.type == FLOAT else np.ones(len(x.values), bool)
    return Lists(values, x.offsets, x.unknown)


def compare(symbol: str, a: Lists, b: Lists) -> Lists:
    if a.strings and b.strings:
        x, y = numbered([a.strings, b.strings], in_order=symbol not in ("==", "!="))
        x, y = x[a.values], y[b.values]
    else:
        dtype = _exact_for_both(a, b)
        x, y = _cast(a.values, dtype), _cast(b.values, dtype)
    return Lists(_OPERATORS[symbol](x, y), a.offsets, either(a.unknown, b.unknown))


def _exact_for_both(a: Lists, b: Lists) -> Any:
    if _is_float32(a, b):
        return np.float32
    integers = [x.values for x in (a, b) if x.type == INTEGER]
    if len(integers) == 2:
        return object if object in (a.values.dtype, b.values.dtype) else np.int64
    return object if integers and magnitude(integers[0]) > _EXACT_IN_A_DOUBLE else np.float64


def find(x: Lists, keys: Sequence[Literal]) -> Array:
    """The position of each value among the keys, or -1."""
    values, usable = x.values, np.arange(len(keys))
    if not keys or not len(values):
        return np.full(len(values), -1)
    if x.strings:
        table = Lists.of_literals(keys).strings
        assert table
        numbers, sought = numbered([x.strings, table])
        positions: Array = np.full(max(numbers.max(), sought.max()) + 1, -1)
        positions[sought[::-1]] = usable[::-1]
        return positions.take(numbers[values])
    if values.dtype == np.float32:
        sought = np.array(keys, np.float64).astype(np.float32)
    else:
        values = _cast(values, np.int64) if values.dtype == bool else values
        usable = np.flatnonzero([_can_equal(key, values.dtype.kind) for key in keys])
        sought = np.array([keys[at] for at in usable], object).astype(values.dtype)
    if not len(sought):
        return np.full(len(values), -1)
    order = np.argsort(sought, kind="stable")
    nearest = order[np.searchsorted(sought[order], values).clip(max=len(sought) - 1)]
    return np.where(sought[nearest] == values, usable[nearest], -1)


def _can_equal(key: Any, kind: str) -> bool:
    if kind == "i":
        return bool(-INT64_END <= key < INT64_END and key == int(key))
    return bool(kind != "f" or key == float(key))
