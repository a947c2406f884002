"""Turns a dataset's files into shards, which know their container."""

from collections.abc import Sequence
from dataclasses import replace

from recordgate import formats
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
    reading = replace(reading, container=container)
    return [replace(shard, reading=reading) for shard in shards]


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
