"""Validation as a job: scan each shard, join the keys, describe the first few, and merge."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from recordgate import _native
from recordgate.contract.load import CONTRACT_FILE, OPTIONS_FILE
from recordgate.contract.model import Contract
from recordgate.jobs import Output, Progress, Send
from recordgate.limits import MAX_PIXELS
from recordgate.records import cases
from recordgate.records.discovery import Dataset
from recordgate.records.listing import tally_listing
from recordgate.records.planning import (
    DatasetJob,
    conclude_reading,
    split_name_of,
    split_records,
    to_join,
    to_numbered,
)
from recordgate.records.reader import Reader, RecordCounts
from recordgate.records.shard import FeatureLayout, Numbered, Shard
from recordgate.report.model import Report
from recordgate.report.renames import suggest_renames
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing, plural, quote
from recordgate.validation.census import check_min_records, find_misnamed
from recordgate.validation.check import Checked, ShardCheck
from recordgate.validation.rules import Rules


def _excluding_splits(contract: Contract) -> set[str]:
    """The splits that some `not_in_split` names."""
    return {split for rule in contract.rules for split in rule.not_in_split}


def _tally_unused_contracts(passed_over: Iterable[str]) -> Tally:
    """On remote storage, only the listing shows a contract whose name is in another case."""
    tally = Tally()
    for name in passed_over:
        if name != name.lower() and name.lower() in (CONTRACT_FILE, OPTIONS_FILE):
            detail = f"{name} was not applied; rename it to {name.lower()}"
            tally.add("not-checked", None, Sample(detail=detail))
    return tally


class _Cache(dict[tuple[FeatureLayout, ...], Rules]):
    """Rules are made once a process, and do not travel with the job."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Cache, ()


@dataclass(frozen=True, kw_only=True)
class Validation(DatasetJob):
    dataset: Dataset | None  # None if the records are in memory.
    contract: Contract | None
    keys_only: bool = False  # The contract has been cut down to its keys.
    max_pixels: int = MAX_PIXELS
    _rules: _Cache = field(default_factory=_Cache, init=False, repr=False, compare=False)

    @property
    def keyed(self) -> bool:
        return bool(self.contract and (self.contract.id or self.contract.group))

    @property
    def own_stages(self) -> tuple[str, ...]:
        return ("scan", "join", "select", "describe") if self.keyed else ("scan",)

    def plan(self) -> Iterator[Output]:
        if self.dataset is None:
            return
        found = self.dataset.discover()
        yield tally_listing(found, None)
        if self.contract is None:
            yield _tally_unused_contracts(found.passed_over)
        yield Progress(expected=sum(file.size for file in found.files))
        for numbered in to_numbered(self.dataset, found, range_bytes=self.range_bytes):
            yield from self.send(numbered)

    def dispatch(self, numbered: Numbered) -> Iterator[Output]:
        yield Send("scan", numbered.number, numbered)
        if self.keyed:
            yield Send("describe", numbered.number, numbered)

    def rules_for(self, shard: Shard) -> Rules:
        first_record = shard.reading.first_record
        if first_record not in self._rules:
            self._rules[first_record] = Rules(self.contract, first_record)
        return self._rules[first_record]

    def start_check(self, shard: Shard, explain: bool = False) -> ShardCheck:
        rules = self.rules_for(shard)
        id, group = rules.contract.id, rules.contract.group
        return ShardCheck(rules, shard, self.max_pixels, id=id, group=group, explain=explain)

    def scan(self, key: int, values: Iterable[Numbered]) -> Iterator[Output]:
        for numbered in values:
            yield from self.check_shard(numbered, self.start_check(numbered.shard))

    def check_shard(self, numbered: Numbered, check: ShardCheck) -> Iterator[Output]:
        if self.keyed:
            yield split_name_of(numbered)
        yield from to_join(_native.deal_key_rows, check.run(), numbered)

    def _topic(self, key_field: int, code: str) -> cases.Topic:
        assert self.contract
        if key_field == 0:
            return cases.Topic(code, ",".join(self.contract.id))
        return cases.Topic(code, self.contract.group[key_field - 1], quotes=True)

    def join(self, key: int, pieces: Iterable[bytes]) -> Iterator[Output]:
        assert self.contract
        join = _native.KeyJoin(keep_all=False)
        for piece in pieces:
            join.add(piece)
            yield Progress()
        join.finish()
        yield from cases.offer(self._topic(0, "duplicate-id"), join.duplicates)
        for key_field, leaks in join.leaks.items():
            # A group that is also the whole id leaks exactly as the id does.
            if (
                key_field
                or len(self.contract.id) > 1
                or self.contract.id[0] not in self.contract.group
            ):
                yield from cases.offer(self._topic(key_field, "split-leak"), leaks)

    def select(self, key: int, offers: Iterable[Any]) -> Iterator[Output]:
        return cases.select(offers, "describe", self.index_bits)

    def describe(self, key: int, values: Iterable[Any]) -> Iterator[Output]:
        assert self.contract
        second = cases.SecondPass(self.contract.id)
        list(second.sort_out(values))
        if not second.done:
            for batch in Reader(second.numbered.shard):
                second.add(batch)
                if second.done:
                    yield second.tally
                    return
                yield Progress()
            raise second.changed()

    def finish(self, tally: Tally) -> Report:
        contract = self.contract or Contract("")
        splits = split_records(tally, None)
        named = _excluding_splits(contract) & splits.keys()
        asked = [split for split, _ in self.dataset.splits] if self.dataset else []
        conclude_reading(tally, None, [*contract.required_splits, *named, *asked])
        cases.add_findings(tally)
        filled = {split for split, count in tally[RecordCounts].of_splits(None).items() if count}
        empty = splits.keys() - set(contract.optional_splits) if filled else set()
        check_min_records(tally, contract, filled | empty)
        for rule in contract.rules:
            if rule.required_with and rule.optional and tally.count("missing-feature", rule.name):
                hint = f"Write the feature wherever there is {listing(sorted(rule.required_with))}."
                tally.set_hint("missing-feature", rule.name, hint)
        suggest_renames(tally, "missing-feature", "unexpected-feature")
        find_misnamed(tally, contract)
        self._add_not_checked(tally, contract, filled)
        self._add_notes(tally)
        name = self.contract and self.contract.name
        return tally.report(splits=splits, contract=name)

    def _add_not_checked(self, tally: Tally, contract: Contract, filled: set[str | None]) -> None:
        """`filled` has the splits that hold records."""
        unchecked = list(contract.not_checked)
        if len(filled) == 1:
            unchecked += [(name, "`group` needs two splits or more") for name in contract.group]
        if filled == {None}:
            unchecked += [
                (rule.name, "`not_in_split` needs splits, so the feature was required everywhere")
                for rule in contract.rules
                if rule.not_in_split
            ]
        elif filled:
            unchecked += self._unknown_splits(tally, contract, sorted(filter(None, filled)))
        for feature, rule in unchecked:
            tally.add("not-checked", feature, Sample(detail=rule))

    def _unknown_splits(
        self, tally: Tally, contract: Contract, here: list[str]
    ) -> Iterator[tuple[str, str]]:
        """Each `not_in_split` that names no split here. One that is known to be away is a note."""
        away = set()
        for rule in contract.rules:
            met = {split.lower() for split in rule.not_in_split.intersection(here)}
            for split in sorted(name for name in rule.not_in_split if name.lower() not in met):
                # Records in memory are one split at a time.
                is_away = split in contract.optional_splits or (not self.dataset and len(here) == 1)
                if is_away and split.lower() not in map(str.lower, here):
                    away.add(split)
                else:
                    named = f"`not_in_split` names {quote(split)}"
                    yield rule.name, f"{named}, and the splits are {listing(here)}"
        if away:
            tally.notes.add(
                f"`not_in_split` names splits that are not here: {listing(sorted(away))}."
            )

    def _add_notes(self, tally: Tally) -> None:
        if self.contract is None:
            like_first = tally[Checked].shards_held_to_first_record
            also = " and likeness to the first record were" if like_first else " was"
            tally.notes.add(
                f"There is no contract, so only integrity{also} checked. "
                "`recordgate infer` writes one."
            )
        if self.keys_only:
            tally.notes.add("Only integrity and keys were checked.")
        if rows := tally[Checked].all_zero_rows:
            tally.notes.add(
                f"{plural(rows, 'record')} with an all-zero sparse value. That is valid, "
                "but some versions of the XGBoost container cannot read it."
            )
