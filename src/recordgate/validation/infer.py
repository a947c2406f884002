"""Infers a contract from the data: its structure, but no ranges or vocabularies to overfit."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from recordgate.contract.model import Contract, Rule
from recordgate.report.model import Report
from recordgate.report.words import listing, plural, printable
from recordgate.validation.profile import FeatureProfile, Profile

_RARE = 0.02  # A smaller share of exceptions looks more like faults than like the design.


@dataclass
class Inference:
    contract: Contract
    remarks: list[str]  # What the contract tolerates, but a person should look at.
    report: Report  # Of the data against the contract. It fails only if the data is damaged.


def infer(profile: Profile, validate: Callable[[Contract], Report]) -> Inference:
    """`validate` checks the same data against a contract."""
    totals = profile.records
    rules: dict[bool, dict[str, Rule]] = {False: {}, True: {}}
    remarks: list[str] = []
    for (is_list, name), seen in sorted(profile.features.items()):
        rules[is_list][name] = _rule(name, is_list, seen, totals)
        remarks += _remarks(rules[is_list][name], seen, totals.total())
    for split in sorted(filter(None, totals)):
        every = (*rules[False].values(), *rules[True].values())
        if lacking := [rule.name for rule in every if split in rule.not_in_split]:
            remarks.append(f"No record of the split {split} has {listing(lacking)}.")
    contract = Contract("inferred", rules[False], rules[True])
    report = validate(contract)
    for finding in report.findings:
        if finding.code == "undecodable":
            name = finding.feature or ""
            bad = plural(finding.count, "record")
            remarks.append(f"{name} is not `encoding: IMAGE`: it does not decode in {bad}.")
            for found in rules.values():
                if name in found:
                    found[name] = replace(found[name], encoding=None)
    remaining = [finding for finding in report.findings if finding.code != "undecodable"]
    return Inference(contract, list(map(printable, remarks)), replace(report, findings=remaining))


def _rule(name: str, is_list: bool, seen: FeatureProfile, totals: Counter[str | None]) -> Rule:
    lacking = {split for split in totals if split is not None and not seen.records[split]}
    always = all(seen.records[split] == n for split, n in totals.items() if split not in lacking)
    kinds = seen.kinds.keys() - {None}
    kind = next(iter(kinds)) if len(kinds) == 1 else None
    fixed, least = len(seen.lengths) == 1, min(seen.lengths, default=0)
    return Rule(
        name,
        kind,
        optional=not always or (None in seen.kinds and not is_list),
        not_in_split=frozenset(lacking if always else ()),
        min_length=least if fixed else int(least > 0),
        max_length=least if fixed else None,
        finite=kind == "FLOAT" and not seen.non_finite,
        encoding="IMAGE" if kind == "BYTES" and seen.images > seen.other_strings else None,
    )


def _remarks(rule: Rule, seen: FeatureProfile, records: int) -> Iterator[str]:
    name, absent = rule.name, records - seen.records.total()
    if seen.non_finite:
        yield f"{name} is not `finite`: it holds {seen.non_finite:,} NaN or infinite."
    if len(kinds := sorted(filter(None, seen.kinds))) > 1:
        yield f"{name} has no `kind`: it holds {' and '.join(kinds)}."
    if rule.optional and 0 < absent <= _RARE * records:
        yield f"{name} is `optional`: it is absent from {absent:,} of {records:,} records."
    if len(seen.lengths) > 1:
        [(usual, count)] = seen.lengths.most_common(1)
        if count >= (1 - _RARE) * (seen.kinds.total() - seen.kinds[None]):
            span = f"{min(seen.lengths):,} to {max(seen.lengths):,}"
            yield f"{name} has no `length`: it is nearly always {usual:,}, but ranges from {span}."
