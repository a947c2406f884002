"""JSON Lines: a line is a record, and its fields are features, as a Parquet file's columns are."""

import codecs
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from recordgate import storage
from recordgate.codecs import Undecodable
from recordgate.formats import foreign, stream
from recordgate.formats.jsonl import values
from recordgate.formats.names import Split, table_split
from recordgate.formats.selection import Selection
from recordgate.formats.shard import Batches, Container, File, Probe, Reading, Shard
from recordgate.report.tally import Tally

NAMED = re.compile(r"\.(jsonl|ndjson|json)(\.(gz|zstd?|bz2|xz))?$", re.IGNORECASE)
_WINDOWS, _WINDOW_BYTES = 16, 1 << 14  # The sample that gives a dataset its types.
_LONGEST_SAMPLED = 1 << 22
_DOCUMENT = re.compile(rb"[\[{][ \t]*\r?\n|\[\s*\{")
_ONE_DOCUMENT = foreign.OtherFormat(
    "one JSON document, and not JSON Lines",
    "Write one object on each line, as `jq -c '.[]'` does for a list of them.",
)


def _text(start: bytes) -> bytes:
    return start.removeprefix(codecs.BOM_UTF8).lstrip()


@dataclass(frozen=True)
class _JsonLines(Container):
    name, format, parser = "JSON Lines", "jsonl", "row"
    is_binary, has_lines = False, True

    def is_shard(self, name: str) -> bool:
        return bool((named := NAMED.search(name)) and named[1] != "json")

    def is_side_file(self, name: str, names: Collection[str]) -> bool:
        """Spark's unfinished output, the captions of a folder of media, or one of LeRobot's."""
        is_meta = os.path.join(os.path.dirname(name), "info.json") in names
        return (
            "/_" in f"/{name}"
            or os.path.basename(name) == "metadata.jsonl"
            or (is_meta and "/meta/" in f"/{name}")
        )

    def split_of(self, name: str) -> Split | None:
        return table_split(name)

    def recognizes(self, contents: stream.Contents) -> bool:
        """By its name too, as a server's error in the place of another shard is often JSON."""
        if not NAMED.search(contents.file.path):
            return False
        start = _text(contents.start)
        return start.startswith(b"{") and not _DOCUMENT.match(start)

    def holds_lines(self, file: File) -> bool:
        """Whether a .json file has an object on its first line, and more after it."""
        with stream.OpenFile(file.path, file.size) as opened, suppress(Undecodable):
            lines = filter(bytes.strip, _window(stream.Contents(opened, _WINDOW_BYTES), 0))
            values.load_object(next(lines, b""))
            return next(lines, b"").lstrip().startswith(b"{")
        return False

    def prepared(self, reading: Reading, files: Sequence[File]) -> Reading:
        """With the types of lines from all over the dataset, so every part of it is read alike."""
        types = values.usual_types(_sample(files))
        if sum(file.size for file in files) > _WINDOWS * _WINDOW_BYTES:  # Other lines may tell.
            nested = (path for path, kind in types.items() if kind == "null" and path[1:])
            unknown = set(map(values.name_of, nested))
            types = {p: kind for p, kind in types.items() if values.name_of(p) not in unknown}
        return replace(reading, json_types=tuple(types.items()))

    def probe(self, shard: Shard, start: int, stop: int) -> Probe | None:
        from recordgate.formats.jsonl.reading import probe

        found = probe(shard, start, stop)
        return Probe(*found) if found else None

    def read(self, shard: Shard, contents: stream.Contents, tally: Tally) -> Batches:
        from recordgate.formats.jsonl.reading import LineReader  # Imports pyarrow.

        if shard.span.offset == 0 and not self.recognizes(contents):
            start = _text(contents.start)
            other = foreign.other_format(contents.start)
            other = None if other and other.name.startswith(("text,", "JSON")) else other
            if other := _ONE_DOCUMENT if _DOCUMENT.match(start) and b"\n{" not in start else other:
                at = shard.sample(0, 0, f"the file is no shard: it looks like {other.name}")
                tally.add(other.code, None, at, hint=other.hint)
                return 0
        return (yield from LineReader(shard, tally).read(contents))

    def copy(
        self, shard: Shard, contents: stream.Contents, selections: Sequence[Selection]
    ) -> Iterator[int]:
        from recordgate.formats.jsonl.reading import copy_lines

        return copy_lines(shard.read_with(container=self), contents, selections)


def _sample(files: Sequence[File]) -> Iterator[bytes]:
    """Some lines from each of evenly spaced places. A small dataset is read whole."""
    files = [file for file in files if file.size]
    for file in files[:: -(-len(files) // _WINDOWS) or 1]:
        with stream.OpenFile(file.path, file.size) as opened:
            contents, windows = stream.Contents(opened, _WINDOW_BYTES), -(-_WINDOWS // len(files))
            is_seekable = contents.compression == "none" and not storage.is_url(file.path)
            if file.size <= windows * _WINDOW_BYTES or not is_seekable:
                yield from _window(contents, windows * _WINDOW_BYTES)
                continue
            for number in range(windows):
                opened.seek(file.size * number // windows)
                lines = _window(stream.Contents(opened, _WINDOW_BYTES), _WINDOW_BYTES)
                yield from list(lines)[bool(number) :]


def _window(contents: stream.Contents, size: int) -> Iterable[bytes]:
    """The lines in about so many bytes, or the first two and the start of the third."""
    text = b""
    with suppress(stream.Broken):
        for chunk in contents.chunks():
            text += chunk
            if len(text) > _LONGEST_SAMPLED or (
                len(text) >= size and text.strip().count(b"\n") > 1
            ):
                break
    lines = text.split(b"\n")
    return lines[: max(text.count(b"\n", 0, size or len(text)) + 1, 3)]


JSON_LINES = _JsonLines()
