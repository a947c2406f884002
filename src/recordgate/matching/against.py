"""Reads the dataset of `--against`, whose records are matched and not validated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from recordgate import _native
from recordgate.contract.model import Contract, Distinct
from recordgate.datasets.discovery import Dataset
from recordgate.datasets.listing import tally_listing
from recordgate.errors import RecordgateError
from recordgate.formats.reader import Reader
from recordgate.formats.shard import Numbered, Shard
from recordgate.jobs.cases import AGAINST
from recordgate.jobs.planning import to_numbered
from recordgate.matching import AGAINST_SPLIT
from recordgate.matching.findings import Matched
from recordgate.progress import Progress
from recordgate.report.codes import DAMAGE, ERROR
from recordgate.report.tally import Tally
from recordgate.report.words import listing, sample_line

NEEDS_DISTINCT = (
    "--against found no images or long texts to compare. Give --against-feature NAME, if both "
    'datasets have that feature; or a contract with `distinct { of: "NAME" }`'
)


@dataclass(frozen=True)
class Against:
    dataset: Dataset
    feature: str | None = None  # It stands for what each `distinct` compares, picks included.

    def shards(self) -> Iterator[Numbered]:
        """With odd numbers, which the shards of the validated dataset do not have."""
        found = self.dataset.discover()
        self._require_whole(tally_listing(found, None))
        for numbered in to_numbered(self.dataset, found, side="candidate"):
            file = numbered.shard.file._replace(split=AGAINST)
            shard = replace(numbered.shard, file=file, side=None)
            yield numbered._replace(shard=shard, split_number=AGAINST_SPLIT)

    def scan(
        self, shard: Shard, rules: Sequence[Distinct], max_pixels: int
    ) -> Iterator[Tally | Progress | bytes]:
        from recordgate.expressions.columns import take_columns
        from recordgate.expressions.features import Features
        from recordgate.expressions.images import Images
        from recordgate.matching.scanning import Matcher

        own = [replace(r, of=(self.feature,), pick=()) if self.feature else r for r in rules]
        scan, reader, images = _native.Scan(), Reader(shard), Images(max_pixels)
        matcher = Matcher(own, None, images)
        gatherer = _native.ColumnGatherer(scan, lambda name, _: name in matcher.reads)
        yield Progress(expected=shard.file.size)
        for batch, progress in reader.with_progress():
            scan.feed(batch, [gatherer])
            run = take_columns(gatherer)
            yield from matcher.add(Features(run, Contract(""), {}, max_pixels), run.indexes)
            images.forget()
            yield progress
        yield from matcher.flush()
        self._require_whole(reader.tally)
        tally, both = Tally(), zip(rules, own, strict=True)
        tally[Matched].reached_against = {r.name for r, its in both if its.name in matcher.reached}
        yield tally

    def _require_whole(self, tally: Tally) -> None:
        for found in tally.findings():
            if found.severity == ERROR and found.code in DAMAGE:
                where = "".join(f": {sample_line(sample)}" for sample in found.samples[:1])
                raise RecordgateError(f"--against {self.dataset.location} has {found.code}{where}")

    def require_compared(self, rules: Sequence[Distinct], tally: Tally) -> list[str]:
        """Raises if nothing was compared. Returns the stated rules that were left out."""
        rules = [
            rule for rule in rules if not rule.by_default or rule.name in tally[Matched].reached
        ]
        if not rules:
            raise RecordgateError(NEEDS_DISTINCT)
        lacking = [rule for rule in rules if rule.name not in tally[Matched].reached_against]
        if len(lacking) == len(rules):
            names = self.feature or listing([rule.name for rule in rules])
            raise RecordgateError(
                f"no record of {self.dataset.location} has {names}; "
                "name the feature to compare there with --against-feature"
            )
        return [rule.name for rule in lacking if not rule.by_default]
