"""The contract that a dataset's own description amounts to, for a dataset that has no other."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from recordgate import _native, storage
from recordgate.contract.layers import merge
from recordgate.contract.load import beside, load_schema
from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError
from recordgate.records import dataset_info
from recordgate.records.discovery import Dataset, Listing
from recordgate.records.planning import to_shards
from recordgate.records.reader import Reader

FILES = LABEL_MAP, FEATURES = "label_map.pbtxt", "features.json"


def is_in(folder: str) -> bool:
    """Whether the folder holds a description. Other tools, too, write a features.json."""
    with suppress(RecordgateError):
        if beside(lambda: folder, LABEL_MAP):
            return True
        if path := beside(lambda: folder, FEATURES):
            return _is_of_tfds(path)
    return False


def built_contract(dataset: Dataset) -> Contract | None:
    """Its descriptions, with the rules for any data. None if it has no description."""
    if dataset.reading.payload:
        return None
    try:
        listing = dataset.discover()
    except RecordgateError:  # The job will tell of it.
        return None
    found, unread = [], []
    for name in FILES:
        try:
            for path in _describing_all(listing, name):
                if name == LABEL_MAP:
                    found.append(load_schema(path))
                elif _is_of_tfds(path) and _describes(path, features := load_schema(path), listing):
                    found.append(features)
        except RecordgateError as error:
            unread.append((None, f"{name} was not applied: {error}"))
    if not found and not unread:
        return None
    layers = [layer for contract in found for layer in contract.layers]
    built = merge(layers) if layers else Contract("")
    return replace(
        built,
        defaults=True,
        allow_unexpected=all(contract.allow_unexpected for contract in found),
        not_checked=(*built.not_checked, *unread),
    )


def _is_of_tfds(path: str) -> bool:
    return b"tensorflow_datasets" in storage.read_bytes(path)


def _describing_all(listing: Listing, name: str) -> Iterator[str]:
    """The file in the dataset's folder; or else one that every folder of shards has a copy of."""
    dataset = listing.dataset
    if path := beside(dataset.home, name):
        yield path
        return
    there = {
        os.path.dirname(n): n for n in listing.passed_over if os.path.basename(n).lower() == name
    }
    folders = sorted({os.path.dirname(file.name) for file in listing.files})
    if folders and there.keys() >= set(folders):
        root = dataset.folder()
        paths = [os.path.join(root, there[folder]) for folder in folders]
        if len(set(map(storage.read_bytes, paths))) == 1:
            yield paths[0]


def _describes(path: str, features: Contract, listing: Listing) -> bool:
    """Whether TFDS lists these shards; or if it lists none, whether a record has such a feature."""
    listed: set[str] = set()
    if info := beside(lambda: os.path.dirname(path), dataset_info.FILE):
        with suppress(ValueError):  # The listing tells of it.
            formats = dataset_info.listed_shards(storage.read_text(info)).values()
            listed = {os.path.basename(shard.name) for shards in formats for shard in shards}
    if listed:
        return any(os.path.basename(file.name) in listed for file in listing.files)
    for shard in to_shards(listing.dataset, listing):
        for batch in Reader(shard):
            for position in range(len(batch)):
                view = _native.RecordView(batch, position)
                if not view.error and (names := {name for name, *_ in view.features()}):
                    return not names.isdisjoint(features.keys)
    return False
