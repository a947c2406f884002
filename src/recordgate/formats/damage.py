"""Words the details of a damaged TFRecord or RecordIO frame."""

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
# RecordIO's magic number starts with a newline, and goes on with bytes that are not UTF-8.
_COPY_AGAIN = "Write or copy the file again as bytes, and never as text."
_AS_TEXT = {
    b"\x23\xd7\xce": (
        "its first byte, a newline, was stripped, as if the file were text",
        "Do not call strip() on the bytes. To put the newline back: (echo; cat FILE) > NEW_FILE",
    ),
    b"\r\n\x23\xd7\xce": ("its newlines became CRLF, as if the file were text", _COPY_AGAIN),
    b"\n\x23\xef\xbf\xbd": ("it was decoded as text, which replaced some bytes", _COPY_AGAIN),
    b"\n\x23\xc3\x97\xc3\x8e": ("it was read as Latin-1 text, and saved as UTF-8", _COPY_AGAIN),
}


def handled_as_text(start: bytes) -> tuple[str, str] | None:
    """The cause and a hint, if a file starts as RecordIO does after it was taken for text."""
    return next((found for prefix, found in _AS_TEXT.items() if start.startswith(prefix)), None)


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
