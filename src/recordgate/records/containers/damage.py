"""Puts damage to a file's framing into words."""

from typing import NamedTuple

from recordgate.report.words import is_text, quote

_DAMAGE = {
    "bad-header": "the header's checksum is wrong; {extent:,} bytes were skipped",
    "bad-checksum": "the checksum of the {declared:,}-byte payload is wrong",
    "half-written": "the record declares {declared:,} bytes, but another starts after {extent:,}",
    "too-large": "the record declares {declared:,} bytes, past the limit of {limit:,} "
    "(see --max-record-bytes)",
    "bad-magic": "the frame lacks RecordIO's magic number; {extent:,} bytes were skipped",
    "bad-flag": "the frame has the undefined flag {declared}",
    "orphan-part": "a frame has flag {declared}, but no record is open",
    "unfinished-parts": "a multi-part record has no last part",
    "multi-part": "the record is in {declared} parts",
    "cut-header": "the file ends {extent:,} bytes into a header",
    "cut-payload": "the file ends after {extent:,} of the frame's {frame:,} bytes",
    "cut-parts": "the file ends before the last part of a multi-part record",
}


class OtherFormat(NamedTuple):
    name: str
    hint: str


_UNPACK = "Decompress it, then check what it holds."
_MEANT = "If it is not a shard, move it out, or name the shards with --pattern."
_REFETCH = "A download or copy left something else in the shard's place. Fetch it again."
_SIGNATURES = {
    (b"PAR1",): OtherFormat("Parquet", "`recordgate convert` reads Parquet."),
    (b"\x93NUMPY",): OtherFormat("a numpy array", "`recordgate convert` reads numpy files."),
    (b"PK\x03\x04",): OtherFormat(
        "a zip archive", "Unpack it. If it is an .npz file, `recordgate convert` reads it."
    ),
    (b"\x28\xb5\x2f\xfd",): OtherFormat("Zstandard, which TensorFlow does not read", _UNPACK),
    (b"\x1f\x8b\x08",): OtherFormat("gzip inside gzip", "It was compressed twice. Undo one."),
    (b"BZh",): OtherFormat("bzip2", _UNPACK),
    (b"\xfd7zXZ",): OtherFormat("xz", _UNPACK),
    (b"\x04\x22\x4d\x18",): OtherFormat("LZ4", _UNPACK),
    (b"version https://git-lfs", b"version https://hawser"): OtherFormat(
        "a Git LFS pointer", "Fetch the file itself with `git lfs pull`."
    ),
    (b"/annex/objects/", b".git/annex/", b"../.git/annex/"): OtherFormat(
        "a git-annex pointer", "Fetch the file itself with `git annex get`."
    ),
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<HTML", b"<?xml", b"<Error>"): OtherFormat(
        "a web page or a server's error", _REFETCH
    ),
    (bytes(12),): OtherFormat("zeros", "The file was sized but not filled. Copy it again."),
}


def code(why: str) -> str:
    if why == "multi-part":
        return "multi-part-record"
    return "truncated-file" if why.startswith("cut-") else "corrupt-data"


def _frame_size(declared: int, framing: str) -> int:
    # RecordIO pads a payload to four bytes, behind eight of header. TFRecord adds 12 and 4.
    return 8 + -(-declared // 4) * 4 if framing == "recordio" else declared + 16


def is_one_record(why: str, declared: int, extent: int, framing: str) -> bool:
    """Whether just one frame was skipped, of the size that its header gives."""
    return why in ("bad-checksum", "too-large") and extent == _frame_size(declared, framing)


def detail(why: str, declared: int, extent: int, limit: int, framing: str) -> str:
    frame = _frame_size(declared, framing)
    return _DAMAGE[why].format(declared=declared, extent=extent, limit=limit, frame=frame)


def other_format(head: bytes) -> OtherFormat | None:
    """For a file that does not start with a header."""
    start = head[:64].removeprefix(b"\xef\xbb\xbf")
    for signatures, found in _SIGNATURES.items():
        if start.lstrip().startswith(signatures):
            return found
    if len(head) >= 4 and is_text(start.translate(None, b"\2\3\4")):
        text = quote(head[:27] + b"..." if head[30:] else head)
        return OtherFormat(f"text ({text})", f"{_MEANT} --fg-config reads RTP rows.")
    return None
