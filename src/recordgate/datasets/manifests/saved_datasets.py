"""What Hugging Face's `save_to_disk` writes. Its counts go stale, and are not used."""

import json
import os
import re

from recordgate.datasets.manifests import features
from recordgate.datasets.manifests.statement import Fault, Folder, Listed, Statement, listed

_STATE, _DICT = "state.json", "dataset_dict.json"


def dataset_dict(folder: Folder, name: str) -> Statement:
    """Each split is a saved dataset, in a folder of its name."""
    splits = [str(split) for split in json.loads(folder.text(name))["splits"]]
    shards: dict[str, Listed] = {}
    faults = []
    for split in splits:
        if f"{split}/{_STATE}" in folder.names:
            files = (f"{split}/{file}" for file in _files(folder.text(f"{split}/{_STATE}")))
            shards |= listed(*(Listed(file, split) for file in files))
        elif folder.is_wanted(""):
            detail = f'{name} lists the split "{split}", which needs this file'
            faults.append(Fault("missing-shard", f"{split}/{_STATE}", detail))
    return Statement(shards, is_complete=True, faults=tuple(faults))


def state(folder: Folder, name: str) -> Statement | None:
    has_arrow = any(other.endswith(".arrow") for other in folder.names)
    if not (has_arrow or "dataset_info.json" in folder.names):
        return None
    if '"_data_files"' not in (text := folder.text(name)):
        return None
    caches = frozenset(n for n in folder.names if re.fullmatch(r"cache-[^/]*\.arrow", n))
    said = Statement(listed(*map(Listed, _files(text))), is_complete=True, twins=caches)
    if "dataset_info.json" not in folder.names:
        missing = Fault("missing-file", "dataset_info.json", f"a dataset with a {name} needs it")
        return said._replace(faults=(missing,))
    try:
        stated = json.loads(folder.text("dataset_info.json")).get("features")
    except ValueError:  # The module for TFDS, whose file has this name too, reports it.
        return said
    return features.described(said, features.from_json(stated or {}))


def _files(text: str) -> list[str]:
    return [os.path.normpath(file["filename"]) for file in json.loads(text)["_data_files"]]


READERS = {r"dataset_dict\.json$": dataset_dict, r"state\.json$": state}
