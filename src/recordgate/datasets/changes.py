"""Notices shards that change during a job, whose verdict would be about other data."""

import zlib
from array import array

from recordgate.datasets.discovery import Listing
from recordgate.errors import RecordgateError
from recordgate.formats.shard import File


def _mark(file: File) -> int:
    name = file.name.encode(errors="surrogateescape")
    state = f"{file.size} {file.version} {file.listed_records}".encode()
    return zlib.crc32(name) << 32 | zlib.crc32(state)


class Snapshot:
    """A listing in eight bytes a shard, small enough to travel to the end of a job."""

    def __init__(self, listing: Listing) -> None:
        self.dataset = listing.dataset
        self._marks = array("Q", map(_mark, listing.files))

    def require_unchanged(self) -> None:
        """Lists the dataset again."""
        files, before = self.dataset.discover().files, set(self._marks)
        for file in files:
            if _mark(file) not in before:
                raise _changed(f"{file.path} was written")
        if len(files) != len(self._marks):
            raise _changed(f"a shard of {self.dataset.location} was removed")


def _changed(what: str) -> RecordgateError:
    return RecordgateError(
        f"the dataset changed while it was being read: {what}; run again once its writer is done"
    )
