"""Copies chosen rows of a Parquet file, with all its columns, its schema and its metadata."""

from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from recordgate.storage.parquet import ParquetReader


def copy_rows(
    source: ParquetReader, targets: Sequence[tuple[Container[int], IO[bytes]]], stop: int
) -> Iterator[int]:
    """Writes to each file the rows whose numbers go with it, and yields each count written.

    Rows from `stop` on are not read, so they may be damaged. Other damage raises pyarrow's errors.
    """
    with ExitStack() as stack:
        writers = [(rows, stack.enter_context(_writer(source, file))) for rows, file in targets]
        first = 0
        for group in source.row_groups(stop):
            numbers = range(first, first + group.num_rows)
            for rows, writer in writers:
                mask = [number in rows for number in numbers]
                if any(mask):
                    chosen = group if all(mask) else group.filter(pa.array(mask))
                    writer.write_table(chosen, row_group_size=chosen.num_rows)
                yield sum(mask)
            first = numbers.stop


def _writer(source: ParquetReader, file: IO[bytes]) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        file,
        source.schema,
        version="2.6",  # Earlier ones lack uint32 and nanoseconds.
        compression=source.compression,
        use_deprecated_int96_timestamps=source.has_int96,
        use_compliant_nested_type=False,  # A list's items keep their name.
    )
