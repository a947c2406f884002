"""Reads Parquet files a few pages at a time."""

import inspect
import io
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from recordgate.storage.parquet_sizes import check_pages, row_groups

# Older versions of pyarrow cannot verify the checksums that a writer may have added.
_VERIFY = dict.fromkeys(
    {"page_checksum_verification"} & inspect.signature(pq.ParquetFile).parameters.keys(), True
)
_MOST_STRING_BYTES, _MOST_LIST_ITEMS = 100_000_000, 1_000_000  # pyarrow's defaults.
# pyarrow's names for the codecs of parquet.thrift.
_CODECS = {0: "none", 1: "snappy", 2: "gzip", 4: "brotli", 5: "lz4", 6: "zstd", 7: "lz4"}


class ParquetReader:
    """Damage raises pyarrow's own errors, and page headers are checked before it reads them."""

    def __init__(self, file: Any, buffer_size: int) -> None:
        self._file = file
        file.seek(0, io.SEEK_END)
        self._size: int = file.tell()
        file.seek(max(self._size - 8, 0))
        footer_size = min(int.from_bytes(file.read(4), "little"), self._size)
        self._reader = pq.ParquetFile(
            file,
            buffer_size=buffer_size,  # Without one, a row group's whole column is read at once.
            pre_buffer=False,
            # Both must be positive. Only the footer has lists.
            thrift_string_size_limit=min(self._size + 1, _MOST_STRING_BYTES),
            thrift_container_size_limit=min(footer_size + 1, _MOST_LIST_ITEMS),
            **_VERIFY,
        )
        self.schema = self._reader.schema_arrow
        self.rows: int = self._reader.metadata.num_rows
        self._paths = paths = self._reader.reader.column_paths
        file.seek(self._size - 8 - footer_size)
        self._groups = row_groups(file.read(footer_size), len(paths))
        self._leaves: dict[str, list[int]] = defaultdict(list)  # What each dotted name selects.
        for index, path in enumerate(paths):
            for name in accumulate(path, "{}.{}".format):
                self._leaves[name].append(index)
        self._checked: set[tuple[int, int]] = set()  # Row group and leaf: some are read twice.

    def batches(self, column: str, rows: int, values: int | None = None) -> Iterator[Any]:
        """At most that many rows at a time, or fewer to average that many values.

        Reads one column: pyarrow 10 crashes if damage leaves two of unequal length.
        """
        for number, group in enumerate(self._groups):
            held = 1
            for index in self._leaves[column]:
                chunk = self._checked_chunk(number, index)
                held += max(chunk.values, chunk.uncompressed_size // 8, 0)
            size = rows if values is None else max(1, min(rows, values * group.rows // held))
            yield from self._reader.iter_batches(size, [number], [column], use_threads=False)

    def row_groups(self, stop: int) -> Iterator[Any]:
        """The rows before `stop`, as a table of every column for each row group."""
        for number, group in enumerate(self._groups):
            if (rows := min(group.rows, stop)) <= 0:
                continue
            stop -= rows
            named = {name: iter(self._columns(number, name, rows)) for name in self.schema.names}
            columns = [next(named[name]) for name in self.schema.names]
            yield pa.Table.from_arrays(columns, schema=self.schema)

    def _columns(self, group: int, name: str, rows: int) -> list[Any]:
        """The first rows of each column of this name, in one row group."""
        leaves = [index for index in self._leaves[name] if self._paths[index][0] == name]
        for index in leaves:
            self._checked_chunk(group, index)
        batches, held = [], 0
        for batch in self._reader.reader.iter_batches(rows, [group], leaves, use_threads=False):
            batches.append(batch)
            if (held := held + batch.num_rows) >= rows:
                return list(pa.Table.from_batches(batches).slice(0, rows).columns)
        raise pa.ArrowInvalid(f"the column {name} has fewer rows than the footer promises")

    def _checked_chunk(self, group: int, leaf: int) -> Any:
        chunk = self._groups[group].columns[leaf].chunk
        if (group, leaf) not in self._checked:
            check_pages(self._file, self._size, chunk, self._reader.schema.column(leaf).length)
            self._checked.add((group, leaf))
        return chunk

    @property
    def compression(self) -> str:
        """That of the first column."""
        codecs = (column.chunk.codec for group in self._groups for column in group.columns)
        return _CODECS.get(next(codecs, 0), "snappy")

    @property
    def has_int96(self) -> bool:
        """Whether it stores timestamps as Spark and Hive do."""
        leaves = map(self._reader.schema.column, range(len(self._paths)))
        return any(leaf.physical_type == "INT96" for leaf in leaves)


def is_list(kind: Any) -> bool:
    types = pa.types
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_())
