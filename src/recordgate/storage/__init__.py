"""Files, local or behind a URL. Every failure to read or write is a RecordgateError."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import IO

from recordgate.errors import Denied, RecordgateError
from recordgate.limits import MAX_CONFIG_BYTES
from recordgate.storage import local
from recordgate.storage.stats import Stat

PathLike = str | os.PathLike[str]


def is_url(path: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", path) is not None


def _system(path: str) -> ModuleType:
    if not is_url(path):
        return local
    from recordgate.storage import remote  # Imports Beam, which takes seconds.

    return remote


@contextmanager
def failing_as(verb: str, path: str) -> Iterator[None]:
    """Turns a storage failure into "cannot VERB PATH: cause", which is a `Denied` if it is one."""
    # Cloud clients share no base class for their errors.
    caught = Exception if is_url(path) else OSError
    try:
        yield
    except RecordgateError as error:
        if type(error) is RecordgateError and isinstance(error.__cause__, PermissionError):
            raise Denied(*error.args) from error.__cause__
        raise
    except caught as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        kind = Denied if isinstance(error, PermissionError) else RecordgateError
        raise kind(f"cannot {verb} {path}: {cause}") from error


def stat(path: str) -> Stat | None:
    """None if there is no file at `path`. A folder is none."""
    with failing_as("read", path):
        found: Stat | None = _system(path).stat(path)
    return found


def file_size(path: str) -> int | None:
    found = stat(path)
    return None if found is None else found.size


def list_files(folder: str) -> list[tuple[str, Stat]] | None:
    """Each file at any depth, by its relative path. None if there is no such folder."""
    with failing_as("list", folder):
        files: list[tuple[str, Stat]] | None = _system(folder).list_files(folder)
    return files


def resolved(path: str) -> str:
    """The one spelling of a path, which need not exist."""
    return path.rstrip("/") if is_url(path) else os.path.realpath(path)


def same_file(a: str, b: str) -> bool:
    """Two names can also be one file through a hard link, or where letter case does not count."""
    return resolved(a) == resolved(b) or (
        os.path.exists(a) and os.path.exists(b) and os.path.samefile(a, b)
    )


def open_file(path: str) -> IO[bytes]:
    """Opens a file for reading. Wrap the reads in `failing_as`."""
    with failing_as("read", path):
        file: IO[bytes] = _system(path).open_file(path)
    return file


def read_bytes(path: str, limit: int = MAX_CONFIG_BYTES) -> bytes:
    """A whole small file, such as a contract."""
    with open_file(path) as file, failing_as("read", path):
        data = bytearray()
        while chunk := file.read(1 << 20):
            data += chunk
            if len(data) > limit:
                raise RecordgateError(f"{path} is larger than the limit of {limit:,} bytes")
    return bytes(data)


def read_text(path: str, limit: int = MAX_CONFIG_BYTES) -> str:
    """A whole small UTF-8 file."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise RecordgateError(f"{path}:{line}: not UTF-8 text; save it as UTF-8") from error


@contextmanager
def write_whole(path: str) -> Iterator[IO[bytes]]:
    """A file that appears at `path` only when the block ends without an exception."""
    with failing_as("write", path), _system(path).write_whole(path) as file:
        yield file


def write_text(path: str, text: str) -> None:
    with write_whole(path) as file:
        file.write(text.encode())


def delete(path: str) -> None:
    with failing_as("delete", path):
        _system(path).delete(path)
