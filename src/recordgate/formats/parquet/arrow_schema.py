"""The features that an Arrow schema gives, with the type and the class names of each."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

from recordgate.formats import stored_schemas
from recordgate.formats.parquet.reading import is_list
from recordgate.formats.shard import Shard
from recordgate.formats.stored_schemas import Column
from recordgate.report.tally import Tally

_types = pa.types


class Unreadable(ValueError):
    """The schema cannot become features."""


def columns_of(schema: Any) -> list[Column]:
    leaves = [leaf for field in schema for leaf in _leaves(field.name, field.type, "{}")]
    for name, count in Counter(name for name, _ in leaves).items():
        if count > 1:
            raise Unreadable(f"two columns would both be the feature {name}")
    classes = {}
    with suppress(KeyError, TypeError, ValueError, RecursionError):  # Only Hugging Face has them.
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        classes = dict(_class_names("", features))
    return [(name, kind, classes.get(f"/{name}", ())) for name, kind in leaves]


def count_schema(tally: Tally, shard: Shard, schema: Any) -> None:
    """Notes the shard's columns, with those in its path, once for each file."""
    columns = columns_of(schema)
    if shard.span.first == 0:
        partitions = shard.reading.partitioning.columns(shard.file.name)
        in_path = {partition.name for partition in partitions if not partition.is_date}
        columns += [(name, None, ()) for name in in_path - {column[0] for column in columns}]
        stored_schemas.count(tally, shard, columns)
        stored_schemas.add_names(tally, schema.names)


def _leaves(name: str, kind: Any, inside: str) -> Iterator[tuple[str, str | None]]:
    """`inside` is the lists around the type, as a template. How it is encoded is left out."""
    if isinstance(kind, pa.BaseExtensionType):
        yield from _leaves(name, kind.storage_type, inside)
    elif _types.is_dictionary(kind):
        yield from _leaves(name, kind.value_type, inside)
    elif _types.is_map(kind):
        yield from _leaves(f"{name}/key", kind.key_type, inside.format("map<{}>"))
        yield from _leaves(f"{name}/value", kind.item_type, inside.format("map<{}>"))
    elif _types.is_struct(kind):
        for field in kind:
            yield from _leaves(f"{name}/{field.name}", field.type, inside)
    elif is_list(kind):
        size = f"[{kind.list_size}]" if _types.is_fixed_size_list(kind) else ""
        yield from _leaves(name, kind.value_type, inside.format("list<{}>" + size))
    elif _types.is_nested(kind):
        raise Unreadable(f"the column {name} holds {kind}")
    else:
        plain = str(kind).removeprefix("large_").removesuffix("_view")
        yield name, None if _types.is_null(kind) else inside.format(plain)


def _class_names(path: str, feature: Any) -> Iterator[tuple[str, tuple[str, ...]]]:
    if isinstance(feature, list):
        for item in feature:
            yield from _class_names(path, item)
    elif isinstance(feature, dict):
        if feature.get("_type") == "ClassLabel":
            yield path, tuple(map(str, feature.get("names") or ()))
        elif isinstance(feature.get("_type"), str):  # A list of any kind has its `feature`.
            yield from _class_names(path, feature.get("feature"))
        else:
            for name, inner in feature.items():
                yield from _class_names(f"{path}/{name}", inner)
