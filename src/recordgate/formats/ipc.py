"""Arrow IPC, as a file or as a stream. Its columns are features, as in Parquet."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from recordgate import _native, storage
from recordgate.formats import adapters, stream
from recordgate.formats.names import Split, table_split
from recordgate.formats.selection import Selection
from recordgate.formats.shard import Batches, Container, Shard
from recordgate.report.tally import Tally
from recordgate.report.words import quote

_MAGIC = b"ARROW1"
_GOES_ON = b"\xff\xff\xff\xff"  # Before each message of a stream.
_END = _GOES_ON + bytes(4)
_FLAT = re.compile(r"string|binary|u?int\d+|float|double")
_MOST_ROWS, _MOST_BYTES = 1 << 15, 8 << 20
_NO_CHECKSUMS = "Arrow files have no checksums, so a damaged value can read as another value."


def _errors() -> tuple[type[Exception], ...]:
    from recordgate.formats.parquet.reading import ERRORS

    return *ERRORS, ValueError


def open_table(file: stream.OpenFile, *, mapped: bool = False) -> tuple[Any, Iterator[Any]]:
    """The schema and the record batches. A batch of a `mapped` file costs nothing to skip."""
    import pyarrow as pa

    source = pa.memory_map(adapters.plain_path(file)) if mapped else adapters.RandomAccess(file)
    is_file = source.read(len(_MAGIC)) == _MAGIC
    source.seek(0)
    options = pa.ipc.IpcReadOptions(use_threads=False)
    reader = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(source, options=options)

    def batches() -> Iterator[Any]:
        if is_file:
            yield from map(reader.get_batch, range(reader.num_record_batches - 1))
            rest = adapters.RandomAccess(file)
            whole = pa.ipc.open_file(rest, options=options) if mapped else reader
            yield from map(whole.get_batch, range(reader.num_record_batches)[-1:])
            if 2 * _MAGIC in (rest if mapped else source).read(_MOST_BYTES):
                raise pa.ArrowInvalid("another file starts inside it, and a reader sees only one")
            return
        end = source.tell()
        for batch in reader:
            end = source.tell()
            yield batch
        # pyarrow takes a stream that is cut between batches, and stops at the first of two.
        if left := file.size - source.tell():
            raise pa.ArrowInvalid(f"{left:,} bytes follow the end of the stream")
        if source.tell() - end < len(_GOES_ON):
            raise pa.ArrowInvalid("the stream has no end mark")

    return reader.schema, batches()


def _evenly(batches: Iterator[Any]) -> Iterator[tuple[int, list[Any]]]:
    """Rows and columns, with small batches joined and large ones cut."""
    import pyarrow as pa

    def joined(parts: list[Any]) -> Iterator[tuple[int, list[Any]]]:
        if parts:  # Even one part is copied, as a slice has the buffers of the whole.
            table = pa.Table.from_batches(parts)
            yield len(table), [pa.concat_arrays(column.chunks) for column in table.columns]

    held: list[Any] = []
    rows = size = 0
    try:
        for batch in filter(len, batches):
            own = batch.get_total_buffer_size()
            step = max(1, min(_MOST_ROWS, _MOST_BYTES * len(batch) // max(own, 1)))
            is_small = 8 * len(batch) < _MOST_ROWS and 8 * own < _MOST_BYTES
            if not is_small or 4 * rows >= _MOST_ROWS or 4 * size >= _MOST_BYTES:
                parts, held, rows, size = held, [], 0, 0
                yield from joined(parts)
            if is_small:
                held.append(batch)
                rows, size = rows + len(batch), size + own
            elif len(batch) <= 2 * step:
                yield len(batch), batch.columns
            else:
                for start in range(0, len(batch), step):
                    yield from joined([batch.slice(start, step)])
    except _errors():
        yield from joined(held)
        raise
    yield from joined(held)


def _damage(file: stream.OpenFile, error: Exception) -> tuple[str, str]:
    from recordgate.formats.parquet.arrow_schema import Unreadable
    from recordgate.formats.parquet.reading import is_unsupported

    if isinstance(error, Unreadable) or is_unsupported(error):
        return "unsupported-format", f"it cannot be read: {quote(str(error), 200)}"
    file.seek(max(0, file.size - len(_END)))
    if not file.read(len(_END)).endswith((_END, _MAGIC)) and "bytes follow" not in str(error):
        return "truncated-file", "the Arrow file ends before its end mark"
    return "corrupt-data", f"the Arrow file is damaged: {quote(str(error), 200)}"


@dataclass(frozen=True)
class _Arrow(Container):
    name, format, parser = "Arrow", "arrow", "row"

    def is_shard(self, name: str) -> bool:
        return name.endswith((".arrow", ".arrows", ".feather", ".ipc"))

    def split_of(self, name: str) -> Split | None:
        return table_split(name)

    def recognizes(self, contents: stream.Contents) -> bool:
        head = contents.head
        # A stream starts with its schema, whose size is a multiple of 8.
        is_stream = head.startswith(_GOES_ON) and len(head) > 12 and head[4] % 8 == head[7] == 0
        return head.startswith(_MAGIC) or (is_stream and any(head[4:7]))

    def split_points(self, shard: Shard, contents: stream.Contents, parts: int) -> list[int]:
        """Only for a local, uncompressed file, since a span skips the batches before it."""
        import pyarrow as pa

        sizes: list[int] = []
        allocated = pa.total_allocated_bytes()
        with suppress(*_errors()):
            is_local = not storage.is_url(shard.file.path)
            for batch in open_table(contents.file, mapped=True)[1] if is_local else ():
                if not sizes and 2 * (pa.total_allocated_bytes() - allocated) > batch.nbytes:
                    return []
                sizes.append(len(batch))
        starts = [0, *accumulate(sizes)][:-1]
        return [starts[len(starts) * part // parts] for part in range(1, parts) if starts]

    def read(self, shard: Shard, contents: stream.Contents, tally: Tally) -> Batches:
        from recordgate.formats.parquet.arrow_leaves import table_leaves
        from recordgate.formats.parquet.arrow_schema import count_schema

        span, file, first = shard.span, contents.file, 0

        def wanted(batches: Iterator[Any]) -> Iterator[Any]:
            nonlocal first
            stop = 0
            for batch in batches:
                if (stop := stop + len(batch)) > span.first:
                    batch.validate()
                    for number in trusted:
                        batch.column(number).validate(full=True)
                    yield batch
                else:
                    first = stop

        tally.notes.add(_NO_CHECKSUMS)
        try:
            is_mapped = span.first > 0 and not storage.is_url(file.path)
            schema, batches = open_table(file, mapped=is_mapped)
            count_schema(tally, shard, schema)
            # The scanner checks flat columns itself. pyarrow would trust the others.
            trusted = [n for n, kind in enumerate(schema.types) if not _FLAT.fullmatch(str(kind))]
            for rows, arrays in _evenly(wanted(batches)):
                leaves = table_leaves(shard, schema.names, arrays, rows, tally, first)
                limit = shard.reading.max_record_bytes
                batch = _native.batch_of_columns(leaves, rows, first, file.position, limit)
                batch.restrict(span.first, span.stop)
                yield batch
                if (first := first + rows) >= span.stop:
                    break
        except _errors() as error:
            code, detail = _damage(file, error)
            if span.first <= first < span.stop:
                sample = shard.sample(first, None, detail)
                tally.add(code, None, sample, hint="Copy or write the file again.")
        return first

    def copy(
        self, shard: Shard, contents: stream.Contents, selections: Sequence[Selection]
    ) -> Iterator[int]:
        import pyarrow as pa

        start = pa.ipc.new_file if contents.head.startswith(_MAGIC) else pa.ipc.new_stream
        first, stop = 0, max(indexes.stop for indexes, _ in selections)
        try:
            schema, batches = open_table(contents.file)
        except _errors():
            return
        with ExitStack() as stack:
            writers = [(rows, stack.enter_context(start(to, schema))) for rows, to in selections]
            while first < stop and (batch := next(batches, None)) is not None:
                for rows, writer in writers:
                    mask = [first + at in rows for at in range(len(batch))]
                    if any(mask):
                        writer.write_batch(batch.filter(pa.array(mask)))
                    yield sum(mask)
                first += len(batch)


ARROW = _Arrow()
