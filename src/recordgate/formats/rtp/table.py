"""The rows of a Parquet export of a table."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from recordgate.formats.adapters import RandomAccess
from recordgate.formats.parquet.container import damage_of
from recordgate.formats.parquet.reading import ERRORS, ParquetReader
from recordgate.formats.rows import Row, RowProblem, too_long
from recordgate.formats.rtp.settings import Settings
from recordgate.formats.stream import CHUNK, OpenFile
from recordgate.report.words import listing, plural, printable, quote

_ROWS_A_READ = 128  # Few, since a row's size is known only once it is read.
_EXPORT = "Copy the file, or export the table again."


def _column(table: ParquetReader, name: str) -> Iterator[bytes]:
    for batch in table.batches(name, _ROWS_A_READ):
        yield from _texts(batch.column(name))


def rows(file: OpenFile, limit: int, settings: Settings) -> Iterator[Row]:
    number = 0
    try:
        table = ParquetReader(RandomAccess(file), CHUNK)
        total = table.rows
        names = _select(table.schema, settings)
        if isinstance(names, RowProblem):
            for batch in table.batches("".join(table.schema.names[:1]), _ROWS_A_READ):
                yield from ((number + n, None, names) for n in range(batch.num_rows))
                number += batch.num_rows
            return
        for cells in zip(*(_column(table, name) for name in names), strict=False):
            size = sum(map(len, cells))
            yield number, None, list(cells) if size <= limit else too_long(size, limit)
            number += 1
        if number != total:
            detail = f"the footer promises {plural(total, 'row')}, and {number:,} are there"
            yield number, None, RowProblem("corrupt-data", None, detail, _EXPORT)
    except ERRORS as error:
        code, detail = damage_of(file, error)
        yield number, None, RowProblem(code, None, detail, _EXPORT)


def _select(schema: Any, settings: Settings) -> list[str] | RowProblem:
    """The names of the label columns and of the features column."""
    present: list[str] = schema.names
    has = f"the table has {printable(listing(present, most=20))}"
    names: list[str] = []
    for column in settings.columns:
        name = column if isinstance(column, str) else "".join(present[column:][:1])
        if present.count(name) != 1 or name in names:
            detail = f"there is no one column {quote(str(column))} for {settings.flag}; {has}"
            return RowProblem("wrong-column-count", None, detail, f"Correct {settings.flag}.")
        names.append(name)
    names = [*names[:-1][: len(settings.labels)], names[-1]]
    for name in names:
        stored = schema.field(name).type
        never = pa.types.is_nested(stored) or pa.types.is_temporal(stored)
        if never or (name == names[-1] and pa.types.is_primitive(stored)):
            wanted = "the features as text" if name == names[-1] else "a label"
            detail = f"expected {wanted} in column {quote(name)}, found {quote(str(stored))}"
            hint = f"List the label columns and then the features column in {settings.flag}."
            return RowProblem("wrong-kind", None, detail, hint)
    return names


def _texts(column: Any) -> list[bytes]:
    """Cells as a text export would hold them. A null is empty."""
    if pa.types.is_string(column.type):
        column = column.cast(pa.binary())
    return [
        cell if isinstance(cell, bytes) else b"" if cell is None else str(cell).encode()
        for cell in column.to_pylist()
    ]
