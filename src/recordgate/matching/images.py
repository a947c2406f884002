"""Two images are similar if one is like the other, or like a crop of its centre.

A view of an image has 256 bits: the signs of its lowest frequencies. Two views are compared only if
they have a key in common. A key names the strongest of several random mixtures of a few
frequencies, which small edits seldom change. Some keys are of the top or the bottom alone, so that
a watermark cannot change them all.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from recordgate.codecs.grey import SIDE, Grey
from recordgate.expressions.lists import Array
from recordgate.matching import rows as table
from recordgate.matching.rows import VIEW, changes

_FREQUENCIES = 16
_CROPS = 0.96 ** np.arange(1, 18)  # Down to half. A view still matches one that is 2% smaller.
_SQUARES = (1, 0.875)  # Of the centre square. The second is the usual crop of ImageNet.
_PARTS, _MIXTURES = 5, 24  # A key has so many parts, each the strongest of so many mixtures.
_MOST_ALIKE = 4  # A view is compared with so many others of each key and split.
_LEAST_CONTRAST = 1.5  # About the standard deviation of a view that is not blank.

_DOWN, _ACROSS = np.divmod(np.arange(_FREQUENCIES**2), _FREQUENCIES)
_RADIUS = np.hypot(_DOWN, _ACROSS).astype(np.float32)
_MIRROR = np.packbits(_ACROSS % 2 == 1).view(np.uint64)  # The signs that a mirror changes.
_ONES = np.unpackbits(np.arange(1 << 16, dtype=np.uint16).view(np.uint8)).reshape(-1, 16).sum(1)


class _Band:
    """The rows of a view from `top` to `bottom`, as shares of its height, and their keys."""

    def __init__(self, seed: int, top: float, bottom: float, size: tuple[int, int], keys: int):
        self._seed, self._columns, self.keys = seed, size[1], keys
        within, orders = (np.arange(SIDE) + 0.5) / SIDE, np.arange(_FREQUENCIES)
        rows = np.cos(np.pi * np.outer(top + within * (bottom - top), orders)) * (1 + (orders > 0))
        self._down = (np.cos(np.pi * np.outer(orders[: size[0]], within)) @ rows).astype("f4")
        down, across = np.divmod(np.arange(size[0] * size[1]), size[1])
        self._radius, self._is_odd = (
            np.hypot(down / (bottom - top), across, dtype="f4"),
            across % 2 == 1,
        )
        # RandomState, unlike a Generator, gives the same numbers in every version of numpy.
        shape = len(down), keys, 1 + _PARTS * _MIXTURES
        self._mixing = np.random.RandomState(seed).randn(*shape).astype("f4")

    def keys_of(self, views: Array) -> Array:
        """A view and its mirror have the same ones."""
        own = self._down @ views.reshape(-1, _FREQUENCIES, _FREQUENCIES)[..., : self._columns]
        own = own.reshape(-1, len(self._radius)) * self._radius
        own = np.sign(own) * np.sqrt(np.abs(own))  # So that no one frequency decides.
        even, odd = (
            np.einsum("vf,fkm->vkm", own[:, m], self._mixing[m])
            for m in (~self._is_odd, self._is_odd)
        )
        mixed = (even + odd * np.sign(odd[..., :1]))[..., 1:].reshape(-1, _PARTS, _MIXTURES)
        strongest = np.abs(mixed).argmax(axis=2)[..., None]
        parts = (2 * strongest + (np.take_along_axis(mixed, strongest, 2) > 0))[..., 0]
        keys = parts @ (2 * _MIXTURES) ** np.arange(_PARTS)
        return np.asarray(keys << 8 | self._seed << 4 | np.arange(len(keys)) % self.keys)


_WHOLE = _Band(0, 0, 1, (7, 7), 5)
_ENDS = _Band(1, 0, 0.4, (4, 8), 4), _Band(2, 0.6, 1, (4, 8), 4)  # Crops have none of these.


@lru_cache(maxsize=1024)
def _transform(share: float) -> Array:
    """The cosine transform of this share of a thumbnail's side, about its middle."""
    edges = ((np.arange(SIDE + 1) / SIDE - 0.5) / share + 0.5).clip(0, 1)
    turns = np.pi * np.arange(1, _FREQUENCIES)[:, None]
    return np.diff(np.vstack([edges, np.sin(turns * edges) / turns])).astype(np.float32)


def _views(grey: Grey) -> tuple[Array, int]:
    """The frequencies of each view, and how many of the first are of the whole image."""
    wholes = [grey.whole] if grey.trimmed is None else [grey.whole, grey.trimmed]
    shares = [(1.0, 1.0)] * len(wholes) + [(share, share) for share in _CROPS.tolist()]
    side = min(grey.height, grey.width)
    if side < 0.98 * max(grey.height, grey.width):
        shares += [(s * side / grey.height, s * side / grey.width) for s in _SQUARES]
    down, across = (np.array([_transform(round(s[axis], 5)) for s in shares]) for axis in (0, 1))
    pixels = np.array(wholes + [grey.whole] * (len(shares) - len(wholes)), np.float32)
    return (down @ pixels @ across.transpose(0, 2, 1)).reshape(len(shares), -1), len(wholes)


def _distances(views: Array, sides: Array) -> Array:
    """Small or plain pictures lie near each other by nature, so they must match more closely."""
    power = (views * _RADIUS) ** 2
    detail = power.sum(axis=1) ** 2 / (power**2).sum(axis=1)  # About how many frequencies count.
    return np.minimum(np.interp(sides, (28, 64), (16, 56)), np.interp(detail, (5, 35), (16, 56)))


def view_rows(greys: Sequence[Grey], records: Array) -> Array:
    """`records` has a row for each image."""
    each, wholes = zip(*map(_views, greys), strict=True)
    views, counts = np.concatenate(each), list(map(len, each))
    is_whole = np.concatenate([np.arange(n) < w for n, w in zip(counts, wholes, strict=True)])
    owners = np.repeat(np.arange(len(greys)), counts)
    kept = 2 * np.linalg.norm(views[:, 1:], axis=1) > _LEAST_CONTRAST
    views, is_whole, owners = views[kept], is_whole[kept], owners[kept]
    bits = np.packbits(views > 0, axis=1).view(np.uint64)
    sides = np.array([min(grey.height, grey.width) for grey in greys])[owners]
    fields = {"bits": bits, "is_whole": is_whole, "distance": _distances(views, sides)}
    rows = table.make(VIEW, records[owners], content=table.hash_each(bits)[:, 0], **fields)
    keyed = []
    for band in _WHOLE, *_ENDS:
        own = is_whole | (band is _WHOLE)
        keyed.append(rows[own].repeat(band.keys))
        keyed[-1]["key"] = band.keys_of(views[own])
    return np.concatenate(keyed)


def similar_views(rows: Array) -> Iterator[tuple[Array, Array]]:
    """For one bucket, the pairs of rows that match."""
    rows = table.in_groups(rows, "split", "is_whole", "content", "location")
    rows = rows[table.totals(changes(rows["key"]), rows["is_whole"]) > 0]
    starts = changes(rows["key"], rows["split"], rows["is_whole"])
    turn = np.cumsum(is_new := starts | changes(rows["content"]))
    chosen = is_new & (turn - np.maximum.accumulate(turn * starts) < _MOST_ALIKE)
    locations, is_whole, bits = rows["location"], rows["is_whole"] > 0, rows["bits"]
    for a, b in table.pairs(changes(rows["key"]), chosen):
        wanted = (locations[a] != locations[b]) & (is_whole[a] | is_whole[b])
        a, b = a[wanted], b[wanted]
        differing = bits[a] ^ bits[b]
        apart = [_ONES[x.view(np.uint16)].sum(axis=1) for x in (differing, differing ^ _MIRROR)]
        is_near = np.minimum(*apart) <= (rows["distance"][a] + rows["distance"][b]) // 2
        yield rows.take(a[is_near]), rows.take(b[is_near])
