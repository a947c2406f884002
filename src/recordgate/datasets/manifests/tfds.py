"""TensorFlow Datasets' dataset_info.json, which lists each shard and its number of records."""

import json
import os
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from recordgate.datasets.manifests.editing import edited_json, restate
from recordgate.datasets.manifests.statement import Copy, Folder, Listed, Statement, listed
from recordgate.report.words import quote

FILE = "dataset_info.json"
_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
_FORMATS = {"tfrecord": "tfrecord", "array_record": "arrayrecord", "parquet": "parquet"}


def read_info(folder: Folder, name: str) -> Statement | None:
    """Of the formats that it states, the one that `--format` names, or the first that is there."""
    if not (stated := listed_shards(text := folder.text(name))):
        return None
    asked = {f: [s for s in shards if folder.is_wanted(s.name)] for f, shards in stated.items()}
    there = (f for f, shards in asked.items() if any(s.name in folder.names for s in shards))
    format = folder.format or next(there, "tfrecord")
    shards = listed(*asked.get(format, ()))
    twins = frozenset(shard.name for own in asked.values() for shard in own).difference(shards)
    rewrite = partial(with_counts, text, format, {shard.split for shard in shards.values()})
    return Statement(shards, format=format if shards else None, twins=twins, rewrite=rewrite)


def listed_shards(text: str) -> dict[str, list[Listed]]:
    """By `--format`, the main one first. Empty for another tool's file. Raises ValueError."""
    try:
        document = json.loads(text)
        stated = _formats(document) if _has_splits(document) else []
        shards = {
            _FORMATS[format]: [
                s for split in document["splits"] for s in _shards(document, split, format)
            ]
            for format in stated
            if format in _FORMATS
        }
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON: {error.msg} at line {error.lineno}") from error
    except (TypeError, ValueError, KeyError, AttributeError, RecursionError) as error:
        raise ValueError("its splits are not as TFDS writes them") from error
    if stated and stated[0] not in (*_FORMATS, "riegeli"):
        raise ValueError(f"TFDS has no file format {quote(stated[0])}")
    return shards


def is_companion(name: str) -> bool:
    """Whether TFDS needs this file of the folder too, such as features.json or a list of labels."""
    return "/" not in name and name.endswith(
        ("features.json", "metadata.json", "labels.txt", ".subwords", ".tokens", "LICENSE")
    )


def with_counts(text: str, format: str, splits: Collection[str], copy: Copy) -> str | None:
    """The file for a copy of these splits. None if the copy has none of its shards."""
    document = json.loads(text)
    [own] = (name for name, flag in _FORMATS.items() if flag == format)
    if _field(document, "alternative_file_formats"):
        del document[_key(document, "alternative_file_formats")]
        document[_key(document, "file_format")] = own
    is_used = False
    for split in list(document["splits"]):
        shards = list(_shards(document, split, own))
        copied = [copy[shard.name] for shard in shards if shard.name in copy]
        lengths = [copy.get(shard.name, shard).records or 0 for shard in shards]
        is_used |= bool(copied)
        if shards and split["name"] not in splits:
            document["splits"].remove(split)
        elif lengths != [shard.records for shard in shards]:
            stated = _field(split, "shard_lengths")
            stated[:] = (type(old)(new) for old, new in zip(stated, lengths, strict=True))
            restate(split, _key(split, "num_bytes"), sum(shard.size for shard in copied))
            statistics = split.get("statistics") or {}
            restate(statistics, _key(statistics, "num_examples"), sum(lengths))
    return edited_json(text, document) if is_used else None


def _key(message: dict[str, Any], name: str) -> str:
    """Protobuf's JSON spells a field in camel case, or as it is."""
    first, *rest = name.split("_")
    return name if name in message else first + "".join(map(str.title, rest))


def _field(message: dict[str, Any], name: str) -> Any:
    return message.get(_key(message, name))


def _has_splits(document: Any) -> bool:
    # Hugging Face writes a file of this name too, whose splits are not a list.
    return isinstance(document, dict) and isinstance(document.get("splits"), list)


def _formats(document: dict[str, Any]) -> list[str]:
    others = _field(document, "alternative_file_formats") or []
    return list(map(str.lower, [_field(document, "file_format") or "tfrecord", *others]))


def _shards(document: dict[str, Any], split: dict[str, Any], format: str) -> Iterator[Listed]:
    lengths = _field(split, "shard_lengths") or []
    if not isinstance(lengths, list):
        raise TypeError
    width = max(5, len(str(len(lengths))))
    for index, length in enumerate(lengths):
        number, total = f"{index:0{width}}", f"{len(lengths):0{width}}"
        values = {"DATASET": document["name"], "SPLIT": split["name"], "FILEFORMAT": format}
        values |= {"SHARD_INDEX": number, "NUM_SHARDS": total}
        name = _field(split, "filepath_template") or _TEMPLATE
        for variable, value in (*values.items(), ("SHARD_X_OF_Y", f"{number}-of-{total}")):
            name = name.replace(f"{{{variable}}}", value)
        yield Listed(os.path.normpath(name), split["name"], int(length))


READERS = {r"dataset_info\.json$": read_info}
