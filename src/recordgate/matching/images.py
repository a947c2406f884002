"""Two images are similar if one is like the other, or like a crop of its centre.

A view of an image has 256 bits: the signs of its lowest frequencies. Two views match if their
strong frequencies agree in sign. They are compared only if they have a key in common. A key names
the strongest of several random mixtures of a few frequencies, which small edits seldom change. Some
keys are of the top or the bottom alone, so that a watermark cannot change them all.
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
_LEAST_VARYING = 0.15
_STRONG = 0.4  # The sign of a frequency below this share of the usual is noise.
_MOST_DIFFERING = 0.1  # Of the strong signs; and less, with fewer than the next.
_FEWEST_STRONG = 60

_DOWN, _ACROSS = np.divmod(np.arange(_FREQUENCIES**2), _FREQUENCIES)
_RADIUS = np.hypot(_DOWN, _ACROSS).astype(np.float32)
_MIRROR = np.packbits(_ACROSS % 2 == 1).view(np.uint64)  # The signs that a mirror changes.
_ONES = (
    np.unpackbits(np.arange(1 << 16, dtype=np.uint16).view(np.uint8)).reshape(-1, 16).sum(1, "u1")
)
_STEPS = np.arange(SIDE, dtype=np.float32)
_BLUR = np.exp(-((_STEPS[:, None] - _STEPS) ** 2) / 2) / np.float32(2.5)
_COSINES = np.cos(np.outer(_STEPS, _STEPS + 0.5) * np.float32(np.pi / SIDE))
_COSINES /= np.linalg.norm(_COSINES, axis=1, keepdims=True)
_CURVATURE = 2 * np.cos(_STEPS * np.float32(np.pi / SIDE)) - 2
_INTEGRAL = 1 / np.minimum(_CURVATURE[:, None] + _CURVATURE, -1e-3)  # It undoes a Laplacian.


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


_WHOLE = _Band(0, 0, 1, (6, 6), 6)
_ENDS = _Band(1, 0, 0.4, (3, 8), 8), _Band(2, 0.6, 1, (3, 8), 8)  # Crops have none of these.


@lru_cache(maxsize=1024)
def _transform(share: float) -> Array:
    """The cosine transform of this share of a thumbnail's side, about its middle."""
    edges = ((np.arange(SIDE + 1) / SIDE - 0.5) / share + 0.5).clip(0, 1)
    turns = np.pi * np.arange(1, _FREQUENCIES)[:, None]
    return np.diff(np.vstack([edges, np.sin(turns * edges) / turns])).astype(np.float32)


def _softened(pixels: Array) -> Array:
    """With its strongest edges weakened, or one outline or watermark would decide every bit."""
    down, across = (np.diff(pixels, axis=a, append=pixels.take([-1], a)) for a in (1, 2))
    power = _BLUR @ (down**2 + across**2) @ _BLUR.T
    usual = 9 + np.sort(power.reshape(len(power), -1))[:, 3 * SIDE**2 // 4, None, None]
    weights, zero = np.sqrt(usual / (usual + power)), np.float32(0)
    curved = sum(np.diff(g * weights, axis=a, prepend=zero) for a, g in ((1, down), (2, across)))
    return np.asarray(_COSINES.T @ (_COSINES @ curved @ _COSINES.T * _INTEGRAL) @ _COSINES)


def _views(grey: Grey) -> tuple[Array, Array]:
    """Each view's frequencies, as it is and softened; and its `wholeness`."""
    wholes = np.array([w for w in (grey.whole, grey.trimmed) if w is not None], np.float32)
    shares = [(1.0, 1.0)] * len(wholes) + [(share, share) for share in _CROPS.tolist()]
    side = min(grey.height, grey.width)
    if side < 0.98 * max(grey.height, grey.width):
        shares += [(s * side / grey.height, s * side / grey.width) for s in _SQUARES]
    down, across = (np.array([_transform(round(s[axis], 5)) for s in shares]) for axis in (0, 1))
    # A view that is nearly all of one colour is like a crop of any shape in the same place.
    varies = np.hypot(*np.gradient(wholes[0])) > 0
    kept = (down[:, 0] @ varies * across[:, 0]).sum(axis=1) > _LEAST_VARYING
    wholeness = np.zeros(len(shares), int)
    wholeness[: len(wholes)] = 1 + kept[0]
    kept |= wholeness > 0
    sources = [*range(len(wholes)), *[0] * (kept.sum() - len(wholes))]
    pixels = np.array([wholes, _softened(wholes)])[:, sources]
    views = down[kept] @ pixels @ across[kept].transpose(0, 2, 1)
    return views.reshape(2, len(sources), -1), wholeness[kept]


def view_rows(greys: Sequence[Grey], records: Array) -> Array:
    """`records` has a row for each image."""
    each, wholes = zip(*map(_views, greys), strict=True)
    both, counts = np.concatenate(each, axis=1), [own.shape[1] for own in each]
    wholeness = np.concatenate(wholes)
    owners = np.repeat(np.arange(len(greys)), counts)
    kept = 2 * np.linalg.norm(both[0, :, 1:], axis=1) > _LEAST_CONTRAST
    (views, soft), wholeness, owners = both[:, kept], wholeness[kept], owners[kept]
    power = (soft := soft * _RADIUS) ** 2
    is_strong = power > _STRONG**2 * power.mean(axis=1, keepdims=True)
    bits, strong = (np.packbits(own, axis=1).view(np.uint64) for own in (soft > 0, is_strong))
    # Small pictures, such as handwritten digits, lie near each other by nature.
    sides = np.array([min(grey.height, grey.width) for grey in greys])[owners]
    fields = {"bits": bits, "strong": strong, "distance": np.interp(sides, (28, 80), (16, 128))}
    content = table.hash_each(bits)[:, 0]
    rows = table.make(VIEW, records[owners], content=content, wholeness=wholeness, **fields)
    keyed = []
    for band in _WHOLE, *_ENDS:
        own = (wholeness > 0) | (band is _WHOLE)
        keyed.append(rows[own].repeat(band.keys))
        keyed[-1]["key"] = band.keys_of(views[own])
    return np.concatenate(keyed)


def _ones(bits: Array) -> Array:
    return np.asarray(_ONES.take(np.ascontiguousarray(bits).view(np.uint16)).sum(axis=1, dtype=int))


def _are_near(a: Array, b: Array) -> Array:
    strong, plain = _ones(a["strong"]) + _ones(b["strong"]), a["bits"] ^ b["bits"]
    most = _MOST_DIFFERING * (strong - 2 * (_FEWEST_STRONG - strong / 2).clip(0))
    as_it_is, mirrored = (
        (_ones(own & a["strong"]) + _ones(own & b["strong"]) <= most)
        & (2 * _ones(own) <= a["distance"] + b["distance"])
        for own in (plain, plain ^ _MIRROR)
    )
    return np.asarray(as_it_is | mirrored)


def similar_views(rows: Array) -> Iterator[tuple[Array, Array]]:
    """For one bucket, the pairs of rows that match."""
    rows = table.in_groups(rows, "split", "wholeness", "content", "location")
    rows = rows[table.totals(changes(rows["key"]), rows["wholeness"]) > 0]
    starts = changes(rows["key"], rows["split"], rows["wholeness"])
    turn = np.cumsum(is_new := starts | changes(rows["content"]))
    chosen = is_new & (turn - np.maximum.accumulate(turn * starts) < _MOST_ALIKE)
    locations, wholeness = rows["location"], rows["wholeness"]
    for a, b in table.pairs(changes(rows["key"]), chosen):
        wanted = (locations[a] != locations[b]) & (wholeness[a] + wholeness[b] >= 2)
        this, other = rows.take(a[wanted]), rows.take(b[wanted])
        is_near = _are_near(this, other)
        yield this[is_near], other[is_near]
