"""Words the suspects and the notes that `infer` prints."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from recordgate.inference.draft import Draft
from recordgate.inference.guesses import Rank, is_rare
from recordgate.inference.profile import Profile
from recordgate.inference.relations import name_words
from recordgate.report.codes import CODES
from recordgate.report.tally import MAX_SAMPLES
from recordgate.report.values import Fault, Finding, Sample
from recordgate.report.words import listing, plural, printable, sample_line, shorten_middle

_SAMPLES = 3
_FEWEST_FOR_A_CONSTANT = 5
# It is usual for a feature that is named so never to vary.
_DESCRIPTIVE = {"format", "shape", "height", "width", "channels", "colorspace", "dtype", "rate"}


class Suspect(NamedTuple):
    oddity: str
    rank: Rank
    records: int
    samples: Sequence[Sample] = ()
    feature: str | None = None  # Or the check that found it.
    unit: str = "record"  # What `records` counts.

    @staticmethod
    def of(oddity: str, rank: Rank, findings: Sequence[Finding]) -> "Suspect":
        samples = sorted((s for f in findings for s in f.samples), key=lambda s: s.order)
        count, first = sum(f.count for f in findings), findings[0]
        unit = CODES[first.code].unit.replace("rule", "split")
        return Suspect(oddity, rank, count, samples[:MAX_SAMPLES], first.feature, unit)


def suspect_lines(suspects: Sequence[Suspect], most: int) -> Iterator[str]:
    if suspects:
        yield f"{plural(len(suspects), 'suspect')}, the likeliest first:"
    for number, suspect in enumerate(suspects[:most], 1):
        oddity = shorten_middle(printable(suspect.oddity), 300)
        yield f"{number}. {oddity}, in {plural(suspect.records, suspect.unit)}"
        yield from (
            f"     {shorten_middle(sample_line(s), 400)}" for s in suspect.samples[:_SAMPLES]
        )
    if suspects[most:]:
        yield f"... and {len(suspects) - most:,} more; `infer --html` or `--json` lists them"


def constants(draft: Draft) -> list[Suspect]:
    """All of them are one suspect."""
    found = [
        feature
        for feature in draft.features
        if feature.seen.constant is not None
        and feature.records >= _FEWEST_FOR_A_CONSTANT
        and not draft.is_judged(feature)
        and _DESCRIPTIVE.isdisjoint(name_words(feature.name)[-1:])
    ]
    if not found:
        return []
    names = listing([feature.name for feature in found], most=8)
    oddity = f"{names} never {'vary' if found[1:] else 'varies'}"
    return [Suspect(oddity, Rank.CONSTANT, max(feature.records for feature in found))]


def remarks(draft: Draft, counts: Mapping[Fault, int], profile: Profile) -> Iterator[str]:
    """What is too common to be a suspect, and may still be wrong."""
    for feature in draft.features:
        name, count = feature.name, counts.get(("non-finite", feature.name), 0)
        if feature.is_nan_by_design:
            yield f"{name} is not `finite`, since it is never finite in the test split."
        elif not is_rare(count, feature.records):
            yield f"{name} is NaN or infinite in {count:,} of {plural(feature.records, 'record')}."
    for split in sorted(filter(None, profile.records)):
        usual = (f for f in draft.features if f.records >= 0.9 * f.expected)
        if lacking := [feature.name for feature in usual if split in feature.lacking_splits]:
            yield f"No record of the split {split} has {listing(lacking)}."
