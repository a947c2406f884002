"""The Parquet reader that graphs, conversion and RTP rows share."""

import io
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from recordgate.formats.parquet.reading import ParquetReader
from recordgate.graphs.chunks import read_chunk
from recordgate.graphs.files import Damaged, File
from tests.support import parquet
from tests.support.parquet import table_bytes
from tests.support.records import save

DECLARED = f"declares {parquet.HUGE:,} "


def batches(data, rows=100, **options):
    return ParquetReader(io.BytesIO(data), 1 << 16).batches("features", rows, **options)


@pytest.mark.parametrize("damage", parquet.PAGE_FIELDS)
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_every_row_group_is_checked_and_those_before_the_damage_are_read(damage, version):
    # Each version's header has statistics, which here are not UTF-8.
    data = table_bytes([b"\xff"] * 6, row_group_size=2, data_page_version=version)
    found = batches(damage(data))
    assert [next(found).num_rows, next(found).num_rows] == [2, 2]
    with pytest.raises(pa.ArrowInvalid, match=DECLARED):
        next(found)


def test_the_last_of_many_pages_is_checked():
    options = {"data_page_size": 64, "write_batch_size": 8, "use_dictionary": False}
    data = table_bytes([[1.0, 1.0]] * 100, compression="none", **options)
    with pytest.raises(pa.ArrowInvalid, match=r"the page at byte \d,\d{3} " + DECLARED):
        list(batches(parquet.stored_size(data)))


@pytest.mark.parametrize("damage", [parquet.overlong_size, lambda d: d[:4] + bytes(9) + d[13:]])
def test_a_header_that_cannot_be_read_is_damage(damage):
    with pytest.raises(pa.ArrowInvalid, match="page at byte 4 "):
        list(batches(damage(table_bytes([1, 2], use_dictionary=False))))


@pytest.mark.parametrize("damage", [parquet.footer_list, parquet.footer_string])
def test_a_footer_cannot_declare_more_than_the_file_holds(damage):
    with pytest.raises(OSError, match="Exceeded size limit"):
        batches(damage(table_bytes([1])))


def test_the_width_of_a_value_is_checked():
    data = table_bytes(pa.array([None], pa.binary(1 << 21)), use_dictionary=False)
    with pytest.raises(pa.ArrowInvalid, match="declares 2,097,152 bytes a value"):
        list(batches(data))


def test_a_graphs_chunk_is_checked(tmp_path):
    path = save(tmp_path / "chunk", parquet.stored_size(table_bytes([1, 2])))
    with pytest.raises(Damaged, match=DECLARED):
        list(read_chunk(File(str(path), "chunk"), "parquet", ","))


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", "brotli", "lz4"])
@pytest.mark.parametrize("dictionary", [False, True])
def test_large_pages_that_compress_well_are_read(compression, dictionary):
    values = [bytes(8 << 20), b"a"]
    data = table_bytes(values, compression=compression, use_dictionary=dictionary)
    assert pa.Table.from_batches(batches(data))["features"].to_pylist() == values


def test_wide_rows_come_in_smaller_batches():
    data = table_bytes(list(np.zeros((10, 1000))))
    assert [batch.num_rows for batch in batches(data, values=4500)] == [4, 4, 2]


FLIPS = """
import io, sys
import pyarrow as pa
from recordgate.formats.parquet.reading import ParquetReader

data, refused = sys.stdin.buffer.read(), 0
for at in range(len(data)):
    for mask in (1, 2, 16, 128):
        file = io.BytesIO(data[:at] + bytes([data[at] ^ mask]) + data[at + 1 :])
        try:
            list(ParquetReader(file, 1 << 16).batches("features", 100))
        except (pa.ArrowException, OSError, UnicodeDecodeError):
            refused += 1
print(refused)
"""


def test_no_flipped_bit_ends_the_process():
    data = table_bytes([[1.0], None, [2.0, 3.0]])
    result = subprocess.run([sys.executable, "-c", FLIPS], input=data, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > len(data)
