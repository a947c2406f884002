"""Reads and checks the sizes in a Parquet file's footer and page headers.

pyarrow allocates what a page header declares on trust, and aborts the process when it is asked to
describe a damaged column. So these few fields of parquet.thrift are read with Thrift itself.
"""

from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NamedTuple

import pyarrow as pa
from isal import isal_zlib
from thrift.protocol.TBase import TBase
from thrift.protocol.TCompactProtocol import TCompactProtocolAccelerated
from thrift.Thrift import TException, TType
from thrift.transport.TTransport import TBufferedTransport, TFileObjectTransport, TMemoryBuffer

# A size that is wrong by less is harmless to allocate, and is left for pyarrow to judge.
_SLACK = 1 << 20
_UNREADABLE = (
    TException,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    OverflowError,
    RecursionError,
)


class _Protocol(TCompactProtocolAccelerated):
    def readString(self) -> Any:  # Only skipped fields are strings, and they need not be text.
        return self.readBinary()


def _struct(**fields: tuple[int, Any]) -> Any:
    """A Thrift struct. A field is its number, and an integer type, a struct or a list."""
    spec: list[Any] = [None] * (1 + max(number for number, _ in fields.values()))
    defaults: dict[str, Any] = {}
    for name, (number, kind) in fields.items():
        if isinstance(kind, list):
            item: Any = TType.STRING, "BINARY", False
            if kind[0] != TType.STRING:
                item = TType.STRUCT, [kind[0], kind[0].thrift_spec], False
            spec[number], defaults[name] = (number, TType.LIST, name, item, None), ()
        elif isinstance(kind, type):
            nested = [kind, kind.thrift_spec]  # type: ignore[attr-defined]
            spec[number], defaults[name] = (number, TType.STRUCT, name, nested, None), kind()
        else:
            spec[number], defaults[name] = (number, kind, name, None, None), 0
    return type("Struct", (SimpleNamespace, TBase), {"thrift_spec": tuple(spec), **defaults})


_Chunk = _struct(
    path=(3, [TType.STRING]),
    codec=(4, TType.I32),
    values=(5, TType.I64),
    uncompressed_size=(6, TType.I64),
    stored_size=(7, TType.I64),
    data_offset=(9, TType.I64),
    dictionary_offset=(11, TType.I64),
)
_RowGroup = _struct(columns=(1, [_struct(chunk=(3, _Chunk))]), rows=(3, TType.I64))
_Footer = _struct(groups=(4, [_RowGroup]))
_Count = _struct(values=(1, TType.I32))
_PageHeader = _struct(
    kind=(1, TType.I32),
    uncompressed_size=(2, TType.I32),
    stored_size=(3, TType.I32),
    checksum=(4, TType.I32),
    data=(5, _Count),
    dictionary=(7, _Count),
    data_v2=(8, _Count),
)
_DATA, _DATA_V2 = 0, 3  # Kinds of page.


def row_groups(footer: bytes, columns: int) -> list[Any]:
    """Each has `rows`, and for each of the schema's leaves one of `columns`, with its `chunk`."""
    parsed = _Footer()
    try:
        parsed.read(_Protocol(TMemoryBuffer(footer)))
    except _UNREADABLE as error:
        raise pa.ArrowInvalid("the footer's list of row groups is unreadable") from error
    if any(len(group.columns) != columns for group in parsed.groups):
        raise pa.ArrowInvalid("a row group does not have the schema's columns")
    return list(parsed.groups)


class Pages(NamedTuple):
    """What the page headers of one column of a row group show."""

    checksums: frozenset[bool]  # Whether a page has one.
    decoded_size: int  # About how large its values are, once taken from their dictionary.


def start_of(chunk: Any) -> int:
    is_first = 0 < chunk.dictionary_offset < chunk.data_offset
    return int(chunk.dictionary_offset if is_first else chunk.data_offset)


def check_pages(
    file: Any, file_size: int, chunk: Any, value_width: int, *, verifies: bool
) -> Pages:
    """Raises ArrowInvalid if a page's header is unreadable, or declares more than can be there.

    With `verifies`, also if a page has a checksum and fails it.
    """
    start, checksums = start_of(chunk), set()
    decoded_size = max(chunk.uncompressed_size, 8 * chunk.values)
    end = min(start + chunk.stored_size, file_size)

    def require(what: str, declared: int, most: int) -> None:
        if abs(declared) > most + _SLACK:
            raise pa.ArrowInvalid(
                f"the page at byte {start:,} declares {declared:,} {what}, with room for {most:,}"
            )

    require("bytes a value", value_width, chunk.uncompressed_size)
    left = chunk.values
    while left > 0 and 0 <= start < end:
        page, body = _page_header(file, start, end)
        require("bytes", page.stored_size, end - start)
        require("uncompressed bytes", page.uncompressed_size, chunk.uncompressed_size)
        require("dictionary values", page.dictionary.values, page.uncompressed_size)
        left -= {_DATA: page.data.values, _DATA_V2: page.data_v2.values}.get(page.kind, 0)
        if page.dictionary.values > 0:
            usual = page.uncompressed_size // page.dictionary.values
            decoded_size = max(decoded_size, usual * chunk.values)
        checksums.add("checksum" in vars(page))
        if verifies and "checksum" in vars(page):
            file.seek(body)
            if isal_zlib.crc32(file.read(page.stored_size)) != page.checksum & 0xFFFFFFFF:
                raise pa.ArrowInvalid(f"the page at byte {start:,} fails its checksum")
        start = body + page.stored_size
    return Pages(frozenset(checksums), decoded_size)


def _page_header(file: Any, start: int, end: int) -> tuple[Any, int]:
    """The header at `start`, and where it ends."""
    file.seek(start)
    page = _PageHeader()
    transport = TBufferedTransport(TFileObjectTransport(file))  # The C decoder needs a buffer.
    with suppress(*_UNREADABLE):
        page.read(_Protocol(transport, string_length_limit=end - start))
        if "stored_size" in vars(page) and page.stored_size >= 0:
            return page, file.tell() - len(transport.cstringio_buf.read())
    # Not left for pyarrow to refuse: it reads some malformed numbers, and allocates by them.
    raise pa.ArrowInvalid(f"the header of the page at byte {start:,} is unreadable")
