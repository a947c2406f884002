"""TensorFlow Datasets' dataset_info.json, which lists each shard and its number of records."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from recordgate.report.words import quote

FILE = "dataset_info.json"
_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
_FORMAT = "tfrecord"
_OTHER_FORMATS = ("array_record", "parquet", "riegeli")


class Listed(NamedTuple):
    name: str  # Relative to the folder of dataset_info.json.
    split: str
    records: int


def listed_shards(text: str) -> list[Listed]:
    """Empty for another tool's file, or another format's. Raises ValueError if it is malformed."""
    try:
        document = json.loads(text)
        shards = [shard for split in _splits(document) for shard in _shards(document, split)]
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON: {error.msg} at line {error.lineno}") from error
    except (TypeError, ValueError, KeyError, AttributeError, RecursionError) as error:
        raise ValueError("its splits are not as TFDS writes them") from error
    if not shards and _has_splits(document) and _format(document) not in (_FORMAT, *_OTHER_FORMATS):
        raise ValueError(f"TFDS has no file format {quote(_format(document))}")
    return shards


def is_companion(name: str) -> bool:
    """Whether TFDS needs this file of the folder too, such as features.json or a list of labels."""
    return "/" not in name and name.endswith(
        ("features.json", "metadata.json", "labels.txt", ".subwords", ".tokens", "LICENSE")
    )


def with_counts(
    text: str, splits: Collection[str], records: Mapping[str, int], sizes: Mapping[str, int]
) -> str:
    """The file for a copy of these splits, whose shards have these numbers of records and bytes."""
    document = json.loads(text)
    for split in list(_splits(document)):
        shards = list(_shards(document, split))
        lengths = [records.get(shard.name, shard.records) for shard in shards]
        if shards and split["name"] not in splits:
            document["splits"].remove(split)
        elif lengths != [shard.records for shard in shards]:
            split.pop("statistics", None)  # They were of other records.
            split[_key(split, "shard_lengths")] = list(map(str, lengths))
            split[_key(split, "num_bytes")] = str(sum(sizes.get(s.name, 0) for s in shards))
    return json.dumps(document, indent=2) + "\n"


def _key(message: dict[str, Any], name: str) -> str:
    """Protobuf's JSON spells a field in camel case, or as it is."""
    first, *rest = name.split("_")
    return name if name in message else first + "".join(map(str.title, rest))


def _field(message: dict[str, Any], name: str) -> Any:
    return message.get(_key(message, name))


def _has_splits(document: Any) -> bool:
    # Hugging Face writes a file of this name too, whose splits are not a list.
    return isinstance(document, dict) and isinstance(document.get("splits"), list)


def _format(document: dict[str, Any]) -> str:
    return str.lower(_field(document, "file_format") or _FORMAT)


def _splits(document: Any) -> list[Any]:
    return document["splits"] if _has_splits(document) and _format(document) == _FORMAT else []


def _shards(document: dict[str, Any], split: dict[str, Any]) -> Iterator[Listed]:
    lengths = _field(split, "shard_lengths") or []
    if not isinstance(lengths, list):
        raise TypeError
    width = max(5, len(str(len(lengths))))
    for index, length in enumerate(lengths):
        number, total = f"{index:0{width}}", f"{len(lengths):0{width}}"
        values = {"DATASET": document["name"], "SPLIT": split["name"], "FILEFORMAT": _FORMAT}
        values |= {"SHARD_INDEX": number, "NUM_SHARDS": total}
        name = _field(split, "filepath_template") or _TEMPLATE
        for variable, value in (*values.items(), ("SHARD_X_OF_Y", f"{number}-of-{total}")):
            name = name.replace(f"{{{variable}}}", value)
        yield Listed(os.path.normpath(name), split["name"], int(length))
