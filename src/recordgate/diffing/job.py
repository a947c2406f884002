"""What the ways of pairing have in common: the plan, and the end of the report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from recordgate.contract.model import Contract
from recordgate.diffing.tolerances import Tolerances
from recordgate.jobs import Output, Progress
from recordgate.limits import MAX_PIXELS
from recordgate.records.discovery import Dataset, Listing
from recordgate.records.listing import tally_listing
from recordgate.records.planning import DatasetJob, conclude_reading, split_names, to_shards
from recordgate.records.shard import Shard
from recordgate.report.model import Report
from recordgate.report.renames import suggest_renames
from recordgate.report.tally import Tally
from recordgate.report.words import listing

SIDES = ("control", "candidate")


@dataclass(frozen=True, kw_only=True)
class Diff(DatasetJob):
    datasets: tuple[Dataset, Dataset] | None  # None if the records are in memory.
    contract: Contract | None
    pair: str
    id: tuple[str, ...]
    tolerances: Tolerances
    max_pixels: int = MAX_PIXELS

    def plan(self) -> Iterator[Output]:
        if self.datasets is None:
            return
        listings = [dataset.discover() for dataset in self.datasets]
        shards = []
        for side, dataset, found, other in zip(
            SIDES, self.datasets, listings, listings[::-1], strict=True
        ):
            yield tally_listing(found, side)
            yield Progress(expected=sum(file.size for file in found.files))
            shards += to_shards(
                dataset, found, side=side, others=[other], range_bytes=self.range_bytes
            )
        for shard in self.arrange(shards, listings):
            yield from self.send(shard)

    def arrange(self, shards: list[Shard], listings: list[Listing]) -> list[Shard]:
        """Tells each shard what it needs to know of the other side."""
        if all(shard.format == "EXAMPLE" for shard in shards):
            return shards
        return [replace(shard, logical=True) for shard in shards]

    def finish(self, tally: Tally) -> Report:
        for position, side in enumerate(SIDES):
            asked = self.datasets[position].splits if self.datasets else ()
            conclude_reading(tally, side, [split for split, _ in asked])
        for feature in tally.features("missing-feature"):
            if feature in (*self.id, *self.tolerances.contract.group):
                hint = "A diff needs its id and group features. Check --id, or leave it out."
                tally.set_hint("missing-feature", feature, hint)
        suggest_renames(tally, "feature-removed", "feature-added")
        if ignored := self.tolerances.ignore:
            tally.notes.add(f"These were left out of the comparison: {listing(ignored)}.")
        names = split_names(tally)
        pairs = tally.counted("pairs")
        return tally.report(
            contract=self.contract and self.contract.name,
            pair=self.pair,
            records=sum(pairs.values()),
            splits=dict(sorted((name, n) for k, n in pairs.items() if (name := names[k]))),
            control_records=tally.counts["records", "control"],
            candidate_records=tally.counts["records", "candidate"],
        )
