"""What a kind of remote storage must offer, and a download that resumes."""

import io
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from recordgate.storage.flags import Flags
from recordgate.storage.read_ahead import ReadAhead
from recordgate.storage.stats import Stat

_PAUSES = (0, 0.2, 1, 3, 8)  # The seconds before each further try, while no byte arrives.


class Store(ABC):
    """One client, which threads may share. Its methods take whole URLs."""

    def __init__(self, flags: Flags) -> None:
        self.flags = flags

    @abstractmethod
    def stat(self, url: str) -> Stat | None: ...

    @abstractmethod
    def walk(self, prefix: str) -> Iterator[tuple[str, Stat]]:
        """Everything under a prefix that ends in a slash, by the rest of its name."""

    @abstractmethod
    def open(self, url: str) -> IO[bytes]: ...

    @abstractmethod
    def upload(self, file: IO[bytes], url: str) -> None:
        """Nothing appears at `url` unless all of the file does."""

    @abstractmethod
    def delete(self, url: str) -> None: ...


class Refused(OSError):
    """An answer that asking again would not change."""


def refusal(status: int | None, error: Exception) -> Exception:
    """What to raise for a download that was answered with this HTTP status."""
    if status in (404, 412):
        return Refused("it changed while it was being read")
    final = status is not None and 400 <= status < 500 and status not in (408, 429)
    return Refused(str(error)) if final else error


class BucketStore(Store):
    """Storage that can give any range of one version of an object."""

    @abstractmethod
    def fetch(self, url: str, stat: Stat, start: int) -> IO[bytes]:
        """That version's bytes as stored, from `start`. The stream may end before they do."""

    def open(self, url: str) -> IO[bytes]:
        stat = self.stat(url)
        if stat is None:
            raise FileNotFoundError("no such object")
        return io.BufferedReader(ReadAhead(partial(_Download, self, url, stat), stat.size))


def bucket_and_key(url: str) -> tuple[str, str]:
    bucket, _, key = url.partition("://")[2].partition("/")
    return bucket, key


class _Download(io.RawIOBase):
    def __init__(self, store: BucketStore, url: str, stat: Stat, start: int) -> None:
        self._store, self._url, self._stat = store, url, stat
        self._position = start
        self._stream: IO[bytes] | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._stat.size - self._position)
        if wanted <= 0:
            return 0
        with self._store.flags.hiding_secrets():
            data = self._read_with_retries(wanted)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _read_with_retries(self, wanted: int) -> bytes:
        for pause in _PAUSES:
            try:
                return self._read(wanted)
            except Refused:
                raise
            except Exception:  # Clients share no class for a connection that fails.
                self._hang_up()
                time.sleep(pause)
        return self._read(wanted)

    def _read(self, wanted: int) -> bytes:
        if self._stream and (data := self._stream.read(wanted)):
            return data
        self._hang_up()
        self._stream = self._store.fetch(self._url, self._stat, self._position)
        if data := self._stream.read(wanted):
            return data
        raise OSError(f"the server sent nothing from byte {self._position:,} on")

    def _hang_up(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def close(self) -> None:
        self._hang_up()
        super().close()
