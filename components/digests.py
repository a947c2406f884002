"""Hashes each split, so that the gate can tell whether its files changed after their check."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from tfx.types import Artifact

from recordgate import storage
from recordgate.components.examples import Split, split_names
from recordgate.formats.shard import File

# On a report: by URI and split, the digest of what was checked, or null for a split left out.
_CHECKED = "checked_digests"
# On examples that passed the gate: by split, the digest of what passed.
PASSED = "passed_digests"

Digests = dict[str, str | None]


def digest(split: Split) -> str:
    files = split.files
    with ThreadPoolExecutor() as pool:
        states = [
            (f.name, f.size, v) for f, v in zip(files, pool.map(_version, files), strict=True)
        ]
    return hashlib.sha256(json.dumps(states).encode()).hexdigest()


def _version(file: File) -> str:
    """An object's version, or a hash of a local file, whose date would not show every change."""
    if storage.is_url(file.path):
        return file.version
    content = hashlib.sha256()
    with storage.open_file(file.path) as source, storage.failing_as("read", file.path):
        while chunk := source.read(1 << 20):
            content.update(chunk)
    return content.hexdigest()


def record_checked(report: Artifact, channel: Sequence[Artifact], splits: Sequence[Split]) -> None:
    checked: dict[str, Digests] = {}
    for examples in channel:
        checked.setdefault(examples.uri, {}).update(dict.fromkeys(split_names(examples)))
    for split in splits:
        checked[split.uri][split.name] = digest(split)
    report.set_string_custom_property(_CHECKED, json.dumps(checked))
    if len(checked) == 1:
        report.set_string_custom_property("examples_uri", channel[0].uri)


def copy_checked(statistics: Artifact, report: Artifact) -> None:
    """Marks a report that was made from statistics as being about the examples behind them."""
    for name in filter(statistics.has_custom_property, (_CHECKED, "examples_uri")):
        report.set_string_custom_property(name, statistics.get_string_custom_property(name))


def checked_by(report: Artifact) -> dict[str, Digests | None]:
    """The digests of what a report checked, by URI. A legacy report has a URI and no digests."""
    if not report.has_custom_property(_CHECKED):
        return {report.get_string_custom_property("examples_uri"): None}
    return dict(json.loads(report.get_string_custom_property(_CHECKED)))


def record_passed(examples: Artifact, passed: Digests) -> None:
    examples.mlmd_artifact.custom_properties[PASSED].string_value = json.dumps(passed)


def passed_with(examples: Artifact) -> Digests:
    return dict(json.loads(examples.get_string_custom_property(PASSED) or "{}"))
