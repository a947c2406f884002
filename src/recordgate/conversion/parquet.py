"""A Parquet file as a table, read a few pages at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from recordgate.conversion import arrow, spark
from recordgate.conversion.blocks import Block, Cells, side_by_side
from recordgate.conversion.values import Damaged, Survey, require_row_fits
from recordgate.errors import RecordgateError
from recordgate.formats.parquet.reading import ParquetReader
from recordgate.report.words import quote, shorten

_VALUES_A_BATCH = 1 << 18
_MOST_ROWS_A_BATCH = 1 << 13
_BUFFER = 1 << 20


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        # pyarrow reports bad bytes as an OSError too, but with no number.
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        cause = shorten(" ".join(str(error).split()), 200)
        raise Damaged("corrupt-data", f"the Parquet file is damaged or cut: {cause}") from error


class Parquet:
    def __init__(self, file: IO[bytes], size: int, max_row_bytes: int) -> None:
        with _decoding():
            self._file = ParquetReader(file, _BUFFER)
            self._schema = self._file.schema
            self.columns = set(self._schema.names)
        self._max_row_bytes = max_row_bytes

    def count_rows(self, names: Sequence[str]) -> int:
        return self._file.rows

    def survey(self, names: Sequence[str], survey: Survey) -> None:
        with _decoding():
            for name in names:
                if spark.is_ml(self._type(name)):
                    survey.fixed.add(name)
                    if name not in survey.sparse and self._has_sparse_row(name):
                        survey.sparse.add(name)

    def _type(self, name: str) -> Any:
        if self._schema.names.count(name) > 1:
            raise RecordgateError(f"more than one column is named {quote(name)}")
        kind = self._schema.field(name).type
        if not (spark.is_ml(kind) or arrow.is_plain(kind)):
            raise RecordgateError(
                f"the column {quote(name)} holds {shorten(str(kind), 200)}; only integers, floats, "
                "strings, lists of them and Spark ML vectors and matrices convert"
            )
        return kind

    def _has_sparse_row(self, name: str) -> bool:
        batches = self._file.batches(f"{name}.type", _VALUES_A_BATCH)
        return any(
            pc.any(pc.equal(batch.column(name).flatten()[0], spark.SPARSE)).as_py()
            for batch in batches
        )

    def blocks(self, names: Sequence[str], file: str) -> Iterator[Block]:
        return side_by_side(names, list(map(self._column, names)), file)

    def _column(self, name: str) -> Iterator[Cells]:
        left = self._file.rows
        with _decoding():
            read = spark.ml_cells if spark.is_ml(self._type(name)) else arrow.plain_cells
            for batch in self._file.batches(name, _MOST_ROWS_A_BATCH, _VALUES_A_BATCH):
                batch.validate(full=True)
                left -= batch.num_rows
                if left >= 0 and batch.num_rows:
                    cells = read(batch.column(name))
                    for tensors in cells.tensors:
                        require_row_fits(name, int(tensors.sizes.max()), self._max_row_bytes)
                    yield cells
        if left:
            found = f"{self._file.rows - left:,} rows, and the file declares {self._file.rows:,}"
            raise Damaged("corrupt-data", f"the column {quote(name)} has {found}")
