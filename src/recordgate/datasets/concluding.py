"""Reports the faults of a whole dataset, such as an empty split, once its shards are read."""

from collections.abc import Sequence

from recordgate.contract.model import Contract
from recordgate.datasets.descriptions import is_description
from recordgate.datasets.listing import Listings
from recordgate.formats import compressions, stored_schemas
from recordgate.formats.reader import RecordCounts
from recordgate.formats.totals import check_totals
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing


def split_records(tally: Tally, side: str | None) -> dict[str, int]:
    counts = tally[RecordCounts].of_splits(side)
    return dict(sorted((split, count) for split, count in counts.items() if split is not None))


def conclude_reading(
    tally: Tally,
    side: str | None,
    required_splits: Sequence[str] = (),
    contract: Contract | None = None,
    *,
    for_training: bool = True,
) -> None:
    """Adds what can be said of one dataset only once all its shards are read.

    Shards that differ from each other stop a trainer, and make no difference to a diff or a search.
    """
    contract, for_training = contract or Contract(""), for_training and side is None
    if snapshot := tally[Listings].snapshots.get(side):
        snapshot.require_unchanged()
        required_splits = [*required_splits, *(split for split, _ in snapshot.dataset.exact)]
    splits = split_records(tally, side)
    with_data = {split for split, of in tally[RecordCounts].with_data if of == side}
    if not with_data:
        detail = "no records were found"
        if tally[Listings].passed_over.counts[side]:
            detail += f"; passed over {tally[Listings].passed_over.listing(side)}"
        hint = tally[Listings].hints_if_empty.get(side)
        tally.add("empty-dataset", None, Sample(detail=detail, side=side), hint=hint)
    empty = {split for split in required_splits if not splits.get(split)}
    if with_data and for_training:
        empty |= splits.keys() - with_data - set(contract.optional_splits)
    for split in sorted(empty):
        found = f"the splits are {listing(list(splits))}" if splits else "no shard has a split"
        detail = f'split "{split}" has no records; {found}'
        tally.add("empty-split", None, Sample(detail=detail, side=side))
    check_totals(tally, side)
    compressions.conclude(tally, side, for_training=for_training)
    if for_training:
        # That a manifest or a preset lets a column be null does not let a shard lack it.
        rules = [] if contract.defaults and is_description(contract.name) else contract.rules
        stored_schemas.conclude(tally, {rule.name for rule in rules if rule.optional})
