"""Reads the columns that a table keeps in the names of its folders, as in `label=1/`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from recordgate.formats.names import without_partitions

_NULL = "__HIVE_DEFAULT_PARTITION__"
_PARTS_OF_A_DATE = ("year", "month", "day", "hour", "minute")


class Partition(NamedTuple):
    name: str
    value: int | str | None
    is_date: bool


def _stated(shard_name: str) -> dict[str, str]:
    folders = (folder.partition("=") for folder in shard_name.split("/")[:-1])
    pairs = ((_unescaped(key), _unescaped(value)) for key, equals, value in folders if equals)
    return {key: value for key, value in pairs if key.lower() != "split"}


def _unescaped(text: str) -> str:
    return unquote(text.encode(errors="backslashreplace").decode())


def _is_int32(text: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,20}", text)) and -(1 << 31) <= int(text) < 1 << 31


def _is_date(value: str) -> bool:
    return "=" not in value and without_partitions([value, ""]) == [""]


class Partitioning(NamedTuple):
    """What a shard's name alone does not tell of its partition columns."""

    above: str = ""  # The folders between the whole dataset and the part that is read.
    texts: tuple[str, ...] = ()  # As in pyarrow, a column is of integers if all its values are.

    @staticmethod
    def of(shard_names: Iterable[str], above: str = "") -> "Partitioning":
        """`shard_names` are those of the whole dataset."""
        stated = (pair for name in shard_names if "=" in name for pair in _stated(name).items())
        texts = {key for key, value in stated if value != _NULL and not _is_int32(value)}
        return Partitioning(above, tuple(sorted(texts)))

    def columns(self, shard_name: str) -> Iterator[Partition]:
        stated = _stated(f"{self.above}/{shard_name}")
        has_date = "year" in map(str.lower, stated) or any(map(_is_date, stated.values()))
        for key, value in stated.items():
            is_date = _is_date(value) or (has_date and key.lower() in _PARTS_OF_A_DATE)
            is_text = key in self.texts or not _is_int32(value)
            yield Partition(
                key, None if value == _NULL else value if is_text else int(value), is_date
            )
