"""Serializes a block, whose values have types that the format has, as Records or as Examples.

Each field is written for all rows at once. Its number is from protos/example.proto or
protos/sagemaker.proto.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from recordgate import _native
from recordgate.conversion.blocks import Block, Tensors, string_ends
from recordgate.conversion.records import INDICES, SHAPE
from recordgate.conversion.values import Array
from recordgate.errors import RecordgateError
from recordgate.report.words import quote

_LISTS = {"O": 1, "f": 2, "i": 3}  # The field of a Feature, by numpy's kind.
_TENSORS = {"f": 2, "d": 3, "i": 7, "O": 9}  # The field of a Record's Value, by numpy's letter.
_MAPS = {"features": 1, "label": 2}  # The fields of a Record.


class _Part(NamedTuple):
    """Bytes for each row, as FieldPart in native/field_writer.h."""

    data: Any
    ends: Any = None
    rows: Array | None = None


def _field(rows: int, number: int, *parts: _Part, skips_empty: bool = False) -> _Part:
    data, ends = _native.write_fields(rows, number, parts, skips_empty)
    return _Part(data, np.frombuffer(ends, np.int64))


def _repeated(number: int, values: Array, ends: Array) -> _Part:
    """A repeated field. Numbers are packed."""
    if values.dtype.hasobject:
        each = _field(len(values), number, _Part(b"".join(values), string_ends(values)))
        return _Part(each.data, each.ends[ends])
    if values.dtype.kind == "f":
        packed = _Part(np.ascontiguousarray(values), ends * values.itemsize)
    else:
        data, each_end = _native.write_varints(np.ascontiguousarray(values, np.int64))
        packed = _Part(data, np.frombuffer(each_end, np.int64)[ends])
    return _field(len(ends) - 1, number, packed, skips_empty=True)


def _entry(number: int, key: str, kind: int, rows: Array, *fields: _Part) -> _Part:
    """An entry of the map `number`, for these rows. Its value has one message, the field `kind`."""
    name = _Part(_field(1, 1, _Part(key.encode())).data)
    value = _field(len(rows), 2, _field(len(rows), kind, *fields))
    return _field(len(rows), number, name, value)._replace(rows=rows)


def _shapes(tensors: Tensors) -> tuple[Array, Array]:
    rows, axes = tensors.shapes.shape
    return tensors.shapes.ravel(), np.arange(rows + 1) * axes


def _has_layout(tensors: Tensors) -> bool:
    return tensors.keys is not None or tensors.shapes.shape[1] > 1


def _in_order(block: Block) -> Iterator[tuple[str, Tensors]]:
    return ((name, own) for name in sorted(block.columns) for own in block.columns[name].tensors)


def _payloads(block: Block, number: int, entries: Iterable[_Part]) -> list[bytes]:
    joined = _field(len(block.records), number, *entries, skips_empty=True)
    data = bytes(joined.data)
    return [data[start:stop] for start, stop in pairwise(joined.ends.tolist())]


def to_records(block: Block) -> list[bytes]:
    """Names are as in a report: the map, a slash and the key."""
    entries = []
    for name, tensors in _in_order(block):
        which, _, key = name.partition("/")
        fields = [_repeated(1, tensors.values, tensors.ends)]
        if tensors.keys is not None:
            fields.append(_repeated(2, tensors.keys, tensors.ends))
        if _has_layout(tensors):
            fields.append(_repeated(3, *_shapes(tensors)))
        kind = _TENSORS[tensors.values.dtype.char]
        entries.append(_entry(_MAPS[which], key, kind, tensors.rows, *fields))
    return _payloads(block, 0, entries)


def _features(name: str, tensors: Tensors, block: Block) -> Iterator[tuple[str, Array, Array]]:
    """The name, the values and their ends, of each feature that stores these tensors."""
    yield name, tensors.values, tensors.ends
    if not _has_layout(tensors):
        return
    for taken in sorted({name + SHAPE, name + INDICES} & block.columns.keys()):
        if any(np.isin(other.rows, tensors.rows).any() for other in block.columns[taken].tensors):
            raise RecordgateError(f"the layout of {quote(name)} needs the name {quote(taken)}")
    if tensors.keys is not None:
        yield name + INDICES, tensors.keys, tensors.ends
    yield name + SHAPE, *_shapes(tensors)


def to_examples(block: Block) -> list[bytes]:
    entries = (
        _entry(1, feature, _LISTS[values.dtype.kind], tensors.rows, _repeated(1, values, ends))
        for name, tensors in _in_order(block)
        for feature, values, ends in _features(name, tensors, block)
    )
    return _payloads(block, 1, entries)
