"""Checks that a trainer can open the files of Examples artifacts.

TFX's own reader takes a split for gzip if all its names end in `.gz`, and for uncompressed
otherwise. Most other trainers always assume gzip, which is what ExampleGen writes.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from tfx.types import Artifact

from recordgate import formats
from recordgate.components.examples import Split
from recordgate.formats import stream
from recordgate.formats.framed import TFRECORD
from recordgate.formats.shard import File
from recordgate.report.tally import Tally
from recordgate.report.values import Sample

_HINT = "Write a split as ExampleGen does: gzip TFRecord files named *.gz, and nothing else."


def tally_unreadable(channel: Sequence[Artifact], splits: Sequence[Split]) -> Tally:
    """Reports files that a trainer cannot open: an error, or a warning or note if some can."""
    tally = Tally()
    declared_gzip = {e.uri for e in channel if e.has_custom_property("file_format")}
    # A trainer reads a split of all the artifacts as one.
    for name in dict.fromkeys(split.name for split in splits):
        parts = [split for split in splits if split.name == name and not split.format]
        files = [file for split in parts for file in split.trainer_files or split.declared_files]
        with ThreadPoolExecutor() as pool:
            encodings = dict(zip(files, pool.map(_encoding, files), strict=True))
        found = set(encodings.values()) - {None}
        if found == {"uncompressed"} and not any(
            [
                *(file.path.endswith(".gz") for file in files),
                *(s.uri in declared_gzip for s in parts),
            ]
        ):
            tally.notes.add(f'Split "{name}" is uncompressed: a trainer must not assume gzip.')
            continue
        for file, encoding in encodings.items():
            if encoding not in ("gzip", None):
                _add(
                    tally,
                    file,
                    "error",
                    f"it is {encoding}, and a trainer reads it as gzip TFRecord",
                )
            elif (
                found == {"gzip"} and not file.path.endswith(".gz") and (encoding or not file.size)
            ):
                detail = "its name lacks .gz, so TFX's own reader takes the split for uncompressed"
                _add(tally, file, "warning", detail)
    return tally


def _add(tally: Tally, file: File, severity: str, detail: str) -> None:
    sample = Sample(file.name, detail=detail)
    tally.add("unsupported-format", None, sample, severity=severity, hint=_HINT)


def _encoding(file: File) -> str | None:
    """None for a file that does not start with a record, which the scan reports."""
    with stream.OpenFile(file.path, file.size) as opened:
        contents = stream.Contents(opened, 1 << 12)
        container = formats.recognize(contents)
    if container != TFRECORD:
        return container.name if container else None
    return "uncompressed" if contents.compression == "none" else contents.compression
