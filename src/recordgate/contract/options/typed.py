"""Fills a message of options with protobuf's own parsers, and refuses what its type lacks."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from functools import lru_cache
from typing import Any

from google.protobuf import json_format, message_factory, unknown_fields
from google.protobuf.message import DecodeError, Message

from recordgate.contract.options.descriptors import find_message, is_repeated
from recordgate.contract.options.respelled import Respelled
from recordgate.contract.options.values import described, is_list
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_LISTED
from recordgate.report.words import shorten

Steps = tuple[str | int, ...]  # The keys and indexes that lead to a value.


class BadValue(Exception):
    def __init__(self, steps: Steps, cause: str) -> None:
        subject = f'option "{_spelled(steps)}": ' if steps else ""
        super().__init__(subject + shorten(cause, 300))
        self.steps = steps


def new_message(name: str, descriptors: str) -> Message:
    descriptor = find_message(name, descriptors)
    message: Message = message_factory.GetMessageClass(descriptor)()
    return message


def from_binary(data: bytes, message: Message, path: str) -> None:
    try:
        message.ParseFromString(data)
    except DecodeError as error:
        raise RecordgateError(
            f"{path} is not a binary {message.DESCRIPTOR.full_name}; if it is text, name it .pbtxt"
        ) from error


def is_binary(data: bytes, message: Message) -> bool:
    try:
        message.ParseFromString(data)
        refuse_unknown(message, fields=True)
    except (DecodeError, BadValue):
        return False
    return True


def from_tree(tree: Mapping[str, Any], message: Any) -> None:
    """`tree` is proto JSON, or YAML of that form. Raises BadValue."""

    def refusal(tree: Any) -> str | None:
        try:
            message.Clear()
            json_format.ParseDict(tree, message, descriptor_pool=message.DESCRIPTOR.file.pool)
        except (json_format.ParseError, TypeError, ValueError, OverflowError) as error:
            return re.sub(r"Failed to parse \w+ field: |\s*Available Fields.*", "", str(error))
        return None

    if _size(tree, {}) > MAX_LISTED:
        raise BadValue((), f"the options hold more than {MAX_LISTED:,} values, the limit")
    tree = _as_json(tree, message.DESCRIPTOR, ())
    if cause := refusal(tree):
        raise BadValue(_culprit(tree, lambda part: refusal(part) is not None), cause.rstrip("."))


def refuse_unknown(message: Any, steps: Steps = (), *, fields: bool) -> None:
    """Raises BadValue for an enum's number with no name, and with `fields`, for a field's."""
    unknowns: Any = unknown_fields.UnknownFieldSet(message) if fields else ()
    for unknown in unknowns:
        cause = f"{message.DESCRIPTOR.full_name} has no field of this number, type and value"
        raise BadValue((*steps, str(unknown.field_number)), cause)
    for field, value in message.ListFields():
        if not (field.message_type or field.enum_type):
            continue
        held, items = field, [((), value)]
        if isinstance(value, Mapping) and is_repeated(field):
            held, items = field.message_type.fields_by_name["value"], _each(value)
        elif is_repeated(field):
            items = _each(list(value))
        for step, item in items:
            here = (*steps, field.name, *step)
            if held.message_type:
                refuse_unknown(item, here, fields=fields)
            elif held.enum_type and item not in held.enum_type.values_by_number:
                raise BadValue(here, f"{held.enum_type.full_name} has no value {item}")


def _each(values: Any) -> list[Any]:
    pairs = values.items() if isinstance(values, Mapping) else enumerate(values)
    return [((key,), value) for key, value in pairs]


def _size(value: Any, known: dict[int, int]) -> int:
    """With YAML's aliases, a small file can stand for very many values."""
    if not isinstance(value, dict | list):
        return 1
    if id(value) not in known:
        known[id(value)] = 1 + sum(_size(item, known) for _, item in _each(value))
    return known[id(value)]


def _spelled(steps: Steps) -> str:
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).removeprefix(".")


@lru_cache(maxsize=1024)
def _by_spelling(descriptor: Any) -> dict[str, Any]:
    return {name: field for field in descriptor.fields for name in (field.json_name, field.name)}


def _as_json(value: Any, descriptor: Any, steps: Steps, field: Any = None) -> Any:
    """A field's type says what YAML meant by a value such as `no` or `010`."""
    if field and value is not None and (wanted := _lacks(value, field, steps)):
        raise BadValue(steps, f"it must be {wanted}, not {described(value)}")
    if is_list(value):
        return [_as_json(item, descriptor, (*steps, n), field) for n, item in enumerate(value)]
    if isinstance(value, Mapping):
        return dict(_members(value, descriptor, steps))
    if field and (field.enum_type or field.type in (field.TYPE_STRING, field.TYPE_BYTES)):
        if isinstance(value, Respelled) and not (field.enum_type and value.is_in_doubt):
            return value.text
        if isinstance(value, bool | float) and field.enum_type:  # ParseDict would round it.
            return str(value).removesuffix(".0")
    if not isinstance(value, Respelled):
        return str(value) if isinstance(value, date) else value
    if value.is_in_doubt:
        raise BadValue(steps, f"write it in plain decimal, not {described(value)}")
    if isinstance(value.value, float) and not math.isfinite(value.value):
        return json.dumps(value.value)
    return value.value if isinstance(value.value, int | float) else value.text


def _lacks(value: Any, field: Any, steps: Steps) -> str | None:
    """What the value should be, if it is not. ParseDict takes `[]` for a message."""
    held = field.message_type
    if held and held.file.package == "google.protobuf":  # These have JSON forms of their own.
        return None
    is_many = is_repeated(field) and not (held and held.GetOptions().map_entry)
    if is_many and not isinstance(steps[-1], int):
        return None if is_list(value) else "a list"
    if held:
        return None if isinstance(value, Mapping) else "a mapping"
    if field.type == field.TYPE_STRING and isinstance(value, int | float):
        return "in quotes"
    is_float = field.cpp_type in (field.CPPTYPE_FLOAT, field.CPPTYPE_DOUBLE)
    if is_float and isinstance(getattr(value, "value", value), bool):
        return "a number"
    return "one value" if is_list(value) or isinstance(value, Mapping) else None


def _members(tree: Mapping[Any, Any], descriptor: Any, steps: Steps) -> Iterator[tuple[Any, Any]]:
    is_map = descriptor and descriptor.GetOptions().map_entry
    fields, seen = _by_spelling(descriptor) if descriptor else {}, set()
    for key, value in tree.items():
        field = fields.get("value" if is_map else key)
        if field and not is_map:
            if field.name in seen:
                raise BadValue((*steps, key), "it is given twice, in two spellings")
            seen.add(field.name)
        yield key, _as_json(value, field and field.message_type, (*steps, str(key)), field)


def _culprit(tree: Any, fails: Callable[[Any], bool]) -> Steps:
    """The way to the innermost value that fails alone. ParseDict does not say where it is."""
    is_dict = isinstance(tree, dict)
    if not (is_dict or isinstance(tree, list)) or fails(type(tree)()):
        return ()
    for (step,), value in _each(tree):

        def fails_here(part: Any, step: Any = step) -> bool:
            return fails({step: part} if is_dict else [part])

        if fails_here(value):
            return (step, *_culprit(value, fails_here))
    return ()
