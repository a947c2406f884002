"""Parquet, read with pyarrow: a row is a record, and a column a feature."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING

from recordgate import _native
from recordgate.errors import RecordgateError
from recordgate.formats import adapters, stream
from recordgate.formats.names import Split, table_split
from recordgate.formats.selection import Selection
from recordgate.formats.shard import Batches, Container, Shard, add_lost
from recordgate.report.codes import WARNING
from recordgate.report.tally import Tally
from recordgate.report.words import plural, quote

if TYPE_CHECKING:
    from recordgate.formats.parquet.reading import ParquetReader

MAGIC = b"PAR1"
_BUFFER = 1 << 16  # For each column.
# Each column of a batch has a fixed cost, so a wide table gets larger batches.
_BATCH_BYTES, _BYTES_A_COLUMN, _MOST_BATCH_BYTES = 8 << 20, 64 << 10, 64 << 20
_AGAIN = "Copy or write the file again."
_NEWER = "Unless the file is damaged, try a newer pyarrow, or write it another way."
_NO_CHECKSUMS = (
    "Some Parquet pages have no checksums, so a damaged value there can read as another value."
)
_OLD_PYARROW = (
    "This pyarrow cannot verify page checksums, so recordgate did, by reading those pages twice."
)


def _open(file: stream.OpenFile) -> "ParquetReader":
    from recordgate.formats.parquet.reading import ParquetReader  # Imports pyarrow.

    # Spark's timestamps reach past the year 2262, where nanoseconds wrap around.
    return ParquetReader(adapters.RandomAccess(file), _BUFFER, int96_unit="us")


def damage_of(file: stream.OpenFile, error: Exception) -> tuple[str, str]:
    """The code and the detail for one of pyarrow's errors."""
    file.seek(max(0, file.size - len(MAGIC)))
    if file.size < 2 * len(MAGIC) or file.read(len(MAGIC)) != MAGIC:
        return "truncated-file", "the Parquet file ends before its footer does"
    return "corrupt-data", f"the Parquet file is damaged: {quote(str(error), 200)}"


def _columns_to_read(shard: Shard, names: list[str]) -> list[str]:
    """All of them if a needed feature is in none, so that a misspelled name can be explained."""
    holders = [
        {name for name in names if f"{feature}/".startswith(f"{name}/")}
        for feature in (*shard.reading.needed, *shard.file.counted_by[1:2])
    ]
    if not shard.reading.needed or not all(holders):
        return names
    return [name for name in names if any(name in own for own in holders)]


def copy_table(file: stream.OpenFile, selections: Sequence[Selection]) -> Iterator[int]:
    from recordgate.formats.parquet.copying import copy_rows
    from recordgate.formats.parquet.reading import ERRORS

    try:
        yield from copy_rows(adapters.RandomAccess(file), selections)
    except ERRORS as error:
        if getattr(error, "errno", None):  # It is from a file that is being written.
            raise
        raise RecordgateError(
            f"cannot repair {file.path}: its rows cannot be copied: {quote(str(error), 200)}. "
            "Write it again, or leave it out with --pattern"
        ) from error


@dataclass(frozen=True)
class _Parquet(Container):
    name, format, parser = "Parquet", "parquet", "row"

    def is_shard(self, name: str) -> bool:
        return re.search(r"\.(parquet|parq)(\.gzip|-\d+-of-\d+)?$", name) is not None

    def is_side_file(self, name: str, names: Collection[str]) -> bool:
        """Spark's unfinished output, a tar's table of metadata, or one of LeRobot's."""
        root, in_meta, _ = f"/{name}".rpartition("/meta/")
        return (
            "/_" in f"/{name}"
            or f"{os.path.splitext(name)[0]}.tar" in names
            or bool(in_meta and f"{root}/meta/info.json"[1:] in names)
        )

    def split_of(self, name: str) -> Split | None:
        return table_split(name)

    def recognizes(self, contents: stream.Contents) -> bool:
        return contents.head.startswith(MAGIC)

    def split_points(self, shard: Shard, contents: stream.Contents, parts: int) -> list[int]:
        from recordgate.formats.parquet.reading import ERRORS

        try:
            starts = [0, *accumulate(_open(contents.file).group_rows)][:-1]
        except ERRORS:
            return []
        return [starts[len(starts) * part // parts] for part in range(1, parts) if starts]

    def read(self, shard: Shard, contents: stream.Contents, tally: Tally) -> Batches:
        from recordgate.formats.parquet.arrow_schema import Unreadable, count_schema
        from recordgate.formats.parquet.reading import ERRORS, is_unsupported

        try:
            table = _open(contents.file)
            count_schema(tally, shard, table.schema)
            if shard.span.first == 0:
                self._check_file(shard, contents, table, tally)
        except (*ERRORS, Unreadable) as error:
            code, detail = damage_of(contents.file, error)
            hint = _AGAIN
            if isinstance(error, Unreadable) or is_unsupported(error):
                code, detail = "unsupported-format", f"it cannot be read: {quote(str(error), 200)}"
                hint = _NEWER
            tally.add(code, None, shard.sample(detail=detail), hint=hint)
            return 0
        first, contents.done = 0, 0
        has_records = self._holds_serialized_records(shard, table)
        if shard.reading.payload and not has_records:
            tally.notes.add("--message and --opaque do not apply to the columns of Parquet files.")
        for group, rows in enumerate(table.group_rows):
            if first < shard.span.stop and first + rows > shard.span.first:
                yield from self._read_group(shard, table, group, first, has_records, tally)
                contents.done += table.stored_size(group)
            first += rows
        if table.lacks_checksums:
            tally.notes.add(_NO_CHECKSUMS)
        if table.verified_itself:
            tally.notes.add(_OLD_PYARROW)
        return first

    def _check_file(
        self, shard: Shard, contents: stream.Contents, table: "ParquetReader", tally: Tally
    ) -> None:
        """For what pyarrow passes over."""
        held = sum(table.group_rows)
        if not self.recognizes(contents):
            detail = "the file's first bytes are not Parquet's"
            tally.add("corrupt-data", None, shard.sample(detail=detail), hint=_AGAIN)
        elif joint := table.find_joint():
            detail = f"another file starts at byte {joint:,}, and a reader sees at most the first"
            hint = "Parquet files cannot be joined. Keep them as separate shards."
            tally.add("corrupt-data", None, shard.sample(detail=detail), hint=hint)
        elif table.rows != held:
            detail = f"the footer says {plural(table.rows, 'row')}, and its row groups {held:,}"
            if table.rows:
                tally.add("corrupt-data", None, shard.sample(detail=detail), hint=_AGAIN)
            else:  # Some writers leave it unset.
                hint = "Readers go by the row groups, but some count by the footer."
                sample = shard.sample(detail=detail)
                tally.add("count-mismatch", None, sample, severity=WARNING, hint=hint)

    def _holds_serialized_records(self, shard: Shard, table: "ParquetReader") -> bool:
        """Whether it is as TFDS writes it, with one column of Examples."""
        from recordgate.formats.parquet.arrow_leaves import is_binary
        from recordgate.formats.parquet.reading import ERRORS

        if table.schema.names != ["data"] or not is_binary(table.schema.types[0]):
            return False
        if shard.reading.payload or re.search(r"\.parquet-\d+-of-\d+$", shard.file.name):
            return True
        try:
            first = next(table.batches("data", 16), None)
        except ERRORS:
            return False
        values = [] if first is None else first.column(0).to_pylist()
        decoded = (_native.decode("example", value) for value in values if value)
        return any(features and isinstance(features, list) for features in decoded)

    def _read_group(
        self,
        shard: Shard,
        table: "ParquetReader",
        group: int,
        first: int,
        has_records: bool,
        tally: Tally,
    ) -> Iterator[_native.Batch]:
        from recordgate.formats.parquet.arrow_leaves import table_leaves
        from recordgate.formats.parquet.reading import ERRORS, is_unsupported

        span, limit = shard.span, shard.reading.max_record_bytes
        names = _columns_to_read(shard, table.schema.names)
        size = min(max(_BATCH_BYTES, _BYTES_A_COLUMN * len(names)), _MOST_BATCH_BYTES)
        stop, total = first + table.group_rows[group], sum(table.group_rows)
        try:
            for rows, arrays in table.read_group(group, names, size):
                leaves = table_leaves(shard, names, arrays, rows, tally, first)
                offset = shard.file.size * first // total
                if has_records:
                    batch = _native.batch_of_strings("example", leaves[0], rows, first, offset)
                else:
                    batch = _native.batch_of_columns(leaves, rows, first, offset, limit)
                batch.restrict(span.first, span.stop)
                yield batch
                if (first := first + rows) >= span.stop:
                    return
        except (*ERRORS, ValueError) as error:
            if is_unsupported(error):
                detail = f"row group {group} cannot be read: {quote(str(error), 200)}"
                sample = shard.sample(max(first, span.first), None, detail)
                tally.add("unsupported-format", None, sample, hint=_NEWER)
                return
            detail = f"row group {group} is damaged: {quote(str(error), 200)}; "
            detail += f"{plural(stop - first, 'row')} went unread"
            add_lost(tally, shard.sample(max(first, span.first), None, detail), stop - first)

    def copy(
        self, shard: Shard, contents: stream.Contents, selections: Sequence[Selection]
    ) -> Iterator[int]:
        return copy_table(contents.file, selections)


PARQUET = _Parquet()
