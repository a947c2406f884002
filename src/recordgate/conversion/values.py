"""One column of one row, in its logical form; and what a source says of its columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recordgate.errors import RecordgateError

Array = NDArray[Any]
MOST_ELEMENTS = (1 << 63) - 1


class Value(NamedTuple):
    """A tensor. `values` is flat and row-major, and holds numbers, or bytes as objects."""

    values: Array
    shape: tuple[int, ...]
    keys: Array | None = None  # If it is sparse: where the values are, ascending, as int64.


class BadCell(NamedTuple):
    """What a row holds in place of a value."""

    code: str
    detail: str


Cell = Value | BadCell


class Damaged(RecordgateError):
    """A file cannot be read on. Whoever reads the file turns this into a finding."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


@dataclass
class Survey:
    """What a source says of its columns before any row is converted."""

    columns: set[str] = field(default_factory=set)
    sparse: set[str] = field(default_factory=set)  # Those with a sparse row.
    fixed: set[str] = field(default_factory=set)  # Those whose rows must have one shape.
    laid_out: bool = False  # Whether a column's `/shape` and `/indices` are read with it.


def require_row_fits(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise RecordgateError(
            f"a row of {name} takes {size:,} bytes, past the limit of {limit:,} "
            "(see --max-record-bytes)"
        )


def as_objects(strings: Sequence[str | bytes]) -> Array:
    values = np.empty(len(strings), object)
    values[:] = [s.encode(errors="surrogatepass") if isinstance(s, str) else s for s in strings]
    return values


def dense(values: Array, shape: tuple[int, ...]) -> Cell:
    if min(shape) < 0 or math.prod(shape) != len(values):
        return BadCell("bad-tensor", f"{len(values):,} values do not fill the shape {list(shape)}")
    return Value(values, shape)


def sparse(values: Array, keys: Array, shape: tuple[int, ...], *, add: bool = False) -> Cell:
    """Keys may come in any order. With `add`, the values of a repeated key are summed."""
    size = math.prod(shape)
    if min(shape) < 0 or size > MOST_ELEMENTS:
        return BadCell("bad-tensor", f"no tensor has the shape {list(shape)}")
    if len(keys) != len(values):
        return BadCell("bad-tensor", f"there are {len(keys):,} indices and {len(values):,} values")
    keys = keys.astype(np.int64, copy=False)
    if np.count_nonzero(keys[1:] <= keys[:-1]):
        order = np.argsort(keys, kind="stable")
        keys, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        if len(keys) < len(order) and not add:
            return BadCell("bad-tensor", f"index {keys[counts.argmax()]} is repeated")
        values = np.add.reduceat(values[order], starts, dtype=values.dtype.type)
    if len(keys) and not 0 <= int(keys[0]) <= int(keys[-1]) < size:
        outside = keys[0] if keys[0] < 0 else keys[-1]
        return BadCell("bad-tensor", f"index {outside} is outside the shape {list(shape)}")
    return Value(values, shape, keys)
