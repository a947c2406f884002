"""Globs, which mean the same on every file system.

`*`, `?` and `[...]` stay within one name, and `**` is any number of folders, none included.
"""

import os
import re
from fnmatch import fnmatchcase

from recordgate import storage
from recordgate.storage import local
from recordgate.storage.stats import Stat

_WILDCARD = re.compile(r"[*?[]")


def is_glob(location: str) -> bool:
    return _WILDCARD.search(location) is not None


class Glob:
    """Its methods take names relative to `root`, the folder that holds the first wildcard."""

    def __init__(self, pattern: str) -> None:
        parts = pattern.split("/")
        first = next((n for n, part in enumerate(parts) if is_glob(part)), len(parts) - 1)
        self.root = "/".join(parts[:first]) or ("/" if pattern.startswith("/") else "")
        self._parts = [part for part in parts[first:] if part not in ("", ".")]
        if self._parts[-1:] == ["**"]:  # That is all of a folder, as the folder itself is.
            self._parts.pop()
            self._folders_only = True
        else:
            self._folders_only = pattern.endswith("/")

    def list_files(self) -> list[tuple[str, Stat]]:
        """At least the files that the glob takes in."""
        root = self.root or os.curdir
        with storage.failing_as("list", root):
            if not storage.is_url(root):
                return local.list_files(root, self.reaches_into) or []
            from recordgate.storage import remote

            start = _WILDCARD.split(self._parts[0])[0] if self._parts else ""
            return remote.list_files(root, start) or []

    def names_file(self, name: str) -> bool:
        folder, _, base = name.rpartition("/")
        last = len(self._parts) - 1
        return (
            not self._folders_only
            and last in self._positions(folder)
            and fnmatchcase(base, self._parts[last])
        )

    def names_folder_of(self, name: str) -> bool:
        """Whether the glob matches a folder that holds this file, at any depth."""
        return len(self._parts) in self._positions(name.rpartition("/")[0])

    def takes_in(self, name: str) -> bool:
        return self.names_file(name) or self.names_folder_of(name)

    def reaches_into(self, folder: str) -> bool:
        return bool(self._positions(folder))

    def _positions(self, folder: str) -> set[int]:
        """How many of the glob's parts can be used up on the way into this folder."""
        parts = self._parts
        positions = self._skipping({0})
        for name in filter(None, folder.split("/")):
            following = set()
            for at in positions:
                if at == len(parts):  # Inside a folder that matched.
                    following.add(at)
                elif fnmatchcase(name, parts[at]) and (name[0] != "." or parts[at][0] == "."):
                    following.add(at if parts[at] == "**" else at + 1)
            positions = self._skipping(following)
        return positions

    def _skipping(self, positions: set[int]) -> set[int]:
        """Adds the positions past each `**`, which may match no folder."""
        for at, part in enumerate(self._parts):
            if part == "**" and at in positions:
                positions.add(at + 1)
        return positions
