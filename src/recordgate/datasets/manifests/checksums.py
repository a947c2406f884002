"""Finds the files that a checksum file names, and corrects its checksums for a copy."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product

from recordgate import storage

_CHECKSUM_FILE = re.compile(
    r"(^|[._-])((md5|sha[\d_]+|xxh\d*|blake\w+|crc(32c?)?)(sums?)?|(b\d|check|ck|sha)sums?)($|[._-])"
    r"|\.(sha|sfv|etag|sig|asc|dvc)$",
    re.IGNORECASE,
)
_DIGEST = re.compile(r"\b[0-9a-f]{32,128}\b", re.IGNORECASE)
_ALGORITHMS = {32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}
# A word; and the names that may hold spaces: after a checksum, in quotes and in brackets.
_NAMES = (r"[^\s\"'`,;:=*()\[\]{}<>|]+", r"(?m)^\w+ [ *](.+?)\r?$", r'"(.+?)"', r"\((.+?)\)")


def is_checksum_file(name: str) -> bool:
    """Such as SHA256SUMS, a.tfrecord.md5, Hadoop's .part-0.crc, or a signature."""
    return _CHECKSUM_FILE.search(os.path.basename(name)) is not None


class Subjects:
    """Finds the files of a dataset that one of its side files is about."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_base: dict[str, set[str]] = defaultdict(set)
        self._by_stem: dict[str, set[str]] = defaultdict(set)
        for name in names:
            self._by_base[os.path.basename(name)].add(name)
            self._by_stem[os.path.basename(name).partition(".")[0]].add(name)

    def of(self, name: str, text: str) -> set[str]:
        """Those that its text names, or else those that it is named after, as a.idx is a.tar."""
        folder, base = os.path.split(name)
        words = {word.replace("\\", "/") for names in _NAMES for word in re.findall(names, text)}
        if found := set().union(*(self._find(folder, word) for word in words)) - {name}:
            return found
        stem = os.path.splitext(base)[0].removeprefix(".")
        if found := self._find(folder, stem):
            return found
        alike = self._by_stem.get(stem.partition(".")[0], set()) - {name}
        alike = {other for other in alike if os.path.basename(other).startswith(f"{stem}.")}
        return {other for other in alike if os.path.dirname(other) == folder} or alike

    def _find(self, folder: str, word: str) -> set[str]:
        base = os.path.basename(word)
        named = self._by_base.get(base, set())
        paths = (os.path.join(folder, word), word, os.path.join(folder, base)) if named else ()
        return next(({path} for path in map(os.path.normpath, paths) if path in named), named)


def with_checksums(text: str, copies: Mapping[str, str]) -> tuple[str, bool]:
    """`text` with the checksum of each file's copy in place of the file's own, both by path.

    Also returns whether it had a checksum of every one of the files.
    """
    written = {found.lower() for found in _DIGEST.findall(text)}
    algorithms = {_ALGORITHMS[len(found)] for found in written if len(found) in _ALGORITHMS}
    new, matched = {}, set()
    for (source, copy), algorithm in product(copies.items(), algorithms):
        if (old := digest(source, algorithm)) in written:
            new[old] = digest(copy, algorithm)
            matched.add(source)

    def swap(found: re.Match[str]) -> str:
        value = new.get(found[0].lower(), found[0])
        return value.upper() if found[0].isupper() else value

    return _DIGEST.sub(swap, text), len(matched) == len(copies)


def digest(path: str, algorithm: str) -> str:
    hasher = hashlib.new(algorithm, usedforsecurity=False)
    with storage.open_file(path) as file, storage.failing_as("read", path):
        while chunk := file.read(1 << 20):
            hasher.update(chunk)
    return hasher.hexdigest()
