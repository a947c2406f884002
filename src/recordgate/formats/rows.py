"""Containers whose records are rows, such as lines of text, which Python turns into payloads."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from recordgate import _native
from recordgate.formats import stream
from recordgate.formats.shard import Batches, Container, Extents, Shard
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Finding, Sample
from recordgate.report.words import listing, of_side, plural

_ROWS_A_BATCH = 4096


class RowProblem(NamedTuple):
    """A finding, less its place."""

    code: str
    feature: str | None
    detail: str
    hint: str | None = None
    severity: str = ERROR
    rows: int | None = 1  # The most that it stands for, if that is known. Damage leaves it at 1.


# Its number, from 0; its offset, which a table's rows lack; and what the container's RowEncoder
# takes, or a RowProblem in its place. A plain tuple, since a named one slows reading by a tenth.
Row = tuple[int, int | None, Any]
_Files = set[tuple[str | None, str | None]]  # Each by its side and name.


@dataclass
class RowsRead(Part):
    """What a report must say about rows, whichever check made its findings."""

    numbered: _Files = field(default_factory=set)  # There, a record's index is its row's number.
    defaults: Counter[tuple[str | None, str]] = field(default_factory=Counter)  # By side and field.

    def amend(self, report: Report) -> Report:
        findings = _with_lines(report.findings, self.numbered)
        return replace(report, findings=findings, notes=(*report.notes, *self._notes()))

    def _notes(self) -> Iterator[str]:
        for side in sorted({side for side, _ in self.defaults}, key=str):
            counts = sorted((-n, name) for (of, name), n in self.defaults.items() if of == side)
            fields = listing([f"{name} in {plural(-n, 'row')}" for n, name in counts], most=20)
            yield f"These fields{of_side(side)} were empty and took their default: {fields}."


def with_lines(findings: list[Finding], shard: Shard | None) -> list[Finding]:
    """Findings of one shard, which give their lines if the shard is rows of text."""
    if shard is None or shard.container.is_binary:
        return findings
    return _with_lines(findings, {(shard.side, shard.name)})


def _with_lines(findings: list[Finding], files: _Files) -> list[Finding]:
    def located(sample: Sample) -> Sample:
        return _with_line(sample, sample.record) if (sample.side, sample.file) in files else sample

    return [replace(found, samples=tuple(map(located, found.samples))) for found in findings]


def _with_line(sample: Sample, number: int | None) -> Sample:
    """Starts the detail with the line of row `number`. A table's row has no offset, and no line."""
    if number is None or sample.offset is None:
        return sample
    line = f"line {number + 1}: "
    return replace(sample, detail=line + sample.detail.removeprefix(line))


class RowEncoder(ABC):
    """Turns the rows of one file into payloads. It adds what is wrong with each to `problems`."""

    def __init__(self) -> None:
        self.problems: list[RowProblem] = []
        self.defaults: Counter[str] = Counter()  # The rows in which each field took its default.

    @abstractmethod
    def encode(self, content: Any) -> bytes | None:
        """A serialized Example, which may also hold doubles. None for a row that is left out."""

    def file_problems(self) -> Iterable[RowProblem]:
        """What is wrong with every row, and shows only at the end of the file."""
        return ()


class RowContainer(Container):
    parser, is_binary = "row", False

    @abstractmethod
    def is_shard(self, name: str) -> bool: ...

    @abstractmethod
    def rows(self, shard: Shard, contents: stream.Contents) -> Iterator[Row]: ...

    @abstractmethod
    def encoder(self) -> RowEncoder: ...

    def read(self, shard: Shard, contents: stream.Contents, tally: Tally) -> Batches:
        """A record's index is its row's number, so blank lines leave gaps."""
        rows, encoder = self.rows(shard, contents), self.encoder()
        problems, span, gapless = encoder.problems, shard.span, shard.reading.gapless
        records: list[tuple[bytes, int, int]] = []
        index, size, encoded, number = -1, 0, 0, -1
        for count, row in enumerate(rows):
            number, offset, content = row
            index = count if gapless else number
            if index != number:
                tally.notes.add(blank_lines(shard))
            if not span.first <= index < span.stop:
                continue
            if isinstance(content, RowProblem):
                problems.append(content)
                if content.rows is None:
                    tally[Extents].unknown += 1
                else:
                    tally[Extents].records += content.rows - 1
            elif (payload := encoder.encode(content)) is not None:
                records.append((payload, index, _native.NO_OFFSET if offset is None else offset))
                size += len(payload)
                encoded += 1
            if problems:
                _report(problems, tally, shard, index, row)
                problems.clear()
            if size >= stream.CHUNK or count % _ROWS_A_BATCH == _ROWS_A_BATCH - 1:
                yield _native.Batch(self.parser, records)
                records, size = [], 0
        for code, feature, detail, hint, severity, _ in encoder.file_problems() if encoded else ():
            sample = shard.sample(detail=detail)
            tally.add(code, feature, sample, count=encoded, severity=severity, hint=hint)
        tally[RowsRead].defaults.update({(shard.side, f): n for f, n in encoder.defaults.items()})
        if index == number:
            tally[RowsRead].numbered.add((shard.side, shard.name))
        # Progress is the position, and a table is not read in order.
        contents.file.seek(contents.file.size)
        yield _native.Batch(self.parser, records)
        return index + 1


def _report(problems: list[RowProblem], tally: Tally, shard: Shard, index: int, row: Row) -> None:
    """Counts a row once for each code and feature."""
    worst: dict[tuple[str, str | None], RowProblem] = {}
    for problem in sorted(problems, key=lambda problem: problem.severity):
        worst.setdefault((problem.code, problem.feature), problem)
    number, offset, _ = row
    for code, feature, detail, hint, severity, _ in worst.values():
        samples = []
        if tally.wants_sample(code, feature, severity):
            samples.append(_with_line(shard.sample(index, offset, detail), number))
        tally.add(code, feature, *samples, severity=severity, hint=hint)


def blank_lines(shard: Shard) -> str:
    return (
        f"The {shard.side} has blank lines. Pairing by position does not count them, "
        "so find its records by their byte offsets."
    )


def too_long(size: int, limit: int) -> RowProblem:
    detail = f"the row has {size:,} bytes, past the limit of {limit:,} (see --max-record-bytes)"
    return RowProblem("corrupt-data", None, detail, "Look for lost line ends, or raise the limit.")


def split_lines(chunks: Iterable[bytes], limit: int) -> Iterator[Row]:
    """Each line, less its LF. One past the limit is not held, and comes as a RowProblem."""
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
        hint = "Copy or write the file again."
        yield number, offset, RowProblem(error.code, None, str(error), hint)
        return
    if size:
        yield number, offset, b"".join(pieces) if size <= limit else too_long(size, limit)
