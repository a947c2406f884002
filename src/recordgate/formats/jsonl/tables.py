"""Turns JSON objects into columns, with pyarrow.

pyarrow is always given the types. Left to infer them, it takes a string for a date, misplaces a
list's leading nulls, and lets the other lines of a block decide whether 3 is a float.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from recordgate import _native
from recordgate.codecs import Undecodable
from recordgate.formats.jsonl import values
from recordgate.formats.jsonl.values import Path, Types, name_of
from recordgate.formats.parquet.arrow_leaves import (
    Leaf,
    leaves_of,
    partition_leaves,
    with_class_names,
)
from recordgate.formats.shard import Shard
from recordgate.limits import NO_END

_ARROW = {"null": pa.null(), "boolean": pa.bool_(), "int": pa.int64(), "float": pa.float64()}
_ARROW["uint"] = pa.uint64()
_NULLS = re.compile(r"/__null(_lists_\d+)?__$")
_TEXT_OR_MORE = ("content", "arguments")  # In a chat's turns, these may be typed parts or objects.
_CELLS_A_BYTE = 32  # Where keys hold data, there are so many columns that each takes few lines.
_MOST_CELLS = 1 << 20
_MOST_LEARNED = 10_000
CLASH = "two of its fields would be the same feature"


def _arrow_type(types: Types) -> Any:
    inside = defaultdict(list)
    for path in filter(None, types):
        inside[path[:-1]].append(path)

    def build(path: Path) -> Any:
        if (kind := types.get(path, "null")) == "object":
            return pa.struct(
                [(inner[-1], build(inner)) for inner in inside[path] if inner[-1] is not None]
            )
        return pa.list_(build((*path, None))) if kind == "list" else _ARROW.get(kind, pa.string())

    return build(())


class Group:
    """Objects whose types agree, and so can be one table."""

    def __init__(self) -> None:
        self.types: Types = {}
        self.objects: dict[int, Any] = {}  # By place.

    def takes(self, types: Types) -> bool:
        known = self.types
        return len(self.objects) * len(known) < _MOST_CELLS and all(
            known.get(path, "null") in (kind, "null") or kind == "null"
            for path, kind in types.items()
        )


def _learn(known: Types, types: Types) -> None:
    known.update({p: kind for p, kind in types.items() if known.get(p, "null") == "null"})


class Tables:
    """Makes a shard's records. Each depends only on its own object, and on the `reading`."""

    def __init__(self, shard: Shard, *, of_lines: bool = True) -> None:
        self._shard, self._of_lines, reading = shard, of_lines, shard.reading
        stated = {name: kind for (_, name), kind in reading.norms.kinds if kind == "FLOAT"}
        stated |= dict(reading.numbers)
        self._usual: Types = {(): "object", **dict(reading.json_types)}
        self._floats = {name_of(path) for path, kind in self._usual.items() if kind == "float"}
        self._floats = {n for n in {*self._floats, *stated} if stated.get(n) != "INT64"}
        for path, kind in self._usual.items():
            if kind in ("int", "float"):
                self._usual[path] = "float" if name_of(path) in self._floats else "int"
        self._usual_names = set(map(name_of, self._usual))
        self.known = dict(self._usual)  # With the fields that the shard has shown since.
        self._groups: list[Group] = []
        self._options: Any = None

    def of_lines(self, block: bytes, lines: int) -> list[Leaf] | None:
        """Each line must start and end with a brace. None if one needs a closer look."""
        width = len(self.known)
        is_sparse = width > _CELLS_A_BYTE and block.count(b"{") * width > _CELLS_A_BYTE * len(block)
        if is_sparse or b"\0" in block or len(block) >= 1 << 30:
            return None
        self._options = self._options or arrow_json.ParseOptions(
            pa.schema(_arrow_type(self.known)), unexpected_field_behavior="error"
        )
        try:
            reading = arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1)
            table = arrow_json.read_json(pa.BufferReader(block), reading, self._options)
        except (pa.ArrowException, UnicodeDecodeError):
            return None
        if table.num_rows != lines or any(column.num_chunks != 1 for column in table.columns):
            return None
        leaves = self._leaves(
            table.column_names, [column.chunk(0) for column in table.columns], lines
        )
        # A column of floats does not tell 3 from 3.0.
        floats = (c for c in leaves or () if c.type == "float64" and c.name not in self._floats)
        held = (c.values if c.levels or c.held is None else c.values[c.held] for c in floats)
        return None if any((own == np.floor(own)).any() for own in held) else leaves

    def add(self, value: dict[str, Any], place: int) -> list[tuple[str, str]]:
        """Of a line, it leaves out each field of an unusual type, and returns it with why."""
        types, odd, changed = values.types_of(value), [], []
        for path, kind in types.items():
            usual = self.known.get(path, "null")
            is_text = usual == "text" and None in path and path[-1] in _TEXT_OR_MORE
            if is_text and values.misfit(kind, usual):
                kind = "mixed"
            elif self._of_lines and (detail := values.misfit(kind, usual)):
                odd.append((name_of(path), detail))
                kind = "null"
            elif kind != "null" and self._usual.get(path) == "mixed":
                kind = "mixed"
            elif kind in ("int", "uint") and name_of(path) in self._floats:
                kind = "float"
            if kind != types[path]:
                types[path] = kind
                changed.append(path)
        types = values.without_fields_of(changed, types)
        group = next((group for group in self._groups[:-9:-1] if group.takes(types)), None)
        if group is None:
            self._groups.append(group := Group())
        _learn(group.types, types)
        if self._of_lines:
            _learn(self.known, {p: "int" if k == "uint" else k for p, k in types.items()})
        is_fit = not changed and {"mixed", "float"}.isdisjoint(types.values())
        group.objects[place] = value if is_fit else values.fitted(value, types)
        return odd

    def take(self) -> Iterator[tuple[int, bytes | None]]:
        """What was added, as payloads by their places. None is a CLASH."""
        groups, self._groups, self._options = self._groups, [], None
        if len(self.known) > len(self._usual) + _MOST_LEARNED:
            self.known = dict(self._usual)
        for group in groups:
            types = self._usual | {p: k for p, k in group.types.items() if k != "null"}
            _learn(types, group.types)
            yield from self._payloads(group.objects, _arrow_type(types))

    def _payloads(self, objects: dict[int, Any], kind: Any) -> Iterator[tuple[int, bytes | None]]:
        arrays, rows = pa.array([*objects.values()], kind).flatten(), len(objects)
        if (leaves := self._leaves([field.name for field in kind], arrays, rows)) is not None:
            batch = _native.batch_of_columns(leaves, rows, 0, 0, NO_END)
            yield from zip(objects, map(batch.payload, range(rows)), strict=True)
        for place, own in objects.items() if leaves is None else ():
            yield from self._payloads({place: own}, kind) if rows > 1 else [(place, None)]

    def _leaves(self, names: Sequence[str], arrays: Sequence[Any], rows: int) -> list[Leaf] | None:
        leaves = [leaf for named in zip(names, arrays, strict=True) for leaf in leaves_of(*named)]
        leaves = [leaf for leaf in leaves if leaf.held is None or leaf.held.any()]
        leaves = _rare_only_where_used(leaves, self._usual_names)
        if len({leaf.name for leaf in leaves}) < len(leaves):
            return None
        leaves += partition_leaves(self._shard, leaves, rows) if self._of_lines else []
        return with_class_names(leaves, self._shard.reading.class_names)


def _rare_only_where_used(leaves: list[Leaf], usual: set[str]) -> list[Leaf]:
    """A field inside a list is an empty list in the rows that lack it, as in Parquet.

    But a rare one is absent there, or else a record would depend on its neighbours.
    """
    owners = [_NULLS.sub("", leaf.name) for leaf in leaves]
    used: dict[str, Any] = defaultdict(bool)
    for leaf, owner in zip(leaves, owners, strict=True):
        if leaf.levels and owner not in usual and owner == leaf.name:
            has_values = np.diff(reduce(lambda rows, ends: ends[rows], leaf.levels)) > 0
            while owner:
                used[owner], owner = used[owner] | has_values, owner.rpartition("/")[0]
    kept = []
    for leaf, owner in zip(leaves, owners, strict=True):
        if not leaf.levels or owner in usual:
            kept.append(leaf)
        elif np.any(held := used[owner] & (True if leaf.held is None else leaf.held)):
            kept.append(leaf._replace(held=held))
    return kept


def fields_of(value: bytes) -> dict[str, Any] | None:
    """None unless the value is a JSON object that has fields."""
    try:
        return values.load_object(value) or None
    except Undecodable:
        return None
