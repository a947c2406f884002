"""Finds a dataset's shards, and the split of each."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from recordgate import storage
from recordgate.errors import RecordgateError
from recordgate.records import containers, dataset_info, shard_names, stream
from recordgate.records.shard import File, Reading
from recordgate.records.splits import Split, splits_of
from recordgate.storage.globs import Glob, is_glob
from recordgate.storage.stats import SPECIAL, UNREACHABLE, Stat

_MOST_OPENED = 100  # Of the files passed over.


class Info(NamedTuple):
    """A dataset_info.json of the dataset."""

    name: str
    shards: dict[str, dataset_info.Listed]  # Those asked for, there or not, by relative path.
    fault: str | None = None  # Why it cannot be read.


class Listing(NamedTuple):
    dataset: "Dataset"
    files: list[File]  # Sorted by name.
    passed_over: list[str]
    single: bool = False  # The dataset was named as one file.
    overlooked: tuple[str, ...] = ()  # Passed over for their names alone, and holding records.
    aliases: tuple[str, ...] = ()  # Passed over as second names, through links, of shards.
    assumed_splits: tuple[str, ...] = ()  # Sub-folders that were taken for splits.
    idle_splits: tuple[tuple[str, str], ...] = ()  # The `--split` flags that match no file.
    idle_patterns: tuple[str, ...] = ()
    infos: tuple[Info, ...] = ()


@dataclass(frozen=True)
class Dataset:
    """Where a dataset is and how to read it. Making one touches no storage."""

    location: str
    patterns: tuple[str, ...] = ()
    splits: tuple[tuple[str, str], ...] = ()  # Names with their globs.
    only: frozenset[str] | None = None  # The shards' names, where they are known.
    # Splits with the globs that a trainer reads them by. If given, every match is a shard, whatever
    # its name, and `location` is just what the names are relative to.
    exact: tuple[tuple[str, str], ...] = ()
    reading: Reading = Reading()  # noqa: RUF009 (it is frozen)

    def folder(self) -> str:
        """Where the dataset's contract and options are, and what its shards are relative to."""
        if storage.stat(self.location) is not None:
            return os.path.dirname(self.location)
        glob = self.glob()
        return glob.root if glob else self.location

    def glob(self) -> Glob | None:
        """None if the location has no wildcard, or is a folder with one in its name."""
        is_pattern = is_glob(self.location) and storage.list_files(self.location) is None
        return Glob(self.location) if is_pattern else None

    def discover(self) -> Listing:
        if self.exact:
            return Listing(self, sorted(self._exact_files()), [])
        stat = storage.stat(self.location)
        if stat is None:
            return _Search(self).run()
        name = os.path.basename(self.location)
        file = File(name, self.location, stat.size, self.named_split(name), stat.version)
        return Listing(self, [file], [], single=True)

    def named_split(self, name: str) -> str | None:
        return next((split for split, glob in self.splits if _matches(name, glob)), None)

    def _exact_files(self) -> Iterator[File]:
        for split, pattern in dict.fromkeys(self.exact):
            glob = Glob(pattern)
            for name, stat in glob.list_files():
                path = os.path.join(glob.root, name)
                if glob.names_folder_of(name):
                    raise RecordgateError(
                        f"{pattern} matches a folder, which a trainer cannot read: it holds {path}"
                    )
                if glob.names_file(name):
                    _require_readable(path, stat)
                    name = os.path.relpath(path, self.location)
                    yield File(name, path, stat.size, split, stat.version)


class _Search:
    """One listing of a folder or a glob, sorted into shards and the rest."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.glob = dataset, dataset.glob()
        self.root = self.glob.root if self.glob else dataset.location
        listed = self.glob.list_files() if self.glob else storage.list_files(self.root)
        self.stats = dict(sorted(listed or ()))
        if self.glob and (info := storage.stat(self._path(dataset_info.FILE))):
            self.stats[dataset_info.FILE] = info  # A listing by prefix leaves it out.
        for name, stat in self.stats.items():
            # A broken link may stand for a whole split, as when a volume is not mounted.
            if stat.size == UNREACHABLE and self._may_hold_shards(name):
                _require_readable(self._path(name), stat)
        self.names = [name for name in self.stats if self._is_within(name)]
        if listed is None or (self.glob and not self.names):
            raise RecordgateError(f"no file or folder matches {dataset.location}")

    def run(self) -> Listing:
        dataset = self.dataset
        infos = tuple(self._infos())
        listed = {name: shard for info in infos for name, shard in info.shards.items()}
        shards = self._shards(listed)
        for name in shards:
            _require_readable(self._path(name), self.stats[name])
        splits = self._splits(shards, listed)
        aliases = self._aliases(splits)
        if aliases:
            splits = self._splits([name for name in shards if name not in aliases], listed)
        files = []
        for name, split in splits.items():
            size, version, _ = self.stats[name]
            records = listed[name].records if name in listed else None
            files.append(File(name, self._path(name), size, split.name, version, records))
        passed_over = [name for name in self.names if name not in splits]
        unknown = [n for n in passed_over if n not in aliases and self._is_asked_for(n) is None]
        return Listing(
            dataset,
            files,
            passed_over,
            overlooked=tuple(filter(self._holds_records, unknown[:_MOST_OPENED])),
            aliases=tuple(sorted(aliases)),
            assumed_splits=tuple(sorted({s.name for s in splits.values() if s.name and s.assumed})),
            idle_splits=tuple(s for s in dataset.splits if not _matches_any(shards, s[1])),
            idle_patterns=tuple(p for p in dataset.patterns if not _matches_any(shards, p)),
            infos=infos,
        )

    def _path(self, name: str) -> str:
        return os.path.join(self.root, name)

    def _is_within(self, name: str) -> bool:
        return not self.glob or self.glob.takes_in(name)

    def _may_hold_shards(self, name: str) -> bool:
        return not shard_names.is_side_file(name) and (
            not self.glob or self.glob.reaches_into(name)
        )

    def _is_asked_for(self, name: str) -> bool | None:
        """Whether a file is a shard, or None if that is left to the usual names."""
        dataset = self.dataset
        if dataset.only is not None:
            return name in dataset.only
        if shard_names.is_hidden(name):
            return False
        globbed = bool(self.glob and self.glob.names_file(name))
        base = shard_names.bare(name)
        if base.endswith(shard_names.SIDE_ENDINGS):
            asked = dataset.patterns or ((dataset.location,) if globbed else ())
            ending = os.path.splitext(base)[1]
            if not any(shard_names.bare(glob).endswith(ending) for glob in asked):
                return False
        if dataset.patterns:
            return any(_matches(name, glob) for glob in dataset.patterns)
        return globbed or None

    def _shards(self, listed: Collection[str]) -> list[str]:
        answers = {name: self._is_asked_for(name) for name in self.names}
        undecided = [name for name, answer in answers.items() if answer is None]
        find_shards = (self.dataset.reading.container or containers).find_shards
        usual = find_shards(undecided, self._holds_records)
        return [name for name, asked in answers.items() if asked or name in usual or name in listed]

    def _splits(
        self, shards: list[str], listed: dict[str, dataset_info.Listed]
    ) -> dict[str, Split]:
        splits = dict(zip(shards, splits_of(shards), strict=True))
        for name in shards:
            if stated := self.dataset.named_split(name) or (name in listed and listed[name].split):
                splits[name] = Split(stated)
        return splits

    def _aliases(self, splits: dict[str, Split]) -> set[str]:
        """The further names that links to folders give a shard, unless they add a split to it."""
        if not any(self.stats[name].real_path for name in splits):
            return set()
        root = storage.resolved(self.root or os.curdir)
        names_of = defaultdict(list)
        for name in sorted(splits, key=lambda name: bool(self.stats[name].real_path)):
            names_of[self.stats[name].real_path or os.path.join(root, name)].append(name)
        aliases = set()
        for names in names_of.values():
            stated = {s: n for n in names[::-1] if (s := splits[n]).name and not s.assumed}
            aliases |= set(names) - set(stated.values() or names[:1])
        return aliases

    def _infos(self) -> Iterator[Info]:
        if self.dataset.reading.container:
            return
        for name, stat in self.stats.items():
            folder, base = os.path.split(name)
            if base != dataset_info.FILE or shard_names.is_hidden(name):
                continue
            _require_readable(self._path(name), stat)
            try:
                listed = dataset_info.listed_shards(storage.read_text(self._path(name)))
            except ValueError as error:
                yield Info(name, {}, str(error))
                continue
            shards = {os.path.join(folder, shard.name): shard for shard in listed}
            asked = (n for n in shards if self._is_within(n) and self._is_asked_for(n) is not False)
            yield Info(name, {shard: shards[shard] for shard in asked})

    def _holds_records(self, name: str) -> bool:
        path, size = self._path(name), self.stats[name].size
        if size <= 0:
            return False
        with suppress(RecordgateError), stream.OpenFile(path, size) as file:
            return containers.recognize(stream.Contents(file, 1 << 12)) is not None
        return False


def _require_readable(path: str, stat: Stat) -> None:
    if stat.size < 0:
        cause = "it is a pipe or a device" if stat.size == SPECIAL else stat.version
        raise RecordgateError(f"cannot read {path}: {cause}")


def _matches(name: str, glob: str) -> bool:
    """As `--pattern` and `--split` match: `*` crosses `/`, and `**/` is also no folder."""
    globs = {glob, os.path.normpath(glob), glob.replace("**/", "")}
    return any(fnmatchcase(text, g) for text in (name, os.path.basename(name)) for g in globs)


def _matches_any(names: list[str], glob: str) -> bool:
    return any(_matches(name, glob) for name in names)
