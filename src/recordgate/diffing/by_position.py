"""Pairs the records at the same index of shards with the same path. It needs no join."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from recordgate.datasets.discovery import Listing
from recordgate.diffing import reordering
from recordgate.diffing.compare import Comparison
from recordgate.diffing.job import SIDES, Diff, Pairs
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Numbered, Span
from recordgate.jobs import Output, Send
from recordgate.jobs.failures import with_failures
from recordgate.limits import NO_END
from recordgate.report.model import Report
from recordgate.report.tally import Tally
from recordgate.report.values import Finding

_FORMAT_WORD = re.compile(
    r"[._](tfrecords?|array_?records?|parquet|arrow|feather|jsonl|tar|tgz|gz|xz|bz2|zst)(?![a-z])"
)
_Partners = tuple[Numbered | None, Numbered | None]


@dataclass(frozen=True, kw_only=True)
class PositionDiff(Diff):
    @property
    def own_stages(self) -> tuple[str, ...]:
        return "match", "compare"

    def arrange(self, shards: list[Numbered], listings: list[Listing]) -> list[Numbered]:
        lone = any(found.single for found in listings) and all(len(f.files) == 1 for f in listings)
        names = {(s.shard.side, s.shard.name) for s in shards}
        numbers: dict[str, int] = defaultdict(lambda: len(numbers))

        formats = {s.shard.container for s in shards}
        crosses = len(formats) > 1 and not all(container.framing for container in formats)
        stems = {(side, _FORMAT_WORD.sub("", name or "")) for side, name in names}

        def partner_name(name: str) -> str:
            if crosses and not lone and len(stems) == len(names):
                return _FORMAT_WORD.sub("", name)
            bare = name.removesuffix(".gz")
            twins = any({(side, bare), (side, f"{bare}.gz")} <= names for side in SIDES)
            return "" if lone else name if twins else bare

        # Pairing by position takes a gap for damage and skips its partner, so it gets no gaps.
        return [
            s._replace(
                shard=s.shard.read_with(gapless=True),
                partners=numbers[partner_name(s.shard.file.name)],
            )
            for s in shards
        ]

    def dispatch(self, numbered: Numbered) -> Iterator[Output]:
        yield Send("match", numbered.partners, numbered)

    def match(self, key: int, values: Iterable[Numbered]) -> Iterator[Output]:
        shards = sorted(values, key=lambda numbered: numbered.number)
        control, candidate = ([s for s in shards if s.shard.side == side] for side in SIDES)
        for partners in _line_up(control, candidate):
            yield Send("compare", next(s for s in reversed(partners) if s).number, partners)

    def compare(self, key: int, values: Iterable[_Partners]) -> Iterator[Output]:
        for partners in values:
            failures = self.new_list()
            yield from with_failures(self._compare(*partners, failures), failures)

    def _compare(
        self, control: Numbered | None, candidate: Numbered | None, failures: list[Finding] | None
    ) -> Iterator[Output]:
        names = control.shard.name if control else None, candidate.shard.name if candidate else None
        split = next(s.shard.file.split for s in (candidate, control) if s)
        comparison = Comparison(self, split, failures, names)
        native = comparison.native
        readers = [Reader(s.shard, failures) if s else None for s in (control, candidate)]
        streams = [iter(reader or ()) for reader in readers]
        batches = [next(stream, None) for stream in streams]
        while any(batch is not None for batch in batches):
            before, after = batches
            if before is not None and after is not None:
                native.pair_in_order(before, after)
            for side, (batch, reader) in enumerate(zip(batches, readers, strict=True)):
                if batch is None or reader is None:
                    continue
                if before is None or after is None:
                    other = readers[1 - side]
                    native.add_surplus(batch, bool(side), other.frames_seen if other else 0)
                if batch.used_up:
                    batches[side] = next(streams[side], None)
                    yield reader.progress()
            yield from comparison.settle()
        tally = comparison.finish(names[1] or "").merge(
            reader.tally for reader in readers if reader
        )
        if candidate and native.pairs:
            tally[Pairs].by_split[candidate.split_number] = native.pairs
        yield tally

    def conclude(self, tally: Tally) -> Report:
        if note := reordering.advice(tally[reordering.Overlaps], has_id=bool(self.id)):
            tally.notes.add(note)
        return super().conclude(tally)


def _line_up(control: list[Numbered], candidate: list[Numbered]) -> Iterator[_Partners]:
    """Cuts the spans of two partner shards at the same indexes."""
    if not control or not candidate:
        yield from ((span, None) for span in control)
        yield from ((None, span) for span in candidate)
    elif len(control) == 1 or len(candidate) == 1:  # One side can be read only from its start.
        yield _with_span(control[0], Span()), _with_span(candidate[0], Span())
    else:
        firsts = [s.shard.span.first for s in candidate]
        firsts += [s.shard.span.first for s in control if s.shard.span.first > firsts[-1]]
        for first, stop in zip(firsts, [*firsts[1:], NO_END], strict=True):
            yield _cut(control, first, stop), _cut(candidate, first, stop)


def _cut(spans: list[Numbered], first: int, stop: int) -> Numbered:
    found = spans[bisect_right(spans, first, key=lambda s: s.shard.span.first) - 1]
    return _with_span(found, found.shard.span._replace(first=first, stop=stop))


def _with_span(numbered: Numbered, span: Span) -> Numbered:
    return numbered._replace(shard=replace(numbered.shard, span=span))
