"""ArrayRecord, read with the array-record package."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from recordgate import _native, storage
from recordgate.errors import RecordgateError
from recordgate.formats import adapters, stream
from recordgate.formats.selection import Selection
from recordgate.formats.shard import Batches, Container, Shard, add_lost
from recordgate.report.tally import Tally
from recordgate.report.words import plural

# The start of every Riegeli file: a block header, and a chunk that holds nothing.
_SIGNATURE = bytes.fromhex(
    "83af70d10d884a3f 0000000000000000 4000000000000000 91bac23c9287e1a9"
    "0000000000000000 e19f13c0e9b1c372 7300000000000000 0000000000000000"
)
_BLOCK = 1 << 16
_ON_THIS_THREAD = "readahead_buffer_size:0,max_parallelism:0"
_BATCH_BYTES = 2 << 20
_AGAIN = "Copy or write the file again."


def _library() -> Any:
    try:
        from array_record.python import array_record_module
    except ImportError as error:
        raise RecordgateError(
            "reading ArrayRecord needs the arrayrecord extra: pip install 'recordgate[arrayrecord]'"
        ) from error
    return array_record_module


@contextmanager
def _opened(file: stream.OpenFile) -> Iterator[tuple[Any, stream.OpenFile]]:
    """The library's reader, and the local file that it reads: it takes only a path."""
    library = _library()
    with ExitStack() as stack:
        if storage.is_url(file.path):
            with storage.failing_as("write a temporary file for", "a download (see TMPDIR)"):
                copy = stack.enter_context(tempfile.NamedTemporaryFile())
                file.seek(0)
                while data := file.read(stream.CHUNK):
                    copy.write(data)
                copy.flush()
            file = stack.enter_context(stream.OpenFile(copy.name, file.size))
        reader = library.ArrayRecordReader(adapters.plain_path(file), _ON_THIS_THREAD)
        try:
            yield reader, file
        finally:
            with suppress(RuntimeError):  # It tells of damage again.
                reader.close()


def _group_size(reader: Any) -> int:
    """The records in a chunk, which is what is checked and decompressed as one."""
    stated = re.search(r"group_size:(\d+)", reader.writer_options_string() or "")
    return max(1, int(stated[1])) if stated else 1


def _runs(reader: Any, first: int, stop: int) -> Iterator[tuple[int, int, list[bytes] | None]]:
    """The start, end and records of runs of whole chunks. A damaged run has None."""
    group = step = _group_size(reader)
    damaged = None
    while first < stop:
        end = min(stop, first - first % group + step)
        try:
            records = reader.read(first, end)
        except RuntimeError:
            if step == group:
                damaged, first = first if damaged is None else damaged, end
            step = group
            continue
        if damaged is not None:
            yield damaged, first, None
        yield first, end, records
        chunks = (
            _BATCH_BYTES * len(records) // (sum(map(len, records)) + 64 * len(records)) // group
        )
        damaged, first, step = None, end, min(4 * step, group * max(1, chunks))
    if damaged is not None:
        yield damaged, stop, None


@dataclass(frozen=True)
class _ArrayRecord(Container):
    name, format, parser = "ArrayRecord", "arrayrecord", "example"

    def is_shard(self, name: str) -> bool:
        return re.search(r"\.array_?records?(-\d+(-of-\d+)?)?$", name) is not None

    def recognizes(self, contents: stream.Contents) -> bool:
        return contents.head.startswith(_SIGNATURE[:8])

    def split_points(self, shard: Shard, contents: stream.Contents, parts: int) -> list[int]:
        if storage.is_url(shard.file.path):  # Each part would download all of it.
            return []
        with _opened(contents.file) as (reader, _):
            total, group = reader.num_records(), _group_size(reader)
        return [total * part // parts // group * group for part in range(1, parts)]

    def read(self, shard: Shard, contents: stream.Contents, tally: Tally) -> Batches:
        size, span = shard.file.size, shard.span
        with _opened(contents.file) as (reader, local):
            if not reader.ok() or span.first == 0:
                self._check_file(shard, local, reader.ok(), tally)
            total = reader.num_records() if reader.ok() else 0
            for first, end, records in _runs(reader, span.first, min(span.stop, total)):
                contents.done = size * (end - span.first) // total
                if records is None:
                    detail = f"a chunk fails its checksum, with {plural(end - first, 'record')}"
                    add_lost(tally, shard.sample(first, None, detail), end - first)
                    continue
                yield from _within_limit(shard, first, records, size * first // total, tally)
        return int(total)

    def _check_file(self, shard: Shard, file: stream.OpenFile, is_open: bool, tally: Tally) -> None:
        """For what the library passes over, or takes for a file of no records."""

        def is_start(offset: int) -> bool:
            file.seek(offset)
            return file.read(len(_SIGNATURE)) == _SIGNATURE

        code, hint = "corrupt-data", _AGAIN
        if joint := next(filter(is_start, range(_BLOCK, file.size, _BLOCK)), None):
            detail = f"another file starts at byte {joint:,}, and a reader sees at most the first"
            hint = "ArrayRecord files cannot be joined. Keep them as separate shards."
        elif is_open and is_start(0):
            return
        elif not is_open and ".riegeli" in shard.file.name.lower():
            code, detail = "unsupported-format", "the file is Riegeli, with no ArrayRecord index"
            hint = "Write it as ArrayRecord or TFRecord."
        elif is_open or (file.size >= len(_SIGNATURE) and not is_start(0)):
            detail = "the file's first bytes are not ArrayRecord's"
        else:
            code = "truncated-file" if file.size % _BLOCK or file.size <= _BLOCK else code
            detail = "the file does not end with a sound index: it is cut, damaged or added to"
        tally.add(code, None, shard.sample(detail=detail), hint=hint)

    def copy(
        self, shard: Shard, contents: stream.Contents, selections: Sequence[Selection]
    ) -> Iterator[int]:
        with _opened(contents.file) as (reader, _), ExitStack() as stack:
            options = (reader.ok() and reader.writer_options_string()) or "group_size:1"
            files = [stack.enter_context(tempfile.NamedTemporaryFile()) for _ in selections]
            writers = [_library().ArrayRecordWriter(file.name, options) for file in files]
            for first, _, records in _runs(reader, 0, reader.num_records()):
                for (indexes, _), writer in zip(selections, writers, strict=True):
                    chosen = [r for n, r in enumerate(records or (), first) if n in indexes]
                    for record in chosen:
                        writer.write(record)
                    yield len(chosen)
            for selection, file, writer in zip(selections, files, writers, strict=True):
                writer.close()
                with open(file.name, "rb") as written:
                    shutil.copyfileobj(written, selection.file)


def _within_limit(
    shard: Shard, first: int, records: list[bytes], offset: int, tally: Tally
) -> Iterator[_native.Batch]:
    limit, start = shard.reading.max_record_bytes, 0
    for at, record in enumerate(records) if max(map(len, records)) > limit else ():
        if len(record) > limit:
            yield _native.batch_of("example", records[start:at], first + start, offset)
            detail = f"the record is past the limit of {limit:,} bytes (see --max-record-bytes)"
            add_lost(tally, shard.sample(first + at, None, detail), 1)
            start = at + 1
    yield _native.batch_of("example", records[start:], first + start, offset)


ARRAY_RECORD = _ArrayRecord()
