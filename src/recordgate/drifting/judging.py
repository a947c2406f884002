"""Holds each split, slice and feature of a dataset against those of one set of baselines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from recordgate.contract.model import Contract, Drift, Size
from recordgate.drifting import chance, moves, times
from recordgate.drifting.distances import are_mostly_rare
from recordgate.drifting.limits import CHANCE, MAX_DISTANCE, Limits, Move
from recordgate.report.words import plural, quote
from recordgate.stats.phrases import figure
from recordgate.stats.pooling import Pooled
from recordgate.stats.values import SplitStatistics, StatisticsValues
from recordgate.validation.slicing import MAX_SLICES, ONE_VALUE, in_no_slice

_DEFAULT = Drift(("*",))
_MIN_RATIO = 0.5
_NOTHING = SplitStatistics(0, {})
_NAMING = "Splits are compared by name. If its folders are no splits, give --split 'all=*'."
_AGAIN = "Compute both sides' statistics with this release, and with one contract and --slice."
_SPELLING = "Check the name in `slice` or --slice. `recordgate stats` lists the features."
_NEW_SLICE = "It is compared once a baseline has it."


class Place(NamedTuple):
    split: str
    slice: str | None
    feature: str | None  # None for the number of records.


class Verdict(NamedTuple):
    found: dict[str, Move]  # The moves that fail, by their finding's code.
    measured: Sequence[Move] = ()
    earlier: Sequence[SplitStatistics] = ()  # One for each baseline, empty if it lacks this part.
    now: SplitStatistics = _NOTHING
    role: str | None = None


class Unchecked(NamedTuple):
    feature: str | None
    detail: str
    hint: str
    slice: str | None = None


def called(split: str) -> str:
    return f"the split {quote(split)}" if split else "the data with no split"


@dataclass
class Judging:
    baselines: Sequence[StatisticsValues]
    current: StatisticsValues
    contract: Contract
    verdicts: dict[Place, Verdict] = field(default_factory=dict)
    unchecked: list[Unchecked] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # Of the features in splits that were compared.
    only_sized: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.earlier = self._baseline_splits()
        splits = sorted({*self.earlier, *self.current.splits}) if self.current.records else []
        # Slices have a share of the chance of their own, so that they blunt no test of the whole.
        own = self.current.splits.values()
        self._features = max(1, sum(len(split.features) for split in own))
        self._in_slices = 1 + sum(
            1 + len(one.features) for s in own for by in s.slices.values() for one in by.values()
        )
        for split in splits:
            old, new = self.earlier.get(split), self.current.splits.get(split)
            if old:
                sizes = [side.records for side in old if side.records]
                self._judge_size(Place(split, None, None), sizes, new.records if new else None)
            if old and new and new.records:
                self._judge_features(split, None, old, new)
                self._judge_slices(split, old, new)
            elif new and new.records:
                detail = f"no baseline has records in {called(split)}"
                self.unchecked.append(Unchecked(None, detail, _NAMING))

    def _baseline_splits(self) -> dict[str, list[SplitStatistics]]:
        """By the current dataset's names."""
        splits: dict[str, list[SplitStatistics]] = {}
        for number, baseline in enumerate(self.baselines):
            is_alone = len(baseline.splits) == len(self.current.splits) == 1
            for name, split in baseline.splits.items():
                if split.records:
                    own = next(iter(self.current.splits)) if is_alone else name
                    splits.setdefault(own, [_NOTHING] * len(self.baselines))[number] = split
        return splits

    def _judge_size(
        self, place: Place, earlier: list[int], count: int | None, *, is_sure: bool = True
    ) -> None:
        sizes = {size.split: size for size in self.contract.sizes}
        rules = [sizes.get(s, Size()) for s in (place.split, None)] + [Size(min_ratio=_MIN_RATIO)]
        least = next(rule.min_ratio for rule in rules if rule.min_ratio is not None)
        most = next((rule.max_ratio for rule in rules if rule.max_ratio is not None), None)
        usual = sum(earlier) / len(earlier)
        ratio, found = (count or 0) / usual, {}
        if is_sure and (ratio < least or (most is not None and ratio > most)):
            bound = f"min_ratio is {least:g}" if ratio < least else f"max_ratio is {most:g}"
            change = "is gone" if count is None else f"has {plural(count, 'record')}"
            whose = called(place.split)
            if place.slice is not None:
                whose = f"in {place.split}, the slice" if place.split else "the slice"
            detail = f"{whose} {change}, and had {'on average ' * (len(earlier) > 1)}"
            detail += f"{figure(usual)}: a ratio of {ratio:.3g}, where {bound}"
            found["size-changed"] = Move(detail, 1)
        self.verdicts[place] = Verdict(found)

    def _judge_slices(self, split: str, old: list[SplitStatistics], new: SplitStatistics) -> None:
        for by in dict.fromkeys([*self.contract.slices, *new.slices]):
            having = [side for side in old if by in side.slices]
            self.unchecked += _unsliced(by, split, having, new)
            if not having or by not in new.slices:
                continue
            totals = sum(side.records for side in having), new.records
            for value in sorted({v for side in (*having, new) for v in side.slices[by]}):
                name, now = f"{by}={value}", new.slices[by].get(value)
                sizes = [side.slices[by].get(value, _NOTHING).records for side in having]
                shares = sum(sizes) / totals[0], (now.records if now else 0) / totals[1]
                is_sure = chance.of_shares(shares, totals) < CHANCE / self._in_slices
                if any(sizes):
                    place = Place(split, name, None)
                    self._judge_size(place, sizes, now.records if now else None, is_sure=is_sure)
                elif is_sure:
                    detail = f"no baseline has this slice of {called(split)}"
                    self.unchecked.append(Unchecked(None, detail, _NEW_SLICE, name))
                if any(sizes) and now:
                    earlier = [side.slices.get(by, {}).get(value, _NOTHING) for side in old]
                    self._judge_features(split, name, earlier, now, by)

    def _judge_features(
        self,
        split: str,
        slice: str | None,
        earlier: list[SplitStatistics],
        now: SplitStatistics,
        by: str | None = None,
    ) -> None:
        names = {name for side in (*earlier, now) for name in side.features}
        self.names |= names
        for name in sorted(names - {by}):
            rule = next((rule for rule in self.contract.drifts if rule.matches(name)), _DEFAULT)
            old, new = Pooled.of(name, earlier), Pooled.of(name, [now])
            if rule.ignore:
                self.ignored.add(name)
            is_date = old.total("is_date_partition") or new.total("is_date_partition")
            if rule.ignore or is_date or not (old.present or new.present):
                continue
            if old.present and times.time_unit(new) == times.DAYS:  # Format 1 does not know dates.
                sides = zip(self.baselines, earlier, strict=True)
                old = Pooled.of(name, [own for whole, own in sides if whole.version > 1])
                if not old.records:
                    detail = "the baseline's statistics lack the figures of its dates"
                    self.unchecked.append(Unchecked(name, detail, _AGAIN))
                    continue
            if not old.present and self._is_unread_field(name, earlier):
                detail = "the baseline's statistics lack the fields of its JSON"
                self.unchecked.append(Unchecked(name, detail, _AGAIN))
                continue
            limit = MAX_DISTANCE if rule.max_distance is None else rule.max_distance
            if slice is None:
                limits = Limits(limit, CHANCE, CHANCE / self._features)
                role = self._role_of(name, rule, old, new)
            else:
                limits = Limits(limit, CHANCE, CHANCE).shared_by(self._in_slices)
                role = self.verdicts.get(Place(split, None, name), Verdict({})).role
            measured, found = list(moves.changes(old, new, role, limits)), dict[str, Move]()
            for code, move in measured:
                if move.fails:
                    found.setdefault(code, move)
            kept = [move for _, move in measured] if slice is None else []
            self.verdicts[Place(split, slice, name)] = Verdict(found, kept, earlier, now, role)
            if slice is None and not role:
                self._note_limits(name, split, old, new)

    def _is_unread_field(self, name: str, earlier: list[SplitStatistics]) -> bool:
        """Whether it is a field of a tar's JSON, which format 1 knows only as text."""
        member, is_field, _ = name.partition("json/")
        sides = zip(self.baselines, earlier, strict=True)
        versions = {whole.version for whole, own in sides if f"{member}json" in own.features}
        return bool(is_field) and versions == {1}

    def _role_of(self, name: str, rule: Drift, old: Pooled, new: Pooled) -> str | None:
        """A rule with its very name says that its values count, even if they look like times."""
        if name in (*self.contract.id, *self.contract.group):
            return moves.KEY
        unit = None if name in rule.features else moves.role_of(old, new)
        return None if unit and times.are_amounts(name, old, new, unit) else unit

    def _note_limits(self, name: str, split: str, old: Pooled, new: Pooled) -> None:
        if are_mostly_rare(old) and are_mostly_rare(new) and not moves.has_more_than_sizes(old):
            self.only_sized.add(name)
        rule = self.contract.features.get(name) or self.contract.feature_lists.get(name)
        for what in moves.lacking(old, new, is_tensor=bool(rule and rule.is_tensor)):
            where = f"in {split}, " if split else ""
            detail = f"{where}one side's statistics lack the figures of {what}"
            self.unchecked.append(Unchecked(name, detail, _AGAIN))


def _unsliced(
    by: str, split: str, having: list[SplitStatistics], new: SplitStatistics
) -> Iterator[Unchecked]:
    rest = new.records - sum(one.records for one in new.slices.get(by, {}).values())
    feature, of = new.features.get(by), f" of {called(split)}" if split else ""
    if feature is None:
        yield Unchecked(by, f"no record{of} has this feature, so no slices were made", _SPELLING)
    elif by not in new.slices:
        detail = f"the current statistics{of} have no slices by it"
        can_slice = (feature.distinct or 0) <= MAX_SLICES and feature.min_length == 1
        yield Unchecked(by, detail, _AGAIN if can_slice else ONE_VALUE)
    elif not having:
        yield Unchecked(by, f"no baseline{of} has slices by it", _AGAIN)
    elif rest:
        yield Unchecked(by, in_no_slice(rest, of), ONE_VALUE)
