"""Compares the statistics of a dataset with those of its baselines, and writes the report."""

import glob
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from recordgate.contract.budgets import apply_budgets
from recordgate.contract.model import Contract, matches_any
from recordgate.contract.text import to_text
from recordgate.drifting.judging import Judging, Place, called
from recordgate.drifting.limits import Move
from recordgate.drifting.samples import repeated
from recordgate.drifting.showing import comparison_of
from recordgate.protos import contract_pb2 as pb
from recordgate.report.codes import CODES, WARNING
from recordgate.report.model import Report
from recordgate.report.renames import suggest_renames
from recordgate.report.slices import with_slices
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing
from recordgate.stats.phrases import percent
from recordgate.stats.rare import concealed
from recordgate.stats.rules import stored_contract
from recordgate.stats.values import StatisticsValues

_FEW_RECORDS = 100
_NO_FINGERPRINTS = "Statistics of format 1 do not tell. Compute them again, if the data is at hand."


def compare(
    baselines: Sequence[StatisticsValues],
    current: StatisticsValues,
    contract: Contract | None,
    *,
    names: Sequence[str] = (),
    are_spans: bool = False,
    oldest: StatisticsValues | None = None,
    slices: Sequence[str] = (),
    is_own_baseline: bool = False,
) -> Report:
    """The baselines are merged, and `names` says what to call each.

    With no `contract`, the statistics' own rules apply. `slices` add to the contract's.
    `are_spans` if each baseline is surely another span, so that a repeat is an error.
    A feature that passes, and has drifted from `oldest`, has crept.
    """
    found = contract or stored_contract([*baselines[::-1], current])
    rules = found or Contract("")
    rules = replace(rules, slices=(*rules.slices, *slices))
    names = names or [f"baseline {number + 1}" for number in range(len(baselines))]
    current, *others = concealed(current, *baselines, *([] if oldest is None else [oldest]))
    writing = _Writing(Judging(others[: len(baselines)], current, rules))
    if oldest is not None:
        writing.add_crept(Judging(others[-1:], current, rules))
    if is_own_baseline:
        detail = "the current dataset is also a baseline, which hides how far it moved"
        writing.tally.add("not-checked", None, Sample(detail=detail), hint="Check the paths.")
    else:
        writing.add_repeats(dict(zip(names, others, strict=False)), are_spans)
    return replace(writing.report(names), contract=(found.name or None) if found else None)


class _Writing:
    def __init__(self, judged: Judging) -> None:
        self.judged, self.current, self.contract = judged, judged.current, judged.contract
        self.tallies: dict[str | None, Tally] = defaultdict(Tally)  # By slice.
        self.tally = self.tallies[None]
        self.crept: set[Place] = set()

    def report(self, names: Sequence[str]) -> Report:
        self.add_damage()
        for place, verdict in self.judged.verdicts.items():
            for code, move in verdict.found.items():
                self.add(code, place, _detail(place, move), _hint(code, place, move))
        for feature, detail, hint, slice in self.judged.unchecked:
            self.tallies[slice].add("not-checked", feature, Sample(detail=detail), hint=hint)
        self.add_idle_rules()
        self.add_notes()
        # These findings count splits, so a share of records means nothing to them.
        budgets = [budget for budget in self.contract.budgets if budget.max_fraction is None]
        reports = {}
        for slice in dict.fromkeys([*self.tallies, *(p.slice for p in self.judged.verdicts)]):
            tally = self.tallies[slice]
            suggest_renames(tally, "feature-removed", "feature-added")
            reports[slice] = apply_budgets(tally.report(), budgets, tally, {})
        whole = reports.pop(None)
        report = with_slices(whole, {slice or "": own.findings for slice, own in reports.items()})
        at_fault = {(finding.slice, finding.feature) for finding in report.findings}
        comparisons = [
            replace(own, codes=(*own.codes, "crept")) if place in self.crept else own
            for place, verdict in self.judged.verdicts.items()
            if place.feature is not None and (place.slice is None or place[1:] in at_fault)
            if place.slice is None or verdict.found
            for own in [comparison_of(place, verdict, names)]
        ]
        return replace(
            report,
            records=self.current.records,
            splits={name: split.records for name, split in self.current.splits.items() if name},
            baseline_records=sum(baseline.records for baseline in self.judged.baselines),
            comparisons=tuple(sorted(comparisons, key=lambda c: c.order)),
        )

    def add(self, code: str, place: Place, detail: str, hint: str | None = None) -> None:
        sample = Sample(detail=detail)
        self.tallies[place.slice].add_in(
            place.split or None, code, place.feature, sample, hint=hint
        )

    def add_crept(self, from_oldest: Judging) -> None:
        for place, verdict in from_oldest.verdicts.items():
            move = verdict.found.get("drifted") or verdict.found.get("presence-changed")
            own = self.judged.verdicts.get(place)
            if move and own and not own.found:
                self.crept.add(place)
                self.add("crept", place, f"since the oldest baseline: {_detail(place, move)}")

    def add_repeats(self, others: Mapping[str, StatisticsValues], are_spans: bool) -> None:
        if not self.current.records:
            return
        alone = [repeated({name: other}, self.current) for name, other in others.items()]
        for share, names in filter(None, alone if any(alone) else [repeated(others, self.current)]):
            about = "about " * (share < 1)
            sample = Sample(
                detail=f"{about}{percent(share)} of the records are in {listing(names)}"
            )
            self.tally.add("repeated-span", None, sample, severity=None if are_spans else WARNING)
        unknown = [n for n, other in others.items() if 1 in (other.version, self.current.version)]
        if unknown:
            detail = f"whether the records are those of {listing(unknown)}"
            sample = Sample(detail=detail)
            self.tally.add("not-checked", "repeated-span", sample, hint=_NO_FINGERPRINTS)

    def add_damage(self) -> None:
        for side, statistics in (
            *(("baseline", b) for b in self.judged.baselines),
            ("current", self.current),
        ):
            for damage in statistics.damage:
                code = damage.code if damage.code in CODES else "corrupt-data"
                self.tally.add(
                    code, None, Sample(detail=damage.first, side=side), count=damage.count
                )
            if not statistics.records and not statistics.damage:
                self.tally.add("empty-dataset", None, Sample(detail="no records", side=side))

    def add_idle_rules(self) -> None:
        names, splits = self.judged.names, {*self.judged.earlier, *self.current.splits}
        known, silent = names | self.contract.keys, self.contract.silent_if_unused
        for pattern in dict.fromkeys(p for rule in self.contract.drifts for p in rule.features):
            is_used = any(matches_any(name, [pattern]) for name in known)
            if names and not is_used and not matches_any(pattern, silent):
                detail = "this glob of a drift rule matches no feature"
                self.tally.add("not-checked", pattern, Sample(detail=detail))
        for size in self.contract.sizes:
            has_ratio = size.min_ratio is not None or size.max_ratio is not None
            is_known = size.split in (None, *splits, *self.contract.optional_splits)
            if has_ratio and not is_known:
                detail = f"`size` names {called(str(size.split))}, which is not here"
                self.tally.add("not-checked", None, Sample(detail=detail))

    def add_notes(self) -> None:
        notes, judged = self.tally.notes, self.judged
        if left_alone := {place.feature or "" for place, v in judged.verdicts.items() if v.role}:
            names = listing(sorted(left_alone), most=20)
            notes.add(
                f"Ids, groups and times move every day, so their values were not compared: {names}."
            )
        if judged.only_sized:
            names = listing(sorted(judged.only_sized), most=20)
            notes.add(
                f"These have few frequent values, so mainly their sizes were compared: {names}."
            )
        if judged.ignored:
            notes.add(f"These were left out of the comparison: {listing(sorted(judged.ignored))}.")
        sides = (*judged.earlier.values(), *([split] for split in self.current.splits.values()))
        if any(0 < sum(split.records for split in side) < _FEW_RECORDS for side in sides):
            notes.add(
                f"A split has under {_FEW_RECORDS} records, so only a very large move can show."
            )


def _detail(place: Place, move: Move) -> str:
    text = f"in {place.split}, {move.text}" if place.split and place.feature else move.text
    if move.states_limit:
        text += f" (distance {move.distance:.2f}, limit {move.limit:.2f})"
    return text


def _hint(code: str, place: Place, move: Move) -> str | None:
    if place.feature is None:
        return None
    rule = pb.Drift(features=[glob.escape(place.feature)], ignore=True)
    line = to_text(pb.Contract(drift=[rule])).strip()
    if code != "drifted":
        return f"Find out what changed upstream. If it may come and go, add `{line}`."
    hint = f"Find out what changed upstream. For a counter or a calendar feature, add `{line}`"
    group = to_text(pb.Contract(group=[place.feature])).strip()
    return (
        f"{hint}; for an id such as a session's, `{group}`." if move.may_be_a_group else f"{hint}."
    )
