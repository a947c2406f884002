"""Infers a contract from the data: its structure, but no ranges or vocabularies to overfit."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from recordgate import _native
from recordgate.contract.model import Contract, Rule
from recordgate.errors import RecordgateError
from recordgate.jobs import Progress
from recordgate.jobs.local import for_each, run_local
from recordgate.limits import MAX_FEATURES
from recordgate.records.discovery import Dataset
from recordgate.records.kinds import KINDS
from recordgate.records.planning import to_shards
from recordgate.records.reader import Reader
from recordgate.records.shard import Shard
from recordgate.report.model import Report
from recordgate.report.words import listing, plural, printable
from recordgate.validation.job import Validation

_RARE = 0.02  # A smaller share of exceptions looks more like faults than like the design.


@dataclass
class _Seen:
    records: Counter[str | None] = field(default_factory=Counter)  # By split.
    kinds: Counter[str | None] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)  # Each shard's least and greatest.
    non_finite: int = 0
    images: int = 0
    other_strings: int = 0


@dataclass
class Inference:
    contract: Contract
    remarks: list[str]  # What the contract tolerates, but a person should look at.
    report: Report  # Of the data against the contract. It fails only if the data is damaged.


def infer(dataset: Dataset, max_pixels: int, jobs: int | None) -> Inference:
    totals, seen = _profile(dataset, jobs)
    rules: dict[bool, dict[str, Rule]] = {False: {}, True: {}}
    remarks: list[str] = []
    for (is_list, name), profile in sorted(seen.items()):
        rules[is_list][name] = _rule(name, is_list, profile, totals)
        remarks += _remarks(rules[is_list][name], profile, totals.total())
    for split in sorted(filter(None, totals)):
        every = (*rules[False].values(), *rules[True].values())
        if lacking := [rule.name for rule in every if split in rule.not_in_split]:
            remarks.append(f"No record of the split {split} has {listing(lacking)}.")
    contract = Contract("inferred", rules[False], rules[True])
    job = Validation(dataset=dataset, contract=contract, max_pixels=max_pixels)
    report = run_local(job, jobs)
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


def _profile(
    dataset: Dataset, jobs: int | None
) -> tuple[Counter[str | None], dict[tuple[bool, str], _Seen]]:
    totals: Counter[str | None] = Counter()
    seen: dict[tuple[bool, str], _Seen] = defaultdict(_Seen)

    def work(shard: Shard) -> Iterator[Progress | tuple[Shard, _native.Profiler]]:
        profiler = _native.Profiler()
        for batch in Reader(shard):
            profiler.add(batch)
            yield Progress()
        yield shard, profiler

    def consume(result: Progress | tuple[Shard, _native.Profiler]) -> None:
        if isinstance(result, Progress):
            return
        shard, profiler = result
        totals[shard.split] += profiler.records
        for name, is_list, records, kinds, lengths, odd, images, others in profiler.profiles():
            profile = seen[is_list, name]
            profile.records[shard.split] += records
            profile.kinds += Counter(dict(zip(KINDS, kinds, strict=True)))
            profile.lengths += Counter(lengths)
            if is_list:  # A step with no kind is an empty step.
                profile.lengths += Counter({0: kinds[KINDS.index(None)]})
            profile.non_finite += odd
            profile.images += images
            profile.other_strings += others
        if len(seen) > MAX_FEATURES:
            raise RecordgateError(f"the data has more than {MAX_FEATURES:,} features, the limit")

    for_each(to_shards(dataset, dataset.discover()), work, consume, jobs)
    return +totals, seen


def _rule(name: str, is_list: bool, seen: _Seen, totals: Counter[str | None]) -> Rule:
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


def _remarks(rule: Rule, seen: _Seen, records: int) -> Iterator[str]:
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
