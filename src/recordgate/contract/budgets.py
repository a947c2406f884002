"""Budgets: how much of an error is only a warning."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from recordgate.contract.model import Budget
from recordgate.contract.rules import require
from recordgate.protos import contract_pb2 as pb
from recordgate.report.codes import CODES, DAMAGE, ERROR, WARNING
from recordgate.report.model import Report
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Fault, Finding, Spending, finding_order
from recordgate.report.words import quote


def to_budget(message: pb.Budget) -> Budget:
    require(message.codes, "a budget needs codes")
    for code in message.codes:
        require(code in CODES, f"{quote(code)} is not a finding code")
        require(code not in DAMAGE, f"{code} takes no budget: a trainer cannot read past it")
        require(CODES[code].severity == ERROR, f"{code} is only a warning, and takes no budget")
        require(
            CODES[code].unit in ("record", "pair") or not message.HasField("max_fraction"),
            f"{code} is not counted in records, so its budget takes only max_count",
        )
    require(0 <= message.max_fraction <= 1, "max_fraction is from 0 to 1")
    require(message.max_count >= 0, "max_count cannot be negative")
    return Budget(
        tuple(message.codes),
        tuple(message.features),
        message.max_fraction if message.HasField("max_fraction") else None,
        message.max_count if message.HasField("max_count") else None,
        message.digest if message.HasField("digest") else None,
    )


def budget_for(budgets: Sequence[Budget], code: str, feature: str | None) -> Budget | None:
    return next((budget for budget in budgets if budget.matches(code, feature)), None)


def is_always_warning(budgets: Sequence[Budget], code: str, feature: str | None) -> bool:
    budget = budget_for(budgets, code, feature)
    return budget is not None and not budget.has_limit


@dataclass
class Overlaps(Part):
    """A budget counts a record once, however many of its findings the budget matches.

    This counts the findings beyond each record's first, by budget and split.
    """

    extra: Counter[tuple[Budget, str | None]] = field(default_factory=Counter)

    def add(
        self, budgets: Sequence[Budget], split: str | None, faults: Iterable[Fault], records: int
    ) -> None:
        """Notes that so many records or pairs each have all of these errors, and no others."""
        matched = Counter(budget_for(budgets, *fault) for fault in set(faults))
        for budget, count in matched.items():
            if budget and count > 1:
                self.extra[budget, split] += (count - 1) * records


def apply_budgets(
    report: Report, budgets: Sequence[Budget], tally: Tally, records: Mapping[str | None, int]
) -> Report:
    """Turns the errors within a budget into warnings.

    `report` was made of `tally`, and `records` has the size of each split.
    """
    findings, under = [], defaultdict(list)
    for finding in report.findings:
        budget = budget_for(budgets, finding.code, finding.feature)
        if budget and finding.severity == ERROR:
            under[budget].append(finding)
        else:
            findings.append(finding)
    for budget, own in under.items():
        counts: Counter[str | None] = Counter()
        for finding in own:
            counts.update(tally.by_split(finding.code, finding.feature, ERROR))
        for split in counts:
            counts[split] -= tally[Overlaps].extra[budget, split]
        shared = counts.total() if own[1:] else None
        spending = Spending(budget.max_count, budget.max_fraction, count=shared)
        if budget.max_fraction is not None:
            split, fraction = _worst_split(counts, records)
            spending = replace(spending, split=split, fraction=fraction)
        severity = WARNING if spending.covers(counts.total()) else ERROR
        findings += (replace(finding, severity=severity, budget=spending) for finding in own)
    return replace(report, findings=sorted(findings, key=finding_order))


def unneeded_budgets(
    budgets: Sequence[Budget], findings: Sequence[Finding]
) -> Iterator[tuple[str, str | None]]:
    """Each code and glob of these budgets that no error falls under."""
    errors = [
        (finding.code, finding.feature, budget_for(budgets, finding.code, finding.feature))
        for finding in findings
        if finding.severity == ERROR
    ]
    for budget in budgets:
        own = [(code, feature) for code, feature, found in errors if found is budget]
        for code in budget.codes:
            if code not in dict(own):
                yield code, ",".join(budget.features) or None
        for glob in budget.features if own else ():
            if not any(replace(budget, features=(glob,)).matches(*error) for error in own):
                yield ",".join(budget.codes), glob


def _worst_split(
    counts: Mapping[str | None, int], records: Mapping[str | None, int]
) -> tuple[str | None, float]:
    if set(records) == {None}:  # A diff's control may be one file, and its candidate have splits.
        counts = {None: sum(counts.values())}
    fractions = {s: n / records[s] if records.get(s) else math.inf for s, n in counts.items()}
    worst = min(fractions, key=lambda split: (-fractions[split], split or ""))
    return worst, fractions[worst]
