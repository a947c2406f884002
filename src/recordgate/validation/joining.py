"""The stages of a validation that compare records: they find repeated ids and records, and leaks.

1. `weigh` tells the join which splits are the largest, since a leak counts in the smaller ones.
2. `join` compares the hashes of one bucket.
3. `select` and `describe` look up the first few records that it found. See jobs/cases.py.
4. `charge` keeps a budget from counting such a record again for another finding.
"""

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from recordgate import _native
from recordgate.contract.budgets import budget_for
from recordgate.contract.model import Contract
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Numbered, Shard
from recordgate.jobs import Output, Send, cases
from recordgate.jobs.failures import IN_TWO_SPLITS, REPEAT, ListingJob, cases_in, send_cases
from recordgate.jobs.planning import to_join
from recordgate.jobs.spill import Shuffle
from recordgate.limits import MAX_PIXELS
from recordgate.progress import Progress
from recordgate.report.parts import Totals
from recordgate.report.tally import Tally
from recordgate.validation import pictures
from recordgate.validation.charges import Charges, share_with_the_join
from recordgate.validation.defaults import leaks
from recordgate.validation.defaults.presets import over_preset
from recordgate.validation.defaults.rules import ANYTHING, DEFAULTS


class _Sizes(NamedTuple):
    """What the join must know of the whole dataset."""

    splits: list[int]  # Their numbers, from the largest.
    preset: str | None


@dataclass(frozen=True, kw_only=True)
class Joining(ListingJob):
    contract: Contract | None  # With none, the defaults apply.
    keys_only: bool = False  # The contract has been cut down to its keys.
    max_pixels: int = MAX_PIXELS

    @property
    def base(self) -> Contract:
        """The rules that apply, less those that come from the dataset's norms."""
        return self.contract or (ANYTHING if self.keys_only else DEFAULTS)

    @property
    def _seeks_leaks(self) -> bool:
        return self.base.unique_records or self.base.disjoint_splits or self.base.defaults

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
            *(("join", "select", "describe") if self.keyed else ()),
            *(("charge",) if self._charges_cases else ()),
        )

    def for_shard(self, shard: Shard) -> "Joining":
        return self._with_preset(shard.reading.norms.preset)

    def _with_preset(self, name: str | None) -> "Joining":
        return replace(self, contract=over_preset(self.base, name)) if name else self

    def send_to_join(self, numbered: Numbered, scanned: Iterable[Any]) -> Iterator[Output]:
        """Sends on the key rows and the charges among what a scan yields. The rest passes."""
        records = 0
        for output in to_join(_native.deal_key_rows, scanned, numbered):
            if isinstance(output, Charges):
                if self._charges_cases:
                    yield Send("charge", numbered.number, output)
                continue
            records += output[Totals].records if isinstance(output, Tally) else 0
            yield output
        if self._seeks_leaks:
            split = numbered.shard.file.split, numbered.split_number
            preset = numbered.shard.reading.norms.preset
            yield Send("weigh", 0, (*split, records, numbered.buckets, preset))

    def weigh(self, key: int, shards: Iterable[tuple[Any, ...]]) -> Iterator[Output]:
        """Tells each bucket of the join which splits are the largest."""
        records, numbers = Counter[str | None](), {}
        for split, numbers[split], count, buckets, preset in shards:  # noqa: B007 (all have these)
            records[split] += count
        sizes = _Sizes([numbers[split] for split in leaks.by_size(records)], preset)
        yield from (
            Send("join", bucket, sizes) for bucket in range(buckets if sizes.splits[1:] else 0)
        )

    def join(self, key: int, pieces: Iterable[bytes | _Sizes]) -> Iterator[Output]:
        logs, sizes = bool(self.failures) or self._charges_cases, _Sizes([], None)
        with Shuffle() as added, Shuffle() as logged:
            join = _native.KeyJoin(False, partial(logged.add, 0) if logs else None)
            for piece in pieces:
                if isinstance(piece, _Sizes):
                    sizes = piece
                    continue
                join.add(piece)
                if logs:
                    added.add(0, piece)
                yield Progress()
            join.finish(sizes.splits)
            for piece in added.take_all():
                join.log_repeats(piece)
                yield Progress()
            job = self._with_preset(sizes.preset) if join.leaks else self
            for piece in logged.take_all():
                yield from send_cases([piece] if self.failures else [])
                yield from job._send_to_charge(piece) if self._charges_cases else ()
        for what, by_field in (REPEAT, join.duplicates), (IN_TWO_SPLITS, join.leaks):
            for key_field, found in by_field.items():
                if topic := job.topic_of(what, key_field):
                    yield from cases.offer(topic, found)
        if join.twins or join.leaking:
            tally = Tally()
            tally[leaks.Repeats].merge(leaks.Repeats(Counter(join.twins), join.leaking))
            yield tally

    def _send_to_charge(self, logged: bytes) -> Iterator[Output]:
        by_shard, topic_of = defaultdict(list), cache(self.topic_of)
        for location, _, what, about, _ in cases_in(logged):
            if (topic := topic_of(what, about)) and topic.code != "split-leak":  # It counts values.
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
        if what == REPEAT:
            return cases.Topic("duplicate-id", ",".join(id))
        if about:
            return cases.Topic("split-leak", group[about - 1], quotes=True)
        is_a_group = len(id) == 1 and id[0] in group  # Then it leaks exactly as that group does.
        return None if is_a_group else cases.Topic("split-leak", ",".join(id))

    def select(self, key: int, offers: Iterable[Any]) -> Iterator[Output]:
        return cases.select(offers, "describe", self.index_bits)

    def describe(self, key: int, values: Iterable[Any]) -> Iterator[Output]:
        second = cases.SecondPass(
            self.base.id, partial(pictures.picture_of, max_pixels=self.max_pixels)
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
