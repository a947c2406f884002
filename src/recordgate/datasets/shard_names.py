"""Tells a folder's shards from the files beside them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import islice

from recordgate.errors import RecordgateError
from recordgate.formats import named_by
from recordgate.formats.jsonl.container import JSON_LINES, NAMED
from recordgate.formats.names import NUMBERED, WORDS, bare, split_words_in
from recordgate.formats.shard import Container

_SHARD = re.compile(
    r"records\..*|.*tfrec.*|.*\.(records?|pbr|recordio)|part-.*|.*-\d{5,}-of-\d{5,}.*", re.DOTALL
)
# Never shards, unless a pattern asks for that very ending.
SIDE_ENDINGS = (".json", ".pbtxt", ".idx", ".index", ".crc", ".md5", ".sha1", ".sha256")
# Shards only if some file with that ending holds records.
_OTHER_ENDINGS = frozenset(
    """
    .txt .text .md .rst .log .out .err .csv .tsv .jsonl .ndjson .pdf .html .htm .xml .xlsx
    .yaml .yml .toml .ini .cfg .conf .config .gin .textproto .proto .properties .diff .patch
    .py .pyc .pyi .ipynb .sh .bash .bat .ps1 .sql .cc .cpp .h .go .java .scala .js .r .rs .mk
    .dvc .lock .done .ok .success .meta .metadata .manifest .info .stats .schema .count .tfindex
    .sha .sha512 .md5sum .sha256sum .checksum .checksums .crc32 .crc32c .etag .sig .asc
    .png .jpg .jpeg .gif .svg
    """.split()  # noqa: SIM905 (a table)
)
_MOST_OPENED = 20  # Of the files with one ending.


def is_hidden(name: str) -> bool:
    return "/." in f"/{name}"


def is_side_file(name: str) -> bool:
    """Whether its name alone says that it is neither a shard nor a folder."""
    ending = os.path.splitext(bare(name))[1]
    return is_hidden(name) or ending in SIDE_ENDINGS or ending in _OTHER_ENDINGS


def named_as_shards(names: Collection[str], holds_records: Callable[[str], bool]) -> set[str]:
    """Content can only add a file, so a shard that is damaged past knowing is still read."""
    shards = set()
    doubtful = defaultdict(list)
    every = set(names)
    for name in names:
        base = bare(name)
        ending = os.path.splitext(base)[1]
        if _SHARD.fullmatch(base) and not (ending in _OTHER_ENDINGS or _is_companion(name, every)):
            shards.add(name)
        elif _SHARD.fullmatch(base) or NUMBERED.fullmatch(base):
            doubtful[re.sub(r"\d+", "", ending)].append(name)
    for alike in doubtful.values():
        if any(map(holds_records, sorted(alike)[:_MOST_OPENED])):
            shards.update(alike)
    return shards


def _is_companion(name: str, every: set[str]) -> bool:
    """Such as a.tfrecord.provenance, beside a.tfrecord."""
    stem, ending = os.path.splitext(name)
    is_word = ending[1:].isalpha() and ending.lower() != ".gz" and not split_words_in(ending)
    return is_word and stem in every and _SHARD.fullmatch(bare(stem)) is not None


Sniff = Callable[[str], Container | None]  # Opens a file, so is used sparingly.


def json_with_lines(names: Collection[str], holds_lines: Callable[[str], bool]) -> set[str]:
    """The .json files that hold lines, with those that are named like them or after a split."""
    alike = defaultdict(list)
    for name in names:
        if NAMED.search(name) and not (named_by(name) or JSON_LINES.is_side_file(name, names)):
            alike[re.sub(r"\d+", "", name)].append(name)
    opened = (group for group in islice(alike.values(), _MOST_OPENED**2))
    found = {n for group in opened if any(map(holds_lines, group[:_MOST_OPENED])) for n in group}
    of_splits = (n for group in alike.values() for n in group if bare(n).split(".")[0] in WORDS)
    return found.union(of_splits) if found else found


class SeveralFormats(RecordgateError):
    """A folder has files of several containers, and nothing says which are its shards."""


def find_shards(
    names: Collection[str], every: Collection[str], sniff: Sniff, wanted: Container | None
) -> set[str]:
    """Which of `names` are shards, in a folder with the files `every`.

    Those with the usual names of shards are, with any other file of a container that they name.
    If there are none, the files of the one container that has any are.
    """
    owners = {name: named_by(name) for name in names}
    if wanted != JSON_LINES:  # It lies beside shards of every kind, so comes last.
        lines = {name for name, owner in owners.items() if owner == JSON_LINES}
        if lines:
            found = find_shards([name for name in names if name not in lines], every, sniff, wanted)
            return found if found or wanted else find_shards(lines, every, sniff, JSON_LINES)
    if wanted:
        every = {name for name in every if named_by(name) in (None, wanted)}
    by_container: dict[Container, set[str]] = {}
    for name, owner in list(owners.items()):
        if owner and (wanted not in (None, owner) or owner.is_side_file(name, every)):
            del owners[name]
        elif owner:
            by_container.setdefault(owner, set()).add(name)
    if wanted in by_container:
        return by_container[wanted]
    usual = named_as_shards(owners, lambda name: bool((found := sniff(name)) and found.framing))
    if wanted:
        return {name for name in usual if sniff(name) in (None, wanted)}
    if usual:
        return usual.union(*(files for files in by_container.values() if files & usual))
    if len(by_container) > 1:
        kinds = " and ".join(f"{c.name} ({min(files)})" for c, files in by_container.items())
        raise SeveralFormats(f"there are files of {kinds}; say which are the shards with --format")
    return set().union(*by_container.values())
