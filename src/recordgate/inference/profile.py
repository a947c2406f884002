"""The first pass of `infer`: it counts what each feature looks like, over all records."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from recordgate import _native
from recordgate.datasets.discovery import Dataset
from recordgate.datasets.shards import to_shards
from recordgate.errors import RecordgateError
from recordgate.formats.reader import Reader
from recordgate.formats.shard import File, Reading, Shard
from recordgate.inference.sampling import Glimpse, Key, SampledRecord, Sampler, sampled_shards
from recordgate.jobs import Output, PicklingJob, Send
from recordgate.kinds import KINDS
from recordgate.limits import MAX_FEATURES
from recordgate.progress import Progress
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.stats.values import SplitStatistics
from recordgate.validation.defaults.survey import Survey
from recordgate.validation.summaries import Summaries


@dataclass
class FeatureProfile:
    records: Counter[str | None] = field(default_factory=Counter)  # By split.
    kinds: Counter[str | None] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)  # How many lists have each.
    non_finite: int = 0
    least: float = math.inf  # Of the finite numbers.
    greatest: float = -math.inf
    constant: int | None = None  # The hash of its values, if they are the same in every record.

    def merge(self, other: FeatureProfile) -> None:
        is_same = not self.records or self.constant == other.constant
        self.constant = other.constant if is_same else None
        self.least, self.greatest = min(self.least, other.least), max(self.greatest, other.greatest)
        self.non_finite += other.non_finite
        for name in "records", "kinds", "lengths":
            getattr(self, name).update(getattr(other, name))


class _Features(dict[Key, FeatureProfile]):
    def update(self, other: Any) -> None:
        for key, theirs in other.items():
            if key not in self:
                self[key] = FeatureProfile()
            self[key].merge(theirs)
        if len(self) > MAX_FEATURES:
            raise RecordgateError(f"the data has more than {MAX_FEATURES:,} features, the limit")


@dataclass
class Profile(Part):
    records: Counter[str | None] = field(default_factory=Counter)  # By split.
    features: _Features = field(default_factory=_Features)
    samples: dict[int, list[SampledRecord]] = field(default_factory=dict)  # By shard.
    survey: Survey = field(default_factory=Survey)
    readings: dict[None, Reading] = field(default_factory=dict)  # The one that its shards have.
    summaries: Summaries = field(default_factory=Summaries)
    # Each shard's file, with the number of its records and a hash of a sample of them.
    shards: dict[int, tuple[File, tuple[int, int]]] = field(default_factory=dict)

    def merge(self, other: Part) -> None:
        assert isinstance(other, Profile)
        self.survey.merge(other.survey)
        self.summaries.merge(other.summaries)
        for name in "records", "features", "samples", "readings", "shards":
            getattr(self, name).update(getattr(other, name))

    @cached_property
    def whole(self) -> _native.Summary:
        whole = _native.Summary()
        for summary in self.summaries.by_split.values():
            whole.merge(summary)
        return whole

    @cached_property
    def statistics(self) -> dict[str | None, SplitStatistics]:
        from recordgate.stats.describing import describe_split  # Imports numpy.

        return {s: describe_split(own) for s, own in self.summaries.by_split.items() if own.records}

    @cached_property
    def sampled_splits(self) -> list[str | None]:
        """The split of each record of the sample."""
        return [self.shards[n][0].split for n, some in sorted(self.samples.items()) for _ in some]

    @cached_property
    def sample(self) -> dict[Key, dict[int, Glimpse]]:
        """Each feature's glimpses, by their record's position in the sample."""
        by_feature: dict[Key, dict[int, Glimpse]] = {}
        records = (record for _, some in sorted(self.samples.items()) for record in some)
        for position, record in enumerate(records):
            for key, glimpse in record.items():
                if key in self.features:  # A partition's date has no profile, and gets no rule.
                    by_feature.setdefault(key, {})[position] = glimpse
        return dict(sorted(by_feature.items()))


@dataclass(frozen=True)
class Profiling(PicklingJob[Profile]):
    """A shard is never split into spans, so that the result is the same on every runner."""

    dataset: Dataset
    describes: bool = False  # Whether to make statistics too.

    stages = ("scan",)

    def plan(self) -> Iterator[Output]:
        shards = to_shards(self.dataset, self.dataset.discover())
        sampled = sampled_shards([shard.file.split for shard in shards])
        for number, shard in enumerate(shards):
            yield Progress(expected=shard.file.size)
            yield Send("scan", number, (shard, len(sampled) if number in sampled else 0))

    def scan(self, key: int, values: Iterable[tuple[Shard, int]]) -> Iterator[Output]:
        """A shard that is sampled comes with the number of such shards."""
        for shard, sampled in values:
            reader, scan, sampler = Reader(shard), _native.Scan(), Sampler(sampled)
            profiler = _native.Profiler(scan)
            surveyor = _native.Surveyor(scan, shard.reading.has_one_layout, self.describes)
            summarizers = [_native.Summarizer(scan, None, [])] if self.describes else []
            for batch in reader:
                scan.feed(batch, [profiler, surveyor, *summarizers])
                if sampled:
                    sampler.add(batch)
                yield reader.progress()
            tally = _to_tally(profiler, shard.file.split)
            tally[Profile].samples = {key: sampler.records} if sampled else {}
            tally[Profile].survey = Survey.by(surveyor, shard.file.split)
            tally[Profile].readings = {None: shard.reading}
            for summary in (summarizer.take() for summarizer in summarizers):
                tally[Profile].summaries.by_split[shard.file.split] = summary
                digest = summary.records, hash(tuple(sorted(summary.fingerprints().items())))
                tally[Profile].shards[key] = shard.file, digest
            yield tally

    def finish(self, tally: Tally) -> Profile:
        return tally[Profile]


def _to_tally(profiler: _native.Profiler, split: str | None) -> Tally:
    tally = Tally()
    profile = tally[Profile]
    profile.records = +Counter({split: profiler.records})
    for name, is_list, records, kinds, lengths, *rest in profiler.profiles():
        by_kind = Counter({kind: n for kind, n in zip(KINDS, kinds, strict=True) if n})
        by_length = Counter(lengths)
        if is_list and by_kind[None]:  # A step with no kind is an empty step.
            by_length[0] += by_kind[None]
        found = FeatureProfile(Counter({split: records}), by_kind, by_length, *rest)
        profile.features[is_list, name] = found
    return tally
