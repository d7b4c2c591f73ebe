"""Spirality: how the direction of the gradient varies over the deprojected polar image.

Light that depends on radius alone gives every gradient one direction. Arms, bars and knots spread them.
"""

from math import atan2, hypot, log, nan, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.morphometry.aperture import HEAVIEST_WEIGHT
from morphology.morphometry.region import REGION_RP, Region
from morphology.preparation.ellipse import unit_circle
from morphology.preparation.filtering import filtered, gaussian_taps

RADII, ANGLES = 64, 128
_SMOOTHING = gaussian_taps(1.6)  # in cells
_DERIVATIVE = _SMOOTHING * (np.arange(_SMOOTHING.size) - _SMOOTHING.size // 2)
_WRAP = _SMOOTHING.size // 2
_FEWEST_CELLS = 100
_RINGS = np.arange(RADII) + 0.5
_ALL_USABLE = np.ones((RADII, ANGLES), np.float32)


def polar_radii_pix(rp_pix: float) -> NDArray[np.float64]:
    return _RINGS * (REGION_RP * rp_pix / RADII)


def polar_image(region: Region) -> NDArray[np.float32]:
    return region.ellipse.sample(region.pixels, polar_radii_pix(region.rp_pix), ANGLES)


def spirality(region: Region) -> dict[str, float]:
    """psi and sigma_psi: the circular mean and standard deviation of the stronger half of the gradients, mod pi."""
    radii, polar = polar_radii_pix(region.rp_pix), polar_image(region)
    wrapped = np.concatenate([polar[:, -_WRAP:], polar, polar[:, :_WRAP]], axis=1)
    wrapped *= np.float32(1 / region.unit)  # keeps squares within single precision
    cos, sin = unit_circle(ANGLES)
    core_pix = 0.5 * region.fwhm_pix / np.hypot(cos, region.ellipse.q * sin)
    usable, weights = _ALL_USABLE, np.zeros(wrapped.shape, np.float32)
    if region.petrosian.lost:
        usable = region.ellipse.sample(region.usable.astype(np.float32), radii, ANGLES)
    if _weigh_cells(radii, core_pix, usable, weights) < _FEWEST_CELLS:
        return {"psi": nan, "sigma_psi": nan}
    outward = filtered(wrapped, _DERIVATIVE, _SMOOTHING).ravel()
    around = filtered(wrapped, _SMOOTHING, _DERIVATIVE).ravel()
    squared = outward * outward + around * around
    count, cos_sum, sin_sum = _stronger_half(outward, around, squared, squared.view(np.int32), weights.ravel())
    if not hypot(cos_sum, sin_sum) > 0:
        return {"psi": nan, "sigma_psi": nan}
    length = min(hypot(cos_sum, sin_sum) / count, 1.0)
    return {"psi": (0.5 * atan2(sin_sum, cos_sum)) % pi, "sigma_psi": 0.5 * sqrt(2 * log(1 / length))}


@kernel(nogil=True, error_model="numpy")
def _weigh_cells(
    radii_pix: NDArray[np.float64],
    core_pix: NDArray[np.float64],
    usable: NDArray[np.float32],
    weights: NDArray[np.float32],
) -> int:
    """Count and weigh the usable cells outside the core. Each ring keeps its say, as in an Aperture."""
    count = 0
    for k in range(RADII):
        radius, cells, kept = radii_pix[k], 0, 0
        for j in range(ANGLES):
            counted = (radius > core_pix[j]) & (usable[k, j] > 0.5)
            weights[k, _WRAP + j] = counted
            cells += radius > core_pix[j]
            kept += counted
        gain = np.float32(min(cells / max(kept, 1), HEAVIEST_WEIGHT))
        for j in range(ANGLES):
            weights[k, _WRAP + j] *= gain
        count += kept
    return count


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _stronger_half(
    outward: NDArray[np.float32],
    around: NDArray[np.float32],
    squared: NDArray[np.float32],
    bits: NDArray[np.int32],
    weights: NDArray[np.float32],
) -> tuple[float, float, float]:
    """The weight of the gradients above the median, and their sums of cos and sin of twice the angle.

    Doubling makes opposite gradients one direction. ``bits`` are those of ``squared``, which rise as it does, so the
    median is found bit by bit with no sort.
    """
    median = 0
    for bit in range(30, -1, -1):
        trial, balance = np.int32(median + (1 << bit)), np.float32(0)
        for i in range(bits.size):
            weight = weights[i]
            balance += weight if bits[i] > trial else -weight if bits[i] < trial else np.float32(0)
        median += 1 << bit if balance >= 0 else 0
    count = along = across = 0.0
    for i in range(bits.size):
        weight = weights[i] * np.float32(bits[i] > median)
        leaning = np.float64(weight * outward[i] / max(squared[i], np.float32(1e-30)))
        count += weight
        along += leaning * outward[i]
        across += leaning * around[i]
    return count, count - 2 * along, 2 * across
