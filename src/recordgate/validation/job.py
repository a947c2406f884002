"""Validation as a job: it checks each shard, joins the keys, and makes the report."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from recordgate import _native
from recordgate.contract.budgets import apply_budgets
from recordgate.contract.checks import features
from recordgate.contract.model import Contract, Distinct, Rule, matches_any
from recordgate.datasets.concluding import conclude_reading, split_records
from recordgate.datasets.discovery import Dataset
from recordgate.datasets.listing import tally_listing
from recordgate.formats.reader import RecordCounts
from recordgate.formats.shard import Norms, Numbered, Shard
from recordgate.jobs import Output, PicklingJob, Result, Send, cases
from recordgate.jobs.failures import with_failures
from recordgate.jobs.planning import split_name_of, to_numbered
from recordgate.jobs.spill import Shuffle
from recordgate.matching.findings import Matched
from recordgate.progress import Progress
from recordgate.report.model import Report
from recordgate.report.parts import Part
from recordgate.report.renames import suggest_renames
from recordgate.report.tally import Tally
from recordgate.report.values import PREVIEWS_A_FINDING, Finding, Sample
from recordgate.report.words import listing, plural
from recordgate.validation.advice import with_sound_advice
from recordgate.validation.census import check_min_presence, check_min_records, find_misnamed
from recordgate.validation.charges import tracked_budgets
from recordgate.validation.defaults import leaks
from recordgate.validation.defaults.presets import over_preset
from recordgate.validation.defaults.rules import ANYTHING, DEFAULTS, distincts_of
from recordgate.validation.defaults.settling import (
    Settled,
    guess_norms,
    settle,
    to_settle,
)
from recordgate.validation.defaults.survey import Survey
from recordgate.validation.joining import Joining
from recordgate.validation.python_checks import Function, SourceFile, functions_of
from recordgate.validation.rules import Rules
from recordgate.validation.shard_check import Checked, ShardCheck, Source
from recordgate.validation.sizes import check_sizes
from recordgate.validation.slicing import add_unsliced, check_slices
from recordgate.validation.unused import add_not_checked

if TYPE_CHECKING:
    from recordgate.caching.cache import Cache


_MOST_RULES = 32  # That a process keeps ready. Shards can differ in their norms.


def _excluding_splits(contract: Contract) -> set[str]:
    """The splits that some `not_in_split` names."""
    return {split for rule in contract.rules for split in rule.not_in_split}


class _RulesMemo(dict[tuple[Norms, bool, bool], Rules]):
    """Rules are made once a process, and do not travel with the job."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _RulesMemo, ()


@dataclass
class _Normal(Part):
    """What the end of the job must know of the dataset's norms."""

    presets: set[str] = field(default_factory=set)
    large: set[tuple[tuple[str, ...], tuple[int, ...]]] = field(default_factory=set)
    small_shares: set[float] = field(default_factory=set)


@dataclass(frozen=True, kw_only=True)
class Validation(Joining):
    dataset: Dataset | None  # None if the records are in memory.
    # For statistics, which are made unless this is None: the features to decode.
    tensors: tuple[Rule, ...] | None = None
    python_checks: tuple[SourceFile | Function, ...] = ()
    cache: "Cache | None" = None
    # For `infer`, which also looks for records that repeat but for these keys.
    trial_keys: tuple[str, ...] | None = None
    previews: int = PREVIEWS_A_FINDING  # Pictures of each finding.
    _rules: _RulesMemo = field(default_factory=_RulesMemo, init=False, repr=False, compare=False)

    @property
    def own_stages(self) -> tuple[str, ...]:
        return *(() if self.in_memory else ("survey", "settle")), "scan", *self.join_stages

    def plan(self) -> Iterator[Output]:
        if self.dataset is None:
            return
        found = self.dataset.discover()
        yield from self.open_list()
        yield tally_listing(found, None)
        yield leaks.tally_overlap_by_design(file.name for file in found.files)
        yield Progress(expected=sum(file.size for file in found.files))
        compares = len({f.split for f in found.files}) > 1 or bool(self.against)
        norms = Norms(has_splits=self.base.defaults and compares)
        dataset = replace(self.dataset, reading=replace(self.dataset.reading, norms=norms))
        for numbered in to_numbered(dataset, found, range_bytes=self.range_bytes):
            yield from self.send(numbered)

    def needs_norms(self, shard: Shard) -> bool:
        has_json = shard.reading.has_json_features or shard.container.has_lines
        return (
            self.base.defaults
            or (has_json and self.tensors is not None)  # Statistics count one kind of number.
            or any(check.if_usual for check in self.base.checks)
            or (shard.reading.has_one_layout and replace(self.base, slices=()) != ANYTHING)
        )

    def dispatch(self, numbered: Numbered) -> Iterator[Output]:
        if self.needs_norms(numbered.shard):
            return iter([Send("survey", numbered.number, numbered)])
        return self._send_to_scan(Settled(numbered, was_guessed=False))

    def _send_to_scan(self, settled: Settled) -> Iterator[Output]:
        numbered = settled.numbered
        yield Send("scan", numbered.number, numbered)
        if settled.was_guessed:
            yield Send("scan", numbered.number, True)
        if self.keyed:
            yield Send("describe", numbered.number, numbered)
            yield from self.send_for_cases(numbered)

    def rules_for(self, shard: Shard) -> Rules:
        key = shard.reading.norms, shard.reading.holds_examples, shard.reading.has_one_layout
        if (rules := self._rules.get(key)) is None:
            if len(self._rules) > _MOST_RULES:
                self._rules.clear()
            functions = functions_of(self.python_checks)
            rules = self._rules[key] = Rules(self.base, shard.reading, functions)
        return rules

    def start_check(self, shard: Shard, **options: Any) -> ShardCheck:
        rules = self.rules_for(shard)
        options |= {"id": rules.contract.id, "group": rules.contract.group}
        options |= {"content": rules.content, "tensors": self.tensors, "slices": True}
        # A preset's `distinct` is between splits, so with one split it has nothing to find.
        is_stated = bool(self.base.distincts or self.base.label)
        options |= {"matches": is_stated or shard.reading.norms.has_splits}
        options |= {"previews": self.previews, "left_out": self.trial_keys}
        if self.trial_keys is not None and self.keyed:
            options |= {"content": _native.UNIQUE_CONTENT}
        return ShardCheck(rules, shard, self.max_pixels, **options)

    def for_any_shard(self) -> "Validation":
        """This job, less what has no bearing on the scan of a shard."""
        contract = self.contract and replace(
            self.contract, name="", sizes=(), drifts=(), tolerances=()
        )
        return replace(self, dataset=None, range_bytes=None, contract=contract, against=None)

    def cached(
        self, shard: Shard, work: Callable[[], Iterator[Any]], *task: object
    ) -> Iterator[Any]:
        return self.cache.through(shard, work, *task) if self.cache else work()

    def survey(self, key: int, values: Iterable[Numbered]) -> Iterator[Output]:
        for numbered in values:
            shard, failures = numbered.shard, self.new_list()
            if self.python_checks:  # They may keep state, so must see each record only once.
                yield from to_settle(numbered, self.only_survey(shard))
                continue
            scanned = self.cached(shard, partial(self._scan_by_guess, shard, failures))
            yield from to_settle(numbered, with_failures(scanned, failures, shard), "scan")

    def only_survey(self, shard: Shard) -> Iterator[Progress | Survey]:
        """For a job that cannot take back what it did on a wrong guess."""
        source, preset = Source(shard), None
        yield Progress(expected=shard.file.size if shard.span.first == 0 else 0)
        if first := next((item for item in source.batches if len(item[0])), None):
            preset = guess_norms(shard, first[0], defaults=self.base.defaults).preset
            source.batches = chain([first], source.batches)
        whole = over_preset(self.base, preset)
        checks = tuple(check for check in whole.checks if check.if_usual)
        read = {name for check in checks for name in features(check)}
        listed = {name: rule for name, rule in whole.features.items() if name in read}
        voting = replace(ANYTHING, features=listed, checks=checks)
        rules = Rules(voting, shard.reading)
        outputs = ShardCheck(rules, shard, self.max_pixels, surveys=True).run(source)
        yield from (item for item in outputs if isinstance(item, Progress | Survey))

    def _scan_by_guess(self, shard: Shard, failures: list[Finding] | None) -> Iterator[Any]:
        source, guess = self._open(shard), shard.reading.norms
        for batch, progress in source.batches:
            if len(batch):
                guess = guess_norms(shard, batch, defaults=self.base.defaults)
                source.batches = chain([(batch, progress)], source.batches)
                break
            yield progress
        yield guess
        start = partial(self.start_check, shard.read_with(norms=guess), surveys=True)
        yield from start(failures=failures).run(source, start)

    def _open(self, shard: Shard) -> Source:
        # A row of text can have findings both as it is read, and as it is checked.
        charges = not shard.container.is_binary and bool(tracked_budgets(self.base))
        return Source(shard, lists_findings=bool(self.failures) or charges)

    def settle(self, key: int, pieces: Iterable[bytes]) -> Iterator[Output]:
        for item in settle(pieces, defaults=self.base.defaults):
            if not isinstance(item, Settled):
                yield item
                continue
            shard = item.numbered.shard
            if not (item.was_guessed or self.python_checks or shard.span.first):
                yield Progress(expected=shard.file.size)
            yield from self._send_to_scan(item)

    def scan(self, key: int, values: Iterable[Numbered | bytes | bool]) -> Iterator[Output]:
        """The bytes are what `survey` found by its guess. True says that the guess was right."""
        was_guessed = False
        with Shuffle() as by_guess:
            for value in values:
                if isinstance(value, bytes):
                    by_guess.add(0, value)
                elif isinstance(value, Numbered):
                    numbered = value
                else:
                    was_guessed = value
            shard, failures = numbered.shard, self.new_list()
            if was_guessed:
                scanned: Iterator[Any] = map(pickle.loads, by_guess.take_all())
            else:
                task = ["by settled norms"] if self.needs_norms(shard) else []
                scanned = self.cached(shard, partial(self._scan, shard, failures), *task)
            yield from with_failures(self.pass_on(numbered, scanned), failures, shard)

    def _scan(self, shard: Shard, failures: list[Finding] | None) -> Iterator[Any]:
        start = partial(self.start_check, shard)
        return start(failures=failures).run(self._open(shard), start)

    def pass_on(self, numbered: Numbered, scanned: Iterable[Any]) -> Iterator[Output]:
        """Takes what a ShardCheck yields, and sends each part of it to the stage that needs it."""
        norms, tally = numbered.shard.reading.norms, split_name_of(numbered)
        tally[_Normal].presets.update(filter(None, [norms.preset]))
        tally[_Normal].large.add((norms.large, norms.repeats))
        tally[_Normal].small_shares.add(norms.small_share)
        yield tally
        yield from self.send_to_join(numbered, scanned)

    def conclude(self, tally: Tally) -> Report:
        preset = min(tally[_Normal].presets, default=None)
        contract = over_preset(self.base, preset)
        splits = split_records(tally, None)
        named = _excluding_splits(contract) & splits.keys()
        asked = [split for split, _ in self.dataset.splits] if self.dataset else []
        conclude_reading(tally, None, [*contract.required_splits, *named, *asked], contract)
        cases.add_findings(tally)
        records = tally[RecordCounts].of_splits(None)
        filled = {split for split, count in records.items() if count}
        empty = splits.keys() - set(contract.optional_splits) if filled else set()
        whole = {
            s: n for s, n in records.items() if not self.dataset or self.dataset.reads_whole(s)
        }
        check_min_records(tally, contract, (filled | empty) & whole.keys())
        check_min_presence(tally, contract, whole)
        check_sizes(tally, contract, records, is_one_split=self.is_one_split)
        add_unsliced(tally, contract, records)
        for rule in contract.rules:
            if rule.required_with and rule.optional and tally.count("missing-feature", rule.name):
                hint = f"Write the feature wherever there is {listing(sorted(rule.required_with))}."
                tally.set_hint("missing-feature", rule.name, hint)
        suggest_renames(tally, "missing-feature", "unexpected-feature")
        find_misnamed(tally, contract)
        in_python = functions_of(self.python_checks)
        add_not_checked(tally, contract, in_python, filled, is_one_split=self.is_one_split)
        large, repeats = max(tally[_Normal].large, default=((), ()))
        norms = Norms(preset=preset, large=large, repeats=repeats)
        distincts = [rule for rule in distincts_of(self.base, norms) if rule.most_repeats]
        self._conclude_matching(tally, contract, distincts, records)
        self._add_notes(tally, preset if contract is not self.base else None)
        name = (self.contract and self.contract.name) or None
        report = tally.report(splits=splits, contract=name)
        unstated = {rule.name for rule in distincts if rule.by_default} - tally[Matched].against
        small_shares: dict[str | None, float] = dict.fromkeys(unstated, 0)
        if not (contract.disjoint_splits or contract.unique_records):
            small_shares[None] = min(tally[_Normal].small_shares, default=1)
        report = leaks.excuse_slight(report, tally, records, small_shares)
        report = apply_budgets(report, contract.budgets, tally, records)
        return check_slices(with_sound_advice(report, tally, records), tally, contract, whole)

    def _conclude_matching(
        self,
        tally: Tally,
        contract: Contract,
        rules: Sequence[Distinct],
        records: dict[str | None, int],
    ) -> None:
        idle = dict[str, str]()
        if self.against and any(records.values()):
            lacking = self.against.require_compared(rules, tally)
            idle = dict.fromkeys(lacking, "the dataset of --against lacks what `distinct` compares")
        is_alone = sum(map(bool, records.values())) == 1 and not self.against
        for rule in contract.distincts if any(records.values()) else ():
            if rule.by_default or matches_any(rule.name, contract.silent_if_unused):
                continue
            if rule.name not in tally[Matched].reached:
                idle[rule.name] = "no record has values for `distinct` to compare"
            elif is_alone and not (rule.within_splits or contract.label):
                idle[rule.name] = "`distinct` needs two splits or more, or `within_splits`"
        for name, detail in idle.items():
            tally.add("not-checked", name, Sample(detail=detail))
        if contract.label:
            from recordgate.matching.labels import add_findings  # Imports numpy.

            add_findings(tally, contract.label, records)

    def _add_notes(self, tally: Tally, preset: str | None) -> None:
        if self.keys_only:
            checked = "integrity and keys were" if self.contract else "integrity was"
            tally.notes.add(f"Only {checked} checked.")
        elif replace(self.base, slices=()) == DEFAULTS:
            also = f" and {preset}" if preset else ""
            tally.notes.add(
                f"There is no contract, so the default rules{also} applied. "
                "`recordgate infer` writes a stricter one."
            )
        elif preset:
            tally.notes.add(f"The features fit {preset}, so it applied too.")
        if rows := tally[Checked].all_zero_rows:
            tally.notes.add(
                f"{plural(rows, 'record')} with an all-zero sparse value. That is valid, "
                "but some versions of the XGBoost container cannot read it."
            )


@dataclass(frozen=True)
class Concluding(PicklingJob[Result]):
    """A validation whose `finish` makes another result than the report."""

    validation: Validation

    @property
    def stages(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.validation.stages

    def plan(self) -> Iterator[Output]:
        return self.validation.plan()

    def run_stage(self, stage: str, key: int, values: Iterable[Any]) -> Iterator[Output]:
        return self.validation.run_stage(stage, key, values)
