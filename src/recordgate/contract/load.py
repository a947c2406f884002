"""Finds and reads contracts."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from recordgate import configs, storage
from recordgate.contract import text
from recordgate.contract.expand import as_layer, expand, expand_layer
from recordgate.contract.includes import ContractFile, declared_options, read_with_includes
from recordgate.contract.layers import merge
from recordgate.contract.model import Contract, Layer, Rule
from recordgate.contract.options import reading
from recordgate.contract.options.reading import OptionsLike
from recordgate.contract.options.values import Options
from recordgate.contract.rules import located, require
from recordgate.errors import RecordgateError

CONTRACT_FILES = CONTRACT_FILE, OPTIONS_FILE = "contract.pbtxt", reading.OPTIONS_FILE
SAFETYNET = os.path.join(os.path.dirname(configs.__file__), "safetynet.pbtxt")

ContractLike = Contract | storage.PathLike
Contracts = ContractLike | Sequence[ContractLike]  # Several are layers, the last on top.


def load_contract(path: storage.PathLike, options: OptionsLike | None = None) -> Contract:
    """Reads a contract and expands its blocks over the generator's options.

    `path` may be `preset:NAME`. `options` is a `.pbtxt`, `.pb`, `.json` or `.yaml` file, any
    protobuf message, or a mapping.
    """
    return merge(contract_layers(None, path, options, whole=True))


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
        names = sorted(n for n in os.listdir(folder or os.curdir) if n.lower() == name.lower())
    paths = [os.path.join(folder, n) for n in names]
    if len(paths) > 1:
        raise RecordgateError(f"{' and '.join(paths)} are both there; keep one")
    return paths[0] if paths else None


def each_contract(given: Contracts | None) -> list[ContractLike]:
    return [given] if isinstance(given, Contract | str | os.PathLike) else list(given or ())


def find_contract(
    folder: Callable[[], str] | None,
    contract: Contracts | None = None,
    options: OptionsLike | None = None,
    schema: storage.PathLike | None = None,
    derived: Contract | None = None,
) -> Contract | None:
    """The contracts given, or else the folder's, over the schema, over what an fg.json derives.

    `folder` is asked only if it is needed, since it may have to reach remote storage.
    """
    is_alone = schema is None and derived is None
    given = each_contract(contract) or each_contract(beside(folder, CONTRACT_FILE))
    if not given and options is not None and not is_alone:
        what = "fg.json" if schema is None else "a schema"
        raise RecordgateError(f"{what} has no blocks, so --options does not apply to it")
    if not given and derived is None:
        options = beside(folder, OPTIONS_FILE) if options is None else options
        given = [] if options is None else [SAFETYNET]
    if is_alone and options is None and len(given) == 1 and isinstance(given[0], Contract):
        return given[0]
    layers = [] if schema is None else [*load_schema(schema).layers]
    layers += contract_layers(folder, given, options, whole=is_alone)
    if not layers:
        return derived
    return merge(layers) if derived is None else _over_derived(derived, layers)


def _over_derived(derived: Contract, upper: list[Layer]) -> Contract:
    # fg.json says nothing of presence, so a feature that a layer lists is required unless it says.
    def leave_presence(rules: Mapping[str, Rule], field: str) -> dict[str, Rule]:
        listed = {name for layer in upper for name in layer.rules[field]}
        return {n: replace(r, optional=False) if n in listed else r for n, r in rules.items()}

    features = leave_presence(derived.features, "feature")
    lists = leave_presence(derived.feature_lists, "feature_list")
    return merge([as_layer(replace(derived, features=features, feature_lists=lists)), *upper])


def contract_layers(
    folder: Callable[[], str] | None, given: Contracts, options: OptionsLike | None, *, whole: bool
) -> list[Layer]:
    """From the bottom up. `whole` if no other layer will be under these."""
    contracts = each_contract(given)
    if options is not None and contracts and all(isinstance(c, Contract) for c in contracts):
        raise RecordgateError("this contract is expanded already; give options to load_contract")
    stack: list[Layer | ContractFile] = []
    seen: set[str] = set()
    for contract in contracts:
        if isinstance(contract, Contract):
            stack += contract.layers or [as_layer(contract)]
        else:
            stack += read_with_includes(os.fspath(contract), seen)
    loaded = _options([item for item in stack if isinstance(item, ContractFile)], folder, options)
    return [
        expand_layer(item.message, item.path, loaded, item.source, whole=whole and not position)
        if isinstance(item, ContractFile)
        else item
        for position, item in enumerate(stack)
    ]


def _options(
    files: list[ContractFile], folder: Callable[[], str] | None, given: OptionsLike | None
) -> Options | None:
    """The options given, or else the dataset's if these files need any."""
    declared = declared_options(files)
    if given is None and any(map(_uses_options, files)):
        own = [f.path for f in files if os.path.basename(f.path).lower() == CONTRACT_FILE]
        if folder is None and own and declared.file:  # That name marks a dataset's folder.
            folder = partial(os.path.dirname, own[-1])
        given = beside(folder, declared.file or OPTIONS_FILE)
        if given is None and folder and declared.file:
            raise RecordgateError(
                f"{files[-1].path} needs the generator's options, and there is no "
                f"{os.path.join(folder(), declared.file)}; give --options"
            )
    return None if given is None else reading.load_options(given, declared)


def _uses_options(file: ContractFile) -> bool:
    rules = (*file.message.feature, *file.message.feature_list)
    return bool(file.message.block) or any(rule.HasField("derive") for rule in rules)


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
