"""Reads a generator's options, which a contract's blocks look up by dotted path."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from google.protobuf.message import Message

from recordgate import storage
from recordgate.contract import text
from recordgate.contract.respelled import Respelled
from recordgate.errors import RecordgateError
from recordgate.protos.safetynet_pb2 import DatasetGeneratorOptions

OptionsLike = storage.PathLike | Message | Mapping[str, Any]


class OptionError(Exception):
    """An option is absent, or is not what a block needs."""


@dataclass(frozen=True)
class Options:
    name: str
    tree: Message | Mapping[str, Any]

    def flag(self, path: str) -> bool:
        value = self._get(path)
        if isinstance(value, Respelled) and isinstance(value.value, bool):
            return value.value
        if not isinstance(value, bool):
            raise self._wrong(path, value, "true or false")
        return value

    def items(self, path: str) -> Sequence[Any]:
        value = self._get(path)
        if isinstance(value, Respelled):
            if value.is_in_doubt:
                raise self._wrong(path, value, "a count in plain decimal")
            value = value.value
        if isinstance(value, float) and value.is_integer():  # Some exporters write 2 as 2.0.
            value = int(value)
        if isinstance(value, int) and not isinstance(value, bool) and 0 <= value < 1 << 62:
            return range(value)
        if isinstance(value, Sequence) and not isinstance(value, str | bytes):
            for item in value:
                if isinstance(item, bool) or not isinstance(item, str | int):
                    raise self._wrong(path, item, "a list of strings or integers (quote the item)")
            return value
        raise self._wrong(path, value, "a count or a list")

    def _get(self, path: str) -> Any:
        value: Any = self.tree
        for part in path.split("."):
            if isinstance(value, Message):
                value = {f.name: getattr(value, f.name) for f in value.DESCRIPTOR.fields}
            names = [str(name) for name in value] if isinstance(value, Mapping) else []
            if part not in names:
                close = get_close_matches(part, names, 1, 0.75)
                advice = f' (it has "{close[0]}")' if close else ""
                raise OptionError(f'{self.name} has no option "{path}"{advice}')
            value = list(value.values())[names.index(part)]
        return value

    def _wrong(self, path: str, value: Any, wanted: str) -> OptionError:
        scalar = value is None or isinstance(value, str | int | float)
        found = json.dumps(value)[:60] if scalar else f"a {type(value).__name__}"
        if isinstance(value, Respelled):
            found = f"{value.text[:60]}, which YAML reads as {str(value.value).lower()}"
        return OptionError(f'option "{path}" in {self.name} must be {wanted}, not {found}')


def load_options(options: OptionsLike) -> Options:
    if isinstance(options, Message | Mapping):
        return Options("the options", options)
    path = os.fspath(options)
    return parse_options(storage.read_text(path), path)


def syntax_of(path: str) -> str:
    """How an options file is read, by its name: as "json", "yaml" or "pbtxt"."""
    suffix = os.path.splitext(path)[1].lower()
    return {".json": "json", ".yaml": "yaml", ".yml": "yaml"}.get(suffix, "pbtxt")


def parse_options(source: str, path: str) -> Options:
    syntax = syntax_of(path)
    if syntax == "pbtxt":
        message = text.parse(source, DatasetGeneratorOptions(), path, ignore_unknown=True)
        if not message.ListFields() and any(
            line.strip() and not line.lstrip().startswith("#") for line in source.splitlines()
        ):
            raise RecordgateError(
                f"{path}: sets no field of DatasetGeneratorOptions; "
                "another generator's options go in a .json or .yaml file"
            )
        return Options(path, message)
    try:
        tree = _parse_json(source, path) if syntax == "json" else _parse_yaml(source, path)
    except RecursionError as error:
        raise RecordgateError(f"{path}: nested too deeply") from error
    except ValueError as error:
        raise RecordgateError(f"{path}: {error}") from error
    if not isinstance(tree, Mapping):
        raise RecordgateError(f"{path}:1: the options must be a mapping of names to values")
    return Options(path, tree)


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
    from recordgate.contract.yaml_options import parse_yaml  # Imports PyYAML.

    return parse_yaml(source, path)
