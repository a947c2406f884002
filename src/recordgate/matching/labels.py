"""Counts the classes of a contract's `label`, for `unseen-label` and `unshuffled`."""

import zlib
from collections import Counter
from typing import Any

import numpy as np

from recordgate.expressions.columns import Run
from recordgate.expressions.features import Feature, in_groups
from recordgate.expressions.lists import Array, Lists
from recordgate.formats.names import split_words_in
from recordgate.formats.shard import Shard
from recordgate.matching.findings import MOST_CLASSES, SAMPLED, Labels
from recordgate.matching.rows import hash_each
from recordgate.report import wording
from recordgate.report.tally import MAX_SAMPLES, Tally
from recordgate.report.values import Sample
from recordgate.report.words import plural

_LONGEST = 200  # Bytes of a class's name that count.
_BUFFER = 10_000
_WITHHELD = {-1, b"-1", b""}


def _is_train(split: str | None) -> bool:
    return bool({"train", "training"}.intersection(split_words_in(split or "")))


def count_labels(label: Feature, run: Run, shard: Shard, tally: Tally) -> None:
    split, rows = shard.file.split, np.flatnonzero(label.readable)
    for group in in_groups(rows, [label]) if len(rows) else ():
        x, found = label.values(some := rows[group]), Labels()
        values, owners = _plain(x), np.repeat(some, x.lengths)
        if x.values.dtype.kind != "f":
            found.counts.update({(split, value): n for value, n in Counter(values).items()})
            firsts = dict(zip(reversed(values), owners[::-1].tolist(), strict=True))
            for value, row in () if _is_train(split) else firsts.items():
                found.first[split, value] = wording.at(run.place(row), shard.name, None)
        if _is_train(split) and shard.name:  # A PCollection has no order.
            at = x.bounds[:-1][x.lengths == 1]
            indexes, seed = run.indexes[owners[at]], zlib.crc32(ascii(shard.name).encode())
            hashes = hash_each(indexes ^ (seed << 31))[:, 0]
            found.sample = [
                (int(hashes[n]), shard.file.name, int(indexes[n]), values[at[n]])
                for n in np.argsort(hashes)[:SAMPLED]
            ]
        tally[Labels].merge(found)


def add_findings(tally: Tally, label: str, records: dict[str | None, int]) -> None:
    labels = tally[Labels]
    trained = {value for split, value in labels.counts if _is_train(split)}
    size = sum(count for split, count in records.items() if _is_train(split))
    if labels.too_many and len(records) > 1:
        detail = f"`label` has more than {MOST_CLASSES:,} classes, so none is called unseen"
        tally.add("not-checked", label, Sample(detail=detail))
    once = sum(n == 1 for (split, _), n in labels.counts.items() if _is_train(split))
    if trained and 10 * once <= max(size, 100):  # Otherwise they are amounts, or free text.
        _add_unseen(tally, label, trained)
    if why := _why_unshuffled([item[1:] for item in labels.sample], size):
        tally.add("unshuffled", label, Sample(detail=why))


def _add_unseen(tally: Tally, label: str, trained: set[Any]) -> None:
    labels = tally[Labels]
    labelled = {split for split, value in labels.first if value not in _WITHHELD}
    unseen = [key for key in labels.first if key[0] in labelled and key[1] not in trained]
    for turn, key in enumerate(sorted(unseen, key=lambda k: (labels.first[k].order, repr(k)))):
        held = plural(labels.counts[key], "record")
        detail = f"{wording.value(key[1])} is in {held} of {key[0]}, and in none of train"
        at = labels.first[key]
        samples = [Sample(at.file, at.record, at.offset, at.id, detail)] * (turn < MAX_SAMPLES)
        tally.add_in(key[0], "unseen-label", label, *samples)


def _plain(x: Lists) -> list[Any]:
    if not x.strings:
        return list(x.values.tolist())
    data, ends = x.strings.data.tobytes(), x.strings.ends.tolist()
    return [data[ends[at] : ends[at + 1]][:_LONGEST] for at in x.values.tolist()]


def _why_unshuffled(sample: list[tuple[str, int, Any]], records: int) -> str | None:
    """Compares how mixed the labels are within a buffer's reach with how mixed they could be."""
    if len(sample) < 50:
        return None
    values = [value for _, _, value in sorted(sample, key=lambda item: item[:2])]
    names = sorted(set(values), key=lambda v: (isinstance(v, bytes), v != v, v))
    numbers = {value: number for number, value in enumerate(names)}
    classes = np.array([numbers[value] for value in values])
    if 4 * len(names) > len(values):  # Neighbouring values count as one class.
        classes = classes * 20 // len(names)
    buffer = min(_BUFFER, records // 10)
    width = max(10, len(classes) * buffer // records)
    found = _entropy(classes, width)
    mixed = _entropy(np.random.RandomState(0).permutation(classes), width)
    is_sure = (mixed - found) * len(classes) > 20
    if not is_sure or (found > 0.7 * mixed and mixed - found < np.log(2)):
        return None
    return f"train is sorted by its label: a shuffle buffer of {buffer:,} would not mix its classes"


def _entropy(classes: Array, width: int) -> float:
    """The mean over windows of this width."""
    windows = np.array_split(classes, len(classes) // width)
    shares = (np.unique(window, return_counts=True)[1] / len(window) for window in windows)
    return float(np.mean([-(own * np.log(own)).sum() for own in shares]))
