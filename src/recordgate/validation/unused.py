"""Warns of the rules that never applied to the data, as `not-checked`."""

from collections.abc import Collection, Iterable, Iterator

from recordgate.contract.model import Contract, matches_any
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing, quote
from recordgate.validation.contract_checks import Reached

_Unused = Iterator[tuple[str | None, str]]  # A feature, and why.


def add_not_checked(
    tally: Tally,
    contract: Contract,
    python_checks: Collection[str],
    filled: set[str | None],
    *,
    is_one_split: bool,
) -> None:
    """`filled` has the splits that hold records."""
    unused = list(contract.not_checked)
    if len(filled) == 1:
        unused += [(name, "`group` needs two splits or more") for name in contract.group]
        if contract.disjoint_splits:
            unused.append(("disjoint_splits", "it needs two splits or more"))
    if filled:
        unused += _unreached(tally, contract, python_checks)
    unused += _idle_budgets(contract, python_checks)
    unused = [item for item in unused if not matches_any(item[0] or "", contract.silent_if_unused)]
    if filled == {None}:
        unused += [
            (rule.name, "`not_in_split` needs splits, so the feature was required everywhere")
            for rule in contract.rules
            if rule.not_in_split
        ]
    elif filled:
        unused += _unknown_splits(tally, contract, sorted(filter(None, filled)), is_one_split)
    for feature, rule in unused:
        tally.add("not-checked", feature, Sample(detail=rule))


def _unreached(tally: Tally, contract: Contract, python_checks: Iterable[str]) -> _Unused:
    for check in contract.checks:
        if check.name not in tally[Reached].checks:
            causes = [
                *(["`each` matches no feature"] if check.each else []),
                *(["`where` never holds"] if check.where else []),
                "a feature that it reads is always absent or faulty",
            ]
            yield check.name, f"no record reached the check: {', or '.join(causes)}"
    for name in python_checks:
        if name not in tally[Reached].checks:
            yield name, "no record reached the check: each has another finding"


def _idle_budgets(contract: Contract, python_checks: Collection[str]) -> _Unused:
    """A misspelled one may be meant to tighten another, which then applies in its place."""
    names = {*python_checks, *(check.name for check in contract.checks)}
    names |= {name.partition("(")[0] for name in names}
    globs = (g for b in contract.budgets if b.codes == ("check-failed",) for g in b.features)
    for glob in dict.fromkeys(globs):
        start = glob.partition("(")[0]
        # With a wildcard first, it may be about the features of a check with `each`.
        if not glob.startswith("*") and not any(matches_any(n, [glob, start]) for n in names):
            yield glob, "this glob of a budget matches no check"


def _unknown_splits(
    tally: Tally, contract: Contract, here: list[str], is_one_split: bool
) -> _Unused:
    """Each `not_in_split` that names no split here. One that is known to be away is a note."""
    away = set()
    for rule in contract.rules:
        met = {split.lower() for split in rule.not_in_split.intersection(here)}
        for split in sorted(name for name in rule.not_in_split if name.lower() not in met):
            is_away = split in contract.optional_splits or (is_one_split and len(here) == 1)
            if is_away and split.lower() not in map(str.lower, here):
                away.add(split)
            else:
                named = f"`not_in_split` names {quote(split)}"
                yield rule.name, f"{named}, and the splits are {listing(here)}"
    if away:
        tally.notes.add(f"`not_in_split` names splits that are not here: {listing(sorted(away))}.")
