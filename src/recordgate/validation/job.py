"""Validation as a job: scan each shard, join the keys, describe the first few, and merge."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from recordgate import _native
from recordgate.contract.budgets import apply_budgets
from recordgate.contract.load import CONTRACT_FILE, OPTIONS_FILE
from recordgate.contract.model import Contract
from recordgate.jobs import Output, Progress, Send
from recordgate.jobs.spill import Shuffle
from recordgate.limits import MAX_PIXELS
from recordgate.records import cases
from recordgate.records.concluding import conclude_reading, split_records
from recordgate.records.discovery import Dataset
from recordgate.records.failures import IN_TWO_SPLITS, REPEAT, ListingJob, send_cases, with_failures
from recordgate.records.listing import tally_listing
from recordgate.records.planning import split_name_of, to_join, to_numbered
from recordgate.records.reader import Reader, RecordCounts
from recordgate.records.shard import FeatureLayout, Numbered, Shard
from recordgate.report.model import Report
from recordgate.report.renames import suggest_renames
from recordgate.report.tally import Tally
from recordgate.report.values import Finding, Sample
from recordgate.report.words import listing, plural
from recordgate.validation import pictures
from recordgate.validation.census import check_min_presence, check_min_records, find_misnamed
from recordgate.validation.presets import fitting_preset
from recordgate.validation.python_checks import Function, SourceFile, functions_of
from recordgate.validation.rules import Rules
from recordgate.validation.shard_check import Checked, ShardCheck
from recordgate.validation.sizes import check_sizes
from recordgate.validation.unused import add_not_checked

if TYPE_CHECKING:
    from recordgate.caching.cache import Cache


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


class _RulesMemo(dict[tuple[FeatureLayout, ...], Rules]):
    """Rules are made once a process, and do not travel with the job."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _RulesMemo, ()


@dataclass(frozen=True, kw_only=True)
class Validation(ListingJob):
    dataset: Dataset | None  # None if the records are in memory.
    contract: Contract | None
    keys_only: bool = False  # The contract has been cut down to its keys.
    max_pixels: int = MAX_PIXELS
    summarizes: bool = False  # For statistics.
    python_checks: tuple[SourceFile | Function, ...] = ()
    cache: "Cache | None" = None
    _rules: _RulesMemo = field(default_factory=_RulesMemo, init=False, repr=False, compare=False)

    @property
    def keyed(self) -> bool:
        return bool(self.contract and (self.contract.id or self.contract.group or self._content))

    @property
    def _content(self) -> int | None:
        """The field of the key rows that stand for whole records, if the contract needs them."""
        if self.contract and self.contract.unique_records:
            return _native.UNIQUE_CONTENT
        return _native.CONTENT if self.contract and self.contract.disjoint_splits else None

    @property
    def own_stages(self) -> tuple[str, ...]:
        return ("scan", "join", "select", "describe") if self.keyed else ("scan",)

    def plan(self) -> Iterator[Output]:
        if self.dataset is None:
            return
        found = self.dataset.discover()
        yield from self.open_list()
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
            yield from self.send_for_cases(numbered)

    def rules_for(self, shard: Shard) -> Rules:
        first_record = shard.reading.first_record
        if first_record not in self._rules:
            functions = functions_of(self.python_checks)
            self._rules[first_record] = Rules(self.contract, first_record, functions)
        return self._rules[first_record]

    def start_check(
        self, shard: Shard, explain: bool = False, failures: list[Finding] | None = None
    ) -> ShardCheck:
        rules = self.rules_for(shard)
        id, group = rules.contract.id, rules.contract.group
        return ShardCheck(
            rules,
            shard,
            self.max_pixels,
            id=id,
            group=group,
            content=self._content,
            summarizes=self.summarizes,
            explain=explain,
            failures=failures,
        )

    def for_any_shard(self) -> "Validation":
        """This job, less what has no bearing on the scan of a shard."""
        contract = self.contract and replace(
            self.contract, name="", sizes=(), drifts=(), tolerances=()
        )
        return replace(self, dataset=None, range_bytes=None, contract=contract)

    def cached(
        self, shard: Shard, work: Callable[[], Iterator[Any]], *task: object
    ) -> Iterator[Any]:
        return self.cache.through(shard, work, *task) if self.cache else work()

    def scan(self, key: int, values: Iterable[Numbered]) -> Iterator[Output]:
        for numbered in values:
            failures = self.new_list()
            scanned = self.cached(numbered.shard, partial(self._scan, numbered.shard, failures))
            yield from with_failures(self.pass_on(numbered, scanned), failures, numbered.shard)

    def _scan(self, shard: Shard, failures: list[Finding] | None) -> Iterator[Output | bytes]:
        return self.start_check(shard, failures=failures).run(partial(self.start_check, shard))

    def pass_on(self, numbered: Numbered, scanned: Iterable[Output | bytes]) -> Iterator[Output]:
        """Takes what a ShardCheck yields, and sends its key rows to the join."""
        if self.keyed:
            yield split_name_of(numbered)
        yield from to_join(_native.deal_key_rows, scanned, numbered)

    def join(self, key: int, pieces: Iterable[bytes]) -> Iterator[Output]:
        with Shuffle() as added, Shuffle() as logged:
            join = _native.KeyJoin(False, partial(logged.add, 0) if self.failures else None)
            for piece in pieces:
                join.add(piece)
                if self.failures:
                    added.add(0, piece)
                yield Progress()
            join.finish()
            for piece in added.take_all():
                join.log_repeats(piece)
                yield Progress()
            yield from send_cases(logged.take_all())
        for what, by_field in (REPEAT, join.duplicates), (IN_TWO_SPLITS, join.leaks):
            for key_field, found in by_field.items():
                if topic := self.topic_of(what, key_field):
                    yield from cases.offer(topic, found)

    def id_of(self, side: str | None) -> tuple[str, ...]:
        return self.contract.id if self.contract else ()

    def topic_of(self, what: int, about: int) -> cases.Topic | None:
        """`about` is the field of the key rows."""
        assert self.contract
        id, group = self.contract.id, self.contract.group
        if about == self._content:
            return cases.Topic("duplicate-record" if what == REPEAT else "leaked-record")
        if what == REPEAT:
            return cases.Topic("duplicate-id", ",".join(id))
        if about:
            return cases.Topic("split-leak", group[about - 1], quotes=True)
        is_a_group = len(id) == 1 and id[0] in group  # Then it leaks exactly as that group does.
        return None if is_a_group else cases.Topic("split-leak", ",".join(id))

    def select(self, key: int, offers: Iterable[Any]) -> Iterator[Output]:
        return cases.select(offers, "describe", self.index_bits)

    def describe(self, key: int, values: Iterable[Any]) -> Iterator[Output]:
        assert self.contract
        second = cases.SecondPass(
            self.contract.id, partial(pictures.picture_of, max_pixels=self.max_pixels)
        )
        list(second.sort_out(values))
        if not second.done:
            for batch in Reader(second.numbered.shard):
                second.add(batch)
                if second.done:
                    yield second.tally
                    return
                yield Progress()
            raise second.changed()

    def conclude(self, tally: Tally) -> Report:
        contract = self.contract or Contract("")
        splits = split_records(tally, None)
        named = _excluding_splits(contract) & splits.keys()
        asked = [split for split, _ in self.dataset.splits] if self.dataset else []
        conclude_reading(tally, None, [*contract.required_splits, *named, *asked])
        cases.add_findings(tally)
        records = tally[RecordCounts].of_splits(None)
        filled = {split for split, count in records.items() if count}
        empty = splits.keys() - set(contract.optional_splits) if filled else set()
        check_min_records(tally, contract, filled | empty)
        check_min_presence(tally, contract, records)
        check_sizes(tally, contract, records, in_memory=self.in_memory)
        for rule in contract.rules:
            if rule.required_with and rule.optional and tally.count("missing-feature", rule.name):
                hint = f"Write the feature wherever there is {listing(sorted(rule.required_with))}."
                tally.set_hint("missing-feature", rule.name, hint)
        suggest_renames(tally, "missing-feature", "unexpected-feature")
        find_misnamed(tally, contract)
        in_python = functions_of(self.python_checks)
        add_not_checked(tally, contract, in_python, filled, in_memory=self.in_memory)
        self._add_notes(tally)
        name = self.contract and self.contract.name
        report = tally.report(splits=splits, contract=name)
        return apply_budgets(report, contract.budgets, tally, records)

    def _add_notes(self, tally: Tally) -> None:
        if self.contract is None:
            like_first = tally[Checked].shards_held_to_first_record
            also = " and likeness to the first record were" if like_first else " was"
            ran = ", and the Python checks ran" if self.python_checks else ""
            tally.notes.add(
                f"There is no contract, so only integrity{also} checked{ran}. "
                "`recordgate infer` writes one."
            )
            if preset := fitting_preset(tally[Checked].telltales):
                tally.notes.add(f"The features fit a preset. To apply it: --contract {preset}")
        if self.keys_only:
            tally.notes.add("Only integrity and keys were checked.")
        if rows := tally[Checked].all_zero_rows:
            tally.notes.add(
                f"{plural(rows, 'record')} with an all-zero sparse value. That is valid, "
                "but some versions of the XGBoost container cannot read it."
            )
