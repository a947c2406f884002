"""Pairs records by id or by content.

The first pass reduces each record to a 48-byte row, and the rows are joined. The second pass
reads only the shards that hold a differing pair or a sample, and sends on only those pairs, if
possible with only the features that changed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from os import fsencode
from typing import Any, NamedTuple

from isal import igzip_lib

from recordgate import _native
from recordgate.datasets.discovery import Listing
from recordgate.diffing import narrowing
from recordgate.diffing.clues import Clues
from recordgate.diffing.compare import Comparison
from recordgate.diffing.job import SIDES, Diff, Pairs
from recordgate.diffing.tolerances import Needed
from recordgate.diffing.unlike import unlike_features
from recordgate.formats.reader import Reader, RecordCounts
from recordgate.formats.shard import File, Numbered
from recordgate.jobs import Output, Send, cases
from recordgate.jobs.failures import IN_TWO_SPLITS, REPEAT, UNPAIRED, send_cases, with_failures
from recordgate.jobs.planning import ROWS_A_FLUSH, split_name_of, to_join
from recordgate.jobs.sharing import shared
from recordgate.jobs.spill import Shuffle, gather
from recordgate.progress import Progress
from recordgate.report import wording
from recordgate.report.codes import ERROR
from recordgate.report.model import Report
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Finding, Sample
from recordgate.report.words import listing

_BYTES_A_FLUSH = 8 << 20
_MOST_IN_CENSUS = 5000


@dataclass
class _Kinds(Part):
    # By the feature's name, the side, and the kind that the record holds it with.
    records: Counter[tuple[str, str, str]] = field(default_factory=Counter)


class _Source(NamedTuple):
    file: File
    changed: narrowing.Changed | None = None


def _without(values: Iterable[Any], kind: type, aside: list[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, kind):
            aside.append(value)
        else:
            yield value


@dataclass(frozen=True, kw_only=True)
class KeyDiff(Diff):
    @property
    def own_stages(self) -> tuple[str, ...]:
        return "scan", "join", "select", "fetch", *(["compare"] if self.pair == "id" else [])

    @property
    def _narrows(self) -> bool:
        """Whether a feature with equal values in every pair can be left out of the comparison."""
        needs_all = self.tolerances.tries_ignored or self.tolerances.renames
        return self.pair == "id" and not (needs_all or self.in_memory)

    def dispatch(self, numbered: Numbered) -> Iterator[Output]:
        yield Send("scan", numbered.number, numbered)
        yield Send("fetch", numbered.number, numbered)
        yield from self.send_for_cases(numbered)

    def scan(self, key: int, values: Iterable[Numbered]) -> Iterator[Output]:
        for numbered in values:
            if self.in_memory:  # No plan has seen it.
                yield split_name_of(numbered)
            failures = self.new_list()
            rows = self._scan_shard(numbered, failures)
            yield from with_failures(to_join(_native.deal_pair_rows, rows, numbered), failures)

    def arrange(self, shards: list[Numbered], listings: list[Listing]) -> list[Numbered]:
        shards = super().arrange(shards, listings)
        sides = [[s.shard for s in shards if s.shard.side == side] for side in SIDES]
        if not all(sides) or not shards[0].shard.reading.logical:
            return shards
        control, candidate = (max(side, key=lambda shard: shard.file.size) for side in sides)
        unlike = unlike_features(control, candidate, self.tolerances.renames)
        return [s._replace(shard=s.shard.read_with(unlike=unlike)) for s in shards]

    def _scan_shard(
        self, numbered: Numbered, failures: list[Finding] | None
    ) -> Iterator[Output | bytes]:
        reader = Reader(numbered.shard, failures)
        batches, collect = reader.with_progress(), partial(self._collect, numbered, failures)
        yield from shared(batches, collect, collect) if failures is None else collect(batches)
        yield reader.tally

    def _collect(
        self,
        numbered: Numbered,
        failures: list[Finding] | None,
        batches: Iterator[tuple[_native.Batch, Progress]],
    ) -> Iterator[Output | bytes]:
        shard = numbered.shard
        tally, scan = Tally(shard.file.split, failures), _native.Scan()
        for old, new in self.tolerances.renames.items() if shard.side == "control" else ():
            scan.rename(old, new)
        ledger, tolerances = self.new_ledger(), self.tolerances
        if any(shard.reading.unlike):
            tolerances = replace(tolerances, unlike=shard.reading.unlike)
        collector = _native.PairCollector(
            scan,
            self.id,
            self.group,
            self.pair == "id",
            shard.reading.logical or self.takes_digests,  # A digest holds in every format.
            tolerances.counting(tally),
            ledger.native,
        )
        if self.takes_clues and self.pair == "content":
            collector.count_non_finite()
        if failures is not None:
            collector.describe_all()
        for batch, progress in batches:
            fed = 0
            while fed < len(batch):
                fed = scan.feed_until_full(batch, [collector], fed)
                wording.add_hits(tally, collector.take_hits(), shard.name, shard.side)
                yield Progress()
            yield progress
            if collector.row_count >= ROWS_A_FLUSH:
                yield collector.take_rows()
        yield collector.take_rows()
        if self._narrows:
            yield narrowing.offer_sums(numbered.number, collector.sums())
        tally[Needed].features.update(scan.renamed())
        ledger.close(tally, shard.file.split)
        for name, count in collector.non_finite():
            tally[Clues].spoiled[name] += count if shard.side == "candidate" else -count
        for name, kind, count in sorted(collector.census())[:_MOST_IN_CENSUS]:
            tally[_Kinds].records[name, shard.side or "", kind] += count
            if self.takes_clues:
                clues = tally[Clues]
                (clues.held if shard.side == "candidate" else clues.held_before)[name] += count
        yield tally

    def join(self, key: int, pieces: Iterable[bytes]) -> Iterator[Output]:
        by_id, ledger = self.pair == "id", self.new_ledger()
        with Shuffle() as logged:
            log = partial(logged.add, 0) if self.failures else None
            fetches_equal = by_id and self.tolerances.compares_equal
            rows = gather(pieces)
            join = _native.PairJoin(rows, self.index_bits, by_id, fetches_equal, log, ledger.native)
            yield from send_cases(logged.take_all())
        tally = Tally()
        tally[Pairs].by_split.update(join.pairs)
        ledger.close(tally, of_join=True)
        yield tally
        yield from cases.offer(self.topic_of(IN_TWO_SPLITS, 0), join.moved)
        for side in False, True:
            yield from cases.offer(self.topic_of(REPEAT, side), join.duplicates(side))
            yield from cases.offer(self.topic_of(UNPAIRED, side), join.unpaired(side))
        requests = join.take_requests()
        if self._narrows and (requests or not join.is_one_to_one):
            joined = narrowing.Joined(bool(requests), join.is_one_to_one)
            yield Send("select", narrowing.KEY, joined)
        while requests:
            yield from (Send("fetch", *piece) for piece in requests)
            requests = join.take_requests()

    def select(self, key: int, offers: Iterable[Any]) -> Iterator[Output]:
        if key == narrowing.KEY:
            return narrowing.tell_shards(offers, lambda name: self.tolerances.of(name).rescales)
        return cases.select(offers, "fetch", self.index_bits)

    def fetch(self, key: int, values: Iterable[Any]) -> Iterator[Output]:
        second = cases.SecondPass(self.id_of(SIDES[key % 2]))
        changed: list[narrowing.Changed] = []
        requests = gather(second.sort_out(_without(values, narrowing.Changed, changed)))
        if second.done and not len(requests):
            return
        shard, first_location = second.numbered.shard, second.numbered.first_location
        fetcher = _native.Fetcher(requests, first_location, fsencode(shard.file.name))
        if changed:
            needed = *self.id_of(shard.side), *self.id, *self.group, *changed[0].names
            fetcher.keep_only(needed)
            shard = shard.read_with(needed=needed)
        reader = Reader(shard)
        unread = shard.file.size
        yield Progress(expected=unread)
        for batch in reader:
            second.add(batch)
            fetcher.add(batch)
            if fetcher.done or fetcher.held >= _BYTES_A_FLUSH:
                for bucket, piece in fetcher.take():
                    # Light compression costs less than the disk or the network that it saves.
                    yield Send("compare", bucket, igzip_lib.compress(piece, 1))
                    if shard.side == "candidate":
                        yield Send("compare", bucket, _Source(shard.file, *changed))
            yield (step := reader.progress())
            unread -= step.done
            if second.done and fetcher.done:
                yield Progress(expected=-unread)
                yield second.tally
                return
        raise second.changed()

    def compare(self, key: int, values: Iterable[bytes | _Source]) -> Iterator[Output]:
        """A bucket's candidates are all of one shard. The values are records, and their source."""
        sources: list[_Source] = []
        fetched = gather(map(igzip_lib.decompress, _without(values, _Source, sources)))
        (file, changed), failures = sources[0], self.new_list()
        comparison = Comparison(self, file.split, failures)
        if changed:
            comparison.native.compare_only(changed.names)
        comparison.native.load_fetched(fetched)

        def outputs() -> Iterator[Output]:
            is_done = False
            while not is_done:
                is_done = comparison.native.compare_fetched()
                yield from comparison.settle()
            yield comparison.finish(file.name)

        yield from with_failures(outputs(), failures)

    def conclude(self, tally: Tally) -> Report:
        cases.add_findings(tally)
        if self.pair == "content":
            for glob, demands_change in self.tolerances.inexact(tally):
                detail = "pairing by content is exact, so this tolerance did not apply"
                # Equal records, which are all that pass, are just what a rescaling forbids.
                severity = ERROR if demands_change else None
                hint = "Pair by id to use it."
                tally.add("not-checked", glob, Sample(detail=detail), severity=severity, hint=hint)
        if not tally.features("missing-feature"):  # Records with no id are not in the census.
            _explain_few_pairs(tally)
        return super().conclude(tally)


def _explain_few_pairs(tally: Tally) -> None:
    totals = {side: tally[RecordCounts].total(side) for side in SIDES}
    if 2 * tally[Pairs].by_split.total() >= min(totals.values()):
        return
    shares: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: {s: {} for s in SIDES})
    for (name, side, kind), count in sorted(tally[_Kinds].records.items()):
        shares[name][side][kind or "no kind"] = count / totals[side]
    unlike = []
    for name, sides in shares.items():
        for kinds in sides.values():
            if (absent := 1 - sum(kinds.values())) > 1e-12:
                kinds["absent"] = absent
        before, after = sides.values()
        gap = max(abs(before.get(kind, 0) - after.get(kind, 0)) for kind in {*before, *after})
        if gap > 0.1 or before.keys() != after.keys():
            unlike.append((-gap, f"{name} ({_mix(before)} became {_mix(after)})"))
    if unlike:
        names = listing([text for _, text in sorted(unlike)], most=6)
        tally.notes.add(f"Few records pair. These features differ in kind or presence: {names}.")


def _mix(kinds: dict[str, float]) -> str:
    if len(kinds) == 1:
        return next(iter(kinds))
    ranked = sorted(kinds.items(), key=lambda item: -item[1])
    return " + ".join(f"{share * 100:.4g}% {kind}" for kind, share in ranked)
