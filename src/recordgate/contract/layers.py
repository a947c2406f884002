"""Merges a stack of layers, such as a schema under a contract, into the contract that applies."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from recordgate.contract import checks
from recordgate.contract.distinct import features_of
from recordgate.contract.model import (
    Check,
    Contract,
    Distinct,
    FieldPath,
    Fields,
    Layer,
    Rule,
    Size,
)
from recordgate.contract.rules import Mistake, check_rule, located, to_rule
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_CHECKS, MAX_FEATURES, TOO_MANY_CHECKS, TOO_MANY_FEATURES

_T = TypeVar("_T")
_ADDED_TO = ("not_in_split", "required_with")  # An upper layer replaces every other list.


def merge(layers: Sequence[Layer]) -> Contract:
    """`layers` run from the bottom up. The bottom one's rules must have been checked as whole."""
    contract = _Stack(layers).merge()
    object.__setattr__(contract, "layers", tuple(layers))
    return contract


def _override(lower: Fields, upper: Fields) -> Fields:
    fields = {**lower, **upper}
    for name in _ADDED_TO:
        if lower.get(name) and upper.get(name):
            fields[name] = lower[name] | upper[name]
    if "allowed" in upper and "allow_longer_than" not in upper:
        fields.pop("allow_longer_than", None)  # It was part of the list that is replaced.
    if upper.get("optional") is False and "min_presence" not in upper:
        fields.pop("min_presence", None)  # Every record must hold it now.
    return fields


def _each_once(lists: Iterable[Iterable[_T]]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(lists)))


class _Stack:
    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers, self.from_top = layers, layers[::-1]
        self.features, self.lists = self.merge_rules("feature"), self.merge_rules("feature_list")
        self.allow_unexpected = self.switch("allow_unexpected")

    def switch(self, field: str) -> bool:
        stated = (getattr(layer, field) for layer in self.from_top)
        return next((value for value in stated if value is not None), False)

    def merge(self) -> Contract:
        layers, top = self.layers, self.layers[-1]
        if len(self.features) + len(self.lists) > MAX_FEATURES:
            raise RecordgateError(f"{top.path}: {TOO_MANY_FEATURES}")
        with_id = next((layer for layer in self.from_top if layer.id is not None), top)
        self.require(with_id, "id", with_id.id or ())
        for layer in layers:
            self.require(layer, "group", layer.group)
        for field, rules in ("feature", self.features), ("feature_list", self.lists):
            for rule in [rule for rule in rules.values() if rule.shape_from or rule.required_with]:
                with self.at_rule(field, rule.name):
                    if rule.shape_from:
                        self.need_shape(rule.shape_from)
                    self.need_any(sorted(rule.required_with), "required_with")
        for layer in layers:
            for names, where in layer.same_length.items():
                with located(layer.path, layer.source, where):
                    self.need_any(names, "same_length")
        merged_checks = self.merge_checks()
        with_label = next((layer for layer in self.from_top if layer.label is not None), top)
        with located(with_label.path, with_label.source, (("label", -1),)):
            self.need_any(filter(None, [with_label.label]), "label")
        return Contract(
            name=top.path.replace("\\", "/").rpartition("/")[2],
            features=self.features,
            feature_lists=self.lists,
            same_length=_each_once(layer.same_length for layer in layers),
            id=_each_once([with_id.id or ()]),
            group=_each_once(layer.group for layer in layers),
            required_splits=_each_once(layer.required_splits for layer in layers),
            optional_splits=_each_once(layer.optional_splits for layer in layers),
            allow_unexpected=self.allow_unexpected,
            tolerances=tuple(item for layer in self.from_top for item in layer.tolerances),
            not_checked=_each_once(layer.not_checked for layer in layers),
            checks=merged_checks,
            sizes=self.merge_sizes(),
            unique_records=self.switch("unique_records"),
            disjoint_splits=self.switch("disjoint_splits"),
            defaults=self.switch("defaults"),
            budgets=_each_once(layer.budgets for layer in self.from_top),
            drifts=_each_once(layer.drifts for layer in self.from_top),
            slices=_each_once(layer.slices for layer in layers),
            label=with_label.label or None,
            distincts=self.merge_distincts(),
            silent_if_unused=_each_once(layer.silent_if_unused for layer in layers),
        )

    def merge_checks(self) -> tuple[Check, ...]:
        """Also makes required the unlisted features whose values they read."""
        owners = {name: layer for layer in self.layers for name in layer.checks}
        if len(owners) > MAX_CHECKS:
            raise RecordgateError(f"{self.layers[-1].path}: {TOO_MANY_CHECKS}")
        listed = self.lists | self.features if owners else {}
        for name, layer in owners.items():
            check, where = layer.checks[name]
            with located(layer.path, layer.source, where), checks.about(check):
                checks.check_against(check, listed)
                for feature, is_read in checks.features(check).items():
                    is_optional = self.allow_unexpected or str(feature).endswith("/__null__")
                    if feature is not None and (is_read or not is_optional):
                        self.need_any([feature], "it")
        return tuple(layer.checks[name][0] for name, layer in owners.items())

    def merge_distincts(self) -> tuple[Distinct, ...]:
        """One replaces a lower layer's of the same features."""
        merged = {}
        for layer in self.layers:
            for index, rule in enumerate(layer.distincts):
                with located(layer.path, layer.source, (("distinct", index),)):
                    if any(rule.of == earlier.of for earlier in layer.distincts[:index]):
                        raise Mistake(f'an earlier distinct is of "{rule.name}" already')
                    self.need_any(features_of(rule), "distinct")
                merged[rule.of] = rule
        return tuple(merged.values())

    def merge_sizes(self) -> tuple[Size, ...]:
        sizes: dict[str | None, Size] = {}
        places = {}
        for layer in self.layers:
            for size, where in layer.sizes.items():
                stated = {name: value for name, value in vars(size).items() if value is not None}
                sizes[size.split] = replace(sizes.get(size.split, size), **stated)
                places[size.split] = layer.path, layer.source, where
        for split, size in sizes.items():
            with located(*places[split]):
                if size.max_records is not None and (size.min_records or 0) > size.max_records:
                    raise Mistake("min_records is above max_records")
                if size.max_ratio is not None and (size.min_ratio or 0) > size.max_ratio:
                    raise Mistake("min_ratio is above max_ratio")
        return tuple(sizes.values())

    def merge_rules(self, field: str) -> dict[str, Rule]:
        merged: dict[str, Fields] = {}
        for layer in self.layers:
            for name, (fields, _) in layer.rules[field].items():
                merged[name] = _override(merged[name], fields) if name in merged else fields
        rules = {name: to_rule(name, fields) for name, fields in merged.items()}
        for name in _each_once(layer.rules[field] for layer in self.layers[1:]):
            with self.at_rule(field, name):
                check_rule(rules[name], is_list=field == "feature_list")
        return rules

    @contextmanager
    def at_rule(self, field: str, name: str) -> Iterator[None]:
        """A mistake is laid to the top layer that lists the feature, and names the others."""
        top, *lower = (layer for layer in self.from_top if name in layer.rules[field])
        with located(top.path, top.source, top.rules[field][name].where):
            try:
                yield
            except Mistake as mistake:
                others = " and ".join(layer.path for layer in lower)
                also = f", with the rules that it has in {others}" if lower else ""
                raise Mistake(f"{mistake}{also}") from None

    def require(self, layer: Layer, field: str, names: Iterable[str]) -> None:
        where: FieldPath = ((field, -1),)
        with located(layer.path, layer.source, where):
            for name in names:
                if name not in self.features and name in self.lists:
                    raise Mistake(f'{field} "{name}" is a feature list; it must be a feature')
                rule = self.features.get(name, Rule(name))
                if rule.not_in_split:
                    raise Mistake(
                        f'{field} "{name}" is required in every split, so takes no not_in_split'
                    )
                self.features[name] = replace(rule, optional=False)

    def need(self, name: str, field: str) -> Rule:
        """The rule of a feature that another rule leans on, which must be in the records."""
        if name not in self.features and not self.allow_unexpected:
            raise Mistake(f'{field} names "{name}", which the contract does not list as a feature')
        return self.features.setdefault(name, Rule(name))

    def need_any(self, names: Iterable[str], field: str) -> None:
        """As `need`, where a feature list will do."""
        for name in names:
            if name not in self.lists:
                self.need(name, field)

    def need_shape(self, name: str) -> None:
        rule = self.need(name, "shape_from")
        if rule.kind not in (None, "INT64"):
            raise Mistake(f'shape_from names "{name}", which is {rule.kind} and must be INT64')
        self.features[name] = replace(rule, kind="INT64")
        check_rule(self.features[name], is_list=False)
