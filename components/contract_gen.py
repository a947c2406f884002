"""The ContractGen component, which makes a contract artifact from files or a schema."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from google.protobuf import text_format
from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter

from recordgate import storage
from recordgate.components import parameters
from recordgate.components.artifacts import Artifacts, ContractArtifact, single
from recordgate.contract.expand import expand_layer, to_message
from recordgate.contract.layers import merge
from recordgate.contract.load import (
    CONTRACT_FILE,
    Contracts,
    contract_layers,
    each_contract,
    find_contract,
    load_contract,
    load_schema,
)
from recordgate.contract.model import Contract, Layer
from recordgate.contract.options import OptionsLike
from recordgate.contract.text import parse_message, to_text
from recordgate.errors import RecordgateError
from recordgate.report.words import listing, printable

_NEXT_LAYER = "\n# The next layer:\n"


class Spec(parameters.Spec):
    PARAMETERS: ClassVar = parameters.optional(str, "contract_text")
    INPUTS: ClassVar = {"schema": ChannelParameter(type=standard_artifacts.Schema, optional=True)}
    OUTPUTS: ClassVar = {
        "contract": ChannelParameter(type=ContractArtifact),
        "parsing_schema": ChannelParameter(type=standard_artifacts.Schema),
    }


class Executor(base_executor.BaseExecutor):
    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Mapping[str, Any]
    ) -> None:
        text = parameters.text(exec_properties, "contract_text")
        if text is None or input_dict.get("schema"):
            schema = single(input_dict, "schema")
            files = storage.list_files(schema.uri) or [] if schema else []
            if schema is None or len(files) != 1:
                raise RecordgateError("`schema` must be one artifact that holds one file")
            layers = [*load_schema(os.path.join(schema.uri, files[0][0])).layers]
            name = "ContractGen's contract"
            for part in () if text is None else text.split(_NEXT_LAYER):
                layers.append(expand_layer(parse_message(part, name), name, None, "", whole=False))
            text = to_text(to_message(merge(layers)))
        path = os.path.join(output_dict["contract"][0].uri, CONTRACT_FILE)
        storage.write_text(path, text)
        parsing = text_format.MessageToString(_typed(load_contract(path)).to_schema())
        storage.write_text(
            os.path.join(output_dict["parsing_schema"][0].uri, "schema.pbtxt"), parsing
        )


def _typed(contract: Contract) -> Contract:
    """Leaves out the features that have no kind, or Transform would refuse to parse any."""
    if untyped := [rule.name for rule in contract.rules if rule.kind is None]:
        logging.getLogger("recordgate").warning(
            "`parsing_schema` leaves out %s: the contract gives no `kind`", listing(untyped)
        )
    features, lists = (
        {name: rule for name, rule in rules.items() if rule.kind}
        for rules in (contract.features, contract.feature_lists)
    )
    return replace(contract, features=features, feature_lists=lists)


class ContractGen(base_component.BaseComponent):
    """Makes the `contract` artifact, from a contract file, generator options or both; or a schema.

    Its `parsing_schema` is a Schema with which Transform and Trainer parse whatever passes.

    With options alone the contract is SafetyNet's. With a contract file and a schema, the contract
    goes over the schema. A list of contract files gives layers, the last on top.

    The files are read when the pipeline is built, and become part of it: so
    an edit is never hidden by TFX's cache, and workers need not see them.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.ExecutorClassSpec(Executor)

    def __init__(
        self,
        contract_path: Contracts | None = None,
        options_path: OptionsLike | None = None,
        schema: types.BaseChannel | None = None,
    ) -> None:
        text = None
        if schema is None:
            contract = find_contract(None, contract_path, options_path)
            if contract is None:
                raise RecordgateError("give ContractGen contract_path, options_path or schema")
            text = _stored(contract.name, contract)
        elif paths := each_contract(contract_path):
            layers = contract_layers(None, paths, options_path, whole=False)
            text = _NEXT_LAYER.join(_stored(os.path.basename(one.path), one) for one in layers)
        elif options_path is not None:
            raise RecordgateError("a schema has no blocks; options_path needs contract_path")
        spec = Spec(
            contract_text=text,
            schema=schema,
            contract=types.Channel(type=ContractArtifact),
            parsing_schema=types.Channel(type=standard_artifacts.Schema),
        )
        super().__init__(spec=spec)


def _stored(name: str, contract: Contract | Layer) -> str:
    return f"# {printable(name)}, expanded.\n{to_text(to_message(contract))}"
