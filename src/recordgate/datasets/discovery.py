"""Finds a dataset's shards, and the split of each."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from recordgate import formats, storage
from recordgate.datasets import shard_names
from recordgate.datasets.manifests import read_manifests
from recordgate.datasets.manifests import tfds as dataset_info
from recordgate.datasets.manifests.statement import Folder, Statement
from recordgate.datasets.splits import splits_of
from recordgate.errors import RecordgateError
from recordgate.formats.jsonl.container import JSON_LINES, NAMED
from recordgate.formats.names import Split, bare
from recordgate.formats.partitions import Partitioning
from recordgate.formats.shard import Container, File, Reading
from recordgate.storage.globs import Glob, is_glob
from recordgate.storage.stats import SPECIAL, UNREACHABLE, Stat


class Listing(NamedTuple):
    dataset: "Dataset"
    files: list[File]  # Sorted by name.
    passed_over: list[str]
    single: bool = False  # The dataset was named as one file.
    unnamed: tuple[File, ...] = ()  # Passed over for their names alone.
    aliases: tuple[str, ...] = ()  # Passed over as second names, through links, of shards.
    assumed_splits: tuple[str, ...] = ()  # Sub-folders that were taken for splits.
    idle_splits: tuple[tuple[str, str], ...] = ()  # The `--split` flags that match no file.
    idle_patterns: tuple[str, ...] = ()
    infos: tuple[Statement, ...] = ()
    is_left_out: Callable[[str], bool] | None = None  # By a glob or `--pattern`, if there is one.

    def partitioning(self, above: str = "") -> Partitioning:
        """The shards that a pattern leaves out still count for a column's type."""
        others = self.passed_over if self.is_left_out else []
        others = [name for name in others if not shard_names.is_hidden(name)]
        return Partitioning.of([*(file.name for file in self.files), *others], above)


class Place(NamedTuple):
    """The dataset whose contract applies to some shards. They may be only a part of it."""

    folder: str
    is_part: bool = False
    split: str | None = None  # What that dataset calls the split of the part's shards,
    exceptions: tuple[tuple[str, str | None], ...] = ()  # and of the few in another.
    whole: frozenset[str | None] = frozenset()  # The splits that the part has every shard of.
    others: frozenset[str | None] = frozenset()
    is_all: bool = True  # It has every shard that there is.
    partitioning: Partitioning | None = None  # That dataset's.
    config: str | None = None  # The one of its configs that has these shards.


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
    format: str | None = None  # Which container its shards are, as `--format` says.
    config: str | None = None  # Of a Hugging Face dataset.
    reading: Reading = Reading()  # noqa: RUF009 (it is frozen)
    place: Place | None = None  # None until `enclosing.placed` has looked for it.

    def folder(self) -> str:
        """What its shards' names are relative to."""
        if storage.stat(self.location) is not None:
            return os.path.dirname(self.location)
        glob = self.glob()
        return glob.root if glob else self.location

    def home(self) -> str:
        """Where its contract and options are."""
        return self.place.folder if self.place else self.folder()

    def reads_whole(self, split: str | None) -> bool:
        return self.place is None or split not in self.place.others

    def glob(self) -> Glob | None:
        """None if the location has no wildcard, or is a folder with one in its name."""
        is_pattern = is_glob(self.location) and storage.list_files(self.location) is None
        return Glob(self.location) if is_pattern else None

    def discover(self) -> Listing:
        found, place = self._list(), self.place
        if not (place and place.is_part):
            return found
        splits = dict(place.exceptions)
        files = [file._replace(split=splits.get(file.name, place.split)) for file in found.files]
        return found._replace(files=files, assumed_splits=())

    def _list(self) -> Listing:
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
        infos = tuple(self._manifests())
        shards = self._shards(infos)
        for name in shards:
            _require_readable(self._path(name), self.stats[name])
        splits = self._splits(shards, infos)
        aliases = self._aliases(splits)
        if aliases:
            splits = self._splits([name for name in shards if name not in aliases], infos)
        files = list(self._files(splits, infos))
        passed_over = [name for name in self.names if name not in splits]
        known = aliases.union(*(info.twins | info.others for info in infos))
        unknown = [n for n in passed_over if n not in known and self._is_asked_for(n) is None]
        return Listing(
            dataset,
            files,
            passed_over,
            unnamed=tuple(File(n, self._path(n), self.stats[n].size) for n in unknown),
            aliases=tuple(sorted(aliases)),
            assumed_splits=tuple(sorted({s.name for s in splits.values() if s.name and s.assumed})),
            idle_splits=tuple(s for s in dataset.splits if not _matches_any(shards, s[1])),
            idle_patterns=tuple(p for p in dataset.patterns if not _matches_any(shards, p)),
            infos=infos,
            is_left_out=self._is_left_out if self.glob or dataset.patterns else None,
        )

    def _files(self, splits: dict[str, Split], infos: Sequence[Statement]) -> Iterator[File]:
        said: dict[str, dict[str, Any]] = defaultdict(dict)
        for info in infos:
            for name, shard in info.shards.items():
                if shard.records is not None:
                    listed_in = os.path.basename(info.name)
                    said[name] |= {"listed_records": shard.records, "listed_in": listed_in}
                    said[name] |= {"listed_md5": shard.md5} if shard.md5 else {}
            for name in info.counts_by[1]:
                said[name]["counted_by"] = info.name, info.counts_by[0]
            for total in info.totals:
                for name in total.names:
                    said[name]["totals"] = *said[name].get("totals", ()), (info.name, total.label)
        for name, split in splits.items():
            size, version, *_ = self.stats[name]
            yield File(name, self._path(name), size, split.name, version, **said.get(name, {}))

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
        base = bare(name)
        if base.endswith(shard_names.SIDE_ENDINGS):
            asked = dataset.patterns or ((dataset.location,) if globbed else ())
            ending = os.path.splitext(base)[1]
            if not any(bare(glob).endswith(ending) for glob in asked):
                return False
        if dataset.patterns:
            return any(_matches(name, glob) for glob in dataset.patterns)
        return globbed or None

    def _usual(self, names: list[str], format: str | None = None) -> set[str]:
        """Which of these files are shards, by the flags and by their names."""
        answers = {name: self._is_asked_for(name) for name in names}
        undecided = [name for name, answer in answers.items() if answer is None]
        asked, format = (
            {n for n, answer in answers.items() if answer},
            format or self.dataset.format,
        )
        if rows := self.dataset.reading.container:
            return asked | {name for name in undecided if rows.is_shard(bare(name))}
        wanted = formats.of_format(format) if format else None
        usual = asked | shard_names.find_shards(undecided, self.stats, self._sniff, wanted)
        if usual or wanted not in (None, JSON_LINES):
            return usual
        return shard_names.json_with_lines(
            dict.fromkeys(filter(self._is_wanted, names)), self._holds_lines
        )

    def _shards(self, infos: Sequence[Statement]) -> list[str]:
        """What a manifest says wins over a file's name."""
        listed = {name for info in infos for name in info.files() if self._is_wanted(name)}
        twins = {name for info in infos for name in info.twins} - listed
        others = {name for info in infos for name in info.others} - listed
        complete = tuple(info.folder for info in infos if info.is_complete)
        old = {name for info in infos if info.is_complete for name in (*info.twins, *info.others)}
        left = [
            name
            for name in self.names
            if name in listed
            or (name not in old and self._is_asked_for(name))
            or not (name in twins or name in others or name.startswith(complete))
        ]
        stated = {info.format for info in infos if info.format}
        format = min(stated) if len(stated) == 1 and stated != {"tfrecord"} else None
        unlisted = [name for name in left if not (name in listed and name.startswith(complete))]
        usual = self._usual(unlisted, format)
        if listed and not all(map(NAMED.search, listed)):
            usual = {name for name in usual if not NAMED.search(name) or self._is_asked_for(name)}
        return [name for name in left if name in listed or name in usual]

    def _splits(self, shards: list[str], infos: Sequence[Statement]) -> dict[str, Split]:
        splits = dict(zip(shards, splits_of(shards), strict=True))
        for name in shards if not self.dataset.reading.container else ():
            if (container := formats.named_by(name)) and (own := container.split_of(name)):
                splits[name] = own
        stated: dict[str, str | None] = {}
        for info in infos:
            for total in (total for total in info.totals if total.split or info.has_splits):
                stated |= dict.fromkeys(total.names, total.split)
            stated |= {name: shard.split for name, shard in info.shards.items() if shard.split}
        for name in shards:
            if (split := self.dataset.named_split(name)) or name in stated:
                splits[name] = Split(split or stated[name])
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

    def _is_wanted(self, name: str) -> bool:
        """Whether a shard that a side file lists is missed if it is not there."""
        if not name:  # One whose name is not known.
            return not (self.glob or self.dataset.patterns or self.dataset.only)
        dataset = self.dataset
        if NAMED.search(name) and dataset.only is None and not shard_names.is_hidden(name):
            is_matched = not dataset.patterns or any(_matches(name, g) for g in dataset.patterns)
            return self._is_within(name) and is_matched  # A .json file may hold lines.
        return self._is_within(name) and self._is_asked_for(name) is not False

    def _is_left_out(self, name: str) -> bool:
        return not self._is_wanted(name)

    def _read(self, name: str) -> str:
        _require_readable(self._path(name), self.stats[name])
        return storage.read_text(self._path(name))

    def _manifests(self) -> Iterator[Statement]:
        dataset = self.dataset
        usual = cache(lambda: self._usual([n for n in self.names if not self._is_left_out(n)]))
        folder = Folder(
            self.root,
            self.stats,
            self._read,
            self._is_wanted,
            usual,
            dataset.format,
            dataset.config,
        )
        return iter(()) if dataset.reading.container else read_manifests(folder)

    def _holds_lines(self, name: str) -> bool:
        size = self.stats[name].size
        return size > 0 and JSON_LINES.holds_lines(File(name, self._path(name), size))

    def _sniff(self, name: str) -> Container | None:
        return formats.peek(self._path(name), self.stats[name].size)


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
