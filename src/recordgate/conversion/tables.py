"""A source whose files are tables: Parquet, `.npz` or `.npy`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Protocol

from recordgate import _native, storage
from recordgate.conversion.blocks import Block
from recordgate.conversion.npz import Npy, Npz
from recordgate.conversion.values import Damaged, Survey
from recordgate.formats.shard import File
from recordgate.formats.stream import HEADER
from recordgate.jobs.local import listener
from recordgate.progress import Progress
from recordgate.report.tally import Tally
from recordgate.report.values import Sample

_MAGIC = {b"PAR1": "Parquet", b"PK\x03\x04": ".npz", b"PK\x05\x06": ".npz", b"\x93NUM": ".npy"}


class Table(Protocol):
    """One open file. It raises Damaged if it cannot be read on."""

    columns: set[str]

    def count_rows(self, names: Sequence[str]) -> int: ...
    def survey(self, names: Sequence[str], survey: Survey) -> None: ...
    def blocks(self, names: Sequence[str], file: str) -> Iterator[Block]: ...


def table_format(file: File) -> str | None:
    with storage.open_file(file.path) as opened, storage.failing_as("read", file.path):
        head = opened.read(HEADER)
    # A TFRecord starts with a length, which can look like anything.
    return None if _native.sniff(head) is not None else _MAGIC.get(head[:4])


class Tables:
    def __init__(self, files: Sequence[File], format: str, max_row_bytes: int) -> None:
        self._files, self._format, self._max_row_bytes = files, format, max_row_bytes

    def _table(self, file: File, opened: IO[bytes]) -> Table:
        if not file.size:
            raise Damaged("truncated-file", f"the file is empty, and no {self._format} file is")
        if table_format(file) != self._format:
            raise Damaged("mixed-formats", f"the file is not {self._format}, as others are")
        if self._format == "Parquet":
            from recordgate.conversion.parquet import Parquet  # Imports pyarrow.

            return Parquet(opened, file.size, self._max_row_bytes)
        return (Npz if self._format == ".npz" else Npy)(opened, file.size, self._max_row_bytes)

    @contextmanager
    def _reading(self, file: File, tally: Tally) -> Iterator[IO[bytes]]:
        try:
            with storage.open_file(file.path) as opened, storage.failing_as("read", file.path):
                yield opened
        except Damaged as error:
            tally.add(error.code, None, Sample(file.name, detail=str(error)))

    def survey(self, wanted: Sequence[str], tally: Tally) -> Survey:
        survey = Survey()
        for file in self._files:
            with self._reading(file, tally) as opened:
                table = self._table(file, opened)
                survey.columns |= table.columns
                table.survey([name for name in wanted if name in table.columns], survey)
        return survey

    def blocks(self, names: Sequence[str] | None, tally: Tally) -> Iterator[Block]:
        assert names is not None  # Only records are converted whole.
        progress = listener.get() or (lambda _: None)
        progress(Progress(expected=sum(file.size for file in self._files)))
        for file in self._files:
            with self._reading(file, tally) as opened:
                table = self._table(file, opened)
                count = max(1, table.count_rows([n for n in names if n in table.columns]))
                if lacking := [name for name in names if name not in table.columns]:
                    for name in lacking:
                        sample = Sample(file.name, detail="the file lacks the column")
                        tally.add("missing-feature", name, sample, count=count)
                    continue
                for block in table.blocks(names, file.name):
                    yield block
                    progress(Progress(file.size * len(block.records) // count))
