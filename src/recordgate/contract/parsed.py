"""What a trainer can count on in data that passed: which features there are, and of what shape."""

import math
from collections.abc import Mapping
from dataclasses import replace

from recordgate.contract.model import Contract, Rule


def as_passed(contract: Contract, split: str | None) -> Contract:
    """The contract without the rules of layout that a budget lets a record break.

    With a `split`, it has just the features of that split.
    """

    def loosened(rule: Rule) -> Rule:
        def is_excused(code: str, name: str = rule.name) -> bool:
            return any(budget.matches(code, name) for budget in contract.budgets)

        if is_excused("missing-feature"):
            rule = replace(rule, optional=True, min_records=0)
        if rule.shape_from and is_excused("missing-feature", rule.shape_from):
            rule = replace(rule, shape_from=None)
        if is_excused("wrong-length"):
            rule = replace(rule, min_length=0, max_length=None, min_steps=0, max_steps=None)
        return replace(rule, shape=(), shape_from=None) if is_excused("wrong-shape") else rule

    def kept(rules: Mapping[str, Rule]) -> dict[str, Rule]:
        return {
            name: loosened(rule if split is None else replace(rule, not_in_split=frozenset()))
            for name, rule in rules.items()
            if split not in rule.not_in_split
        }

    features, lists = kept(contract.features), kept(contract.feature_lists)
    return replace(contract, features=features, feature_lists=lists)


def stored_shape(rule: Rule) -> tuple[int, ...] | None:
    """The shape of the stored values, or of a step's, if it is always the same and not empty."""
    shape = () if rule.encoding else rule.shape
    if shape and min(shape) > 0:
        return shape
    if not rule.min_length or rule.min_length != rule.max_length:
        return None
    if shape.count(-1) == 1:
        return tuple(rule.min_length // -math.prod(shape) if n < 0 else n for n in shape)
    return (rule.min_length,)


def dense_shape(rule: Rule) -> tuple[int, ...] | None:
    """The `stored_shape` of a feature that every record holds."""
    return None if rule.optional or rule.not_in_split else stored_shape(rule)
