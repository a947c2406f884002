"""Brings values to a type that the output has, and keeps account of what that loses."""

from collections import Counter
from functools import cache
from typing import Any

import numpy as np

from recordgate.conversion.blocks import Block, Tensors
from recordgate.conversion.values import Array
from recordgate.errors import RecordgateError
from recordgate.report.words import plural, sample_line

DType = np.dtype[Any]


@cache
def stored_type(source: DType, to: str, wanted: str | None) -> DType:
    """The type in which the format `to` stores values of the type `source`."""
    if source.hasobject:
        return source
    if wanted:
        return np.dtype(wanted)
    if source.kind == "f":
        return np.dtype("float64" if to == "recordio" and source.itemsize > 4 else "float32")
    return np.dtype("int32" if to == "recordio" else "int64")


@cache
def _always_exact(source: DType, target: DType) -> bool:
    # numpy calls int64 to float64 safe, though it rounds.
    wide_integers = source.kind in "iu" and source.itemsize == 8 and target.kind == "f"
    return bool(np.can_cast(source, target)) and not wide_integers


class Caster:
    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()
        self._rounded: Counter[str] = Counter()
        self._first: dict[str, tuple[DType, DType, str]] = {}

    def cast(self, tensors: Tensors, target: DType, name: str, block: Block) -> Array:
        """Their values. Refuses one that `target` cannot hold."""

        def at_first(marked: Array, detail: str) -> str:
            [row] = tensors.rows[tensors.owners(marked.argmax(keepdims=True))]
            return sample_line(block.sample(row, detail))

        values, source = tensors.values, tensors.values.dtype
        self._seen[name] += len(values)
        if _always_exact(source, target):
            return values.astype(target, copy=False)
        with np.errstate(all="ignore"):
            result = values.astype(target)
            changed = result.astype(source) != values
        if source.kind == "u":  # A value that wraps round to a negative one wraps back too.
            changed |= result < 0
        if source.kind != "f" and target.kind == "f":  # Casting back is undefined past the top.
            changed |= result >= float(np.iinfo(source).max + 1)
        if not np.count_nonzero(changed):
            return result
        if source.kind == "f":
            changed &= values == values  # NaN stays NaN.
        unfit = changed if target.kind != "f" else changed & np.isinf(result)
        if np.count_nonzero(unfit):
            advice = "; --dtype float64 stores it as a float" if target == np.int32 else ""
            detail = f"{name} holds {values[unfit][0]!s}, which {target} cannot hold{advice}"
            raise RecordgateError(f"{at_first(unfit, detail)}. Nothing was written.")
        if count := int(np.count_nonzero(changed)):
            self._rounded[name] += count
            if name not in self._first:
                before, after = values[changed][0], result[changed][0].item()
                example = f"{before!s} became {after if source.kind == 'f' else int(after)}"
                self._first[name] = source, target, at_first(changed, example)
        return result

    def losses(self) -> list[str]:
        return [
            f"Precision was lost in {name}: {self._rounded[name]:,} of "
            f"{plural(self._seen[name], f'{source.name} value')} changed on rounding to {target}, "
            f"first at {example}."
            for name, (source, target, example) in sorted(self._first.items())
        ]
