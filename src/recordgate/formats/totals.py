"""Compares the records in several shards with the total that a manifest gives for them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from recordgate.formats.shard import Shard
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import plural

MISCOUNTED = (
    "Copy or generate the dataset again. To keep it as it is, `recordgate repair` writes a copy "
    "with the true counts."
)
TotalName = tuple[str, str]  # The side file, and what it counts.


@dataclass
class Totalled(Part):
    """By side. What is stated has its split, too."""

    stated: dict[tuple[str | None, TotalName], tuple[str | None, int]] = field(default_factory=dict)
    found: Counter[tuple[str | None, TotalName]] = field(default_factory=Counter)


def label_of(file: str, feature: str, value: int) -> str:
    """For the total of a file's records that have this value."""
    return f"{feature} {value} in {file}"


def count_values(tally: Tally, shard: Shard, counts: Iterable[tuple[int, int]]) -> None:
    """`counts` are values of the feature that the file is counted by, each with its records."""
    manifest, feature = shard.file.counted_by
    for value, records in counts:
        label = label_of(shard.file.name, feature, value)
        tally[Totalled].found[shard.side, (manifest, label)] += int(records)


def check_totals(tally: Tally, side: str | None) -> Counter[str | None]:
    """Gives the records that each split lacks."""
    lacking: Counter[str | None] = Counter()
    for (of, (file, label)), (split, stated) in tally[Totalled].stated.items():
        found = tally[Totalled].found[of, (file, label)]
        if of == side and found != stated:
            detail = f"it says that {label} has {plural(stated, 'record')}, and {found:,} are there"
            sample = Sample(file, detail=detail, side=side)
            tally.add_in(split, "count-mismatch", None, sample, hint=MISCOUNTED)
            lacking[split] += max(0, stated - found)
    return lacking
