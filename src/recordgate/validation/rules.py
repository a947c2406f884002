"""A contract's rules in the form that the scanner takes."""

import math
from dataclasses import replace

from recordgate import _native
from recordgate.contract.model import Contract, Rule
from recordgate.contract.rules import as_integer
from recordgate.records.kinds import KIND_OF
from recordgate.records.shard import NO_END, Stored
from recordgate.validation.census import needs_census

# A SageMaker Record's own optional strings, which no contract has to list.
RECORD_FIELDS = ("uid", "metadata", "configuration")


def keys_only(contract: Contract) -> Contract:
    def bare(rules: dict[str, Rule]) -> dict[str, Rule]:
        return {
            name: Rule(name, optional=rule.optional, not_in_split=rule.not_in_split)
            for name, rule in rules.items()
        }

    return Contract(
        contract.name,
        bare(dict(contract.features)),
        bare(dict(contract.feature_lists)),
        allow_unexpected=contract.allow_unexpected,
        optional_splits=contract.optional_splits,
    )


def _like(first_record: tuple[Stored, ...]) -> Contract:
    """RecordIO's readers take their schema from the first record, so without a contract we do."""
    features = {}
    for name, stored_type, length, shape, _ in first_record:
        width = math.prod(shape) if shape else length
        if name not in RECORD_FIELDS:
            kind = KIND_OF[stored_type]
            features[name] = Rule(
                name, kind, min_length=width, max_length=width, finite=kind == "FLOAT"
            )
    return Contract("", features)


class Rules:
    def __init__(self, contract: Contract | None, first_record: tuple[Stored, ...] = ()) -> None:
        self.implied = contract is None and bool(first_record)
        if contract is None:
            contract = _like(first_record) if first_record else Contract("", allow_unexpected=True)
        features = dict(contract.features)
        stored = {item.name: item for item in first_record if item.name not in RECORD_FIELDS}
        if first_record:
            unlisted = (*RECORD_FIELDS, *(stored if contract.allow_unexpected else ()))
            features = {name: Rule(name, optional=True) for name in unlisted} | features
        self.contract = replace(contract, features=features)
        self.rules = self.contract.rules
        native = [_native_rule(rule, False, stored.get(name)) for name, rule in features.items()]
        native += [_native_rule(rule, True, None) for rule in contract.feature_lists.values()]
        self.native = _native.RuleSet(
            native,
            contract.allow_unexpected,
            contract.same_length,
            contract.id,
            contract.group,
            needs_census(contract),
        )


def _as_int64(number: int) -> int:
    return number - (1 << 64) if number >= 1 << 63 else number


def _native_bound(bound: float) -> float:
    """An integer below every int64 crosses as a double, which must not round up to the least."""
    return min(float(bound), math.nextafter(-(2.0**63), -math.inf)) if bound < -(1 << 63) else bound


def _native_rule(rule: Rule, is_list: bool, stored: Stored | None) -> _native.Rule:
    if stored and rule.kind not in (None, KIND_OF[stored.type]):
        stored = None  # The first record is the one at fault.
    if stored and rule.min_length != rule.max_length:
        stored = stored._replace(shape=())  # The contract lets the size vary.
    integers = (as_integer(item, unsigned=rule.is_unsigned) for item in rule.allowed)
    if rule.encoding:
        rule = replace(rule, finite=False, min=None, max=None)
    return _native.Rule(
        name=rule.name,
        is_list=is_list,
        optional=rule.optional,
        no_kind_is_null=rule.no_kind_is_null,
        not_in_split=list(rule.not_in_split),
        required_with=sorted(rule.required_with),
        kind=rule.kind or "",
        min_length=rule.min_length,
        max_length=NO_END if rule.max_length is None else rule.max_length,
        min_steps=rule.min_steps,
        max_steps=NO_END if rule.max_steps is None else rule.max_steps,
        finite=rule.finite,
        is_unsigned=rule.is_unsigned,
        min=-math.inf if rule.min is None else _native_bound(rule.min),
        max=math.inf if rule.max is None else _native_bound(rule.max),
        allowed=list(rule.allowed),
        allowed_integers=[_as_int64(item) for item in integers if item is not None],
        allow_longer_than=NO_END if rule.allow_longer_than is None else rule.allow_longer_than,
        encoded=rule.encoding is not None,
        shape_from=rule.shape_from,
        storage=stored and (stored.type, stored.sparse, stored.shape),
    )
