"""Trims a dataset's contract for use on one split or one shard of it."""

from collections.abc import Callable, Collection
from dataclasses import replace

from recordgate.contract.model import Contract, Rule, Size


def for_part(
    contract: Contract,
    whole: Collection[str | None],
    others: Collection[str | None],
    *,
    is_all: bool,
) -> Contract:
    """The part has the splits `whole`, and not all of the `others`. `is_all` if it is all."""

    def size_of(size: Size) -> Size:
        holds = is_all if size.split is None else size.split in whole
        return size if holds else replace(size, min_records=None, max_records=None)

    if not whole:
        contract = _with_rules(contract, lambda r: replace(r, min_records=0, min_presence=0.0))
    return replace(
        contract,
        required_splits=tuple(split for split in contract.required_splits if split in whole),
        optional_splits=tuple(sorted({*contract.optional_splits, *filter(None, others)})),
        sizes=tuple(size for size in map(size_of, contract.sizes) if size != Size(size.split)),
    )


def without_splits(contract: Contract, split: str | None) -> Contract:
    """For records that were all of one split, and whose paths do not say so, as in a copy."""

    def rule_of(rule: Rule) -> Rule:
        if split in rule.not_in_split:
            rule = replace(rule, optional=True, min_records=0, min_presence=0.0)
        return replace(rule, not_in_split=frozenset())

    sizes = {size.split: size for size in contract.sizes}
    stated = vars(sizes.get(split, Size())).items()
    own = {name: value for name, value in stated if name != "split" and value is not None}
    size = replace(sizes.get(None, Size()), **own)
    checks = tuple(
        replace(c, not_in_split=()) for c in contract.checks if split not in c.not_in_split
    )
    return replace(
        _with_rules(contract, rule_of),
        required_splits=(),
        sizes=() if size == Size() else (size,),
        checks=checks,
    )


def _with_rules(contract: Contract, change: Callable[[Rule], Rule]) -> Contract:
    return replace(
        contract,
        features={name: change(rule) for name, rule in contract.features.items()},
        feature_lists={name: change(rule) for name, rule in contract.feature_lists.items()},
    )
