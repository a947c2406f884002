"""Holds the number of records to the contract's `size` rules."""

from collections.abc import Mapping

from recordgate.contract.model import Contract
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import listing, plural, quote


def check_sizes(
    tally: Tally, contract: Contract, records: Mapping[str | None, int], *, is_one_split: bool
) -> None:
    """`records` has each split's. `is_one_split` if other splits may be elsewhere."""
    for size in contract.sizes:
        if size.min_records is None and size.max_records is None:
            continue  # Its ratios are for `drift`.
        count = sum(records.values()) if size.split is None else records.get(size.split, 0)
        whose = "the dataset" if size.split is None else f"the split {quote(size.split)}"
        is_absent = size.split is not None and size.split not in records
        if is_absent and size.split in contract.optional_splits:
            continue
        here = sorted(filter(None, records))
        found = f"; the splits are {listing(here)}" if here else "; no shard has a split"
        if is_absent and (is_one_split or not size.min_records):
            tally.add("not-checked", None, Sample(detail=f"`size` names {whose}{found}"))
            continue
        if count < (size.min_records or 0):
            bound = f"must have at least {size.min_records:,}{found if is_absent else ''}"
        elif size.max_records is not None and count > size.max_records:
            bound = f"may have at most {size.max_records:,}"
        else:
            continue
        detail = f"{whose} has {plural(count, 'record')}, and {bound}"
        tally.add_in(size.split, "wrong-count", None, Sample(detail=detail))
