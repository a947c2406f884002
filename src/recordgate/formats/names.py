"""The parts of a shard's path that mean something: numbers, split names, dates and endings."""

import os
import re
from typing import NamedTuple

# Such as data-00001-of-00004.gz: what comes first, the number, the joint, the total, and the rest.
NUMBERED = re.compile(r"(.*(?<!\d))(\d{1,9})([-_.]?of[-_.]?)(\d{1,9})(?!\d)([^/]*)", re.S | re.I)

WORDS = ("train", "val", "validation", "eval", "dev", "test")
# These often name a project's folder too, as in training/val.record, so the others outrank them.
WEAK_WORDS = ("training", "testing", "valid")
STATED = re.compile(r"(?:Split-|(?i:split)=)(.+)", re.S)  # As TFX and Spark write it.
# Whole folders: a month or a day, with any time that follows. They may be nested, as 2026/01/31.
_DATES = re.compile(
    r"(?<![^/])(?:19|20)\d\d(?:[-_./](?:0[1-9]|1[0-2])|(?:0[1-9]|1[0-2])[0-3]\d)"
    r"(?:[-_./T :]?\d\d)*Z?/"
)


class Split(NamedTuple):
    name: str | None
    assumed: bool = False  # It is a sub-folder's name, and nothing says that it is a split.


def without_partitions(path: list[str]) -> list[str]:
    """Leaves out the folders that are named as dates or as `key=value`, but for `split=NAME`."""
    *folders, base = _DATES.sub("", "/".join(path)).split("/")
    return [*(name for name in folders if "=" not in name or STATED.fullmatch(name)), base]


def split_words_in(text: str) -> list[str]:
    return [word for word in re.findall(r"[a-z]+", text.lower()) if word in WORDS + WEAK_WORDS]


def bare(name: str) -> str:
    """A file's own name, in lower case and less `.gz`."""
    return os.path.basename(name).lower().removesuffix(".gz")


def table_split(name: str) -> Split | None:
    """A table's split, if its path is as Hugging Face or LeRobot writes one."""
    *folders, base = without_partitions(name.split("/"))
    if any(map(split_words_in, folders)) or "/split=" in f"/{name}".lower():
        return None
    sharded = re.fullmatch(r"(\w+(\.\w+)*)-\d{5}-of-\d{5}.*", base)
    if sharded and folders[-1:] == ["data"]:
        return Split(sharded[1])
    is_plain = all(re.fullmatch(r"data|chunk-\d+", folder) for folder in folders)
    return Split(None) if is_plain and not split_words_in(base) else None
