"""Refuses to repair a dataset whose own reader would not open a copy with fewer records."""

import re
from collections.abc import Sequence
from pathlib import Path

from recordgate import formats, storage
from recordgate.datasets.discovery import Listing
from recordgate.errors import RecordgateError
from recordgate.formats.parquet.container import PARQUET
from recordgate.repair.job import Copy
from recordgate.report.words import listing

# The files by which a table's log is known, relative to the table's folder.
_LOGS = {
    "a Delta table": "_delta_log/*",
    "a Hudi table": ".hoodie/*",
    "an Iceberg table": "metadata/*.metadata.json*",
    "the output of a Spark stream": "_spark_metadata/*",
}


def refuse_tables_with_a_log(found: Listing) -> None:
    """Their readers go by the log, which holds each file's size and which rows are deleted."""
    tables = [file.name for file in found.files if formats.named_by(file.name) == PARQUET]
    if found.single or not tables:
        return
    for kind, log in _LOGS.items():
        pattern = re.compile("(|.*/)" + re.escape(log).replace(r"\*", ".*"))
        folders = {match[1] for match in map(pattern.fullmatch, found.passed_over) if match}
        is_below = any(name.startswith(tuple(folders)) for name in tables)
        if is_below or any(any(folder.glob(log)) for folder in _folders_above(found)):
            raise RecordgateError(
                f"cannot repair {found.dataset.location}: its files belong to {kind}, whose log "
                "would not match the copy. Delete the rows with the table's own engine, or export "
                "the table as plain Parquet and repair that"
            )


def refuse_holes_in_episodes(found: Listing, copy: Copy) -> None:
    """LeRobot finds a frame's picture and its neighbours by the frame's position."""
    totals = [total for info in found.infos if info.has_splits for total in info.totals]
    if not (copy.lost or any(total.records is None for total in totals)):
        return
    infos = (folder / "meta/info.json" for folder in _folders_above(found))
    is_part = any(info.is_file() and b'"codebase_version"' in info.read_bytes() for info in infos)
    if totals or (is_part and formats.named_by(min(copy.kept, default="")) == PARQUET):
        where = f" of {listing(copy.rewritten)}" if copy.rewritten else ""
        raise RecordgateError(
            f"cannot repair {found.dataset.location}: the copy would lack frames{where}, and a "
            "LeRobot episode with a hole no longer matches its videos and indexes. Find the "
            "episodes with `recordgate validate`, and delete them with LeRobot's own tools"
        )


def _folders_above(found: Listing) -> Sequence[Path]:
    """A local dataset's folder and those that hold it, since it may be a part of a larger one."""
    root = found.dataset.folder()
    return () if storage.is_url(root) else Path(storage.resolved(root), "shard").parents
