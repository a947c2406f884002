"""Brings together what the partitions hold for an id and what is expected of it.

A partition's rows are in no order of the original's, and CSV and Parquet are read in order only.
So both sides are read once and sent, through the job's shuffle, to blocks of consecutive ids. One
block is compared at a time, which bounds the memory whatever the size of the graph.
"""

import math
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from recordgate.graphs.binary import Values, in_numpy
from recordgate.graphs.files import MAX_ITEMS, add, slab_rows
from recordgate.jobs import Output, Send
from recordgate.progress import Progress
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Sample

STAGE = "compare"
MESSAGE_BYTES = 16 << 10
# A message starts with a partition (-1 for the expected side), a first row, and two counts: of
# rows, and of the bytes of a file's name.
_HEADER = struct.Struct("<qqqq")

Subject = Literal["owners", "feature", "ends", "halo", "assignment"]


@dataclass(frozen=True)
class Join:
    """One comparison, over the ids from `first` to `first + count`."""

    number: int
    subject: Subject
    label: str  # The findings' feature.
    noun: str
    count: int
    dtype: str = "int64"
    row_shape: tuple[int, ...] = ()
    first: int = 0

    @property
    def width(self) -> int:
        return 0 if self.subject == "owners" else int(np.prod(self.row_shape, dtype=np.int64))

    @property
    def block_rows(self) -> int:
        """The rows in a block, and in a slab that is sent to blocks.

        Every slab may have rows for every block. So both grow with the root of a large array's
        size, which keeps messages near MESSAGE_BYTES and their number in proportion to that size.
        """
        row_bytes = max(self.width * in_numpy(self.dtype).itemsize, 16)
        return max(slab_rows(row_bytes), math.isqrt(self.count * MESSAGE_BYTES // row_bytes))

    def to_block(self, block: int, value: object) -> Send:
        return Send(STAGE, self.number * MAX_ITEMS + block, value)

    def open_block(self, block: int) -> Send:
        return self.to_block(block, self)


def send_expected(join: Join, slabs: Iterable[tuple[Values, Values]]) -> Iterator[Output]:
    """Sends the rows for every id in order. With each goes whether it fitted the join's dtype."""
    rows, block = join.block_rows, 0
    held: list[tuple[bytes, bytes]] = []
    filled = 0
    for values, fits in slabs:
        while len(values):
            take = min(len(values), rows - filled)
            held.append((values[:take].tobytes(), fits[:take].tobytes()))
            values, fits, filled = values[take:], fits[take:], filled + take
            if filled == min(rows, join.count - block * rows):
                pieces = chain([_HEADER.pack(-1, 0, filled, 0)], *zip(*held, strict=True))
                yield join.open_block(block)
                yield join.to_block(block, b"".join(pieces))
                held, filled, block = [], 0, block + 1
        yield Progress()


def send_found(
    join: Join,
    part: int,
    file: str,
    start: int,
    ids: Values,
    values: Values,
    rows: Values | None = None,
) -> Iterator[Output]:
    """Sends a partition's rows, which are `start + rows` in `file`, to their ids' blocks."""
    ids = ids.astype(np.int64) - join.first
    inside = np.flatnonzero((ids >= 0) & (ids < join.count))
    blocks, places = np.divmod(ids, join.block_rows)
    name = file.encode("utf-8", "surrogatepass")
    for block, at in groups(blocks[inside], inside):
        pieces = (
            _HEADER.pack(part, start, len(at), len(name)),
            values.take(at, axis=0).astype(in_numpy(join.dtype), copy=False).tobytes(),
            places[at].astype(np.uint32).tobytes(),
            (at if rows is None else rows[at]).astype(np.uint32).tobytes(),
            name,
        )
        yield join.to_block(block, b"".join(pieces))


def groups(keys: Values, items: Values) -> Iterator[tuple[int, Values]]:
    """The items of each key, in their own order."""
    # numpy sorts 8 and 16-bit keys by radix, several times faster.
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    for at in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        if len(at):
            yield int(keys[at[0]]), items[at]


class _Found(NamedTuple):
    part: int
    file: str
    rows: Values
    places: Values  # In the block.
    values: Values


def _values(join: Join, message: bytes, count: int) -> tuple[Values, int]:
    values = np.frombuffer(message, in_numpy(join.dtype), count * join.width, _HEADER.size)
    return values.reshape(count, join.width), _HEADER.size + values.nbytes


def _found(join: Join, message: bytes) -> _Found:
    part, start, count, name_bytes = _HEADER.unpack_from(message)
    values, offset = _values(join, message, count)
    places, rows = np.frombuffer(message, np.uint32, 2 * count, offset).reshape(2, count)
    file = message[len(message) - name_bytes :].decode("utf-8", "surrogatepass")
    return _Found(part, file, rows.astype(np.int64) + start, places, values)


def compare(key: int, messages: Iterable[Join | bytes]) -> Iterator[Output]:
    """Compares one block. If its expected side never came, the cause has been reported."""
    join, expected, early = None, None, []
    rest = iter(messages)
    for message in rest:
        if isinstance(message, Join):
            join = message
        elif _HEADER.unpack_from(message)[0] < 0:
            expected = message
        else:
            early.append(message)
        if join and (expected or join.subject == "owners"):
            break
    if join is None:
        return
    first = join.first + key % MAX_ITEMS * join.block_rows
    found = (_found(join, message) for message in chain(early, rest) if isinstance(message, bytes))
    tally = Tally()
    if expected is None:
        _count_owners(join, first, found, tally)
    else:
        count = _HEADER.unpack_from(expected)[2]
        values, offset = _values(join, expected, count)
        fits = np.frombuffer(expected, bool, count, offset)
        for rows in found:
            wanted = values.take(rows.places, axis=0)
            _compare_rows(join, first, rows, wanted, fits[rows.places], tally)
    yield tally


def _count_owners(join: Join, first: int, found: Iterable[_Found], tally: Tally) -> None:
    size = min(join.block_rows, join.count - first)
    counts = np.zeros(size, np.int64)
    lowest, highest = np.full(size, MAX_ITEMS, np.int64), np.zeros(size, np.int64)
    for rows in found:
        np.add.at(counts, rows.places, 1)
        lowest[rows.places] = np.minimum(lowest[rows.places], rows.part)
        highest[rows.places] = np.maximum(highest[rows.places], rows.part)
    bad = np.flatnonzero(counts != 1)
    samples = []
    for at in bad[:MAX_SAMPLES].tolist():
        owners = " and ".join(f"partition {n}" for n in sorted({lowest[at], highest[at]}))
        how = f"{counts[at]:,} times, by {owners}" if counts[at] else "by no partition"
        detail = f"this original {join.noun} is owned {how}"
        samples.append(Sample(record=first + at, id=str(first + at), detail=detail))
    if samples:
        add(tally, "not-owned-once", join.label, *samples, count=len(bad))


_CODES = {
    "feature": "feature-mismatch",
    "ends": "edge-mismatch",
    "halo": "edge-mismatch",
    "assignment": "wrong-partition",
}


def _compare_rows(
    join: Join, first: int, found: _Found, expected: Values, fits: Values, tally: Tally
) -> None:
    differs = found.values != expected
    if not differs.any() and fits.all():
        return
    if expected.dtype.kind == "f":
        differs &= ~(np.isnan(found.values) & np.isnan(expected))
    bad = np.flatnonzero(differs.any(axis=1) | ~fits)

    def detail(at: int) -> str:
        here, there = found.values[at], expected[at]
        if not fits[at]:
            return f"the original {join.noun} has a value that {join.dtype} cannot hold"
        if join.subject == "assignment":
            return f"this original node is assigned to partition {there[0]}"
        if join.subject == "feature":
            index = differs[at].argmax()
            element = f"element {index}" if join.row_shape else "the value"
            return f"{element} is {here[index]!s}, but {there[index]!s} in the original {join.noun}"
        edge, source = (
            ("halo", "its owner") if join.subject == "halo" else ("original", "the original")
        )
        return (
            f"this {edge} edge goes from {here[0]} to {here[1]}, "
            f"but from {there[0]} to {there[1]} in {source}"
        )

    samples = [
        Sample(
            found.file,
            record=int(found.rows[at]),
            id=str(first + int(found.places[at])),
            detail=f"partition {found.part}: {detail(at)}",
        )
        for at in bad[:MAX_SAMPLES].tolist()
    ]
    if samples:
        add(tally, _CODES[join.subject], join.label, *samples, count=len(bad))
