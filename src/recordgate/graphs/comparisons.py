"""Decides, from what each partition turned out to hold, which joins to run."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

from recordgate.graphs import expected, found
from recordgate.graphs.binary import Array
from recordgate.graphs.features import agreed_features
from recordgate.graphs.files import File, add
from recordgate.graphs.join import Join, Subject
from recordgate.graphs.layout import IdMap, Layout
from recordgate.graphs.original import Original
from recordgate.graphs.partition import Partition, Type
from recordgate.jobs import Output, Send
from recordgate.report.tally import Tally
from recordgate.report.values import Sample

SKIPPED = "checks that need a faulty file were left out; verify again when it is mended"
_SAVE_IDS = (
    "Save the original ids: give DGL's pipeline --save-orig-nids and --save-orig-eids, or store "
    "what partition_graph(return_mapping=True) returns, as docs/formats/graphs.md shows."
)


class Comparisons:
    def __init__(
        self,
        layout: Layout,
        partitions: list[Partition],
        original: Original | None,
        assignments: File | None,
    ) -> None:
        self._layout, self._original, self._assignments = layout, original, assignments
        self._partitions = sorted(partitions, key=lambda partition: partition.number)
        self._numbers = count()
        self._tally = Tally()

    def run(self) -> Iterator[Output]:
        for ids in self._layout.maps:
            self._require_original_ids(ids.noun)
            for type_id, name in enumerate(ids.types):
                yield from self._owners(ids, name, ids.count(type_id))
                yield from self._features((ids.noun, name), ids.count(type_id))
        yield from self._assigned()
        yield from self._ends()
        yield from self._halos()
        yield self._tally

    def _join(self, subject: Subject, label: str, noun: str, size: int, **rest: Any) -> Join:
        return Join(next(self._numbers), subject, label, noun, size, **rest)

    def _task(self, stage: str, work: Callable[..., Iterator[Output]], *args: Any) -> Send:
        return Send(stage, next(self._numbers), partial(work, *args))

    def _original_ids(self, type_: Type) -> dict[int, Array]:
        return {
            p.number: p.original_ids[type_] for p in self._partitions if type_ in p.original_ids
        }

    def _require_original_ids(self, noun: str) -> None:
        absent = [p for p in self._partitions if not p.files.original_ids[noun].exists()]
        if self._original:
            reason = "--original needs"
        elif self._assignments and noun == "node":
            reason = "--assignments needs"
        elif len(absent) < len(self._partitions):
            reason = "other partitions have"
        else:
            return
        for partition in absent:
            detail = f"partition {partition.number}: no original {noun} ids, which {reason}"
            sample = Sample(partition.files.original_ids[noun].name, detail=detail)
            add(self._tally, "missing-file", f"original {noun} ids", sample, hint=_SAVE_IDS)

    def _owners(self, ids: IdMap, name: str, size: int) -> Iterator[Output]:
        arrays = self._original_ids((ids.noun, name))
        if len(arrays) == self._layout.parts:
            join = self._join("owners", name, ids.noun, size)
            yield from map(join.open_block, range(-(-size // join.block_rows)))
            for part, array in arrays.items():
                yield self._task("send_found", found.owned_ids, join, part, array)
        elif arrays:
            self._tally.notes.add(SKIPPED)

    def _features(self, type_: Type, size: int) -> Iterator[Output]:
        sources = self._original.features.get(type_) if self._original else None
        agreed = agreed_features(self._partitions, type_, sources, self._tally)
        original_ids = self._original_ids(type_)
        for name, source in (sources or {}).items():
            if not (arrays := agreed.get(name)):
                continue
            model = next(iter(arrays.values()))
            form = {"dtype": model.dtype, "row_shape": model.shape[1:]}
            join = self._join("feature", f"{type_[1]}/{name}", type_[0], size, **form)
            yield self._task("send_expected", expected.original_array, join, source)
            for part, array in arrays.items():
                if part in original_ids and original_ids[part].shape == array.shape[:1]:
                    yield self._task(
                        "send_found", found.feature, join, part, original_ids[part], array
                    )
                else:
                    self._tally.notes.add(SKIPPED)

    def _assigned(self) -> Iterator[Output]:
        if self._assignments is None:
            return
        nodes = self._layout.nodes
        for type_id, name in enumerate(nodes.types):
            join = self._join("assignment", name, "node", nodes.count(type_id))
            file = self._assignments.beside(f"./{name}.txt")
            yield self._task("send_expected", expected.assignments, join, file, self._layout.parts)
            for part, array in self._original_ids(("node", name)).items():
                yield self._task("send_found", found.owned_ids, join, part, array)

    def _ends(self) -> Iterator[Output]:
        if self._original is None:
            return
        nodes, edges = self._layout.maps
        joins = {}
        for type_id, name in enumerate(edges.types):
            if source := self._original.edges.get(name):
                join = self._join("ends", name, "edge", edges.count(type_id), row_shape=(2,))
                joins[type_id] = join
                yield self._task("send_expected", expected.original_array, join, source)
        node_ids = [
            p.original_ids["node", name]
            for p in self._partitions
            for name in nodes.types
            if ("node", name) in p.original_ids
        ]
        for p in self._partitions:
            if p.graph is None or len(node_ids) < self._layout.parts * len(nodes.types):
                self._tally.notes.add(SKIPPED)
                continue
            own = {
                type_id: (join, p.original_ids["edge", join.label])
                for type_id, join in joins.items()
                if ("edge", join.label) in p.original_ids
            }
            yield self._task(
                "send_found", found.owned_edges, own, p.number, p.graph, self._layout, node_ids
            )

    def _halos(self) -> Iterator[Output]:
        edges = self._layout.edges
        graphs = {p.number: p.graph for p in self._partitions if p.graph}
        copiers = [part for part, graph in graphs.items() if graph.edges > len(edges.span(part))]
        if not copiers:
            return
        joins = []
        for part in range(self._layout.parts):
            spans = ((name, edges.span(part, type_id)) for type_id, name in enumerate(edges.types))
            own = [
                self._join("halo", name, "edge", len(span), row_shape=(2,), first=span.start)
                for name, span in spans
            ]
            joins += own
            if part in graphs:
                yield self._task("send_expected", expected.owned_edges, own, graphs[part])
        for part in copiers:
            yield self._task(
                "send_found", found.halo_edges, joins, part, graphs[part], self._layout
            )
