"""The regular expressions of `matches`. Arrow runs them with RE2, in time linear in the value."""

from typing import Any

from recordgate.expressions.parsing import BadExpression
from recordgate.report.words import quote, shorten


def match_whole(strings: Any, pattern: bytes) -> Any:
    """Takes and gives Arrow arrays."""
    import pyarrow.compute as pc

    return pc.match_substring_regex(strings, b"\\A(?:" + pattern + b")\\z")


def check_pattern(pattern: bytes) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc

    zeros = pa.py_buffer(bytes(8))
    empty = pa.StringArray.from_buffers(1, zeros, zeros)  # pa.array would import pandas.
    try:
        pc.match_substring_regex(empty, pattern)  # Alone, so that `a)(b` is refused.
        match_whole(empty, pattern)
    except (pa.ArrowException, UnicodeError) as error:
        cause = shorten(str(error).removeprefix("Invalid regular expression: "), 100)
        raise BadExpression(f"{quote(pattern)} is not an RE2 pattern: {cause}") from None
