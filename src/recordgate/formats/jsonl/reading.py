"""Reads and copies the lines of one JSON Lines file."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from recordgate import _native
from recordgate.codecs import Undecodable
from recordgate.formats import stored_schemas, stream
from recordgate.formats.jsonl.lines import Lines, TooLong, blocks
from recordgate.formats.jsonl.tables import CLASH, Tables
from recordgate.formats.jsonl.values import load_object
from recordgate.formats.rows import RowsRead, blank_lines
from recordgate.formats.selection import Selection
from recordgate.formats.shard import Batches, Extents, Shard
from recordgate.formats.writing import compressing
from recordgate.limits import MAX_LINE_BYTES
from recordgate.report.tally import Tally

_ONE_TYPE = (
    "Give the field one type in every line, or drop these records with `recordgate repair`. "
    "A table's reader refuses the file."
)


def _limit(shard: Shard) -> int:
    return min(shard.reading.max_record_bytes, MAX_LINE_BYTES)


class LineReader:
    """A record's index is its line's number from 0, so blank lines leave gaps."""

    def __init__(self, shard: Shard, tally: Tally) -> None:
        self._shard, self._tally, self._tables = shard, tally, Tables(shard)
        span, self._gapless = shard.span, shard.reading.gapless
        self._offset, self._limit = span.offset, _limit(shard)
        self._line = span.record + span.blank * self._gapless
        self._records = self._line - span.blank

    @property
    def _index(self) -> int:
        return self._records if self._gapless else self._line

    def read(self, contents: stream.Contents) -> Batches:
        shard, tally = self._shard, self._tally
        try:
            for block in blocks(contents.chunks(), self._limit):
                if isinstance(block, TooLong):
                    self._add_too_long(self._index, self._offset, self._line, block.size - 1)
                    size, count, records = block.size, 1, 1
                else:
                    lines = Lines.of(block)
                    size, count, records = len(block), lines.total, len(lines.numbers)
                    yield self._batch(block, lines)
                self._offset, self._line = self._offset + size, self._line + count
                self._records += records
                if self._index >= shard.span.stop:
                    break
        except stream.Broken as error:
            place = self._index, self._offset, self._line
            self._add(error.code, None, *place, str(error), "Copy or write the file again.")
        if self._index == self._line:
            tally[RowsRead].numbered.add((shard.side, shard.name))
        else:
            tally.notes.add(blank_lines(shard))
        stored_schemas.add_names(tally, (str(path[0]) for path in self._tables.known if path))
        return self._records

    def _add(
        self, code: str, name: str | None, index: int, offset: int, line: int, why: str, hint: Any
    ) -> None:
        if self._shard.span.first <= index < self._shard.span.stop:
            sample = self._shard.sample(index, offset, f"line {line + 1}: {why}")
            self._tally.add(code, name, sample, hint=hint)

    def _add_too_long(self, index: int, offset: int, line: int, size: int) -> None:
        flag = " (see --max-record-bytes)" if self._limit < MAX_LINE_BYTES else ""
        why = f"it has {size:,} bytes, past the limit of {self._limit:,}{flag}"
        self._add("corrupt-data", None, index, offset, line, why, "Look for lost line ends.")
        if self._shard.span.first <= index < self._shard.span.stop:
            self._tally[Extents].measured += 1
            self._tally[Extents].records += 1

    def _batch(self, block: bytes, lines: Lines) -> _native.Batch:
        """pyarrow reads the block at once. Only if it refuses does Python look at each line."""
        span, limit = self._shard.span, self._limit
        steps = np.arange(len(lines.numbers)) if self._gapless else lines.numbers
        places = np.stack([steps, lines.starts, lines.numbers])
        places += np.array([[self._index], [self._offset], [self._line]])
        kept = (places[0] >= span.first) & (places[0] < min(span.stop, 1 << 62))
        sizes = lines.ends - lines.starts
        for at in np.flatnonzero(kept & (sizes > limit)):
            self._add_too_long(*places[:, at].tolist(), int(sizes[at]))  # type: ignore[call-arg]
        kept &= sizes <= limit
        lines, places = lines.only(kept), places[:, kept]
        whole = block if kept.all() else b"\n".join(lines.texts(block))
        batch = self._at_once(whole, places) if kept.any() and lines.is_braced.all() else None
        return self._line_by_line(lines.texts(block), places) if batch is None else batch

    def _at_once(self, block: bytes, places: Any) -> _native.Batch | None:
        indexes, offsets = map(np.ascontiguousarray, places[:2])
        if (leaves := self._tables.of_lines(block, len(indexes))) is None:
            return None
        return _native.batch_of_lines(
            leaves, indexes, offsets, self._shard.reading.max_record_bytes
        )

    def _line_by_line(self, texts: list[bytes], places: Any) -> _native.Batch:
        loaded, listed = {}, places.T.tolist()
        refused: dict[int, str] = {}
        for at, text in enumerate(texts):
            try:
                loaded[at] = load_object(text)
            except Undecodable as error:
                cause = "; CR alone does not end a line" if b"}\r{" in text else ""
                refused[at] = f"{error}{cause}"
        batch = None
        if loaded:  # Without the bad lines, and any byte order mark that a joined file had.
            batch = self._at_once(b"\n".join(texts[at] for at in loaded), places[:, list(loaded)])
        for at, value in loaded.items() if batch is None else ():
            try:
                odd = self._tables.add(value, at)
            except Undecodable as error:
                refused[at], odd = str(error), []
            for name, why in dict(odd).items():
                self._add("wrong-kind", name, *listed[at], why, _ONE_TYPE)  # type: ignore[call-arg]
        payloads = dict(self._tables.take())
        refused |= {at: CLASH for at, payload in payloads.items() if payload is None}
        if batch is not None:
            payloads = {at: batch.payload(position) for position, at in enumerate(loaded)}
        for at, why in refused.items():  # As in native/row_writer.h.
            payloads[at] = f"\0line {listed[at][2] + 1}: {why}".encode()
        return _native.Batch(
            "row", [(payloads[n] or b"", listed[n][0], listed[n][1]) for n in sorted(payloads)]
        )


def copy_lines(
    shard: Shard, contents: stream.Contents, selections: Sequence[Selection]
) -> Iterator[int]:
    """Each line keeps its bytes."""
    number = 0
    with ExitStack() as stack:
        writers = [
            (indexes, stack.enter_context(compressing(file, contents.compression)))
            for indexes, file in selections
        ]
        try:
            for block in blocks(contents.chunks(), _limit(shard)):
                lines = [b""] if isinstance(block, TooLong) else block.split(b"\n")[:-1]
                lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
                for indexes, write in writers:
                    chosen = [line for at, line in enumerate(lines, number) if at in indexes]
                    write(b"\n".join([*chosen, b""]))
                    yield len(chosen)
                number += len(lines)
        except stream.Broken as error:
            if error.code == "corrupt-data":
                raise shard.container.unverifiable(shard) from error


def probe(shard: Shard, start: int, stop: int) -> tuple[int, int | None, int, int] | None:
    """The fields of a Probe, for the lines that start from byte `start` and before `stop`."""
    offset, first, count, blank = max(start - 1, 0), None if start else 0, 0, 0
    with stream.OpenFile(shard.file.path, shard.file.size, offset) as file:
        chunks = iter(lambda: file.read(stream.CHUNK), b"")
        for block in blocks(chunks, _limit(shard)):
            while block and (first is None or offset < stop):
                # The first line is the range's before, and the last one reaches `stop`.
                until = 0 if first is None else stop - offset - 1
                if isinstance(block, TooLong):
                    size, lines, filled, block = block.size, 1, 1, b""
                else:
                    size = block.find(b"\n", until) + 1 or len(block)
                    found, block = Lines.of(block[:size]), block[size:]
                    lines, filled = found.total, len(found.numbers)
                offset += size
                if first is None:
                    first = offset
                else:
                    count, blank = count + lines, blank + lines - filled
            if offset >= stop:
                break
    if first is None or first >= min(stop, shard.file.size):
        return None
    end = offset if offset < shard.file.size else None
    return first, end, count - blank * shard.reading.gapless, blank
