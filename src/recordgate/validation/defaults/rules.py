"""The rules of `defaults: true`, which is the contract of a dataset that has none."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from recordgate.contract.model import Contract, Distinct, Rule
from recordgate.formats.shard import FeatureKey, Norms, Reading
from recordgate.kinds import KIND_OF
from recordgate.validation.defaults.presets import over_preset

ANYTHING = Contract("", allow_unexpected=True)  # Records need only be readable.
DEFAULTS = replace(ANYTHING, defaults=True)
# A SageMaker Record's own optional strings, which no contract has to list.
RECORD_FIELDS = ("uid", "metadata", "configuration")

_DROP = "or drop these records with `recordgate repair`"
_ONE_KIND = f"Write the kind that most records have, {_DROP}. No parser takes both."
_ONE_LAYOUT = f"RecordIO's readers need every record to be alike. Fix the writer, {_DROP}."
_NEVER_FINITE = (
    "No record of the split has a finite value for it. Fix the generator, or stop writing it."
)
_MEDIA = "Nearly every sample has this file. Write it, {}."
_FOR_TENSORFLOW = (
    "Encode the value again, {}. If it is intact, and your trainer does not decode it with "
    "TensorFlow, give the feature `encoding: {}` in a contract."
)
_ENCODINGS = {"image": ("IMAGE", "ANY_IMAGE"), "sound": ("WAV", "ANY_SOUND")}


def distincts_of(base: Contract, norms: Norms) -> tuple[Distinct, ...]:
    """The contract's, and one for each large feature that it says nothing of."""
    contract = over_preset(base, norms.preset)
    stated = {*contract.group, *(name for rule in contract.distincts for name in rule.of)}
    unstated = (name for name in norms.large if name not in stated)
    repeats = dict(zip(norms.large, norms.repeats, strict=True))
    own = (Distinct((n,), by_default=True, most_repeats=repeats[n]) for n in unstated)
    return *contract.distincts, *own


def encoding_for(medium: str, *, for_tensorflow: bool) -> str:
    return _ENCODINGS[medium][not for_tensorflow]


class DefaultRules:
    """Turns a shard's norms into rules. What the contract says of a feature always wins.

    `contract` has those rules, and `hints` the advice for their findings, by code and feature.
    """

    def __init__(self, base: Contract, reading: Reading) -> None:
        norms = reading.norms
        self._base = base = over_preset(base, norms.preset)
        self._rules: dict[FeatureKey, Rule] = {
            **{(False, name): rule for name, rule in base.features.items()},
            **{(True, name): rule for name, rule in base.feature_lists.items()},
        }
        self.hints: dict[tuple[str, str | None], str] = {}
        if reading.container and reading.container.has_lines:
            self.hints["unparsable-record", None] = f"Write one JSON object on each line, {_DROP}."
        self.substitutes: Mapping[str, tuple[str, ...]] = {n[0]: n[1:] for n in norms.required}
        # A check such as the RLDS preset's knows where NaN is meant.
        self.warns_of_nan = base.defaults and not any(
            check.each and "finite(" in check.expr for check in base.checks
        )
        for key, kind in norms.kinds if base.defaults else ():
            self._add(key, "wrong-kind", _ONE_KIND, kind=kind)
        for key, medium in norms.media:
            self._add_encoding(key, medium, reading)
            strict, lenient = _ENCODINGS[medium]
            if key in self._rules and self._rules[key].encoding == strict and not norms.preset:
                self.hints["undecodable", key[1]] = _FOR_TENSORFLOW.format(_DROP, lenient)
        for name in (name for name in norms.members if name not in base.keys):
            if (rule := self._rule((False, name))) and not rule.encoding:
                self._rules[False, name] = replace(rule, encoding=reading.encoding_of(name))
        for name in self.substitutes:
            if name not in base.features and self._rule((False, name)):
                self._rules[False, name] = replace(self._rule((False, name)), optional=False)
                self.hints["missing-feature", name] = _MEDIA.format(_DROP)
        for key in norms.never_finite if self.warns_of_nan else ():
            if not self._rules.get(key, Rule("")).is_bounded:
                self._add(key, "non-finite", _NEVER_FINITE, finite=True)
        is_by_layouts = bool(norms.layouts) and base.defaults and not base.keys
        if is_by_layouts:
            self._add_layouts(reading)
        self.general_hint = _ONE_LAYOUT if is_by_layouts else None
        features, lists = (
            {name: rule for (is_list, name), rule in self._rules.items() if is_list == wanted}
            for wanted in (False, True)
        )
        is_open = base.allow_unexpected and not is_by_layouts
        self.contract = replace(
            base, features=features, feature_lists=lists, allow_unexpected=is_open
        )

    def _rule(self, key: FeatureKey) -> Any:
        """None for a feature that the contract forbids, which a rule would excuse."""
        unlisted = Rule(key[1], optional=True) if self._base.allow_unexpected else None
        return self._rules.get(key, unlisted)

    def _add(self, key: FeatureKey, code: str, hint: str, **fields: Any) -> None:
        rule = self._rule(key)
        if rule and all(getattr(rule, name) is None for name in fields):
            self._rules[key] = replace(rule, **fields)
            self.hints[code, key[1]] = hint

    def _add_encoding(self, key: FeatureKey, medium: str, reading: Reading) -> None:
        is_listed, rule = key[1] in self._base.keys, self._rule(key)
        # Rules about a plain list, such as `shape`, would come to mean the decoded value.
        if not rule or rule.kind not in (None, "BYTES") or rule.allowed or rule.shape_from:
            return
        if rule.encoding or rule.is_bounded or rule.finite:
            return
        # A contract that lists the feature would have said so, if TensorFlow decoded it.
        for_tensorflow = reading.holds_examples and not is_listed
        encoding = encoding_for(medium, for_tensorflow=for_tensorflow)
        if not rule.shape:
            self._rules[key] = replace(rule, encoding=encoding)

    def _add_layouts(self, reading: Reading) -> None:
        usual = {layout.name: layout for layout in reading.norms.layouts}
        for key in [key for key in self._rules if key[1] not in usual]:
            del self._rules[key]
        for name in usual.keys() - RECORD_FIELDS:
            width = math.prod(usual[name].shape)
            self._rules[False, name] = replace(
                self._rule((False, name)) or Rule(name),
                kind=KIND_OF[usual[name].type],
                optional=False,
                min_length=width,
                max_length=width,
            )
