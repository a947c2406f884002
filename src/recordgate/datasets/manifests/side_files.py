"""Tells by a file's name which kind of manifest it is. TFDS's is found in discovery.py."""

import os
import re

from recordgate.datasets.manifests.hugging_face import dataset_card, dataset_infos
from recordgate.datasets.manifests.lerobot import lerobot_info
from recordgate.datasets.manifests.statement import Read
from recordgate.datasets.manifests.tar_indexes import length_file, sizes_json, wids_index


def reader_of(name: str, format: str | None) -> tuple[Read, str] | None:
    """How to read this file beside shards of this format, and the folder that it describes."""
    folder, base = os.path.split(name)
    if base == "README.md" and format in ("parquet", "webdataset"):
        return dataset_card, folder
    if base == "dataset_infos.json" and format in ("parquet", "webdataset"):
        return dataset_infos, folder
    if f"/{name}".endswith("/meta/info.json") and format == "parquet":
        return lerobot_info, os.path.dirname(folder)
    if format != "webdataset":
        return None
    if re.fullmatch(r".*(index|wids).*\.json", base):
        return wids_index, folder
    read = {"sizes.json": sizes_json, "__len__": length_file}.get(base)
    return (read, folder) if read else None
