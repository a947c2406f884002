"""Hashes what a cache entry depends on: the settings, the program and the shard's file."""

import dataclasses
import os
import sys
import time
from collections.abc import Mapping, Set
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import metadata
from pathlib import Path

from recordgate import _native, storage
from recordgate.formats.shard import File

# A finding can depend on their versions.
_READERS = ("array-record", "imagecodecs", "isal", "numpy", "pillow", "protobuf", "pyarrow")
# File systems keep times in steps: whole seconds (two on FAT), or a tick of the kernel's clock.
_LONG_STEP, _SHORT_STEP = 2.0, 0.02


def digest(*values: object) -> str:
    """Equal for equal values, in every process."""
    return sha256(ascii(_plain(values)).encode()).hexdigest()


def _plain(value: object) -> object:
    if value is None or isinstance(value, str | bytes | int | float):
        return value
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, Set):
        return sorted(map(_plain, value), key=ascii)
    if isinstance(value, Mapping):
        return _plain(list(value.items()))
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value) if field.compare)
        return [type(value).__name__, *(_plain(getattr(value, name)) for name in names)]
    raise TypeError(f"a cache entry cannot be bound to a {type(value).__name__}")


@cache
def program() -> str:
    """The code itself, as two builds can have one version number, and the libraries that read."""
    code = sha256()
    for path in [*sorted(Path(__file__).parents[1].rglob("*.py")), Path(_native.__file__)]:
        code.update(path.read_bytes())
    versions = {}
    for name in _READERS:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return digest(code.digest(), sys.version_info[:2], versions)


def identity(file: File) -> str | None:
    """What changes whenever a listed file does. None if the storage has nothing of the kind."""
    if storage.is_url(file.path):
        return None if file.version in ("", "0", "0.0", "None") else file.version
    with storage.failing_as("read", file.path):
        status = os.stat(file.path)
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def wait_until_a_write_would_show(file: File) -> None:
    """A file that is written twice in one step of the clock keeps its times."""
    if not storage.is_url(file.path):
        with storage.failing_as("read", file.path):
            changed = os.stat(file.path).st_ctime_ns
        step = _SHORT_STEP if changed % 10**9 else _LONG_STEP
        time.sleep(min(step, max(0, changed / 1e9 + step - time.time())))


def is_as_listed(file: File) -> bool:
    now = storage.stat(file.path)
    return now is not None and (now.size, now.version) == (file.size, file.version)
