"""Turns other tools' schemas into contracts. docs/schemas.md gives the mapping."""

from recordgate.contract.schemas.label_map import is_label_map, read_label_map
from recordgate.contract.schemas.tfds import read_features_json
from recordgate.contract.schemas.tfdv import read_schema_pbtxt
from recordgate.errors import RecordgateError
from recordgate.protos.contract_pb2 import Contract

__all__ = ["read_schema"]


def read_schema(text: str, path: str) -> Contract:
    """The contract for a TFDV schema, a TFDS features.json or a label map. `path` is for messages.

    A rule with no counterpart becomes a `not_checked` entry.
    """
    read = read_features_json if text.lstrip().startswith(("{", "[")) else read_schema_pbtxt
    read = read_label_map if is_label_map(text) else read
    try:
        contract = read(text, path)
    except RecursionError as error:
        raise RecordgateError(f"{path}:1: the schema is nested too deeply") from error
    except UnicodeError as error:
        raise RecordgateError(f"{path}:1: a string in the schema is not valid Unicode") from error
    if not (contract.feature or contract.feature_list or contract.not_checked):
        raise RecordgateError(f"{path}:1: the schema lists no features")
    return contract
