"""Writes an inferred contract as text, and tells whether a user has edited one."""

import json
import re
from dataclasses import replace
from hashlib import sha256
from itertools import product

from recordgate.contract.text import to_text
from recordgate.inference.guesses import Rank
from recordgate.inference.infer import Inference
from recordgate.inference.suspects import Suspect, suspect_lines
from recordgate.report.codes import ERROR
from recordgate.report.json_format import sample_document
from recordgate.report.tally import MAX_SAMPLES
from recordgate.report.words import plural, printable

START = "# Inferred from"
_MOST_SUSPECTS = 100
_MOST_ON_A_PAGE = 300
_PICTURE_BYTES = 8_000_000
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


def to_json(found: Inference) -> str:
    suspects = [
        {
            "suspect": own.oddity,
            "feature": own.feature,
            "count": own.records,
            "unit": own.unit,
            "samples": [sample_document(sample, previews=False) for sample in own.samples],
        }
        for own in found.suspects
    ]
    report = replace(found.report, contract=None)
    document = json.loads(report.to_json()) | {"suspects": suspects, "notes": found.remarks}
    return json.dumps(document, indent=2) + "\n"


def to_html(found: Inference) -> str:
    from recordgate.report.html import urls_of
    from recordgate.report.templates import template

    errors = [f for f in found.report.findings if f.severity == ERROR]
    suspects = [Suspect.of(f"{f.code} {f.feature or ''}", Rank.UNREADABLE, [f]) for f in errors]
    suspects = [own for own in suspects if all(own[2:] != other[2:] for other in found.suspects)]
    suspects = [*suspects, *found.suspects]
    # Each suspect gets its first pictures before any gets more.
    pictures, room = {}, _PICTURE_BYTES
    for turn, number in product(range(MAX_SAMPLES), range(min(len(suspects), _MOST_ON_A_PAGE))):
        for preview in filter(None, (s.preview for s in suspects[number].samples[turn:][:1])):
            if (room := room - sum(map(len, urls := urls_of(preview)))) >= 0:
                pictures[number, turn] = urls
    found = replace(found, report=replace(found.report, contract=None))
    shown = suspects[:_MOST_ON_A_PAGE]
    return template("suspects").render(
        found=found, count=len(suspects), suspects=shown, pictures=pictures
    )


def is_as_inferred(text: str) -> bool:
    lines = text.splitlines()
    rules = [line for line in lines if not line.startswith("#")]
    if any(line.startswith("# `infer -o`") for line in lines):
        return f"# {_checksum(rules)}" in lines
    return all(map(_PLAIN_RULE.fullmatch, rules))
