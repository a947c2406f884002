"""Keeps a summary of the first few records, from which `infer` guesses relations."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from recordgate import _native
from recordgate.codecs import image_format
from recordgate.codecs.sniffing import is_image, stated_shape

MOST_NUMBERS = 8
_MOST_SHARDS = 25
_MOST_RECORDS, _FEWEST_RECORDS = 400, 20
_MOST_FEATURES = 2000  # Of a record, by name.
_MOST_GLIMPSES = 100_000

Key = tuple[bool, str]  # Whether it is a feature list, and its name.


class Glimpse(NamedTuple):
    """One feature of one record. All but `steps` is about its first list, or first value."""

    steps: int | None
    length: int
    numbers: list[float]
    is_text: bool = False
    image_format: str | None = None
    image_size: list[int] | None = None  # Its height and width.
    start: bytes = b""  # Of a string that is no image.
    extents: tuple[int, ...] = ()  # The length at each level of nested lists; -1 if it varies.

    @property
    def size(self) -> int:
        """As `same_length` counts it."""
        return self.length if self.steps is None else self.steps


SampledRecord = dict[Key, Glimpse]


def sampled_shards(splits: Sequence[str | None]) -> set[int]:
    """Given each shard's split: some that are spread evenly, and one of each split."""
    chosen = min(len(splits), _MOST_SHARDS)
    firsts = [splits.index(split) for split in list(dict.fromkeys(splits))[:_MOST_SHARDS]]
    return {*firsts, *(turn * len(splits) // chosen for turn in range(chosen))}


class Sampler:
    """Takes the first records of one of so many sampled shards."""

    def __init__(self, shards: int) -> None:
        self.records: list[SampledRecord] = []
        self._shards, self._glimpses = shards, 0

    @property
    def _is_full(self) -> bool:
        records = len(self.records) * self._shards
        is_wide = self._glimpses * self._shards >= _MOST_GLIMPSES
        return records >= (_FEWEST_RECORDS if is_wide else _MOST_RECORDS)

    def add(self, batch: _native.Batch) -> None:
        for position in range(len(batch)):
            if self._is_full:
                return
            view = _native.RecordView(batch, position)
            if not view.error:
                self.records.append(_glimpses(view))
                self._glimpses += len(self.records[-1])


def _glimpses(view: _native.RecordView) -> SampledRecord:
    record = {}
    features = sorted(enumerate(view.features()), key=lambda item: item[1][:2])
    for number, (name, is_list, steps, shape, is_sparse) in features[:_MOST_FEATURES]:
        if not steps:
            record[is_list, name] = Glimpse(0, 0, [])
            continue
        cursor = view.values(number)
        if not cursor.type and not is_list:
            continue
        levels = map(set, view.form(number)[0])
        is_string = cursor.type == "bytes" and cursor.count
        glimpse = Glimpse(
            steps if is_list else None,
            math.prod(shape) if shape else cursor.count,
            [] if is_string or is_sparse else cursor.take(MOST_NUMBERS),
            extents=tuple([lengths.pop() if len(lengths) == 1 else -1 for lengths in levels]),
        )
        record[is_list, name] = _with_string(glimpse, cursor) if is_string else glimpse
    return record


def _with_string(glimpse: Glimpse, cursor: _native.ValueCursor) -> Glimpse:
    start = cursor.peek(100)
    if not is_image(start):
        text = "".join(start.decode(errors="replace")[:24].split())
        return glimpse._replace(start=start, is_text=text.isprintable() and "\ufffd" not in text)
    shape = stated_shape(cursor.take(1)[0])
    size = list(shape[:2]) if shape else None
    return glimpse._replace(image_format=image_format(start), image_size=size)
