"""The interface that S3 and GCS implement, and a download that resumes after an error."""

import io
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import IO

from recordgate.storage.flags import Flags
from recordgate.storage.read_ahead import ReadAhead, Starts
from recordgate.storage.stats import Stat

_PAUSES = (0, 0.2, 1, 3, 8)  # The seconds before each further try, while no byte arrives.


class Store(ABC):
    """One client, which threads may share. Its methods take whole URLs."""

    def __init__(self, flags: Flags) -> None:
        self.flags = flags
        self.is_anonymous = False

    def status_of(self, error: Exception) -> int | None:
        """The HTTP status behind an error of the client."""
        return None

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Makes a denial a PermissionError, and keeps secrets out of every error."""
        with self.flags.hiding_secrets():
            try:
                yield
            except Exception as error:
                if self.status_of(error) not in (401, 403):
                    raise
                why = "there were no credentials, and anonymous " if self.is_anonymous else ""
                raise PermissionError(f"{why}access was denied: {error}") from None

    @abstractmethod
    def stat(self, url: str) -> Stat | None: ...

    @abstractmethod
    def walk(self, prefix: str) -> Iterator[tuple[str, Stat]]:
        """Everything under a prefix, by the rest of its name."""

    @abstractmethod
    def open(self, url: str) -> IO[bytes]: ...

    @abstractmethod
    def upload(self, file: IO[bytes], url: str) -> None:
        """Nothing appears at `url` unless all of the file does."""

    @abstractmethod
    def delete(self, url: str) -> None: ...


class Refused(OSError):
    """An answer that asking again would not change."""


class BucketStore(Store):
    """Storage that can give any range of one version of an object."""

    def __init__(self, flags: Flags) -> None:
        super().__init__(flags)
        self._starts = Starts()

    @abstractmethod
    def head(self, url: str) -> Stat | None:
        """None if there is no object of just this name."""

    @abstractmethod
    def fetch(self, url: str, stat: Stat, start: int, stop: int) -> IO[bytes]:
        """A range of that version's bytes, as stored. The stream may end before the range does."""

    def stat(self, url: str) -> Stat | None:
        try:
            with self.explaining_errors():
                stat = self.head(url)
        except PermissionError:
            # Rights to a prefix do not cover the folder's own name. S3 may also deny a name that
            # no object has. A listing tells both from an object that the user may not read.
            if self._is_folder(url) or self._is_unlisted(url):
                return None
            raise
        return None if stat and stat.size == 0 and self._is_folder(url) else stat

    def _is_folder(self, url: str) -> bool:
        with suppress(PermissionError), self.explaining_errors():
            return any(self.walk(f"{url}/"))
        return False

    def _is_unlisted(self, url: str) -> bool:
        with suppress(PermissionError), self.explaining_errors():
            return all(rest for rest, _ in self.walk(url))
        return False

    def open(self, url: str) -> IO[bytes]:
        stat = self.head(url)
        if stat is None:
            raise FileNotFoundError("no such object")
        download = partial(self._download, url, stat)
        starts = self._starts if stat.version else Starts()  # Else a change would go unseen.
        return io.BufferedReader(ReadAhead(download, stat.size, starts, (url, stat)))

    def _download(self, url: str, stat: Stat, start: int, stop: int) -> bytes:
        """The whole range. It resumes after a connection fails."""
        data, pauses = b"", iter(_PAUSES)
        with self.explaining_errors():
            while (position := start + len(data)) < stop:
                try:
                    with closing(self.fetch(url, stat, position, stop)) as stream:
                        while more := stream.read(stop - start - len(data)):
                            data, pauses = data + more, iter(_PAUSES)
                    if start + len(data) == position:
                        raise OSError(f"the server sent nothing from byte {position:,} on")
                except Exception as error:  # Clients share no class for a connection that fails.
                    status = self.status_of(error) or 0
                    if status in (404, 412):
                        raise Refused("it changed while it was being read") from None
                    is_final = 400 <= status < 500 and status not in (408, 429)
                    pause = next(pauses, None)
                    if is_final or isinstance(error, Refused) or pause is None:
                        raise
                    time.sleep(pause)
        return data


def bucket_and_key(url: str) -> tuple[str, str]:
    bucket, _, key = url.partition("://")[2].partition("/")
    return bucket, key
