"""What samples of hashes show: a vocabulary that was replaced, and records that came again.

A sample has every hash up to its greatest, so two can be compared exactly below the lesser end.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from recordgate.drifting import chance
from recordgate.drifting.limits import Limits, Move
from recordgate.drifting.shares import FIVE_POINTS
from recordgate.stats.phrases import percent
from recordgate.stats.pooling import Pooled
from recordgate.stats.values import FEWEST_RECORDS, StatisticsValues

_NO_END = "g"  # After every hash.
_RARE = 0.005
_REPEATED = 0.99
# Where records repeat by nature, one that is alone in a span is alone in another with a chance of
# 1/e at most. So many are then all alone in both about once in 20,000 pairs of spans.
_FEWEST_ALONE = 10


class _Sample(NamedTuple):
    counts: dict[str, int]
    end: str

    @staticmethod
    def of(counts: dict[str, int], *, is_whole: bool) -> "_Sample":
        return _Sample(counts, _NO_END if is_whole else max(counts, default=""))


def _up_to(end: str, samples: Iterable[_Sample]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for sample in samples:
        counts.update({hash: count for hash, count in sample.counts.items() if hash <= end})
    return counts


def _fingerprints(statistics: StatisticsValues) -> list[_Sample]:
    return [
        _Sample.of(own, is_whole=sum(own.values()) == split.records)
        for split in statistics.splits.values()
        if (own := split.fingerprints)
    ]


def repeated(
    others: Mapping[str, StatisticsValues], current: StatisticsValues
) -> tuple[float, list[str]] | None:
    """Of the rarest records of `current`, the share that `others` have once, and which have them.

    None unless it is enough to make `current` a repeat. The rarest occur once, or twice in a copy
    that was delivered twice.
    """
    old, new = {name: _fingerprints(own) for name, own in others.items()}, _fingerprints(current)
    end = min((sample.end for own in (*old.values(), new) for sample in own), default="")
    after = _up_to(end, new)
    if len(after) < _FEWEST_ALONE:
        return None
    most = sorted(after.values())[_FEWEST_ALONE - 1]
    rarest = {hash for hash, count in after.items() if count <= most}
    before = _up_to(end, (sample for own in old.values() for sample in own))
    share = sum(before[hash] == 1 for hash in rarest) / len(rarest)
    if share <= _REPEATED:
        return None
    return share, [name for name, own in old.items() if rarest & _up_to(end, own).keys()]


def rare_share(side: Pooled) -> float:
    """The share of its strings that are not among the common ones."""
    least = max(_RARE, FEWEST_RECORDS / side.sample_size)
    return 1 - sum(share for share in side.shares.values() if share >= least)


def vocabulary(side: Pooled) -> list[_Sample]:
    """One for each baseline that has one. It counts the records that hold each string."""
    return [
        _Sample.of(part.sample, is_whole=part.is_exact and len(part.sample) == part.distinct)
        for part in side.parts
        if part.sample
    ]


def recurs(side: Pooled) -> bool:
    """Whether it has many rare strings, and most of their records share theirs with another."""
    counts = _up_to(_NO_END, vocabulary(side)).values()
    return rare_share(side) >= FIVE_POINTS and 2 * sum(n for n in counts if n > 1) > sum(counts)


def vocabulary_moves(old: Pooled, new: Pooled, limits: Limits) -> Iterator[Move]:
    earlier, now = vocabulary(old), vocabulary(new)
    if not (earlier and now) or min(rare_share(old), rare_share(new)) < FIVE_POINTS:
        return
    end = min(sample.end for sample in (*earlier, *now))
    before, after = _up_to(end, earlier), _up_to(end, now)
    n, m = sum(part.present for part in old.parts if part.sample), new.present
    is_rare = {
        hash: before[hash] < max(_RARE * n, FEWEST_RECORDS * len(earlier))
        or after[hash] < max(_RARE * m, FEWEST_RECORDS)
        for hash in {*before, *after}
    }
    rare = [hash for hash in sorted(is_rare) if is_rare[hash]]
    # How often the baseline knew a string already: from another record, or another of its spans.
    places = before if len(earlier) == 1 else Counter(h for s in earlier for h in s.counts)
    known = sum(before[h] for h in rare if places[h] > 1) / max(sum(before[h] for h in rare), 1)
    still = sum(after[h] for h in rare if before[h]) / max(sum(after[h] for h in rare), 1)
    if known <= 0.5 or still >= 0.5 or not after or 1 - still < 1.5 * (1 - known):
        return
    # With no change, each record of a string falls on either side by the sides' sizes.
    totals = {hash: total for hash in rare if (total := before[hash] + after[hash]) > 1}
    chances = (chance.on_one_side(t, n, m) + chance.on_one_side(t, m, n) for t in totals.values())
    apart = sum(not (before[hash] and after[hash]) for hash in totals)
    if chance.of_at_least(apart, chances) < limits.strict:
        text = f"rare strings that are new: {percent(1 - known)} → {percent(1 - still)}"
        yield Move(text, known - still, may_be_a_group=True)
