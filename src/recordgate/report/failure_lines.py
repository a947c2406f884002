"""The file of `--failures`: a JSON line for every finding of every record."""

import marshal
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from json.encoder import encode_basestring_ascii

from isal import igzip_lib

from recordgate import storage
from recordgate.errors import RecordgateError
from recordgate.report.values import Finding, Sample

_START = b'{"code": "'
_RECORDS_A_RUN = 32  # Lines are sorted on disk in runs, which costs far less than one by one.

_Run = tuple[bytes, int, bytes]  # A file, the number of a run of its records, and their lines.


def _text(value: str | None) -> str:
    return "null" if value is None else encode_basestring_ascii(value)


def _place(sample: Sample) -> str:
    record = "null" if sample.record is None else sample.record
    offset = "null" if sample.offset is None else sample.offset
    return (
        f'"file": {_text(sample.file)}, "record": {record}, "offset": {offset}, '
        f'"id": {_text(sample.id)}'
    )


def _rest_of_line(sample: Sample) -> str:
    """Spelled out, since `json.dumps` would take longer than all else that a failure costs."""
    text = f'{_place(sample)}, "detail": {_text(sample.detail)}'
    if sample.side:
        text += f', "side": {_text(sample.side)}'
    if sample.control:
        text += f', "control": {{{_place(sample.control)}}}'
    return text + "}\n"


def pack(failures: Iterable[Finding]) -> bytes:
    """A line for each sample, as bytes that a shuffle can spill."""
    runs = defaultdict(list)
    for failure in failures:
        start = f'{{"code": {_text(failure.code)}, "feature": {_text(failure.feature)}, '
        for sample in failure.samples:
            record = sample.record or 0
            line = start + _rest_of_line(sample)
            runs[sample.file or "", record // _RECORDS_A_RUN].append((record, line))
    rows = [(os.fsencode(file), run, marshal.dumps(lines)) for (file, run), lines in runs.items()]
    packed: bytes = igzip_lib.compress(marshal.dumps(rows), 1)
    return packed


def unpack(piece: bytes) -> list[_Run]:
    runs: list[_Run] = marshal.loads(igzip_lib.decompress(piece))
    return runs


def to_texts(runs: Iterable[_Run]) -> Iterator[str]:
    """Given all the runs in order, their lines by file and record, a few at a time."""
    for _, parts in groupby(runs, lambda run: run[:2]):
        lines = sorted(line for *_, part in parts for line in marshal.loads(part))
        yield "".join([text for _, text in lines])


def _holds_failures(path: str) -> bool:
    """Whether the file is empty, as after a pass, or starts as a list of failures does."""
    with storage.open_file(path) as file, storage.failing_as("read", path):
        return file.read(len(_START)) in (_START, b"")


def clear_place(path: storage.PathLike) -> str:
    """Removes an earlier list, and refuses any other file. Gives the path for workers to use."""
    path = os.fspath(path)
    if not storage.is_url(path) and os.path.isdir(path):
        raise RecordgateError(f"cannot write {path}: it is a folder")
    if storage.file_size(path) is not None:
        if not _holds_failures(path):
            raise RecordgateError(f"{path} exists and is not a list of failures; name another file")
        storage.delete(path)
    return storage.resolved(path)
