"""Reports a split whose shards differ in compression, since a trainer is told only one."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from recordgate.formats.names import NUMBERED
from recordgate.formats.shard import Shard
from recordgate.formats.stream import promised_compression
from recordgate.report.codes import ERROR, WARNING
from recordgate.report.parts import NamedCounts, Part
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing, plural

_NAMES = {"none": "uncompressed", "gzip": "gzip", "zlib": "zlib"}


class _Group(NamedTuple):
    side: str | None
    split: str | None
    stem: str  # With no split to say what is read together, a numbered set stands for one.
    compression: str
    belied: bool  # The names say otherwise.
    is_tfrecord: bool


@dataclass
class _Compressions(Part):
    shards: NamedCounts[_Group] = field(default_factory=NamedCounts)


def count(tally: Tally, shard: Shard, compression: str) -> None:
    name = shard.file.name
    numbered = shard.file.split is None and NUMBERED.fullmatch(name)
    stem = numbered[1] if numbered else ""
    belied = promised_compression(name) != compression
    is_tfrecord = shard.container.framing == "tfrecord"
    group = _Group(shard.side, shard.file.split, stem, compression, belied, is_tfrecord)
    tally[_Compressions].shards.add(group, name)


def conclude(tally: Tally, side: str | None, *, for_training: bool) -> None:
    shards = tally[_Compressions].shards
    groups = {g: n for g, n in shards.counts.items() if g.side == side}
    read_together, alike = defaultdict(list), defaultdict(list)
    for group in groups:
        read_together[group.split, group.stem].append(group)
        alike[group.compression, group.belied].append(group)

    def names(members: list[_Group]) -> list[str]:
        return sorted(name for group in members for name in shards.names[group])

    for (split, _), members in read_together.items():
        kinds = {group.compression for group in members}
        if len(kinds) > 1 and for_training:
            firsts = ((names([g for g in members if g.compression == k])[0], k) for k in kinds)
            detail = " and ".join(f"{name} is {_NAMES[kind]}" for name, kind in sorted(firsts))
            detail = f'in the split "{split}", {detail}' if split else detail
            severity = ERROR if members[0].is_tfrecord else WARNING
            tally.add("mixed-compression", None, Sample(detail=detail), severity=severity)
    mixed = len({group.compression for group in groups}) > 1
    for (compression, belied), members in alike.items():
        if mixed or belied:
            total = sum(groups[group] for group in members)
            labels = [f"{side} {name}" if side else name for name in names(members)]
            cause = "which the name does not say" if belied else "and others are not"
            tally.notes.add(
                f"{plural(total, 'shard')} {'is' if total == 1 else 'are'} {_NAMES[compression]}, "
                f"{cause}; a trainer must be told: {listing(labels, total)}"
            )
