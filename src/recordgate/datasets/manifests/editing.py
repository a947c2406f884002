"""Changes values in a JSON or YAML text, and leaves its comments, layout and spelling alone."""

import json
import re
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[][{}]|[^][{}\s,:"]+')
_BRACKETS = frozenset("[]{}")


def restate(message: dict[str, Any], key: str, number: int) -> None:
    """Replaces a number, if there is one. One that was written as a string stays a string."""
    if isinstance(message.get(key), int | float | str):
        message[key] = type(message[key])(number)


def edited_json(text: str, document: Any) -> str:
    """`text` with the values of `document`. It is laid out anew only if items came or went."""
    anew = json.dumps(document, indent=2) + "\n"
    old, new = _JSON_TOKEN.findall(text), _JSON_TOKEN.findall(anew)
    if [t in _BRACKETS and t for t in old] != [t in _BRACKETS and t for t in new]:
        return anew
    tokens = (
        was if was == now or json.loads(was) == json.loads(now) else now
        for was, now in zip(old, new, strict=True)
    )
    return _JSON_TOKEN.sub(lambda _: next(tokens), text)


def edited_yaml(text: str, document: Any) -> str:
    """`text` with the numbers of `document`, which differs from it in nothing else."""
    import yaml

    edited = text
    changes = _changes(yaml.compose(text, yaml.SafeLoader), yaml.safe_load(text), document)
    for start, end, number in sorted(set(changes), reverse=True):
        value = re.sub(r"\d[\d_.]*(?=\W*$)", number, edited[start:end])
        edited = edited[:start] + value + edited[end:]
    if repr(yaml.safe_load(edited)) == repr(document):
        return edited
    # An alias gives one number to several places, which now differ.
    return str(yaml.safe_dump(document, sort_keys=False, allow_unicode=True))


def _changes(node: Any, old: Any, new: Any) -> Iterator[tuple[int, int, str]]:
    if isinstance(old, dict):
        for key, value in node.value:
            if key.value in old:
                yield from _changes(value, old[key.value], new[key.value])
    elif isinstance(old, list):
        for item in zip(node.value, old, new, strict=True):
            yield from _changes(*item)
    elif old != new:
        yield node.start_mark.index, node.end_mark.index, str(new)


def saved_like(original: str, text: str) -> str:
    """`text` with the line ends and the byte order mark of `original`."""
    found = re.findall(r"\r\n|\r|\n", original) or ["\n"]
    ends = chain(found, repeat(found[0]))
    return "\ufeff" * original.startswith("\ufeff") + re.sub("\n", lambda _: next(ends), text)
