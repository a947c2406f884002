"""Finds the files that hold records, and were passed over for their names."""

import os
import re
from collections import Counter
from collections.abc import Iterator

from recordgate import formats
from recordgate.datasets.discovery import Listing
from recordgate.formats.names import bare
from recordgate.formats.shard import Container

_MOST_OPENED = 100  # Of the files with one ending, since a folder may hold a million pictures.


def find_unread(listing: Listing) -> tuple[list[str], list[str]]:
    """The files that seem to belong among the shards, and the other files that hold records."""
    found = dict(_holding_records(listing))
    own = _container_of(listing) if found else None
    chosen = tuple(info.folder for info in listing.infos if info.shards or info.is_complete)
    unread, others = [], []
    for name, container in found.items():
        is_aside = "/_" in f"/{os.path.dirname(name)}" or name.startswith(chosen)
        if container == own and not is_aside:
            unread.append(name)
        elif container.framing or own in (None, container):  # Tables and tars lie in many folders.
            others.append(name)
    return unread, others


def _holding_records(listing: Listing) -> Iterator[tuple[str, Container]]:
    opened: Counter[str] = Counter()
    every = {*listing.passed_over, *(file.name for file in listing.files)}
    for file in listing.unnamed:
        base = bare(file.name)
        ending = re.sub(r"\d+", "", os.path.splitext(base)[1])
        if "tfevents" in base or opened[ending] == _MOST_OPENED:
            continue
        opened[ending] += 1
        container = formats.peek(file.path, file.size)
        if container and not container.is_side_file(file.name, every):
            yield file.name, container


def _container_of(listing: Listing) -> Container | None:
    """None if there is no shard."""
    if listing.dataset.reading.container or not listing.files:
        return listing.dataset.reading.container
    first = listing.files[0]
    return formats.peek(first.path, first.size) or formats.guess(first.name)
