"""Reads options from a file, a message or a mapping, as the contract says that they are typed."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from google.protobuf.message import Message

from recordgate import storage
from recordgate.contract import text
from recordgate.contract.options.descriptors import HOW
from recordgate.contract.options.values import Options
from recordgate.errors import RecordgateError
from recordgate.protos.safetynet_pb2 import DatasetGeneratorOptions

OptionsLike = storage.PathLike | Message | Mapping[str, Any]

OPTIONS_FILE = "dataset_generator.pbtxt"  # SafetyNet's.
_NAME_IT = 'the contract must name their type: options { message: "NAME" descriptors: "FILE" }'
_SYNTAXES = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".pb": "pb", ".binpb": "pb"}


class Declared(NamedTuple):
    """What a contract's `options` says. `descriptors` is a path that can be opened."""

    message: str = ""
    descriptors: str = ""
    file: str = ""


def syntax_of(path: str) -> str:
    """How an options file is read, by its name: as "json", "yaml", "pb" or "pbtxt"."""
    return _SYNTAXES.get(os.path.splitext(path)[1].lower(), "pbtxt")


def load_options(given: OptionsLike, declared: Declared) -> Options:
    if not isinstance(given, str | os.PathLike | Message | Mapping):
        found = f"the class {given.__name__}" if isinstance(given, type) else type(given).__name__
        raise RecordgateError(f"options must be a path, a message or a mapping, not {found}")
    name = "the options" if isinstance(given, Message | Mapping) else os.fspath(given)
    try:
        given = _without_numpy(given, {})
        if declared.message or isinstance(given, Message):
            return Options(name, _typed(given, name, declared))
        if isinstance(given, Mapping):
            return Options(name, given)
        return Options(name, _tree(name) if _is_tree(name) else _of_safetynet(name))
    except RecursionError as error:
        raise RecordgateError(f"{name}: nested too deeply") from error


def _without_numpy(value: Any, done: dict[int, Any]) -> Any:
    """`done` has each container by its id, since one may be in many places."""
    if type(value).__module__ == "numpy" and not isinstance(value, type):
        return value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict) and id(value) not in done:
        done[id(value)] = {key: _without_numpy(item, done) for key, item in value.items()}
    elif isinstance(value, list | tuple) and id(value) not in done:
        done[id(value)] = [_without_numpy(item, done) for item in value]
    return done.get(id(value), value)


def _is_tree(path: str) -> bool:
    return syntax_of(path) in ("json", "yaml")


def _typed(given: OptionsLike, name: str, declared: Declared) -> Message:
    from recordgate.contract.options import typed

    if isinstance(given, Message):
        if declared.message not in ("", found := (message := given).DESCRIPTOR.full_name):
            raise RecordgateError(f"the contract's options are {declared.message}, not {found}")
    elif declared.descriptors:
        message = typed.new_message(declared.message, declared.descriptors)
    else:
        raise RecordgateError(
            f"to read {name} as {declared.message}, the contract's `options` needs "
            f"`descriptors`, a FileDescriptorSet; {HOW}"
        )
    is_tree_file = not isinstance(given, Message | Mapping) and _is_tree(name)
    try:
        if is_tree_file or isinstance(given, Mapping):
            typed.from_tree(given if isinstance(given, Mapping) else _tree(name), message)
        elif given is not message and syntax_of(name) == "pb":
            typed.from_binary(storage.read_bytes(name), message, name)
        elif given is not message:
            try:
                text.parse(storage.read_text(name), message, name)
            except RecordgateError:
                if typed.is_binary(storage.read_bytes(name), message):
                    raise RecordgateError(f"{name} is a binary protobuf; name it .pb") from None
                raise
        typed.refuse_unknown(message, fields=bool(declared.message))
        for path in message.FindInitializationErrors():  # type: ignore[attr-defined]
            raise typed.BadValue((path,), "it is required, and is not set")
    except typed.BadValue as error:
        from recordgate.contract.options.from_yaml import line_of

        line = line_of(storage.read_text(name), error.steps) if is_tree_file else None
        raise RecordgateError(f"{name}{f':{line}' if line else ''}: {error}") from None
    return message


def _of_safetynet(path: str) -> Message:
    """Its generator has more options than those that decide the features, so others are ignored."""
    message, is_named = DatasetGeneratorOptions(), os.path.basename(path).lower() == OPTIONS_FILE
    if syntax_of(path) == "pbtxt":
        source = storage.read_text(path)
        try:
            text.parse(source, message, path, ignore_unknown=True)
        except RecordgateError as error:
            raise RecordgateError(
                f"{error} (for another generator than SafetyNet, {_NAME_IT})"
            ) from error
        is_blank = all(line.strip()[:1] in ("", "#") for line in source.splitlines())
        is_told = message.HasField("safetynet_pipeline_options")
        if is_told or (is_named and (is_blank or message.ListFields())):
            return message
    raise RecordgateError(f"{path}: these are not SafetyNet's options, so {_NAME_IT}")


def _tree(path: str) -> Mapping[str, Any]:
    source = storage.read_text(path)
    try:
        tree = (_parse_json if syntax_of(path) == "json" else _parse_yaml)(source, path)
    except ValueError as error:
        raise RecordgateError(f"{path}: {error}") from error
    if not isinstance(tree, Mapping):
        raise RecordgateError(f"{path}:1: the options must be a mapping of names to values")
    return tree


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise ValueError(f'the key "{key}" is given twice')
    return dict(pairs)


def _parse_json(source: str, path: str) -> Any:
    try:
        return json.loads(source, object_pairs_hook=_each_key_once)
    except json.JSONDecodeError as error:
        raise RecordgateError(f"{path}:{error.lineno}: not JSON: {error.msg}") from error


def _parse_yaml(source: str, path: str) -> Any:
    from recordgate.contract.options.from_yaml import parse_yaml  # Imports PyYAML.

    return parse_yaml(source, path)
