"""Tables whose log says which files are current: Delta, Iceberg and Hudi. And Spark's leftovers."""

import json
import os
import re
import tempfile
from urllib.parse import unquote

from recordgate import formats, storage
from recordgate.datasets.manifests.statement import Fault, Folder, Listed, Statement, listed
from recordgate.errors import RecordgateError
from recordgate.formats.stored_schemas import Stated
from recordgate.limits import MAX_RECORD_BYTES
from recordgate.report.words import quote

_EXPORT = "export it as plain Parquet with the table's own engine, and check that"
# These change neither which rows a file gives, nor the names of its columns.
_HARMLESS = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "typeWidening", "variantType"}


def delta(folder: Folder, name: str) -> Statement:
    where = f"{folder.root.rstrip('/') or os.curdir} is a Delta table"
    try:
        from deltalake import DeltaTable
    except ImportError:
        raise RecordgateError(
            f"{where}, whose log says which files are current; "
            "to read it, run `pip install 'recordgate[delta]'`"
        ) from None
    copy = tempfile.TemporaryDirectory()
    root = _download_log(folder, copy.name) if storage.is_url(folder.root) else folder.root
    try:
        table = DeltaTable(os.path.abspath(root))
        features, settings = table.protocol().reader_features, table.metadata().configuration
        added = table.get_add_actions(flatten=True)
        paths = added.column("path").to_pylist()
        has_counts = "num_records" in added.schema.names
        counts = added.column("num_records").to_pylist() if has_counts else [None] * len(paths)
    except Exception as error:  # It raises errors of many types.
        raise RecordgateError(
            f"{where}, and its log cannot be read: {quote(str(error), 300)}"
        ) from error
    finally:
        copy.cleanup()
    unread = set(features or ()) - _HARMLESS - {"columnMapping"}
    if settings.get("delta.columnMapping.mode", "none") != "none":
        unread.add("columnMapping")
    if unread:
        what = "deletion vectors" if "deletionVectors" in unread else min(unread)
        raise RecordgateError(f"{where} with {what}, which recordgate does not apply; {_EXPORT}")
    names = (path if path in folder.names else unquote(path) for path in paths)
    shards = listed(*(Listed(name, "", n) for name, n in zip(names, counts, strict=True)))
    tables = (name for name in folder.names if formats.named_by(name))
    old = frozenset(tables).difference(shards)
    return Statement(shards, is_complete=True, twins=old, columns=Stated(may_grow=True))


def _download_log(folder: Folder, root: str) -> str:
    """From its last checkpoint on. So `deltalake` needs neither credentials nor an endpoint."""
    names = [
        name for name in folder.names if re.fullmatch(r"_delta_log/(\d|_sidecars/)[^/]*", name)
    ]
    first = max((name[:31] for name in names if name.endswith(".checkpoint.parquet")), default="")
    for name in (name for name in names if name >= first):
        os.makedirs(os.path.dirname(path := os.path.join(root, name)), exist_ok=True)
        with open(path, "wb") as file:
            file.write(storage.read_bytes(folder.path(name), MAX_RECORD_BYTES))
    return root


def _refuse(folder: Folder, kind: str) -> Statement:
    raise RecordgateError(
        f"{folder.root.rstrip('/') or os.curdir} is {kind} table, which keeps the files of old "
        f"versions, and recordgate does not read its log; {_EXPORT}"
    )


def iceberg(folder: Folder, name: str) -> Statement | None:
    files = [n for n in folder.names if n.startswith(name) and ".metadata.json" in n]
    is_packed = any(n.endswith((".gz", ".gz.metadata.json")) for n in files)
    if is_packed or "format-version" in json.loads(folder.text(max(files))):
        return _refuse(folder, "an Iceberg")
    return None


def unfinished(folder: Folder, name: str) -> Statement:
    detail = "Spark's write has not finished, or failed: it moves these files up when it commits"
    inside = frozenset(other for other in folder.names if other.startswith(f"{name}/"))
    return Statement(faults=(Fault("missing-shard", name, detail),), twins=inside)


READERS = {
    r"_delta_log(?=/)": delta,
    r"metadata(?=/[^/]*\.metadata\.json(?:\.gz)?$)": iceberg,
    r"\.hoodie(?=/)": lambda folder, name: _refuse(folder, "a Hudi"),
    r"_temporary(?=/)": unfinished,
}
