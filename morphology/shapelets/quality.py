"""How well a band's coefficients are measured, and how much of the galaxy they hold."""

from dataclasses import dataclass
from math import hypot, nan, pi, sqrt

import numpy as np

from morphology.preparation.flags import MorphFlag
from morphology.shapelets.bands import BandFit
from morphology.shapelets.basis import reach
from morphology.shapelets.coefficients import energy, flux, flux_weights, order_of
from morphology.shapelets.flags import ShapeletFlag
from morphology.shapelets.frames import determinant

MAX_BLANK_WEIGHT = 0.01
MAX_MASKED_WEIGHT = 0.02
MAX_RESIDUAL = 0.25
LEAST_CAPTURED_SHARE = 0.5

_SIGNIFICANCE = 3.0
_BODY = 4.0  # in scales; the order-zero function has 0.03% of its integral further out
_FROM_PREPARATION = (
    (MorphFlag.EDGE.value, ShapeletFlag.BASIS_AT_EDGE),
    ((MorphFlag.NEIGHBOUR | MorphFlag.STAR_REMOVED).value, ShapeletFlag.BASIS_NEIGHBOUR),
    ((MorphFlag.BLENDED | MorphFlag.HEAVILY_MASKED | MorphFlag.OFF_CENTRE).value, ShapeletFlag.CONFUSED),
    (MorphFlag.DAMAGED.value, ShapeletFlag.CONFUSED),
    (MorphFlag.NO_SKY.value, ShapeletFlag.BASIS_AT_EDGE),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Quality:
    flux_error: float  # in the unit of the pixels
    snr: float
    captured_share: float
    residual: float
    flags: int


def assess(fit: BandFit) -> Quality:
    """Compare a fit with its image, its noise, its mask and its edges."""
    scale = fit.band.plane.pixel_scale_arcsec
    area_pix = float(fit.frame.scales.prod()) / scale**2
    # The flux is the image times a weight whose sum, and whose sum of squares, are both this many pixels.
    flux_pixels = area_pix * energy(flux_weights(order_of(fit.vector.size)))
    flux_error = _sum_error(fit, flux_pixels)
    # Matching smooths the noise much as a Gaussian of the missing width would.
    variances = fit.frame.scales**2 + fit.band.sigma_arcsec**2 - fit.band.psf_sigma_arcsec**2
    smoothed_area_pix = np.sqrt(variances).prod() if variances.min() > 0 else nan
    zero_order_noise = fit.band.broad_sky_sigma * area_pix * scale / sqrt(smoothed_area_pix)

    held, light = flux(fit.vector), _aperture_light(fit)
    light_error = _sum_error(fit, pi * float(fit.band.aperture.scales.prod()) / scale**2)
    residual, misfit = _residual(fit)
    flags = _coverage_flags(fit)
    if held < _SIGNIFICANCE * flux_error:
        flags |= ShapeletFlag.FAINT_BAND
    elif misfit or held + _SIGNIFICANCE * flux_error < LEAST_CAPTURED_SHARE * (light - _SIGNIFICANCE * light_error):
        flags |= ShapeletFlag.POOR_FIT
    return Quality(
        flux_error=flux_error,
        snr=float(fit.vector[0] / zero_order_noise) if zero_order_noise > 0 else nan,
        captured_share=float(held / light) if light > 0 else nan,
        residual=residual,
        flags=flags,
    )


def _sum_error(fit: BandFit, pixels: float) -> float:
    return hypot(fit.band.broad_sky_sigma * sqrt(pixels), fit.band.prepared.sky_error * pixels)


def _aperture_light(fit: BandFit) -> float:
    plane, aperture = fit.image.plane, fit.band.aperture
    window = plane.window(aperture)
    return float(plane.pixels[window].sum(where=plane.radii_squared(aperture, window) <= 1, dtype=np.float64))


def _residual(fit: BandFit) -> tuple[float, bool]:
    """The relative residual, and whether it is too large once the noise is allowed for."""
    plane = fit.image.plane
    ellipse = fit.frame.times(max(reach(order_of(fit.vector.size)), _BODY))
    window = plane.window(ellipse)
    inside = plane.radii_squared(ellipse, window) <= 1
    image = plane.pixels[window][inside].astype(np.float64)
    difference = image - plane.cropped(window).draw(fit.vector, fit.frame)[inside]
    left, total, noise = difference @ difference, image @ image, image.size * fit.image.noise**2
    if not total > 0:
        return nan, False
    # Twice the expected noise, since a small ellipse holds few independent samples of it.
    return sqrt(left / total), bool(left - 2 * noise > MAX_RESIDUAL**2 * total)


def _coverage_flags(fit: BandFit) -> int:
    """Preparation's flags, and those from the order-zero function's shares off the image and on masked pixels."""
    plane, band = fit.band.plane, fit.band.prepared
    window = plane.window(fit.frame.times(_BODY))
    weight = np.exp(-0.5 * plane.radii_squared(fit.frame, window))
    weight /= 2 * pi * abs(determinant(fit.frame.axes) / determinant(plane.to_sky))
    flags: int = sum(ours for theirs, ours in _FROM_PREPARATION if band.flags & theirs)
    if 1 - weight.sum() > MAX_BLANK_WEIGHT:
        flags |= ShapeletFlag.BASIS_AT_EDGE
    if weight.sum(where=band.mask[window]) > MAX_MASKED_WEIGHT:
        flags |= ShapeletFlag.BASIS_NEIGHBOUR
    return flags
