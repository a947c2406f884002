"""The job behind `infer`: it counts what each feature looks like, over all records."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from recordgate import _native
from recordgate.errors import RecordgateError
from recordgate.jobs import Job, Output, Progress, Send
from recordgate.limits import MAX_FEATURES
from recordgate.records.discovery import Dataset
from recordgate.records.kinds import KINDS
from recordgate.records.planning import to_shards
from recordgate.records.reader import Reader
from recordgate.records.shard import Shard
from recordgate.report.parts import Part
from recordgate.report.tally import Tally


@dataclass
class FeatureProfile(Part):
    records: Counter[str | None] = field(default_factory=Counter)  # By split.
    kinds: Counter[str | None] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)  # Each shard's least and greatest.
    non_finite: int = 0
    images: int = 0
    other_strings: int = 0


class _Features(dict[tuple[bool, str], FeatureProfile]):
    """By whether it is a feature list, and its name."""

    def update(self, other: Any) -> None:
        for key, theirs in other.items():
            self.setdefault(key, FeatureProfile()).merge(theirs)
        if len(self) > MAX_FEATURES:
            raise RecordgateError(f"the data has more than {MAX_FEATURES:,} features, the limit")


@dataclass
class Profile(Part):
    records: Counter[str | None] = field(default_factory=Counter)  # By split.
    features: _Features = field(default_factory=_Features)


@dataclass(frozen=True)
class Profiling(Job[Profile]):
    """A shard is never split into spans, so that `lengths` is the same on every runner."""

    dataset: Dataset

    stages = ("scan",)

    def plan(self) -> Iterator[Output]:
        for number, shard in enumerate(to_shards(self.dataset, self.dataset.discover())):
            yield Progress(expected=shard.file.size)
            yield Send("scan", number, shard)

    def scan(self, key: int, shards: Iterable[Shard]) -> Iterator[Output]:
        for shard in shards:
            reader, scan = Reader(shard), _native.Scan()
            profiler = _native.Profiler(scan)
            for batch in reader:
                scan.feed(batch, [profiler])
                yield reader.progress()
            yield _to_tally(profiler, shard.file.split)

    def finish(self, tally: Tally) -> Profile:
        return tally[Profile]

    def pack(self, result: Profile) -> str:
        features = [
            [key, [n if isinstance(n, int) else list(n.items()) for n in vars(feature).values()]]
            for key, feature in result.features.items()
        ]
        return json.dumps([list(result.records.items()), features])

    def unpack(self, text: str) -> Profile:
        records, features = json.loads(text)
        profile = Profile(Counter(dict(records)))
        for key, packed in features:
            fields: list[Any] = [n if isinstance(n, int) else Counter(dict(n)) for n in packed]
            profile.features[tuple(key)] = FeatureProfile(*fields)
        return profile


def _to_tally(profiler: _native.Profiler, split: str | None) -> Tally:
    tally = Tally()
    profile = tally[Profile]
    profile.records = +Counter({split: profiler.records})
    for (
        name,
        is_list,
        records,
        kinds,
        lengths,
        non_finite,
        images,
        sounds,
        others,
        *_,
    ) in profiler.profiles():
        by_kind = +Counter(dict(zip(KINDS, kinds, strict=True)))
        empty_steps = by_kind[None] if is_list else 0  # A step with no kind is an empty step.
        by_length = Counter(lengths) + Counter({0: empty_steps})
        found = FeatureProfile(
            Counter({split: records}), by_kind, by_length, non_finite, images, sounds + others
        )
        profile.features[is_list, name] = found
    return tally
