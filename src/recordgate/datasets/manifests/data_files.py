"""Finds the files of each split of a Hugging Face config, as `datasets` does."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from recordgate import formats
from recordgate.datasets.manifests.statement import Folder
from recordgate.formats.jsonl.container import NAMED
from recordgate.formats.shard import Container

FORMATS = (None, "parquet", "arrow", "jsonl", "webdataset")
_NO_DATA = re.compile(
    r"(^|/)(\.|__[^/]*/|(config|state|dataset_(infos?|dict))\.json$|metadata\.(jsonl|parquet)$)"
)
_WORDS = {
    "train": "train|training",
    "validation": "validation|valid|dev|val",
    "test": "test|testing|eval|evaluation",
}
_SHARDED = re.compile(r"data/(\w+(?:\.\w+)*)-\d{5}-of-\d{5}[^/]*\.[^/]*")
# A word in a folder's name, and then in a file's.
_PLACES = r"(^|[-._ \d/])({})([-._ \d][^/]*)?/", r"(^|[-._ \d/])({})[-._ \d][^/]*$"


class Splits(NamedTuple):
    files: dict[str, frozenset[str]]
    unmatched: tuple[tuple[str, str], ...] = ()  # Splits, each with a path that leads nowhere.


def _format_of(name: str) -> str | None:
    container: Container | None = formats.named_by(name)
    return container.format if container else "jsonl" if NAMED.search(name) else None


def is_data(name: str) -> bool:
    return _format_of(name) in FORMATS[1:] and not _NO_DATA.search(name)


def _data_by_start(folder: Folder) -> dict[str, list[str]]:
    """By their first folder, as a card may have thousands of configs. All are under "" too."""
    found = defaultdict(list)
    for name in filter(is_data, folder.names):
        if folder.format in (None, _format_of(name)):
            for start in {"", name.rpartition("/")[0].partition("/")[0], os.path.dirname(name)}:
                found[start].append(name)
    return found


def splits_of(folder: Folder, config: str, said: Any, info: Any) -> Splits:
    """`said` is the config's entry under `configs`, if it has one."""
    inside = os.path.normpath((said or {}).get("data_dir") or os.curdir)
    globs = _globs((said or {}).get("data_files"), inside)
    if said is None and config != "default":  # As a loading script's card has it.
        globs = {str(s["name"]): [f"{config}/{s['name']}-*"] for s in info.get("splits") or ()}
        if not any(_matching(folder, own[0]) for own in globs.values()):
            is_alone = not any(name.startswith(f"{config}/") for name in folder.names)
            if not is_alone or len(folder.memo(_top_folders) - {"data", ""}) > 0:
                return Splits(dict.fromkeys(globs, frozenset()))
            globs = {}
    if not globs:
        prefix = "" if inside == os.curdir else f"{inside}/"
        usual = (name for name in folder.usual() if name.startswith(prefix) and is_data(name))
        return Splits(_by_names(prefix, [name.removeprefix(prefix) for name in usual]))
    matches = {glob: _matching(folder, glob) for own in globs.values() for glob in own}
    kinds = Counter(_format_of(name) for names in matches.values() for name in names)
    kind = max(
        kinds, key=lambda kind: (kinds[kind], kind == "webdataset", kind == "parquet"), default=None
    )
    files = {
        split: frozenset(name for glob in own for name in matches[glob] if _format_of(name) == kind)
        for split, own in globs.items()
    }
    unmatched = ((split, glob) for split, own in globs.items() for glob in own if not matches[glob])
    return Splits(files, tuple(unmatched))


def _top_folders(folder: Folder) -> set[str]:
    return {
        start.partition("/")[0] for start, names in folder.memo(_data_by_start).items() if names
    }


def _globs(stated: Any, inside: str) -> dict[str, list[str]]:
    if isinstance(stated, dict):
        stated = [{"split": split, "path": path} for split, path in stated.items()]
    globs: dict[str, list[str]] = {}
    for item in stated if isinstance(stated, list) else filter(None, [stated]):
        split, paths = ("train", item) if isinstance(item, str) else (item["split"], item["path"])
        paths = (os.path.join(inside, p) for p in (paths if isinstance(paths, list) else [paths]))
        globs.setdefault(str(split), []).extend(map(os.path.normpath, paths))
    return globs


def _matching(folder: Folder, glob: str) -> list[str]:
    """Only `**` crosses folders."""
    if glob in folder.names:
        return [glob] if _format_of(glob) in FORMATS[1:] else []
    parent = os.path.dirname(glob)
    start = (
        parent if not re.search(r"[*?[]", parent) and "**" not in glob else parent.partition("/")[0]
    )
    names = folder.memo(_data_by_start).get("" if re.search(r"[*?[]", start) else start, ())
    return [name for name in names if _fits(name.split("/"), glob.split("/"))]


def _fits(parts: list[str], globs: list[str]) -> bool:
    reached = {0}  # How many of the parts the globs so far can stand for.
    for glob in globs:
        if glob == "**":
            reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(parts) and fnmatchcase(parts[n], glob)}
    return len(parts) in reached


def _by_names(prefix: str, names: Iterable[str]) -> dict[str, frozenset[str]]:
    """The first of the library's rules that any file meets."""
    found = defaultdict(set)
    for name in names:
        if sharded := _SHARDED.fullmatch(name):
            found[sharded[1]].add(name)
    for place in _PLACES:
        for split, words in _WORDS.items() if not found else ():
            if own := set(filter(re.compile(place.format(words)).search, names)):
                found[split] = own
    every = found or ({"train": set(names)} if names else {})
    return {split: frozenset(prefix + name for name in own) for split, own in every.items()}
