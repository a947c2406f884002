"""Writes an inferred contract as text, and tells whether a user has edited one."""

import re
from hashlib import sha256

from recordgate.contract.text import to_text
from recordgate.inference.infer import Inference
from recordgate.inference.suspects import suspect_lines
from recordgate.report.words import plural, printable

START = "# Inferred from"
_MOST_SUSPECTS = 100
# Release 0.1.0 wrote no checksum, and only such lines.
_PLAIN_RULE = re.compile(
    r'feature(_list)? { name: "([^"\\]|\\.)*"'
    r'( (kind|optional|not_in_split|length|min_length|finite|encoding): (\w+|"[^"]*"))* }'
)


def _checksum(rules: list[str]) -> str:
    digest = sha256("\n".join(rules).encode()).hexdigest()[:12]
    return f"`infer -o` replaces this file only while its rules are unchanged ({digest})."


def inferred_text(found: Inference) -> str:
    rules = to_text(found.contract).splitlines()
    comments = [
        f"Inferred from {plural(found.report.records, 'record')}.",
        "Add what only you know: id, group, required_split, min, max, allowed and checks.",
        _checksum(rules),
        *suspect_lines(found.suspects, _MOST_SUSPECTS),
        *map(printable, found.remarks),
    ]
    if found.contract.budget:
        comments.append(
            "A budget allows about twice today's share of a fault. Delete one to allow none."
        )
    return "".join(f"{line}\n" for line in [*(f"# {comment}" for comment in comments), *rules])


def is_as_inferred(text: str) -> bool:
    lines = text.splitlines()
    rules = [line for line in lines if not line.startswith("#")]
    if any(line.startswith("# `infer -o`") for line in lines):
        return f"# {_checksum(rules)}" in lines
    return all(map(_PLAIN_RULE.fullmatch, rules))
