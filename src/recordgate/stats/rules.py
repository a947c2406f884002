"""The part of a contract that `drift` needs, as the lines that statistics carry."""

from collections.abc import Iterable
from dataclasses import replace

from recordgate.contract.expand import expand, to_message
from recordgate.contract.model import Contract, Rule, Size, matches_any
from recordgate.contract.text import parse_message, to_text
from recordgate.datasets.descriptions import is_description
from recordgate.stats.values import StatisticsValues

_NAME = "stored in the statistics"
_CODES = {"drifted", "presence-changed", "size-changed", "repeated-span"}
_CODES |= {"feature-added", "feature-removed", "kind-differs"}


def tensors_among(rules: Iterable[Rule]) -> dict[str, Rule]:
    """With only what it takes to decode them."""
    return {r.name: Rule(r.name, encoding=r.encoding, dtype=r.dtype) for r in rules if r.is_tensor}


def _json_among(rules: Iterable[Rule]) -> dict[str, Rule]:
    return {r.name: Rule(r.name, encoding="JSON") for r in rules if r.encoding == "JSON"}


def rules_of(contract: Contract | None) -> tuple[str, ...] | None:
    """None for a contract that nobody wrote, which yields to that of any other side."""
    if contract is None or (contract.defaults and is_description(contract.name)):
        return None
    globs = dict.fromkeys(glob for rule in contract.drifts for glob in rule.features)
    sizes = (replace(size, min_records=None, max_records=None) for size in contract.sizes)
    needed = Contract(
        "",
        tensors_among(contract.features.values()) | _json_among(contract.features.values()),
        tensors_among(contract.feature_lists.values()),
        defaults=contract.defaults and contract.allow_unexpected,  # A tar's JSON is then decoded.
        id=contract.id,
        group=contract.group,
        optional_splits=contract.optional_splits if contract.sizes else (),
        sizes=tuple(size for size in sizes if size != Size(size.split)),
        budgets=tuple(
            b for b in contract.budgets if b.max_fraction is None and _CODES.intersection(b.codes)
        ),
        drifts=contract.drifts,
        slices=contract.slices,
        silent_if_unused=tuple(
            glob.replace("[", "[[]")
            for glob in globs
            if matches_any(glob, contract.silent_if_unused)
            or any(matches_any(name, [glob]) for name in contract.keys)
        ),
    )
    return tuple(to_text(to_message(needed)).splitlines())


def stored_contract(sides: Iterable[StatisticsValues]) -> Contract | None:
    """The rules of the first that has any."""
    rules = next((side.rules for side in sides if side.rules is not None), None)
    if rules is None:
        return None
    text = "\n".join([*rules, "allow_unexpected: true"])
    return expand(parse_message(text, f"the rules {_NAME}"), _NAME, source=text)
