"""Comparing an image with its turned or smoothed self, by value and by rank."""

from math import hypot, nan, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel

FEWEST_PIXELS = 10


class Comparison(NamedTuple):
    """Weighted sums over two images a and b."""

    pixels: float
    light: float  # of a
    absolute_light: float  # of |a|
    absolute_difference: float  # of |a - b|
    excess: float  # of a - b where that is positive
    decorrelation: float  # 1 - Pearson's r; NaN if either image is flat

    @property
    def relative_difference(self) -> float:
        defined = self.pixels >= FEWEST_PIXELS and self.absolute_light > 0
        return self.absolute_difference / self.absolute_light if defined else nan


def compare(a: NDArray[np.float32], b: NDArray[np.float32], weights: NDArray[np.float32]) -> Comparison:
    count, sum_a, sum_b, aa, bb, ab, absolute, difference = _sums(a.ravel(), b.ravel(), weights.ravel())
    decorrelation = nan
    if count >= FEWEST_PIXELS:
        variance_a, variance_b = aa - sum_a**2 / count, bb - sum_b**2 / count
        if variance_a > 1e-12 * aa and variance_b > 1e-12 * bb:
            decorrelation = max(1 - (ab - sum_a * sum_b / count) / sqrt(variance_a * variance_b), 0.0)
    return Comparison(count, sum_a, absolute, difference, 0.5 * (difference + sum_a - sum_b), decorrelation)


class Ranking:
    """Some of an image's pixels, sorted once, from which the ranks within any subset follow."""

    def __init__(self, image: NDArray[np.float32], where: NDArray[np.bool_]) -> None:
        self._values, keys = image.ravel(), np.empty(image.size + 1, np.int64)
        self._keys = keys[: _pack(self._values.view(np.int32), where.ravel(), keys)]
        self._keys.sort()

    @property
    def falling(self) -> NDArray[np.intp]:
        """The flat index of each sorted pixel, from the brightest down."""
        return self._keys[::-1] & 0xFFFFFFFF

    def ascending(
        self, chosen: NDArray[np.bool_], weights: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The values and weights of the chosen ones among the sorted pixels, from the faintest up."""
        out = np.empty((2, self._keys.size), np.float32)
        count = _gather(self._keys, chosen.ravel(), self._values, weights.ravel(), out)
        return out[0, :count], out[1, :count]

    def among(self, weights: NDArray[np.float32]) -> NDArray[np.float32]:
        """An image of each sorted pixel's rank: the weight of all below it, and half of its own and its ties'."""
        ranks = np.zeros(weights.shape, np.float32)
        _rank(self._keys, weights.ravel(), ranks.ravel())
        return ranks


def weighted_ranks(image: NDArray[np.float32], weights: NDArray[np.float32]) -> NDArray[np.float32]:
    return Ranking(image, weights > 0).among(weights)


def rank_decorrelation(ranks: NDArray[np.float32], other: NDArray[np.float32], weights: NDArray[np.float32]) -> float:
    """1 - Spearman's correlation, given the first image's ranks under the same weights."""
    return compare(ranks, weighted_ranks(other, weights), weights).decorrelation


def paraboloid_vertex(values: NDArray[np.float64]) -> tuple[float, float]:
    """The (x, y) of the minimum among 3 x 3 values, from the middle and at most one step; zero if there is none."""
    (low_left, low, low_right), (left, middle, right), (high_left, high, high_right) = values.tolist()
    slope_x, slope_y = (right - left) / 2, (high - low) / 2
    xx, yy, xy = left + right - 2 * middle, low + high - 2 * middle, (high_right + low_left - high_left - low_right) / 4
    determinant = xx * yy - xy * xy
    if not (xx > 0 and determinant > 0):
        return 0.0, 0.0
    x, y = (xy * slope_y - yy * slope_x) / determinant, (xy * slope_x - xx * slope_y) / determinant
    length = max(hypot(x, y), 1.0)
    return x / length, y / length


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _sums(
    a: NDArray[np.float32], b: NDArray[np.float32], weights: NDArray[np.float32]
) -> tuple[float, float, float, float, float, float, float, float]:
    count = sum_a = sum_b = aa = bb = ab = absolute = difference = 0.0
    for i in range(a.size):
        weight, one, other = np.float64(weights[i]), np.float64(a[i]), np.float64(b[i])
        count += weight
        sum_a += weight * one
        sum_b += weight * other
        aa += weight * one * one
        bb += weight * other * other
        ab += weight * one * other
        absolute += weight * abs(one)
        difference += weight * abs(one - other)
    return count, sum_a, sum_b, aa, bb, ab, absolute, difference


@kernel(nogil=True)
def _pack(bits: NDArray[np.int32], where: NDArray[np.bool_], keys: NDArray[np.int64]) -> int:
    """Put a value's bits above its index in one integer that sorts as the value does, faster than argsort would."""
    count = 0
    for i in range(bits.size):
        if where[i]:
            magnitude = bits[i] & 0x7FFFFFFF
            keys[np.uint64(count)] = ((magnitude if bits[i] >= 0 else -magnitude) << 32) + i
            count += 1
    return count


@kernel(nogil=True)
def _rank(keys: NDArray[np.int64], weights: NDArray[np.float32], ranks: NDArray[np.float32]) -> None:
    below, ties = 0.0, 0
    for i in range(keys.size):
        pixel = np.uint32(keys[i])
        ranks[pixel] = below + 0.5 * weights[pixel]
        below += weights[pixel]
        if i + 1 < keys.size and keys[i + 1] >> 32 == keys[i] >> 32:
            ties += 1
        elif ties:  # they share the middle of the weight that they span
            first = np.uint32(keys[i - ties])
            middle = 0.5 * (ranks[first] - 0.5 * weights[first] + below)
            for k in range(i - ties, i + 1):
                ranks[np.uint32(keys[k])] = middle
            ties = 0


@kernel(nogil=True)
def _gather(
    keys: NDArray[np.int64],
    chosen: NDArray[np.bool_],
    values: NDArray[np.float32],
    weights: NDArray[np.float32],
    out: NDArray[np.float32],
) -> int:
    count = 0
    for i in range(keys.size):
        pixel = np.uint32(keys[i])
        out[0, np.uint64(count)], out[1, np.uint64(count)] = values[pixel], weights[pixel]
        count += chosen[pixel]
    return count
