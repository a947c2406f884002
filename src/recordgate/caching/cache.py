"""Reads, writes and trims the cache folder, which several runs may use at once."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from recordgate import storage
from recordgate.caching import binding, entries
from recordgate.datasets.discovery import Dataset
from recordgate.errors import RecordgateError
from recordgate.formats.shard import Shard
from recordgate.progress import Progress
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.storage.permissions import OWNER, write_for

_SUBFOLDER = "recordgate-cache"  # Nothing outside it is listed or deleted.
_ENTRY = re.compile(r"[0-9a-f]{64}\.entry")
_HALF_WRITTEN = re.compile(r"\..*\.partial")
_ABANDONED_SECONDS = 24 * 3600
_LEAST_BYTES = 4096  # What a file takes, however small it is.
_IN_MEMORY = 4 << 20  # Of an entry on its way in or out.


@dataclass
class Reuse(Part):
    read: set[str] = field(default_factory=set)  # The shards that had to be read, by path.
    used: set[str] = field(default_factory=set)  # The entries that were read or written.
    troubles: set[str] = field(default_factory=set)  # What the user should hear of.


def _spool() -> IO[bytes]:
    return SpooledTemporaryFile(_IN_MEMORY)


@dataclass(frozen=True)
class Cache:
    folder: str
    max_bytes: int
    settings: str  # A digest of all that applies to every shard, such as the contract.

    @staticmethod
    def at(location: str, max_bytes: int, dataset: Dataset, *settings: object) -> "Cache":
        if not location or location == "-" or os.path.isfile(location):
            raise RecordgateError(f'--cache takes a folder, and "{location}" is none')
        folder = f"{storage.resolved(location)}/{_SUBFOLDER}"
        glob = dataset.glob()
        root = storage.resolved(glob.root if glob else dataset.location).rstrip("/")
        inside = f"{folder}/{'0' * 64}.entry".removeprefix(f"{root}/")
        if folder.startswith(f"{root}/") and (glob is None or glob.takes_in(inside)):
            raise RecordgateError(f"the cache {location} is inside the dataset; put it elsewhere")
        return Cache(folder, max_bytes, binding.digest(*settings))

    def make_private(self) -> bool:
        """Closes a local folder to other users. False if it is another user's."""
        if not storage.is_url(self.folder):
            with suppress(OSError):  # A cache that cannot be written is told of as the run ends.
                os.makedirs(self.folder, OWNER, exist_ok=True)
                if os.stat(self.folder).st_uid != os.geteuid():
                    return False
                os.chmod(self.folder, OWNER)
        return True

    def through(
        self, shard: Shard, work: Callable[[], Iterator[Any]], *task: object
    ) -> Iterator[Any]:
        """What `work` yields for a shard, from an entry if there is one, and then a tally.

        `task` tells this work from any other on the same shard.
        """
        file, tally = shard.file, Tally()
        # A file's new entry takes the place of its old one.
        place = storage.resolved(file.path), file.name, file.split, shard.span, *task
        name = f"{binding.digest(binding.program(), self.settings, shard.reading, place)}.entry"
        tally[Reuse].used.add(name)
        identity = binding.identity(file)
        bound = binding.digest(name, identity, file._replace(path=""))
        with _spool() as copy:
            if identity and (items := self._load(name, bound, copy)):
                yield from items
                yield Progress(expected=-file.size if not task and shard.span.first == 0 else 0)
                yield tally
                return
        tally[Reuse].read.add(file.path)
        if identity is None:
            tally[Reuse].troubles.add("The storage does not tell when a shard has changed.")
            yield from work()
        else:
            yield from self._store(name, bound, shard, work, tally[Reuse])
        yield tally

    def _load(self, name: str, bound: str, copy: IO[bytes]) -> Iterator[Any] | None:
        path = f"{self.folder}/{name}"
        try:
            with storage.open_file(path) as source:
                items = entries.read(source, bound, copy)
        except Exception:  # Whatever is wrong with an entry, its shard can be read instead.
            return None
        if not storage.is_url(path):
            with suppress(OSError):
                os.utime(path)  # So that it is among the last to be trimmed.
        return items

    def _store(
        self, name: str, bound: str, shard: Shard, work: Callable[[], Iterator[Any]], reuse: Reuse
    ) -> Iterator[Any]:
        binding.wait_until_a_write_would_show(shard.file)
        with _spool() as spool:
            writer = entries.Writer(spool, bound)
            for item in work():
                if not isinstance(item, Progress):
                    with storage.failing_as("write", "a temporary file (see TMPDIR)"):
                        writer.add(item)
                yield item
            writer.finish()
            if spool.tell() > self.max_bytes or not binding.is_as_listed(shard.file):
                return
            spool.seek(0)
            try:
                with write_for(OWNER, f"{self.folder}/{name}") as entry:
                    shutil.copyfileobj(spool, entry)
            except RecordgateError as error:
                cause = str(error).replace(f"/{name}", "")
                reuse.troubles.add(f"Not all was kept for the next run: {cause}.")

    def trim(self, reuse: Reuse) -> None:
        """Deletes entries until the rest fit: the oldest first, and this run's last."""
        try:
            files = storage.list_files(self.folder) or []
        except RecordgateError as error:
            reuse.troubles.add(f"The cache was not trimmed: {error}.")
            return
        kept, unwanted = 0, []
        for name, stat in sorted(files, key=lambda f: (f[0] not in reuse.used, -f[1].modified)):
            if _HALF_WRITTEN.fullmatch(name) and stat.modified < time.time() - _ABANDONED_SECONDS:
                unwanted.append(name)
            elif _ENTRY.fullmatch(name):
                kept += max(stat.size, _LEAST_BYTES)
                unwanted += [name] if kept > self.max_bytes else []
        if reuse.used.intersection(unwanted):
            reuse.troubles.add("The cache is too small for this dataset; raise --max-cache-bytes.")
        for path in (f"{self.folder}/{name}" for name in unwanted):
            with suppress(RecordgateError):  # Another run may have been first.
                storage.delete(path) if storage.is_url(path) else _unlink(path)


def _unlink(path: str) -> None:
    """Unlike `storage.delete`, it does not follow a link out of the cache."""
    with storage.failing_as("delete", path):
        os.unlink(path)
