"""Hugging Face's card, which gives each config's files, splits, counts and features."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from recordgate.datasets.manifests import data_files, features
from recordgate.datasets.manifests.data_files import Splits
from recordgate.datasets.manifests.editing import edited_json, edited_yaml, restate
from recordgate.datasets.manifests.statement import (
    Copied,
    Copy,
    Fault,
    Folder,
    Statement,
    Total,
    is_tar,
)
from recordgate.errors import RecordgateError
from recordgate.report.words import listing, quote

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---", re.DOTALL)
_ABOUT_DATA = re.compile(r"(?m)^[\"']?(dataset_info|configs)[\"']? *:")
_ABOUT_A_DATASET = re.compile(r"(?m)^(license|pretty_name|(task|size)_categories):")
_MOST_HEADER, _MOST_NODES = 8 << 20, 2_000_000


class SeveralConfigs(RecordgateError):
    def __init__(self, message: str, files: Mapping[str, set[str]] | None = None) -> None:
        super().__init__(message)
        self.files = files or {}  # Of each config.


def is_card(text: str) -> bool:
    """Whether a README says anything of its dataset's files or features."""
    return bool((front := _FRONT_MATTER.match(text)) and _ABOUT_DATA.search(front[1]))


def _parsed(header: str) -> Any:
    import yaml

    if len(header) > _MOST_HEADER:
        raise ValueError(f"its header is longer than {_MOST_HEADER:,} characters, the limit")
    try:
        loader, depth = getattr(yaml, "CSafeLoader", yaml.SafeLoader), 0
        sizes: dict[str | None, int] = {}
        open_nodes, nodes = [], 0
        for event in yaml.parse(header, loader):  # An alias counts as all that it stands for.
            nodes += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            if isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append((event.anchor, nodes))
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = open_nodes.pop()
                sizes[anchor] = nodes - before
            if nodes > _MOST_NODES or (depth := len(open_nodes)) > 100:
                cause = (
                    "is nested over 100 deep" if depth > 100 else f"has over {_MOST_NODES:,} values"
                )
                raise ValueError(f"its header {cause}, the limit")
        return yaml.load(header, loader)
    except yaml.YAMLError as error:
        raise ValueError(f"its header is not YAML: {error}") from error


def dataset_card(folder: Folder, name: str) -> Statement | None:
    if not any(map(data_files.is_data, folder.names)) or folder.format not in data_files.FORMATS:
        return None
    front = _FRONT_MATTER.match(text := folder.text(name))
    header = front[1] if front else text if text.lstrip().startswith("---") else ""
    if not (_ABOUT_DATA.search(header) or (front and _ABOUT_A_DATASET.search(header))):
        return None
    if not front:
        raise ValueError("its header has no closing ---, so the file may be cut")
    card = _parsed(front[1]) if _ABOUT_DATA.search(header) else {}
    configs, infos = _by_config(card, "configs"), _by_config(card, "dataset_info")
    found = {
        config: data_files.splits_of(folder, config, configs.get(config), infos.get(config, {}))
        for config in configs or infos or ["default"]
    }
    files = {config: set().union(*splits.files.values()) for config, splits in found.items()}
    config = _chosen(folder, name, files)
    absent = [other for other in found if not files[other] and found[other].files]
    note = f"No file matches these configs of {name}, so their counts were not checked: "
    note += f"{listing(absent)}."
    if config is None:
        return Statement(notes=(note,) if absent else ())
    info, splits = infos.get(config, {}), found[config]

    def rewrite(copy: Copy) -> str:
        recounted = deepcopy(card)
        for other, said in _by_config(recounted, "dataset_info").items():
            own = found[other].files.items() if other in found else ()
            whole = {
                s: names for s, names in own if other == config or (names and names <= copy.keys())
            }
            _recount(said, {s: [copy[n] for n in names if n in copy] for s, names in whole.items()})
        if recounted == card:
            return text
        return text[: front.start(1)] + edited_yaml(front[1], recounted) + text[front.end(1) :]

    said = Statement(
        totals=tuple(_totals(config, splits, info)),
        is_complete=True,
        others=frozenset().union(*files.values()) - files[config],
        faults=tuple(_faults(folder, name, splits, _counts(info))),
        notes=(note,) if absent else (),
        config=config,
        rewrite=rewrite,
    )
    stated = features.from_card(info.get("features") or [])
    return features.described(said, stated, of_tars=is_tar(min(files[config])))


def _chosen(folder: Folder, name: str, files: dict[str, set[str]]) -> str | None:
    """What is normal for one config need not be for another, so only one is read."""
    here = {c: own for c, names in files.items() if (own := {*filter(folder.is_wanted, names)})}
    if folder.config is not None:
        if folder.config not in here:
            cause = "no file here of the config" if folder.config in files else "no config"
            raise RecordgateError(
                f"{folder.path(name)} has {cause} {quote(folder.config)}; "
                f"--config takes {listing([*here], most=30) or 'none'}"
            )
        return folder.config
    if len(set(map(frozenset, here.values()))) > 1:
        raise SeveralConfigs(
            f"{folder.path(name)} has several configs ({listing([*here], most=30)}), and each is "
            "a dataset of its own; pick one with --config NAME",
            files,
        )
    return min(here, key=lambda config: len(files[config]), default=None)


def _counts(info: Any) -> dict[str, int | None]:
    splits = _as_list(info.get("splits"))
    return {
        str(s["name"]): None if s.get("num_examples") is None else int(s["num_examples"])
        for s in splits
    }


def _totals(config: str, splits: Splits, info: Any) -> Iterator[Total]:
    """A file of two splits takes the last of them, which is the smaller."""
    counts, of = _counts(info), f' of "{config}"' if config != "default" else ""
    files = dict.fromkeys(counts, frozenset[str]()) | splits.files
    for split in sorted(files, key=lambda split: -len(files[split])):
        yield Total(f'the split "{split}"{of}', files[split], split, counts.get(split))


def _faults(
    folder: Folder, name: str, splits: Splits, counts: Mapping[str, Any]
) -> Iterator[Fault]:
    for split, pattern in splits.unmatched:
        is_glob = re.search(r"[*?[]", pattern)  # Then the split's count, if any, says what is lost.
        if folder.is_wanted("" if is_glob else pattern) and not (
            is_glob and counts.get(split) is not None
        ):
            yield Fault("missing-shard", pattern, f'{name} lists it in the split "{split}"')
    held = Counter(file for files in splits.files.values() for file in files)
    for file in sorted(file for file, count in held.items() if count > 1):
        both = listing([f'"{split}"' for split, files in splits.files.items() if file in files])
        detail = f"{name} puts it in the splits {both}, so all of its records leak"
        yield Fault("bad-metadata", file, detail)


def dataset_infos(folder: Folder, name: str) -> Statement:
    """The counts of an older Hugging Face dataset, to which its reader still holds the shards."""
    text = folder.text(name)

    def rewrite(copy: Copy) -> str:
        configs = json.loads(text)
        for config, info in configs.items():
            own = [s for file, s in copy.items() if config in file.split("/")[:-1]]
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


READERS = {r"README\.md$": dataset_card, r"dataset_infos\.json$": dataset_infos}
