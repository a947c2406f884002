"""The rows of a text file, plain or gzip."""

import codecs
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from recordgate import _native
from recordgate.errors import RecordgateError
from recordgate.records import stream
from recordgate.records.rtp.settings import KEYED_LINE, Settings
from recordgate.records.rtp.values import Fault
from recordgate.report.words import plural, quote

_SURVEYED = 11  # EasyRec counts the columns of this many lines.
_RESAVE = "Save the file as UTF-8, with LF or CRLF line ends."
_RECORDS = "With --fg-config every file is read as rows. To diff with records, convert the rows."
_ONE_COLUMN = (
    "Check --rtp-separator. For serving requests, give --selected-cols 0, "
    "or --candidate-selected-cols 0 in a diff."
)


class Row(NamedTuple):
    number: int  # Of the line, or of the table's row, from 0.
    offset: int
    content: list[bytes] | Fault  # The labels and then the features column, or why there are none.


_Line = tuple[int, int, bytes | Fault]


def too_long(size: int, limit: int) -> Fault:
    detail = f"the row has {size:,} bytes, past the limit of {limit:,} (see --max-record-bytes)"
    return Fault("corrupt-data", None, detail, "Look for lost line ends, or raise the limit.")


def lines(source: stream.Source, head: bytes, limit: int, settings: Settings) -> Iterator[_Line]:
    """The lines that are not blank, with their numbers and offsets."""
    compression = "gzip" if stream.compression_of(head, source.path) == "gzip" else "none"
    separators = settings.column_separator + settings.field_separator + settings.value_separator
    blank = b" \t\r".translate(None, separators)
    for number, offset, line in _split(stream.chunks(source, head, compression), limit):
        if isinstance(line, Fault):
            yield number, offset, line
            continue
        if number == 0:
            if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                yield 0, 0, Fault("malformed-row", None, "the file is UTF-16", _RESAVE)
                return
            if _native.sniff(head if compression == "none" else line) is not None:
                yield (
                    0,
                    0,
                    Fault("malformed-row", None, "the file holds records, not rows", _RECORDS),
                )
                return
            line = line.removeprefix(codecs.BOM_UTF8)
        line = line.rstrip(b"\r")
        if b"\r" in line and line.strip(blank):
            detail = "the line holds a carriage return, so it may be several rows"
            yield number, offset, Fault("malformed-row", None, detail, _RESAVE)
        elif line.lstrip(blank):
            yield number, offset, line


def _split(chunks: Iterable[bytes], limit: int) -> Iterator[_Line]:
    number = offset = size = 0  # `size` is of the open line, whose start is in `pieces`.
    pieces: list[bytes] = []
    try:
        for chunk in chunks:
            if isinstance(chunk, stream.EmptyMember):
                raise stream.Broken("corrupt-data", chunk.detail)
            *ended, rest = chunk.split(b"\n")
            for line in ended:
                size += len(line)
                if pieces:
                    line = b"".join([*pieces, line])
                    pieces = []
                yield number, offset, line if size <= limit else too_long(size, limit)
                number, offset, size = number + 1, offset + size + 1, 0
            size += len(rest)
            if size <= limit:
                pieces.append(rest)
            else:
                pieces = []
    except stream.Broken as error:  # The break takes the place of the line that it cuts.
        yield number, offset, Fault(error.code, None, str(error), "Copy or write the file again.")
        return
    if size:
        yield number, offset, b"".join(pieces) if size <= limit else too_long(size, limit)


def _least_columns(settings: Settings) -> int:
    return max(len(settings.columns), max(map(int, settings.columns)) + 1)


def _has_columns(settings: Settings) -> bool:
    if settings.layout == KEYED_LINE or settings.is_bare_request:
        return False
    if isinstance(settings.columns[0], str):
        raise RecordgateError(
            f"a text file's columns have no names; give {settings.flag} as indexes from 0, "
            "such as 0,3"
        )
    return True


def usual_columns(first: Iterable[_Line], settings: Settings) -> int | None:
    """The commonest number of columns in the first lines, of those that have enough."""
    if not _has_columns(settings):
        return None
    counts = Counter(
        line.count(settings.column_separator) + 1
        for _, _, line in islice(first, _SURVEYED)
        if isinstance(line, bytes)
    )
    enough = [count for count in counts if count >= _least_columns(settings)]
    return min(enough, key=lambda count: (-counts[count], count), default=None)


def rows(found: Iterator[_Line], settings: Settings, width: int | None) -> Iterator[Row]:
    """`width` is the dataset's number of columns, if it is known."""
    if not _has_columns(settings):
        for number, offset, line in found:
            yield Row(number, offset, line if isinstance(line, Fault) else [line])
        return
    if width is None:
        first = list(islice(found, _SURVEYED))
        width, found = usual_columns(first, settings), chain(first, found)
    separator, least = settings.column_separator, _least_columns(settings)
    selected = list(map(int, settings.columns))
    for number, offset, line in found:
        if isinstance(line, Fault):
            yield Row(number, offset, line)
            continue
        count = line.count(separator) + 1
        if width is None and count >= least:
            width = count
        if count == width:
            cells = line.split(separator)
            yield Row(number, offset, [cells[column] for column in selected])
            continue
        if width:
            detail = f"expected {plural(width, 'column')}, as in the first rows, found {count:,}"
        else:
            detail = f"{settings.flag} needs {plural(least, 'column')}, found {count:,}"
        if count == 1:
            detail += f": there is no {quote(separator)} in {quote(line, 30)}"
        hint = _ONE_COLUMN if count == 1 and not width else None
        yield Row(number, offset, Fault("wrong-column-count", None, detail, hint))
