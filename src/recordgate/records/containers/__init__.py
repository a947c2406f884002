"""A container is a way to store records in a file. It yields their payloads, and names a parser."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name

from recordgate.errors import RecordgateError
from recordgate.records.containers import foreign
from recordgate.records.containers.base import Container
from recordgate.records.shard_names import bare, named_as_shards
from recordgate.records.stream import Contents, OpenFile

# Those that need no flag. Where several could claim a file, the first does.
_REGISTERED = (
    "framed:TFRECORD",
    "framed:RECORDIO",
    "array_record:ARRAY_RECORD",
    "parquet:PARQUET",
    "webdataset:WEBDATASET",
)

Sniff = Callable[[str], Container | None]  # Opens a file, so is used sparingly.


class SeveralFormats(RecordgateError):
    """A folder has files of several containers, and nothing says which are its shards."""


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


def find_shards(
    names: Collection[str], every: Collection[str], sniff: Sniff, wanted: Container | None
) -> set[str]:
    """Which of `names` are shards, in a folder with the files `every`.

    Those with the usual names of shards are, with any other file of a container that they name.
    If there are none, the files of the one container that has any are.
    """
    owners = {name: named_by(name) for name in names}
    if wanted:
        every = {name for name in every if named_by(name) in (None, wanted)}
    by_container: dict[Container, set[str]] = {}
    for name, owner in list(owners.items()):
        if owner and (wanted not in (None, owner) or owner.is_side_file(name, every)):
            del owners[name]
        elif owner:
            by_container.setdefault(owner, set()).add(name)
    if wanted in by_container:
        return by_container[wanted]
    usual = named_as_shards(owners, lambda name: bool((found := sniff(name)) and found.framing))
    if wanted:
        return {name for name in usual if sniff(name) in (None, wanted)}
    if usual:
        return usual.union(*(files for files in by_container.values() if files & usual))
    if len(by_container) > 1:
        found = " and ".join(f"{c.name} ({min(files)})" for c, files in by_container.items())
        raise SeveralFormats(f"there are files of {found}; say which are the shards with --format")
    return set().union(*by_container.values())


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
