"""The rows of a text file, plain or gzip."""

import codecs
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack

from recordgate import _native
from recordgate.errors import RecordgateError
from recordgate.formats import stream
from recordgate.formats.rows import Row, RowProblem, split_lines
from recordgate.formats.rtp.settings import KEYED_LINE, Settings
from recordgate.formats.selection import Selection
from recordgate.formats.writing import compressing
from recordgate.report.words import plural, quote

_LINES_A_STEP = 4096
_RESAVE = "Save the file as UTF-8, with LF or CRLF line ends."
_RECORDS = "With --fg-config every file is read as rows. To diff with records, convert the rows."
_ONE_COLUMN = (
    "Check --rtp-separator. For serving requests, give --selected-cols 0, "
    "or --candidate-selected-cols 0 in a diff."
)


def _compression(contents: stream.Contents) -> str:
    return "gzip" if contents.compression == "gzip" else "none"  # Text can pass zlib's weak check.


def lines(contents: stream.Contents, limit: int, settings: Settings) -> Iterator[Row]:
    """The lines that are not blank, with their numbers and offsets."""
    compression = _compression(contents)
    chunks = stream.chunks(contents.file, contents.head, compression)
    separators = settings.column_separator + settings.field_separator + settings.value_separator
    blank = b" \t\r".translate(None, separators)
    for number, offset, line in split_lines(chunks, limit):
        if isinstance(line, RowProblem):
            yield number, offset, line
            continue
        if number == 0:
            if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                yield (
                    0,
                    0,
                    RowProblem("malformed-row", None, "the file is UTF-16", _RESAVE, rows=None),
                )
                return
            if _native.sniff(contents.head if compression == "none" else line) is not None:
                detail = "the file holds records, not rows"
                yield 0, 0, RowProblem("malformed-row", None, detail, _RECORDS, rows=None)
                return
            line = line.removeprefix(codecs.BOM_UTF8)
        line = line.rstrip(b"\r")
        if b"\r" in line and line.strip(blank):
            detail = "the line holds a carriage return, so it may be several rows"
            most = line.count(b"\r") + 1
            yield number, offset, RowProblem("malformed-row", None, detail, _RESAVE, rows=most)
        elif line.lstrip(blank):
            yield number, offset, line


def copy(contents: stream.Contents, limit: int, selections: Sequence[Selection]) -> Iterator[int]:
    """Writes the chosen lines as they are. Raises Broken if the stream is corrupt, not just cut."""
    compression, end, written = _compression(contents), b"\n", 0
    broken: list[stream.Broken] = []

    def chunks() -> Iterator[bytes]:
        nonlocal end
        try:
            yield from stream.chunks(contents.file, contents.head, compression)
        except stream.Broken as error:
            broken.append(error)
            raise
        end = b""  # A line that comes after the last chunk has no line end.

    with ExitStack() as stack:
        writers = [
            (indexes, stack.enter_context(compressing(file, compression)))
            for indexes, file in selections
        ]
        for number, _, line in split_lines(chunks(), limit):
            for indexes, write in writers:
                if number in indexes and isinstance(line, bytes):
                    write(line + end)
                    written += 1
            if number % _LINES_A_STEP == 0:
                yield written
                written = 0
    yield written
    if broken and broken[0].code == "corrupt-data":
        raise broken[0]


def _least_columns(settings: Settings) -> int:
    return max(len(settings.columns), max(map(int, settings.columns)) + 1)


def has_columns(settings: Settings) -> bool:
    if settings.layout == KEYED_LINE or settings.is_bare_request:
        return False
    if isinstance(settings.columns[0], str):
        raise RecordgateError(
            f"a text file's columns have no names; give {settings.flag} as indexes from 0, "
            "such as 0,3"
        )
    return True


def count_columns(found: Iterable[Row], settings: Settings) -> Counter[int]:
    """How many lines have each number of columns, of those that have enough."""
    separator, least = settings.column_separator, _least_columns(settings)
    counts = (line.count(separator) + 1 for _, _, line in found if isinstance(line, bytes))
    return Counter(count for count in counts if count >= least)


def rows(found: Iterator[Row], settings: Settings, width: int | None) -> Iterator[Row]:
    """Each line as its labels and then its features column.

    `width` is the dataset's number of columns. Without it, a line only needs to have enough.
    """
    if not has_columns(settings):
        for number, offset, line in found:
            yield number, offset, line if isinstance(line, RowProblem) else [line]
        return
    separator, least = settings.column_separator, _least_columns(settings)
    selected = list(map(int, settings.columns))
    for number, offset, line in found:
        if isinstance(line, RowProblem):
            yield number, offset, line
            continue
        count = line.count(separator) + 1
        if count == width or (width is None and count >= least):
            cells = line.split(separator)
            yield number, offset, [cells[column] for column in selected]
            continue
        if width:
            detail = f"expected {plural(width, 'column')}, as in most rows, found {count:,}"
        else:
            detail = f"{settings.flag} needs {plural(least, 'column')}, found {count:,}"
        if count == 1:
            detail += f": there is no {quote(separator)} in {quote(line, 30)}"
        hint = _ONE_COLUMN if count == 1 and not width else None
        yield number, offset, RowProblem("wrong-column-count", None, detail, hint)
