"""Reports the faults that show in a dataset's file names, before any shard is read."""

import os
from collections import defaultdict
from dataclasses import dataclass, field

from recordgate import formats
from recordgate.datasets import shard_names
from recordgate.datasets.changes import Snapshot
from recordgate.datasets.discovery import Listing
from recordgate.datasets.numbering import check_numbering
from recordgate.datasets.unread import find_unread
from recordgate.formats import foreign, stored_schemas
from recordgate.formats.totals import Totalled, label_of
from recordgate.report import words
from recordgate.report.parts import NamedCounts, Part, Totals
from recordgate.report.tally import Tally
from recordgate.report.values import Sample


@dataclass
class Listings(Part):
    """By side."""

    snapshots: dict[str | None, Snapshot] = field(default_factory=dict)
    passed_over: NamedCounts[str | None] = field(default_factory=NamedCounts)
    hints_if_empty: dict[str | None, str] = field(default_factory=dict)


def tally_listing(listing: Listing, side: str | None) -> Tally:
    """Counts the files, and finds the shards that are missing and what else looks amiss."""
    tally = Tally()
    tally[Totals].files, tally[Totals].passed_over = len(listing.files), len(listing.passed_over)
    tally[Listings].snapshots[side] = Snapshot(listing)
    tally[Listings].passed_over.add(side, *listing.passed_over)
    if not listing.single:
        check_numbering(tally, listing.files, side, listing.is_left_out)
    _add_infos(tally, listing, side)
    _add_passed_over(tally, listing, side)
    splits = {file.split for file in listing.files}
    # A split with no shard is `empty-split`, and a dataset with none is `empty-dataset`.
    idle = [f"--split {split}={glob}" for split, glob in listing.idle_splits if split in splits]
    idle += [f"--pattern {glob}" for glob in listing.idle_patterns if listing.files]
    place, has_card = listing.dataset.place, any(info.config for info in listing.infos)
    if listing.dataset.config and not (side or has_card or (place and place.config)):
        detail = "no card here has configs, so --config had no effect"
        tally.add("not-checked", None, Sample(detail=detail), hint="Name the card's folder.")
    for flag in idle:
        detail = f"{flag} matches no shard's name or relative path"
        tally.add("not-checked", None, Sample(detail=detail, side=side), hint="Check the glob.")
    _add_notes(tally, listing, words.of_side(side))
    return tally


def _add_passed_over(tally: Tally, listing: Listing, side: str | None) -> None:
    unread, others = find_unread(listing)
    detail = "it holds records as the shards do, and was not read, as it is not named as a shard"
    for name in unread:
        tally.add("unread-file", None, Sample(name, detail=detail, side=side))
    if others:
        tally.notes.add(
            f"These files{words.of_side(side)} hold records but are not named as shards, so they "
            f"were not read: {words.listing(others)}. Name the shards with --pattern."
        )
    for name in listing.passed_over if not listing.files else ():
        if not (shard_names.is_hidden(name) or name in others) and (other := foreign.by_name(name)):
            sample = Sample(name, detail=f"by its name it is {other.name}", side=side)
            tally.add("unsupported-format", None, sample, hint=other.hint)
    hints = tally[Listings].hints_if_empty
    if unread or others or (listing.idle_patterns and not listing.files):
        hints[side] = "Name the files that hold the records with --pattern."
    elif listing.files:
        hints[side] = "Every shard is empty. Check that the writer had input, and has finished."


def _add_notes(tally: Tally, listing: Listing, of: str) -> None:
    names = [file.name for file in listing.files]
    if (place := listing.dataset.place) and not place.is_all:
        whole = words.listing(sorted(filter(None, place.whole))) or "none"
        tally.notes.add(
            "These shards are a part of a larger dataset, so rules of size and presence held only "
            f"for the splits that were read whole: {whole}."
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
    """Holds the files against each side file. A shard's reader checks its count."""
    names = {file.name for file in listing.files}.union(listing.aliases)
    listed = {name for info in listing.infos for name in info.shards}
    own = formats.named_by(min(names, default="")) if listing.infos else None
    unknown = [file.name for file in listing.unnamed if own and formats.named_by(file.name) == own]
    by_folder = defaultdict(list)
    for file in listing.files if listing.infos else ():
        by_folder[os.path.dirname(file.name)].append(file)
    for info in listing.infos:
        for total in (total for total in info.totals if total.records is not None):
            stated = total.split, total.records or 0
            tally[Totalled].stated[side, (info.name, total.label)] = stated
        feature, counts = info.counts_by
        for name in counts.keys() & names:
            for value, records in counts[name].items():
                total_name = info.name, label_of(name, feature, value)
                tally[Totalled].stated[side, total_name] = None, records
        tally.notes.update(info.notes)
        for code, name, detail in info.faults:
            tally.add(code, None, Sample(name, detail=detail, side=side))
        if info.columns and side is None and names <= info.files():
            stored_schemas.state(tally, info.name, info.columns)
        if info.shards and not (names or info.is_complete):  # That is `empty-dataset`.
            tally.notes.add(f"None of the shards that {info.name} lists is there.")
            continue
        for name in info.shards.keys() - names:
            split = info.shards[name].split
            detail = f"{info.name} lists it" + (f' in the split "{split}"' if split else "")
            tally.add("missing-shard", None, Sample(name, detail=detail, side=side))
        if info.is_complete:
            unlisted = [n for n in unknown if n.startswith(info.folder)]
        else:
            is_list = info.shards and not info.is_one_of_many
            beside = by_folder[os.path.dirname(info.name)] if is_list else []
            unlisted = [file.name for file in beside if file.name not in listed]
        if unlisted:
            reader = "TFDS" if info.format else "its reader"
            tally.notes.add(
                f"{info.name} does not list these shards, so {reader} would not read them"
                f"{', and they were not checked' * info.is_complete}: {words.listing(unlisted)}."
            )
