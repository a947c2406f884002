"""Files behind a URL: S3 and Cloud Storage by their own clients, and the rest through Beam.

Beam takes seconds to import, so only what needs it imports it.
"""

import glob
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from typing import IO, Any

from recordgate.errors import RecordgateError
from recordgate.storage.flags import Flags, in_force
from recordgate.storage.objects import Store, bucket_and_key
from recordgate.storage.stats import Stat

# For each scheme with a client of its own: the module, the class, and the extra that it needs.
_CLIENTS = {"s3": ("s3", "S3", "aws"), "gs": ("gcs", "Gcs", "gcp")}
_CLIENT_SETTINGS = (
    *("s3_", "project", "no_auth", "impersonate_", "gcp_oauth_", "gcs_custom_"),  # Flags.
    *("AWS_", "GOOGLE_", "STORAGE_EMULATOR_"),  # Environment variables.
)
_lock = threading.Lock()


def stat(path: str) -> Stat | None:
    with _store_for(path) as store:
        return None if path.endswith("/") or not bucket_and_key(path)[1] else store.stat(path)


def list_files(folder: str, start: str = "") -> list[tuple[str, Stat]] | None:
    """It may leave out the names that do not begin with `start`, as a bucket can be vast."""
    with _store_for(folder) as store:
        start = "" if isinstance(store, _ThroughBeam) else start
        found = [(start + name, stat) for name, stat in store.walk(f"{folder.rstrip('/')}/{start}")]
    return _without_folder_markers(found) if found else None


def _without_folder_markers(found: list[tuple[str, Stat]]) -> list[tuple[str, Stat]]:
    """Tools mark a folder with the object `NAME/` or `NAME_$folder$`, or with an empty `NAME`."""
    folders = {""}
    for name, _ in found:
        while (name := name.rpartition("/")[0]) not in folders:
            folders.add(name)
    return [
        (name, stat)
        for name, stat in found
        if name and not name.endswith(("/", "_$folder$")) and (stat.size or name not in folders)
    ]


def open_file(path: str) -> IO[bytes]:
    with _store_for(path) as store:
        return store.open(path)


@contextmanager
def write_whole(path: str) -> Iterator[IO[bytes]]:
    with _store_for(path) as store, tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        store.upload(file, path)


def delete(path: str) -> None:
    with _store_for(path) as store:
        store.delete(path)


@contextmanager
def _store_for(url: str) -> Iterator[Store]:
    flags = in_force()
    if flags is None:  # So a contract that is loaded beside a pipeline is read as its data is.
        flags = _flags_of_beam(beam_options()) if "apache_beam" in sys.modules else Flags()
    scheme = url.partition("://")[0]
    try:
        with flags.hiding_secrets():
            store = _client(scheme, flags, url) if scheme in _CLIENTS else _ThroughBeam(flags, url)
        with store.explaining_errors():
            yield store
    except Exception:
        _slot.cache_clear()  # The client's credentials may have expired, and be renewed by then.
        raise


def _client(scheme: str, flags: Flags, url: str) -> Store:
    settings = {**flags, **os.environ}
    key = repr(sorted(item for item in settings.items() if item[0].startswith(_CLIENT_SETTINGS)))
    with _lock:
        slot = _slot(scheme, key, os.getpid())  # A fork must not share its parent's connections.
        if not slot:
            module, name, extra = _CLIENTS[scheme]
            try:
                make = getattr(import_module(f"recordgate.storage.{module}"), name)
            except ImportError as error:
                message = f"no file system opens {url}; install the {extra} extra"
                raise RecordgateError(message) from error
            slot.append(make(flags))
        return slot[0]


@lru_cache(maxsize=8)
def _slot(*key: object) -> list[Store]:
    """Where the one client for these settings is kept."""
    return []


def flags_of(options: Any) -> Flags:
    """What a worker needs of Beam's PipelineOptions. Any may be a custom file system's."""
    if not isinstance(options, dict):
        options = options.get_all_options(drop_default=True, retain_unknown_options=True)
    plain = (str, int, float, list, dict)
    return Flags({name: value for name, value in options.items() if isinstance(value, plain)})


_parsed = lru_cache(maxsize=1)(flags_of)


def _flags_of_beam(options: Any) -> Flags:
    return flags_of(options or {}) if isinstance(options, dict | None) else _parsed(options)


def beam_options() -> Any:
    """The options that Beam's file systems have: those of the latest pipeline, or the worker's."""
    from apache_beam.io.filesystems import FileSystems

    return FileSystems.get_filesystem(f"{_options_holder().scheme()}://").options


@cache
def _options_holder() -> Any:
    """Beam shows those options only to a file system, so this is one."""
    from apache_beam.io.localfilesystem import LocalFileSystem

    class Holder(LocalFileSystem):
        def __init__(self, pipeline_options: Any) -> None:
            self.options = pipeline_options

        @classmethod
        def scheme(cls) -> str:
            return f"recordgate{id(cls)}"  # Two threads may each make the class.

    return Holder


class _ThroughBeam(Store):
    """One of Beam's other file systems, such as `hdfs://`, or one that a user registered."""

    def __init__(self, flags: Flags, url: str) -> None:
        from apache_beam.io.filesystem import CompressionTypes, FileSystem
        from apache_beam.io.filesystems import FileSystems
        from apache_beam.options.pipeline_options import PipelineOptions

        super().__init__(flags)
        scheme = FileSystems.get_scheme(url)
        systems = [
            system for system in FileSystem.get_all_subclasses() if system.scheme() == scheme
        ]
        if len(systems) != 1:
            raise RecordgateError(f"no file system opens {url}")
        self._system = systems[0](pipeline_options=PipelineOptions([], **flags))
        self._as_stored = {"compression_type": CompressionTypes.UNCOMPRESSED}

    def stat(self, url: str) -> Stat | None:
        if not self._system.exists(url):
            return None
        metadata = self._system.metadata(url)
        return _to_stat(metadata) if self._inside(metadata) is None else None

    def walk(self, prefix: str) -> Iterator[tuple[str, Stat]]:
        if self._system.has_dirs() and not self._system.exists(prefix):
            return
        pending = self._match(prefix)
        while pending:
            entry = pending.pop()
            inside = self._inside(entry)
            if inside is None:
                yield entry.path.removeprefix(prefix), _to_stat(entry)
            pending += inside or ()

    def _match(self, prefix: str) -> list[Any]:
        pattern = glob.escape(prefix)
        found = list(self._system.match([f"{pattern}**"])[0].metadata_list)
        if not found and pattern != prefix and self._system.has_dirs():
            raise OSError(f"Beam cannot list {prefix}, whose name has one of [ * ?")
        return found

    def _inside(self, entry: Any) -> list[Any] | None:
        """None for a file. HDFS lists one level, and shows a folder as an empty file."""
        if entry.size_in_bytes or not self._system.has_dirs():
            return None
        try:
            self._system.checksum(entry.path)  # A folder has none.
        except Exception:
            return self._match(f"{entry.path}/")
        return None

    def open(self, url: str) -> IO[bytes]:
        file: IO[bytes] = self._system.open(url, **self._as_stored)
        return file

    def upload(self, file: IO[bytes], url: str) -> None:
        # Closing an upload publishes it, even on the way out of an exception.
        folder, _, name = url.rpartition("/")
        staging = f"{folder}/.{name}.partial"
        with self._system.create(staging, **self._as_stored) as upload:
            shutil.copyfileobj(file, upload)
        self._system.rename([staging], [url])

    def delete(self, url: str) -> None:
        self._system.delete([url])


def _to_stat(metadata: Any) -> Stat:
    modified = metadata.last_updated_in_seconds
    return Stat(metadata.size_in_bytes, str(modified), None, modified or 0)
