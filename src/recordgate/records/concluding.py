"""The findings about a dataset that can be made only once all of its shards are read."""

from collections.abc import Sequence

from recordgate.records import compressions
from recordgate.records.listing import Listings
from recordgate.records.reader import RecordCounts
from recordgate.records.totals import check_totals
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing, of_side


def split_records(tally: Tally, side: str | None) -> dict[str, int]:
    counts = tally[RecordCounts].of_splits(side)
    return dict(sorted((split, count) for split, count in counts.items() if split is not None))


def conclude_reading(tally: Tally, side: str | None, required_splits: Sequence[str] = ()) -> None:
    """Adds what can be said of one dataset only once all its shards are read."""
    if snapshot := tally[Listings].snapshots.get(side):
        snapshot.require_unchanged()
        required_splits = [*required_splits, *(split for split, _ in snapshot.dataset.exact)]
    if side not in tally[RecordCounts].sides_with_data:
        detail = "no records were found"
        if tally[Listings].passed_over.counts[side]:
            detail += f"; passed over {tally[Listings].passed_over.listing(side)}"
        tally.add("empty-dataset", None, Sample(detail=detail, side=side))
    splits = split_records(tally, side)
    for split in sorted(set(required_splits)):
        if not splits.get(split):
            found = f"the splits are {listing(list(splits))}" if splits else "no shard has a split"
            detail = f'split "{split}" has no records; {found}'
            tally.add("empty-split", None, Sample(detail=detail, side=side))
    empty = [split for split, count in splits.items() if not count and split not in required_splits]
    if empty and any(splits.values()):
        tally.notes.add(
            f"These splits{of_side(side)} have no records: {listing(empty)}. "
            "`required_split` in the contract makes `validate` fail on that."
        )
    check_totals(tally, side)
    compressions.conclude(tally, side)
