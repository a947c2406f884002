"""Looks up the file, record and id for duplicates and leaks, which a join knows only by hash.

A join sees only hashes and locations, so it knows that record 12 of shard 3 repeats an id, but not
the id or the byte offset. Each such record is a case. To report the first few:

1. `offer`: each bucket of the join counts its cases, and sends on its first few.
2. `select`: one call keeps the first few of all buckets, and asks their shards for those records.
3. `SecondPass`: each of those shards is read again, as far as the last record asked for.
4. `add_findings`: at the end of the job, the counts and the records are put together.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from recordgate import _native
from recordgate.codecs.sniffing import is_image
from recordgate.errors import RecordgateError
from recordgate.formats.shard import Numbered
from recordgate.jobs import Output, Send
from recordgate.jobs.planning import SplitNames
from recordgate.report import wording, words
from recordgate.report.parts import Part
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import PREVIEWS_A_FINDING, Picture, Sample

if TYPE_CHECKING:
    from recordgate._native import _Case, _Cases

_EXCERPT = 590  # Characters, which a page shows whole.
AGAINST = "--against"  # The split of the other dataset's records.


class Topic(NamedTuple):
    code: str
    feature: str | None = None
    side: str | None = None
    quotes: bool = False  # Whether a sample quotes the value of `feature`.
    pairs: bool = False  # Whether both records are shown. A case's position is then 1 if edited.


class Wanted(NamedTuple):
    location: int
    feature: str | None = None  # With `position`, a value to quote.
    position: int = 0
    is_pictured: bool = False
    shown: str | None = None  # The features of a pair, with commas between.


_Draw = Callable[[_native.RecordView, Wanted], Picture | None]


@dataclass
class _Joined(Part):
    counts: Counter[tuple[Topic, int]] = field(default_factory=Counter)  # With the split's number.
    chosen: dict[Topic, list["_Case"]] = field(default_factory=dict)
    described: dict[Wanted, Sample] = field(default_factory=dict)


def offer(topic: Topic, cases: "_Cases") -> Iterator[Output]:
    counts, first = cases
    if counts:
        tally = Tally()
        tally[_Joined].counts.update({(topic, split): count for split, count in counts.items()})
        yield tally
        yield Send("select", 0, (topic, first))


def _wanted(topic: Topic, cases: Sequence["_Case"]) -> Iterator[tuple[Wanted, Wanted]]:
    """Each case's record, and the one that it is compared with."""
    for turn, (location, other, _, _, position) in enumerate(cases):
        if topic.pairs:
            yield Wanted(location, shown=topic.feature), Wanted(other, shown=topic.feature)
            continue
        this = Wanted(location, topic.feature, position) if topic.quotes else Wanted(location)
        yield this._replace(is_pictured=turn < PREVIEWS_A_FINDING), Wanted(other)


def select(
    offers: Iterable[tuple[Topic, list["_Case"]]], stage: str, bits: int
) -> Iterator[Output]:
    chosen: dict[Topic, list[_Case]] = defaultdict(list)
    for topic, cases in offers:
        chosen[topic] = sorted([*chosen[topic], *cases], key=lambda c: (c[0], c[4]))[:MAX_SAMPLES]
    tally = Tally()
    tally[_Joined].chosen.update(chosen)
    yield tally
    for wanted in {w for t, cases in chosen.items() for both in _wanted(t, cases) for w in both}:
        yield Send(stage, wanted.location >> bits, wanted)


class SecondPass:
    """Sorts out what a shard's second pass was sent, and describes the wanted records."""

    def __init__(self, id: Sequence[str], draw: _Draw | None = None) -> None:
        self.tally = Tally()
        self._id, self._draw = id, draw
        self._shards: list[Numbered] = []
        self._wanted: list[Wanted] = []

    def sort_out(self, values: Iterable[Any]) -> Iterator[bytes]:
        """Keeps the shard and what is wanted, and passes on the rest."""
        for value in values:
            if isinstance(value, Numbered):
                self._shards.append(value)
            elif isinstance(value, Wanted):
                self._wanted.append(value)
            else:
                yield value
        self._wanted.sort(key=lambda wanted: -wanted.location)

    @property
    def numbered(self) -> Numbered:
        if len(self._shards) != 1:
            raise RecordgateError("two batches of records drew the same random number; run again")
        return self._shards[0]

    @property
    def done(self) -> bool:
        return not self._wanted

    def add(self, batch: _native.Batch) -> None:
        shard, described = self.numbered.shard, self.tally[_Joined].described
        while self._wanted and len(batch):
            wanted = self._wanted[-1]
            index = self.numbered.index_of(wanted.location)
            if index > batch.index(len(batch) - 1):
                return
            for position in islice((i for i in range(len(batch)) if batch.index(i) == index), 1):
                [place] = batch.places(self._id, [position])
                quoted = quote(batch, position, wanted.feature, wanted.position)
                sample = wording.at(place, shard.name, shard.side, quoted)
                if self._draw and (wanted.is_pictured or wanted.shown):
                    picture = self._draw(_native.RecordView(batch, position), wanted)
                    sample = replace(sample, preview=picture)
                described[wanted] = sample
            if self._wanted.pop() not in described:
                raise self.changed()

    def changed(self) -> RecordgateError:
        return RecordgateError(f"{self.numbered.shard.file.path} changed while it was being read")


def quote(batch: _native.Batch, position: int, feature: str | None, number: int) -> str:
    """The value with this number, of one record's feature."""
    if feature is None:
        return ""
    features = _native.decode(batch.parser, batch.payload(position))
    assert isinstance(features, list)
    [values] = (
        lists[0][1] for name, is_list, lists, *_ in features if name == feature and not is_list
    )
    value = values[number]
    return "the image" if isinstance(value, bytes) and is_image(value) else wording.value(value)


def _where(sample: Sample) -> str:
    return f" at {words.place(Sample(sample.file, sample.record))}" if sample.file else ""


def _split(name: str | None) -> str:
    if name == AGAINST:
        return "the dataset of --against"
    return "the shards with no split" if name is None else f"split {name}"


_Describe = Callable[[Sample, Sample, str, str], str]
_DETAILS: dict[str, _Describe] = {
    "duplicate-id": lambda _, first, *__: f"the id was already used{_where(first)}",
    "split-leak": lambda this, first, here, there: (
        f"{this.detail or 'the id'} is in {here}, and in {there}{_where(first)}"
    ),
    "duplicate-record": lambda _, first, *__: f"an equal record came before{_where(first)}",
    "leaked-record": lambda _, first, here, there: (
        f"the record is in {here}, and in {there}{_where(first)}"
    ),
    "split-changed": lambda _, __, here, there: f"the record moved from {there} to {here}",
    "only-in-control": lambda *_: "the candidate has no partner for this record",
    "only-in-candidate": lambda *_: "the control has no partner for this record",
}


def describe(
    topic: Topic,
    this: Sample,
    other: Sample,
    split: str | None,
    other_split: str | None,
    position: int = 0,
) -> Sample:
    """A case's sample, from its record and the one that it is compared with."""
    if topic.pairs:
        how = "is like that" if position == 1 else "matches that"
        detail = f"its {topic.feature} {how} in {_split(other_split)}{_where(other)}"
        detail += ", which has another label" * (topic.code == "conflicting-labels")
        ours, theirs = this.preview, other.preview
        if isinstance(ours, Picture) and isinstance(theirs, Picture):
            ours, theirs = _excerpt(ours, theirs), _excerpt(theirs, ours)
            return replace(this, detail=detail, preview=replace(ours, other=theirs, stays=True))
        return replace(this, detail=detail, preview=None)
    detail = _DETAILS[topic.code](this, other, _split(split), _split(other_split))
    control = replace(other, side=None) if topic.code == "split-changed" else None
    return replace(this, detail=detail, control=control)


def _excerpt(own: Picture, other: Picture) -> Picture:
    """A long text is cut down to where it first has five words of the other."""
    if len(own.text) <= _EXCERPT:
        return own
    ours, theirs = (list(re.finditer(r"\w+", side.text.lower())) for side in (own, other))
    known = {tuple(word[0] for word in theirs[n : n + 5]) for n in range(len(theirs))}
    shared = (n for n in range(len(ours)) if tuple(word[0] for word in ours[n : n + 5]) in known)
    start = max(0, next((ours[n].start() for n in shared), 0) - 40)
    text = "\u2026" * bool(start) + own.text[start : start + _EXCERPT]
    return replace(own, text=text + "\u2026" * (start + _EXCERPT < len(own.text)))


def add_findings(tally: Tally) -> None:
    splits, joined = tally[SplitNames].by_number, tally[_Joined]
    for (topic, number), count in joined.counts.items():
        tally.add_in(splits[number], topic.code, topic.feature, count=count)
    for topic, cases in joined.chosen.items():
        for case, both in zip(cases, _wanted(topic, cases), strict=True):
            this, other = (joined.described[wanted] for wanted in both)
            sample = describe(topic, this, other, splits[case[2]], splits[case[3]], case[4])
            tally.add(topic.code, topic.feature, sample, count=0)
