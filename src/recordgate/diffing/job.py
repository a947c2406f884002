"""What the ways of pairing have in common: the plan, and the end of the report."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from glob import escape

from recordgate import storage
from recordgate.contract.budgets import apply_budgets, budget_for, unneeded_budgets
from recordgate.contract.load import with_expect
from recordgate.contract.model import Budget, Contract
from recordgate.datasets.concluding import conclude_reading
from recordgate.datasets.discovery import Dataset, Listing
from recordgate.datasets.listing import tally_listing
from recordgate.diffing.digests import Marks, hold_to_digests
from recordgate.diffing.ledger import Accounts, Ledger
from recordgate.diffing.tolerances import Needed, Tolerances
from recordgate.diffing.unlike import read_alike
from recordgate.formats.framed import TFRECORD
from recordgate.formats.reader import RecordCounts
from recordgate.formats.shard import Numbered
from recordgate.jobs import Output
from recordgate.jobs.cases import Topic
from recordgate.jobs.failures import IN_TWO_SPLITS, REPEAT, ListingJob
from recordgate.jobs.planning import SplitNames, split_name_of, to_numbered
from recordgate.limits import MAX_PIXELS
from recordgate.progress import Progress
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.parts import Part
from recordgate.report.renames import suggest_renames
from recordgate.report.tally import Tally
from recordgate.report.values import Finding, Sample, finding_order
from recordgate.report.words import listing, quote

SIDES = ("control", "candidate")
_IDLE = "Correct the glob, or remove it. Globs match whole names, and the first that matches wins."
_NEEDS_ID = (
    "A diff needs its id and group features. Check --id, or leave it out. If one was renamed, say "
    "so with `renamed_from` in a tolerance of the contract."
)
_UNNEEDED = "Remove the rule, or find out why the change that it expects did not happen."
# The first line of the expect files of release 0.2, whose budgets count each finding by itself.
_COUNTS_APART = (
    "# What a change is meant to do to the data. Check it with `recordgate diff --expect`."
)
_FLOATS_ONLY = (
    "--atol and --rtol apply to floats, and not to decoded pixels or other integers. For those, "
    'give the contract a tolerance, such as `tolerance { features: "image" atol: 2 }`.'
)


@dataclass
class Pairs(Part):
    by_split: Counter[int] = field(default_factory=Counter)  # The candidate's split, by number.


def _are_one(control: Listing, candidate: Listing) -> bool:
    """Whether both sides read the same files in the same way."""
    before, after = (
        sorted((file.version, storage.resolved(file.path)) for file in side.files)
        for side in (control, candidate)
    )
    return (
        control.dataset.reading == candidate.dataset.reading
        and len(before) == len(after) > 0
        and all(storage.same_file(a, b) for (_, a), (_, b) in zip(before, after, strict=True))
    )


@dataclass(frozen=True, kw_only=True)
class Diff(ListingJob):
    datasets: tuple[Dataset, Dataset] | None  # None if the records are in memory.
    contract: Contract | None
    pair: str
    id: tuple[str, ...]  # As the candidate names it.
    tolerances: Tolerances
    max_pixels: int = MAX_PIXELS
    takes_clues: bool = False
    counts_apart: bool = False  # Whether the expect file's limits are for each finding by itself.

    @property
    def takes_digests(self) -> bool:
        budgets = self.tolerances.contract.budgets
        return self.takes_clues or any(budget.digest is not None for budget in budgets)

    def new_ledger(self) -> Ledger:
        budgets = self.tolerances.contract.budgets
        return Ledger(budgets, self.id, self.group, takes_marks=self.takes_digests)

    @property
    def group(self) -> list[str]:
        return [self.tolerances.renames.get(name, name) for name in self.tolerances.contract.group]

    def expecting(self, path: str, text: str) -> "Diff":
        """This diff under the expect file with this text."""
        contract = with_expect(self.contract, path, text)
        tolerances = replace(self.tolerances, contract=contract)
        id = tuple(tolerances.renames.get(name, name) for name in self.id_of("control"))
        apart = _COUNTS_APART in text
        return replace(self, contract=contract, tolerances=tolerances, id=id, counts_apart=apart)

    def id_of(self, side: str | None) -> tuple[str, ...]:
        return tuple(map(self.tolerances.old_name, self.id)) if side == "control" else self.id

    def topic_of(self, what: int, about: int) -> Topic:
        """`about` is the side."""
        if what == REPEAT:
            return Topic("duplicate-id", ",".join(self.id), SIDES[about])
        return Topic("split-changed" if what == IN_TWO_SPLITS else f"only-in-{SIDES[about]}")

    def plan(self) -> Iterator[Output]:
        if self.datasets is None:
            return
        listings = [dataset.discover() for dataset in self.datasets]
        yield from self.open_list()
        if _are_one(*listings):
            tally = Tally()
            detail = "the control and the candidate are the same files, so nothing could differ"
            hint = "Check both paths, and that the candidate did not overwrite the control."
            tally.add("not-checked", None, Sample(detail=detail), hint=hint)
            yield tally
        shards = []
        for side, dataset, found, other in zip(
            SIDES, self.datasets, listings, listings[::-1], strict=True
        ):
            yield tally_listing(found, side)
            yield Progress(expected=sum(file.size for file in found.files))
            shards += to_numbered(
                dataset, found, side=side, others=[other], range_bytes=self.range_bytes
            )
        sides = [[s.shard for s in shards if s.shard.side == side] for side in SIDES]
        alike = dict(zip(SIDES, read_alike(listings, sides), strict=True))
        shards = [s._replace(shard=s.shard.read_with(**alike[s.shard.side or ""])) for s in shards]
        for numbered in self.arrange(shards, listings):
            yield split_name_of(numbered)
            yield from self.send(numbered)

    def arrange(self, shards: list[Numbered], listings: list[Listing]) -> list[Numbered]:
        """Tells each shard what it needs to know of the other side."""
        if any(len({file.split is None for file in found.files}) > 1 for found in listings):
            # Records may move to and from split 0, so "no split" gets a number beside real splits.
            number = max(s.split_number for s in shards) + 1
            whole = {side for side, found in zip(SIDES, listings, strict=True) if found.single}
            shards = [
                s if s.split_number or s.shard.side in whole else s._replace(split_number=number)
                for s in shards
            ]
        if all(s.shard.container.parser == TFRECORD.parser for s in shards):
            return shards
        return [s._replace(shard=s.shard.read_with(logical=True)) for s in shards]

    def conclude(self, tally: Tally) -> Report:
        for position, side in enumerate(SIDES):
            asked = self.datasets[position].splits if self.datasets else ()
            conclude_reading(tally, side, [split for split, _ in asked])
        for feature in tally.features("missing-feature"):
            if feature in (*self.id, *self.group):
                hint = _NEEDS_ID
                tally.set_hint("missing-feature", feature, hint)
        suggest_renames(tally, "feature-removed", "feature-added")
        for old, new in self.tolerances.renames.items():
            hint = f"A tolerance expects the control's {quote(old)} to be {quote(new)} now."
            tally.set_hint("feature-removed", new, hint)
            tally.set_hint("feature-added", old, hint)
        for feature in tally.features("values-differ"):
            if (rule := self.tolerances.of(feature)).rescales:
                line = f"* {1 if rule.scale is None else rule.scale:g} + {rule.offset or 0:g}"
                hint = f"A tolerance expects each value to become the control's {line}."
                tally.set_hint("values-differ", feature, hint)
        for glob, cause in self.tolerances.idle(tally):
            tally.add("not-checked", glob, Sample(detail=cause), hint=_IDLE)
        self._account_for_expect(tally)
        if (self.tolerances.atol or self.tolerances.rtol) and tally.features("values-differ"):
            tally.notes.add(_FLOATS_ONLY)
        if ignored := self.tolerances.ignore:
            tally.notes.add(f"These were left out of the comparison: {listing(ignored)}.")
        names, pairs = tally[SplitNames].by_number, tally[Pairs].by_split
        report = tally.report(
            contract=self.contract and self.contract.name,
            pair=self.pair,
            records=pairs.total(),
            splits=dict(sorted((name, n) for k, n in pairs.items() if (name := names[k]))),
            control_records=tally[RecordCounts].total("control"),
            candidate_records=tally[RecordCounts].total("candidate"),
        )
        budgets = self.tolerances.contract.budgets
        tally[Accounts].settle(tally, budgets, names)
        budgets = (*self._budgets_apart(report.findings), *budgets)
        report = apply_budgets(report, budgets, tally, tally[RecordCounts].of_splits("control"))
        findings = hold_to_digests(report.findings, budgets, tally[Marks])
        return replace(report, findings=sorted(map(self._hinted, findings), key=finding_order))

    def _budgets_apart(self, findings: list[Finding]) -> Iterator[Budget]:
        """With `counts_apart`, a copy of the expect file's budget for each finding under it."""
        expected = self.tolerances.contract.expected
        if not expected or not self.counts_apart:
            return
        for finding in findings:
            budget = budget_for(expected.budgets, finding.code, finding.feature)
            if budget and budget.digest is None:
                names = () if finding.feature is None else (escape(finding.feature),)
                yield replace(budget, codes=(finding.code,), features=names)

    def _hinted(self, finding: Finding) -> Finding:
        """What an expect file accepts needs no advice."""
        expected = self.tolerances.contract.expected
        if not expected or not finding.budget or finding.severity == ERROR:
            return finding
        is_expected = budget_for(expected.budgets, finding.code, finding.feature)
        return replace(finding, hint="") if is_expected else finding

    def _account_for_expect(self, tally: Tally) -> None:
        expected = self.tolerances.contract.expected
        if expected is None:
            return
        name, changed = os.path.basename(expected.path), sorted(tally[Needed].features)
        if changed:
            tally.notes.add(f"Tolerances of {name} applied to {listing(changed, most=20)}.")
        if not tally[Pairs].by_split:
            detail = "no records pair, so no values were compared"
            tally.add("not-checked", None, Sample(detail=detail), hint="Check the id.")
        tally[Needed].features.update(tally.features("values-differ"))  # Those rules took effect.
        globs = self.tolerances.unneeded(tally, by_content=self.pair == "content")
        unneeded: list[tuple[str | None, str]] = [(glob, "tolerance") for glob in globs]
        counting = [b for b in expected.budgets if b.digest is None]  # With one, it is an error.
        findings = [
            finding
            for finding in tally.findings()
            if budget_for(expected.budgets, finding.code, finding.feature) in counting
        ]
        for code, glob in unneeded_budgets(counting, findings):
            unneeded.append((glob, f"budget for {code}"))
        for glob, rule in unneeded:
            detail = f"nothing needed this {rule} of {name}"
            tally.add("not-checked", glob, Sample(detail=detail), hint=_UNNEEDED)
