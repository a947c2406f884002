"""A file's size, version and time, as its file system gives them."""

from typing import NamedTuple

# Sizes that only a local listing gives. Whether they matter depends on the entry's name.
UNREACHABLE = -1  # A broken link, or one into a folder that is shut. `version` has the cause.
SPECIAL = -2  # A pipe, a socket or a device.


class Stat(NamedTuple):
    size: int
    version: str  # It changes whenever the file is written or replaced.
    real_path: str | None = None  # Set if the listing reached the file through a link to a folder.
    modified: float = 0  # Seconds since 1970, if the storage tells.
