"""Guesses about several features: lists of one length, and an image's stated size."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from recordgate.expressions.parsing import spelled
from recordgate.inference.features import FeatureFacts
from recordgate.inference.guesses import Guess, Rank, checking, is_usual
from recordgate.report.words import listing

_MOST_FEATURES = 500  # That are tried against each other.
_DIMENSIONS = {"height": "height|rows|h", "width": "width|cols|columns|w"}
_FEWEST_TELLING = 3  # Records whose value is not the commonest. An agreement on that is no sign.


def _telling(values: Sequence[int]) -> int:
    return len(values) - max(Counter(values).values(), default=0)


def _agree(a: dict[int, int], b: dict[int, int]) -> list[int] | None:
    """The values on which two samples agree, if they do in nearly all records that have both."""
    both = a.keys() & b.keys()
    equal = [a[record] for record in both if a[record] == b[record]]
    return equal if is_usual(len(equal), len(both)) else None


def same_length_guesses(features: Sequence[FeatureFacts]) -> Iterator[Guess]:
    sizes = {f: {record: g.size for record, g in f.glimpses.items()} for f in features}
    varying = [
        f
        for f, own in sizes.items()
        if max(own.values(), default=0) > 1 and _telling([*own.values()]) >= _FEWEST_TELLING
    ]
    groups: list[list[FeatureFacts]] = []
    for feature in varying[:_MOST_FEATURES]:
        for group in groups:
            if _telling(_agree(sizes[group[0]], sizes[feature]) or ()) >= _FEWEST_TELLING:
                group.append(feature)
                break
        else:
            groups.append([feature])
    for group in (group for group in groups if len(group) > 1):
        names = tuple(feature.name for feature in group)
        faults = (("length-mismatch", ",".join(names)),)
        oddity = f"{listing(names)} differ in length"
        yield Guess(oddity, Rank.CONTRADICTION, faults, group[0].records, same_length=names)


def stated_size_guesses(features: Sequence[FeatureFacts]) -> Iterator[Guess]:
    images = [f for f in features if any(g.image_size for g in f.glimpses.values())]
    integers = [f for f in features if f.kind == "INT64" and not f.is_list] if images else []
    for stated in integers[:_MOST_FEATURES]:
        own = set(name_words(stated.name))
        nearest = sorted(images, key=lambda f: -len(own.intersection(name_words(f.name))))
        guesses = (_stated_size(stated, image) for image in nearest[:8] if image.kind == "BYTES")
        yield from next(([guess] for guess in guesses if guess), [])


def _stated_size(stated: FeatureFacts, image: FeatureFacts) -> Guess | None:
    def states(position: int, dimension: str, is_named: bool) -> bool:
        axis = list(_DIMENSIONS).index(dimension)
        numbers = {r: g.numbers[position:] for r, g in stated.glimpses.items() if g.length <= 3}
        found = {r: g.image_size[axis] for r, g in image.glimpses.items() if g.image_size}
        equal = _agree({r: int(some[0]) for r, some in numbers.items() if some}, found)
        return equal is not None and (is_named or _telling(equal) >= _FEWEST_TELLING)

    def is_called(words: str) -> bool:
        return any(re.fullmatch(f"(img|image)?({words})", word) for word in name_words(stated.name))

    x, picture = spelled(stated.name), spelled(image.name)
    if max(stated.seen.lengths, default=0) > 1:
        is_named = is_called("shape|size|dims|resolution|hw|wh")
        options = [
            f"{x}[0] == {first}({picture}) and {x}[1] == {second}({picture})"
            for first, second in (("height", "width"), ("width", "height"))
            if states(0, first, is_named) and states(1, second, is_named)
        ]
    else:
        x += "" if stated.rule().min_length == 1 else "[0]"
        named = [dimension for dimension, words in _DIMENSIONS.items() if is_called(words)]
        options = [
            f"{x} == {d}({picture})" for d in named or _DIMENSIONS if states(0, d, d in named)
        ]
    if not options:
        return None
    oddity = f"{stated.name} is not the size of {image.name}"
    name, rank = f"size({stated.name})", Rank.CONTRADICTION
    return checking(name, options[0], oddity=oddity, rank=rank, records=stated.records)


def name_words(name: str) -> list[str]:
    """Such as image, x and min for "image/xMin"."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", name)]
