"""What Hugging Face, LeRobot and WebDataset's users keep beside shards: splits, and counts."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

from recordgate.records.dataset_info import Listed

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---", re.DOTALL)
MALFORMED = (TypeError, ValueError, KeyError, AttributeError, RecursionError, OverflowError)

# The text for a copy, from the copy's number of records and of bytes in each shard.
Rewrite = Callable[[Mapping[str, int], Mapping[str, int]], str]


class Total(NamedTuple):
    """Some shards, with their split and the number of records in them all."""

    label: str
    names: frozenset[str]
    split: str | None
    records: int | None


class Statement(NamedTuple):
    """What one side file says. Its names are relative to the folder that it describes."""

    shards: tuple[Listed, ...] = ()
    totals: tuple[Total, ...] = ()
    rewrite: Rewrite | None = None
    has_splits: bool = False  # Whether a total with no split means that its shards have none.
    absent: tuple[str, ...] = ()  # The configs that it describes, and that have no shard here.


Read = Callable[[str, Collection[str]], Statement | None]  # From its text, and the shards' names.


def reader_of(name: str, format: str | None) -> tuple[Read, str] | None:
    """How to read this file beside shards of this format, and the folder that it describes."""
    folder, base = os.path.split(name)
    if base == "README.md" and format in ("parquet", "webdataset"):
        return _dataset_card, folder
    if f"/{name}".endswith("/meta/info.json") and format == "parquet":
        return _lerobot, os.path.dirname(folder)
    if format != "webdataset":
        return None
    if re.fullmatch(r".*(index|wids).*\.json", base):
        return _wids_index, folder
    read = {"sizes.json": _sizes, "__len__": _length}.get(base)
    return (read, folder) if read else None


def _sizes(text: str, names: Collection[str]) -> Statement:
    sizes = json.loads(text)

    def rewrite(records: Mapping[str, int], _: object) -> str:
        return json.dumps({name: records[name] for name in sizes if name in records}) + "\n"

    return Statement(tuple(Listed(name, "", int(n)) for name, n in sizes.items()), (), rewrite)


def _length(text: str, names: Collection[str]) -> Statement:
    beside = frozenset(name for name in names if "/" not in name)
    total = Total("the folder", beside, None, int(text))
    return Statement((), (total,), lambda records, _: str(sum(records.get(n, 0) for n in beside)))


def _wids_index(text: str, names: Collection[str]) -> Statement | None:
    if '"shardlist"' not in text:
        return None
    index = json.loads(text)
    shards = {}
    for shard in index["shardlist"]:
        shards[os.path.basename(url) if "://" in (url := shard["url"]) else url] = shard

    def rewrite(records: Mapping[str, int], sizes: Mapping[str, int]) -> str:
        kept = [
            {"url": name, "nsamples": records[name], "filesize": sizes[name]}
            for name in shards
            if name in records
        ]
        return json.dumps(index | {"shardlist": kept}, indent=2) + "\n"

    listed = (
        Listed(os.path.normpath(n), "", int(shard["nsamples"])) for n, shard in shards.items()
    )
    return Statement(tuple(listed), (), rewrite)


def _lerobot(text: str, names: Collection[str]) -> Statement | None:
    """Its splits are ranges of episodes, and not files."""
    if '"codebase_version"' not in text:
        return None
    frames = frozenset(name for name in names if name.startswith("data/"))
    total = Total("the dataset", frames, None, int(json.loads(text)["total_frames"]))
    return Statement(totals=(total,), has_splits=True)


def _dataset_card(text: str, names: Collection[str]) -> Statement | None:
    import yaml

    front = _FRONT_MATTER.match(text)
    header = front[1] if front else text if text.lstrip().startswith("---") else ""
    if not re.search(r"^(dataset_info|configs):", header, re.MULTILINE):
        return None
    if not front:
        raise ValueError("its header has no closing ---, so the file may be cut")
    try:
        card = yaml.safe_load(front[1])
    except yaml.YAMLError as error:
        raise ValueError(f"its header is not YAML: {error}") from error
    configs = dict(_card_configs(card, names))
    here = {name: own for name, own in configs.items() if any(total.names for total, _ in own)}
    splits = [split for own in here.values() for split in own]

    def rewrite(records: Mapping[str, int], _: object) -> str:
        for total, stated in splits:
            if stated:
                stated["num_examples"] = sum(records.get(name, 0) for name in total.names)
        header = yaml.safe_dump(card, sort_keys=False, allow_unicode=True)
        return text[: front.start(1)] + header + text[front.end(1) :]

    absent = tuple(name for name, own in configs.items() if own and name not in here)
    return Statement((), tuple(total for total, _ in splits), rewrite, absent=absent)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _card_configs(
    card: Any, names: Collection[str]
) -> Iterator[tuple[str, list[tuple[Total, Any]]]]:
    """The splits of each config, each with its entry of `dataset_info`."""
    configs, infos = (
        {str(item.get("config_name", "default")): item for item in _as_list(card.get(key))}
        for key in ("configs", "dataset_info")
    )
    for config in {**configs, **infos}:
        stated = {str(s["name"]): s for s in _as_list(infos.get(config, {}).get("splits"))}
        globs = _data_files(configs.get(config, {})) or {
            split: [f"{'data' if config == 'default' else config}/{split}-*"] for split in stated
        }
        files = {s: frozenset(filter(partial(_matches, g), names)) for s, g in globs.items()}
        splits = []
        for split in files:
            label = f'the split "{split}"' + (f' of "{config}"' if config != "default" else "")
            records = stated.get(split, {}).get("num_examples")
            total = Total(label, files[split], split, None if records is None else int(records))
            splits.append((total, stated.get(split)))
        yield config, splits


def _data_files(config: Any) -> dict[str, list[str]]:
    """The globs of each split."""
    globs: dict[str, list[str]] = {}
    for item in _as_list(config.get("data_files")):
        split, paths = ("train", item) if isinstance(item, str) else (item["split"], item["path"])
        paths = (os.path.join(config.get("data_dir") or "", path) for path in _as_list(paths))
        globs.setdefault(str(split), []).extend(map(os.path.normpath, paths))
    return globs


def _matches(globs: list[str], name: str) -> bool:
    """Only `**` crosses folders."""
    return any(
        fnmatchcase(name, glob.replace("**/", "*"))
        and ("**" in glob or name.count("/") == glob.count("/"))
        for glob in globs
    )
