"""Splits a large uncompressed shard among workers, with the record numbers of a single pass.

Each byte range is probed by itself: from its first intact frame to the next range's. The probes
are then chained. A probe that started at a false header, such as a record inside a record, does
not meet the one before it, and that range is probed again from the true frame.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from recordgate import _native
from recordgate.formats import stream
from recordgate.formats.shard import Probe, Shard, Span
from recordgate.limits import NO_END


def range_count(size: int, range_bytes: int | None) -> int:
    return max(1, -(-size // range_bytes)) if range_bytes else 1


def by_index(shard: Shard, range_bytes: int) -> Iterator[Shard]:
    """The spans of a file whose container can go straight to a record."""
    with stream.OpenFile(shard.file.path, shard.file.size) as file:
        contents, parts = stream.Contents(file, 1 << 12), range_count(file.size, range_bytes)
        is_own = shard.container.recognizes(contents)
        points = shard.container.split_points(shard, contents, parts) if is_own else []
    for first, stop in pairwise([*sorted({0, *points}), NO_END]):
        yield replace(shard, span=Span(first=first, stop=stop))


def splits_by_bytes(shard: Shard) -> bool:
    return bool(shard.container.framing) or shard.container.has_lines


def is_plain(shard: Shard) -> bool:
    with stream.OpenFile(shard.file.path, shard.file.size) as file:
        if shard.container.has_lines:
            contents = stream.Contents(file, 1 << 12)
            return contents.compression == "none" and shard.container.recognizes(contents)
        return _native.sniff(file.read(stream.HEADER)) == shard.container.framing


def probe(shard: Shard, offset: int, stop: int, *, search: bool) -> Probe | None:
    """With `search`, `offset` is any byte, and None means that no frame starts before `stop`."""
    container, limit = shard.container, shard.reading.max_record_bytes
    if not container.framing:
        return container.probe(shard, offset, stop)
    framer = _native.Framer(container.framing, container.parser, limit, offset, 0, search)
    first = None if search else (offset, 0)
    with stream.OpenFile(shard.file.path, shard.file.size, offset) as file:
        while first or file.position < 2 * stop - offset:
            chunk = file.read(stream.CHUNK)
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
    shard: Shard, probes: dict[int, Probe | None], range_bytes: int
) -> Iterator[tuple[int, Shard]]:
    """The shard as spans, each with its range's position. `probes` has each range's."""
    offset = index = blank = 0
    for position in range(range_count(shard.file.size, range_bytes)):
        stop = (position + 1) * range_bytes
        if offset >= stop:  # One record covers the whole range.
            continue
        found = probes[position]
        if found is None or found.start != offset:
            found = probe(shard, offset, stop, search=False)
        assert found is not None
        last = NO_END if found.end is None else index + found.frames
        yield position, replace(shard, span=Span(offset, index, index, last, blank))
        if found.end is None:
            break
        offset, index, blank = found.end, index + found.frames, blank + found.blank
