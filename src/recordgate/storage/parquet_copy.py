"""Copies chosen rows of a Parquet file, with all its columns, its schema and its metadata."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from recordgate.storage.parquet import ParquetReader


class Rows(Protocol):
    """Some row numbers."""

    def __contains__(self, number: int) -> bool: ...


def copy_rows(source: ParquetReader, targets: Sequence[tuple[Rows, IO[bytes]]]) -> Iterator[int]:
    """Writes to each file the rows whose numbers go with it, and yields each count written.

    A row group is read only up to its last such row, so the rest of it may be damaged.
    """
    with ExitStack() as stack:
        writers = None
        first = 0
        for group, count in enumerate(source.group_rows):
            masks = [
                np.array([first + n in rows for n in range(count)], bool) for rows, _ in targets
            ]
            wanted = np.flatnonzero(np.any(masks, axis=0))
            first += count
            if not len(wanted):
                continue
            table = source.leading_rows(group, int(wanted[-1]) + 1)
            writers = writers or [stack.enter_context(_writer(source, file)) for _, file in targets]
            for mask, writer in zip(masks, writers, strict=True):
                if chosen := table.filter(pa.array(mask[: table.num_rows])):
                    writer.write_table(chosen, row_group_size=chosen.num_rows)
                yield chosen.num_rows
        for _, file in targets if writers is None else ():
            _writer(source, file).close()


def _writer(source: ParquetReader, file: IO[bytes]) -> pq.ParquetWriter:
    """It writes checksums if the pages that were read have them, and pyarrow can."""
    can_add = "write_page_checksum" in inspect.signature(pq.ParquetWriter).parameters
    return pq.ParquetWriter(
        file,
        source.schema,
        version="2.6",  # Earlier ones lack uint32 and nanoseconds.
        compression=source.compression,
        use_deprecated_int96_timestamps=source.has_int96,
        use_compliant_nested_type=False,  # A list's items keep their name.
        **({"write_page_checksum": source.has_checksums} if can_add else {}),
    )
