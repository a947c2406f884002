"""A partition set's JSON file: its types, who owns which ids, and where the files are."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from recordgate.errors import RecordgateError
from recordgate.graphs.binary import Values
from recordgate.graphs.files import MAX_ITEMS, Damaged, File, add, is_count
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing, plural, quote

DEFAULT_TYPE = {"node": "_N", "edge": "_N:_E:_N"}
_EMPTY_TENSORS_BYTES = 24


@dataclass(frozen=True)
class IdMap:
    """The global ids of the nodes, or of the edges: a range for each partition and type."""

    noun: str
    types: tuple[str, ...]  # By type id.
    bounds: tuple[int, ...]  # Where each range starts, by partition and then type; and the total.

    @property
    def total(self) -> int:
        return self.bounds[-1]

    def span(self, part: int, type_id: int | None = None) -> range:
        """The ids that a partition owns: all, or those of one type."""
        first = part * len(self.types) + (type_id or 0)
        last = first + (len(self.types) if type_id is None else 1)
        return range(self.bounds[first], self.bounds[last])

    def count(self, type_id: int) -> int:
        bounds, step = self._bounds, len(self.types)
        return int((bounds[type_id + 1 :: step] - bounds[type_id:-1:step]).sum())

    def locate(self, ids: Values) -> tuple[Values, Values]:
        """The partition and the type id of each id. Meaningless for an id out of range."""
        ranges = np.searchsorted(self._bounds[1:-1], ids, side="right")
        return np.divmod(ranges, len(self.types))

    @cached_property
    def _bounds(self) -> Values:
        return np.array(self.bounds, np.int64)


@dataclass(frozen=True)
class PartFiles:
    graph: File | None
    features: dict[str, File]  # By noun, as is the next.
    original_ids: dict[str, File]


@dataclass(frozen=True)
class Layout:
    file: File
    parts: int
    nodes: IdMap
    edges: IdMap

    @property
    def maps(self) -> tuple[IdMap, IdMap]:
        return self.nodes, self.edges


def read_layout(file: File, tally: Tally) -> tuple[Layout, dict[int, PartFiles]]:
    """Raises Damaged for a fault that leaves nothing to check the partitions against."""
    document = file.json()
    if "node_type" in document and "node_map" not in document:
        raise RecordgateError(
            f"{file.path} describes an original graph; give it to --original, "
            "and name the JSON file that is beside the partitions"
        )
    parts = document.get("num_parts")
    if not is_count(parts) or not parts:
        raise Damaged("bad-metadata", file, "num_parts must be a number from 1")
    nodes, edges = (_id_map(file, document, noun, parts) for noun in ("node", "edge"))
    layout = Layout(file, parts, nodes, edges)

    faults = [] if isinstance(document.get("graph_name"), str) else ["there is no graph_name"]
    for ids in layout.maps:
        stated = document.get(f"num_{ids.noun}s")
        if not is_count(stated) or stated != ids.total:
            shown = f"{stated:,}" if is_count(stated) else "absent or not a count"
            faults.append(f"num_{ids.noun}s is {shown}, but {ids.noun}_map has {ids.total:,}")
    node_types = set(nodes.types)
    for name in edges.types:
        pieces = name.split(":")
        if len(pieces) != 3 or not {pieces[0], pieces[2]} <= node_types:
            detail = f"edge type {quote(name)} is not source:relation:destination, of two ntypes"
            raise Damaged("bad-metadata", file, detail)
    known = {f"part-{part}" for part in range(parts)}
    faults += [
        f"there is a {quote(key)}, but num_parts is {parts:,}"
        for key in document
        if re.fullmatch(r"part-\d+", key) and key not in known
    ]
    for fault in faults:
        add(tally, "bad-metadata", None, Sample(file.name, detail=fault))
    _note_empty_types(layout, tally)
    return layout, _all_files(layout, document, tally)


def _id_map(file: File, document: dict[str, Any], noun: str, parts: int) -> IdMap:
    def fault(detail: str) -> Damaged:
        return Damaged("bad-metadata", file, detail)

    types_key, map_key = f"{noun[0]}types", f"{noun}_map"
    type_ids = document.get(types_key, {DEFAULT_TYPE[noun]: 0})
    if (
        not isinstance(type_ids, dict)
        or not all(map(is_count, type_ids.values()))
        or sorted(type_ids.values()) != list(range(max(len(type_ids), 1)))
    ):
        raise fault(f"{types_key} must number the types from 0, each once")
    types = tuple(sorted(type_ids, key=type_ids.__getitem__))

    ranges = document.get(map_key)
    if isinstance(ranges, list):
        ranges = {DEFAULT_TYPE[noun]: ranges}
    if not isinstance(ranges, dict) or ranges.keys() != set(types):
        raise fault(f"{map_key} must have the ranges of exactly {listing(types)}")
    for name in types:
        if not isinstance(ranges[name], list) or len(ranges[name]) != parts:
            raise fault(f"{map_key} must give {name} {plural(parts, 'range')}, as num_parts says")
        if all(map(is_count, ranges[name])):  # Old sets give only the ends.
            ends = ranges[name]
            ranges[name] = [list(pair) for pair in zip([0, *ends], ends, strict=False)]

    bounds = [0]
    for part in range(parts):
        for name in types:
            pair = ranges[name][part]
            where = f"partition {part}: the range of {name} in {map_key}"
            if not (isinstance(pair, list) and len(pair) == 2 and all(map(is_count, pair))):
                raise fault(f"{where} is not two numbers from 0 to {MAX_ITEMS:,}")
            if pair[1] < pair[0]:
                raise fault(f"{where}, {pair}, ends before it starts")
            if pair[0] != bounds[-1]:
                how = "leaves a gap after" if pair[0] > bounds[-1] else "overlaps"
                raise fault(f"{where}, {pair}, {how} the ids below {bounds[-1]}")
            bounds.append(pair[1])
    return IdMap(noun, types, tuple(bounds))


def _note_empty_types(layout: Layout, tally: Tally) -> None:
    for ids in layout.maps:
        for type_id, name in enumerate(ids.types):
            if empty := [str(p) for p in range(layout.parts) if not ids.span(p, type_id)]:
                tally.notes.add(f"no {name} {ids.noun} is owned by partition {listing(empty)}")


def _all_files(layout: Layout, document: dict[str, Any], tally: Tally) -> dict[int, PartFiles]:
    found = {}
    users: dict[str, int] = {}
    for part in range(layout.parts):
        try:
            files = _part_files(layout.file, document.get(f"part-{part}"), part, tally)
        except Damaged as damage:
            damage.report(tally, prefix=f"partition {part}: ")
            continue
        found[part] = files
        # A shared graph shows by its ids, but shared features can have the right number of rows.
        for ids in layout.maps:
            file = files.features[ids.noun]
            first = users.setdefault(os.path.realpath(file.path), part)
            if first != part and file.exists() and file.size() > _EMPTY_TENSORS_BYTES:
                detail = f"partition {part}: {file.name} is partition {first}'s file too"
                add(tally, "bad-metadata", None, Sample(layout.file.name, detail=detail))
    return found


def _part_files(config: File, entry: object, part: int, tally: Tally) -> PartFiles:
    if not isinstance(entry, dict):
        raise Damaged("bad-metadata", config, f"there is no part-{part} object")

    def named(key: str) -> File:
        if key not in entry:
            raise Damaged("bad-metadata", config, f"part-{part} has no {key}")
        return config.beside(entry[key])

    graph_key = "part_graph"
    if "part_graph_graphbolt" in entry:
        detail = f"partition {part}: a GraphBolt graph is a torch pickle, which is not loaded"
        sample = Sample(named("part_graph_graphbolt").name, detail=detail)
        if graph_key in entry:
            add(tally, "not-checked", None, sample)
        else:
            graph_key = "part_graph_graphbolt"
            add(tally, "unsupported-format", None, sample, hint="Partition without GraphBolt.")
    graph = named(graph_key)
    return PartFiles(
        graph if graph_key == "part_graph" else None,
        {noun: named(f"{noun}_feats") for noun in DEFAULT_TYPE},
        {noun: graph.beside(f"orig_{noun[0]}ids.dgl") for noun in DEFAULT_TYPE},
    )
