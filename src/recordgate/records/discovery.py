"""Finds a dataset's shards, and the split of each."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import NamedTuple

from recordgate import _native, storage
from recordgate.errors import RecordgateError
from recordgate.records import stream
from recordgate.records.shard import Reading
from recordgate.storage.local import UNREADABLE

_SHARD_NAME = re.compile(
    r"records\..*|.*tfrec.*|.*\.(records?|pbr|recordio)|part-.*|.*-\d{5,}-of-\d{5,}.*", re.DOTALL
)
_SIDE_FILES = (".json", ".pbtxt", ".idx", ".index", ".crc", ".md5", ".sha1", ".sha256")
_MOST_OPENED = 100  # Of the files passed over.
_SPLIT_WORDS = ("train", "val", "validation", "eval", "dev", "test")


class File(NamedTuple):
    name: str  # Relative to the dataset.
    path: str
    size: int
    split: str | None = None


class Listing(NamedTuple):
    files: list[File]  # Sorted by name.
    passed_over: list[str]
    single: bool = False  # The dataset was named as one file.
    overlooked: tuple[str, ...] = ()  # Passed over for their names alone, and holding records.
    idle_splits: tuple[tuple[str, str], ...] = ()  # The `--split` flags that match no file.


@dataclass(frozen=True)
class Dataset:
    """Where a dataset is and how to read it. Making one touches no storage."""

    location: str
    patterns: tuple[str, ...] = ()
    splits: tuple[tuple[str, str], ...] = ()  # Names with their globs.
    only: frozenset[str] | None = None  # The shards' names, where they are known.
    reading: Reading = Reading()  # noqa: RUF009 (it is frozen)

    def folder(self) -> str:
        """Where the dataset's contract and options are, and what its shards are relative to."""
        if storage.file_size(self.location) is not None:
            return os.path.dirname(self.location)
        if _is_glob(self.location) and storage.list_files(self.location) is None:
            return _glob_root(self.location)
        return self.location

    def discover(self) -> Listing:
        size = storage.file_size(self.location)
        if size is not None:
            name = os.path.basename(self.location)
            return Listing([File(name, self.location, size, self._named_split(name))], [], True)
        files, passed_over, unknown = [], [], []
        for name, (path, size, globbed) in sorted(self._candidates().items()):
            is_shard = self._is_shard(name, globbed)
            # A broken link may stand for a whole split, as when a volume is not mounted.
            if size == UNREADABLE and (is_shard or _may_be_folder(name, path)):
                raise RecordgateError(f"cannot read {path}: it is a broken link or a special file")
            if not is_shard:
                passed_over.append(name)
                if size > 0 and self._is_shard(name, globbed=True):
                    unknown.append(File(name, path, size))
            else:
                files.append(File(name, path, size, self._named_split(name) or _split_of(name)))
        idle = (s for s in self.splits if not any(_matches(file.name, s[1]) for file in files))
        overlooked = (file.name for file in unknown[:_MOST_OPENED] if _holds_records(file))
        return Listing(files, passed_over, False, tuple(overlooked), tuple(idle))

    def _candidates(self) -> dict[str, tuple[str, int, bool]]:
        """By name: the path, the size, and whether the glob named the file itself."""
        location = self.location
        files = storage.list_files(location)
        if files is not None:
            return {name: (os.path.join(location, name), size, False) for name, size in files}
        matches = storage.match(location) if _is_glob(location) else []
        if not matches:
            raise RecordgateError(f"no file or folder matches {location}")
        root = _glob_root(location)
        found = {}
        for path, size in sorted(matches, key=lambda match: match[1] is not None):
            name = os.path.relpath(path, root or ".")
            if size is not None:
                found[name] = path, size, not location.endswith("**")
                continue
            for inner, inner_size in storage.list_files(path) or []:
                found[os.path.normpath(os.path.join(name, inner))] = (
                    os.path.join(path, inner),
                    inner_size,
                    False,
                )
        return found

    def _is_shard(self, name: str, globbed: bool) -> bool:
        if self.only is not None:
            return name in self.only
        base = os.path.basename(name).lower().removesuffix(".gz")
        if any(part.startswith(".") for part in name.split("/")):
            return False
        asked = self.patterns or ((self.location,) if globbed else ())
        if base.endswith(_SIDE_FILES):  # Unless a pattern asks for that very ending.
            ending = os.path.splitext(base)[1]
            if not any(glob.lower().removesuffix(".gz").endswith(ending) for glob in asked):
                return False
        if self.patterns:
            return any(_matches(name, glob) for glob in self.patterns)
        rows = self.reading.rows
        return globbed or (rows.is_shard(base) if rows else bool(_SHARD_NAME.fullmatch(base)))

    def _named_split(self, name: str) -> str | None:
        return next((split for split, glob in self.splits if _matches(name, glob)), None)


def _holds_records(file: File) -> bool:
    with suppress(RecordgateError, stream.Broken), stream.Source(file.path, file.size) as source:
        head = source.read(1 << 12)
        chunks = stream.chunks(source, head, stream.compression_of(head, file.path))
        return _native.sniff(next(chunks)) is not None
    return False


def _may_be_folder(name: str, path: str) -> bool:
    hidden = any(part.startswith(".") for part in name.split("/"))
    return not (hidden or os.path.splitext(name)[1] or os.path.exists(path))


def _is_glob(location: str) -> bool:
    return re.search(r"[*?[]", location) is not None


def _glob_root(location: str) -> str:
    root = "/".join(takewhile(lambda part: not _is_glob(part), location.split("/")))
    return root or ("/" if location.startswith("/") else "")


def _matches(name: str, glob: str) -> bool:
    return fnmatchcase(name, glob) or fnmatchcase(os.path.basename(name), glob)


def _split_of(name: str) -> str | None:
    *folders, base = os.fsencode(name).decode("utf-8", "backslashreplace").split("/")
    for folder in folders:
        if folder.startswith("Split-") and folder != "Split-":
            return folder.removeprefix("Split-")
        if folder.lower() in _SPLIT_WORDS:
            return folder.lower()
    for word in re.findall(r"[a-z]+", base.lower()):
        if word in _SPLIT_WORDS:
            return str(word)
    return folders[0] if folders else None
