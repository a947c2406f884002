"""The file of `--failures`: a JSON line for every finding of every record."""

import json
import os
import pickle
from collections.abc import Iterable
from typing import Any

from isal import igzip_lib

from recordgate import storage
from recordgate.errors import RecordgateError
from recordgate.report.values import Finding, Sample

_START = b'{"code": "'


def _place(sample: Sample) -> dict[str, Any]:
    return {"file": sample.file, "record": sample.record, "offset": sample.offset, "id": sample.id}


def _row(failure: Finding) -> tuple[bytes, int | None, str]:
    [sample] = failure.samples
    line = {"code": failure.code, "feature": failure.feature, **_place(sample)}
    line["detail"] = sample.detail
    if sample.side:
        line["side"] = sample.side
    if sample.control:
        line["control"] = _place(sample.control)
    return os.fsencode(sample.file or ""), sample.record, json.dumps(line) + "\n"


def pack(failures: Iterable[Finding]) -> bytes:
    """Each failure's file, record and line, as bytes that a shuffle can spill."""
    packed: bytes = igzip_lib.compress(pickle.dumps(list(map(_row, failures))), 1)
    return packed


def unpack(piece: bytes) -> list[tuple[bytes, int, str]]:
    rows: list[tuple[bytes, int, str]] = pickle.loads(igzip_lib.decompress(piece))
    return rows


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
