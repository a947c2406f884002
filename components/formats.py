"""Reads an Examples artifact's file format, and passes a protobuf type to an executor."""

import json
from collections.abc import Mapping
from typing import Any

from tfx.types import Artifact

from recordgate.components import parameters
from recordgate.errors import RecordgateError
from recordgate.formats.messages import FieldType, MessageType, Payload, to_payload
from recordgate.storage import PathLike

PARAMETERS = parameters.optional(str, "message")  # Its types, as JSON.
# The container that each value means. ExampleGen calls its Parquet files `tfrecords_gzip` too.
_CONTAINERS = {
    "payload_format": {
        **dict.fromkeys(("", "FORMAT_TF_EXAMPLE", "FORMAT_TF_SEQUENCE_EXAMPLE", "FORMAT_PROTO")),
        "FORMAT_PARQUET": "parquet",
    },
    "file_format": {
        **dict.fromkeys(("", "tfrecords_gzip", "FORMAT_TFRECORDS_GZIP")),
        **dict.fromkeys(("parquet", "FILE_FORMAT_PARQUET"), "parquet"),
    },
}


def format_of(examples: Artifact) -> str | None:
    """The artifact's format, by the name that `--format` takes, or None for TFRecord."""
    found = None
    for key, known in _CONTAINERS.items():
        if (value := examples.get_string_custom_property(key) or "") not in known:
            raise RecordgateError(
                f"cannot check the examples at {examples.uri}: their {key} is {value}, and "
                "the components read only TFRecord and Parquet files"
            )
        found = found or known[value]
    return found


def holds_messages(examples: Artifact) -> bool:
    """Whether its records are of some protobuf type, which it does not name."""
    return bool(examples.get_string_custom_property("payload_format") == "FORMAT_PROTO")


def message_parameter(message: str | None, descriptors: PathLike | None) -> str | None:
    """The descriptors are read when the pipeline is built, and become part of it."""
    payload = to_payload(message, descriptors)
    return json.dumps(payload.types) if payload else None


def message_of(exec_properties: Mapping[str, Any]) -> Payload | None:
    types = [
        MessageType(name, is_map_entry, tuple(FieldType(*field) for field in fields))
        for name, is_map_entry, fields in parameters.parsed(exec_properties, "message") or ()
    ]
    return Payload(tuple(types)) if types else None
