"""Compares pairs of records, and measures how much each feature changed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from recordgate import _native
from recordgate.contract.model import Rule
from recordgate.diffing.clues import Clues, Glimpse
from recordgate.diffing.job import Diff
from recordgate.diffing.reordering import Overlaps
from recordgate.diffing.tolerances import Needed
from recordgate.progress import Progress
from recordgate.report import wording
from recordgate.report.tally import Tally
from recordgate.report.values import Change, Finding, Preview, Sample

if TYPE_CHECKING:
    from recordgate._native import _Arrays
    from recordgate.diffing.decoded import DecodedComparison


def _change(elements: int, differing: int, max_abs: float, max_rel: float, worst: Sample) -> Change:
    if max_abs < 0:  # Bytes that were not decoded.
        return Change(elements, differing, worst=worst)
    return Change(elements, differing, max_abs, max_rel, worst)


def _preview(arrays: "_Arrays") -> Preview | None:
    import numpy as np

    from recordgate.diffing.previews import preview

    _, _, dtype, control, candidate = arrays
    return preview(np.frombuffer(control, dtype), np.frombuffer(candidate, dtype))


class Comparison:
    """Feed `native`, call `settle` after each step, and `finish` once.

    `split` is the candidate's. `names` are the control's and the candidate's file, where the
    records do not carry their own.
    """

    def __init__(
        self,
        job: Diff,
        split: str | None,
        failures: list[Finding] | None,
        names: tuple[str | None, str | None] = (None, None),
    ) -> None:
        self._job, self._tolerances, self._names = job, job.tolerances, names
        self._tally, self._lists_failures = Tally(split, failures), failures is not None
        self._split, self._ledger = split, job.new_ledger()
        self.native = _native.Comparer(
            job.id,
            job.group,
            job.tolerances.counting(self._tally),
            describes_all=self._lists_failures,
            compares_equal=job.tolerances.compares_equal,
            takes_glimpses=job.takes_clues,
            ledger=self._ledger.native,
        )
        for old, new in job.tolerances.renames.items():
            self.native.rename(old, new)

    def settle(self) -> Iterator[Progress]:
        """Does what the scanner left to Python."""
        yield from self._decode()
        if self._lists_failures:
            self._add_hits()
        yield Progress()

    def _decode(self) -> Iterator[Progress]:
        pairs = self.native.take_encoded()
        if not pairs:
            return
        # This imports numpy, which a diff of equal data never needs.
        from recordgate.diffing.decoded import DecodedComparison, Mismatch

        counted: dict[int, set[int]] = {}  # The budgets that each pair is under.
        for feature, is_list, control_place, candidate_place, control, candidate, entry in pairs:
            before = wording.at(control_place, self._names[0], None)
            sample = replace(
                wording.at(candidate_place, self._names[1], "candidate"), control=before
            )
            comparison = DecodedComparison(
                self._tolerances.rule(feature, is_list) or Rule(feature),
                self._tolerances.of(feature),
                self._tolerances(feature, is_list),
                self._job.max_pixels,
                measures_jpegs=self._job.takes_clues,
            )
            try:
                for _ in comparison.run(control, candidate):
                    yield Progress()
            except Mismatch as found:
                at = replace(before, side="control") if found.side == "control" else sample
                self._tally.add(found.code, feature, replace(at, detail=found.detail))
                fault = found.code, feature
            else:
                if not comparison.differs:
                    continue
                self._add_decoded(feature, comparison, replace(sample, detail=comparison.detail))
                fault = "values-differ", feature
            pair, mark, budgets = entry
            under = counted.setdefault(pair, set(budgets))
            self._ledger.add_decoded(self._tally, self._split, fault, mark, under)
            if self._job.takes_clues:
                clues = self._tally[Clues]
                clues.add_places(fault, sample.file or "", _native.rank_of(sample.record or 0))
                clues.spoiled[feature] += comparison.is_spoiled

    def _add_decoded(self, feature: str, comparison: "DecodedComparison", sample: Sample) -> None:
        from recordgate.diffing.decoded import glimpse_of
        from recordgate.diffing.previews import preview

        size, arrays = comparison.measure, comparison.arrays
        change = _change(size.elements, size.differing, size.max_abs, size.max_rel, sample)
        if arrays and self._tally.wants_pictured(feature, size.max_abs):
            change = change.with_pictured(
                [(size.max_abs, replace(sample, preview=preview(*arrays)))]
            )
        self._tally.add("values-differ", feature, sample, change=change)
        if not self._job.takes_clues:
            return
        clues = self._tally[Clues]
        if comparison.jpeg_psnr is not None:
            clues.jpegs[feature, int(comparison.jpeg_psnr * 10), int(size.max_abs)] += 1
        elif arrays:
            pair = _native.rank_of(sample.record or 0), sample.file or ""
            sides = glimpse_of(arrays[0]), glimpse_of(arrays[1])
            clues.add_glimpses(("values-differ", feature), {pair: sides})

    def _add_hits(self) -> None:
        tally, (control, candidate) = self._tally, self._names
        wording.add_hits(tally, self.native.take_side_hits(False), control, "control")
        wording.add_hits(tally, self.native.take_side_hits(True), candidate, "candidate")
        for code, feature, count, occurrences in self.native.take_hits():
            samples = (wording.sample(o, candidate, "candidate", control) for o in occurrences)
            tally.add(code, feature, *samples, count=count)

    def finish(self, file: str) -> Tally:
        """`file` is the candidate's."""
        self._add_hits()
        tally, (control, candidate) = self._tally, self._names
        for feature, sizes in self.native.changes().items():
            elements, differing, max_abs, max_rel, worst, pictures = sizes
            at = wording.sample(worst, candidate, "candidate", control)
            change = _change(elements, differing, max_abs, max_rel, at)
            for arrays in (a for a in pictures if tally.wants_pictured(feature, a[0])):
                at = wording.sample(arrays[1], candidate, "candidate", control)
                change = change.with_pictured([(arrays[0], replace(at, preview=_preview(arrays)))])
            tally.add("values-differ", feature, count=0, change=change)
        self._ledger.close(tally, self._split)
        if self._job.takes_clues:
            tally[Clues].spoiled.update(self.native.spoiled())
        tally[Needed].features.update(self.native.needed(), self.native.renamed())
        for name, counts in self.native.overlaps():
            tally[Overlaps].add(name, counts)
        for code, feature, by_rank, ranks in self.native.glimpses():
            glimpses = {
                (rank, file): (before and Glimpse(*before), after and Glimpse(*after))
                for rank, (before, after) in by_rank.items()
            }
            tally[Clues].add_glimpses((code, feature), glimpses)
            tally[Clues].add_places((code, feature), file, ranks)
        for feature, in_control, in_candidate in self.native.held():
            tally[Clues].held_before[feature] += in_control
            tally[Clues].held[feature] += in_candidate
        for feature, finite, non_finite in self.native.added():
            tally[Clues].added.update({(feature, True): finite, (feature, False): non_finite})
        return tally
