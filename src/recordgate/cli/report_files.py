"""Keeps output flags such as `--json` from overwriting other files, and removes stale reports."""

import os
import re
from collections.abc import Collection, Sequence
from itertools import combinations, pairwise

from recordgate import storage
from recordgate.contract.load import CONTRACT_FILE, OPTIONS_FILE
from recordgate.datasets.manifests import tfds as dataset_info
from recordgate.errors import RecordgateError

_FLAGS = ("--json", "--html", "--junit", "--markdown", "--failures")
# Commands read these files from a dataset's folder, though no flag names them.
_IMPLIED_INPUTS = (CONTRACT_FILE, OPTIONS_FILE, dataset_info.FILE)
_REPORT_START = re.compile(
    rb'\{\s*"version":\s*\d+,\s*"verdict":\s*"(PASS|FAIL)",\s*"contract":'
    rb'|<\?xml [^>]*>\s*<testsuites name="recordgate"'
    rb"|<!-- recordgate report -->"
    rb'|\{"code": "[a-z-]+", "feature": '
    rb"|<!doctype html>.*<title>(PASS|FAIL): recordgate",
    re.DOTALL,
)
_STATISTICS_START = re.compile(
    rb'\{"version": \d+, "splits": \{'
    rb"|<!-- recordgate statistics -->"
    rb"|<!doctype html>.*<title>recordgate statistics",
    re.DOTALL,
)


def remove_earlier(arguments: Sequence[str]) -> None:
    """Removes the reports that a command line will replace, so that a run that stops leaves none.

    It does not wait for the line to be parsed, since a mistake in it stops the run too.
    """
    words = [w for a in arguments for w in (a.split("=", 1) if a.startswith("--") else [a])]
    if not words or words[0] in ("show", "stats") or {"-h", "--help"} & set(words):
        return
    pairs = list(pairwise(words))
    others = [word for before, word in pairs if before not in _FLAGS]
    for output in (word for before, word in pairs if before in _FLAGS):
        if size_of(output) and not _is_input(output, others) and _is_report(output):
            storage.delete(output)


def refuse_misplaced(
    reports: Sequence[str], inputs: Collection[str | None], statistics: Sequence[str] = ()
) -> None:
    """Raises if an output would replace an input, another output or a file of another kind.

    Statistics may outlive their data, so only other statistics replace them, and no report does.
    """
    outputs = [*reports, *statistics]
    for output in (path for path in outputs if path != "-"):
        if _is_input(output, inputs):
            raise RecordgateError(f"{output} is an input; write the report somewhere else")
        if os.path.isdir(output):
            raise RecordgateError(f"cannot write {output}: it is a folder")
        what, fits = (
            ("a report", _is_report) if output in reports else ("statistics", _is_statistics)
        )
        if size_of(output) and not fits(output):  # As when `--json DATA/*` names a shard.
            raise RecordgateError(f"{output} exists and is not {what}; name another file")
    targets = ["/dev/stdout" if path == "-" else path for path in outputs]
    if any(storage.same_file(a, b) for a, b in combinations(targets, 2)):
        raise RecordgateError("--json, --html and the other outputs need a different file each")


def start_of(path: str) -> bytes:
    with storage.open_file(path) as file, storage.failing_as("read", path):
        return file.read(1024)


def _is_report(path: str) -> bool:
    return _REPORT_START.match(start_of(path)) is not None


def _is_statistics(path: str) -> bool:
    start = start_of(path)
    return _STATISTICS_START.match(start) is not None or (start[:1] == b"\n" and _is_tfdv(path))


def _is_tfdv(path: str) -> bool:
    from google.protobuf.message import DecodeError
    from tensorflow_metadata.proto.v0.statistics_pb2 import DatasetFeatureStatisticsList

    try:
        found = DatasetFeatureStatisticsList.FromString(storage.read_bytes(path))
    except (DecodeError, RecordgateError):
        return False
    size = found.ByteSize()
    found.DiscardUnknownFields()
    return bool(found.ByteSize() == size)


def size_of(path: str) -> int | None:
    return storage.file_size(path) if storage.is_url(path) or os.path.isfile(path) else None


def _is_input(output: str, inputs: Collection[str | None]) -> bool:
    names = os.path.basename(output), os.path.basename(storage.resolved(output))
    return any(name in _IMPLIED_INPUTS for name in names) or any(
        storage.same_file(output, path) for path in inputs if path
    )
