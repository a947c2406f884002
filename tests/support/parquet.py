"""Parquet files in which one length field declares far more than is there."""

import io
import re

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.records import varint

HUGE = (1 << 30) - 1
# In Thrift's compact form, 0x15 opens the next field if that is a 32-bit integer.
_DATA_PAGE, _DICTIONARY_PAGE = b"\x15[\x00\x06]\x15", b"\x15\x04\x15"
_NUMBER = b"[\x80-\xff]*[\x00-\x7f]"


def table_bytes(values, **options):
    file = io.BytesIO()
    pq.write_table(pa.table({"features": values}), file, **options)
    return file.getvalue()


def _footer(data):
    return len(data) - 8 - int.from_bytes(data[-8:-4], "little")


def _past_number(data, at):
    return next(n for n in range(at, len(data)) if data[n] < 0x80) + 1


def _replace(data, at, new):
    """Replaces the number at `at`, and keeps the footer's own length true."""
    body = data[:at] + new + data[_past_number(data, at) : -8]
    size = (len(body) - _footer(data)).to_bytes(4, "little") if at > _footer(data) else data[-8:-4]
    return body + size + b"PAR1"


def _last_page(data, opening):
    """Where the page's first size is. A header opens with its type, two sizes and a struct."""
    *_, last = re.finditer(
        opening + rb"(?=%b\x15%b[\x2c\x4c\x5c])" % (_NUMBER, _NUMBER), data[: _footer(data)]
    )
    return last.end()


def uncompressed_size(data):
    return _replace(data, _last_page(data, _DATA_PAGE), varint(2 * HUGE))


def stored_size(data):
    return _replace(data, _past_number(data, _last_page(data, _DATA_PAGE)) + 1, varint(2 * HUGE))


def overlong_size(data):
    """Eight bytes for a 32-bit number. pyarrow keeps the low bits, and Thrift's Python refuses."""
    at = _past_number(data, _last_page(data, _DATA_PAGE)) + 1
    return _replace(data, at, varint(1 << 50 | 2 * HUGE))


def dictionary_values(data):
    at = data.index(b"\x4c\x15", _last_page(data, _DICTIONARY_PAGE)) + 2
    return _replace(data, at, varint(2 * HUGE))


def footer_list(data):
    """The list of the schema's nodes, after the version."""
    return _replace(data, _footer(data) + 3, b"\xfc" + varint(999_999))


def footer_string(data):
    return _replace(data, data.index(b"\x08features", _footer(data)), varint(99_999_999))


PAGE_FIELDS = uncompressed_size, stored_size, dictionary_values
FIELDS = (*PAGE_FIELDS, overlong_size, footer_list, footer_string)
