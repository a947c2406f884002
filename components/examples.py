"""Finds the files of each split of an Examples artifact, by TFX's own rules."""

import glob
import os
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from tfx.components.util import examples_utils
from tfx.types import Artifact, artifact_utils

from recordgate.components import formats
from recordgate.datasets.discovery import Dataset
from recordgate.errors import RecordgateError
from recordgate.formats.messages import OPAQUE, Payload
from recordgate.formats.shard import File, Reading
from recordgate.report.words import listing


@dataclass(frozen=True)
class Split:
    """One split of one artifact. The two globs differ only under `custom_split_pattern`."""

    uri: str
    name: str
    declared_glob: str  # What StatisticsGen reads.
    trainer_glob: str
    format: str | None = None  # None for TFRecord.
    holds_messages: bool = False

    @cached_property
    def declared_files(self) -> list[File]:
        return self._list(self.declared_glob)

    @cached_property
    def trainer_files(self) -> list[File]:
        same = self.trainer_glob == self.declared_glob
        return self.declared_files if same else self._list(self.trainer_glob)

    @property
    def files(self) -> list[File]:
        return sorted({*self.declared_files, *self.trainer_files})

    @property
    def is_read_two_ways(self) -> bool:
        return bool(self.trainer_files) and self.trainer_files != self.declared_files

    def _list(self, pattern: str) -> list[File]:
        return Dataset(path_of(self.uri), exact=((self.name, pattern),)).discover().files


def path_of(uri: str) -> str:
    return uri.removeprefix("file://")


def split_names(examples: Artifact) -> list[str]:
    try:
        names = artifact_utils.decode_split_names(examples.split_names)
    except ValueError:
        names = None
    if not isinstance(names, list):
        raise RecordgateError(
            f"`split_names` of the examples at {examples.uri} must be a JSON list, "
            f"""such as '["train", "eval"]', not {examples.split_names!r}"""
        )
    return list(dict.fromkeys(names))


def copy_properties(examples: Artifact, output: Artifact, but: Container[str]) -> None:
    """The output keeps the custom properties that TFX has given it."""
    source, target = examples.mlmd_artifact, output.mlmd_artifact
    for name, value in source.properties.items():
        target.properties[name].CopyFrom(value)
    for name, value in source.custom_properties.items():
        if name not in target.custom_properties and name not in but:
            target.custom_properties[name].CopyFrom(value)


def splits_of(channel: Sequence[Artifact], excluded: Sequence[str] = ()) -> list[Split]:
    splits = []
    for examples in channel:
        names = [name for name in split_names(examples) if name not in excluded]
        if not names:
            raise RecordgateError(f"the examples at {examples.uri} have no split to check")
        splits += [split_of(examples, name) for name in names]
    return splits


def split_of(examples: Artifact, name: str) -> Split:
    folder = path_of(artifact_utils.get_split_uri([examples], name))
    trainer_glob = declared_glob = os.path.join(glob.escape(folder), "*")
    if examples.has_custom_property(examples_utils.CUSTOM_SPLIT_PATTERN_PROPERTY_NAME):
        try:
            [pattern] = examples_utils.get_split_file_patterns([examples], name)
        except (ValueError, TypeError) as error:
            raise RecordgateError(
                f"`custom_split_pattern` of the examples at {examples.uri} gives no pattern for "
                f'the split "{name}"; it must be a JSON object with a glob for each of '
                f"{listing(split_names(examples))}"
            ) from error
        if pattern.endswith("/**"):  # To Beam, that is every file at any depth.
            pattern += "/*"
        literal = examples.uri if pattern.startswith(examples.uri) else ""
        declared_glob = path_of(glob.escape(literal) + pattern.removeprefix(literal))
    return Split(
        examples.uri,
        name,
        declared_glob,
        trainer_glob,
        formats.format_of(examples),
        formats.holds_messages(examples),
    )


def dataset_of(
    splits: Sequence[Split], *, as_trainer: bool = False, message: Payload | None = None
) -> Dataset:
    """All the splits as one dataset, whose shards are named from the artifacts' common folder.

    Messages of a type that `message` does not give are read as opaque.
    """
    parts = [path_of(split.uri).rstrip("/").split("/") for split in splits]
    columns = takewhile(lambda names: len(set(names)) == 1, zip(*parts, strict=False))
    common = [names[0] for names in columns]
    globs = (
        (
            split.name,
            split.trainer_glob if as_trainer and split.trainer_files else split.declared_glob,
        )
        for split in splits
    )
    payload = message or (OPAQUE if any(split.holds_messages for split in splits) else None)
    return Dataset(
        "/" if common == [""] else "/".join(common) or ".",
        exact=tuple(globs),
        format=next((split.format for split in splits if split.format), None),
        reading=Reading(payload=payload),
    )
