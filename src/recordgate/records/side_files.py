"""What Hugging Face, LeRobot and WebDataset's users keep beside shards: splits, and counts."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from copy import deepcopy
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

from recordgate.records.dataset_info import Copied, Listed, restate
from recordgate.records.editing import edited_json, edited_yaml

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---", re.DOTALL)
MALFORMED = (TypeError, ValueError, KeyError, AttributeError, RecursionError, OverflowError)

_Copy = Mapping[str, Copied]  # By name.
# The text for a copy, or None if the file is only about shards that the copy lacks.
Rewrite = Callable[[_Copy], str | None]


class Total(NamedTuple):
    """Some shards, with their split and the number of records in them all."""

    label: str
    names: frozenset[str]
    split: str | None
    records: int | None
    config: str = ""  # Of a Hugging Face dataset.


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
    if base == "dataset_infos.json" and format in ("parquet", "webdataset"):
        return _dataset_infos, folder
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

    def rewrite(copy: _Copy) -> str | None:
        kept = {name: type(n)(copy[name].records) for name, n in sizes.items() if name in copy}
        return edited_json(text, kept) if kept else None

    return Statement(tuple(Listed(name, "", int(n)) for name, n in sizes.items()), (), rewrite)


def _length(text: str, names: Collection[str]) -> Statement:
    beside = frozenset(name for name in names if "/" not in name)
    total = Total("the folder", beside, None, int(text))

    def rewrite(copy: _Copy) -> str:
        return text.replace(text.strip(), str(sum(copy[n].records for n in beside if n in copy)))

    return Statement((), (total,), rewrite)


def _wids_index(text: str, names: Collection[str]) -> Statement | None:
    if '"shardlist"' not in text:
        return None
    index = json.loads(text)
    shards = {}
    for shard in index["shardlist"]:
        shards[os.path.basename(url) if "://" in (url := shard["url"]) else url] = shard

    def rewrite(copy: _Copy) -> str | None:
        from recordgate.records.checksums import digest

        kept = []
        for name, shard in shards.items():
            if copied := copy.get(os.path.normpath(name)):
                kept.append(shard := shard | {"url": name})  # A URL would lead to the source.
                restate(shard, "nsamples", copied.records)
                restate(shard, "filesize", copied.size)
                if copied.is_rewritten and "md5sum" in shard:
                    shard["md5sum"] = digest(copied.path, "md5")
        document = {key: value for key, value in index.items() if key != "base"}
        return edited_json(text, document | {"shardlist": kept}) if kept else None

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
    here = {name: own for name, own in configs.items() if any(total.names for total in own)}

    def rewrite(copy: _Copy) -> str:
        recounted = deepcopy(card)
        infos = _by_config(recounted, "dataset_info")
        for config in here.keys() & infos.keys():
            shards = {t.split: [copy[n] for n in t.names if n in copy] for t in here[config]}
            _recount(infos[config], shards)
        return text[: front.start(1)] + edited_yaml(front[1], recounted) + text[front.end(1) :]

    absent = tuple(name for name, own in configs.items() if own and name not in here)
    return Statement((), tuple(t for own in here.values() for t in own), rewrite, absent=absent)


def _dataset_infos(text: str, names: Collection[str]) -> Statement:
    """The counts of an older Hugging Face dataset, to which its reader still holds the shards."""

    def rewrite(copy: _Copy) -> str:
        configs = json.loads(text)
        for config, info in configs.items():
            own = [s for name, s in copy.items() if config in name.split("/")[:-1]]
            shards: dict[str | None, list[Copied]] = {}
            for shard in own or (copy.values() if len(configs) == 1 else ()):
                shards.setdefault(shard.split, []).append(shard)
            _recount(info, shards)
        return edited_json(text, configs)

    return Statement(rewrite=rewrite)


def _recount(info: Any, shards: Mapping[str | None, list[Copied]]) -> None:
    """Gives one config of a Hugging Face dataset the counts of these shards, by split."""
    stated = info.get("splits")
    splits = list(stated.values()) if isinstance(stated, dict) else _as_list(stated)
    for split in (split for split in splits if str(split["name"]) in shards):
        before = int(split.get("num_examples") or 0)
        records = sum(shard.records for shard in shards[str(split["name"])])
        restate(split, "num_examples", records)
        if before and records != before:
            # The size once loaded is not known without loading, so it shrinks with the count.
            size = int(float(split.get("num_bytes") or 0))
            restate(split, "num_bytes", new := size * records // before)
            restate(info, "dataset_size", int(float(info.get("dataset_size") or 0)) + new - size)
            restate(info, "download_size", sum(s.size for own in shards.values() for s in own))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _by_config(card: Any, key: str) -> dict[str, Any]:
    return {str(item.get("config_name", "default")): item for item in _as_list(card.get(key))}


def _card_configs(card: Any, names: Collection[str]) -> Iterator[tuple[str, list[Total]]]:
    """The splits of each config."""
    configs, infos = _by_config(card, "configs"), _by_config(card, "dataset_info")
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
            splits.append(total._replace(config=config))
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
