"""The expected side of each join: the original's arrays, the assignments, and the owners' edges."""

from collections.abc import Iterator

import numpy as np

from recordgate.graphs.binary import Graph, Values, in_numpy
from recordgate.graphs.chunks import Slab, read_chunk
from recordgate.graphs.files import Damaged, File, add, slab_rows
from recordgate.graphs.join import Join, send_expected
from recordgate.graphs.layout import Layout
from recordgate.graphs.original import Chunked
from recordgate.graphs.structure import read_ends
from recordgate.jobs import Output
from recordgate.report.codes import WARNING
from recordgate.report.parts import Totals
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import plural


def cast(values: Values, dtype: str, *, text: bool) -> tuple[Values, Values]:
    """The rows in a partition's dtype, and whether each kept its value. Text may be rounded."""
    target = in_numpy(dtype)
    with np.errstate(all="ignore"):
        result = values.astype(target, copy=False)
        if text and target.kind == "f":
            if dtype == "bfloat16":
                bits = result.view(np.uint32)
                nearest = ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16).view(np.float32)
                result = np.where(np.isnan(result), result, nearest)
            kept = np.isinf(result) == np.isinf(values)
        elif values.dtype == target:
            return result, np.ones(len(values), bool)
        else:
            # Each comparison alone misses something: a wrapped sign, or a rounded large integer.
            kept = (result == values) & (result.astype(values.dtype) == values)
            kept |= np.isnan(result) & np.isnan(values)
    return result, np.asarray(kept.all(axis=1))


def original_array(join: Join, array: Chunked) -> Iterator[Output]:
    tally = Tally()
    other_dtypes: dict[str, File] = {}

    def slabs() -> Iterator[tuple[Values, Values]]:
        rows = 0
        for file in array.files:
            tally[Totals].files += file.exists()
            for slab in read_chunk(file, array.format, array.delimiters):
                if not len(slab.values):
                    continue
                _check_shape(join, file, slab)
                values = slab.values[: max(0, join.count - rows)]
                rows += len(slab.values)
                if join.width:
                    stored = "uint8" if values.dtype == bool else values.dtype.name
                    if join.subject == "feature" and array.format != "csv" and stored != join.dtype:
                        other_dtypes.setdefault(stored, file)
                    yield cast(values, join.dtype, text=array.format == "csv")
        if rows != join.count:
            detail = f"its files have {plural(rows, 'row')} for {plural(join.count, join.noun)}"
            raise Damaged("bad-metadata", array.listed_in, detail)

    try:
        yield from send_expected(join, slabs())
    except Damaged as damage:
        damage.report(tally, join.label)
    for stored, file in other_dtypes.items():
        sample = Sample(
            file.name, detail=f"{stored} in the original, and {join.dtype} in partitions"
        )
        hint = "If the change is intended, store the original in the partitions' dtype."
        add(tally, "wrong-dtype", join.label, sample, severity=WARNING, hint=hint)
    yield tally


def _check_shape(join: Join, file: File, slab: Slab) -> None:
    columns = slab.values.shape[1]
    if join.subject == "ends":
        if columns != 2:
            raise Damaged("wrong-shape", file, f"an edge has {plural(columns, 'column')}, not 2")
    elif columns != join.width or slab.row_shape not in (None, join.row_shape):
        shape = (columns,) if slab.row_shape is None else slab.row_shape
        detail = f"rows of shape {shape} in the original, and {join.row_shape} in the partitions"
        raise Damaged("wrong-shape", file, detail)


def assignments(join: Join, file: File, parts: int) -> Iterator[Output]:
    tally = Tally()
    tally[Totals].files += file.exists()

    def slabs() -> Iterator[tuple[Values, Values]]:
        lines = 0
        for slab in read_chunk(file, "csv", ","):
            if slab.values.shape[1] != 1:
                raise Damaged("bad-assignment", file, "a line must be one number")
            values, fits = cast(slab.values, "int64", text=True)
            if len(bad := np.flatnonzero(~fits | (values[:, 0] < 0) | (values[:, 0] >= parts))):
                detail = f"node {lines + bad[0]} is assigned to {slab.values[bad[0], 0]}"
                raise Damaged("bad-assignment", file, f"{detail}, not one of 0 to {parts - 1}")
            wanted = max(0, join.count - lines)
            lines += len(values)
            yield values[:wanted], fits[:wanted]
        if lines != join.count:
            detail = f"{plural(lines, 'line')} for {plural(join.count, 'node')}"
            raise Damaged("bad-assignment", file, detail)

    try:
        yield from send_expected(join, slabs())
    except Damaged as damage:
        if damage.code == "corrupt-data":
            damage.code = "bad-assignment"
        damage.report(tally, join.label)
    yield tally


def check_assignment_metadata(file: File, layout: Layout) -> None:
    document = file.json()
    for key, value in (("version", "1.0.0"), ("num_parts", layout.parts)):
        if document.get(key) != value:
            raise Damaged("bad-assignment", file, f"{key} is not {value}")


def owned_edges(joins: list[Join], graph: Graph) -> Iterator[Output]:
    """The ends, as global ids, of the edges that a partition owns. It has a join for each type."""
    node_ids, ends = graph.node_fields["_ID"].read(), read_ends(graph, every_format=False)
    step = slab_rows(16)
    for join in joins:
        own, ends = ends[: join.count], ends[join.count :]
        slabs = (node_ids[own[start : start + step]] for start in range(0, len(own), step))
        yield from send_expected(join, ((pairs, np.ones(len(pairs), bool)) for pairs in slabs))
