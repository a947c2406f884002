"""JSON objects that know their place in the file, with typed access to their fields."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any, TypeVar

from recordgate.contract.rules import as_integer
from recordgate.errors import RecordgateError

_T = TypeVar("_T")
_STRING_OR_BRACE = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[{}]')
_TYPE_NAMES = {str: "a string", bool: "true or false", list: "a list"}


@dataclass(frozen=True)
class Node:
    """A JSON object. As in protobuf's JSON, keys are in snake or camel case and null is unset."""

    fields: dict[str, Any]
    place: Callable[[], str]

    def mistake(self, cause: str) -> RecordgateError:
        return RecordgateError(f"{self.place()}: {cause}")

    def raw(self, key: str) -> Any:
        camel = re.sub(r"_(.)", lambda found: found[1].upper(), key)
        return self.fields.get(key, self.fields.get(camel))

    def unknown_keys(self, known: set[str]) -> list[str]:
        return [key for key in self.fields if re.sub(r"(?=[A-Z])", "_", key).lower() not in known]

    def get(self, key: str, default: _T) -> _T:
        value = self.raw(key)
        if value is None:
            return default
        if not isinstance(value, type(default)):
            raise self.mistake(f"{key!r} must be {_TYPE_NAMES[type(default)]}")
        return value

    def child(self, key: str) -> "Node":
        return self.as_node(self.raw(key), key)

    def as_node(self, value: Any, what: str) -> "Node":
        if not isinstance(value, Node):
            raise self.mistake(
                f"{what!r} " + ("is missing" if value is None else "must be an object")
            )
        return value

    def integer(self, key: str) -> int | None:
        return self.as_integer(self.raw(key), key)

    def as_integer(self, value: Any, what: str) -> int | None:
        """Protobuf's JSON writes a 64-bit integer as a string."""
        if value is None:
            return None
        number = as_integer(str(value))
        if number is None:
            raise self.mistake(f"{what!r} must be an integer of up to 64 bits")
        return number

    def embedded(self, key: str) -> "Node":
        """An object that is written out in place, or as JSON inside a string."""
        value = self.raw(key)
        if isinstance(value, str):
            value = _parse(value, lambda _: self.place())
        return self.as_node(value, key)


def parse_json(text: str, path: str) -> Node:
    def place(offset: int) -> str:
        line = text.count("\n", 0, offset) + 1
        return f"{path}:{line}"

    root = _parse(text, place)
    if not isinstance(root, Node):
        raise RecordgateError(f"{path}:1: expected a JSON object")
    return root


def _parse(text: str, place: Callable[[int], str]) -> Any:
    # The decoder does not say where an object starts, but it makes them in the order that they end.
    starts, made = cache(lambda: _object_starts(text)), count()

    def to_node(pairs: list[tuple[str, Any]]) -> Node:
        number = next(made)
        node = Node({}, lambda: place(starts()[number]))
        for key, value in pairs:
            if key in node.fields:
                raise node.mistake(f"{key!r} is given twice")
            node.fields[key] = value
        return node

    try:
        return json.loads(text, object_pairs_hook=to_node)
    except json.JSONDecodeError as error:
        raise RecordgateError(f"{place(error.pos)}: not valid JSON: {error.msg}") from error
    except ValueError as error:
        raise RecordgateError(f"{place(0)}: a number has too many digits") from error


def _object_starts(text: str) -> list[int]:
    """The offset of each object's opening brace, in the order in which the objects end."""
    starts, still_open = [], []
    for token in _STRING_OR_BRACE.finditer(text):
        if token[0] == "{":
            still_open.append(token.start())
        elif token[0] == "}" and still_open:
            starts.append(still_open.pop())
    return starts
