"""A container is a way to store records in a file. It yields their payloads, and names a parser."""

from collections.abc import Callable, Collection
from functools import cache
from pkgutil import resolve_name

from recordgate.records.containers.base import Container
from recordgate.records.stream import Contents

# Those that need no flag. Where several could claim a file, the first does.
_REGISTERED = (
    "framed:TFRECORD",
    "framed:RECORDIO",
)


@cache
def _registered() -> list[Container]:
    return [resolve_name(f"{__name__}.{name}") for name in _REGISTERED]


def find_shards(names: Collection[str], holds_records: Callable[[str], bool]) -> set[str]:
    """The files of a folder that are shards, for the first container that finds any."""
    return next(filter(None, (c.find_shards(names, holds_records) for c in _registered())), set())


def recognize(contents: Contents, *, damaged_too: bool = False) -> Container | None:
    found = next((c for c in _registered() if c.recognizes(contents)), None)
    if found is None and damaged_too:
        return next((c for c in _registered() if c.recognizes_damaged(contents)), None)
    return found
