"""Compares the statistics of a dataset with those of its baselines, and writes the report."""

import glob
from collections.abc import Iterator, Sequence
from dataclasses import replace

from recordgate.contract.budgets import apply_budgets
from recordgate.contract.model import Contract, Drift, Size, matches_any
from recordgate.contract.text import to_text
from recordgate.drifting.moves import (
    Move,
    are_mostly_rare,
    is_beyond_chance,
    moves,
    share_move,
    time_unit,
)
from recordgate.protos import contract_pb2 as pb
from recordgate.report.codes import CODES
from recordgate.report.model import Report
from recordgate.report.renames import suggest_renames
from recordgate.report.tally import Tally
from recordgate.report.values import Comparison, Sample
from recordgate.report.words import listing, plural, quote
from recordgate.stats.charts import chart_of
from recordgate.stats.phrases import figure, percent
from recordgate.stats.pooling import Pooled
from recordgate.stats.rare import concealed
from recordgate.stats.values import SplitStatistics, StatisticsValues

_DEFAULT = Drift(("*",))
_MAX_DISTANCE = 0.1
_MIN_RATIO = 0.5
_FEW_RECORDS = 100
_NAMING = "Splits are compared by name. If its folders are no splits, give --split 'all=*'."


def compare(
    baselines: Sequence[StatisticsValues],
    current: StatisticsValues,
    contract: Contract | None,
    *,
    names: Sequence[str] = (),
    are_spans: bool = False,
    before_acceptance: Sequence[StatisticsValues] = (),
    oldest: StatisticsValues | None = None,
    is_own_baseline: bool = False,
) -> Report:
    *baselines, current = concealed(*baselines, current)
    comparing = _Comparing(baselines, current, contract or Contract(""))
    if is_own_baseline:
        detail = "the current dataset is also a baseline, which hides how far it moved"
        comparing.tally.add("not-checked", None, Sample(detail=detail), hint="Check the paths.")
    return replace(comparing.run(), contract=contract.name if contract else None)


class _Comparing:
    def __init__(
        self, baselines: Sequence[StatisticsValues], current: StatisticsValues, contract: Contract
    ) -> None:
        self.baselines, self.current, self.contract = baselines, current, contract
        self.tally = Tally()
        self.comparisons: list[Comparison] = []
        self.left_alone: set[str] = set()  # Ids, groups and times.
        self.only_sized: set[str] = set()
        self.ignored: set[str] = set()

    def run(self) -> Report:
        self.add_damage()
        earlier = self.baseline_splits()
        names = set()
        for split in sorted({*earlier, *self.current.splits}) if self.current.records else ():
            old, new = earlier.get(split, []), self.current.splits.get(split)
            if old:
                self.compare_sizes(split, old, new)
            if old and new and new.records:
                features = {name for side in (*old, new) for name in side.features}
                names |= features
                for name in sorted(features):
                    self.compare_feature(name, split, Pooled(name, old), Pooled(name, [new]))
            elif new and new.records:
                detail = f"no baseline has records in {_called(split)}"
                self.tally.add("not-checked", None, Sample(detail=detail), hint=_NAMING)
        self.add_idle_rules(names, {*earlier, *self.current.splits})
        suggest_renames(self.tally, "feature-removed", "feature-added")
        self.add_notes(earlier)
        report = self.tally.report(
            records=self.current.records,
            splits={name: split.records for name, split in self.current.splits.items() if name},
            baseline_records=sum(baseline.records for baseline in self.baselines),
            comparisons=tuple(sorted(self.comparisons, key=lambda c: c.order)),
        )
        # These findings count splits, so a share of records means nothing to them.
        budgets = [budget for budget in self.contract.budgets if budget.max_fraction is None]
        return apply_budgets(report, budgets, self.tally, {})

    def add_damage(self) -> None:
        for side, statistics in (
            *(("baseline", b) for b in self.baselines),
            ("current", self.current),
        ):
            for damage in statistics.damage:
                code = damage.code if damage.code in CODES else "corrupt-data"
                self.tally.add(
                    code, None, Sample(detail=damage.first, side=side), count=damage.count
                )
            if not statistics.records and not statistics.damage:
                self.tally.add("empty-dataset", None, Sample(detail="no records", side=side))

    def baseline_splits(self) -> dict[str, list[SplitStatistics]]:
        """By the current dataset's names."""
        splits: dict[str, list[SplitStatistics]] = {}
        for baseline in self.baselines:
            is_alone = len(baseline.splits) == len(self.current.splits) == 1
            for name, split in baseline.splits.items():
                if split.records:
                    own = next(iter(self.current.splits)) if is_alone else name
                    splits.setdefault(own, []).append(split)
        return splits

    def add_unchecked(self, feature: str | None, detail: str) -> None:
        self.tally.add("not-checked", feature, Sample(detail=detail))

    def compare_sizes(
        self, split: str, old: list[SplitStatistics], new: SplitStatistics | None
    ) -> None:
        sizes = {size.split: size for size in self.contract.sizes}
        rules = [sizes.get(split, Size()), sizes.get(None, Size()), Size(min_ratio=_MIN_RATIO)]
        least = next(rule.min_ratio for rule in rules if rule.min_ratio is not None)
        most = next((rule.max_ratio for rule in rules if rule.max_ratio is not None), None)
        usual, count = sum(side.records for side in old) / len(old), new.records if new else 0
        ratio = count / usual
        if ratio < least or (most is not None and ratio > most):
            bound = f"min_ratio is {least:g}" if ratio < least else f"max_ratio is {most:g}"
            change = f"has {plural(count, 'record')}" if new else "is gone"
            mean = "on average " * (len(old) > 1)
            detail = f"{_called(split)} {change}, and had {mean}{figure(usual)}"
            detail += f": a ratio of {ratio:.3g}, where {bound}"
            self.tally.add_in(split or None, "size-changed", None, Sample(detail=detail))

    def compare_feature(self, name: str, split: str, old: Pooled, new: Pooled) -> None:
        rule = next((rule for rule in self.contract.drifts if rule.matches(name)), _DEFAULT)
        limit = _MAX_DISTANCE if rule.max_distance is None else rule.max_distance
        if rule.ignore:
            self.ignored.add(name)
        is_date = old.total("is_date_partition") or new.total("is_date_partition")
        if rule.ignore or is_date or not (old.present or new.present):
            return
        measured = list(self.measure(name, old, new, is_named=name in rule.features))
        found: dict[str, Move] = {}
        for code, move in measured:
            if move.exceeds(limit):
                found.setdefault(code, move)
        for code, move in found.items():
            text = f"in {split}, {move.text}" if split else move.text
            if move.noise is not None:
                text += f" (distance {move.distance:.2f}, limit {limit + move.noise:.2f})"
            hint = _hint(code, name)
            self.tally.add_in(split or None, code, name, Sample(detail=text), hint=hint)
        ranked = found.values() or [move for _, move in measured if move.noise is not None]
        largest = max(ranked, key=lambda move: move.distance, default=Move("", 0, 0))
        text = largest.text if largest.distance else ""
        if name in self.left_alone and not found:
            text = "an id, a group or a time: its values may move"
        allowed = None if largest.noise is None else limit + largest.noise
        chart = chart_of([old, new])
        self.comparisons.append(
            Comparison(name, split, tuple(found), largest.distance, allowed, text, chart)
        )

    def measure(
        self, name: str, old: Pooled, new: Pooled, *, is_named: bool
    ) -> Iterator[tuple[str, Move]]:
        """`is_named` if a rule has its very name, so that its values count even as times."""
        before, after = old.present / old.records, new.present / new.records
        if not (old.present and new.present):
            side, other = (old, new) if old.present else (new, old)
            if is_beyond_chance(side.present, side.records, other.records):
                text = f"present in {percent(before)} → {percent(after)} of records"
                code = "feature-removed" if old.present else "feature-added"
                yield code, Move(text, max(before, after), None)
            return
        yield (
            "presence-changed",
            share_move("present in", before, after, (old.records, new.records)),
        )
        if old.kind and new.kind and old.kind != new.kind:
            yield "kind-differs", Move(f"{old.kind} became {new.kind}", 1, None)
        if old.is_list != new.is_list:
            forms = ["a feature list" if side.is_list else "a plain feature" for side in (old, new)]
            yield "kind-differs", Move("{} became {}".format(*forms), 1, None)
        for kind, count in sorted(new.kinds.items()):
            if (
                old.kind
                and kind not in old.kinds
                and is_beyond_chance(count, new.present, old.present)
            ):
                share = count / new.present
                yield (
                    "kind-differs",
                    Move(f"{old.kind} became {kind} in {percent(share)}", share, None),
                )
        is_time = time_unit(old) is not None and time_unit(old) == time_unit(new)
        may_move = (is_time and not is_named) or name in (*self.contract.id, *self.contract.group)
        if may_move:
            self.left_alone.add(name)
        elif are_mostly_rare(old) and are_mostly_rare(new):
            self.only_sized.add(name)
        for move in moves(old, new, values_may_move=may_move):
            yield "drifted", move

    def add_idle_rules(self, names: set[str], splits: set[str]) -> None:
        known, silent = names | self.contract.keys, self.contract.silent_if_unused
        for pattern in dict.fromkeys(p for rule in self.contract.drifts for p in rule.features):
            is_used = any(matches_any(name, [pattern]) for name in known)
            if names and not is_used and not matches_any(pattern, silent):
                self.add_unchecked(pattern, "this glob of a drift rule matches no feature")
        for size in self.contract.sizes:
            has_ratio = size.min_ratio is not None or size.max_ratio is not None
            is_known = size.split in (None, *splits, *self.contract.optional_splits)
            if has_ratio and not is_known:
                self.add_unchecked(
                    None, f"`size` names {_called(str(size.split))}, which is not here"
                )

    def add_notes(self, earlier: dict[str, list[SplitStatistics]]) -> None:
        notes = self.tally.notes
        if self.left_alone:
            names = listing(sorted(self.left_alone), most=20)
            notes.add(
                f"Ids, groups and times move every day, so their values were not compared: {names}."
            )
        if self.only_sized:
            names = listing(sorted(self.only_sized), most=20)
            notes.add(
                f"These have few frequent values, so mainly their sizes were compared: {names}."
            )
        if self.ignored:
            notes.add(f"These were left out of the comparison: {listing(sorted(self.ignored))}.")
        sides = (*earlier.values(), *([split] for split in self.current.splits.values()))
        if any(0 < sum(split.records for split in side) < _FEW_RECORDS for side in sides):
            notes.add(
                f"A split has under {_FEW_RECORDS} records, so only a very large move can show."
            )


def _called(split: str) -> str:
    return f"the split {quote(split)}" if split else "the data with no split"


def _hint(code: str, name: str) -> str:
    line = to_text(pb.Contract(drift=[pb.Drift(features=[glob.escape(name)], ignore=True)])).strip()
    if code == "drifted":
        return f"Find out what changed upstream. For a counter or a calendar feature, add `{line}`."
    return f"Find out what changed upstream. If it may come and go, add `{line}`."
