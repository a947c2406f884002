"""What a source hands to a writer: runs of rows, held by column so that numpy can work on them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from recordgate.conversion.values import Array, BadCell, Cell, Damaged, Survey
from recordgate.expressions.lists import offsets_of
from recordgate.report.tally import Tally
from recordgate.report.values import Sample

BYTES_A_BLOCK = 1 << 20
BYTES_A_CELL = 128  # What a cell counts for beside its values, which limits the rows of a block.

_Item = TypeVar("_Item")


class Tensors(NamedTuple):
    """Values of one type and one number of axes, end to end. Each is as a `Value` is."""

    rows: Array  # The row of each, ascending.
    values: Array
    ends: Array  # A 0, and then where each ends in `values`.
    shapes: Array  # Two axes: a shape for each.
    keys: Array | None = None

    @property
    def sizes(self) -> Array:
        """The bytes that each takes."""
        values, ends = self.values, self.ends
        ends = string_ends(values)[ends] if values.dtype.hasobject else ends * values.itemsize
        sizes: Array = np.diff(ends)
        return sizes

    def owners(self, positions: Array) -> Array:
        """Which tensor has each of these positions in `values`."""
        owners: Array = np.searchsorted(self.ends, positions, "right") - 1
        return owners

    def part(self, start: int, stop: int) -> "Tensors":
        """Those of these rows, which then count from 0."""
        first, last = np.searchsorted(self.rows, [start, stop])
        ends = self.ends[first : last + 1]
        within = slice(ends[0], ends[-1])
        keys = None if self.keys is None else self.keys[within]
        rows, shapes = self.rows[first:last] - start, self.shapes[first:last]
        return Tensors(rows, self.values[within], ends - ends[0], shapes, keys)


class Cells(NamedTuple):
    """One column of `height` rows. A row has one tensor, or a BadCell, or lacks the column."""

    height: int
    tensors: list[Tensors]  # In the order of their first rows.
    bad: list[tuple[int, BadCell]]

    def part(self, start: int, stop: int) -> "Cells":
        parts = (tensors.part(start, stop) for tensors in self.tensors)
        held = sorted((part for part in parts if len(part.rows)), key=lambda part: part.rows[0])
        bad = [(row - start, cell) for row, cell in self.bad if start <= row < stop]
        return Cells(stop - start, held, bad)


class Block(NamedTuple):
    columns: dict[str, Cells]
    records: Sequence[int]  # The index of each row in its file.
    file: str | None = None
    offsets: Sequence[int] = ()

    def sample(self, row: int, detail: str = "") -> Sample:
        offset = self.offsets[row] if self.offsets else None
        return Sample(self.file, self.records[row], offset, None, detail)

    def part(self, start: int, stop: int) -> "Block":
        columns = {name: cells.part(start, stop) for name, cells in self.columns.items()}
        return Block(columns, self.records[start:stop], self.file, self.offsets[start:stop])


class BlockSource(Protocol):
    def survey(self, wanted: Sequence[str], tally: Tally) -> Survey:
        """Once it has found all those `wanted`, it may leave other columns for `blocks` to add."""

    def blocks(self, names: Sequence[str] | None, tally: Tally) -> Iterator[Block]:
        """The rows, with the named columns. None names all that each has."""


def string_ends(strings: Array) -> Array:
    return offsets_of(np.fromiter(map(len, strings), np.int64, len(strings)))


def size_of(cell: Cell) -> int:
    """About how many bytes it takes."""
    if isinstance(cell, BadCell):
        return BYTES_A_CELL
    strings = sum(map(len, cell.values)) if cell.values.dtype.hasobject else 0
    return BYTES_A_CELL + cell.values.nbytes + strings


def gather(height: int, cells: Iterable[tuple[int, Cell]]) -> Cells:
    """Each cell is given after its row."""
    alike, bad = defaultdict(list), []
    for row, cell in cells:
        if isinstance(cell, BadCell):
            bad.append((row, cell))
        else:
            alike[cell.values.dtype, len(cell.shape), cell.keys is None].append((row, *cell))
    return Cells(height, [_joined(*zip(*own, strict=True)) for own in alike.values()], bad)


def _joined(
    rows: Sequence[int], values: Sequence[Array], shapes: Sequence[object], keys: Sequence[Array]
) -> Tensors:
    ends = offsets_of(np.array(list(map(len, values))))
    joined_keys = None if keys[0] is None else np.concatenate(keys)
    extents = np.array(shapes, np.uint64).view(np.int64)  # Beside a 0, an extent can be any size.
    return Tensors(np.array(rows), np.concatenate(values), ends, extents, joined_keys)


def in_runs(items: Iterable[_Item], size: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    """Runs of about BYTES_A_BLOCK. Those that came before any damage are given too."""
    run, held = [], 0
    try:
        for item in items:
            run.append(item)
            if (held := held + size(item)) >= BYTES_A_BLOCK:
                yield run
                run, held = [], 0
    except Damaged:
        yield from filter(None, [run])
        raise
    yield from filter(None, [run])


def gathered(cells: Iterable[Cell]) -> Iterator[Cells]:
    """A column that is read one row at a time."""
    return (gather(len(run), enumerate(run)) for run in in_runs(cells, size_of))


def side_by_side(
    names: Sequence[str], columns: Sequence[Iterator[Cells]], file: str | None = None
) -> Iterator[Block]:
    """Blocks of columns that have as many rows as each other, in runs of any heights."""
    held, first = [Cells(0, [], [])] * len(columns), 0
    while True:
        runs = [
            own if own.height else next(rest, None) for own, rest in zip(held, columns, strict=True)
        ]
        if not all(runs):
            return
        held = [run for run in runs if run]
        height = min(run.height for run in held)
        parts = (run.part(0, height) for run in held)
        yield Block(dict(zip(names, parts, strict=True)), range(first, first + height), file)
        held, first = [run.part(height, run.height) for run in held], first + height
