"""Compares pairs of records, and measures how much each feature changed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from recordgate import _native
from recordgate.contract.model import Rule
from recordgate.diffing.tolerances import Tolerances
from recordgate.jobs import Progress
from recordgate.records import wording
from recordgate.report.tally import Tally
from recordgate.report.values import PREVIEWS_A_FINDING, Change, Preview, Sample

if TYPE_CHECKING:
    from recordgate._native import _Arrays


def _change(elements: int, differing: int, max_abs: float, max_rel: float, worst: Sample) -> Change:
    if max_abs < 0:  # Bytes that were not decoded.
        return Change(elements, differing, worst=worst)
    return Change(elements, differing, max_abs, max_rel, worst)


def _preview(arrays: "_Arrays") -> Preview | None:
    import numpy as np

    from recordgate.diffing.previews import preview

    dtype, control, candidate = arrays
    return preview(np.frombuffer(control, dtype), np.frombuffer(candidate, dtype))


class Comparison:
    """Feed `native`, call `decode` after each step, and `finish` once.

    `split` is the candidate's. `names` are the control's and the candidate's file, where the
    records do not carry their own.
    """

    def __init__(
        self,
        id: Sequence[str],
        tolerances: Tolerances,
        max_pixels: int,
        split: str | None,
        names: tuple[str | None, str | None] = (None, None),
    ) -> None:
        self._tally = Tally(split)
        groups = tolerances.contract.group
        self.native = _native.Comparer(id, groups, tolerances.counting(self._tally))
        self._tolerances, self._max_pixels, self._names = tolerances, max_pixels, names

    def decode(self) -> Iterator[Progress]:
        pairs = self.native.take_encoded()
        if not pairs:
            return
        # These import numpy, which a diff of equal data never needs.
        from recordgate.diffing.decoded import DecodedComparison, Mismatch
        from recordgate.diffing.previews import preview

        for feature, is_list, control_place, candidate_place, control, candidate in pairs:
            tolerance = self._tolerances(feature, is_list)
            rule = self._tolerances.rule(feature, is_list) or Rule(feature)
            before = wording.at(control_place, self._names[0], None)
            sample = replace(
                wording.at(candidate_place, self._names[1], "candidate"), control=before
            )
            comparison = DecodedComparison(rule, tolerance, self._max_pixels)
            try:
                for _ in comparison.run(control, candidate):
                    yield Progress()
            except Mismatch as found:
                at = replace(before, side="control") if found.side == "control" else sample
                self._tally.add(found.code, feature, replace(at, detail=found.detail))
                continue
            size = comparison.measure
            if size.exceeds(tolerance):
                sample = replace(sample, detail=comparison.detail)
                change = _change(size.elements, size.differing, size.max_abs, size.max_rel, sample)
                if comparison.arrays and self._tally.wants_preview("values-differ", feature):
                    sample = replace(sample, preview=preview(*comparison.arrays))
                self._tally.add("values-differ", feature, sample, change=change)

    def finish(self) -> Tally:
        tally, (control, candidate) = self._tally, self._names
        wording.add_hits(tally, self.native.side_hits(False), control, "control")
        wording.add_hits(tally, self.native.side_hits(True), candidate, "candidate")
        changes = self.native.changes()
        for code, feature, count, occurrences in self.native.hits():
            samples = [wording.sample(o, candidate, "candidate", control) for o in occurrences]
            change = None
            if code == "values-differ":
                assert feature is not None
                elements, differing, max_abs, max_rel, worst, pictures = changes[feature]
                at = wording.sample(worst, candidate, "candidate", control)
                change = _change(elements, differing, max_abs, max_rel, at)
                for i, arrays in enumerate(pictures[: min(len(samples), PREVIEWS_A_FINDING)]):
                    if arrays and tally.wants_preview(code, feature):
                        samples[i] = replace(samples[i], preview=_preview(arrays))
            tally.add(code, feature, *samples, count=count, change=change)
        return tally
