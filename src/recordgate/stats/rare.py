"""Replaces rare strings by their hashes, in features such as names, addresses and free text."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from recordgate.report.values import Finding
from recordgate.stats.values import (
    FEWEST_RECORDS,
    FeatureStatistics,
    SplitStatistics,
    StatisticsValues,
)

STAND_IN = re.compile(r"<(text|binary) of (\d+) bytes, [0-9a-f]{16}>")
_QUOTING = ("wrong-kind", "not-allowed", "malformed-row", "wrong-field-count", "wrong-column-count")
_QUOTED = re.compile('".*"')
_MANY_RARE = 10  # So many are no rare categories, if they are also most of the distinct values.

_Statistics = TypeVar("_Statistics", bound=StatisticsValues)


def stand_in(size: int, hash: int, *, is_text: bool = True) -> str:
    """The label of a value that is not shown."""
    return f"<{'text' if is_text else 'binary'} of {size} bytes, {hash:016x}>"


def without_values(finding: Finding) -> Finding:
    """A reader's finding without the ids of its records, or the stored values that it quotes."""
    samples = [replace(sample, id=None) for sample in finding.samples]
    if finding.code in _QUOTING:
        samples = [replace(s, detail=_QUOTED.sub('"..."', s.detail)) for s in samples]
    return replace(finding, samples=tuple(samples))


def _hashed(label: str) -> str:
    if STAND_IN.fullmatch(label):
        return label
    value = label.encode(errors="surrogatepass")
    return stand_in(len(value), int(hashlib.blake2b(value, digest_size=8).hexdigest(), 16))


def concealed(*sides: _Statistics) -> list[_Statistics]:
    """Copies in which each value has one label, its text or its hash, in every side and slice."""
    copies = [replace(side, splits={n: _copy(s) for n, s in side.splits.items()}) for side in sides]
    splits = [split for copy in copies for split in copy.splits.values()]
    slices = [one for split in splits for own in split.slices.values() for one in own.values()]
    for name in {n for s in (*splits, *slices) for n, f in s.features.items() if f.kind == "BYTES"}:
        wholes, parts = (
            [s for s in some if name in s.features and s.features[name].kind == "BYTES"]
            for some in (splits, slices)
        )
        sliced = [split for split in wholes if name in split.slices]
        labels = _Labels(
            [split.features[name] for split in wholes],
            [label for split in parts for label in _labels(split.features[name])]
            + [value for split in sliced for value in split.slices[name]],
        )
        for split in (*wholes, *parts):
            split.features[name] = labels.relabel(split.features[name])
        for split in sliced:
            split.slices[name] = dict(
                sorted((labels.of[value], own) for value, own in split.slices[name].items())
            )
    return copies


def _copy(split: SplitStatistics) -> SplitStatistics:
    slices = {by: {v: _copy(s) for v, s in own.items()} for by, own in split.slices.items()}
    return replace(split, features={**split.features}, slices=slices)


class _Labels:
    """Only whole splits say which strings are rare. `others` are those that slices name."""

    def __init__(self, wholes: Sequence[FeatureStatistics], others: Iterable[str]) -> None:
        labels = {*others, *(label for part in wholes for label in _labels(part))}
        hashes = {label: _hashed(label) for label in labels}
        common = {hashes[label] for part in wholes for label in _common(part)}
        hides = not wholes or any(_is_mostly_rare(part, common, hashes) for part in wholes)
        texts = {hash: label for label, hash in hashes.items() if label != hash}
        shown = {hash: text for hash, text in texts.items() if hash in common or not hides}
        self.of = {label: shown.get(hash, hash) for label, hash in hashes.items()}
        self._named_and_rare = {text for hash, text in shown.items() if hash not in common}
        self._hidden = {own for own, label in self.of.items() if hashes[own] == label != own}

    def relabel(self, part: FeatureStatistics) -> FeatureStatistics:
        top = [[self.of[label], count] for label, count in part.top or ()]
        hidden = {self.of[own]: own for own in _labels(part) if own in self._hidden}
        return replace(
            part,
            top=sorted(top, key=lambda item: (-item[1], item[0])),
            rare=sorted(label for label, _ in top if label in self._named_and_rare),
            other_values=sorted(self.of[label] for label in part.other_values or ()) or None,
            hidden=part.hidden | hidden,
        )


def _labels(part: FeatureStatistics) -> list[str]:
    return [*(label for label, _ in part.top or ()), *(part.other_values or ())]


def _common(part: FeatureStatistics) -> list[str]:
    """The values that enough records surely have.

    Where `rare` does not say, a record may hold a value many times, and a count may be an estimate.
    """
    too_few = (FEWEST_RECORDS - 1) * (part.max_length or 1) * (1 if part.is_exact else 4)
    rare = set(part.rare or ())
    return [
        label
        for label, count in part.top or ()
        if (
            count > too_few if part.rare is None or STAND_IN.fullmatch(label) else label not in rare
        )
    ]


def _is_mostly_rare(part: FeatureStatistics, common: set[str], hashes: dict[str, str]) -> bool:
    filled = [item for item in part.top or () if item[0]]  # An empty string stands for no value.
    counts = [count for _, count in filled]
    rare = [count for label, count in filled if hashes[label] not in common]
    are_many = len(rare) >= _MANY_RARE and 2 * len(rare) > len(counts)
    return not part.is_exact or are_many or 2 * sum(rare) > sum(counts)
