"""A contract's rules in the form that the scanner takes."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from recordgate import _native
from recordgate.contract.budgets import is_always_warning
from recordgate.contract.model import Contract, Rule
from recordgate.contract.rules import as_integer
from recordgate.records.kinds import KIND_OF
from recordgate.records.shard import FeatureLayout
from recordgate.validation.census import needs_census
from recordgate.validation.contract_checks import ContractChecks
from recordgate.validation.python_checks import Function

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
        budgets=tuple(b for b in contract.budgets if b.codes != ("check-failed",)),
        silent_if_unused=contract.silent_if_unused,
    )


def _like(first_record: tuple[FeatureLayout, ...]) -> Contract:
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
    def __init__(
        self,
        contract: Contract | None,
        first_record: tuple[FeatureLayout, ...] = (),
        python_checks: Mapping[str, Function] | None = None,
    ) -> None:
        self.python_checks = python_checks or {}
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
        self.has_value_rules = any(rule.value_rules for rule in self.rules)
        self.checks = ContractChecks(self.contract) if contract.checks else None
        native = [_settings(rule, False, stored.get(name)) for name, rule in features.items()]
        native += [_settings(rule, True, None) for rule in contract.feature_lists.values()]
        self.native = _native.RuleSet(
            native,
            contract.allow_unexpected,
            contract.same_length,
            contract.id,
            contract.group,
            needs_census(contract),
        )

    def gathers(self, name: str, is_list: bool) -> bool:
        """Whether a check, or a rule in Python, needs the feature as a column."""
        rule = (self.contract.feature_lists if is_list else self.contract.features).get(name)
        return bool(rule and rule.value_rules) or bool(self.checks and self.checks.reads(name))

    def only_warns(self, code: str, feature: str | None) -> bool:
        """Whether the finding is a warning however many records have it."""
        is_policy = self.implied and code == "non-finite"
        return is_policy or is_always_warning(self.contract.budgets, code, feature)


def _as_int64(number: int) -> int:
    return number - (1 << 64) if number >= 1 << 63 else number


def native_bound(bound: float) -> float:
    """An integer below every int64 crosses as a double, which must not round up to the least."""
    return min(float(bound), math.nextafter(-(2.0**63), -math.inf)) if bound < -(1 << 63) else bound


def _settings(rule: Rule, is_list: bool, stored: FeatureLayout | None) -> dict[str, Any]:
    """By the names of Rule's fields in native/rules.h. The scanner takes those that it knows."""
    if stored and rule.kind not in (None, KIND_OF[stored.type]):
        stored = None  # The first record is the one at fault.
    if stored and rule.min_length != rule.max_length:
        stored = stored._replace(shape=())  # The contract lets the size vary.
    if rule.encoding:  # These apply to what the value decodes to.
        rule = replace(rule, finite=None, min=None, max=None, allowed=frozenset())
    integers = (as_integer(item, unsigned=rule.is_unsigned) for item in rule.allowed)
    settings = vars(rule) | {
        "is_list": is_list,
        "not_in_split": list(rule.not_in_split),
        "required_with": sorted(rule.required_with),
        "is_unsigned": rule.is_unsigned,
        "min": None if rule.min is None else native_bound(rule.min),
        "max": None if rule.max is None else native_bound(rule.max),
        "allowed": list(rule.allowed),
        "allowed_integers": [_as_int64(item) for item in integers if item is not None],
        "flat_shape": [] if rule.encoding else list(rule.shape),
        "encoded": rule.encoding is not None,
        "storage": stored and (stored.type, stored.sparse, stored.shape),
    }
    return {name: value for name, value in settings.items() if value is not None}
