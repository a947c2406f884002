"""Which preset fits a dataset, and how it goes under a contract."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache

from recordgate.contract.expand import as_layer
from recordgate.contract.layers import merge
from recordgate.contract.load import load_contract
from recordgate.contract.model import Contract
from recordgate.errors import RecordgateError
from recordgate.formats.shard import FeatureKey
from recordgate.validation.defaults.survey import Facts

_preset = cache(load_contract)
_CHAT_LAYOUTS = (
    ("messages/role",),
    ("conversations/from", "conversations/value"),
    ("instruction", "output"),
    *((f"chosen{field}", f"rejected{field}") for field in ("", "/content", "/value")),
)


def fitting_preset(
    facts: Mapping[FeatureKey, Facts], records: int, fields: Collection[str] = ()
) -> str | None:
    """A preset fits only data that is surely of its kind. `fields` may be null in every record."""

    def holding(name: str) -> int:
        return facts.get((False, name), Facts()).held

    # ImageNet has boxes too, and its classes are for whole images.
    has_classes = holding("image/object/class/label") or holding("image/object/class/text")
    if 2 * holding("image/encoded") > records and holding("image/object/bbox/xmin") and has_classes:
        return "preset:detection"
    if 2 * min(holding("steps/is_first"), holding("steps/is_last")) > records:
        return "preset:rlds"

    def most_have(kind: str, *names: str) -> bool:
        return all(2 * facts.get((False, name), Facts()).kinds[kind] > records for name in names)

    if most_have("INT64", "episode_index", "frame_index", "index", "task_index"):
        return "preset:lerobot"
    if most_have("INT64", "input_ids") or most_have("FLOAT", "input_ids"):
        return "preset:tokens"
    if any(most_have("BYTES", *names) for names in _CHAT_LAYOUTS):
        return "preset:chat"
    if most_have("BYTES", "instruction") and "output" in fields and not holding("output"):
        return "preset:chat"
    return None


def over_preset(contract: Contract, name: str | None) -> Contract:
    """A contract that has a check of the preset already, or contradicts it, stays as it is."""
    if name is None:
        return contract
    preset = _preset(name)
    if {check.name for check in preset.checks} & {check.name for check in contract.checks}:
        return contract
    try:
        merged = merge([*preset.layers, as_layer(contract)])
    except RecordgateError:
        return contract
    return replace(merged, name=contract.name, allow_unexpected=contract.allow_unexpected)
