"""The formats that recordgate reads. A container is one way to store records in a file."""

from contextlib import suppress
from functools import cache
from pkgutil import resolve_name

from recordgate.errors import RecordgateError
from recordgate.formats import foreign
from recordgate.formats.names import bare
from recordgate.formats.shard import Container
from recordgate.formats.stream import Contents, OpenFile

# Those that need no flag. Where several could claim a file, the first does.
_REGISTERED = (
    "framed:TFRECORD",
    "framed:RECORDIO",
    "array_record:ARRAY_RECORD",
    "parquet.container:PARQUET",
    "webdataset:WEBDATASET",
    "ipc:ARROW",
    "jsonl.container:JSON_LINES",
)


@cache
def _registered() -> list[Container]:
    return [resolve_name(f"{__name__}.{name}") for name in _REGISTERED]


def of_format(format: str) -> Container:
    """The one that `--format` names."""
    known = {container.format: container for container in _registered() if container.format}
    if (name := format.strip().lower().replace("_", "")) not in known:
        raise RecordgateError(f'--format takes {", ".join(known)}, not "{format}"')
    return known[name]


def named_by(name: str) -> Container | None:
    """The container that a file's name speaks of."""
    return next((c for c in _registered() if c.is_shard(bare(name))), None)


def guess(name: str) -> Container:
    """What to read a file as, if its first bytes do not tell."""
    return named_by(name) or _registered()[0]


def peek(path: str, size: int) -> Container | None:
    """The container of a file that may be no shard. One that cannot be opened has none."""
    if size > 0:
        with suppress(RecordgateError), OpenFile(path, size) as file:
            contents = Contents(file, 1 << 12)
            found = recognize(contents)
            is_mxnet = (
                found and found.framing == "recordio" and foreign.mxnet_format(contents.start)
            )
            return None if is_mxnet else found
    return None


def recognize(contents: Contents, *, damaged_too: bool = False) -> Container | None:
    found = next((c for c in _registered() if c.recognizes(contents)), None)
    if found is None and damaged_too:
        return next((c for c in _registered() if c.recognizes_damaged(contents)), None)
    return found
