"""Reads an original graph's numpy, Parquet and CSV arrays, a slab at a time."""

import codecs
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from recordgate.codecs.npy import read_header
from recordgate.graphs.binary import Values
from recordgate.graphs.files import MAX_DIMENSIONS, MAX_ROW_BYTES, Damaged, File, slab_rows
from recordgate.report.words import quote, shorten

MAX_LINE_BYTES = 1 << 20
_CSV_BYTES = 1 << 21
_BLANK_LINE = re.compile(rb"\n[ \t]+(?=[\r\n]|\Z)")
_SHAPE = re.compile(rb"[(\[] *\d{1,18}(?: *, *\d{1,18}){0,%d} *,? *[)\]]" % (MAX_DIMENSIONS - 1))


class Slab(NamedTuple):
    values: Values  # Rows by columns.
    row_shape: tuple[int, ...] | None  # If the file states one.


def read_chunk(file: File, format: str, delimiters: str) -> Iterator[Slab]:
    if format == "csv":
        return _read_csv(file, delimiters)
    return _read_numpy(file) if format == "numpy" else _read_parquet(file)


@contextmanager
def _parsing(file: File, what: str) -> Iterator[None]:
    """numpy and Arrow raise many kinds of exception on bad bytes, OSError among them."""
    try:
        yield
    except Damaged:
        raise
    except Exception as error:
        cause = shorten(str(error).partition("\n")[0], 160)
        cause = re.sub(r" at 0x[0-9a-f]+", "", cause)  # An address would differ between runs.
        raise Damaged("corrupt-data", file, f"not readable as {what}: {cause}") from error


def _read_numpy(file: File) -> Iterator[Slab]:
    with file.open() as stream, _parsing(file, ".npy"):
        shape, fortran, dtype = read_header(stream)
        offset = stream.tell()
    if dtype.kind not in "biuf":
        held = "pickled objects, which are not loaded" if dtype.hasobject else quote(str(dtype))
        raise Damaged("unsupported-format", file, f"the array holds {held}, not numbers")
    if (
        not 1 <= len(shape) <= MAX_DIMENSIONS
        or not all(type(n) is int and 0 <= n < 1 << 62 for n in shape)
        or math.prod(max(n, 1) for n in shape[1:]) * dtype.itemsize > MAX_ROW_BYTES
    ):
        raise Damaged("corrupt-data", file, f"the array's shape is {quote(str(shape))}")
    width = math.prod(shape[1:])
    needed, present = shape[0] * width * dtype.itemsize, file.size() - offset
    if needed != present:
        code = "truncated-file" if needed > present else "corrupt-data"
        raise Damaged(code, file, f"the array has {needed:,} bytes, and the file {present:,}")
    if not needed:
        yield Slab(np.empty((shape[0], width), bool), shape[1:])
        return
    step = slab_rows(width * dtype.itemsize)
    for start in range(0, shape[0], step):
        with file.open() as stream:  # A new map for each slab, as mapped pages stay resident.
            mapped: Any = np.memmap(stream, dtype, "r", offset, shape, "F" if fortran else "C")
            values = np.array(mapped[start : start + step], dtype.newbyteorder("="), order="C")
            del mapped
        yield Slab(values.reshape(-1, width), shape[1:])


def _read_parquet(file: File) -> Iterator[Slab]:
    from recordgate.formats.parquet.reading import ParquetReader  # Imports pyarrow.

    with file.open() as stream, _parsing(file, "Parquet"):
        begins = stream.read(4)
        stream.seek(max(file.size() - 4, 0))
        if begins == b"PAR1" and stream.read(4) != begins:
            raise Damaged("truncated-file", file, "the file ends before its Parquet footer")
        table = ParquetReader(stream, 1 << 16)
        schema, rows = table.schema, table.rows
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        shape = _stated_shape(file, (schema.metadata or {}).get(b"shape"))
        if len(set(schema.names)) < len(schema.names):
            raise Damaged("bad-metadata", file, "two columns have one name")
        if shape and shape[0] != rows:
            raise Damaged(
                "bad-metadata", file, f"the shape is {shape}, but there are {rows:,} rows"
            )

        def matrices(size: int) -> Iterator[Values]:
            names = (name for name in schema.names if name not in index)
            columns = [table.batches(name, size) for name in names]
            for batches in zip(*columns, strict=True):
                yield _matrix(file, [batch.column(0) for batch in batches])

        # A list column's width shows only in its values.
        width = next((first.shape[1] for first in matrices(1)), 0)
        if rows and shape and math.prod(shape[1:]) != width:
            raise Damaged("bad-metadata", file, f"the shape is {shape}, but a row has {width:,}")
        for values in matrices(slab_rows(8 * width)):
            yield Slab(values, shape[1:] if shape else None)


def _stated_shape(file: File, text: bytes | None) -> tuple[int, ...] | None:
    if not text:
        return None
    if not _SHAPE.fullmatch(text.strip()):
        raise Damaged("bad-metadata", file, f"the shape {quote(text)} is not a tuple of numbers")
    return tuple(map(int, re.findall(rb"\d+", text)))


def _read_csv(file: File, delimiters: str) -> Iterator[Slab]:
    import pyarrow
    from pyarrow import csv

    to_first = bytes.maketrans(delimiters.encode(), delimiters[0].encode() * len(delimiters))
    with file.open() as stream:
        while text := stream.read(_CSV_BYTES) + stream.readline(MAX_LINE_BYTES):
            if len(text) == _CSV_BYTES + MAX_LINE_BYTES and not text.endswith(b"\n"):
                raise Damaged("corrupt-data", file, f"a line is past {MAX_LINE_BYTES:,} bytes")
            text = _BLANK_LINE.sub(b"", b"\n" + text.removeprefix(codecs.BOM_UTF8)).lstrip(b"\r\n")
            if not text:
                continue
            with _parsing(file, "CSV"):
                table = csv.read_csv(
                    pyarrow.BufferReader(text.translate(to_first).rstrip(b"\r\n") + b"\n"),
                    csv.ReadOptions(
                        autogenerate_column_names=True, use_threads=False, block_size=len(text) + 2
                    ),
                    csv.ParseOptions(delimiter=delimiters[0]),
                    csv.ConvertOptions(null_values=[""]),
                )
                slabs = [Slab(_matrix(file, b.columns), None) for b in table.to_batches()]
            yield from slabs


def _matrix(file: File, columns: list[Any]) -> Values:
    parts = [_numbers(file, column) for column in columns]
    matrix = np.hstack(parts)
    integers = (part for part in parts if part.dtype.kind in "iu" and part.size)
    if matrix.dtype.kind == "f" and any(max(-int(p.min()), int(p.max())) >> 53 for p in integers):
        return np.hstack([part.astype(np.longdouble) for part in parts])  # float64 rounds those.
    return matrix


def _numbers(file: File, column: Any) -> Values:
    """An Arrow column, of numbers or of lists of them, as a matrix. A null is a NaN."""
    from pyarrow import compute, types

    from recordgate.formats.parquet.reading import is_list, is_number

    rows = len(column)
    while is_list(column.type):
        if column.null_count or len(compute.list_value_length(column).unique()) > 1:
            raise Damaged("wrong-shape", file, "the lists in a column differ in length")
        column = column.flatten()
    if types.is_null(column.type) or (types.is_boolean(column.type) and column.null_count):
        column = column.cast("float64")
    if not is_number(column.type):
        raise Damaged("corrupt-data", file, _not_numbers(column))
    values: Values = column.to_numpy(zero_copy_only=False)
    return values.reshape(rows, len(values) // max(rows, 1))


def _not_numbers(column: Any) -> str:
    for value in column.drop_null().to_pylist():
        try:
            float(value)
        except (TypeError, ValueError):
            shown = quote(value if isinstance(value, bytes) else str(value))
            return f"{shown} is not a number; is there a header, or another delimiter?"
    return f"a column holds {column.type}, not numbers"
