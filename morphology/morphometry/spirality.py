"""Spirality: how the direction of the gradient varies over the deprojected polar image.

Light that depends on radius alone gives every gradient one direction. Arms, bars and knots spread them.
"""

from math import atan2, hypot, log, nan, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.morphometry.aperture import HEAVIEST_WEIGHT
from morphology.morphometry.comparing import weighted_ranks
from morphology.morphometry.region import REGION_RP, Region
from morphology.preparation.ellipse import unit_circle
from morphology.preparation.filtering import filtered, gaussian_taps

RADII, ANGLES = 64, 128
_SMOOTHING = gaussian_taps(1.6)  # in cells
_DERIVATIVE = _SMOOTHING * (np.arange(_SMOOTHING.size) - _SMOOTHING.size // 2)
_WRAP = _SMOOTHING.size // 2
_FEWEST_CELLS = 100


def polar_radii_pix(rp_pix: float) -> NDArray[np.float64]:
    return (np.arange(RADII) + 0.5) * (REGION_RP * rp_pix / RADII)


def polar_image(region: Region) -> NDArray[np.float32]:
    return region.ellipse.sample(region.pixels, polar_radii_pix(region.rp_pix), ANGLES)


def spirality(region: Region) -> dict[str, float]:
    """psi and sigma_psi: the circular mean and standard deviation of the stronger half of the gradients, mod pi."""
    radii, polar = polar_radii_pix(region.rp_pix), polar_image(region)
    polar *= np.float32(1 / max(float(np.abs(polar).max()), 1e-37))  # keeps squares within single precision
    wrapped = np.concatenate([polar[:, -_WRAP:], polar, polar[:, :_WRAP]], axis=1)
    cos, sin = unit_circle(ANGLES)
    cells = radii[:, None] > 0.5 * region.fwhm_pix / np.hypot(cos, region.ellipse.q * sin)
    weights = cells.astype(np.float32)
    if region.petrosian.lost:  # each ring keeps its say, as in an Aperture
        kept = cells & (region.ellipse.sample(region.usable.astype(np.float32), radii, ANGLES) > 0.5)
        gains = np.add.reduce(cells, axis=1) / np.maximum(np.add.reduce(kept, axis=1), 1)
        weights = kept * np.minimum(gains, HEAVIEST_WEIGHT).astype(np.float32)[:, None]
    if np.count_nonzero(weights) < _FEWEST_CELLS:
        return {"psi": nan, "sigma_psi": nan}
    outward = filtered(wrapped, _DERIVATIVE, _SMOOTHING)[:, _WRAP:-_WRAP]
    around = filtered(wrapped, _SMOOTHING, _DERIVATIVE)[:, _WRAP:-_WRAP]
    squared = outward * outward + around * around
    weights *= weighted_ranks(squared, weights) > 0.5 * weights.sum()
    count = float(weights.sum())
    # Doubling the angle makes opposite gradients one direction.
    leaning = (weights * outward / np.maximum(squared, np.float32(1e-30))).astype(np.float64)
    cos_sum, sin_sum = count - 2 * float(np.vdot(leaning, outward)), 2 * float(np.vdot(leaning, around))
    if not hypot(cos_sum, sin_sum) > 0:
        return {"psi": nan, "sigma_psi": nan}
    length = min(hypot(cos_sum, sin_sum) / count, 1.0)
    return {"psi": (0.5 * atan2(sin_sum, cos_sum)) % pi, "sigma_psi": 0.5 * sqrt(2 * log(1 / length))}
