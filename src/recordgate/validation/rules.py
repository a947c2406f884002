"""Prepares a contract's rules for the scanner, and gives each finding its severity and hint."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

from recordgate import _native
from recordgate.contract.budgets import budget_for
from recordgate.contract.model import Contract, Rule
from recordgate.contract.rules import as_integer
from recordgate.formats.shard import FeatureLayout, Reading
from recordgate.kinds import KIND_OF
from recordgate.report.codes import WARNING
from recordgate.validation.census import needs_census
from recordgate.validation.charges import tracked_budgets
from recordgate.validation.contract_checks import ContractChecks
from recordgate.validation.defaults.presets import over_preset
from recordgate.validation.defaults.rules import RECORD_FIELDS, DefaultRules, distincts_of
from recordgate.validation.python_checks import Function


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


# With these findings a feature has no values to read, so checks skip it even within a budget.
_UNREADABLE = ("missing-feature", "wrong-kind", "undecodable")
_NAN_BY_DEFAULT = (
    "NaN can turn a loss to NaN. If it marks a missing value here, say `finite: false` in a "
    "contract; to refuse it, say `finite: true`."
)


class Rules:
    """A contract made ready for the shards that have one reading, and so one set of norms."""

    def __init__(
        self, base: Contract, reading: Reading, python_checks: Mapping[str, Function] | None = None
    ) -> None:
        self.python_checks = python_checks or {}
        self._defaults = DefaultRules(base, reading)
        contract = self._defaults.contract
        features = dict(contract.features)
        stored = {it.name: it for it in reading.norms.layouts if it.name not in RECORD_FIELDS}
        if reading.has_one_layout:
            unlisted = (*RECORD_FIELDS, *(stored if contract.allow_unexpected else ()))
            features = {name: Rule(name, optional=True) for name in unlisted} | features
        self.contract = replace(contract, features=features)
        self.rules = self.contract.rules
        self.checks = (
            ContractChecks(self.contract, reading.norms.waived) if contract.checks else None
        )
        self.budget_for = cache(partial(budget_for, contract.budgets))
        self.tracked_budgets = tracked_budgets(contract)
        self.content = _content_field(contract, reading.norms.has_splits)
        self.keys = () if contract.unique_records else reading.norms.keys
        self.distincts = distincts_of(base, reading.norms)
        native = [
            _settings(rule, False, stored.get(name))
            | {"substitutes": list(self._defaults.substitutes.get(name, ()))}
            for name, rule in features.items()
        ]
        native += [_settings(rule, True, None) for rule in contract.feature_lists.values()]
        self.native = _native.RuleSet(
            native,
            contract.allow_unexpected,
            contract.same_length,
            contract.id,
            contract.group,
            needs_census(over_preset(base, reading.norms.preset)),
        )
        # A table's row of nulls, or a message of default values, is a record like any other.
        self.native.refuses_empty_records = contract.defaults and (
            reading.holds_examples or bool(reading.json_types)
        )
        self.native.finite_by_default = self.finite_by_default = self._defaults.warns_of_nan

    def _rule_of(self, feature: str | None) -> Rule:
        name = feature or ""
        return self.contract.features.get(name) or self.contract.feature_lists.get(name, Rule(name))

    def severity(self, code: str, feature: str | None) -> str | None:
        """WARNING for NaN that no rule refuses. None leaves it to the code."""
        return WARNING if code == "non-finite" and not self._rule_of(feature).finite else None

    def hint(self, code: str, feature: str | None) -> str | None:
        if self.severity(code, feature):
            return _NAN_BY_DEFAULT
        if code in ("unparsable-record", "bad-tensor"):
            return self._defaults.hints.get((code, None))
        own = self._rule_of(feature).hint or self._defaults.hints.get((code, feature))
        return own or self._defaults.general_hint

    def only_warns(self, code: str, feature: str | None) -> bool:
        """Whether the finding is a warning however many records have it."""
        budget = self.budget_for(code, feature)
        return bool(self.severity(code, feature) or (budget and not budget.has_limit))

    def tolerates(self, code: str, feature: str | None) -> bool:
        """Whether checks still see a record with this finding, since it may be let through."""
        may_pass = self.severity(code, feature) or self.budget_for(code, feature)
        return bool(may_pass) and code not in _UNREADABLE


def _content_field(contract: Contract, has_splits: bool) -> int | None:
    """The field of the key rows that stand for whole records, if the contract needs them."""
    if contract.unique_records:
        return _native.UNIQUE_CONTENT
    seeks_leaks = contract.disjoint_splits or (contract.defaults and has_splits)
    return _native.CONTENT if seeks_leaks else None


def _as_int64(number: int) -> int:
    return number - (1 << 64) if number >= 1 << 63 else number


def native_bound(bound: float) -> float:
    """An integer below every int64 crosses as a double, which must not round up to the least."""
    return min(float(bound), math.nextafter(-(2.0**63), -math.inf)) if bound < -(1 << 63) else bound


def _settings(rule: Rule, is_list: bool, stored: FeatureLayout | None) -> dict[str, Any]:
    """By the names of Rule's fields in native/rules.h. The scanner takes those that it knows."""
    if stored and rule.kind not in (None, KIND_OF[stored.type]):
        stored = None  # Most records break the contract.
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
