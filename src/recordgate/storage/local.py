"""The local file system."""

import glob
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from recordgate.errors import RecordgateError

# The size listed for a broken link or a special file. It matters only if it is named as a shard.
UNREADABLE = -1


def file_size(path: str) -> int | None:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(status.st_mode):
        return None
    if not stat.S_ISREG(status.st_mode):
        raise RecordgateError(f"cannot read {path}: it is a pipe or a device; save it to a file")
    return status.st_size


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else UNREADABLE


def list_files(folder: str) -> list[tuple[str, int]] | None:
    return list(_walk(folder, frozenset())) if os.path.isdir(folder) else None


def _walk(folder: str, above: frozenset[str]) -> Iterator[tuple[str, int]]:
    real = os.path.realpath(folder)
    if real in above:  # A link to a folder that holds it.
        return
    with os.scandir(folder) as scan:
        entries = list(scan)
    for entry in entries:
        if entry.is_dir():
            for name, size in _walk(entry.path, above | {real}):
                yield f"{entry.name}/{name}", size
        else:
            yield entry.name, _size(entry.path)


def match(pattern: str) -> Iterator[tuple[str, int | None]]:
    for path in glob.iglob(pattern, recursive=True):
        yield path, None if os.path.isdir(path) else _size(path)


def open_file(path: str) -> IO[bytes]:
    return open(path, "rb")


def _staging_name(path: str) -> str:
    """A hidden sibling, which discovery passes over if a kill leaves it behind."""
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    return os.path.join(folder, f".recordgate-{os.urandom(6).hex()}.partial")


@contextmanager
def write_whole(path: str) -> Iterator[IO[bytes]]:
    if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/stdout: never replace it.
        with open(path, "wb") as file:
            yield file
        return
    path = os.path.realpath(path)
    staging = _staging_name(path)
    try:
        with open(staging, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(staging, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(staging)


@contextmanager
def folder_whole(path: str) -> Iterator[str]:
    """A folder to fill, which takes the place of `path` (absent or empty) when the block ends."""
    if os.path.exists(path) and (not os.path.isdir(path) or os.listdir(path)):
        raise RecordgateError(f"{path} already holds files; name a new or empty folder")
    if os.path.realpath(path) == os.getcwd() or os.path.ismount(path):
        raise RecordgateError(f"{path} cannot be replaced in one step; name a new folder inside it")
    path = os.path.realpath(path)
    staging = _staging_name(path)
    try:
        os.mkdir(staging)
        yield staging
        os.replace(staging, path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def delete(path: str) -> None:
    os.unlink(path)
