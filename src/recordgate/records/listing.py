"""What the names of a dataset's files tell, before any is read."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from recordgate.records.changes import Snapshot
from recordgate.records.discovery import Listing
from recordgate.records.shard_names import NUMBERED
from recordgate.report import words
from recordgate.report.model import Sample
from recordgate.report.tally import MAX_SAMPLES, Tally

_HASH = re.compile(r"[0-9a-f]{16,}")  # Some writers end each shard's name with one of its own.


def tally_listing(listing: Listing, side: str | None) -> Tally:
    """Counts the files, and finds the shards that are missing and what else looks amiss."""
    tally = Tally()
    tally.kept["snapshot", side] = Snapshot(listing)
    tally.counts["files"] = len(listing.files)
    tally.counts["passed_over"] = tally.counts["passed_over", side] = len(listing.passed_over)
    tally.mention(("passed_over", side), *listing.passed_over)
    if not listing.single:
        _add_numbering_gaps(tally, listing, side)
    _add_infos(tally, listing, side)
    splits = {file.split for file in listing.files}
    # A split with no shard is `empty-split`, and a dataset with none is `empty-dataset`.
    idle = [f"--split {split}={glob}" for split, glob in listing.idle_splits if split in splits]
    idle += [f"--pattern {glob}" for glob in listing.idle_patterns if listing.files]
    for flag in idle:
        detail = f"{flag} matches no shard's name or relative path"
        tally.add("not-checked", None, Sample(detail=detail, side=side), hint="Check the glob.")
    _add_notes(tally, listing, words.of_side(side))
    return tally


def _add_notes(tally: Tally, listing: Listing, of: str) -> None:
    names = [file.name for file in listing.files]
    if listing.overlooked:
        tally.notes.add(
            f"These files{of} hold records but are not named as shards, so they were not read: "
            f"{words.listing(listing.overlooked)}. Name the shards with --pattern."
        )
    if listing.aliases:
        tally.notes.add(
            f"These files{of} are other shards again, through a link, and were not read twice: "
            f"{words.listing(listing.aliases)}."
        )
    if listing.assumed_splits and len({file.split for file in listing.files}) > 1:
        tally.notes.add(
            f"These sub-folders{of} were assumed to be splits: "
            f"{words.listing(listing.assumed_splits)}. If they are not, name the splits with "
            "--split NAME=GLOB; --split 'all=*' makes one."
        )
    if twins := sorted({f"{name}.gz" for name in names}.intersection(names)):
        tally.notes.add(
            f"These shards{of} are there without .gz too, and both were read: "
            f"{words.listing(twins)}."
        )


def _add_infos(tally: Tally, listing: Listing, side: str | None) -> None:
    """Holds the files against each dataset_info.json. A shard's reader checks its count."""
    names = {file.name for file in listing.files}.union(listing.aliases)
    by_folder = defaultdict(list)
    for file in listing.files if listing.infos else ():
        by_folder[os.path.dirname(file.name)].append(file)
    for info in listing.infos:
        beside = by_folder[os.path.dirname(info.name)]
        if info.fault:
            tally.add("bad-metadata", None, Sample(info.name, detail=info.fault, side=side))
        elif info.shards and not beside and names.isdisjoint(info.shards):
            tally.notes.add(f"None of the shards that {info.name} lists is there.")
        elif info.shards:
            for name in info.shards.keys() - names:
                detail = f'{info.name} lists it in the split "{info.shards[name].split}"'
                tally.add("missing-shard", None, Sample(name, detail=detail, side=side))
            if unlisted := [file.name for file in beside if file.listed_records is None]:
                tally.notes.add(
                    f"{info.name} does not list these shards, so TFDS would not read them: "
                    f"{words.listing(unlisted)}."
                )


def _numbered_sets(names: Iterable[str]) -> Iterable[list[re.Match[str]]]:
    sets = defaultdict(list)
    for match in filter(None, map(NUMBERED.fullmatch, names)):
        start, _, joint, total, rest = match.groups()
        sets[start, joint, int(total), _HASH.sub("*", rest.removesuffix(".gz"))].append(match)
    return sets.values()


def _add_numbering_gaps(tally: Tally, listing: Listing, side: str | None) -> None:
    unlisted = (file.name for file in listing.files if file.listed_records is None)
    for matches in _numbered_sets(unlisted):
        start, _, joint, of, rest = matches[0].groups()
        total, present = int(of), {int(match[2]) for match in matches}
        if len(of) < 5 and min(present) > total:  # Such as 2026_of_12, which numbers nothing.
            continue
        first = int(total in present and 0 not in present)  # Some writers count from 1.
        expected = range(first, first + total)
        if count := total - sum(number in expected for number in present):
            there = f"only {matches[0][0]} is" if total - count <= 1 else f"{total - count:,} are"
            detail = f"its numbering promises {total:,} shards, and {there} there"
            width = min(len(match[2]) for match in matches)
            gaps = islice((number for number in expected if number not in present), MAX_SAMPLES)
            names = (f"{start}{n:0{width}}{joint}{of}{_HASH.sub('*', rest)}" for n in gaps)
            samples = (Sample(name, detail=detail, side=side) for name in names)
            tally.add("missing-shard", None, *samples, count=count)
