"""Works out what is normal for a dataset, such as which features are images, from most records."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from recordgate.formats.names import split_words_in
from recordgate.formats.shard import FeatureKey, FeatureLayout, Norms, Reading
from recordgate.formats.webdataset import WEBDATASET
from recordgate.validation.defaults.keys import Variety
from recordgate.validation.defaults.presets import fitting_preset
from recordgate.validation.defaults.survey import Facts, Survey

_NEARLY_ALL = 0.9
_BY_EXTENSION = {
    **dict.fromkeys(("jpg", "jpeg", "png", "gif", "bmp", "webp", "tif", "tiff"), "image"),
    **dict.fromkeys(("wav", "flac", "mp3", "ogg", "opus", "aiff"), "sound"),
}
_UNLABELLED_SPLITS = {"test", "testing"}  # Their labels are often absent, or all NaN.


class NormFinder:
    """With `defaults` false, it finds only the layouts and JSON's floats, which always hold."""

    def __init__(self, whole: Survey, reading: Reading, *, defaults: bool) -> None:
        self._whole, self._has_splits = whole, reading.norms.has_splits
        self._of_tars = reading.container == WEBDATASET
        every = whole.facts()
        self._facts = facts = every if defaults else {}
        self._in_split = cache(whole.facts)
        fields = [path[0] for path, _ in reading.json_types if len(path) == 1 and path[0]]
        self._preset = fitting_preset(facts, whole.records.total(), fields)
        self._layouts = tuple(_usual_layouts(whole.layouts, whole.records.total()))
        # One sound split shows what a feature holds, however broken the others are.
        by_split = [self._in_split(split) for split in whole.counts] if facts else []
        self.media = {
            key: medium
            for key in facts
            for own in (*(of[key] for of in by_split if key in of), facts[key])
            if (medium := own.medium or (self._of_tars and _medium_named(key[1])))
        }
        self._mixed = {
            key: usual_kind(own, reading.is_from_json(key[1]))
            for key, own in every.items()
            if own.is_mixed and (defaults or reading.is_from_json(key[1]))
        }
        self._members = [name for _, name in facts if reading.encoding_of(name) and "/" not in name]
        self._small_share = min((own.small_share for own in facts.values()), default=1)
        variety = Variety(whole) if defaults and self._has_splits else None
        large = variety.large() if variety else {}
        self._large, self._repeats = tuple(large), tuple(large.values())
        # A large feature is compared alone, which no key hides. And a shard's first few large
        # records could not tell a key, so it would be read twice.
        self._keys = variety.keys(by_name=any(large.values())) if variety else ()

    def norms(self, split: str | None, part: Survey) -> Norms:
        """The norms that bear on a part of one split, such as a shard.

        A norm that the part cannot break is left out, so a sound shard has the same norms
        whether they come from the whole dataset or from its own first records.
        """
        here = part.facts(split) if self._facts else {}
        in_split = self._in_split(split) if self._facts else {}
        is_labelled = _UNLABELLED_SPLITS.isdisjoint(split_words_in(split or ""))
        required: list[tuple[str, ...]] = []
        if self._of_tars and self._facts:
            required += self._required(in_split, self._whole.records[split])
            usual = self._required(self._facts, self._whole.records.total()) if is_labelled else ()
            required += [names for names in usual if not any(names[0] in own for own in required)]
        return Norms(
            has_splits=self._has_splits,
            preset=self._preset,
            layouts=self._layouts,
            media=tuple(item for item in self.media.items() if item[0] in here),
            waived=self._whole.votes.waived(),
            members=tuple(name for name in self._members if (False, name) in here),
            kinds=tuple(self._odd_kinds(here or part.facts(split))) if self._mixed else (),
            required=tuple(
                names
                for names in required
                if here.get((False, names[0]), Facts()).held < part.records[split]
            ),
            never_finite=tuple(
                key for key, own in here.items() if own.floats and not in_split[key].finite
            )
            if is_labelled
            else (),
            keys=self._keys,
            large=self._large,
            repeats=self._repeats,
            small_share=self._small_share,
        )

    def _odd_kinds(self, here: Mapping[FeatureKey, Facts]) -> Iterator[tuple[FeatureKey, str]]:
        """The usual kind of each feature that has another one here."""
        for key, kind in self._mixed.items():
            if key in here and here[key].kinds.keys() - {kind}:
                yield key, kind

    def _required(
        self, facts: Mapping[FeatureKey, Facts], samples: int
    ) -> Iterator[tuple[str, ...]]:
        """The images and sounds that nearly all samples of a tar have.

        Each comes with the names that may stand for it, as `png` does where some have no `jpg`.
        """
        alike: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for key, medium in self.media.items():
            if key in facts:
                alike[medium, key[1].rpartition(".")[0]][key[1]] = facts[key].held
        for held in alike.values():
            usual = [name for name in held if held[name] >= _NEARLY_ALL * samples]
            others = [name for name, _ in held.most_common() if name not in usual]
            yield from ((name, *others) for name in usual)
            if not usual and held.total() >= _NEARLY_ALL * samples:
                yield tuple(others)


def _medium_named(member: str) -> str | None:
    """A tar's reader decodes a member by its last extension, whatever its bytes are."""
    return _BY_EXTENSION.get(member.rpartition(".")[2].lower())


def usual_kind(facts: Facts, is_from_json: bool = False) -> str:
    """The kind that most records have. A tie goes to integers, and then to floats."""
    if is_from_json and facts.as_float:  # There, integers among floats are floats.
        facts = facts._replace(as_float=facts.as_float + facts.as_int64, as_int64=0)
    return facts.kinds.most_common(1)[0][0]


def _usual_layouts(layouts: Counter[FeatureLayout], records: int) -> Iterator[FeatureLayout]:
    """For each feature that half of the records have: its usual storage, and then shape."""
    by_name: dict[str, list[FeatureLayout]] = defaultdict(list)
    stored: Counter[tuple[str, str, bool]] = Counter()
    for layout in sorted(layouts):
        by_name[layout.name].append(layout)
        stored[layout.name, layout.type, layout.sparse] += layouts[layout]
    for own in by_name.values():
        if 2 * sum(layouts[layout] for layout in own) >= records:
            yield max(own, key=lambda it: (stored[it.name, it.type, it.sparse], layouts[it]))
