"""Files that describe a dataset's shards, such as a Hugging Face card. Each kind has a module.

A module's `READERS` maps a pattern to a function. The pattern matches the end of a file's path, and
what comes before it is the folder that is described. The function takes that `Folder` and the text
that matched, and returns a `Statement`, or None for another tool's file of that name.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module

from recordgate.datasets.manifests.statement import MALFORMED, Copy, Fault, Folder, Statement

_MODULES = ("tfds", "hugging_face", "saved_datasets", "lerobot", "tar_indexes", "tables")
_Read = Callable[[Folder, str], Statement | None]


@cache
def _readers() -> tuple[re.Pattern[str], list[_Read]]:
    modules = (import_module(f"{__name__}.{name}") for name in _MODULES)
    readers = {pattern: read for module in modules for pattern, read in module.READERS.items()}
    return re.compile(f"(?:^|/)(?:({')|('.join(readers)}))"), [*readers.values()]


def read_manifests(whole: Folder) -> Iterator[Statement]:
    """Those of the folder and of the folders in it, with names relative to `whole`."""
    pattern, readers = _readers()
    matches = filter(None, map(pattern.search, whole.names))
    found = {(m.string[: m.start(m.lastindex or 0)], m[m.lastindex or 0]): m for m in matches}
    below = _by_folder({prefix for prefix, _ in found}, whole.names)
    folders = {prefix: _inside(whole, prefix, names) for prefix, names in below.items()}
    for (prefix, name), match in found.items():
        if "/." in f"/{prefix}":
            continue
        try:
            statement = readers[(match.lastindex or 0) - 1](folders[prefix], name)
        except MALFORMED as error:
            statement = Statement(faults=(Fault("bad-metadata", name, _in_words(error)),))
        if statement:
            yield _from_root(statement._replace(name=name), prefix, whole.is_wanted)


def _in_words(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not JSON: {error.msg} at line {error.lineno}"
    cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
    return (
        cause if cause.startswith(("it ", "its ", "TFDS ")) else f"it cannot be read: {cause[:200]}"
    )


def _by_folder(prefixes: set[str], names: Iterable[str]) -> dict[str, dict[str, None]]:
    below: dict[str, dict[str, None]] = {prefix: {} for prefix in prefixes}
    for name in names if prefixes else ():
        for end in (0, *(slash.end() for slash in re.finditer("/", name))):
            if name[:end] in below:
                below[name[:end]][name[end:]] = None
    return below


def _inside(whole: Folder, prefix: str, names: dict[str, None]) -> Folder:
    return replace(
        whole,
        root=whole.path(prefix),
        names=names,
        text=cache(lambda name: whole.text(prefix + name)),
        is_wanted=lambda name: whole.is_wanted(name and prefix + name),
        usual=cache(lambda: {name for name in names if prefix + name in whole.usual()}),
    )


def _from_root(said: Statement, prefix: str, is_wanted: Callable[[str], bool]) -> Statement:
    """A total counts only if all of its shards are read."""

    def moved(names: Iterable[str]) -> frozenset[str]:
        return frozenset(prefix + name for name in names)

    def rewrite(copy: Copy) -> str | None:
        own = {n.removeprefix(prefix): s for n, s in copy.items() if n.startswith(prefix)}
        return said.rewrite(own) if said.rewrite else None

    shards = {os.path.normpath(prefix + name): shard for name, shard in said.shards.items()}
    totals = []
    for total in said.totals:
        is_whole = all(map(is_wanted, (names := moved(total.names)) or [""]))
        totals.append(total._replace(names=names, records=total.records if is_whole else None))
    feature, counts = said.counts_by
    return said._replace(
        name=prefix + said.name,
        folder=prefix,
        shards={name: shard for name, shard in shards.items() if is_wanted(name)},
        totals=tuple(totals),
        counts_by=(feature, {prefix + name: own for name, own in counts.items()}),
        others=moved(said.others),
        twins=moved(said.twins),
        faults=tuple(fault._replace(name=prefix + fault.name) for fault in said.faults),
        rewrite=said.rewrite and rewrite,
    )
