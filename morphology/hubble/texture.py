"""Arms, knots and dust: what departs from the galaxy's mean profile, on three scales and in four radial zones."""

from functools import cache
from itertools import pairwise
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.hubble.frame import CELLS_PER_RP, MIDDLE, SIDE, Frame, gathering, zone_weights
from morphology.preparation.ellipse import Axes

SIGMAS = (0.0, 1.1, 2.2, 4.4)  # a scale lies between two of these Gaussians
ZONES_RP = (0.08, 0.35, 0.7, 1.1, 1.55)
_FAINTEST = (0.008, 0.012, 0.015)  # on each scale, the contrast that counts as smooth
_FLATTEST = 0.004  # likewise, for the slope of the contrast
_DIM = 0.3  # added to the light that contrast is relative to, so that noise does not rule the outskirts
_RINGS, _ZONE_COUNT, _SCALES = int(ZONES_RP[-1] * CELLS_PER_RP), len(ZONES_RP) - 1, len(SIGMAS) - 1
_ZONES = zone_weights(np.arange(_RINGS + 1) + 0.5, ZONES_RP).T.copy()  # the last ring is beyond them all
_LANES = 8  # each row's run of cells is a multiple of this, which the processor takes at once
_MOST_CELLS = (2 * _RINGS - 1) * (SIDE - 1)

# What is summed over each zone.
_GAIN_SQUARED, _PEAK, _ODD, _EVEN, _ODD_SIZE, _EVEN_SIZE, _SIGN, _SKEW, _KNOTS, _OPPOSED = range(10)
_INWARD, _RADIAL, _WINDING, _DISC_SLOPE, _RADIAL_SLOPE, _WINDING_SLOPE, _SKY_SLOPE, _MAJOR_SLOPE = range(10, 18)
_SUMS = 18
_CONTRAST_FEATURES, _SLOPE_FEATURES = 12, 3


@cache
def _blurs() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Down and across. On so small an image, products of matrices are quicker than filters."""
    down = np.array([gathering(np.arange(float(SIDE)), sigma, SIDE) for sigma in SIGMAS[1:]])
    return down, down.transpose(0, 2, 1).copy()


def smoothings(image: NDArray[np.float32]) -> NDArray[np.float32]:
    """The image under each of ``SIGMAS``."""
    down, across = _blurs()
    out = np.empty((len(SIGMAS), SIDE, SIDE), np.float32)
    out[0] = image
    np.matmul(down @ image, across, out=out[1:])
    return out


def texture_features(
    frame: Frame, lights: NDArray[np.float32], residual: NDArray[np.float32], radii: NDArray[np.float32]
) -> tuple[NDArray[np.float64], float]:
    """The features, before their stretch, and the share of the zones that is hidden.

    Contrast is split into the parts that are odd and even under a half turn: knots and dust are both, while bars and
    grand arms are even. Mean sizes and mean directions stand beside mean squares, as a star sways them less.
    """
    noises = np.array([[frame.noise_between(*pair), frame.noise_of_slope(pair[0])] for pair in pairwise(SIGMAS)])
    axes, lacking = frame.ellipse.axes, frame.noise_lacking
    runs, places = np.zeros((SIDE, 2), np.int64), np.empty(3 * _MOST_CELLS, np.float32)
    weights, seen = np.empty((_ZONE_COUNT, _MOST_CELLS), np.float32), np.zeros(_ZONE_COUNT)
    count, hidden = _list_cells(lights[2], frame.seen, radii, axes, runs, places, weights, seen)
    residuals, terms = smoothings(residual), np.empty((_SUMS, _MOST_CELLS), np.float32)
    sums = np.empty((_SCALES, _SUMS, _ZONE_COUNT))
    for k in range(_SCALES):
        images = lights[k : k + 2].ravel(), residuals[k : k + 2].ravel()
        _fill_terms(*images, runs, places, axes, noises[k], _FAINTEST[k], lacking, terms.ravel())
        _sum_zones(terms, weights, count, sums[k])
    contrasts = np.empty((_CONTRAST_FEATURES, _SCALES, _ZONE_COUNT))
    slopes = np.empty((_SLOPE_FEATURES, _SCALES - 1, _ZONE_COUNT))
    _describe_zones(sums / (seen + 1e-3), noises, lacking, contrasts, slopes)
    return np.concatenate([contrasts, slopes], axis=None), hidden


@kernel(nogil=True, error_model="numpy")
def _describe_zones(
    means: NDArray[np.float64],
    noises: NDArray[np.float64],
    lacking: float,
    contrasts: NDArray[np.float64],
    slopes: NDArray[np.float64],
) -> None:
    winding = 0.0
    for k in range(_SCALES):
        for zone in range(_ZONE_COUNT):
            winding += means[k, _WINDING, zone]
    sense = -1.0 if winding < 0 else 1.0  # arms wind either way, so the sense that prevails counts as positive
    for k in range(_SCALES):
        for zone in range(_ZONE_COUNT):
            mean = means[k, :, zone]
            noise = noises[k, 0] * mean[_GAIN_SQUARED]
            odd = 2 * mean[_ODD] - (1 - lacking) * noise
            floor = _FAINTEST[k] ** 2 + 0.15 * noise
            cubed = (max(0.5 * odd + mean[_EVEN], 0.0) + noise + _FAINTEST[k] ** 2) ** 1.5
            sizes = odd / floor, mean[_EVEN] / floor, 5 * mean[_ODD_SIZE], 5 * mean[_EVEN_SIZE]
            signs = mean[_SIGN], mean[_SKEW] / cubed, mean[_KNOTS] / cubed, mean[_PEAK] / 0.03
            directions = 50 * (1 + mean[_INWARD]), 50 * (1 + mean[_OPPOSED]), mean[_RADIAL], sense * mean[_WINDING]
            for i, value in enumerate(sizes + signs + directions):
                contrasts[i, k, zone] = value
            if k:  # on the finest scale, the mean square of the slope is mostly noise
                floor = _FLATTEST**2 + lacking * noises[k, 1] * mean[_GAIN_SQUARED]
                slopes[0, k - 1, zone] = mean[_RADIAL_SLOPE] / (mean[_DISC_SLOPE] + floor)
                slopes[1, k - 1, zone] = sense * mean[_WINDING_SLOPE] / (mean[_DISC_SLOPE] + floor)
                slopes[2, k - 1, zone] = mean[_MAJOR_SLOPE] / (mean[_SKY_SLOPE] + floor)


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _list_cells(
    light: NDArray[np.float32],
    seen: NDArray[np.float32],
    radii: NDArray[np.float32],
    axes: Axes,
    runs: NDArray[np.int64],
    places: NDArray[np.float32],
    weights: NDArray[np.float32],
    totals: NDArray[np.float64],
) -> tuple[int, float]:
    """Line up the zones' cells, and return their number and the share of the zones that is hidden.

    Each row gets the first column and length of its run. Each cell gets its gain and direction in ``places``, and its
    weight in each zone: it counts as far as it and the cell opposite were seen.
    """
    _, _, c, s, q = axes
    count, whole, shown = 0, 0.0, 0.0
    for y in range(1, SIDE - 1):
        left, right = 1, SIDE - 1
        while left < right and radii[y, left] >= _RINGS:
            left += 1
        while left < right and radii[y, right - 1] >= _RINGS:
            right -= 1
        length = right - left + (left - right) % _LANES
        left = min(left, SIDE - length)
        runs[y, 0], runs[y, 1] = left, length
        for column in range(left, left + length):
            x, far_y, far_x, i = np.uint64(column), SIDE - 1 - y, np.uint64(SIDE - 1 - column), np.uint64(count)
            per_radius, ring = 1 / max(radii[y, x], 0.5), np.uint64(min(radii[y, x], _RINGS))
            places[i] = 1 / (max(0.5 * (light[y, x] + light[far_y, far_x]), 0.0) + _DIM)
            places[np.uint64(_MOST_CELLS + count)] = ((column - MIDDLE) * c + (y - MIDDLE) * s) * per_radius
            places[np.uint64(2 * _MOST_CELLS + count)] = ((y - MIDDLE) * c - (column - MIDDLE) * s) * per_radius / q
            share, cell = seen[y, x] * seen[far_y, far_x], 0.0
            for zone in range(_ZONE_COUNT):
                weights[zone, i] = share * _ZONES[ring, zone]
                totals[zone] += share * _ZONES[ring, zone]
                cell += _ZONES[ring, zone]
            count, whole, shown = count + 1, whole + cell, shown + share * cell
    return count, 1 - shown / whole


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _fill_terms(
    lights: NDArray[np.float32],
    residuals: NDArray[np.float32],
    runs: NDArray[np.int64],
    places: NDArray[np.float32],
    axes: Axes,
    noises: NDArray[np.float64],
    faintest: float,
    lacking: float,
    terms: NDArray[np.float32],
) -> None:
    """What each cell adds on the scale between two smoothings. Slopes are taken in the plane of the disc.

    Flat arrays, unsigned indices and single precision let the compiler take many cells at once.
    """
    c, s, q = np.float32(axes[2]), np.float32(axes[3]), np.float32(axes[4])
    half, one, two, coarse = np.float32(0.5), np.float32(1), np.float32(2), SIDE * SIDE
    smooth, slope_floor = np.float32(faintest**2), np.float32(lacking * noises[1] + 1e-8)
    size_floor, unit_noise = np.float32(2 * lacking * noises[1] + 1e-8), np.float32(noises[0])
    count, lacks = 0, np.float32(lacking)
    for y in range(SIDE):
        first, length = y * SIDE + runs[y, 0], runs[y, 1]
        for step in range(length):
            at, far, i = first + step, SIDE * SIDE - 1 - first - step, count + step
            gain, cos, sin = _at(places, i), _at(places, _MOST_CELLS + i), _at(places, 2 * _MOST_CELLS + i)
            detail = gain * (_at(residuals, at) - _at(residuals, at + coarse))
            opposite = gain * (_at(residuals, far) - _at(residuals, far + coarse))
            odd, even, noise = half * (detail - opposite), half * (detail + opposite), unit_noise * gain * gain
            excess, per_floor = (lacks - one) * noise, one / (smooth + two * noise)
            terms[np.uint64(_GAIN_SQUARED * _MOST_CELLS + i)] = gain * gain
            terms[np.uint64(_PEAK * _MOST_CELLS + i)] = gain * (_at(lights, at) - _at(lights, at + coarse))
            terms[np.uint64(_ODD * _MOST_CELLS + i)] = odd * odd
            terms[np.uint64(_EVEN * _MOST_CELLS + i)] = detail * opposite
            terms[np.uint64(_ODD_SIZE * _MOST_CELLS + i)] = sqrt(one + (two * odd * odd + excess) * per_floor) - one
            terms[np.uint64(_EVEN_SIZE * _MOST_CELLS + i)] = sqrt(one + (two * even * even + excess) * per_floor) - one
            terms[np.uint64(_SIGN * _MOST_CELLS + i)] = detail / sqrt(detail * detail + smooth + (one + lacks) * noise)
            terms[np.uint64(_SKEW * _MOST_CELLS + i)] = detail * detail * detail
            terms[np.uint64(_KNOTS * _MOST_CELLS + i)] = two * odd * odd * even

            (right, up), (far_right, far_up) = _slope(lights, at), _slope(lights, far)
            # As in gradient pattern analysis (Rosa et al. 2018), a regular galaxy's opposite slopes cancel.
            size = half * (right * right + up * up + far_right * far_right + far_up * far_up) + size_floor
            terms[np.uint64(_OPPOSED * _MOST_CELLS + i)] = (right * far_right + up * far_up) / size
            major, minor = right * c + up * s, q * (up * c - right * s)
            per_size = one / sqrt(major * major + minor * minor + slope_floor)
            outward, around = (major * cos + minor * sin) * per_size, (minor * cos - major * sin) * per_size
            terms[np.uint64(_INWARD * _MOST_CELLS + i)] = outward
            terms[np.uint64(_RADIAL * _MOST_CELLS + i)] = outward * outward - around * around
            terms[np.uint64(_WINDING * _MOST_CELLS + i)] = two * outward * around

            right, up = _slope(residuals, at)
            major, minor = gain * (right * c + up * s), gain * (up * c - right * s)
            outward, around = major * cos + q * minor * sin, q * minor * cos - major * sin
            terms[np.uint64(_DISC_SLOPE * _MOST_CELLS + i)] = outward * outward + around * around
            terms[np.uint64(_RADIAL_SLOPE * _MOST_CELLS + i)] = outward * outward - around * around
            terms[np.uint64(_WINDING_SLOPE * _MOST_CELLS + i)] = two * outward * around
            terms[np.uint64(_SKY_SLOPE * _MOST_CELLS + i)] = major * major + minor * minor
            terms[np.uint64(_MAJOR_SLOPE * _MOST_CELLS + i)] = major * major - minor * minor
        count += length


@kernel(nogil=True, fastmath=True)
def _sum_zones(terms: NDArray[np.float32], weights: NDArray[np.float32], count: int, sums: NDArray[np.float64]) -> None:
    """The four zones at once, which is several times quicker than a product of matrices so narrow."""
    for k in range(_SUMS):
        first = second = third = fourth = np.float32(0)
        for i in range(count):
            first += terms[k, i] * weights[0, i]
            second += terms[k, i] * weights[1, i]
            third += terms[k, i] * weights[2, i]
            fourth += terms[k, i] * weights[3, i]
        sums[k, 0], sums[k, 1], sums[k, 2], sums[k, 3] = first, second, third, fourth


@kernel(nogil=True)
def _at(values: NDArray[np.float32], index: int) -> np.float32:
    return values[np.uint64(index)]


@kernel(nogil=True)
def _slope(image: NDArray[np.float32], at: int) -> tuple[np.float32, np.float32]:
    half = np.float32(0.5)
    return half * (_at(image, at + 1) - _at(image, at - 1)), half * (_at(image, at + SIDE) - _at(image, at - SIDE))
