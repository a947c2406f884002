"""Tells each shard's split from its path."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import islice
from operator import and_
from typing import NamedTuple

from recordgate.formats.names import (
    STATED,
    WEAK_WORDS,
    WORDS,
    Split,
    split_words_in,
    without_partitions,
)


class _Clue(NamedTuple):
    word: str
    is_folder: bool


def splits_of(names: Sequence[str]) -> list[Split]:
    """The splits of a dataset's shards, given their relative paths."""
    paths = [os.fsencode(name).decode("utf-8", "backslashreplace").split("/") for name in names]
    paths = list(map(without_partitions, paths))
    clues = _without_shared(_without_crossing([_clues(path) for path in paths]))
    depth = _telling_depth([path for path, found in zip(paths, clues, strict=True) if not found])
    return [_split(path, found, depth) for path, found in zip(paths, clues, strict=True)]


def _split(path: list[str], clues: list[_Clue], depth: int) -> Split:
    folders = path[:-1]
    for folder in folders:
        if stated := STATED.fullmatch(folder):
            return Split(stated[1])
    if clues:
        return Split(clues[0].word)
    return Split(folders[depth], assumed=True) if folders else Split(None)


def _clues(path: list[str]) -> list[_Clue]:
    """The splits that a path speaks of, the likeliest first."""
    *folders, base = path
    in_folders = [_Clue(folder.lower(), True) for folder in folders if folder.lower() in WORDS]
    weak_folders = [
        _Clue(folder.lower(), True) for folder in folders if folder.lower() in WEAK_WORDS
    ]
    # A dataset's name comes first and is joined by underscores: human_eval-train.tfrecord.
    fields = re.split(r"[-.]", base.lower())[::-1]
    alone = [field for field in fields if field in WORDS + WEAK_WORDS]
    joined = [
        word for field in fields if field not in alone for word in split_words_in(field)[::-1]
    ]
    in_name = [
        _Clue(word, False) for group in (alone, joined) for word in sorted(group, key=_is_weak)
    ]
    if in_name and in_name[0].word in WORDS:
        return [*in_folders, *in_name, *weak_folders]
    return [*in_folders, *weak_folders, *in_name]


def _is_weak(word: str) -> bool:
    return word in WEAK_WORDS


def _without_crossing(clues: list[list[_Clue]]) -> list[list[_Clue]]:
    """A word in file names under both training/ and testing/ would join the two, so is no split."""
    folders: dict[_Clue, set[_Clue]] = defaultdict(set)
    for found in clues:
        if found and not found[0].is_folder:
            folders[found[0]].update(islice((clue for clue in found if clue.is_folder), 1))
    return [[clue for clue in found if len(folders[clue]) < 2] or found for found in clues]


def _without_shared(clues: list[list[_Clue]]) -> list[list[_Clue]]:
    """In dev/train and dev/test, the splits are train and test: a word in all paths is ignored."""
    distinct = {tuple(found) for found in clues}
    if len(distinct) < 2:
        return clues
    shared = reduce(and_, map(Counter, distinct))
    own = {found: list((Counter(found) - shared).elements()) for found in distinct}
    if not all(own.values()):
        return clues
    return [own[tuple(found)] for found in clues]


def _telling_depth(paths: list[list[str]]) -> int:
    """Which folder of a path stands for its split: the first, but in data/train2017/ the second."""
    folders = [path[:-1] for path in paths if path[1:]]
    for depth, names in enumerate(map(set, zip(*folders, strict=False))):
        if len(names) > 1:
            return depth if any(map(split_words_in, names)) else 0
    return 0
