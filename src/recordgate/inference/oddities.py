"""Guesses that point at odd values: sentinels, outliers, spellings, stray labels and bad images."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import numpy as np

from recordgate.expressions.parsing import spelled
from recordgate.inference.features import FeatureFacts
from recordgate.inference.guesses import FEWEST_RECORDS, Guess, Rank, checking, is_rare, is_seen
from recordgate.inference.profile import Profile
from recordgate.report import wording
from recordgate.report.words import listing
from recordgate.stats.distribution import Distribution
from recordgate.stats.numbers import Numbers

_LONGEST_LIST = 64  # A longer one is of tokens or pixels, among which any value may stand out.
_PLACEHOLDER = re.compile(r"(?i)\s*(\?+|#?n/a|<na>|nan|null|undefined|missing|--+|\\n)\s*")
_RARE_PLACEHOLDER = re.compile(r"(?i)\s*(|-|na|none|nil|-9{3,})\s*")  # Else a category.
_NINES = re.compile(r"-?9{3,}(\.[09]+)?|-99(\.0)?")
_FEWEST_VALUES = 5  # Fewer have no range to lie outside of.
_MOST_RARE_CLASSES = 3  # More are a long tail.
_DARK, _BLURRED = 40, 0.1


class Oddities:
    def __init__(self, feature: FeatureFacts, profile: Profile, *, is_label: bool) -> None:
        self._feature, self._profile, self._is_label = feature, profile, is_label
        self._x = spelled(feature.name)

    def _guess(
        self, name: str, odd: str, oddity: str, survives: Callable[[int, int], bool] = is_seen
    ) -> Guess:
        """`odd` is the condition that its exceptions meet."""
        feature = self._feature
        details: Any = {"rank": Rank.ODD_VALUE, "records": feature.records, "survives": survives}
        oddity = f"{feature.name} {oddity}"
        return checking(f"{name}({feature.name})", f"not any({odd})", oddity=oddity, **details)

    def _among(self, name: str, values: list[Any], oddity: str) -> Iterator[Guess]:
        if values:
            words = listing(
                [wording.value(v.encode() if isinstance(v, str) else v) for v in values]
            )
            yield self._guess(name, f"{self._x} in {values!r}", oddity.replace("{}", words, 1))

    def guesses(self) -> Iterator[Guess]:
        feature, lengths = self._feature, self._feature.seen.lengths
        if feature.records < FEWEST_RECORDS or not feature.kind:
            return
        if feature.medium == "image":
            yield from self._of_images()
            return
        if max(lengths, default=0) > _LONGEST_LIST:
            return
        summary = self._profile.whole.describe(feature.name, feature.is_list)
        if feature.kind == "BYTES":
            counted = summary["BYTES"]["counted"]
            counts = {text: n for text, size, ok, _, n, _ in counted if ok and (text or not size)}
            yield from self._of_strings(counts)
        else:
            numbers = Numbers(summary[feature.kind])
            counts = dict(
                zip(numbers.all.values.tolist(), numbers.all.counts.tolist(), strict=True)
            )
            is_class = (
                self._is_label and feature.kind == "INT64" and len(counts) * 10 <= feature.records
            )
            if not is_class:
                yield from self._of_numbers(numbers.all) if len(lengths.keys() - {0}) == 1 else ()
                return
        if self._is_label:
            yield from self._of_classes(counts)

    def _of_numbers(self, found: Distribution) -> Iterator[Guess]:
        for side, sign, symbol in ("low", -1, "<"), ("high", 1, ">"):
            values = sign * found.values[::sign].astype(np.float64)
            counts = found.counts[::sign]
            if (cut := _outlying(values, counts, sign)) is not None:
                edge, first = found.values[::sign][[cut - 1, cut]].tolist()
                middle = float(f"{edge / 2 + first / 2:.9g}")
                what = f"{first:.7g}, " if cut + 1 == len(values) else ""
                how = "far " * (abs(first - edge) > 1)
                oddity = f"is {what}{how}{'below' if sign < 0 else 'above'} the rest"
                yield self._guess(side, f"{self._x} {symbol} {middle!r}", oddity)

    def _of_strings(self, counts: dict[str, int]) -> Iterator[Guess]:
        records = self._feature.records
        blanks = [
            text
            for text, count in sorted(counts.items())
            if _PLACEHOLDER.fullmatch(text)
            or (_RARE_PLACEHOLDER.fullmatch(text) and is_rare(count, records))
            if count < records
        ]
        if max(self._feature.seen.lengths, default=0) > 1:  # In a list of words, these are words.
            return
        yield from self._among("placeholder", blanks, "is {}, which may stand for no value")
        spellings = defaultdict(list)
        for text in sorted(counts.keys() - set(blanks), key=lambda text: (-counts[text], text)):
            folded = re.sub(r"(?<=\w)[-_\s]+(?=[^\W\d])", " ", text.casefold().strip()).rstrip(".")
            spellings[folded].append(text)
        if 5 * len(counts) <= sum(counts.values()):  # They are categories, and no codes or names.
            groups = [own for folded, own in spellings.items() if own[1:] and len(folded) > 1]
            usual = listing([wording.value(own[0].encode()) for own in groups])
            others = [text for own in groups for text in own[1:]][:100]
            yield from self._among("spelling", others, f"is {{}}, and elsewhere {usual}")

    def _of_classes(self, counts: dict[Any, int]) -> Iterator[Guess]:
        splits = self._profile.statistics.values()
        own = [s.features[self._feature.name] for s in splits if self._feature.name in s.features]
        withheld = sum(f.values for f in own if f.max == f.min == -1)  # As a test split's may be.
        negative = [value for value in counts if isinstance(value, int) and value < 0]
        is_stray = len(negative) == 1 and len(counts) > 2 and counts[negative[0]] > withheld
        # Classes such as -1, 0 and 1 are about as common as each other.
        if is_stray and (len(counts) > 3 or 4 * counts[negative[0]] < median(counts.values())):
            yield from self._among("stray", negative, "is {}, and no other class is negative")
        usual = median(counts.values()) if counts else 0
        rare = [v for v, n in counts.items() if n * 20 <= usual and n <= 10 and v not in negative]
        if len(rare) <= _MOST_RARE_CLASSES:
            yield from self._among("rare", sorted(rare), "has the rare class {}")

    def _of_images(self) -> Iterator[Guess]:
        x, glimpses = self._x, self._feature.glimpses.values()

        def guess(name: str, odd: str, oddity: str) -> Guess:
            # If most are so, they are masks or night scenes. What does not decode has its finding.
            found = self._guess(name, odd, oddity, lambda n, of: 0 < n <= max(1, of / 4))
            return found.where(f"all(brightness({x}) >= 0)")

        if re.search("(?i)mask|segment|depth|annotation|label", self._feature.name):
            return
        yield guess("blank", f"sharpness({x}) == 0", "is blank")
        yield guess("dark", f"brightness({x}) < {_DARK} and sharpness({x}) > 0", "is dark")
        yield guess("blurred", f"0 < sharpness({x}) < {_BLURRED}", "is blurred")
        if sizes := [glimpse.image_size for glimpse in glimpses if glimpse.image_size]:
            area = median(height * width for height, width in sizes)
            aspect = median(max(size) / min(size) for size in sizes)
            height, width = f"height({x})", f"width({x})"
            yield guess("tiny", f"{height} * {width} < {area // 20:.0f}", "is tiny beside the rest")
            most = f"{max(3, 2.5 * aspect):.3g}"
            odd = f"{height} > {most} * {width} or {width} > {most} * {height}"
            yield guess("aspect", odd, "has an odd aspect beside the rest")


def _outlying(values: Any, counts: Any, sign: int) -> int | None:
    """The position from which ascending values lie far above the rest. `sign` gives their own."""
    if len(values) <= _FEWEST_VALUES:
        return None
    total, below = int(counts.sum()), np.cumsum(counts)
    low, middle, high = values[np.searchsorted(below, np.array([0.02, 0.5, 0.9]) * total)]
    cuts = np.arange(max(_FEWEST_VALUES, len(values) - 200), len(values))
    edges = values[cuts - 1]  # The greatest value below each cut.
    gaps, spans = values[cuts] - edges, edges - low
    # A long tail has wide gaps by nature.
    is_long = edges - middle > 3 * (high - low)
    tails = edges - values[np.maximum(0, cuts - 10)]
    usual = np.minimum(np.where(is_long, 10, 2.5) * spans, spans + 8 * tails)
    for cut in cuts[(spans > 0) & (gaps > usual)].tolist():
        if is_rare(total - below[cut - 1], total):
            return int(cut)
    last = sign * values[-1]
    is_nines = _NINES.fullmatch(f"{last:.10g}") and gaps[-1] > 0.3 * spans[-1]
    is_minus_one = sign == last == -1 and edges[-1] <= 0 and counts[-1] > 1 and len(values) > 20
    return len(values) - 1 if is_nines or is_minus_one else None
