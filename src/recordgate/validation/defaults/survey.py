"""Counts of what each feature holds, from which `norms.py` works out what is normal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import add
from typing import NamedTuple

from recordgate import _native
from recordgate.errors import RecordgateError
from recordgate.formats.shard import FeatureKey, FeatureLayout, Shard
from recordgate.report.parts import Part
from recordgate.validation.defaults.votes import Votes

_MOST_FEATURES = 1_000_000  # As the scanner allows in one shard.


class Facts(NamedTuple):
    """One feature over some records."""

    nulls: int = 0  # Records in which it has no kind.
    as_bytes: int = 0  # Records in which it has each kind.
    as_float: int = 0
    as_int64: int = 0
    floats: int = 0  # Above 0 if it has any float, and the next if one of them is finite.
    finite: int = 0
    other_strings: int = 0  # Values that start as neither an image nor a sound.
    images: int = 0
    sounds: int = 0
    long_strings: int = 0  # Values of 100 bytes or more.
    # These are counted only where splits are compared.
    long_lists: int = 0  # Records with many numbers but 0 and 1, such as tokens or an embedding.
    values: int = 0
    size: int = 0  # In bytes, with 8 for a number.

    @property
    def kinds(self) -> Counter[str]:
        return +Counter(INT64=self.as_int64, FLOAT=self.as_float, BYTES=self.as_bytes)

    @property
    def held(self) -> int:
        return self.as_bytes + self.as_float + self.as_int64

    @property
    def is_mixed(self) -> bool:
        return self.held > max(self.as_bytes, self.as_float, self.as_int64)

    @property
    def strings(self) -> int:
        return self.other_strings + self.images + self.sounds

    @property
    def medium(self) -> str | None:
        """Whether most of its values start as an "image" or as a "sound"."""
        if 2 * self.images > self.strings:
            return "image"
        return "sound" if 2 * self.sounds > self.strings else None

    @property
    def small_share(self) -> float:
        """1, unless it is of images, sounds, long texts or long lists. Then, the others' share."""
        if 0 < self.held <= 2 * self.long_lists:
            return 1 - self.long_lists / self.held
        large = max(self.images + self.sounds, self.long_strings)
        return 1 - large / self.strings if 0 < self.strings <= 2 * large else 1


def surveyor_for(scan: _native.Scan, shard: Shard) -> _native.Surveyor:
    return _native.Surveyor(scan, shard.reading.has_one_layout, shard.reading.norms.has_splits)


def _add_up(
    ours: dict[FeatureKey, tuple[int, ...]], theirs: dict[FeatureKey, tuple[int, ...]]
) -> None:
    for key, counts in theirs.items():
        ours[key] = tuple(map(add, ours[key], counts)) if key in ours else counts
    if len(ours) > _MOST_FEATURES:
        raise RecordgateError(f"the data has more than {_MOST_FEATURES:,} feature names, the limit")


@dataclass
class Survey(Part):
    records: Counter[str | None] = field(default_factory=Counter)  # By split, as is the next.
    counts: dict[str | None, dict[FeatureKey, tuple[int, ...]]] = field(default_factory=dict)
    layouts: Counter[FeatureLayout] = field(default_factory=Counter)
    samples: dict[tuple[str | None, FeatureKey], bytes] = field(default_factory=dict)  # Of values.
    votes: Votes = field(default_factory=Votes)

    @staticmethod
    def by(surveyor: _native.Surveyor, split: str | None) -> Survey:
        layouts = {
            FeatureLayout(name, stored_type, tuple(shape), sparse): records
            for name, stored_type, sparse, shape, records in surveyor.layouts()
        }
        samples = {(split, key): sample for key, sample in surveyor.samples().items()}
        return Survey(
            Counter({split: surveyor.records}), {split: surveyor.facts()}, Counter(layouts), samples
        )

    @staticmethod
    def of(shard: Shard, batches: Iterable[_native.Batch]) -> Survey:
        scan = _native.Scan()
        surveyor = surveyor_for(scan, shard)
        for batch in batches:
            scan.feed(batch, [surveyor])
        return Survey.by(surveyor, shard.file.split)

    def merge(self, other: Part) -> None:
        assert isinstance(other, Survey)
        self.records.update(other.records)
        self.votes.merge(other.votes)
        self.layouts.update(other.layouts)
        for key, sample in other.samples.items():
            self.samples[key] = _native.merge_samples(self.samples.get(key, b""), sample)
        for split, counts in other.counts.items():
            _add_up(self.counts.setdefault(split, {}), counts)

    def facts(self, *splits: str | None) -> dict[FeatureKey, Facts]:
        """Of these splits, or with none given, of all of them."""
        total: dict[FeatureKey, tuple[int, ...]] = {}
        for split in splits or self.counts:
            _add_up(total, self.counts.get(split, {}))
        return {key: Facts(*total[key]) for key in sorted(total)}
