"""Reads a contract's file and all that it includes, and finds the presets."""

import os
import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from recordgate import configs, storage
from recordgate.contract import text
from recordgate.contract.options.reading import Declared
from recordgate.contract.rules import Mistake, located, require
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_INCLUDES
from recordgate.protos import contract_pb2 as pb

PRESETS = ("chat", "detection", "lerobot", "rlds", "safetynet", "tokens")
_PREFIX = "preset:"


class ContractFile(NamedTuple):
    path: str  # Or `preset:NAME`.
    source: str
    message: pb.Contract


def is_preset(path: str) -> bool:
    return path.lower().startswith(_PREFIX)


def read_with_includes(path: str, below: set[str] | None = None) -> list[ContractFile]:
    """From the bottom layer up. A file that is included twice stands where it comes first.

    `below` has the files that earlier calls have read as lower layers, and gains these.
    """
    below = set() if below is None else below
    files: dict[str, ContractFile] = {}

    def visit(file: ContractFile, above: tuple[str, ...]) -> None:
        above = (*above, _identity(file.path))
        for include in file.message.include:
            with located(file.path, file.source, (("include", -1),)):
                lower_path = _resolve(include, file.path)
                if _identity(lower_path) in above:
                    raise Mistake(f'"{include}" includes this file in turn')
                if _identity(lower_path) in below:
                    continue
                if len(files) + len(above) > MAX_INCLUDES:
                    raise Mistake(f"more than {MAX_INCLUDES} files are included, the limit")
                try:
                    source = _read(lower_path)
                except RecordgateError as error:
                    raise Mistake(str(error)) from None
            visit(_parsed(lower_path, source), above)
        files[above[-1]] = file
        below.add(above[-1])

    visit(_parsed(path, _read(path)), ())
    return list(files.values())


def declared_options(files: Iterable[ContractFile]) -> Declared:
    """What these layers say of the options. An upper one overrides a field, but not the type."""
    declared = Declared()
    for file in (file for file in files if file.message.HasField("options")):
        given = {field.name: value for field, value in file.message.options.ListFields()}
        with located(file.path, file.source, (("options", 0),)):
            for name, value in given.items():
                require(value.strip() and "\0" not in value, f"`{name}` needs a name")
            name = given["message"] = given.get("message", declared.message).strip().lstrip(".")
            if declared.message not in ("", name):
                raise Mistake(
                    f"the options are {name} here, and {declared.message} in a lower layer"
                )
            if "descriptors" in given:
                require(name, "`descriptors` needs `message`, the full name of the options' type")
                given["descriptors"] = _resolve(given["descriptors"], file.path)
        declared = declared._replace(**given)
    return declared


def _parsed(path: str, source: str) -> ContractFile:
    return ContractFile(path, source, text.parse_message(source, path))


def _read(path: str) -> str:
    if path.lower() in PRESETS and not os.path.isfile(path):
        raise RecordgateError(f"there is no file {path}; for the preset, write {_PREFIX}{path}")
    if not is_preset(path):
        return storage.read_text(path)
    name = _identity(path).removeprefix(_PREFIX)
    if name not in PRESETS:
        raise RecordgateError(f'there is no preset "{name}"; there are {", ".join(PRESETS)}')
    return storage.read_text(os.path.join(os.path.dirname(configs.__file__), f"{name}.pbtxt"))


def _identity(path: str) -> str:
    return "".join(path.lower().split()) if is_preset(path) else storage.resolved(path)


def _resolve(include: str, including: str) -> str:
    if not include or "\0" in include:
        raise Mistake("include needs a path, or preset:NAME")
    if is_preset(include) or storage.is_url(include) or os.path.isabs(include):
        return include
    if storage.is_url(including):
        scheme, _, rest = including.partition("://")
        return f"{scheme}://{posixpath.normpath(posixpath.join(posixpath.dirname(rest), include))}"
    if os.path.islink(including):  # Its includes are beside the file itself.
        including = os.path.realpath(including)
    return os.path.join(os.path.dirname(including), include)
