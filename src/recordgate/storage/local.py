"""The local file system."""

import os
import shutil
import stat as modes
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

from recordgate.errors import RecordgateError
from recordgate.storage.stats import SPECIAL, UNREACHABLE, Stat

_MOST_WAYS = 100  # To one folder. Links among folders can multiply the ways without end.


def _to_stat(status: os.stat_result, real_path: str | None = None) -> Stat:
    # Not the inode, which mounted buckets and network shares do not keep steady.
    version = f"{status.st_mtime_ns}-{status.st_ctime_ns}"
    size = status.st_size if modes.S_ISREG(status.st_mode) else SPECIAL
    return Stat(size, version, real_path, status.st_mtime)


def stat(path: str) -> Stat | None:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.islink(path) and not os.path.exists(path):
            raise RecordgateError(f"cannot read {path}: it is a broken link") from None
        return None
    if modes.S_ISDIR(status.st_mode):
        return None
    if not modes.S_ISREG(status.st_mode):
        raise RecordgateError(f"cannot read {path}: it is a pipe or a device; save it to a file")
    return _to_stat(status)


def list_files(
    folder: str, enter: Callable[[str], bool] = lambda name: True
) -> list[tuple[str, Stat]] | None:
    """Follows links, but not back into a folder that it is in. `enter` picks the sub-folders."""
    if not os.path.isdir(folder):
        return None
    files = []
    ways: Counter[str] = Counter()
    # Each folder's name, the real paths down to it, and whether a link led there.
    pending = [("", [os.path.realpath(folder)], False)]
    while pending:
        prefix, real_paths, linked = pending.pop()
        for entry in _entries(os.path.join(folder, prefix), hidden="/." in f"/{prefix}"):
            name = prefix + entry.name
            real_path = os.path.join(real_paths[-1], entry.name)
            try:
                status = entry.stat()
            except OSError as error:
                gone = isinstance(error, FileNotFoundError)
                if entry.is_symlink() or not gone:
                    cause = "it is a broken link" if gone else str(error.strerror)
                    files.append((name, Stat(UNREACHABLE, cause)))
                continue
            if not modes.S_ISDIR(status.st_mode):
                files.append((name, _to_stat(status, real_path if linked else None)))
                continue
            real_path = os.path.realpath(real_path) if entry.is_symlink() else real_path
            if real_path in real_paths or not enter(name):
                continue
            ways[real_path] += 1
            if ways[real_path] > _MOST_WAYS:
                raise RecordgateError(
                    f"cannot list {folder}: links lead to {real_path} in over {_MOST_WAYS} ways"
                )
            pending.append((f"{name}/", [*real_paths, real_path], linked or entry.is_symlink()))
    return files


def _entries(folder: str, hidden: bool) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as scan:
            return list(scan)
    except OSError as error:
        if hidden:  # No shard is looked for there.
            return []
        name = os.path.normpath(folder)
        raise RecordgateError(f"cannot list {name}: {error.strerror}") from error


def open_file(path: str) -> IO[bytes]:
    return open(path, "rb")


def _staging_name(path: str) -> str:
    """A hidden sibling, which discovery passes over if a kill leaves it behind."""
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    return os.path.join(folder, f".recordgate-{os.urandom(6).hex()}.partial")


def _mode_in_place_of(path: str, mode: int) -> int:
    """What replaces a file or folder is open to nobody to whom that was closed."""
    return mode & (os.stat(path).st_mode | modes.S_IRWXU) if os.path.exists(path) else mode


@contextmanager
def write_whole(path: str, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """The file has `mode`, less the umask, from the moment that it is made."""
    if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/stdout: never replace it.
        with open(path, "wb") as file:
            yield file
        return
    path = os.path.realpath(path)
    staging = _staging_name(path)
    try:
        opener = partial(os.open, mode=_mode_in_place_of(path, mode))
        with open(staging, "xb", opener=opener) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(staging, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(staging)


@contextmanager
def folder_whole(path: str, mode: int = 0o777) -> Iterator[str]:
    """A folder to fill, which takes the place of `path` (absent or empty) when the block ends."""
    if os.path.exists(path) and (not os.path.isdir(path) or os.listdir(path)):
        raise RecordgateError(f"{path} already holds files; name a new or empty folder")
    if os.path.realpath(path) == os.getcwd() or os.path.ismount(path):
        raise RecordgateError(f"{path} cannot be replaced in one step; name a new folder inside it")
    path = os.path.realpath(path)
    staging = _staging_name(path)
    try:
        os.mkdir(staging, _mode_in_place_of(path, mode))
        yield staging
        os.replace(staging, path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def delete(path: str) -> None:
    os.unlink(os.path.realpath(path))  # As `write_whole` replaces the file and not a link to it.
