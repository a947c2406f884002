"""What the rest of a validation needs to know of matching. Unlike the others, it needs no numpy."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from recordgate.contract.model import Distinct
from recordgate.jobs.cases import Topic
from recordgate.jobs.failures import CONFLICT, IN_TWO_SPLITS, REPEAT
from recordgate.report.parts import Part
from recordgate.report.values import Sample

FIRST_FIELD = 1 << 15  # What a logged case of the first `distinct` is about.
MOST_CLASSES = 200_000  # Of all splits together.
SAMPLED = 2048  # Records of train, from which its order is judged.
_CODES = {
    IN_TWO_SPLITS: "leaked-record",
    REPEAT: "duplicate-record",
    CONFLICT: "conflicting-labels",
}


@dataclass
class Matched(Part):
    """Each `distinct` goes by its name."""

    reached: set[str] = field(default_factory=set)  # Some record had values for it.
    reached_against: set[str] = field(default_factory=set)  # Some record of `--against` did.
    against: set[str] = field(default_factory=set)  # It has a match in `--against`.
    equal: Counter[tuple[str, int]] = field(default_factory=Counter)  # Unedited leaks, by split.


@dataclass
class Labels(Part):
    """A class goes by its split and its value."""

    counts: Counter[tuple[str | None, Any]] = field(default_factory=Counter)
    first: dict[tuple[str | None, Any], Sample] = field(default_factory=dict)  # Outside train.
    # The records of train with the least hashes: each hash, file, index and label.
    sample: list[tuple[int, str, int, Any]] = field(default_factory=list)
    too_many: bool = False

    def merge(self, other: Part) -> None:
        assert isinstance(other, Labels)
        self.counts.update(other.counts)
        for key, sample in other.first.items():
            self.first[key] = min(sample, self.first.get(key, sample), key=lambda s: s.order)
        self.sample = sorted(self.sample + other.sample, key=lambda item: item[:3])[:SAMPLED]
        if self.too_many or other.too_many or len(self.counts) > MOST_CLASSES:
            self.counts, self.first, self.too_many = Counter(), {}, True


def topic_of(rule: Distinct, what: int) -> Topic:
    return Topic(_CODES[what], rule.name, pairs=True)
