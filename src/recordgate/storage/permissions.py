"""Who may read what is written: a copy is no more readable than its sources."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from recordgate import storage
from recordgate.storage import local

EVERYONE, OWNER_AND_GROUP, OWNER = 0o777, 0o770, 0o700  # The most that a mode may allow.


def audience(sources: Iterable[str], out: str) -> int:
    """Who can read all of `sources`, and so may read a copy of them at `out`.

    A source's folders count too, except those that also hold `out` and so guard both. Who can
    read an object in a bucket is not known, so its copy is for the owner alone.
    """
    if storage.is_url(out):
        return OWNER
    allowed, group = EVERYONE, _group_of_new_file(out)
    seen = set(Path(os.path.realpath(out)).parents)
    for source in sources:
        if storage.is_url(source) or allowed == OWNER:
            return OWNER
        path = Path(os.path.realpath(source))
        for step in (path, *path.parents):
            if step in seen:
                break
            seen.add(step)
            with storage.failing_as("read", source):
                allowed &= _readers(step.stat(), group)
    return allowed


def _readers(status: os.stat_result, group: int) -> int:
    """`group` is the copy's, whose members may be other people than those of the source's."""
    needed = stat.S_IROTH | (stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else 0)
    if status.st_mode >> 3 & needed != needed:
        return OWNER
    if status.st_mode & needed == needed:
        return EVERYONE
    return OWNER_AND_GROUP if status.st_gid == group else OWNER


def _group_of_new_file(path: str) -> int:
    status = next(filter(os.path.isdir, Path(os.path.realpath(path)).parents), Path("/")).stat()
    inherits = status.st_mode & stat.S_ISGID or os.uname().sysname == "Darwin"
    return status.st_gid if inherits else os.getegid()


@contextmanager
def write_for(readers: int, path: str, *, executable: bool = False) -> Iterator[IO[bytes]]:
    """As `storage.write_whole`, for this audience at most. In a bucket, its own rules apply."""
    if storage.is_url(path):
        whole = storage.write_whole(path)
    else:
        whole = local.write_whole(path, readers & (0o777 if executable else 0o666))
    with storage.failing_as("write", path), whole as file:
        yield file
