"""Lays out RecordFilter's output: its Examples artifacts, and the path of each copied file."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from tfx import version
from tfx.components.util import examples_utils
from tfx.types import Artifact, artifact_utils

from recordgate.components import digests, history
from recordgate.components.examples import (
    Split,
    copy_properties,
    dataset_of,
    path_of,
    split_names,
    split_of,
)
from recordgate.errors import RecordgateError
from recordgate.formats.shard import File

# Custom properties that are about the input's own files.
_NOT_KEPT = (
    *(examples_utils.CUSTOM_SPLIT_PATTERN_PROPERTY_NAME, "is_external"),
    *(digests.PASSED, *history.OF_ONE_GATE),
)


class Layout(NamedTuple):
    outputs: list[Artifact]
    splits: list[Split]  # Those to filter.
    names: dict[File, str]  # Their files, each with its copy's path under the output.
    unchanged: dict[File, str]  # Likewise, for the splits that are excluded.


def describe_copy(examples: Artifact, copy: Artifact) -> None:
    """Gives `copy` the properties of `examples`, for files in today's layout."""
    key = artifact_utils.ARTIFACT_TFX_VERSION_CUSTOM_PROPERTY_KEY
    copy.set_string_custom_property(key, version.__version__)
    copy_properties(examples, copy, but=_NOT_KEPT)


def lay_out(channel: Sequence[Artifact], output: Artifact, excluded: Sequence[str]) -> Layout:
    """Gives each input an output, in a numbered sub-folder if there are several, as Transform."""
    inputs = list({(examples.uri, examples.split_names): examples for examples in channel}.values())
    outputs = artifact_utils.replicate_artifacts(output, len(inputs)) if inputs[1:] else [output]
    folders: dict[Split, str] = {}
    for examples, filtered in zip(inputs, outputs, strict=True):
        describe_copy(examples, filtered)
        for name in split_names(examples):
            folder = artifact_utils.get_split_uri([filtered], name)
            folders[split_of(examples, name)] = folder.removeprefix(output.uri).lstrip("/")
    splits = [split for split in folders if split.name not in excluded]
    if not splits:
        raise RecordgateError("`exclude_splits` leaves no split to filter")
    names = _names({split: folders.pop(split) for split in splits})
    return Layout(outputs, splits, names, _names(folders) if folders else {})


def _names(folders: dict[Split, str]) -> dict[File, str]:
    """The path of each file's copy. Each file has its name in one dataset of all these splits."""
    root, names = dataset_of(list(folders)).location, {}
    for split, folder in folders.items():
        # A `custom_split_pattern` may reach into folders, which a split cannot have.
        start = os.path.commonpath([os.path.dirname(f.name) for f in split.declared_files] or [""])
        for file in split.declared_files:
            listed = file._replace(name=os.path.relpath(file.path, root))
            flat = file.name.removeprefix(start).lstrip("/").replace("/", "-")
            names[listed] = f"{folder}/{flat}"
    if len(set(names.values())) != sum(len(split.declared_files) for split in folders):
        uris = ", ".join(sorted({path_of(split.uri) for split in folders}))
        raise RecordgateError(f"the examples at {uris} hold a file, or a file's name, twice")
    return names
