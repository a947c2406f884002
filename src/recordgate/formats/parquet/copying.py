"""Copies chosen rows of a Parquet file, with all its columns, its schema and its metadata."""

import inspect
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import IO, Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from recordgate.formats.parquet.reading import ERRORS, ParquetReader

_BUFFER = 1 << 20
_UNITS = ("ns", "us")  # To read INT96 in. One ends in the year 2262, and the other rounds.
_MAY_BE_LOST = ("JSON", "BSON", "UUID", "ENUM", "INTERVAL")  # pyarrow may write them as bytes.


class Rows(Protocol):
    """Some row numbers."""

    def __contains__(self, number: int) -> bool: ...


Targets = Sequence[tuple[Rows, IO[bytes]]]


def copy_rows(file: Any, targets: Targets) -> Iterator[int]:
    """Writes to each file the rows whose numbers go with it, and yields each count written.

    A row group is read only up to its last such row, so the rest of it may be damaged. Raises one
    of pyarrow's errors if the copy would not hold the same values and types.
    """
    source = _exact_reader(file, targets)
    _require_same_types(source)
    with ExitStack() as stack:
        writers = None
        for group, rows, masks in _wanted(source, targets):
            table = source.leading_rows(group, rows)
            writers = writers or [stack.enter_context(_writer(source, to)) for _, to in targets]
            for mask, writer in zip(masks, writers, strict=True):
                if chosen := table.filter(pa.array(mask[:rows])):
                    writer.write_table(chosen, row_group_size=chosen.num_rows)
                yield chosen.num_rows
        for _, to in targets if writers is None else ():
            _writer(source, to).close()


def summary_of(paths: Mapping[str, str]) -> bytes | None:
    """The _metadata file of local files, by their names in it. None if their schemas differ."""
    try:
        footers = [pq.read_metadata(path) for path in paths.values()]
        for name, footer in zip(paths, footers, strict=True):
            footer.set_file_path(name)
        for footer in footers[1:]:
            footers[0].append_row_groups(footer)
        footers[0].write_metadata_file(summary := io.BytesIO())
    except (*ERRORS, RuntimeError, IndexError):
        return None
    return summary.getvalue()


def _wanted(source: ParquetReader, targets: Targets) -> Iterator[tuple[int, int, list[Any]]]:
    """Each row group to read, with how many of its rows, and which go to each target."""
    first = 0
    for group, count in enumerate(source.group_rows):
        masks = [np.array([first + n in rows for n in range(count)], bool) for rows, _ in targets]
        first += count
        if len(wanted := np.flatnonzero(np.any(masks, axis=0))):
            yield group, int(wanted[-1]) + 1, masks


def _exact_reader(file: Any, targets: Targets) -> ParquetReader:
    """A reader whose INT96 timestamps are the same in every unit, once they are written again."""
    readers = [ParquetReader(file, _BUFFER, unit) for unit in _UNITS]
    exact, names = list(readers), readers[0].int96_columns
    for group, rows, _ in _wanted(readers[0], targets) if names else ():
        tables = [reader.leading_rows(group, rows, names) for reader in readers]
        exact = [reader for reader in exact if _read_back(tables[readers.index(reader)]) == tables]
    if not exact:
        raise pa.ArrowInvalid("this pyarrow would write other values for its INT96 timestamps")
    return exact[0]


def _read_back(table: Any) -> list[Any]:
    written = io.BytesIO()
    options = {"use_deprecated_int96_timestamps": True, "use_compliant_nested_type": False}
    pq.write_table(table, written, **options)
    files = (pq.ParquetFile(written, coerce_int96_timestamp_unit=unit) for unit in _UNITS)
    return [file.read(use_threads=False) for file in files]


def _require_same_types(source: ParquetReader) -> None:
    _writer(source, empty := io.BytesIO()).close()
    written = set(ParquetReader(empty, _BUFFER).logical_types)
    for name, kind in source.logical_types:
        if kind in _MAY_BE_LOST and (name, kind) not in written:
            raise pa.ArrowInvalid(f"this pyarrow cannot write the column {name} as {kind}")


def _writer(source: ParquetReader, file: IO[bytes]) -> pq.ParquetWriter:
    """It writes checksums if the pages that were read have them, and pyarrow can."""
    can_add = "write_page_checksum" in inspect.signature(pq.ParquetWriter).parameters
    return pq.ParquetWriter(
        file,
        source.schema,
        version="2.6",  # Earlier ones lack uint32 and nanoseconds.
        compression=source.compression,
        use_deprecated_int96_timestamps=bool(source.int96_columns),
        use_compliant_nested_type=False,  # A list's items keep their name.
        **({"write_page_checksum": source.has_checksums} if can_add else {}),
    )
