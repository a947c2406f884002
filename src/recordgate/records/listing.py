"""What the names of a dataset's files tell, before any is read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from recordgate.records.discovery import Listing
from recordgate.report import words
from recordgate.report.model import Sample
from recordgate.report.tally import MAX_SAMPLES, Tally

_NUMBERED = re.compile(r"(.*-)(\d{5,9})(-of-(\d{5,9})(?!\d).*)", re.DOTALL)


def tally_listing(listing: Listing, side: str | None) -> Tally:
    """Counts the files, and finds the gaps in their numbering and what else looks amiss."""
    tally = Tally()
    tally.counts["files"] = len(listing.files)
    tally.counts["passed_over"] = tally.counts["passed_over", side] = len(listing.passed_over)
    tally.mention(("passed_over", side), *listing.passed_over)
    names = [file.name for file in listing.files]
    for count, gaps, total, first in () if listing.single else _missing_shards(names):
        there = f"only {first} is" if total - count <= 1 else f"{total - count:,} are"
        detail = f"its numbering promises {total:,} shards, and {there} there"
        samples = (Sample(name, detail=detail, side=side) for name in gaps)
        tally.add("missing-shard", None, *samples, count=count)
    splits = {file.split for file in listing.files}
    for split, glob in listing.idle_splits:
        if split in splits:  # If not, it is `empty-split`.
            detail = f"--split {split}={glob} matches no shard's name or relative path"
            tally.add("not-checked", None, Sample(detail=detail, side=side), hint="Check the glob.")
    of = words.of_side(side)
    if listing.overlooked:
        tally.notes.add(
            f"These files{of} hold records but are not named as shards, so they were not read: "
            f"{words.listing(listing.overlooked)}. Name the shards with --pattern."
        )
    if twins := sorted({f"{name}.gz" for name in names}.intersection(names)):
        tally.notes.add(
            f"These shards{of} are there without .gz too, and both were read: "
            f"{words.listing(twins)}."
        )
    return tally


def _missing_shards(names: Sequence[str]) -> Iterator[tuple[int, list[str], int, str]]:
    """For each numbered set with gaps: how many, the first few, the total, and one file."""
    sets: dict[tuple[str, str], list[re.Match[str]]] = defaultdict(list)
    for name in names:
        match = _NUMBERED.fullmatch(name)
        if match and "/" not in match[3]:
            sets[match[1], match[3].removesuffix(".gz")].append(match)
    for first, *rest in sets.values():
        total = int(first[4])
        present = {int(match[2]) for match in (first, *rest)}
        start = int(total in present and 0 not in present)  # Some writers count from 1.
        expected = range(start, start + total)
        if count := total - sum(number in expected for number in present):
            gaps = islice((number for number in expected if number not in present), MAX_SAMPLES)
            yield (
                count,
                [f"{first[1]}{n:0{len(first[2])}}{first[3]}" for n in gaps],
                total,
                first[0],
            )
