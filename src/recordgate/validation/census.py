"""Counts the records that hold each feature, for `min_presence` and to spot misspelled names."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from recordgate.contract.checks import trees
from recordgate.contract.model import Contract, Rule, matches_any
from recordgate.report.parts import Part
from recordgate.report.renames import bare_name, match_names, rename_hint
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import plural, quote

_MOST_UNLISTED = 10_000  # Of the first names in sorted order, so that sharding does not matter.
_MOST_COUNTED = 20


@dataclass
class _Census(Part):
    # Records, by a listed feature's name, whether it is a feature list, and the split.
    held: Counter[tuple[str, bool, str | None]] = field(default_factory=Counter)
    unlisted: Counter[str] = field(default_factory=Counter)


def needs_census(contract: Contract) -> bool:
    if contract.allow_unexpected:
        return bool(contract.features or contract.feature_lists or contract.checks)
    return any(rule.min_records or rule.optional for rule in contract.rules)


def add_census(
    tally: Tally, contract: Contract, split: str | None, census: Iterable[tuple[str, bool, int]]
) -> None:
    unlisted = []
    for name, is_list, records in census:
        rule = (contract.feature_lists if is_list else contract.features).get(name)
        if rule is None:
            unlisted.append((name, records))
        elif rule.optional or rule.min_records:
            tally[_Census].held[name, is_list, split] += records
    if contract.allow_unexpected:  # Otherwise each has a finding of its own.
        for name, records in sorted(unlisted)[:_MOST_UNLISTED]:
            tally[_Census].unlisted[name] += records


def check_min_records(tally: Tally, contract: Contract, splits: Iterable[str | None]) -> None:
    """The finding counts the records by which a split falls short."""
    for is_list, rules in (False, contract.features), (True, contract.feature_lists):
        for rule in rules.values():
            for split in splits if rule.min_records else ():
                held = tally[_Census].held[rule.name, is_list, split]
                if held < rule.min_records and split not in rule.not_in_split:
                    where = "" if split is None else f" of the split {quote(split)}"
                    detail = (
                        f"it is in {plural(held, 'record')}{where}, "
                        f"and must be in at least {rule.min_records:,}"
                    )
                    hint = "Write the feature in more records, or lower `min_records`."
                    tally.add_in(
                        split,
                        "missing-feature",
                        rule.name,
                        Sample(detail=detail),
                        count=rule.min_records - held,
                        hint=hint,
                    )


def check_min_presence(tally: Tally, contract: Contract, records: Mapping[str | None, int]) -> None:
    for is_list, rules in (False, contract.features), (True, contract.feature_lists):
        for rule in (rule for rule in rules.values() if rule.min_presence):
            for split, count in records.items():
                held = tally[_Census].held[rule.name, is_list, split]
                add_low_presence(tally, rule, split, held, count)


def add_low_presence(tally: Tally, rule: Rule, split: str | None, held: int, count: int) -> None:
    """Adds the finding, if too few of `count` records hold the feature."""
    if count and held / count < rule.min_presence and split not in rule.not_in_split:
        where = "" if split is None else f" of the split {quote(split)}"
        detail = (
            f"it is in {held:,} of {plural(count, 'record')}{where}, "
            f"and must be in {rule.min_presence * 100:g}%"
        )
        tally.add_in(split, "low-presence", rule.name, Sample(detail=detail))


def find_misnamed(tally: Tally, contract: Contract) -> None:
    """An optional or unexpected feature with a slip in its name has no finding to give it away."""
    unlisted = dict(sorted(tally[_Census].unlisted.items())[:_MOST_UNLISTED])
    held = {name for name, _, _ in tally[_Census].held}
    missing = set(tally.features("missing-feature"))
    never_held = {rule.name for rule in contract.rules if rule.optional} - held
    slips = {name: (cause, hint) for name, cause, hint in _slips(contract, never_held, unlisted)}
    for name, match in match_names(sorted(missing | never_held), list(unlisted)):
        if name not in missing:
            is_silent = matches_any(name, contract.silent_if_unused)
            if not is_silent or bare_name(name) == bare_name(match):
                slips[name] = f"some hold {quote(match)}", rename_hint(name, match)
        # A name in more records than lack this one stands beside it, and not in its place.
        elif name in never_held or unlisted[match] <= tally.count("missing-feature", name):
            tally.set_hint("missing-feature", name, rename_hint(name, match))
    for name, (cause, hint) in slips.items():
        detail = f"no record holds it, so its rules did not apply; {cause}"
        tally.add("not-checked", name, Sample(detail=detail), hint=hint)
    known = [*sorted(contract.keys), *unlisted]
    for name in sorted(_counted_names(contract).difference(known))[:_MOST_COUNTED]:
        for match in get_close_matches(name, known, 1, 0.9):
            detail = f"no record holds it, so its `len` is always 0; there is {quote(match)}"
            tally.add("not-checked", name, Sample(detail=detail), hint=rename_hint(name, match))


def _counted_names(contract: Contract) -> set[str]:
    """Those that a check takes the `len` of. They need not be listed, so a slip goes unseen."""
    nodes = (node for check in contract.checks for tree in trees(check) for node in tree.walk())
    counted = (node.operands[0] for node in nodes if node.op == "len")
    return {node.value for node in counted if node.op == "feature" and node.value is not None}


def _slips(
    contract: Contract, never_held: set[str], unlisted: Container[str]
) -> Iterator[tuple[str, str, str]]:
    """Each name that looks like a slip, with why and a hint."""
    if contract.layers:  # An upper layer that misspells a feature does not add to its rules.
        *lower, top = contract.layers
        below = {name for layer in lower for rules in layer.rules.values() for name in rules}
        above = {name for rules in top.rules.values() for name in rules}
        for name, match in match_names(sorted(never_held - below), sorted(below - above)):
            yield name, f"a lower layer has {quote(match)}", rename_hint(name, match)
    for name in never_held:
        if name in unlisted:
            cause = "the data has a feature list where the contract has a feature, or the reverse"
            yield name, cause, "Swap `feature` and `feature_list` in the contract."
        elif re.search(r"\*|\{\w+\}", name):
            yield name, "a feature's name is not a glob", "Use a `block` with `for_each`."
