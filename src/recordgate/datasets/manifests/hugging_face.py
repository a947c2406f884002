"""Hugging Face's card and dataset_infos.json, which give each split's files and count."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from recordgate.datasets.manifests.editing import edited_json, edited_yaml
from recordgate.datasets.manifests.statement import Copy, Statement, Total
from recordgate.datasets.manifests.tfds import Copied, restate

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---", re.DOTALL)


def dataset_card(text: str, names: Collection[str]) -> Statement | None:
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

    def rewrite(copy: Copy) -> str:
        recounted = deepcopy(card)
        infos = _by_config(recounted, "dataset_info")
        for config in here.keys() & infos.keys():
            shards = {t.split: [copy[n] for n in t.names if n in copy] for t in here[config]}
            _recount(infos[config], shards)
        return text[: front.start(1)] + edited_yaml(front[1], recounted) + text[front.end(1) :]

    absent = tuple(name for name, own in configs.items() if own and name not in here)
    return Statement((), tuple(t for own in here.values() for t in own), rewrite, absent=absent)


def dataset_infos(text: str, names: Collection[str]) -> Statement:
    """The counts of an older Hugging Face dataset, to which its reader still holds the shards."""

    def rewrite(copy: Copy) -> str:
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
