"""Spirality: how the direction of the gradient varies over the deprojected polar image.

Light that depends on radius alone gives every gradient one direction. Arms, bars and knots spread them.
"""

from math import atan2, hypot, log, nan, pi, sqrt

import numpy as np
from numpy.typing import NDArray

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
    if np.count_nonzero(region.measured) < np.count_nonzero(region.inside):
        cells &= region.ellipse.sample(region.usable.astype(np.float32), radii, ANGLES) > 0.5
    outward = filtered(wrapped, _DERIVATIVE, _SMOOTHING)[:, _WRAP:-_WRAP][cells]
    around = filtered(wrapped, _SMOOTHING, _DERIVATIVE)[:, _WRAP:-_WRAP][cells]
    if outward.size < _FEWEST_CELLS:
        return {"psi": nan, "sigma_psi": nan}
    squared = outward * outward + around * around
    strong = squared > np.partition(squared, squared.size // 2)[squared.size // 2]
    count = np.count_nonzero(strong)
    # Doubling the angle makes opposite gradients one direction.
    weights = strong / np.maximum(squared, np.float32(1e-30))
    cos_sum, sin_sum = count - 2 * float((outward * outward) @ weights), 2 * float((outward * around) @ weights)
    if not hypot(cos_sum, sin_sum) > 0:
        return {"psi": nan, "sigma_psi": nan}
    length = min(hypot(cos_sum, sin_sum) / count, 1.0)
    return {"psi": (0.5 * atan2(sin_sum, cos_sum)) % pi, "sigma_psi": 0.5 * sqrt(2 * log(1 / length))}
