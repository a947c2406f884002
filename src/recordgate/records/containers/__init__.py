"""A container is a way to store records in a file. It yields their payloads, and names a parser."""

from collections.abc import Callable, Collection
from functools import cache
from pkgutil import resolve_name

from recordgate.records.containers.base import Container
from recordgate.records.shard_names import bare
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
    """The files of a folder that are shards, for the first container that finds any.

    A name such as `part-0.jsonl` suits several containers. Then the files of each are shards.
    """
    finders = dict.fromkeys(c.find_shards for c in _registered())  # Some containers share one.
    found = [shards for find in finders if (shards := find(names, holds_records))]
    return {name for shards in found if shards & found[0] for name in shards}


def guess(name: str) -> Container:
    """What to read a file as, if its first bytes do not tell."""
    return next((c for c in _registered() if c.is_shard(bare(name))), _registered()[0])


def recognize(contents: Contents, *, damaged_too: bool = False) -> Container | None:
    found = next((c for c in _registered() if c.recognizes(contents)), None)
    if found is None and damaged_too:
        return next((c for c in _registered() if c.recognizes_damaged(contents)), None)
    return found
