"""The values of options, by dotted path, in one form whether they are a message or a mapping.

A path through a list gives that field of every item. A map is a list of its entries.
"""

import json
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from google.protobuf.message import Message

from recordgate.contract.options.descriptors import is_repeated
from recordgate.contract.options.respelled import Respelled
from recordgate.report.words import shorten


class Options(NamedTuple):
    name: str
    tree: Message | Mapping[str, Any]


class Enum(str):
    """The name of an enum's value. `names` are all that the enum can give."""

    names: tuple[str, ...]
    aliases: dict[str, str]  # The first name of the value, by each of its names.


class Float32(float):
    """A float field's value as it was written: 0.1, and not 0.10000000149."""


class Items(list[Any]):
    """A repeated field. Its `blank` item shows what an item has, even if there is none."""

    blank: Any = None
    is_map = False


@dataclass(frozen=True)
class Absent:
    """What a path gives if it leads nowhere. It is a slip unless other options could hold it."""

    part: str = ""
    others: tuple[str, ...] = ()
    is_slip: bool = True
    item: int | None = None  # The first that lacks it, of a list in which others have it.

    @property
    def advice(self) -> str:
        if close := get_close_matches(self.part, self.others, 1, 0.75):
            return f' (it has "{close[0]}")'
        if self.part in ("true", "false"):
            return f"; write {self.part.title()}"
        return "; an enum's value goes in quotes" if self.part.isupper() else ""


def is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def is_nested(value: Any) -> bool:
    return isinstance(value, Message | Mapping)


def is_wrapper(value: Any) -> bool:
    """Whether it is a message such as Int32Value."""
    return isinstance(value, Message) and tuple(_fields(value.DESCRIPTOR)) == ("value",)


def with_blank(items: Sequence[Any]) -> list[Any]:
    blank = getattr(items, "blank", None)
    return [*items] if blank is None else [*items, blank]


def at(value: Any, parts: Iterable[str]) -> Any:
    for part in parts:
        if not isinstance(value, Absent):
            value = _child(value, part)
    return value


def is_set(value: Any, parts: Sequence[str]) -> bool:
    """Whether the path was given a value, and does not just have its default."""
    parent, found = at(value, parts[:-1]), at(value, parts)
    if isinstance(parent, Message) and parts:
        return any(field.name == parts[-1] for field, _ in parent.ListFields())
    return not (found is None or isinstance(found, Absent))


def entries(mapping: Mapping[Any, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": value} for key, value in mapping.items()]


def described(value: Any) -> str:
    if isinstance(value, Respelled):
        return f"{value.text[:60]}, which YAML reads as {str(value.value).lower()}"
    scalars = value if is_list(value) else [value]
    if all(item is None or isinstance(item, str | int | float) for item in scalars):
        return shorten(json.dumps(list(value) if is_list(value) else value), 60)
    if isinstance(value, Absent):
        return "absent" if value.item is None else f"absent from item {value.item}"
    return "a list" if is_list(value) else "a message" if is_nested(value) else "of its type"


def _child(value: Any, part: str) -> Any:
    if isinstance(value, Message):
        fields = _fields(value.DESCRIPTOR)
        return _field(value, fields[part]) if part in fields else Absent(part, tuple(fields))
    if isinstance(value, Mapping):
        by_name = value if part in value else {str(key): item for key, item in value.items()}
        return by_name[part] if part in by_name else Absent(part, tuple(by_name))
    if not is_list(value):
        return Absent(part)
    if getattr(value, "is_map", False) and part not in ("key", "value"):
        held = (entry["value"] for entry in value if str(entry["key"]) == part)
        return next(held, Absent(part, is_slip=False))
    return _of_each(value, part)


def _of_each(items: Sequence[Any], part: str) -> Any:
    children, found = [_child(item, part) for item in items], Items()
    if (blank := getattr(items, "blank", None)) is not None:
        blank = _child(blank, part)
        if isinstance(blank, Absent) and blank.is_slip:
            return blank
        found.blank = getattr(blank, "blank", blank)
    if absent := [child for child in children if isinstance(child, Absent)]:
        partly = Absent(part, is_slip=False, item=children.index(absent[0]))
        return absent[0] if len(absent) == len(children) else partly
    for child in children:
        found.extend(child if is_list(child) else [child])
    return found


@lru_cache(maxsize=1024)
def _fields(descriptor: Any) -> dict[str, Any]:
    extensions = descriptor.file.pool.FindAllExtensions(descriptor)
    return {field.name: field for field in (*extensions, *descriptor.fields)}


def _field(message: Any, field: Any) -> Any:
    value = message.Extensions[field] if field.is_extension else getattr(message, field.name)
    if not is_repeated(field):
        return _plain(value, field)
    if field.message_type and field.message_type.GetOptions().map_entry:
        key, held = (field.message_type.fields_by_name[name] for name in ("key", "value"))
        items = Items(entries({name: _plain(value[name], held) for name in sorted(value)}))
        items.blank, items.is_map = {"key": _blank(key), "value": _blank(held)}, True
    else:
        items = Items(_plain(item, field) for item in value)
        items.blank = _blank(field)
    return items


@lru_cache(maxsize=1024)
def _blank(field: Any) -> Any:
    from google.protobuf.message_factory import GetMessageClass

    if field.message_type:
        return GetMessageClass(field.message_type)()
    if field.enum_type:
        return _plain(field.enum_type.values[0].number, field)
    by_type = {field.CPPTYPE_STRING: "", field.CPPTYPE_BOOL: False}
    is_float = field.cpp_type in (field.CPPTYPE_FLOAT, field.CPPTYPE_DOUBLE)
    return 0.0 if is_float else by_type.get(field.cpp_type, 0)


def _plain(value: Any, field: Any) -> Any:
    if field.enum_type:
        return _enums(field.enum_type)[value]
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if field.type == field.TYPE_FLOAT:
        rounded = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        return Float32(
            next((x for x in rounded if abs(x) < 3.4e38 and as_float32(x) == value), value)
        )
    return value


def as_float32(number: float) -> Any:
    return struct.unpack("f", struct.pack("f", number))[0]


@lru_cache(maxsize=1024)
def _enums(enum: Any) -> dict[int, Enum]:
    """Of several names for one number, the first."""
    by_number = {value.number: Enum(value.name) for value in reversed(enum.values)}
    names = tuple(map(str, reversed(by_number.values())))
    aliases = {value.name: str(by_number[value.number]) for value in enum.values}
    for value in by_number.values():
        value.names, value.aliases = names, aliases
    return by_number
