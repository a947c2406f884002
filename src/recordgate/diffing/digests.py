"""A budget's digest, which holds it to the one change that it was written for.

Each finding adds up a mark for each of its records: a hash of the record's id and of its new
values. So a digest does not depend on the shards, on their order or on the runner.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

from recordgate.contract.budgets import budget_for
from recordgate.contract.model import Budget
from recordgate.report.codes import ERROR
from recordgate.report.parts import Part
from recordgate.report.values import Fault, Finding, Sample
from recordgate.report.words import plural

_MODULUS = 1 << 64
_ADVICE = (
    "If this change is meant, write the file again with --write-expect. If the new values vary "
    "from run to run, delete the budget's `digest`."
)


@dataclass
class Marks(Part):
    sums: Counter[tuple[Fault, str | None]] = field(default_factory=Counter)  # With the split.

    def digest(self, findings: Collection[Finding]) -> str:
        """Of the records and their new values; and after a dash, of their splits, if any."""
        whole = Counter({(finding.code, finding.feature): 0 for finding in findings})
        splits = []
        for (fault, split), marks in self.sums.items():
            if fault in whole:
                whole[fault] += marks
                splits += [(*fault, split, marks % _MODULUS)] * (split is not None)
        counted = (
            (f.code, f.feature, f.count, whole[f.code, f.feature] % _MODULUS) for f in findings
        )
        return _hash(counted, 16) + (f"-{_hash(splits, 8)}" if splits else "")


def _hash(rows: Iterable[tuple[object, ...]], digits: int) -> str:
    return sha256("".join(sorted(map(json.dumps, rows))).encode()).hexdigest()[:digits]


def hold_to_digests(
    findings: Sequence[Finding], budgets: Sequence[Budget], marks: Marks
) -> Iterator[Finding]:
    """Makes errors again of the findings under a budget that was written for another change.

    `findings` have had the budgets' limits applied.
    """
    under: dict[Budget | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        budget = budget_for(budgets, finding.code, finding.feature) if finding.budget else None
        under[budget].append(finding)
    for budget in dict.fromkeys(budgets):
        if budget.digest is None:
            continue
        own = under.pop(budget, [])
        if not own:
            yield _not_made(budget)
        elif cause := _mismatch(budget, own, marks.digest(own)):
            yield from (_unexcused(finding, cause) for finding in own)
        else:
            yield from own
    for rest in under.values():
        yield from rest


def _mismatch(budget: Budget, own: Sequence[Finding], found: str) -> str | None:
    """Splits are compared only if both have them, since to split or join a dataset is no change."""
    assert budget.digest is not None and own[0].budget
    records, _, splits = found.partition("-")
    meant_records, _, meant_splits = budget.digest.partition("-")
    count, digests = own[0].budget.count or own[0].count, f"(digest {found}, not {budget.digest})"
    if records == meant_records:
        if splits and meant_splits and splits != meant_splits:
            return f"Its budget was written for these records in other splits {digests}."
        return None
    if budget.max_count not in (None, count):
        meant = plural(budget.max_count or 0, "record")
        return f"Its budget excuses one exact change, to {meant}, and this one is to {count:,}."
    return f"Its budget was written for other records, or for other new values {digests}."


def _unexcused(finding: Finding, cause: str) -> Finding:
    spending = finding.budget if finding.severity == ERROR else None  # Shown if it is overspent.
    return replace(finding, severity=ERROR, budget=spending, hint=f"{cause} {_ADVICE}")


def _not_made(budget: Budget) -> Finding:
    meant = "a change" if budget.max_count is None else plural(budget.max_count, "record")
    detail = f"a budget was written for {meant} with {', '.join(budget.codes)}, and there is none"
    hint = (
        "The change that the budget's `digest` stands for did not happen. If the control has it "
        "already, delete the expect file."
    )
    feature = ",".join(budget.features) or None
    return Finding("not-checked", ERROR, feature, 1, (Sample(detail=detail),), hint)
