"""Checks that a diff's control was not overwritten, and is not the candidate itself."""

import os
from collections.abc import Iterator, Sequence

from apache_beam.io.filesystems import FileSystems
from tfx.types import Artifact

from recordgate import storage
from recordgate.components import digests
from recordgate.components.examples import Split, splits_of
from recordgate.report.tally import Tally
from recordgate.report.values import Sample

_HINT = (
    "Write each version of a dataset to a folder of its own. "
    "To accept the candidate as it is, give the gate a reason as `accept`."
)


def tally_lost_controls(
    control: Sequence[Artifact],
    candidate: Sequence[Split],
    excluded: Sequence[str],
    *,
    resolved: bool,
    from_gate: bool,
) -> Tally:
    """An error for each artifact of the control that a diff would be wrong to trust.

    A resolver may rightly give the candidate's own files, as when nothing changed since the last
    run. That takes proof that they are the files that passed the gate.
    """
    tally = Tally()
    candidate_files = set(_identities(candidate))
    for examples in control:
        splits = splits_of([examples], excluded)
        passed = digests.passed_with(examples) if resolved else {}
        unproven = [split for split in splits if split.name not in passed]
        files = set(_identities(splits))
        shared = bool(files) and files <= candidate_files
        passed_at = examples.mlmd_artifact.create_time_since_epoch / 1000
        if any(passed[s.name] != digests.digest(s) for s in splits if s.name in passed) or (
            shared and from_gate and any(when > passed_at for when in _write_times(unproven))
        ):
            fault = "was overwritten after it passed the gate"
        elif shared and unproven and not from_gate:
            fault = "is the candidate's own folder: it was overwritten, or one was given for both"
        else:
            if shared:
                tally.notes.add(f"The examples at {examples.uri} are unchanged since they passed.")
            continue
        detail = f"the control at {examples.uri} {fault}, so nothing was compared"
        tally.add("not-checked", None, Sample(detail=detail), severity="error", hint=_HINT)
    return tally


def _identities(splits: Sequence[Split]) -> Iterator[object]:
    """For each file, a value that is equal under any spelling, link or mount of its folder."""
    for file in (file for split in splits for file in split.files):
        path = storage.resolved(file.path)
        if storage.is_url(path):
            yield path
        else:
            with storage.failing_as("read", path):
                folder = os.stat(os.path.dirname(path))
            yield folder.st_dev, folder.st_ino, os.path.basename(path)


def _write_times(splits: Sequence[Split]) -> Iterator[float]:
    """When each file was written. Without a digest, only this shows that a file changed."""
    for file in (file for split in splits for file in split.files):
        with storage.failing_as("read", file.path):
            if storage.is_url(file.path):
                yield FileSystems.last_updated(file.path)
            else:  # The folder's time tells of a deleted file. Unlike mtime, no copy keeps ctime.
                yield max(map(os.path.getctime, (file.path, os.path.dirname(file.path))))
