"""Splits a large uncompressed shard among workers, with the record numbers of a single pass.

Each byte range is probed by itself: from its first intact frame to the next range's. The probes
are then chained. A probe that started at a false header, such as a record inside a record, does
not meet the one before it, and that range is probed again from the true frame.
"""

from dataclasses import replace
from typing import NamedTuple

from recordgate import _native
from recordgate.records import stream
from recordgate.records.shard import NO_END, Shard, Span


class Probe(NamedTuple):
    start: int  # The offset of the first frame.
    end: int | None  # That of the first intact frame past the range, or None if there is none.
    frames: int  # From `start` to `end`, damaged ones too.


def range_count(size: int, range_bytes: int | None) -> int:
    return max(1, -(-size // range_bytes)) if range_bytes else 1


def is_plain(shard: Shard) -> bool:
    with stream.Source(shard.path, shard.size) as source:
        found = _native.sniff(source.read(stream.HEADER))
    return found is not None and found.name == shard.format


def probe(shard: Shard, offset: int, stop: int, *, search: bool) -> Probe | None:
    """With `search`, `offset` is any byte, and None means that no frame starts before `stop`."""
    kind = getattr(_native.Format, shard.format)
    framer = _native.Framer(kind, shard.reading.max_record_bytes, offset, 0, search)
    first = None if search else (offset, 0)
    with stream.Source(shard.path, shard.size, offset) as source:
        while first or source.position < 2 * stop - offset:
            chunk = source.read(stream.CHUNK)
            batch = framer.feed(chunk) if chunk else framer.finish()
            if len(batch):
                first = first or (batch.offset(0), batch.index(0))
                if batch.offset(len(batch) - 1) >= stop:
                    past = next(i for i in range(len(batch)) if batch.offset(i) >= stop)
                    return Probe(first[0], batch.offset(past), batch.index(past) - first[1])
            if not chunk:
                break
    return Probe(first[0], None, 0) if first else None


def stitch(
    shard: Shard, probes: dict[int, Probe | None], range_bytes: int, step: int
) -> list[Shard]:
    """The shard as spans, numbered `step` apart. `probes` has each range's, by its position."""
    spans = []
    offset = index = 0
    for position in range(range_count(shard.size, range_bytes)):
        stop = (position + 1) * range_bytes
        if offset >= stop:  # One record covers the whole range.
            continue
        found = probes[position]
        if found is None or found.start != offset:
            found = probe(shard, offset, stop, search=False)
        assert found is not None
        span = Span(offset, index, index, NO_END if found.end is None else index + found.frames)
        spans.append(replace(shard, number=shard.number + position * step, span=span))
        if found.end is None:
            break
        offset, index = found.end, index + found.frames
    return spans
