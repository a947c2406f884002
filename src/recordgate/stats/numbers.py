"""Reads a NumberSummary of native/value_summaries.h."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.stats.distribution import Distribution

_SIGN = np.uint64(1 << 63)
_BIN_BYTES = 48
_LARGEST_INT64 = math.nextafter(2.0**63, 0)


def _in_order(doubles: NDArray[Any]) -> NDArray[np.uint64]:
    bits = doubles.view(np.uint64)
    return np.where(bits >= _SIGN, ~bits, bits ^ _SIGN)


def _from_order(keys: NDArray[np.uint64]) -> NDArray[np.float64]:
    return np.where(keys >= _SIGN, keys ^ _SIGN, ~keys).view(np.float64)


class Numbers:
    """The finite ones. `counted` are all but 0, or if there are too many, the frequent ones."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self._summary, self.zeros = summary, int(summary["zeros"])
        self._dtype = np.float64 if summary["is_float"] else np.int64
        pairs = np.frombuffer(summary["counted"], np.int64).reshape(-1, 2)
        self.nonzero = self.counted = Distribution(pairs[:, 0].view(self._dtype), pairs[:, 1])
        self.distinct = len(pairs) + (self.zeros > 0)
        ends, self.is_exact = self.counted.values, "sketch" not in summary
        if sketch := summary.get("sketch"):
            keys = np.array(sketch["ends"], np.uint64)
            ends = _from_order(keys) if summary["is_float"] else (keys ^ _SIGN).view(np.int64)
            self.nonzero = self._estimate(sketch, ends)
            self.distinct = min(sketch["distinct"], self.nonzero.total) + (self.zeros > 0)
        extremes = [
            *ends[:1].tolist(),
            *ends[-1:].tolist(),
            *[self._dtype().item()] * (self.zeros > 0),
        ]
        self.min: Any = min(extremes, default=None)
        self.max: Any = max(extremes, default=None)
        self.all = self.nonzero.with_zeros(self.zeros)
        self.sum, self._squares = self._sums()

    def add_large(self, large: "Numbers") -> None:
        """Adds the uint64s from 2^63 on, which `large` has as the int64s with their bits."""
        shift, count = 1 << 64, large.all.total
        dtype = np.float64 if (self.min or 0) < 0 else np.uint64

        def joined(ours: Distribution, theirs: Distribution) -> Distribution:
            values = np.append(ours.values.astype(dtype), theirs.values.view(np.uint64))
            return Distribution(values, np.append(ours.counts, theirs.counts))

        self.counted = joined(self.counted, large.counted)
        self.nonzero = joined(self.nonzero, large.nonzero)
        self.all = self.nonzero.with_zeros(self.zeros)
        self.distinct += large.distinct
        self.min, self.max = large.min + shift if self.min is None else self.min, large.max + shift
        self._squares += large._squares + 2 * shift * large.sum + count * shift**2
        self.sum += large.sum + count * shift

    def _estimate(self, sketch: dict[str, Any], ends: NDArray[Any]) -> Distribution:
        """Each bucket's exact count goes to its frequent values, and the rest to its sampled ones.

        The sample is of distinct values, so it is fair once the frequent ones are set apart.
        """
        pairs = np.frombuffer(sketch["buckets"], np.uint64).reshape(-1, 2)
        pairs, shift = pairs[pairs[:, 0].argsort()], np.uint64(sketch["shift"])
        keys, totals = pairs[:, 0], pairs[:, 1].astype(np.int64)

        def bucket_of(values: NDArray[Any]) -> NDArray[Any]:
            return np.searchsorted(keys, _in_order(values.astype(np.float64)) >> shift)

        frequent, own = self.counted.values, bucket_of(self.counted.values)
        claimed = np.bincount(own, self.counted.counts, len(keys))
        counts = (self.counted.counts * np.minimum(1, totals[own] / claimed[own])).astype(np.int64)
        rest = totals - np.bincount(own, counts, len(keys)).astype(np.int64)
        sample = np.setdiff1d(np.frombuffer(sketch["sample"], self._dtype), frequent)
        bare = np.setdiff1d(np.arange(len(keys)), bucket_of(sample))
        # With nothing sampled, a frequent value or else the middle stands for the bucket.
        middles = self._middles(keys[bare], shift).clip(*ends)
        has_frequent = np.isin(bare, own)
        middles[has_frequent] = frequent[np.searchsorted(own, bare[has_frequent])]
        buckets = np.append(bucket_of(sample), bare)
        order = np.argsort(buckets, kind="stable")
        values, buckets = np.append(sample, middles)[order], buckets[order]
        members = np.bincount(buckets)[buckets]
        turn = np.arange(len(buckets)) - np.searchsorted(buckets, buckets)
        each, extra = np.divmod(rest[buckets], members)
        shares = each + (turn + 1) * extra // members - turn * extra // members
        return Distribution(np.append(frequent, values), np.append(counts, shares))

    def _middles(self, keys: NDArray[np.uint64], shift: np.uint64) -> NDArray[Any]:
        middles = _from_order((keys << shift) + (np.uint64(1) << shift >> np.uint64(1)))
        if self._dtype is np.float64:
            return middles
        # Of a narrow bucket, the one integer is at its end nearer 0.
        return np.trunc(middles).clip(-(2.0**63), _LARGEST_INT64).astype(np.int64)

    def _sums(self) -> tuple[Fraction, Fraction]:
        exponent, bins = self._summary["sums"]
        total = squares = 0
        for place, at in enumerate(range(0, len(bins), _BIN_BYTES)):
            own, low, high = (bins[start : start + 16] for start in range(at, at + _BIN_BYTES, 16))
            total += int.from_bytes(own, "little", signed=True) << place
            square = int.from_bytes(low, "little") + (int.from_bytes(high, "little") << 64)
            squares += square << 2 * place
        return total * Fraction(2) ** exponent, squares * Fraction(4) ** exponent

    @property
    def mean(self) -> float | None:
        return float(self.sum / self.all.total) if self.all.total else None

    @property
    def std(self) -> float | None:
        """The population's. The variance is exact, and may be too large for a double."""
        if not self.all.total:
            return None
        variance = self._squares / self.all.total - (self.sum / self.all.total) ** 2
        root = math.isqrt(variance.numerator * variance.denominator << 128)
        return root / (variance.denominator << 64)
