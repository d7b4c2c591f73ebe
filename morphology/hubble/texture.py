"""Arms, knots and dust: what departs from the galaxy's mean profile, on three scales and in four radial zones."""

from itertools import pairwise
from math import sqrt

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.hubble.frame import CELLS_PER_RP, MIDDLE, SIDE, Frame, gathering, zone_weights

SIGMAS = (0.0, 1.1, 2.2, 4.4)  # a scale lies between two of these Gaussians
ZONES_RP = (0.08, 0.35, 0.7, 1.1, 1.55)
# On so small an image, products of matrices are quicker than filters.
_BLURS = np.array([gathering(np.arange(float(SIDE)), sigma, SIDE) for sigma in SIGMAS[1:]])
_BLURS_ACROSS = _BLURS.transpose(0, 2, 1).copy()
_FAINTEST = np.array([[0.008], [0.012], [0.015]])  # on each scale, the contrast that counts as smooth
_FLATTEST = 0.004  # likewise, for the slope of the contrast
_DIM = 0.3  # added to the light that contrast is relative to, so that noise does not rule the outskirts
_ZONES = zone_weights(np.arange(int(ZONES_RP[-1] * CELLS_PER_RP)) + 0.5, ZONES_RP)

# What the kernel sums in each ring.
_CELLS, _SEEN, _GAIN_SQUARED, _PEAK, _ODD, _EVEN, _ODD_SIZE, _EVEN_SIZE, _SIGN, _SKEW, _KNOTS = range(11)
_INWARD, _RADIAL, _WINDING, _DISC_SLOPE, _RADIAL_SLOPE, _WINDING_SLOPE, _SKY_SLOPE, _MAJOR_SLOPE = range(11, 19)
_OPPOSED, _SUMS = 19, 20


def smoothings(image: NDArray[np.float32]) -> NDArray[np.float32]:
    """The image under each of ``SIGMAS``."""
    return np.concatenate([image[None], _BLURS @ image @ _BLURS_ACROSS])


def texture_features(
    frame: Frame, lights: NDArray[np.float32], residual: NDArray[np.float32], radii: NDArray[np.float32]
) -> tuple[NDArray[np.float64], float]:
    """The features, before their stretch, and the share of the zones that is hidden.

    Contrast is split into the parts that are odd and even under a half turn: knots and dust are both, while bars and
    grand arms are even. Mean sizes and mean directions stand beside mean squares, as a star sways them less.
    """
    noises = np.array([[frame.noise_between(*pair), frame.noise_of_slope(pair[0])] for pair in pairwise(SIGMAS)])
    sums = np.zeros((len(_BLURS), _ZONES.shape[1], _SUMS))
    _sum_rings(lights, smoothings(residual), frame.seen, radii, frame.ellipse.axes, noises, frame.noise_lacking, sums)
    totals = (_ZONES @ sums).transpose(2, 0, 1)  # [quantity, scale, zone]
    mean = totals / (totals[_SEEN] + 1e-3)
    noise = noises[:, :1] * mean[_GAIN_SQUARED]
    odd = 2 * mean[_ODD] - (1 - frame.noise_lacking) * noise
    floor = _FAINTEST**2 + 0.15 * noise
    cubed = (np.maximum(0.5 * odd + mean[_EVEN], 0.0) + noise + _FAINTEST**2) ** 1.5
    # On the finest scale, the mean square of the slope is mostly noise.
    slope_floor = _FLATTEST**2 + frame.noise_lacking * noises[1:, 1:] * mean[_GAIN_SQUARED, 1:]
    disc_slope = mean[_DISC_SLOPE, 1:] + slope_floor
    # Arms wind either way, so the sense that prevails counts as positive.
    sense = -1.0 if mean[_WINDING].sum() < 0 else 1.0
    features = (
        *(odd / floor, mean[_EVEN] / floor, 5 * mean[_ODD_SIZE], 5 * mean[_EVEN_SIZE], mean[_SIGN]),
        *(mean[_SKEW] / cubed, mean[_KNOTS] / cubed, mean[_PEAK] / 0.03),
        *(50 * (1 + mean[_INWARD]), 50 * (1 + mean[_OPPOSED]), mean[_RADIAL], sense * mean[_WINDING]),
        *(mean[_RADIAL_SLOPE, 1:] / disc_slope, sense * mean[_WINDING_SLOPE, 1:] / disc_slope),
        mean[_MAJOR_SLOPE, 1:] / (mean[_SKY_SLOPE, 1:] + slope_floor),
    )
    return np.concatenate(features).ravel(), 1 - float(totals[_SEEN, 0].sum() / totals[_CELLS, 0].sum())


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _sum_rings(
    lights: NDArray[np.float32],
    residuals: NDArray[np.float32],
    seen: NDArray[np.float32],
    radii: NDArray[np.float32],
    axes: tuple[float, float, float, float, float],
    noises: NDArray[np.float64],
    lacking: float,
    sums: NDArray[np.float64],
) -> None:
    """A cell counts as far as it and the cell opposite were seen. Slopes are taken in the plane of the disc."""
    _, _, c, s, q = axes
    for y in range(1, SIDE - 1):
        for x in range(1, SIDE - 1):
            if radii[y, x] >= sums.shape[1]:
                continue
            ring, far_y, far_x = int(radii[y, x]), SIDE - 1 - y, SIDE - 1 - x
            weight = seen[y, x] * seen[far_y, far_x]
            gain = 1 / (max(0.5 * (lights[2, y, x] + lights[2, far_y, far_x]), 0.0) + _DIM)
            per_radius = 1 / max(radii[y, x], 0.5)
            cos = ((x - MIDDLE) * c + (y - MIDDLE) * s) * per_radius
            sin = ((y - MIDDLE) * c - (x - MIDDLE) * s) * per_radius / q
            for k in range(sums.shape[0]):
                detail = gain * (residuals[k, y, x] - residuals[k + 1, y, x])
                opposite = gain * (residuals[k, far_y, far_x] - residuals[k + 1, far_y, far_x])
                odd, even = 0.5 * (detail - opposite), 0.5 * (detail + opposite)
                noise, faintest = noises[k, 0] * gain * gain, _FAINTEST[k, 0] ** 2
                excess, per_floor = (lacking - 1) * noise, 1 / (faintest + 2 * noise)
                sums[k, ring, _CELLS] += 1.0
                sums[k, ring, _SEEN] += weight
                sums[k, ring, _GAIN_SQUARED] += weight * gain * gain
                sums[k, ring, _PEAK] += weight * gain * (lights[k, y, x] - lights[k + 1, y, x])
                sums[k, ring, _ODD] += weight * odd * odd
                sums[k, ring, _EVEN] += weight * detail * opposite
                sums[k, ring, _ODD_SIZE] += weight * (sqrt(1 + (2 * odd * odd + excess) * per_floor) - 1)
                sums[k, ring, _EVEN_SIZE] += weight * (sqrt(1 + (2 * even * even + excess) * per_floor) - 1)
                sums[k, ring, _SIGN] += weight * detail / sqrt(detail * detail + faintest + (1 + lacking) * noise)
                sums[k, ring, _SKEW] += weight * detail * detail * detail
                sums[k, ring, _KNOTS] += weight * 2 * odd * odd * even

                right = 0.5 * (lights[k, y, x + 1] - lights[k, y, x - 1])
                up = 0.5 * (lights[k, y + 1, x] - lights[k, y - 1, x])
                far_right = 0.5 * (lights[k, far_y, far_x + 1] - lights[k, far_y, far_x - 1])
                far_up = 0.5 * (lights[k, far_y + 1, far_x] - lights[k, far_y - 1, far_x])
                # As in gradient pattern analysis (Rosa et al. 2018), a regular galaxy's opposite slopes cancel.
                size = 0.5 * (right**2 + up**2 + far_right**2 + far_up**2) + 2 * lacking * noises[k, 1] + 1e-8
                sums[k, ring, _OPPOSED] += weight * (right * far_right + up * far_up) / size
                major, minor = right * c + up * s, q * (up * c - right * s)
                outward, around = major * cos + minor * sin, minor * cos - major * sin
                per_size = 1 / sqrt(major * major + minor * minor + lacking * noises[k, 1] + 1e-8)
                outward, around = outward * per_size, around * per_size
                sums[k, ring, _INWARD] += weight * outward
                sums[k, ring, _RADIAL] += weight * (outward * outward - around * around)
                sums[k, ring, _WINDING] += weight * 2 * outward * around

                right = 0.5 * gain * (residuals[k, y, x + 1] - residuals[k, y, x - 1])
                up = 0.5 * gain * (residuals[k, y + 1, x] - residuals[k, y - 1, x])
                major, minor = right * c + up * s, up * c - right * s
                outward, around = major * cos + q * minor * sin, q * minor * cos - major * sin
                sums[k, ring, _DISC_SLOPE] += weight * (outward * outward + around * around)
                sums[k, ring, _RADIAL_SLOPE] += weight * (outward * outward - around * around)
                sums[k, ring, _WINDING_SLOPE] += weight * 2 * outward * around
                sums[k, ring, _SKY_SLOPE] += weight * (major * major + minor * minor)
                sums[k, ring, _MAJOR_SLOPE] += weight * (major * major - minor * minor)
