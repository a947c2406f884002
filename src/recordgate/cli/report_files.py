"""The files that `--json`, `--html` and `--junit` name, and what may be in their place."""

import os
import re
from collections.abc import Collection, Sequence
from itertools import combinations

from recordgate import storage
from recordgate.contract.load import CONTRACT_FILE, OPTIONS_FILE
from recordgate.errors import RecordgateError
from recordgate.records import dataset_info

# These apply from beside a dataset, without being named.
_IMPLIED_INPUTS = (CONTRACT_FILE, OPTIONS_FILE, dataset_info.FILE)
_REPORT_START = re.compile(
    rb'\{\s*"version":\s*\d+,\s*"verdict":\s*"(PASS|FAIL)",\s*"contract":'
    rb'|<\?xml [^>]*>\s*<testsuites name="recordgate"'
    rb"|<!doctype html>.*<title>(PASS|FAIL): recordgate",
    re.DOTALL,
)


def prepare(outputs: Sequence[str], inputs: Collection[str | None]) -> None:
    """Removes earlier reports, so that a run that stops leaves no verdict. Refuses other files."""
    named = [path for path in outputs if path != "-"]
    for output in named:
        if not _is_input(output, inputs):
            remove_report(output)
    for output in named:
        if _is_input(output, inputs):
            raise RecordgateError(f"{output} is an input; write the report somewhere else")
        if os.path.isdir(output):
            raise RecordgateError(f"cannot write {output}: it is a folder")
        if _size(output):  # As when `--json DATA/*` names a shard.
            raise RecordgateError(f"{output} exists and is not a report; name another file")
    targets = ["/dev/stdout" if path == "-" else path for path in outputs]
    if any(storage.same_file(a, b) for a, b in combinations(targets, 2)):
        raise RecordgateError("--json, --html and --junit need a different file each")


def remove_report(path: str) -> None:
    """Leaves any other file alone."""
    if not _size(path):
        return
    with storage.open_file(path) as file, storage.failing_as("read", path):
        head = file.read(1024)
    if _REPORT_START.match(head):
        storage.delete(path)


def _size(path: str) -> int | None:
    return storage.file_size(path) if storage.is_url(path) or os.path.isfile(path) else None


def _is_input(output: str, inputs: Collection[str | None]) -> bool:
    names = os.path.basename(output), os.path.basename(storage.resolved(output))
    return any(name in _IMPLIED_INPUTS for name in names) or any(
        storage.same_file(output, path) for path in inputs if path
    )
