"""A component's parameters: how they are kept small, and how they defeat a cache.

Kubeflow passes all of a component's parameters and artifacts as one argument, and Linux refuses
an argument of over 128 KiB.
"""

import base64
import json
import lzma
from collections.abc import Mapping
from typing import Any, ClassVar

from tfx import types
from tfx.orchestration.data_types import RuntimeParameter
from tfx.types.component_spec import ExecutionParameter

from recordgate.errors import RecordgateError

MAX_BYTES = 120 << 10
_PLAIN_BYTES = 8 << 10  # A text up to this size stays readable in ML Metadata.
_PACKED = "xz+base64:"
_STEPS = {
    "contract_text": "Store what `recordgate contract` prints as contract.pbtxt in a folder, and "
    "import that folder as a recordgate.ContractArtifact",
    "module": "Move the bulk of `module_file` into a package that it imports",
}


def optional(kind: type, *names: str) -> dict[str, ExecutionParameter]:
    return {name: ExecutionParameter(type=kind, optional=True) for name in names}


UNCACHED = optional(str, "run", "job")


def uncached() -> dict[str, Any]:
    """Values that differ in each run, for a component that reads a file that no cache sees change.

    TFX's own runners fill in the first, and Kubeflow and Vertex AI the second.
    """
    run = RuntimeParameter("pipeline-run-id", ptype=str, default="unset")
    return {"run": run, "job": "{{$.pipeline_job_uuid}}"}


class Spec(types.ComponentSpec):
    """Compresses long texts, which `text` and `parsed` restore. Refuses what is still too long."""

    PARAMETERS: ClassVar[dict[str, Any]] = {}
    INPUTS: ClassVar[dict[str, Any]] = {}
    OUTPUTS: ClassVar[dict[str, Any]] = {}

    def __init__(self, **arguments: Any) -> None:
        arguments = {name: _packed(value) for name, value in arguments.items()}
        sizes = {n: len(json.dumps({n: v})) for n, v in arguments.items() if isinstance(v, str)}
        if (total := sum(sizes.values())) > MAX_BYTES - 1024:  # The rest are short.
            name = max(sizes, key=sizes.__getitem__)
            raise RecordgateError(
                f"the component's parameters take {total >> 10} KiB when compressed, and Kubeflow "
                f"can pass only {MAX_BYTES >> 10} KiB. {_STEPS.get(name, f'Shorten `{name}`')}"
            )
        super().__init__(**arguments)


def _packed(value: Any) -> Any:
    if not isinstance(value, str) or len(value) <= _PLAIN_BYTES or value.startswith(_PACKED):
        return value
    return _PACKED + base64.b64encode(lzma.compress(value.encode())).decode()


def text(properties: Mapping[str, Any], name: str) -> str | None:
    value: str | None = properties.get(name)
    if value and value.startswith(_PACKED):
        return lzma.decompress(base64.b64decode(value.removeprefix(_PACKED))).decode()
    return value


def parsed(properties: Mapping[str, Any], name: str) -> Any:
    """A parameter that holds JSON, or None."""
    return json.loads(text(properties, name) or "null")
