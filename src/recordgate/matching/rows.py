"""The rows that stand for records in the join, and how they are packed and grouped."""

import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from recordgate import _native
from recordgate.expressions.lists import Array, Mask, offsets_of
from recordgate.jobs.spill import Shuffle

# Rows meet by `key`. `content` tells apart the values behind one key. `label` is a hash, or 0.
_FIELDS: list[Any] = [("key", "u8"), ("location", "u8"), ("split", "u4"), ("label", "u4")]
_OTHER: list[Any] = [("other", "u8"), ("other_split", "u4"), ("other_label", "u4")]
_SIGNS: list[Any] = [("bits", "u8", 4), ("strong", "u8", 4)]
EQUAL, VIEW, RUN, SHARED, CASE = range(5)
DTYPES = {
    EQUAL: np.dtype([*_FIELDS, ("content", "u8")]),  # All of a record's values.
    # An image or a crop of it. Its bits match within `distance`. `wholeness` is 0 for a crop, 1 for
    # a nearly blank image and 2 for any other, and two views match only if theirs add up to 2.
    VIEW: np.dtype([*_FIELDS, ("content", "u4"), ("distance", "u2"), ("wholeness", "u2"), *_SIGNS]),
    RUN: np.dtype([*_FIELDS, ("content", "u4"), ("runs", "u4")]),  # Eight words of a text.
    SHARED: np.dtype([*_FIELDS, *_OTHER, ("count", "u4"), ("runs", "u4"), ("quoted", "u8")]),
    CASE: np.dtype([*_FIELDS, *_OTHER, ("what", "u4"), ("how", "u4")]),  # A finding.
}
_HEADER = struct.Struct("<HH")  # The number of the `distinct`, and the kind of rows.
_BYTES_AT_ONCE = 16 << 20
_PAIRS_AT_ONCE = 1 << 17
_ODD = np.uint64(0x9E3779B97F4A7C15)


def hashes(data: Array, starts: Array, ends: Array) -> Array:
    """Two uint64s for each range of the rows of `data`."""
    data = np.ascontiguousarray(data)
    size = data.itemsize * int(np.prod(data.shape[1:]))
    bounds = (np.asarray(edges, np.int64) * size for edges in (starts, ends))
    return np.frombuffer(_native.hash_ranges(data, *bounds), np.uint64).reshape(-1, 2)


def hash_each(data: Array) -> Array:
    return hashes(data, np.arange(len(data)), np.arange(1, len(data) + 1))


def make(kind: int, like: Array | None = None, **fields: Any) -> Array:
    """Rows with these fields, and with the others that the rows `like` have."""
    if like is not None:
        fields = {name: like[name] for name in like.dtype.names or ()} | fields
    rows = np.zeros(len(fields["location"]), DTYPES[kind])
    for name in fields.keys() & set(rows.dtype.names or ()):
        rows[name] = fields[name]
    return rows


def as_other(rows: Array) -> dict[str, Array]:
    return {"other": rows["location"], "other_split": rows["split"], "other_label": rows["label"]}


def pack(rule: int, kind: int, rows: Array) -> bytes:
    return _HEADER.pack(rule, kind) + rows.tobytes()


def unpack(piece: bytes) -> tuple[int, int, Array]:
    rule, kind = _HEADER.unpack_from(piece)
    return rule, kind, np.frombuffer(piece, DTYPES[kind], offset=_HEADER.size)


def deal(rule: int, kind: int, rows: Array, ways: int, shift: int = 0) -> list[tuple[int, bytes]]:
    """Parts rows by their keys. To part them again, give another `shift`."""
    buckets = ((rows["key"] * _ODD >> np.uint64(40 - shift)) % np.uint64(ways)).astype(np.uint16)
    order = np.argsort(buckets, kind="stable")
    starts = np.flatnonzero(changes(buckets[order]))
    parts = np.split(rows.take(order), starts[1:])
    return [
        (int(b), pack(rule, kind, p)) for b, p in zip(buckets[order[starts]], parts, strict=False)
    ]


def place(piece: bytes, first: int, split: int, buckets: int) -> list[tuple[int, bytes]]:
    """As `deal_key_rows`: gives a shard's rows their place in the dataset, and deals them."""
    rule, kind, rows = unpack(piece)
    rows = rows.copy()
    rows["location"] += np.uint64(first)
    rows["split"] = split
    return deal(rule, kind, rows, buckets)


def gathered(pieces: Iterable[bytes]) -> Iterator[tuple[int, int, Array]]:
    """The rows of each rule and kind, in parts that fit in memory and hold whole keys."""
    with Shuffle() as held:
        sizes: Counter[int] = Counter()
        for piece in pieces:
            sizes[header := int.from_bytes(piece[: _HEADER.size], "little")] += len(piece)
            held.add(header, piece)
        for header in held.keys():  # noqa: SIM118
            ways = min(1 << 16, 1 + sizes[header] // _BYTES_AT_ONCE)
            with Shuffle() as parts:
                for piece in held.take(header):
                    for part in deal(*unpack(piece), ways, 20) if ways > 1 else [(0, piece)]:
                        parts.add(*part)
                for key in parts.keys():  # noqa: SIM118
                    joined = b"".join(piece[_HEADER.size :] for piece in parts.take(key))
                    rule, kind = _HEADER.unpack(header.to_bytes(_HEADER.size, "little"))
                    yield rule, kind, np.frombuffer(joined, DTYPES[kind])


def changes(*columns: Array) -> Mask:
    """Where a row differs from the one before in any of these columns."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return differs


def ordered(rows: Array, *fields: str) -> Array:
    order: Array = np.lexsort([rows[name] for name in reversed(fields)])
    return rows.take(order)


def in_groups(rows: Array, *fields: str) -> Array:
    """The rows whose key another row has too, in the order of their keys and these fields."""
    order = np.argsort(keys := np.ascontiguousarray(rows["key"]))
    is_first = changes(keys[order])
    is_alone = is_first & np.roll(is_first, -1)
    return ordered(rows.take(order[~is_alone]), "key", *fields)


def totals(starts: Mask, values: Array) -> Array:
    """For each row, the sum of `values` over its group. `starts` marks each group's first row."""
    groups = np.cumsum(starts) - 1
    return np.bincount(groups, values).astype(np.int64).take(groups)


def pairs(starts: Mask, chosen: Mask) -> Iterator[tuple[Array, Array]]:
    """The positions of each row, and of each other row of its group that is `chosen`."""
    groups, partners = np.cumsum(starts) - 1, np.flatnonzero(chosen)
    counts = np.bincount(groups[partners], minlength=int(starts.sum()))
    firsts, step = offsets_of(counts), _PAIRS_AT_ONCE // int(counts.max(initial=1)) + 1
    for start in range(0, len(groups), step):
        own = groups[start : start + step]
        rows = np.repeat(np.arange(start, start + len(own)), counts[own])
        skips = np.repeat(firsts[own] - offsets_of(counts[own])[:-1], counts[own])
        others = partners[np.arange(len(rows)) + skips]
        is_new = ~chosen[rows] | (others < rows)  # Two chosen rows are one pair.
        yield rows[is_new], others[is_new]
