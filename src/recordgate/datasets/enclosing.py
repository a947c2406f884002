"""Finds the dataset that a split's folder, a shard or a glob lies in, and so its contract."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from recordgate import formats, storage
from recordgate.contract import parts
from recordgate.contract.load import (
    CONTRACT_FILES,
    Contracts,
    each_contract,
    find_contract,
)
from recordgate.contract.model import Contract
from recordgate.contract.options import OptionsLike
from recordgate.datasets import descriptions
from recordgate.datasets.discovery import Dataset, Listing, Place
from recordgate.datasets.manifests.hugging_face import SeveralConfigs
from recordgate.datasets.shard_names import SeveralFormats, is_hidden
from recordgate.datasets.splits import splits_of
from recordgate.errors import Denied, RecordgateError


def placed(dataset: Dataset, given: Contracts | None = None) -> Dataset:
    """The dataset with its `place`. `given` is the contract that replaces the folder's, if any."""
    is_given = bool(each_contract(given))
    # Whoever starts a job on remote data with its contract need have no access to that data.
    if dataset.place or dataset.exact or (is_given and storage.is_url(dataset.location)):
        return dataset
    folder = dataset.folder()
    root = _nearest(folder, () if dataset.reading.container else descriptions.FILES)
    place = None
    if root is not None and root != dataset.location:
        below = _below(root, folder)
        [split] = splits_of([os.path.join(below, "shard")])
        # With a contract given, a folder such as runs/7 is a dataset, whatever lies above it.
        if not (is_given and below and (split.assumed or not split.name)):
            place = _place_in(root, below, dataset)
    return replace(dataset, place=place or Place(folder))


def contract_of(
    dataset: Dataset | None,
    given: Contracts | None,
    options: OptionsLike | None,
    schema: storage.PathLike | None,
    derived: Contract | None = None,
    *,
    to_compare: bool = False,
) -> Contract | None:
    """The contract that applies. A diff or a drift builds none, and leaves splits as it finds them.

    `derived` is the bottom layer, which an fg.json gives.
    """
    if dataset is None:
        return find_contract(None, given, options, schema, derived)
    data = placed(dataset, given)
    found = find_contract(lambda: placed(data).home(), given, options, schema, derived)
    if found is derived and not to_compare:
        return replace(found, defaults=True) if found else descriptions.built_contract(data)
    if found is None or (place := data.place) is None or not place.is_part:
        return found
    found = parts.for_part(found, place.whole, place.others, is_all=place.is_all)
    return standing_alone(found, place) if to_compare else found


def standing_alone(contract: Contract, place: Place) -> Contract:
    """A part's contract, for its records where the dataset above does not name their split."""
    return contract if place.exceptions else parts.without_splits(contract, place.split)


def _nearest(folder: str, described_by: tuple[str, ...]) -> str | None:
    """The nearest folder, from this one up, with a contract; or else with a description."""
    described = None
    for parent in _upwards(folder):
        held = _held(parent, (*CONTRACT_FILES, *described_by), is_own=parent == folder)
        if held.intersection(CONTRACT_FILES):
            return parent
        if held and described is None and descriptions.is_in(parent):
            described = parent
    return described


def _upwards(folder: str) -> Iterator[str]:
    """The folder and those above it: by its path, and then by where its links lead."""
    yield folder
    if storage.is_url(folder):
        scheme, _, path = folder.rstrip("/").partition("://")
        while path := path.rpartition("/")[0]:
            yield f"{scheme}://{path}"
        return
    for path in dict.fromkeys((os.path.abspath(folder), os.path.realpath(folder))):
        while path != (path := os.path.dirname(path)):
            yield path if os.path.isabs(folder) else os.path.relpath(path)


def _held(folder: str, names: tuple[str, ...], *, is_own: bool) -> set[str]:
    """Which of these files the folder has. One that the user may not look into has none."""
    if storage.is_url(folder):
        try:
            return {name for name in names if storage.stat(os.path.join(folder, name))}
        except Denied:
            return set()
    try:
        there = [name for name in os.listdir(folder or os.curdir) if name.lower() in names]
    except OSError:
        return {name for name in names if is_own and os.path.lexists(os.path.join(folder, name))}
    paths = {name.lower(): os.path.join(folder, name) for name in there}
    denied = {
        n for n, path in paths.items() if os.path.exists(path) and not os.access(path, os.R_OK)
    }
    return paths.keys() - (set() if is_own else denied)


def _below(root: str, folder: str) -> str:
    """The path from `root` down to `folder`, which is empty if they are one."""
    if storage.is_url(root):
        return folder.removeprefix(root).strip("/")
    path = os.path.relpath(folder or os.curdir, root or os.curdir)
    if path.split("/")[0] == os.pardir:
        path = os.path.relpath(os.path.realpath(folder), os.path.realpath(root))
    return "" if path == os.curdir else path


def _place_in(root: str, below: str, dataset: Dataset) -> Place | None:
    """None if the dataset at `root` would read none of these shards."""
    if is_hidden(below):
        return None
    try:
        own = dataset.discover()
    except RecordgateError:  # The job will tell of it.
        return None
    names = {os.path.join(below, file.name): file for file in own.files}
    try:
        around = _listing_of(root, own, set(names))
        splits = {file.name: file.split for file in around.files}
        assumed = set(around.assumed_splits)
    except RecordgateError as error:
        if below and isinstance(error, Denied) and storage.is_url(root):
            return None
        # A folder beside these cannot be listed, so no split is known to be read whole.
        guessed = dict(zip(names, splits_of(list(names)), strict=True))
        by_name = {names[name].name: split.name for name, split in guessed.items()}
        return _part(root, by_name, set(), set(by_name.values()), is_all=False)
    if not names.keys() & splits.keys() and not storage.is_url(root):  # A link may lead here.
        below = os.path.relpath(os.path.realpath(dataset.folder()), os.path.realpath(root))
        names = {os.path.join(below, file.name): file for file in own.files}
    if not names.keys() & splits.keys():
        return None
    by_name, partial, partitioning = {}, set(), around.partitioning(below)
    unread = {split for name, split in splits.items() if name not in names}
    for name, file in names.items():
        split = splits.get(name)
        is_outranked = file.split and (split is None or split in assumed)
        by_name[file.name] = dataset.named_split(file.name) or (
            file.split if is_outranked else split
        )
        if split in unread:
            partial.add(by_name[file.name])
    if not unread and all(by_name[f.name] in (f.split, *assumed) for f in own.files):
        return Place(
            root, partitioning=partitioning, config=around.dataset.config
        )  # It is that dataset, by another path.
    whole = set(by_name.values()) - partial
    part = _part(root, by_name, whole, {*splits.values(), *partial} - whole, is_all=not unread)
    return part._replace(partitioning=partitioning, config=around.dataset.config)


def _listing_of(root: str, own: Listing, names: set[str]) -> Listing:
    """The dataset at `root`, as the same flags read it. The globs of `--split` are the part's."""
    around = replace(own.dataset, location=root or os.curdir, splits=())
    try:
        return around.discover()
    except SeveralConfigs as error:
        holding = [(len(files), name) for name, files in error.files.items() if names <= files]
        if not holding:
            raise
        return replace(around, config=min(holding)[1]).discover()
    except SeveralFormats:
        format = formats.guess(own.files[0].name if own.files else "").format
        return replace(around, format=format).discover()


def _part(
    root: str,
    by_name: dict[str, str | None],
    whole: set[str | None],
    others: set[str | None],
    *,
    is_all: bool,
) -> Place:
    [(usual, _)] = Counter(by_name.values()).most_common(1) or [(None, 0)]
    exceptions = tuple((name, split) for name, split in by_name.items() if split != usual)
    return Place(root, True, usual, exceptions, frozenset(whole), frozenset(others), is_all)
