"""Finds and reads contracts."""

import os
import shlex
from collections.abc import Callable

from recordgate import configs, storage
from recordgate.contract import text
from recordgate.contract.expand import expand
from recordgate.contract.model import Contract
from recordgate.contract.options import Options, OptionsLike, load_options
from recordgate.errors import RecordgateError
from recordgate.protos import contract_pb2

CONTRACT_FILE = "contract.pbtxt"
OPTIONS_FILE = "dataset_generator.pbtxt"
SAFETYNET = os.path.join(os.path.dirname(configs.__file__), "safetynet.pbtxt")
_FLAGS = {
    CONTRACT_FILE: "--contract",
    OPTIONS_FILE: "--options",
    "schema.pbtxt": "--schema",
    "features.json": "--schema",
}

ContractLike = Contract | storage.PathLike


def load_contract(path: storage.PathLike, options: OptionsLike | None = None) -> Contract:
    """Reads a contract and expands its blocks over the generator's options.

    `options` is a `.pbtxt`, `.json` or `.yaml` file, a protobuf message or a mapping.
    """
    path = os.fspath(path)
    loaded = None if options is None else load_options(options)
    return parse_contract(storage.read_text(path), path, loaded)


def parse_contract(source: str, path: str, options: Options | None) -> Contract:
    return expand(text.parse_features(source, contract_pb2.Contract(), path), path, options, source)


def load_schema(path: storage.PathLike) -> Contract:
    """The contract that a TFDV schema.pbtxt or a TFDS features.json amounts to."""
    from recordgate.contract.schemas import read_schema

    path = os.fspath(path)
    return expand(read_schema(storage.read_text(path), path), path)


def beside(folder: Callable[[], str] | None, name: str) -> str | None:
    """The path of the file `name` in `folder`, if there is one."""
    if folder is None:
        return None
    path = os.path.join(folder(), name)
    return None if storage.file_size(path) is None else path


def find_contract(
    folder: Callable[[], str] | None,
    contract: ContractLike | None = None,
    options: OptionsLike | None = None,
    schema: storage.PathLike | None = None,
) -> Contract | None:
    """The contract given, else the schema's, else the one that the dataset's folder implies.

    `folder` is asked only if it is needed, since it may have to reach remote storage.
    """
    if isinstance(contract, Contract):
        if options is not None:
            raise RecordgateError(
                "this contract is expanded already; give options to load_contract"
            )
        return contract
    if contract is None and schema is not None:
        if options is not None:
            raise RecordgateError("a schema has no blocks, so --options does not apply to it")
        return load_schema(schema)
    path = beside(folder, CONTRACT_FILE) if contract is None else os.fspath(contract)
    if path is None:
        options = beside(folder, OPTIONS_FILE) if options is None else options
        return None if options is None else load_contract(SAFETYNET, options)
    source = storage.read_text(path)
    message = text.parse_features(source, contract_pb2.Contract(), path)
    if options is None and message.block:
        options = beside(folder, OPTIONS_FILE)
    return expand(message, path, None if options is None else load_options(options), source)


def nearby_contract(location: str) -> str | None:
    """The flag for a contract or schema beside a local shard or split, or beside its dataset."""
    if not os.path.exists(location):
        return None
    here = location if os.path.isdir(location) else os.path.dirname(location)
    for folder in here, os.path.join(here, os.pardir):
        for name, flag in _FLAGS.items():
            if os.path.isfile(path := os.path.normpath(os.path.join(folder, name))):
                return f"{flag} {shlex.quote(path)}"
    return None
