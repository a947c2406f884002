"""Reads the columns that a table keeps in the names of its folders, as in `label=1/`."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from recordgate.formats.names import without_partitions

_NULL = "__HIVE_DEFAULT_PARTITION__"
_PARTS_OF_A_DATE = ("year", "month", "day", "hour")


class Partition(NamedTuple):
    name: str
    value: int | str
    is_date: bool


def _stated(shard_name: str) -> dict[str, str]:
    folders = (folder.partition("=") for folder in shard_name.split("/")[:-1])
    pairs = ((_unescaped(key), _unescaped(value)) for key, equals, value in folders if equals)
    return {key: value for key, value in pairs if key.lower() != "split" and value != _NULL}


def _unescaped(text: str) -> str:
    return unquote(text.encode(errors="backslashreplace").decode())


def _is_int32(text: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,20}", text)) and -(1 << 31) <= int(text) < 1 << 31


def text_partitions(shard_names: Iterable[str]) -> tuple[str, ...]:
    """The columns that hold text. As in pyarrow, one is of integers if all its values are."""
    stated = (pair for name in shard_names if "=" in name for pair in _stated(name).items())
    return tuple(sorted({key for key, value in stated if not _is_int32(value)}))


def partitions_of(shard_name: str, texts: Collection[str]) -> Iterator[Partition]:
    """The columns that are not null in this shard. `texts` is the dataset's `text_partitions`."""
    stated = _stated(shard_name)
    has_year = "year" in map(str.lower, stated)
    for key, value in stated.items():
        is_date = "=" not in value and without_partitions([value, ""]) == [""]
        is_date |= has_year and key.lower() in _PARTS_OF_A_DATE
        is_text = key in texts or not _is_int32(value)
        yield Partition(key, value if is_text else int(value), is_date)
