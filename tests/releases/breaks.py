"""What a release promised and today's code breaks on purpose. CHANGELOG.md names each break.

A key is words that CHANGELOG.md has. Its value lists the differences that those words excuse, as
the failing test prints them. A `*` in one stands for any text, such as a release or a file:

    "`empty-file` is an error": ["* codes: empty-file is not: warning"],
"""

import re

NAMED = {
    "`mixed-compression` is an error": ["* codes: mixed-compression is not: warning"],
}


def matches(pattern, difference):
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), difference) is not None


def unnamed(where, differences):
    """The differences that no entry excuses, each with `where` before it."""
    patterns = [pattern for listed in NAMED.values() for pattern in listed]
    lines = [f"{where}: {difference}" for difference in differences]
    return [line for line in lines if not any(matches(pattern, line) for pattern in patterns)]
