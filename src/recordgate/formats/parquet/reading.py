"""Reads Parquet files a few pages at a time."""

import inspect
import io
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from recordgate.formats.parquet.sizes import Pages, check_pages, row_groups, start_of

# Older versions of pyarrow cannot verify the checksums that a writer may have added. Then we do.
_VERIFY = dict.fromkeys(
    {"page_checksum_verification"} & inspect.signature(pq.ParquetFile).parameters.keys(), True
)
# These versions' buffer fails on sound files, when a page's header lies near the end of the buffer.
_HAS_FAULTY_BUFFER = pa.__version__.split(".")[0] in ("17", "18")
ERRORS = (pa.ArrowException, OSError, UnicodeDecodeError)  # What damage raises.
_TOO_NEW = re.compile(
    "[Nn]ot (yet )?(implemented|supported|recognized)|only supports|Unrecognized type"
    "|Expected all lists to be of size"  # A null in place of a list of a fixed size.
)
_MOST_ROWS = 1 << 15
_MOST_SEARCHED = 1 << 24
_MOST_STRING_BYTES, _MOST_LIST_ITEMS = 100_000_000, 1_000_000  # pyarrow's defaults.
# pyarrow's names for the codecs of parquet.thrift.
_CODECS = {0: "none", 1: "snappy", 2: "gzip", 4: "brotli", 5: "lz4", 6: "zstd", 7: "lz4"}


class ParquetReader:
    """Damage raises pyarrow's own errors, and page headers are checked before it reads them."""

    def __init__(self, file: Any, buffer_size: int, int96_unit: str | None = None) -> None:
        self._file = file
        file.seek(0, io.SEEK_END)
        self._size: int = file.tell()
        file.seek(max(self._size - 8, 0))
        footer_size = min(int.from_bytes(file.read(4), "little"), self._size)
        self._reader = pq.ParquetFile(
            file,
            # Without one, a row group's whole column is read at once.
            buffer_size=0 if _HAS_FAULTY_BUFFER else buffer_size,
            pre_buffer=False,
            coerce_int96_timestamp_unit=int96_unit,
            # Both must be positive. Only the footer has lists.
            thrift_string_size_limit=min(self._size + 1, _MOST_STRING_BYTES),
            thrift_container_size_limit=min(footer_size + 1, _MOST_LIST_ITEMS),
            **_VERIFY,
        )
        self.schema = self._reader.schema_arrow
        self.rows: int = self._reader.metadata.num_rows
        self._paths = paths = self._reader.reader.column_paths
        self._footer_start = self._size - 8 - footer_size
        file.seek(self._footer_start)
        self._groups = row_groups(file.read(footer_size), len(paths))
        self._leaves: dict[str, list[int]] = defaultdict(list)  # What each dotted name selects.
        for index, path in enumerate(paths):
            for name in accumulate(path, "{}.{}".format):
                self._leaves[name].append(index)
        self._checked: dict[tuple[int, int], Pages] = {}  # By row group and leaf.
        self._checksums: set[bool] = set()
        self.group_rows: list[int] = [group.rows for group in self._groups]
        if min(self.group_rows, default=0) < 0:
            raise pa.ArrowInvalid("a row group has fewer than no rows")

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

    def read_group(
        self, group: int, names: Sequence[str], batch_bytes: int
    ) -> Iterator[tuple[int, list[Any]]]:
        """Batches of about that size, each as its number of rows and an array for each name."""
        rows, owned = self.group_rows[group], list(map(self._own, names))
        leaves = [leaf for own in owned for leaf in own]
        self._file.expect(*self._extent(group))
        self._checked.clear()
        for leaf in leaves:
            if list(self._checked_chunk(group, leaf).path) != [*map(str.encode, self._paths[leaf])]:
                raise pa.ArrowInvalid("the schema and the row group name a column differently")
        size = sum(self._checked[group, leaf].decoded_size for leaf in leaves)
        step = max(1, min(_MOST_ROWS, batch_bytes * rows // max(size, 1)))
        columns = [
            self._reader.reader.iter_batches(step, [group], own, use_threads=False) for own in owned
        ]
        for start in range(0, rows, step):
            batches = [next(column, None) for column in columns]
            due = min(step, rows - start)
            if any(batch is None or batch.num_rows != due for batch in batches):
                raise pa.ArrowInvalid("a column does not have as many rows as the footer promises")
            yield due, [batch.column(0) for batch in batches]  # type: ignore[union-attr]

    def _own(self, name: str) -> list[int]:
        """The leaves of the columns of this name."""
        return [index for index in self._leaves[name] if self._paths[index][0] == name]

    def _extent(self, group: int) -> tuple[int, int]:
        chunks = [column.chunk for column in self._groups[group].columns]
        ends = (start_of(chunk) + chunk.stored_size for chunk in chunks)
        return min(map(start_of, chunks), default=0), max(ends, default=0)

    def stored_size(self, group: int) -> int:
        start, stop = self._extent(group)
        return stop - start

    def find_joint(self) -> int | None:
        """Where a second file starts, if two were joined.

        Its footer's offsets count from there, so about that many bytes belong to no column.
        """
        end = max((self._extent(group)[1] for group in range(len(self._groups))), default=4)
        spare = min(self._footer_start - end, self._footer_start)
        start = max(0, spare - _MOST_SEARCHED)
        self._file.seek(start)
        window = self._file.read(max(0, spare - start) + 8)
        for found in re.finditer(rb"(?s)(....)PAR1(?=PAR1)", window):
            if 0 < int.from_bytes(found[1], "little") < start + found.start():  # A footer's size.
                return start + found.end()
        return None

    def leading_rows(self, group: int, rows: int, names: Collection[str] = ()) -> Any:
        """The first rows of a row group, as a table of these columns, or else of every one."""
        fields = [field for field in self.schema if not names or field.name in names]
        schema = pa.schema(fields, self.schema.metadata)
        named = {name: iter(self._columns(group, name, rows)) for name in schema.names}
        return pa.Table.from_arrays([next(named[name]) for name in schema.names], schema=schema)

    def _columns(self, group: int, name: str, rows: int) -> list[Any]:
        """The first rows of each column of this name, in one row group."""
        leaves = self._own(name)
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
            width = self._reader.schema.column(leaf).length
            pages = check_pages(self._file, self._size, chunk, width, verifies=not _VERIFY)
            self._checked[group, leaf] = pages
            self._checksums |= pages.checksums
        return chunk

    @property
    def lacks_checksums(self) -> bool:
        """Whether a page that was read has none."""
        return False in self._checksums

    @property
    def has_checksums(self) -> bool:
        return True in self._checksums

    @property
    def verified_itself(self) -> bool:
        """Whether it checked pages that pyarrow could not."""
        return self.has_checksums and not _VERIFY

    @property
    def compression(self) -> str:
        """That of the first column."""
        codecs = (column.chunk.codec for group in self._groups for column in group.columns)
        return _CODECS.get(next(codecs, 0), "snappy")

    @property
    def int96_columns(self) -> set[str]:
        """Those with timestamps as Spark and Hive store them."""
        leaf = self._reader.schema.column
        return {path[0] for n, path in enumerate(self._paths) if leaf(n).physical_type == "INT96"}

    @property
    def logical_types(self) -> list[tuple[str, str]]:
        """Each leaf's column, and what the file says that its values are."""
        leaf = self._reader.schema.column
        return [(path[0], leaf(n).logical_type.type) for n, path in enumerate(self._paths)]


def is_unsupported(error: Exception) -> bool:
    """Whether the file may be sound, and too new for this pyarrow."""
    return isinstance(error, pa.ArrowNotImplementedError) or bool(_TOO_NEW.search(str(error)))


def is_list(kind: Any) -> bool:
    types = pa.types
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_())
