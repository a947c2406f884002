"""The stages of a validation that compare records: they find repeated ids and records, and leaks.

1. `weigh` tells the join which splits are the largest, since a leak counts in the smaller ones.
2. `join` compares the hashes of one bucket. For SIMILAR, `score` and `judge` go on from there.
3. `select` and `describe` look up the first few records that it found. See jobs/cases.py.
4. `charge` keeps a budget from counting such a record again for another finding.
"""

import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from recordgate import _native
from recordgate.contract.budgets import budget_for
from recordgate.contract.model import Contract, Distinct
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Norms, Numbered, Shard
from recordgate.jobs import Output, Send, cases
from recordgate.jobs.failures import IN_TWO_SPLITS, REPEAT, ListingJob, cases_in, send_cases
from recordgate.jobs.planning import split_name_of, to_join
from recordgate.jobs.spill import Shuffle
from recordgate.limits import MAX_PIXELS
from recordgate.matching import is_match_piece, rule_of
from recordgate.matching.against import Against
from recordgate.matching.findings import FIRST_FIELD, topic_of
from recordgate.progress import Progress
from recordgate.report.parts import Totals
from recordgate.report.tally import Tally
from recordgate.report.values import Picture
from recordgate.validation import pictures
from recordgate.validation.charges import Charges, share_with_the_join
from recordgate.validation.defaults import leaks
from recordgate.validation.defaults.presets import over_preset
from recordgate.validation.defaults.rules import ANYTHING, DEFAULTS, distincts_of


class _Sizes(NamedTuple):
    """What the join must know of the whole dataset."""

    splits: list[int]  # Their numbers, from the largest.
    norms: Norms
    buckets: int


def _deal(
    rules: Sequence[Distinct], piece: bytes, first: int, split: int, buckets: int
) -> list[tuple[int, bytes]]:
    if not is_match_piece(piece):
        return _native.deal_key_rows(piece, first, split, buckets)
    from recordgate.matching.rows import place  # Imports numpy.

    return place(piece, first, split, buckets) if rules[rule_of(piece)].most_repeats else []


@dataclass(frozen=True, kw_only=True)
class Joining(ListingJob):
    contract: Contract | None  # With none, the defaults apply.
    keys_only: bool = False  # The contract has been cut down to its keys.
    max_pixels: int = MAX_PIXELS
    against: Against | None = None

    @property
    def base(self) -> Contract:
        """The rules that apply, less those that come from the dataset's norms."""
        return self.contract or (ANYTHING if self.keys_only else DEFAULTS)

    @property
    def _seeks_leaks(self) -> bool:
        base = self.base
        return base.unique_records or base.disjoint_splits or base.defaults or bool(base.distincts)

    @property
    def _similar_stages(self) -> tuple[str, ...]:
        return ("score", "judge") if any(rule.is_similar for rule in self.base.distincts) else ()

    @property
    def _logs(self) -> bool:
        """Whether anything needs every case of the join."""
        return bool(self.failures) or self._charges_cases

    @property
    def keyed(self) -> bool:
        return bool(self.base.id or self.base.group or self._seeks_leaks)

    @cached_property
    def _charges_cases(self) -> bool:
        return self.keyed and share_with_the_join(self.base)

    @property
    def join_stages(self) -> tuple[str, ...]:
        return (
            *(("weigh",) if self._seeks_leaks else ()),
            *(("scan_against",) if self.against and self._seeks_leaks else ()),
            *(("join", *self._similar_stages, "select", "describe") if self.keyed else ()),
            *(("charge",) if self._charges_cases else ()),
        )

    def for_shard(self, shard: Shard) -> "Joining":
        return self._with_norms(shard.reading.norms)

    def _with_norms(self, norms: Norms) -> "Joining":
        if not (norms.preset or norms.large):
            return self
        contract, distincts = over_preset(self.base, norms.preset), distincts_of(self.base, norms)
        return replace(self, contract=replace(contract, distincts=distincts))

    def send_to_join(self, numbered: Numbered, scanned: Iterable[Any]) -> Iterator[Output]:
        """Sends on the key rows and the charges among what a scan yields. The rest passes."""
        records, norms = 0, numbered.shard.reading.norms
        deal = partial(_deal, distincts_of(self.base, norms))
        for output in to_join(deal, scanned, numbered):
            if isinstance(output, Charges):
                if self._charges_cases:
                    yield Send("charge", numbered.number, output)
                continue
            records += output[Totals].records if isinstance(output, Tally) else 0
            yield output
        if self._seeks_leaks:
            split = numbered.shard.file.split, numbered.split_number
            shared = Norms(preset=norms.preset, large=norms.large, repeats=norms.repeats)
            yield Send("weigh", 0, (*split, records, numbered.buckets, shared))

    def weigh(self, key: int, shards: Iterable[tuple[Any, ...]]) -> Iterator[Output]:
        """Tells each bucket of the join which splits are the largest."""
        records, numbers = Counter[str | None](), {}
        for split, numbers[split], count, buckets, norms in shards:  # noqa: B007 (all have these)
            records[split] += count
        sizes = _Sizes([numbers[split] for split in self.ranked(records)], norms, buckets)
        rules = distincts_of(self.base, norms)
        for stage in (
            ("join", *self._similar_stages) if sizes.splits[1:] or rules or norms.preset else ()
        ):
            yield from (Send(stage, bucket, sizes) for bucket in range(buckets))
        for numbered in self.against.shards() if self.against and rules else ():
            yield Send("scan_against", numbered.number, (numbered._replace(buckets=buckets), rules))
            yield Send("describe", numbered.number, numbered)
            yield from self.send_for_cases(numbered)
            yield split_name_of(numbered)

    def ranked(self, records: Mapping[str | None, int]) -> list[str | None]:
        """A leak counts in every split but the first of these that holds it."""
        return leaks.by_size(records)

    def scan_against(self, key: int, values: Iterable[Any]) -> Iterator[Output]:
        assert self.against
        for numbered, rules in values:
            scanned = self.against.scan(numbered.shard, rules, self.max_pixels)
            yield from to_join(partial(_deal, rules), scanned, numbered)

    def join(self, key: int, pieces: Iterable[bytes | _Sizes]) -> Iterator[Output]:
        logs, sizes = self._logs, _Sizes([], Norms(), 0)
        with Shuffle() as added, Shuffle() as logged, Shuffle() as matched:
            join = self.new_join(partial(logged.add, 0) if logs else None)
            for piece in pieces:
                if isinstance(piece, _Sizes):
                    sizes = piece
                    continue
                if is_match_piece(piece):
                    matched.add(0, piece)
                    continue
                join.add(piece)
                if logs:
                    added.add(0, piece)
                yield Progress()
            join.finish(sizes.splits)
            for piece in added.take_all():
                join.log_repeats(piece)
                yield Progress()
            job = (
                self._with_norms(sizes.norms)
                if join.leaks or join.duplicates or matched.keys()
                else self
            )
            for piece in logged.take_all():
                yield from job.send_logged(piece)
            yield from job._pair(matched.take_all(), sizes) if matched.keys() else ()
        for what, by_field in (REPEAT, join.duplicates), (IN_TWO_SPLITS, join.leaks):
            for key_field, found in by_field.items():
                if topic := job.topic_of(what, key_field):
                    yield from cases.offer(topic, found)
        if join.twins or join.leaking:
            tally = Tally()
            tally[leaks.Repeats].merge(leaks.Repeats(Counter(join.twins), join.leaking))
            yield tally

    score = judge = join  # They get no key rows, and only matching's.

    def new_join(self, log: Callable[[bytes], object] | None) -> _native.KeyJoin:
        return _native.KeyJoin(False, log)

    def _pair(self, pieces: Iterable[bytes], sizes: _Sizes) -> Iterator[Output]:
        from recordgate.matching.pairing import Pairing  # Imports numpy.

        pairing = Pairing(self.base.distincts, sizes.splits, sizes.buckets, self._logs)
        for output in pairing.run(pieces):
            yield from self.send_logged(output) if isinstance(output, bytes) else [output]

    def send_logged(self, piece: bytes) -> Iterator[Output]:
        yield from send_cases([piece] if self.failures else [])
        yield from self._send_to_charge(piece) if self._charges_cases else ()

    def _send_to_charge(self, logged: bytes) -> Iterator[Output]:
        by_shard, topics = defaultdict(list), cache(self.topic_of)
        for location, _, what, about, _ in cases_in(logged):
            if (topic := topics(what, about)) and topic.code != "split-leak":  # It counts values.
                number, position = divmod(location, 1 << self.index_bits)
                by_shard[number].append((position, topic.code, topic.feature))
        yield from (Send("charge", key, pickle.dumps(some)) for key, some in by_shard.items())

    def charge(self, key: int, values: Iterable[Charges | bytes]) -> Iterator[Output]:
        """Counts the records of a shard that a budget has from the join, and once more besides."""
        charges, budget_of = Charges(), cache(partial(budget_for, self.base.budgets))
        with Shuffle() as from_join:
            for value in values:
                from_join.add(0, value) if isinstance(value, bytes) else charges.merge(value)
            for piece in from_join.take_all():
                for position, code, feature in pickle.loads(piece):
                    if budget := budget_of(code, feature):
                        charges.add(budget, charges.first + position, (code, feature))
        charges.add_overlaps(tally := Tally())
        yield tally

    def id_of(self, side: str | None) -> tuple[str, ...]:
        return self.base.id

    def topic_of(self, what: int, about: int) -> cases.Topic | None:
        """`about` is the field of the key rows."""
        id, group = self.base.id, self.base.group
        if about in (_native.CONTENT, _native.UNIQUE_CONTENT):
            return cases.Topic("duplicate-record" if what == REPEAT else "leaked-record")
        if about >= FIRST_FIELD:
            return topic_of(self.base.distincts[about - FIRST_FIELD], what)
        if what == REPEAT:
            return cases.Topic("duplicate-id", ",".join(id))
        if about:
            return cases.Topic("split-leak", group[about - 1], quotes=True)
        is_a_group = len(id) == 1 and id[0] in group  # Then it leaks exactly as that group does.
        return None if is_a_group else cases.Topic("split-leak", ",".join(id))

    def select(self, key: int, offers: Iterable[Any]) -> Iterator[Output]:
        return cases.select(offers, "describe", self.index_bits)

    def _draw(self, view: _native.RecordView, wanted: cases.Wanted) -> Picture | None:
        if not wanted.shown:
            return pictures.picture_of(view, wanted.feature, self.max_pixels)
        names = wanted.shown.split(",")
        names += [self.against.feature] if self.against and self.against.feature else []
        return pictures.shown_of(view, names, self.base.label, self.max_pixels)

    def describe(self, key: int, values: Iterable[Any]) -> Iterator[Output]:
        second = cases.SecondPass(self.base.id, self._draw)
        list(second.sort_out(values))
        if not second.done:
            for batch in Reader(second.numbered.shard):
                second.add(batch)
                if second.done:
                    yield second.tally
                    return
                yield Progress()
            raise second.changed()
