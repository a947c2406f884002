"""Says what a file is, such as a zip or a web page, when it is no shard."""

import codecs
import os
import re
from typing import NamedTuple

from recordgate import _native
from recordgate.codecs.sniffing import image_format, is_image
from recordgate.formats.names import bare, split_words_in
from recordgate.report.words import quote


class OtherFormat(NamedTuple):
    name: str
    hint: str = "Write the records in a format that recordgate reads."
    code: str = "unsupported-format"  # Or else the shard was lost, and this is in its place.


_UNPACK = "Decompress it, then check what it holds."
_MEANT = "If it is not a shard, move it out, or name the shards with --pattern."
_REFETCH = "A download or copy left something else in the shard's place. Fetch it again."
_SIGNATURES = {
    (b"PAR1", b"\x83\xaf\x70\xd1"): OtherFormat("Parquet or ArrayRecord, compressed", _UNPACK),
    (b"PARE",): OtherFormat("encrypted Parquet"),
    (b"Obj\x01",): OtherFormat("Avro"),
    (b"\x89HDF\r\n",): OtherFormat("HDF5"),
    (b"ARROW1", b"FEA1"): OtherFormat("Arrow, compressed whole, or Feather 1"),
    (b"ORC",): OtherFormat("ORC"),
    (b"SQLite format 3",): OtherFormat("SQLite"),
    (b"\x93NUMPY",): OtherFormat("a numpy array", "`recordgate convert` reads numpy files."),
    (b"PK\x03\x04",): OtherFormat(
        "a zip archive", "Unpack it. If it is an .npz file, `recordgate convert` reads it."
    ),
    (b"\x28\xb5\x2f\xfd",): OtherFormat("Zstandard, which TensorFlow does not read", _UNPACK),
    (b"\x1f\x8b\x08",): OtherFormat("gzip inside gzip", "It was compressed twice. Undo one."),
    (b"BZh",): OtherFormat("bzip2", _UNPACK),
    (b"\xfd7zXZ",): OtherFormat("xz", _UNPACK),
    (b"\x04\x22\x4d\x18",): OtherFormat("LZ4", _UNPACK),
    (b"%PDF-",): OtherFormat("a PDF document", _MEANT),
    (b"II*\0", b"MM\0*"): OtherFormat("a TIFF image", _MEANT),
    (b"RIFF", b"fLaC", b"OggS", b"ID3"): OtherFormat("sound or video", _MEANT),
    (b"\x80\x04\x95", b"\x80\x05\x95"): OtherFormat("a pickle"),
    (b"\xff\xfe", b"\xfe\xff"): OtherFormat("text in UTF-16", _MEANT),
    (b"version https://git-lfs", b"version https://hawser"): OtherFormat(
        "a Git LFS pointer", "Fetch the file itself with `git lfs pull`.", "corrupt-data"
    ),
    (b"/annex/objects/", b".git/annex/", b"../.git/annex/"): OtherFormat(
        "a git-annex pointer", "Fetch the file itself with `git annex get`.", "corrupt-data"
    ),
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<HTML", b"<?xml", b"<Error>"): OtherFormat(
        "a web page or a server's error", _REFETCH, "corrupt-data"
    ),
    (bytes(12),): OtherFormat(
        "zeros", "The file was sized but not filled. Copy it again.", "corrupt-data"
    ),
}
_MXNET = OtherFormat("MXNet's RecordIO, which is not SageMaker's")
_TEXT = f"{_MEANT} --fg-config reads RTP rows."
_LINES = "JSON Lines has one object on each line, and is named .jsonl or read with --format jsonl."
_IMAGE = f"A shard holds records, so write the image as a feature of one. {_MEANT}"
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*[-\d"{[])')
_ENDINGS = {
    ".rec": _MXNET,
    **{f".{end}": OtherFormat(name) for end, name in (("avro", "Avro"), ("orc", "ORC"))},
    **dict.fromkeys((".h5", ".hdf5"), OtherFormat("HDF5")),
    **dict.fromkeys((".csv", ".tsv"), OtherFormat("CSV", "--fg-config reads RTP rows.")),
    ".zip": _SIGNATURES[b"PK\x03\x04",],
}


def other_format(head: bytes) -> OtherFormat | None:
    """For a file that does not start with a header."""
    start = head[:64].removeprefix(b"\xef\xbb\xbf")
    if is_image(head):
        return OtherFormat(f"a {image_format(head)} image", _IMAGE)
    for signatures, found in _SIGNATURES.items():
        if start.lstrip().startswith(signatures):
            return found
    if head[4:8] == b"ftyp":
        return OtherFormat("an MP4 video, or a HEIF image", _MEANT)
    if len(head) < 4 or not _is_text(start):
        return None
    if _JSON.match(start):
        return OtherFormat("JSON or JSON Lines", f"{_LINES} {_MEANT}")
    text = quote(head[:27] + b"..." if head[30:] else head)
    return OtherFormat(f"text, such as CSV ({text})", _TEXT)


def _is_text(start: bytes) -> bool:
    """It may be cut inside a character, and may have RTP's separators."""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(start.translate(None, b"\2\3\4"))
    except UnicodeDecodeError:
        return False
    return bool(text) and "".join(text.split()).isprintable()


def mxnet_format(head: bytes) -> OtherFormat | None:
    """For a file that starts with RecordIO's magic number, as MXNet's do too."""
    labels = int.from_bytes(head[8:12], "little")  # They follow a header of 24 bytes.
    is_mxnet = labels < 1 << 16 and _native.image_format(head[32 + 4 * labels :][:64])
    return _MXNET if is_mxnet else None


def by_name(name: str) -> OtherFormat | None:
    """For a file that is not named as a shard, and so is not opened."""
    if bare(name).endswith(".json") and split_words_in(bare(name)):
        return OtherFormat("one JSON document", _LINES)
    return _ENDINGS.get(os.path.splitext(bare(name))[1])
