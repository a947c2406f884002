"""Reads one JSON value at a time, and works out the type of each of its fields."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from recordgate.codecs import Undecodable
from recordgate.codecs.json_text import load_json

Path = tuple[str | None, ...]  # The keys that lead to a value. None stands for a list's items.
Types = dict[Path, str]  # A path comes after its parent.

_NAMES = {dict: "object", list: "list", bool: "boolean", str: "text", int: "int", float: "float"}
_NUMBERS = ("int", "uint", "float")  # A list that has several takes the last.
_PLAIN = {"text", *_NUMBERS}  # The rules about kinds tell these apart.
_WORDS = {"object": "an object", "list": "a list", "boolean": "true or false", "text": "text"}
_WORDS |= dict.fromkeys(_NUMBERS, "a number") | {"mixed": "values of several types"}
_MOST_DEPTH = 64
_MOST_CELLS = 1 << 24  # A value's objects times its fields, which is the size of its columns.
_USUAL_FIELDS, _USUAL_SHARE = 200, 0.01


def name_of(path: Path) -> str:
    return "/".join(key for key in path if key is not None)


def load_object(line: bytes) -> dict[str, Any]:
    value = load_json(line, unique_keys=True)
    if not isinstance(value, dict):
        raise Undecodable(f"it is {_WORDS.get(_type(value), 'null')}, and not a JSON object")
    return value


def _type(value: Any) -> str:
    name = _NAMES.get(type(value), "null")
    if name == "int" and not -(1 << 63) <= value < 1 << 64:
        raise Undecodable("it has an integer past 64 bits, which a reader rounds; make it a string")
    return "uint" if name == "int" and value >= 1 << 63 else name


def types_of(value: dict[str, Any]) -> Types:
    """A path is "mixed" if its values differ in type, as in [1, "a"]. Raises Undecodable."""
    types: Types = {}
    objects, negative = 0, set()

    def visit(item: Any, path: Path) -> None:
        nonlocal objects
        found = _type(item)
        if (known := types.setdefault(path, found)) != found and found != "null":
            is_number = known in _NUMBERS and found in _NUMBERS
            both = max(known, found, key=_NUMBERS.index) if is_number else "mixed"
            types[path] = found if known == "null" else both
        if found == "int" and item < 0:
            negative.add(path)
        if len(path) > _MOST_DEPTH:
            raise Undecodable(f"it is nested more than {_MOST_DEPTH} deep, the limit")
        if found == "object":
            objects += 1
            for key, inner in item.items():
                visit(inner, (*path, key))
        elif found == "list":
            inside = (*path, None)
            types.setdefault(inside, "null")
            for inner in item:
                visit(inner, inside)

    visit(value, ())
    if any(types[path] == "uint" for path in negative):
        raise Undecodable("a list has both negative integers and ones past int64")
    if objects * len(types) > _MOST_CELLS:
        raise Undecodable(f"its objects times its fields are past the limit of {_MOST_CELLS:,}")
    mixed = [path for path, found in types.items() if found == "mixed"]
    return without_fields_of(mixed, types)


def without_fields_of(paths: Iterable[Path], types: Types) -> Types:
    if not (parents := set(paths)):
        return types
    return {p: t for p, t in types.items() if parents.isdisjoint(p[:n] for n in range(len(p)))}


def misfit(found: str, usual: str) -> str | None:
    """Why no reader can put values of these two types in one column."""
    if found == usual or "null" in (found, usual) or usual == "mixed":
        return None
    if {found, usual} <= _PLAIN:
        return None
    return f"it holds {_WORDS[found]}, where other lines have {_WORDS[usual]}"


def fitted(item: Any, types: Mapping[Path, str], path: Path = ()) -> Any:
    """The value as a column of these types takes it. What is "mixed" becomes its JSON text."""
    kind = types.get(path, "null")
    if item is None or kind == "null":
        return None
    if kind == "object":
        return {key: fitted(inner, types, (*path, key)) for key, inner in item.items()}
    if kind == "list":
        return [fitted(inner, types, (*path, None)) for inner in item]
    if kind == "mixed" and not isinstance(item, str):
        return "json:" + json.dumps(item, ensure_ascii=False, sort_keys=True)
    return float(item) if kind == "float" else item


def usual_types(lines: Iterable[bytes]) -> Types:
    """The type that most of these lines give each common field. Integers and floats are floats."""
    seen: dict[Path, Counter[str]] = defaultdict(Counter)
    for line in lines:
        with suppress(Undecodable):
            for path, found in types_of(load_object(line)).items():
                seen[path][found] += 1
    least = _USUAL_SHARE * seen[()].total()
    usual: Types = {}
    for rank, path in enumerate(sorted(seen, key=lambda path: -seen[path].total())):
        if path and (rank < _USUAL_FIELDS or seen[path].total() >= least):
            usual[path] = _usual_type(seen[path])
    return with_fields_of({(): "object"}, usual)


def with_fields_of(types: Types, other: Types) -> Types:
    """Adds those of the other's that it lacks, and that its own leave room for."""
    types = dict(types)
    for path, kind in other.items():
        parent = "list" if path[-1:] == (None,) else "object"
        if types.get(path, "null") == "null" and types.get(path[:-1]) == parent:
            types[path] = kind
    return types


def _usual_type(counts: Counter[str]) -> str:
    counts = counts.copy()
    del counts["null"]
    if "uint" in counts:  # Only the lines that need it are unsigned.
        counts["int"] += counts.pop("uint")
    if "float" in counts:
        counts["float"] += counts.pop("int", 0)
    return max(sorted(counts), key=counts.__getitem__, default="null")
