"""Finds and reads contracts."""

import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace

from recordgate import configs, storage
from recordgate.contract import text
from recordgate.contract.expand import as_layer, expand, expand_layer
from recordgate.contract.includes import read_with_includes
from recordgate.contract.layers import merge
from recordgate.contract.model import Contract, Layer, Rule
from recordgate.contract.options import OptionsLike, load_options
from recordgate.contract.rules import located, require
from recordgate.errors import RecordgateError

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

    `path` may be `preset:NAME`. `options` is a `.pbtxt`, `.json` or `.yaml` file, a protobuf
    message or a mapping.
    """
    return merge(_contract_layers(None, path, options, whole=True))


def load_schema(path: storage.PathLike) -> Contract:
    """The contract that a TFDV schema, a TFDS features.json or a label map amounts to."""
    from recordgate.contract.schemas import read_schema

    path = os.fspath(path)
    return expand(read_schema(storage.read_text(path), path), path)


def beside(folder: Callable[[], str] | None, name: str) -> str | None:
    """The path of the file `name` in `folder`, if there is one. A local one may be in any case."""
    if folder is None:
        return None
    parent = folder()
    path = os.path.join(parent, name)
    if storage.file_size(path) is not None:
        return path
    if not storage.is_url(path):
        path = _in_any_case(parent, name) or path
        if storage.file_size(path) is not None:
            return path
    if storage.list_files(path) is not None:
        raise RecordgateError(f"cannot read {path}: it is a folder")
    return None


def _in_any_case(folder: str, name: str) -> str | None:
    if not os.path.isdir(folder or os.curdir) or not os.access(folder or os.curdir, os.R_OK):
        return None
    with storage.failing_as("list", folder):
        names = sorted(n for n in os.listdir(folder or os.curdir) if n.lower() == name)
    paths = [os.path.join(folder, n) for n in names]
    if len(paths) > 1:
        raise RecordgateError(f"{' and '.join(paths)} are both there; keep one")
    return paths[0] if paths else None


def find_contract(
    folder: Callable[[], str] | None,
    contract: ContractLike | None = None,
    options: OptionsLike | None = None,
    schema: storage.PathLike | None = None,
) -> Contract | None:
    """The contract given, over the schema given. With neither, the one that the folder implies.

    `folder` is asked only if it is needed, since it may have to reach remote storage.
    """
    if schema is not None:
        return merge(given_layers(folder, contract, options, schema))
    if isinstance(contract, Contract) and options is None:
        return contract
    contract = beside(folder, CONTRACT_FILE) if contract is None else contract
    if contract is None:
        options = beside(folder, OPTIONS_FILE) if options is None else options
        return None if options is None else load_contract(SAFETYNET, options)
    return merge(_contract_layers(folder, contract, options, whole=True))


def over_derived(
    derived: Contract,
    folder: Callable[[], str] | None,
    contract: ContractLike | None,
    options: OptionsLike | None,
    schema: storage.PathLike | None,
) -> Contract:
    """The contract and schema given, over the contract that is derived from an fg.json."""
    upper = given_layers(folder, contract, options, schema)
    if not upper:
        if options is not None:
            raise RecordgateError("fg.json has no blocks, so --options does not apply to it")
        if path := beside(folder, CONTRACT_FILE):
            unused = None, f"{os.path.basename(path)} is beside the rows; give it as --contract"
            return replace(derived, not_checked=(*derived.not_checked, unused))
        return derived

    # fg.json says nothing of presence, so a feature that a layer lists is required unless it says.
    def leave_presence(rules: Mapping[str, Rule], field: str) -> dict[str, Rule]:
        listed = {name for layer in upper for name in layer.rules[field]}
        return {n: replace(r, optional=False) if n in listed else r for n, r in rules.items()}

    features = leave_presence(derived.features, "feature")
    lists = leave_presence(derived.feature_lists, "feature_list")
    return merge([as_layer(replace(derived, features=features, feature_lists=lists)), *upper])


def given_layers(
    folder: Callable[[], str] | None,
    contract: ContractLike | None,
    options: OptionsLike | None,
    schema: storage.PathLike | None,
) -> list[Layer]:
    """The schema's layer and then the contract's, of those that are given."""
    if contract is None and schema is not None and options is not None:
        raise RecordgateError("a schema has no blocks, so --options does not apply to it")
    layers = [] if schema is None else [*load_schema(schema).layers]
    if contract is not None:
        layers += _contract_layers(folder, contract, options, whole=False)
    return layers


def _contract_layers(
    folder: Callable[[], str] | None,
    contract: ContractLike,
    options: OptionsLike | None,
    *,
    whole: bool,
) -> list[Layer]:
    if isinstance(contract, Contract):
        if options is not None:
            raise RecordgateError(
                "this contract is expanded already; give options to load_contract"
            )
        return [*contract.layers] or [as_layer(contract)]
    files = read_with_includes(os.fspath(contract))
    if options is None and any(file.message.block for file in files):
        options = beside(folder, OPTIONS_FILE)
    loaded = None if options is None else load_options(options)
    return [
        expand_layer(file.message, file.path, loaded, file.source, whole=whole and file is files[0])
        for file in files
    ]


def with_expect(contract: Contract | None, path: str, source: str) -> Contract:
    """The contract under an expect file, whose text is `source`."""
    message = text.parse_message(source, path)
    for field, _ in message.ListFields():
        with located(path, source, ((field.name, 0 if field.message_type else -1),)):
            cause = f"an expect file holds tolerances and budgets; put `{field.name}` in a contract"
            require(field.name in ("tolerance", "budget"), cause)
    top = expand_layer(message, path, None, source, whole=True)
    lower = contract or Contract("")
    return replace(
        lower,
        name=" + ".join(filter(None, [lower.name, os.path.basename(path)])),
        tolerances=(*top.tolerances, *lower.tolerances),
        budgets=(*top.budgets, *lower.budgets),
        expected=top,
    )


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
