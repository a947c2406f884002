"""Turns a dataset's files into shards, which know their container."""

from collections.abc import Sequence
from dataclasses import replace

from recordgate import formats
from recordgate.contract.model import Contract
from recordgate.datasets.discovery import Dataset, Listing
from recordgate.formats import stream
from recordgate.formats.shard import Container, File, Shard


def to_shards(dataset: Dataset, found: Listing, side: str | None = None) -> list[Shard]:
    partitioning = (dataset.place and dataset.place.partitioning) or found.partitioning()
    reading = replace(dataset.reading, partitioning=partitioning)
    shards = [Shard(file, reading, side) for file in found.files]
    if dataset.reading.container:
        return shards
    container = formats.of_format(dataset.format) if dataset.format else _container_of(shards)
    reading = container.prepared(replace(reading, container=container), found.files)
    numbers = tuple(item for item in reading.numbers if reading.is_from_json(item[0]))
    reading = replace(reading, numbers=numbers)
    return [replace(shard, reading=reading) for shard in shards]


def read_for(dataset: Dataset, contract: Contract | None) -> Dataset:
    """The dataset, with what the contract says of how to read its JSON."""
    if contract is None:
        return dataset
    rules = contract.features.values()
    kinds = ((r.name, r.kind or ("INT64" if r.allowed else None)) for r in rules)
    reading = replace(
        dataset.reading,
        json_features=tuple(rule.name for rule in rules if rule.encoding == "JSON"),
        by_extension=contract.defaults and contract.allow_unexpected,
        numbers=tuple((name, str(kind)) for name, kind in kinds if kind in ("FLOAT", "INT64")),
    )
    return replace(dataset, reading=reading)


def _container_of(shards: Sequence[Shard]) -> Container:
    """That of the first shard that shows one, even if its start is damaged."""
    for shard in shards:
        found = sniff(shard.file)
        if found is None and shard.file.size:
            with stream.OpenFile(shard.file.path, shard.file.size) as file:
                found = formats.recognize(stream.Contents(file), damaged_too=True)
        if found:
            return found
    return formats.guess(shards[0].file.name if shards else "")


def sniff(file: File) -> Container | None:
    with stream.OpenFile(file.path, file.size) as opened:
        return formats.recognize(stream.Contents(opened, 1 << 16))
