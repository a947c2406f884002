"""The partitions' side of each join."""

from collections.abc import Iterator

import numpy as np

from recordgate.graphs.binary import Array, Graph, Values, in_numpy
from recordgate.graphs.files import add, slab_rows
from recordgate.graphs.join import Join, groups, send_found
from recordgate.graphs.layout import Layout
from recordgate.graphs.structure import read_ends
from recordgate.jobs import Output
from recordgate.progress import Progress
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Sample


def owned_ids(join: Join, part: int, original_ids: Array) -> Iterator[Output]:
    """That this partition has these ids, for the count of owners or for the assignments."""
    file = original_ids.file.name
    for start, ids in original_ids.slabs(join.block_rows):
        yield from send_found(join, part, file, start, ids, np.full((len(ids), join.width), part))
        strays = np.flatnonzero((ids < 0) | (ids >= join.count))
        if join.subject == "owners" and len(strays):
            detail = f"partition {part}: not an id of the original's {join.count:,} {join.noun}s"
            samples = [
                Sample(file, record=start + row, id=str(ids[row]), detail=detail)
                for row in strays[:MAX_SAMPLES].tolist()
            ]
            tally = Tally()
            add(tally, "not-owned-once", join.label, *samples, count=len(strays))
            yield tally


def feature(join: Join, part: int, original_ids: Array, array: Array) -> Iterator[Output]:
    yield Progress(expected=array.rows * array.width * in_numpy(array.dtype).itemsize)
    for start, values in array.slabs(join.block_rows):
        ids = original_ids.read(start, start + len(values))
        yield from send_found(join, part, array.file.name, start, ids, values)
        yield Progress(done=values.nbytes)


def owned_edges(
    joins: dict[int, tuple[Join, Array]],
    part: int,
    graph: Graph,
    layout: Layout,
    original_nodes: list[Array],
) -> Iterator[Output]:
    """The ends of a partition's own edges, as original ids. `joins` is by edge type id."""
    file = graph.node_fields["_ID"].file.name
    nodes = _original_ids(graph.node_fields["_ID"].read(), layout, original_nodes)
    ends = read_ends(graph, every_format=False)
    for type_id, (join, original_ids) in joins.items():
        first = layout.edges.span(part, type_id).start - layout.edges.span(part).start
        for start, ids in original_ids.slabs(join.block_rows):
            pairs = nodes[ends[first + start : first + start + len(ids)]]
            yield from send_found(join, part, file, first + start, ids, pairs)


def _original_ids(ids: Values, layout: Layout, original_nodes: list[Array]) -> Values:
    """Looks up global node ids. `original_nodes` has an array for each range of the node map."""
    order = np.argsort(ids)
    ordered, result = ids[order], np.empty_like(ids)
    step = slab_rows(8)
    for first, array in zip(layout.nodes.bounds, original_nodes, strict=False):
        for start in range(0, array.rows, step):
            stop = min(start + step, array.rows)
            low, high = np.searchsorted(ordered, [first + start, first + stop])
            if low < high:
                result[order[low:high]] = array.read(start, stop)[ordered[low:high] - first - start]
    return result


def halo_edges(joins: list[Join], part: int, graph: Graph, layout: Layout) -> Iterator[Output]:
    """The ends of a partition's copies of others' edges. `joins` is by range of the edge map."""
    edge_ids = graph.edge_fields["_ID"]
    node_ids, ends = graph.node_fields["_ID"].read(), read_ends(graph, every_format=False)
    step = max(join.block_rows for join in joins)
    for start in range(len(layout.edges.span(part)), graph.edges, step):
        ids = edge_ids.read(start, start + step)
        owners, types = layout.edges.locate(ids)
        for index, rows in groups(owners * len(layout.edges.types) + types, np.arange(len(ids))):
            pairs = node_ids[ends.take(start + rows, axis=0)]
            yield from send_found(
                joins[index], part, edge_ids.file.name, start, ids[rows], pairs, rows
            )
