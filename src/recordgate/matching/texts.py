"""Two texts are similar if over half of the runs of eight words in one are in the other.

Runs that many texts share, such as those of a system prompt, are left out.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from recordgate.expressions.lists import Array, Lists, Mask, offsets_of
from recordgate.matching import AGAINST_SPLIT
from recordgate.matching import rows as table
from recordgate.matching.rows import RUN, SHARED, changes, totals

WORDS = 8
_MOST_TEXTS = 8  # A run that more different texts have is common.
_MOST_QUOTES = (
    1000  # Up to so many may quote a text that is the only one of its split with the run.
)
_NOBODY = np.uint64((1 << 64) - 1)
_FOLDED = bytes(c if c > 127 or chr(c).isalnum() else 32 for c in bytes(range(256)).lower())
_PUNCTUATION = re.compile(r"[^\w\x00-\x7f\u0300-\u036f\u0900-\u0963\u0966-\u0eff]")
# Thai, Japanese and Chinese have no spaces, so each character is a word.
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff])")


def _folded(value: bytes) -> bytes:
    """Bytes that are no text have no words."""
    if not value.isascii():
        try:
            text = unicodedata.normalize("NFKC", value.decode()).casefold()
        except UnicodeDecodeError:
            return b""
        value = _UNSPACED.sub(r" \1 ", _PUNCTUATION.sub(" ", text)).encode()
    return value.translate(_FOLDED)


def words_of(texts: Sequence[bytes]) -> Lists:
    """The hashes of each text's words."""
    folded = [_folded(text) + b" " for text in texts]
    data = np.frombuffer(b"".join(folded), np.uint8)
    edges = np.flatnonzero(np.diff(data != 32, prepend=False))
    bounds = np.searchsorted(edges[::2], offsets_of(np.array(list(map(len, folded)), np.int64)))
    return Lists(table.hashes(data, edges[::2], edges[1::2])[:, 0], bounds)


def run_rows(words: Lists, records: Array) -> Array:
    """`records` has a row for each text. Leaves out what is common even among these few."""
    counts = (words.lengths - WORDS + 1).clip(min=0)
    starts = Lists(np.arange(len(words.values))).runs(words.bounds[:-1], counts).values
    keys = table.hashes(words.values, starts, starts + WORDS)[:, 0]
    owners = np.repeat(np.arange(len(counts)), counts)
    order = np.lexsort([records["content"][owners], keys])  # It keeps the owners in order.
    keys, owners = keys[order], owners[order]
    is_new = changes(keys, owners)
    keys, owners = keys[is_new], owners[is_new]
    is_first = changes(keys)
    is_common = totals(is_first, changes(keys, records["content"][owners])) > _MOST_QUOTES
    # `runs` is twice the text's own runs, and one more if it had common ones too.
    own, common = (np.bincount(owners[m], minlength=len(counts)) for m in (~is_common, is_common))
    kept = ~is_common | is_first  # One row, with no runs, tells the join that the key is common.
    runs = np.where(is_common, 0, (2 * own + (common > 0))[owners])
    return table.make(RUN, records.take(owners[kept]), key=keys[kept], runs=runs[kept])


def shared_runs(rows: Array) -> Iterator[Array]:
    """For one bucket: how many runs each text shares with each other, and how many are common."""
    rows = table.in_groups(rows, "content", "split", "location")
    starts, is_marker = changes(rows["key"]), rows["runs"] == 0
    texts = totals(starts, changes(rows["key"], rows["content"]))
    is_endless = (texts > _MOST_QUOTES) | (totals(starts, is_marker) > 0)
    is_common = (texts > _MOST_TEXTS) | is_endless
    yield _summed(table.make(SHARED, rows[is_endless & ~is_marker], other=_NOBODY, count=1))
    yield from _quotes(rows[is_common & ~is_endless])
    rows = rows[~is_common & (texts > 1)]
    chosen = changes(rows["key"], rows["content"], rows["split"])
    for a, b in table.pairs(changes(rows["key"]), chosen):
        differ = rows["content"][a] != rows["content"][b]
        this, other = rows[np.r_[a[differ], b[differ]]], rows[np.r_[b[differ], a[differ]]]
        yield _summed(table.make(SHARED, this, **table.as_other(other), count=1))


def _quotes(rows: Array) -> Iterator[Array]:
    """Common runs. Those that only one text of a split has may be that text, quoted by many."""
    rows = table.ordered(rows, "key", "split", "content", "location")
    in_split = changes(rows["key"], rows["split"])
    is_alone = totals(in_split, in_split | changes(rows["content"])) == 1
    yield _summed(table.make(SHARED, rows, other=_NOBODY, count=1, quoted=is_alone))
    for a, b in table.pairs(changes(rows["key"]), chosen := is_alone & in_split):
        this, other = np.r_[b, a[chosen[a]]], np.r_[a, b[chosen[a]]]
        yield _summed(table.make(SHARED, rows[this], **table.as_other(rows[other]), quoted=1))


def _summed(rows: Array) -> Array:
    rows = table.ordered(rows, "location", "other")
    rows["key"], starts = rows["location"], changes(rows["location"], rows["other"])
    rows["count"], rows["quoted"] = totals(starts, rows["count"]), totals(starts, rows["quoted"])
    return rows[starts]


def contained(rows: Array) -> Array:
    """Of all that `shared_runs` gave for some texts, the pairs that are similar."""
    rows = _summed(rows)
    is_common: Mask = rows["other"] == _NOBODY
    common = totals(changes(rows["location"]), rows["count"] * is_common)
    # A run that starts in a system prompt is shared by the questions that merely start alike.
    fewest = np.where((common > 0) | (rows["runs"] % 2 == 1), WORDS, 1)
    is_most = 2 * rows["count"] > rows["runs"] // 2 - common
    # A text with common runs is quoted if another has it whole, but for the runs that lead out of
    # a prompt. A benchmark has no rare prompts, so there over half will do.
    prompt = common - totals(changes(rows["location"]), rows["quoted"] * is_common)
    own, both = rows["runs"] // 2 - prompt, rows["count"] + rows["quoted"].astype(np.int64)
    has_prompt = (prompt > 0) | (rows["runs"] % 2 == 1)
    least = np.maximum(own - (WORDS - 1) * has_prompt, WORDS * has_prompt)
    least = np.where((rows["split"] == AGAINST_SPLIT) & ~has_prompt, own // 2 + 1, least)
    is_similar = (is_most & (rows["count"] >= fewest)) | (both >= least)
    return np.compress(~is_common & is_similar, rows)
