"""Builds a contract from a features.json or a label map, for a dataset that has none."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from recordgate import _native, formats, storage
from recordgate.contract.expand import as_layer
from recordgate.contract.layers import merge
from recordgate.contract.load import CONTRACT_FILES, beside, load_schema
from recordgate.contract.model import Contract
from recordgate.datasets.discovery import Dataset, Listing
from recordgate.datasets.manifests import features, hugging_face
from recordgate.datasets.manifests import tfds as dataset_info
from recordgate.datasets.manifests.statement import Statement
from recordgate.datasets.shards import to_shards
from recordgate.errors import RecordgateError
from recordgate.formats.ipc import ARROW
from recordgate.formats.parquet.container import PARQUET
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Shard
from recordgate.report import words

LABEL_MAP, FEATURES, _CARD, _META = "label_map.pbtxt", "features.json", "README.md", "meta"
FILES = LABEL_MAP, FEATURES, _CARD.lower(), _META
_MANIFESTS = _CARD, "info.json", "state.json"
# The Object Detection API's own label maps have names like pet_label_map.pbtxt.
_NAMES = {LABEL_MAP: r"(.*[-_.])?label_?map\.pbtxt", FEATURES: re.escape(FEATURES)}
_MOST_FOLDERS = 100  # That a glob is searched for a contract in.


def is_description(name: str) -> bool:
    """Whether a contract of this name was built from a description."""
    return name in ("", *_MANIFESTS) or any(
        re.fullmatch(pattern, name.lower()) for pattern in _NAMES.values()
    )


def is_in(folder: str) -> bool:
    """Whether the folder holds a description. Other tools, too, write a features.json."""
    with suppress(RecordgateError):
        if beside(lambda: folder, LABEL_MAP):
            return True
        if path := beside(lambda: folder, FEATURES):
            return _is_of_tfds(path)
    return _has_manifest(folder)


def _has_manifest(folder: str) -> bool:
    with suppress(RecordgateError):
        if storage.file_size(path := os.path.join(folder, _META, "info.json")):
            return b'"codebase_version"' in storage.read_bytes(path)
        if storage.file_size(path := os.path.join(folder, _CARD)):
            return hugging_face.is_card(storage.read_text(path))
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
    found, unread = [], []
    for name in _NAMES:
        try:
            for path in _describing_all(listing, name):
                if name == LABEL_MAP:
                    found.append(load_schema(path))
                elif _is_of_tfds(path) and _describes(path, schema := load_schema(path), listing):
                    found.append(schema)
        except RecordgateError as error:
            unread.append((None, f"{name} was not applied: {error}"))
    stating = [info.name for info in listing.infos if info.contract]
    if sum(info.has_splits for info in listing.infos) > 1:
        raise RecordgateError(
            f"there are several LeRobot datasets ({words.listing(stating)}), and each numbers its "
            "own episodes; check one at a time"
        )
    if stating[1:] and not _stating(listing):
        unread.append((None, f"the features of {words.listing(stating)} differ, so none applied"))
    with suppress(RecordgateError):  # A file cannot be read, which the job will tell of.
        found += _of_manifests(listing)
    if not found and not unread:
        return None
    layers = [layer for contract in found for layer in contract.layers or [as_layer(contract)]]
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


def _stating(listing: Listing) -> Statement | None:
    """The manifest that gives these shards' features. For a part of a dataset, it is above."""
    dataset, names = listing.dataset, {file.name for file in listing.files}
    place = dataset.place
    is_part = place and place.folder != dataset.location and not listing.infos
    if place and is_part and _has_manifest(place.folder):
        with suppress(RecordgateError):
            above = replace(dataset, location=place.folder or os.curdir, place=None, splits=())
            listing = replace(above, config=place.config or dataset.config).discover()
            names = {file.name for file in listing.files}
    stating = [
        info for info in listing.infos if info.contract and not names.isdisjoint(info.files())
    ]
    whole = [info for info in stating if names <= info.files()]
    is_alike = len({info.columns for info in stating}) == 1 and all(i.columns for i in stating)
    if not whole and is_alike and names <= set().union(*(info.files() for info in stating)):
        whole = stating
    return whole[-1] if whole else None


def _of_manifests(listing: Listing) -> Iterator[Contract]:
    info, first = _stating(listing), listing.files[0].name if listing.files else ""
    if not info and formats.named_by(first) not in (PARQUET, ARROW):
        return
    shards = to_shards(listing.dataset, listing)
    if info and info.contract:
        yield replace(info.contract(shards), name=os.path.basename(info.name))
    elif stored := features.in_files(shards):
        # Files that disagree are `mixed-schemas`, so the first gives no rule about kinds.
        own = [
            feature for feature in stored if feature.classes or feature.type in ("image", "audio")
        ]
        yield from [features.to_contract(own, shards)] if own else ()


def class_names(listing: Listing, shards: list[Shard]) -> dict[str, tuple[str, ...]]:
    """The names that a dataset's labels stand for."""
    info = _stating(listing)
    stated = info.columns.classes if info and info.columns else ()
    return dict(stated or features.classes_of(features.in_files(shards)))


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


def _describes(path: str, schema: Contract, listing: Listing) -> bool:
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
                    return not names.isdisjoint(schema.keys)
    return False
