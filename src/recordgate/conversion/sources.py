"""Finds a source's files, tells its format by their first bytes, and keeps the output off them."""

import os
from collections.abc import Iterable
from dataclasses import replace

from recordgate import _native, storage
from recordgate.conversion.tables import table_format
from recordgate.datasets.discovery import Dataset, Listing
from recordgate.datasets.shard_names import SeveralFormats
from recordgate.errors import RecordgateError
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Container, File, Reading, Shard


def find_files(dataset: Dataset) -> tuple[Listing, str | None]:
    """The files, and their format if they are tables."""
    try:
        found = dataset.discover()
    except SeveralFormats:
        found = (dataset := replace(dataset, format="parquet")).discover()
    if dataset.reading.container:
        return found, None
    format = _format_of(found)
    is_chosen = found.single or dataset.patterns or any(info.is_complete for info in found.infos)
    if not is_chosen and (format == "Parquet" or not found.files):
        names = [file.name for file in found.files]
        names += [name for name in found.passed_over if name.lower().endswith(".parquet")]
        # Spark passes over these too: _temporary holds the files of unfinished tasks.
        shown = (n for n in names if not any(part.startswith(("_", ".")) for part in n.split("/")))
        found = replace(dataset, only=frozenset(shown)).discover()
        format = _format_of(found)
    return found, format


def _format_of(found: Listing) -> str | None:
    return next((table_format(file) for file in found.files if file.size), None)


def refuse_as_output(out: str, inputs: Iterable[str]) -> None:
    """`inputs` are files and folders."""
    if out.endswith("/") or not (storage.is_url(out) or _is_free_or_file(out)):
        raise RecordgateError(f"{out} is not a file; the output is one file")
    target = storage.resolved(out)
    for path in inputs:
        if storage.same_file(out, path):
            raise RecordgateError(f"{out} is an input; write the output somewhere else")
        if target.startswith(storage.resolved(path).rstrip("/") + "/"):
            raise RecordgateError(f"{out} is inside the source; write the output somewhere else")


def refuse_to_replace(out: str, container: Container) -> bool:
    """Raises unless `out` is absent, empty, or a file such as convert writes in `container`.

    Returns whether it holds records.
    """
    if not (size := storage.file_size(storage.resolved(out))):
        return False
    reader = Reader(Shard(File(os.path.basename(out), out, size), Reading(container=container)))
    first = next((_native.RecordView(batch, 0) for batch in reader if len(batch)), None)
    if reader.recognized != container or first is None or first.error:
        raise RecordgateError(
            f"{out} is already there, and is not a {container.name} file such as convert writes; "
            "delete it first, or name another output"
        )
    return True


def _is_free_or_file(path: str) -> bool:
    return os.path.isfile(path) or not (os.path.exists(path) or os.path.isdir(path or "."))
