"""Makes the rows of a shard's records for each `distinct`, and counts their labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from recordgate import _native
from recordgate.contract.distinct import features_of, parse_pick
from recordgate.contract.model import Distinct
from recordgate.expressions import reductions
from recordgate.expressions.evaluate import Evaluation
from recordgate.expressions.features import Features, in_groups
from recordgate.expressions.images import Images
from recordgate.expressions.lists import Array, Lists, offsets_of, pair_up, with_equal_bits
from recordgate.expressions.parsing import Node, in_backticks, parse
from recordgate.matching import rows as table
from recordgate.matching import texts
from recordgate.matching.rows import EQUAL, RUN, VIEW

_BYTES_A_FLUSH = 4 << 20
_IMAGES_AT_ONCE = 128


class Matcher:
    def __init__(self, rules: Sequence[Distinct], label: str | None, images: Images) -> None:
        self._rules, self._label, self._images = rules, label, images
        self.reads = {name for rule in rules for name in features_of(rule)} | {label}
        self.reads |= {f"{name}/__null__" for rule in rules if rule.pick for name in rule.of}
        self.reached: set[str] = set()  # The rules for which some record had values.
        self._held: dict[tuple[int, int], list[Array]] = defaultdict(list)
        self._size = 0

    def add(self, features: Features, indexes: Array) -> Iterator[bytes]:
        """Takes a run of records, and yields pieces for the join once it holds many."""
        labels = np.zeros(len(indexes), np.uint32)
        if self._label and self._rules:
            whole = Distinct((self._label,))
            for rows, values in self._picked(whole, features):
                hashes, is_filled = _hashed(values, len(rows))
                labels[rows] = (hashes[:, 0] | np.uint64(1)) * is_filled
        for number, rule in enumerate(self._rules):
            for rows, values in self._picked(rule, features):
                hashes, is_filled = _hashed(values, len(rows))
                if len(values) == 1 and values[0].strings:
                    is_filled &= self._has_more_than_blanks(values[0])
                records = table.make(EQUAL, location=indexes[rows], label=labels[rows])
                records["key"], records["content"] = hashes.T
                found = list(self._similar(values, records)) if rule.is_similar else []
                for kind, some in [*found, (EQUAL, records[is_filled])]:
                    self._held[number, kind].append(some)
                    self._size += some.nbytes
                if is_filled.any():
                    self.reached.add(rule.name)
        return self.flush() if self._size >= _BYTES_A_FLUSH else iter(())

    def flush(self) -> Iterator[bytes]:
        held, self._held, self._size = self._held, defaultdict(list), 0
        return (table.pack(*key, np.concatenate(parts)) for key, parts in held.items())

    def _picked(self, rule: Distinct, features: Features) -> Iterator[tuple[Array, list[Lists]]]:
        """Some records, with their values of each feature in `of` that they have."""
        named = [features[name] for name in features_of(rule)]
        compared, usable = named[: len(rule.of)], np.ones(features.rows, bool)
        for feature in named[len(rule.of) :]:
            usable &= feature.readable
        having = np.array([feature.readable for feature in compared])
        usable &= having.any(axis=0)
        while usable.any():
            which = having[:, usable.argmax()]
            own = [feature for feature, is_had in zip(compared, which, strict=True) if is_had]
            rows = np.flatnonzero(usable & (having == which[:, None]).all(axis=0))
            usable[rows] = False
            for group in in_groups(rows, [*own, *named[len(rule.of) :]]):
                some = rows[group]
                steps = Evaluation(lambda name: features[name or ""], some, self._images)
                # With its nulls, a list lines up with the lists that a pick reads.
                filled = (steps.result(parse(f"filled({in_backticks(f.name)})"))[0] for f in own)
                lists = filled if rule.pick else (feature.values(some) for feature in own)
                yield some, [_narrowed(x, rule.pick, steps) for x in lists]

    def _has_more_than_blanks(self, x: Lists) -> Array:
        """An image of one colour, such as an empty mask, is no more a match than an empty text."""
        assert x.strings
        is_shown = x.truth.copy()
        filled = np.flatnonzero(is_shown)
        for at in filled[np.isin(x.strings.data[x.strings.ends[x.values[filled]]], (0x89, 0xFF))]:
            height, width, _ = _native.image_shape(value := x.strings.item(x.values[at]))
            # Only what is packed this tightly is worth decoding again.
            if len(value) < (800 if value[0] == 0xFF else 120) + height * width / 30:
                grey = self._images.grey(value)
                is_shown[at] = grey is None or grey.sharpness > 0
        return x.any_in_record(is_shown)

    def _similar(self, values: list[Lists], records: Array) -> Iterator[tuple[int, Array]]:
        """Also gives each text in `records` the key of its words alone."""
        if all(x.strings for x in values):
            items = [[_items(x, row) for x in values] for row in range(len(records))]
            if len(values) == 1:
                yield from self._views([own for [own] in items], records)
            words = texts.words_of([b" ".join(v for own in each for v in own) for each in items])
        elif len(values) == 1 and values[0].values.dtype.kind == "i":  # Tokens.
            words = Lists(values[0].values, values[0].bounds)
        else:
            return
        has_words = words.lengths >= texts.WORDS  # In a shorter text, each sign counts.
        hashes = table.hashes(words.values, words.bounds[:-1], words.bounds[1:])[has_words]
        records["key"][has_words], records["content"][has_words] = hashes.T
        yield RUN, texts.run_rows(words, records)

    def _views(self, items: list[list[bytes]], records: Array) -> Iterator[tuple[int, Array]]:
        found = [
            (row, grey)
            for row, own in enumerate(items)
            for value in own
            if _native.is_any_image(value) and (grey := self._images.grey(value))
        ]
        for start in range(0, len(found), _IMAGES_AT_ONCE):
            from recordgate.matching.images import view_rows

            rows, greys = zip(*found[start : start + _IMAGES_AT_ONCE], strict=True)
            yield VIEW, view_rows(greys, records[list(rows)])


def _items(x: Lists, row: int) -> list[bytes]:
    assert x.strings
    own = x.values[row : row + 1] if x.offsets is None else x.values[slice(*x.offsets[row:][:2])]
    return list(map(x.strings.item, own.tolist()))


def _narrowed(x: Lists, picks: Sequence[str], steps: Evaluation) -> Lists:
    """A condition is about all of a record's values, whichever of them are still picked."""
    if not picks:
        return x
    picked = every = Lists(np.arange(len(x.values)), x.bounds)
    for pick in map(parse_pick, picks):
        if isinstance(pick, Node):
            result = steps.result(pick)[0]
            truth = result.truth if result.unknown is None else result.truth & ~result.unknown
            (places, holds), _ = pair_up([every, Lists(truth, result.offsets)])
            kept = np.isin(picked.values, places.values[holds.values])
            picked = Lists(picked.values[kept], offsets_of(kept)[picked.bounds])
        else:
            given = pick.start, pick.stop, pick.step
            bounds = (b if b is None else Lists(np.full(len(every.lengths), b)) for b in given)
            picked = reductions.sliced(picked, *bounds)[0]
    return x.pick(picked.values, picked.bounds)


def _hashed(values: list[Lists], count: int) -> tuple[Array, Array]:
    """Each record's hash, and whether it has anything but empty lists and strings."""
    total, is_filled = np.zeros((count, 2), np.uint64), np.zeros(count, bool)
    for x in values:
        if x.strings:
            ends = x.strings.ends
            data = table.hashes(x.strings.data, ends[x.values], ends[x.values + 1])
            filled = x.any_in_record(x.truth)
        else:
            data, filled = x.values, x.lengths > 0
            if data.dtype.kind == "f":
                data = with_equal_bits(data)
            elif data.dtype == object:
                data = data.astype(np.uint64)
        both = np.hstack([total, table.hashes(data, x.bounds[:-1], x.bounds[1:])])
        total = np.where(filled[:, None], table.hash_each(both), total)
        is_filled |= filled
    return total, is_filled
