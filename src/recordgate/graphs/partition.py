"""What can be checked in one partition, without the others or the original."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from recordgate.graphs.binary import Array, Graph, Values, read_graph, read_tensors
from recordgate.graphs.files import Damaged, File, add, slab_rows
from recordgate.graphs.layout import DEFAULT_TYPE, IdMap, Layout, PartFiles
from recordgate.graphs.structure import read_ends
from recordgate.progress import Progress
from recordgate.report.codes import WARNING
from recordgate.report.parts import Totals
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing, plural, quote

# DGL's source lists int16 for a node's _TYPE, but the edges' entry has the same key and wins.
_RESERVED = {
    "node": {"_ID": "int64", "inner_node": "uint8", "_TYPE": "int32", "part_id": "int64"},
    "edge": {"_ID": "int64", "inner_edge": "uint8", "_TYPE": "int32"},
}

Type = tuple[str, str]  # "node" or "edge", and the type's name.


@dataclass
class Partition:
    """What the later stages need of a partition. Whatever is absent from it has been reported."""

    number: int
    files: PartFiles
    graph: Graph | None = None  # Only if its ids and edges are sound.
    features: dict[Type, dict[str, Array]] = field(default_factory=dict)
    original_ids: dict[Type, Array] = field(default_factory=dict)


class PartitionCheck:
    def __init__(self, layout: Layout, number: int, files: PartFiles) -> None:
        self._layout, self._number, self._files = layout, number, files
        self._prefix = f"partition {number}: "
        self._faults = 0
        self.tally = Tally()
        self.partition = Partition(number, files)

    def run(self, formats: tuple[str, ...] | None) -> Iterator[Progress]:
        self.tally[Totals].records += 1
        try:
            if file := self._files.graph:
                yield Progress(expected=file.size())
                self.tally[Totals].files += 1
                yield from self._graph(file, formats)
                yield Progress(done=file.size())
        except Damaged as damage:
            damage.report(self.tally, prefix=self._prefix)
        for ids in self._layout.maps:
            for check in (self._features, self._original_ids):
                try:
                    check(ids)
                except Damaged as damage:
                    damage.report(self.tally, prefix=self._prefix)
                yield Progress()

    def _fault(
        self, code: str, feature: str | None, file: File, detail: str, **options: str
    ) -> None:
        self._faults += 1
        add(self.tally, code, feature, Sample(file.name, detail=self._prefix + detail), **options)

    def _unknown_type(self, ids: IdMap, name: str, key: str, file: File) -> None:
        """`key` is that of an array, and `name` the type in it."""
        words = re.findall(r"\w+", name.lower())  # Of "buys", or "('user', 'buys', 'item')".
        parts = {type_: type_.lower().split(":") for type_ in ids.types}
        meant = [type_ for type_, own in parts.items() if words in (own, own[1:2])]
        types = listing(list(map(quote, meant or ids.types)))
        detail = f"there is no {ids.noun} type {quote(name)}; "
        detail += f"its full name is {types}" if len(meant) == 1 else f"there are {types}"
        form = ", which is source:relation:destination" if ids.noun == "edge" else ""
        hint = f"Key each array by its type as the metadata spells it{form}."
        self._fault("unexpected-feature", key, file, detail, hint=hint)

    def _flag(
        self, code: str, ids: IdMap, rows: "_Rows", bad: Values, detail: Callable[[int], str]
    ) -> None:
        """Reports the `bad` rows of a slab, under their types."""
        for type_id in np.unique(rows.types[bad]):
            at = np.flatnonzero(bad & (rows.types == type_id))
            samples = [
                Sample(
                    rows.file.name,
                    record=rows.start + row,
                    id=str(rows.ids[row]),
                    detail=f"{self._prefix}this {ids.noun} {detail(row)}",
                )
                for row in at[:MAX_SAMPLES].tolist()
            ]
            self._faults += 1
            add(self.tally, code, ids.types[type_id], *samples, count=len(at))

    def _graph(self, file: File, formats: tuple[str, ...] | None) -> Iterator[Progress]:
        graph = read_graph(file)
        for name in formats or ("coo",):
            if name not in graph.formats:
                detail = f"{self._prefix}stored as {', '.join(graph.formats)} only"
                sample = Sample(file.name, detail=detail)
                add(
                    self.tally,
                    "missing-format",
                    name,
                    sample,
                    severity=None if formats else WARNING,
                )
        for ids, fields, count in (
            (self._layout.nodes, graph.node_fields, graph.nodes),
            (self._layout.edges, graph.edge_fields, graph.edges),
        ):
            if self._fields_are_usable(file, ids, fields, count):
                yield from self._ids(file, ids, fields)
        ends = read_ends(graph)
        if not self._faults:
            self.partition.graph = graph
            yield from self._ends(file, graph, ends)

    def _fields_are_usable(
        self, file: File, ids: IdMap, fields: dict[str, Array], count: int
    ) -> bool:
        before = self._faults
        reserved, table = _RESERVED[ids.noun], f"{ids.noun[0]}data"
        optional = {"part_id", "_TYPE"} if len(ids.types) == 1 else {"part_id"}
        for name in reserved.keys() - fields.keys() - optional:
            self._fault("missing-feature", f"{table}/{name}", file, "this field is absent")
        for name, array in fields.items():
            label = f"{table}/{name}"
            if name in reserved and array.dtype != reserved[name]:
                self._fault("wrong-dtype", label, file, f"{array.dtype}, not {reserved[name]}")
            if not array.shape or (name in reserved and len(array.shape) > 1):
                self._fault("wrong-shape", label, file, f"the shape is {array.shape}")
            elif array.rows != count:
                detail = f"{plural(array.rows, 'row')} for {plural(count, ids.noun)}"
                self._fault("count-mismatch", label, file, detail)
        return self._faults == before

    def _ids(self, file: File, ids: IdMap, fields: dict[str, Array]) -> Iterator[Progress]:
        owned = np.zeros(len(ids.types), np.int64)
        halo = [np.empty(0, np.int64)]
        for start, values in fields["_ID"].slabs():
            slab = {
                name: fields[name].read(start, start + len(values))
                for name in _RESERVED[ids.noun].keys() & fields.keys() - {"_ID"}
            }
            inner = slab[f"inner_{ids.noun}"]
            stated = slab.get("_TYPE", np.zeros(len(values), np.int32))
            known = (stated >= 0) & (stated < len(owned))
            owned += np.bincount(stated[known & (inner == 1)], minlength=len(owned))
            halo.append(values[inner == 0])
            self._slab_ids(file, ids, start, values, inner, stated, slab.get("part_id"))
            yield Progress()
        for type_id, name in enumerate(ids.types):
            if owned[type_id] != (expected := len(ids.span(self._number, type_id))):
                found = plural(int(owned[type_id]), f"inner {ids.noun}")
                self._fault("count-mismatch", name, file, f"{found}, not {expected:,}")
        ordered = np.concatenate(halo)
        ordered.sort()
        if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
            self._fault("bad-graph", None, file, f"halo {ids.noun} {twice[0]} is stored twice")

    def _slab_ids(
        self,
        file: File,
        ids: IdMap,
        start: int,
        values: Values,
        inner: Values,
        stated: Values,
        part_ids: Values | None,
    ) -> None:
        span = ids.span(self._number)
        owners, types = ids.locate(values)
        # Features are stored by row and served by id, so the owned rows must be in id order.
        due = np.arange(start, start + len(values)) + span.start
        rules: list[tuple[Values, Callable[[int], str]]] = [
            (
                (values < 0) | (values >= ids.total),
                lambda _: f"has an id outside the graph's {ids.total:,}",
            ),
            (inner > 1, lambda row: f"has inner_{ids.noun} {inner[row]}, not 0 or 1"),
            (
                (inner == 1) & (owners != self._number),
                lambda row: f"is inner, but its id is in partition {owners[row]}'s range",
            ),
            (
                (inner == 0) & (owners == self._number),
                lambda _: "is a halo, but its id is in this partition's range",
            ),
            (
                stated != types,
                lambda row: f"has _TYPE {stated[row]}, but its id is of type {types[row]}",
            ),
            (
                (inner == 1) & (values != due),
                lambda row: f"is out of order: its id belongs in row {values[row] - span.start}",
            ),
        ]
        if part_ids is not None:
            rules.append(
                (part_ids != owners, lambda row: f"has part_id {part_ids[row]}, not {owners[row]}")
            )
        self._flag(
            "wrong-partition",
            ids,
            _Rows(file, start, values, types),
            np.logical_or.reduce([bad for bad, _ in rules]),
            lambda row: next(detail(row) for bad, detail in rules if bad[row]),
        )

    def _ends(self, file: File, graph: Graph, ends: Values) -> Iterator[Progress]:
        """An edge joins the node types that its own type names, and is owned with its target."""
        nodes, edges = self._layout.maps
        node_ids = graph.node_fields["_ID"].read()
        type_ids = {name: type_id for type_id, name in enumerate(nodes.types)}
        joins = np.array([[type_ids[end] for end in name.split(":")[::2]] for name in edges.types])

        def check(start: int, values: Values) -> None:
            owners, types = edges.locate(values)
            pairs = node_ids[ends[start : start + len(values)]]
            end_owners, end_types = nodes.locate(pairs)
            rows = _Rows(file, start, values, types)
            self._flag(
                "edge-mismatch",
                edges,
                rows,
                (end_types != joins[types]).any(axis=1),
                lambda row: "goes from {} to {}".format(*(nodes.types[t] for t in end_types[row])),
            )
            self._flag(
                "wrong-partition",
                edges,
                rows,
                end_owners[:, 1] != owners,
                lambda row: (
                    f"is partition {owners[row]}'s, but its destination, "
                    f"node {pairs[row, 1]}, is partition {end_owners[row, 1]}'s"
                ),
            )

        step = slab_rows(64)
        for start in range(0, graph.edges, step):
            check(start, graph.edge_fields["_ID"].read(start, start + step))
            yield Progress()

    def _tensors(self, file: File) -> dict[str, Array]:
        self.tally[Totals].files += file.exists()
        return read_tensors(file)

    def _has_owned_rows(self, label: str, array: Array, ids: IdMap, name: str) -> bool:
        expected = len(ids.span(self._number, ids.types.index(name)))
        if not array.shape:
            self._fault("wrong-shape", label, array.file, "a scalar, not a row for each")
        elif array.rows != expected:
            detail = f"{plural(array.rows, 'row')} for {plural(expected, f'inner {ids.noun}')}"
            self._fault("count-mismatch", label, array.file, detail)
        return array.shape[:1] == (expected,)

    def _features(self, ids: IdMap) -> None:
        file = self._files.features[ids.noun]
        arrays = self._tensors(file)
        by_type: dict[str, dict[str, Array]] = {name: {} for name in ids.types}
        for key, array in arrays.items():
            label = key if "/" in key else f"{DEFAULT_TYPE[ids.noun]}/{key}"  # As old sets have.
            name, _, feature = label.partition("/")
            if name not in by_type:
                self._unknown_type(ids, name, label, file)
            elif feature in by_type[name]:
                self._fault("unexpected-feature", label, file, "stored under two names")
            else:
                self._has_owned_rows(label, array, ids, name)
                by_type[name][feature] = array
        self.partition.features.update({(ids.noun, name): by_type[name] for name in ids.types})

    def _original_ids(self, ids: IdMap) -> None:
        file = self._files.original_ids[ids.noun]
        if not file.exists():  # Whether that is a fault depends on the other partitions.
            return
        arrays = self._tensors(file)
        for name in arrays.keys() - set(ids.types):
            self._unknown_type(ids, name, name, file)
        for type_id, name in enumerate(ids.types):
            array = arrays.get(name)
            if array is None and not ids.span(self._number, type_id):
                array = Array(file, 0, "int64", (0,))
            if array is None:
                self._fault("missing-feature", name, file, "no original ids for this type")
            elif array.dtype not in ("int64", "int32"):
                self._fault("wrong-dtype", name, file, f"{array.dtype} original ids, not int64")
            elif len(array.shape) > 1:
                self._fault("wrong-shape", name, file, f"original ids of shape {array.shape}")
            elif self._has_owned_rows(name, array, ids, name):
                self.partition.original_ids[ids.noun, name] = array


@dataclass(frozen=True)
class _Rows:
    """A slab of a graph's nodes or edges, with their global ids and the types that those have."""

    file: File
    start: int
    ids: Values
    types: Values
