"""Counts the records that each split loses in a repair, and the places of unknown loss.

An empty gzip member loses no record. An RTP line with carriage returns loses one for each row that
it may be. The loss is unknown for a cut gzip trailer, an RTP row past the size limit, a file of
another format, and damage in a shard that holds more records than its side file lists.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from recordgate.datasets.discovery import Listing
from recordgate.datasets.numbering import check_numbering
from recordgate.errors import RecordgateError
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Extents
from recordgate.limits import DEFAULT_CEILING
from recordgate.report.codes import ERROR
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Finding, Sample
from recordgate.report.words import listing, plural

# What these name cannot be copied anywhere.
UNREADABLE = ("corrupt-data", "truncated-file", "unsupported-format")


def check_ceiling(name: str, ceiling: float | None) -> float | None:
    if ceiling is None:
        return None
    if not 0 <= ceiling <= 1:
        raise RecordgateError(f"{name} is from 0 to 1, such as 0.01 for 1%, not {ceiling}")
    return float(ceiling)


@dataclass
class Loss(Part):
    """Of a shard or a split."""

    kept: int = 0
    dropped: int = 0  # Records that were read and set aside.
    unread: int = 0  # Records that are known to be damaged or missing.
    gaps: int = 0  # Damaged places and missing shards, which held an unknown number.

    @property
    def lost(self) -> int:
        return self.dropped + self.unread

    @property
    def counted_share(self) -> float:
        return self.lost / max(self.kept + self.lost, 1)

    @property
    def share(self) -> float:
        """The most that may have been lost. A gap may have held any number of records."""
        return 1.0 if self.gaps else self.counted_share

    def exceeds(self, ceiling: float | None) -> bool:
        """None is the default ceiling, which allows one record and what cannot be counted."""
        if ceiling is None:
            return self.lost > 1 and self.counted_share > DEFAULT_CEILING
        return self.share > ceiling

    def __str__(self) -> str:
        counted = f"{self.lost:,} of {plural(self.kept + self.lost, 'record')}"
        if self.gaps:
            places = plural(self.gaps, "damaged or missing place")
            return f"an unknown share: {counted}, and whatever was in {places}"
        return f"{counted} ({self.share * 100:.4g}%)"


@dataclass
class Losses(Part):
    by_split: dict[str | None, Loss] = field(default_factory=dict)

    def add(self, split: str | None, loss: Loss) -> None:
        self.by_split.setdefault(split, Loss()).merge(loss)

    def merge(self, other: Part) -> None:
        assert isinstance(other, Losses)
        for split, loss in other.by_split.items():
            self.add(split, loss)


def loss_of_shard(reader: Reader, kept: int, dropped: int) -> Loss:
    """`reader` has been read to its end."""
    extents, listed = reader.tally[Extents], reader.shard.file.listed_records
    if listed is not None and listed >= reader.frames_seen:  # If fewer, the listing is wrong.
        return Loss(kept, dropped, listed - kept - dropped)
    damage = sum(map(reader.tally.count, UNREADABLE))
    if not (dropped or damage):  # Whatever else was found, a budget keeps.
        return Loss(kept)
    return Loss(kept, dropped, extents.records, damage - extents.measured + extents.unknown)


def _missing_shards(tally: Tally) -> list[Finding]:
    return [f for f in tally.findings() if (f.code, f.severity) == ("missing-shard", ERROR)]


def add_missing(tally: Tally, found: Listing) -> None:
    """`tally` is the listing's. Only a dataset_info.json says what a missing shard held."""
    losses, unlisted = tally[Losses], defaultdict(list)
    present = {file.name for file in found.files}.union(found.aliases)
    for info in found.infos:
        for name, shard in info.shards.items():
            if name not in present:
                split = found.dataset.named_split(name) or shard.split or None
                losses.add(
                    split, Loss(gaps=1) if shard.records is None else Loss(unread=shard.records)
                )
            if not present:  # The listing leaves that to `empty-dataset`.
                tally.add("missing-shard", None, Sample(name, detail=f"{info.name} lists it"))
    for file in found.files if _missing_shards(tally) else ():
        if file.listed_records is None:
            unlisted[file.split].append(file)
    for of_files, files in unlisted.items():
        check_numbering(numbering := Tally(), files, None)
        losses.add(of_files, Loss(gaps=sum(f.count for f in _missing_shards(numbering))))


def in_words(
    tally: Tally, errors: Sequence[Finding], ceiling: float | None, option: str
) -> list[str]:
    """Why no copy is made, if so, and each split's loss. `option` names the ceiling."""
    losses = tally[Losses].by_split
    unsplit = "the shards with no split" if len(losses) > 1 else "the dataset"
    verb = "would lose" if any(loss.exceeds(ceiling) for loss in losses.values()) else "lost"
    notes, over = [], []
    for split, loss in sorted(losses.items(), key=lambda item: (-item[1].share, item[0] or "")):
        name, causes = unsplit if split is None else f"the split {split}", ""
        if loss.exceeds(ceiling):  # The findings' samples may all be from other splits.
            over.append(name)
            causes = _causes(tally, errors, split)
        notes.append(f"{name[0].upper()}{name[1:]} {verb} {loss}{causes}.")
    if not over:
        return notes
    limit = DEFAULT_CEILING if ceiling is None else ceiling
    refusal = f"No copy was made: {listing(over)} would lose more than {limit * 100:.4g}%."
    has_gaps = any(loss.gaps for loss in losses.values())
    if has_gaps and ceiling is not None:
        refusal += " An unknown share is past any ceiling below 100%."
    enough = math.ceil(round(100 * max(loss.share for loss in losses.values()), 9)) / 100
    refusal += f" If that loss is meant, set {option} to {enough:g}."
    return [refusal, *notes]


def _causes(tally: Tally, errors: Sequence[Finding], split: str | None) -> str:
    counts = Counter(
        {
            " ".join(filter(None, [f.code, f.feature])): tally.by_split(f.code, f.feature)[split]
            for f in errors
        }
    )
    causes = [f"{name} ({count:,})" for name, count in counts.most_common() if count]
    return f"; it has {listing(causes)}" if causes else ""
