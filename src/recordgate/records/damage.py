"""Puts damage to a file's framing into words."""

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
    "cut-payload": "the record declares {declared:,} bytes, but the file ends {extent:,} bytes "
    "into its frame",
    "cut-parts": "the file ends before the last part of a multi-part record",
}
_SIGNATURES = {
    b"PAR1": "Parquet",
    b"\x28\xb5\x2f\xfd": "Zstandard, which TensorFlow does not read",
    b"\x1f\x8b\x08": "gzip inside gzip",
    b"PK\x03\x04": "a zip archive",
    b"\x93NUMPY": "a numpy array",
    b"BZh": "bzip2",
    b"version https://git-lfs": "a Git LFS pointer",
}


def code(why: str) -> str:
    if why == "multi-part":
        return "multi-part-record"
    return "truncated-file" if why.startswith("cut-") else "corrupt-data"


def detail(why: str, declared: int, extent: int, limit: int) -> str:
    return _DAMAGE[why].format(declared=declared, extent=extent, limit=limit)


def what_it_looks_like(head: bytes) -> str:
    """For a file that does not start with a header."""
    name = next((name for start, name in _SIGNATURES.items() if head.startswith(start)), None)
    if name is None and len(head) >= 4 and is_text(head[:64].translate(None, b"\2\3\4")):
        name = f"text ({quote(head, 30)})"
    return f". The file is not TFRecord or RecordIO: it looks like {name}" if name else ""
