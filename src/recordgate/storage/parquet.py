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
        paths = self._reader.reader.column_paths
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
                chunk = group.columns[index].chunk
                if (number, index) not in self._checked:
                    width = self._reader.schema.column(index).length
                    check_pages(self._file, self._size, chunk, width)
                    self._checked.add((number, index))
                held += max(chunk.values, chunk.uncompressed_size // 8, 0)
            size = rows if values is None else max(1, min(rows, values * group.rows // held))
            yield from self._reader.iter_batches(size, [number], [column], use_threads=False)


def is_list(kind: Any) -> bool:
    types = pa.types
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_())
