"""The files of a graph, and how damage to one becomes a finding."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from recordgate import storage
from recordgate.errors import RecordgateError
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import quote

# Arrays are read about this many bytes at a time. A task holds a few such slabs.
SLAB_BYTES = 2 << 20
MAX_ITEMS = 1 << 40
MAX_DIMENSIONS = 16
MAX_ROW_BYTES = 1 << 30

REPARTITION = "Partition the graph again, and keep the files of one run together."
# The shared codes' own hints speak of records and contracts.
_HINTS = {
    "corrupt-data": "Copy the file again, or write it again.",
    "missing-feature": REPARTITION,
    "unexpected-feature": REPARTITION,
    "wrong-shape": REPARTITION,
    "not-checked": "Check this another way.",
}


def slab_rows(row_bytes: int) -> int:
    """How many rows to take at once. Narrow rows are dwarfed by the indices that go with them."""
    return max(1, SLAB_BYTES // max(row_bytes, 16))


def add(tally: Tally, code: str, feature: str | None, *samples: Sample, **options: Any) -> None:
    """`Tally.add`, with hints that speak of graphs."""
    tally.add(code, feature, *samples, **{"hint": _HINTS.get(code), **options})


def local(path: str) -> str:
    if storage.is_url(path):
        raise RecordgateError(f"graphs are read from local files only; copy or mount {path}")
    return path


class Damaged(Exception):
    """A file cannot be read any further. Whoever catches this reports it."""

    def __init__(self, code: str, file: "File", detail: str, offset: int | None = None) -> None:
        super().__init__(detail)
        self.code, self.file, self.detail, self.offset = code, file, detail, offset

    def report(self, tally: Tally, feature: str | None = None, prefix: str = "") -> None:
        sample = Sample(self.file.name, offset=self.offset, detail=prefix + self.detail)
        add(tally, self.code, feature, sample)


@dataclass(frozen=True)
class File:
    """`path` opens the file, and `name` stands for it in a report."""

    path: str
    name: str

    def beside(self, path: object) -> "File":
        """The file that this one names, by a path that is absolute or relative to its folder."""
        if not isinstance(path, str) or not path or not path.isprintable():
            raise Damaged("bad-metadata", self, f"{quote(str(path))} is not a path")
        folder = os.path.dirname(self.path)
        relative = os.path.relpath(path, folder) if os.path.isabs(local(path)) else path
        name = os.path.normpath(os.path.join(os.path.dirname(self.name), relative))
        return File(os.path.join(folder, path), name)

    def exists(self) -> bool:
        return storage.file_size(self.path) is not None

    def size(self) -> int:
        size = storage.file_size(self.path)
        if size is None:
            raise Damaged("missing-file", self, "there is no such file")
        return size

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        self.size()
        with storage.open_file(self.path) as stream, storage.failing_as("read", self.path):
            yield stream

    def json(self) -> dict[str, Any]:
        self.size()
        try:
            document = json.loads(storage.read_bytes(self.path))
        except (ValueError, RecursionError) as error:
            raise Damaged("corrupt-data", self, f"not JSON: {error}") from error
        if not isinstance(document, dict):
            raise Damaged("bad-metadata", self, "not a JSON object")
        return document


def is_count(value: object) -> bool:
    return type(value) is int and 0 <= value <= MAX_ITEMS
