"""Reads a folder's manifests, which say what shards it has and how many records they hold."""

import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple, TypeVar

from recordgate import formats as containers
from recordgate.datasets import shard_names
from recordgate.datasets.manifests import side_files
from recordgate.datasets.manifests import tfds as dataset_info
from recordgate.datasets.manifests.statement import MALFORMED, Rewrite, Total
from recordgate.datasets.manifests.tfds import Listed

ReadText = Callable[[str], str]  # By relative path.
_Value = TypeVar("_Value")


class Info(NamedTuple):
    """A dataset_info.json, or another side file. Its names are relative to the dataset."""

    name: str
    shards: dict[str, Listed]  # Those asked for, there or not.
    fault: str | None = None  # Why it cannot be read.
    totals: tuple[Total, ...] = ()
    rewrite: Rewrite | None = None
    format: str | None = None  # Of the shards, if TFDS has them in one.
    twins: frozenset[str] = frozenset()  # The same shards in TFDS's other formats.
    has_splits: bool = False
    absent: tuple[str, ...] = ()  # As in a Statement.


def _under(folder: str, values: Mapping[str, _Value]) -> dict[str, _Value]:
    prefix = os.path.join(folder, "")
    return {name[len(prefix) :]: n for name, n in values.items() if name.startswith(prefix)}


def _from_root(rewrite: Rewrite, folder: str) -> Rewrite:
    return lambda copy: rewrite(_under(folder, copy))


def tfds_info(
    name: str,
    text: str,
    is_asked: Callable[[str], bool],
    names: Collection[str],
    wanted: str | None,
) -> Info:
    """Of the formats that it states, the one `wanted`, or else the first that is there."""
    folder = os.path.dirname(name)
    try:
        listed = dataset_info.listed_shards(text)
    except ValueError as error:
        return Info(name, {}, str(error))
    if not listed:
        return Info(name, {})
    asked = {
        format: {path: s for s in shards if is_asked(path := os.path.join(folder, s.name))}
        for format, shards in listed.items()
    }
    there = (format for format, shards in asked.items() if any(path in names for path in shards))
    format = wanted or next(there, "tfrecord")
    twins = frozenset(path for other in asked if other != format for path in asked[other])
    shards = asked.get(format, {})
    splits = {shard.split for shard in shards.values()}
    rewrite = _from_root(partial(dataset_info.with_counts, text, format, splits), folder)
    return Info(name, shards, None, (), rewrite, format if shards else None, twins - shards.keys())


def other_infos(
    names: Collection[str], shards: Collection[str], read: ReadText, is_asked: Callable[[str], bool]
) -> Iterator[Info]:
    """`names` has all of the folder's files. A total counts only if all of its shards are read."""
    container = containers.named_by(min(shards, default=""))
    if container is None:
        return
    files = {name: 0 for name in names if containers.named_by(name) == container}
    for name in names:
        found = side_files.reader_of(name, container.format)
        if found is None or shard_names.is_hidden(name):
            continue
        parse, folder = found
        try:
            statement = parse(read(name), _under(folder, files))
        except MALFORMED as error:
            cause = f"it is not JSON: {error}" if isinstance(error, json.JSONDecodeError) else error
            yield Info(name, {}, f"its counts cannot be read: {cause}")
            continue
        if statement is None:
            continue
        listed = {os.path.join(folder, shard.name): shard for shard in statement.shards}
        totals = []
        for total in statement.totals:
            paths = frozenset(os.path.join(folder, own) for own in total.names)
            is_whole = all(path in shards for path in paths) and (paths or is_asked(""))
            totals.append(total._replace(names=paths, records=total.records if is_whole else None))
        yield Info(
            name,
            {path: shard for path, shard in listed.items() if is_asked(path)},
            totals=tuple(totals),
            rewrite=statement.rewrite and _from_root(statement.rewrite, folder),
            has_splits=statement.has_splits,
            absent=statement.absent,
        )
