"""Builds a contract from a features.json or a label map, for a dataset that has none."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from recordgate import _native, storage
from recordgate.contract.layers import merge
from recordgate.contract.load import CONTRACT_FILES, beside, load_schema
from recordgate.contract.model import Contract
from recordgate.datasets.discovery import Dataset, Listing
from recordgate.datasets.manifests import tfds as dataset_info
from recordgate.datasets.shards import to_shards
from recordgate.errors import RecordgateError
from recordgate.formats.reader import Reader
from recordgate.report import words

FILES = LABEL_MAP, FEATURES = "label_map.pbtxt", "features.json"
# The Object Detection API's own label maps have names like pet_label_map.pbtxt.
_NAMES = {LABEL_MAP: r"(.*[-_.])?label_?map\.pbtxt", FEATURES: re.escape(FEATURES)}
_MOST_FOLDERS = 100  # That a glob is searched for a contract in.


def is_description(name: str) -> bool:
    """Whether a contract of this name was built from a description."""
    return not name or any(re.fullmatch(pattern, name.lower()) for pattern in _NAMES.values())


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
    _refuse_other_contracts(listing)
    _refuse_several_configs(listing)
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


def _refuse_other_contracts(listing: Listing) -> None:
    """With no contract of its own, a dataset may not pass shards that have one."""
    folders = {str(up) for file in listing.files for up in PurePath(file.name).parents}
    names = [*listing.passed_over]
    if listing.dataset.glob():  # It lists only what it matches.
        root, first = listing.dataset.folder(), sorted(folders - {os.curdir})[:_MOST_FOLDERS]
        names += (
            f"{f}/{n}"
            for f in first
            for n in CONTRACT_FILES
            if storage.stat(f"{root or '.'}/{f}/{n}")
        )
    for folder, name in map(os.path.split, names):
        if name.lower() in CONTRACT_FILES and folder in folders:
            raise RecordgateError(
                f"{folder}/{name} is for the shards in {folder}, and would not apply from here; "
                "check that folder, or give --contract"
            )
        # On remote storage, only the listing shows a contract whose name is in another case.
        if name.lower() in CONTRACT_FILES and name != name.lower() and not folder:
            raise RecordgateError(f"{name} would not apply; rename it to {name.lower()}")


def _refuse_several_configs(listing: Listing) -> None:
    """What is normal for one config of a Hugging Face dataset need not be for another."""
    names = {file.name for file in listing.files}
    for info in listing.infos:
        shards: dict[str, set[str]] = defaultdict(set)
        for total in info.totals:
            shards[total.config] |= total.names & names
        if len({frozenset(own) for own in shards.values() if own}) > 1:
            configs = words.listing([config for config, own in shards.items() if own])
            raise RecordgateError(
                f"{info.name} has several configs ({configs}), and each is a dataset of its own; "
                "name one's folder, or its shards with --pattern"
            )


def _is_of_tfds(path: str) -> bool:
    return b"tensorflow_datasets" in storage.read_bytes(path)


def _describing_all(listing: Listing, name: str) -> Iterator[str]:
    """The file in the dataset's folder; or else one that every folder of shards has a copy of."""
    dataset = listing.dataset
    if path := beside(dataset.home, name):
        yield path
        return
    root, there = dataset.folder(), defaultdict(list)
    for other in listing.passed_over:
        if re.fullmatch(_NAMES[name], os.path.basename(other).lower()):
            there[os.path.dirname(other)].append(os.path.join(root, other))
    paths: list[str] = there[""]
    for folder in sorted({os.path.dirname(f.name) for f in listing.files}) if not paths else ():
        # A glob lists only what it matches.
        unlisted = dataset.glob() and beside(partial(os.path.join, root, folder), name)
        if not (own := there[folder] or ([unlisted] if unlisted else [])):
            return
        paths = [*paths, *own]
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
