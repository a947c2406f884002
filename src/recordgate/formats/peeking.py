"""Looks at the start of a shard, before a job reads it. Damage is left for the job to report."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from recordgate import _native
from recordgate.formats import adapters, ipc, stream
from recordgate.formats.parquet.container import PARQUET
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Shard, Span

_RECORDS = 64


def metadata(shard: Shard) -> dict[bytes, bytes]:
    """That of a table's schema."""
    if shard.container not in (PARQUET, ipc.ARROW):
        return {}
    from recordgate.formats.parquet.reading import ERRORS, ParquetReader  # Imports pyarrow.

    with suppress(*ERRORS), stream.OpenFile(shard.file.path, shard.file.size) as file:
        if shard.container == PARQUET:
            return ParquetReader(adapters.RandomAccess(file), 1 << 16).schema.metadata or {}
        return ipc.open_table(file)[0].metadata or {}
    return {}


def first_values(shard: Shard, names: Collection[str]) -> dict[str, list[Any]]:
    """The first value of each of these features, in each of the first records."""
    found: dict[str, list[Any]] = defaultdict(list)
    if shard.container == PARQUET and not any("/" in name for name in names):
        return _first_in_columns(shard, names)
    reader = Reader(Shard(shard.file, shard.reading, span=Span(stop=_RECORDS)))
    batch = next(filter(len, reader), None)
    for view in (_native.RecordView(batch, at) for at in range(len(batch))) if batch else ():
        for number, (name, *_) in enumerate([] if view.error else view.features()):
            if name in names:
                found[name] += view.values(number).take(1)
    return found


def _first_in_columns(shard: Shard, names: Collection[str]) -> dict[str, list[Any]]:
    """It does not download the other columns."""
    from recordgate.formats.parquet.reading import ERRORS, ParquetReader, is_number

    found = {}
    with suppress(*ERRORS), stream.OpenFile(shard.file.path, shard.file.size) as file:
        table = ParquetReader(adapters.RandomAccess(file), 1 << 16)
        for field in (field for field in table.schema if field.name in names):
            if (batch := next(table.batches(field.name, _RECORDS), None)) is not None:
                column = batch.column(0).drop_null()
                column = column if is_number(field.type) else column.cast("binary")
                found[field.name] = column.to_pylist()
    return found
