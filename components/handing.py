"""Fills an output with examples that exist already, as the gate and `passed_spans` do."""

import copy
import os
from collections.abc import Sequence

from apache_beam.io.filesystems import FileSystems
from tfx.orchestration.portable.outputs_utils import RESOLVED_AT_RUNTIME
from tfx.types import Artifact, artifact_utils

from recordgate import storage
from recordgate.components import filtered, history
from recordgate.components.examples import copy_properties, path_of, split_names, split_of
from recordgate.formats.shard import File
from recordgate.repair.job import copy_file

_VERSION = artifact_utils.ARTIFACT_TFX_VERSION_CUSTOM_PROPERTY_KEY
_FIRST_WITH_SPLIT_PREFIX = "0.29.0.dev"
_LAST_WITHOUT_SPLIT_PREFIX = "0.28.0"


def alias(examples: Artifact, output: Artifact) -> Artifact:
    """A copy of the empty `output` that stands for the files of `examples`."""
    other = copy.deepcopy(output)
    copy_properties(examples, other, but=history.OF_ONE_GATE)
    # TFX gives an output with no version its own, which would send Trainer to other folders.
    if not examples.has_custom_property(_VERSION) and artifact_utils.is_artifact_version_older_than(
        examples, _FIRST_WITH_SPLIT_PREFIX
    ):
        other.set_string_custom_property(_VERSION, _LAST_WITHOUT_SPLIT_PREFIX)
    other.uri = examples.uri
    return other


def hand_on(channel: Sequence[Artifact], aliases: list[Artifact], outputs: list[Artifact]) -> None:
    """Puts the aliases of `channel` in `outputs`.

    Kubeflow gives an output a folder, and allows it one artifact. Several are copied there as one.
    """
    [output] = outputs
    has_folder = output.uri not in ("", RESOLVED_AT_RUNTIME)
    if has_folder and channel[1:]:
        _gather(channel, output)
        return
    if has_folder:  # This may be long, and would be part of the next component's command line.
        aliases[0].mlmd_artifact.custom_properties.pop(history.CHANGES, None)
    outputs[:] = aliases


def _gather(channel: Sequence[Artifact], output: Artifact) -> None:
    filtered.describe_copy(channel[-1], output)
    names = list(dict.fromkeys(name for examples in channel for name in split_names(examples)))
    output.split_names = artifact_utils.encode_split_names(names)
    output.set_int_custom_property(history.GATHERED, len(channel))
    for name in names:
        folder = path_of(artifact_utils.get_split_uri([output], name))
        splits = [split_of(examples, name) for examples in channel if name in split_names(examples)]
        files = (file for split in splits for file in split.trainer_files or split.declared_files)
        for number, file in enumerate(files):
            _copy(file, os.path.join(folder, f"{number:05}-{os.path.basename(file.path)}"))


def _copy(file: File, path: str) -> None:
    if storage.is_url(path) and FileSystems.get_scheme(path) == FileSystems.get_scheme(file.path):
        with storage.failing_as("write", path):
            FileSystems.copy([file.path], [path])  # The store copies it, with no download.
    else:
        for _ in copy_file(file, path):
            pass
