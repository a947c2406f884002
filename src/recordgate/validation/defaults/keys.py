"""Tells from a survey which features are keys, and which are too varied to be equal by chance."""

import math
import re
from array import array
from functools import cache

from recordgate.formats.shard import FeatureKey
from recordgate.validation.defaults.survey import Facts, Survey

_ALWAYS_A_KEY = re.compile(r"__index_level_\d+__|__key__")
_NAMED_AS_A_KEY = re.compile(r"(?i:.*(^|[^a-z])(g?u?u?id|key|index|path|file_?name))|.*[a-z]I[dD]")
_PLAIN_KEYS = ("id", "key", "uuid", "index")
_MOST_FEATURES = 2000  # The scanner samples the values of at least so many.
_MANY = 20
_EMPTY = (1 << 64) - 1


class Variety:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._facts = survey, survey.facts()
        self._sizes = +survey.records
        self._largest = min(self._sizes, key=lambda s: (-self._sizes[s], s or ""), default=None)
        self._in_split = cache(survey.facts)
        self._is_sampled = len(self._facts) <= _MOST_FEATURES

    def _sample(self, key: FeatureKey, split: str | None) -> "array[int]":
        return array("Q", self._survey.samples.get((split, key), b"") if self._is_sampled else b"")

    def _distinct(self, key: FeatureKey, split: str | None) -> float:
        """An estimate, good to about a tenth, of how many different values a split has."""
        if self._facts[key].long_lists or not self._is_sampled:
            return self._sizes[split]
        sample = self._sample(key, split)
        filled = sum(least != _EMPTY for least in sample)
        return len(sample) * filled * _EMPTY / sum(sample) if filled else 1

    def _may_be_a_key(self, key: FeatureKey, facts: Facts) -> bool:
        is_single = facts.values == facts.held == self._sizes.total() and not key[0]
        if not is_single or facts.as_float or facts.small_share < 1:
            return False
        return all(
            (sample := self._sample(key, split))
            and all(least & 1 for least in sample)
            and self._distinct(key, split) > 0.6 * size
            for split, size in self._sizes.items()
        )

    def keys(self, *, by_name: bool = False) -> tuple[str, ...]:
        """None, if records would then be equal by chance, as paths with their labels would."""

        def weight(key: FeatureKey) -> float:
            """An id says no more than a number does, however it is spelled."""
            size = self._facts[key].size
            return min(size, 8 * self._sizes.total()) if _NAMED_AS_A_KEY.fullmatch(key[1]) else size

        keys = [key for key in self._facts if _ALWAYS_A_KEY.fullmatch(key[1])]
        others = [key for key in self._facts if key not in keys]
        room = sum(map(weight, others)) / 3
        tried = (key for key in others if not by_name or key[1].lower() in _PLAIN_KEYS)
        unique = [key for key in tried if self._may_be_a_key(key, self._facts[key])]
        for key in sorted(unique, key=lambda k: (not _NAMED_AS_A_KEY.fullmatch(k[1]), weight(k))):
            if (room := room - weight(key)) >= 0:
                keys.append(key)
        names = tuple(sorted(name for _, name in keys))
        return (
            names
            if not names or self.combinations(names) >= 0.6 * self._sizes[self._largest]
            else ()
        )

    def combinations(self, keys: tuple[str, ...]) -> float:
        """How many different records the other features could make."""
        seen = (self._distinct(key, self._largest) for key in self._facts if key[1] not in keys)
        # A feature that seldom repeats has far more values than were seen.
        seldom = max(100, self._sizes[self._largest] / 4)
        return math.prod(count * count if count > seldom else max(1.0, count) for count in seen)

    def large(self) -> dict[str, int]:
        """The features of images, sounds or long texts, with how often a value may repeat."""
        large = (key for key, own in self._facts.items() if own.strings and own.small_share < 1)
        return {key[1]: self._most_repeats(key) for key in large if self._is_sampled}

    def _most_repeats(self, key: FeatureKey) -> int:
        """An image has a row for each caption. 0 for a few values that all records share."""
        own = self._in_split(self._largest).get(key, self._facts[key])
        usual = own.held / (distinct := self._distinct(key, self._largest))
        is_varied = usual < 2 or (distinct >= _MANY and (usual <= _MANY or bool(own.medium)))
        return 10 * max(1, round(usual)) * is_varied
