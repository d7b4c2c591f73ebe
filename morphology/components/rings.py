"""Adding a ring to a disc. Without one, the fitted disc takes in the ring and fills its hole with the bulge's light."""

from collections.abc import Sequence
from dataclasses import replace
from math import log, pi, sqrt

import numpy as np

from morphology.components.fitting import fit_split, outer_gain
from morphology.preparation.ellipse import Ellipse
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y, unpack_ellipse
from morphology.sersic.parts import Part
from morphology.sersic.ring import WIDTH_PER_N
from morphology.sersic.stage_fit import StageFit

_RADII_RP = np.geomspace(0.3, 1.1, 6, dtype=np.float32)
_WIDTHS, _USUAL_WIDTH, _LOG_WIDTH_SPREAD = (0.05, 0.3), 0.15, 0.4  # a sigma, over the radius
_LEAST_FWHM = 1.5  # of its radius
_SIZE_RANGE = 1.4
_GAIN = 25.0  # of chi-squared, and then this share of the structure that the model without a ring leaves:
_HINTED, _EXPLAINED = 0.2, 0.4  # to first order, and once it is fitted
_HINTED_SHARE, _LEAST_SHARE = 0.02, 0.05  # of the light, likewise


def with_a_ring(plain: StageFit, own: Sequence[Part], count: int) -> StageFit | None:
    """The fit of these parts, a ring and the neighbours, if it is far better than ``plain``.

    The first of them is an exponential disc, and the first ``count`` of ``plain`` are the galaxy's.
    """
    if (radius_pix := _hinted_radius_pix(plain)) is None:
        return None
    shear = float(np.hypot(*plain.parameters[0, SHEAR_1:X]))
    start = np.array([log(_USUAL_WIDTH / WIDTH_PER_N), log(radius_pix) - shear, 0, 0, 0, 0])
    lower, upper = start.copy(), start.copy()
    lower[LOG_N], upper[LOG_N] = np.log(_WIDTHS) - log(WIDTH_PER_N)
    lower[LOG_SIZE], upper[LOG_SIZE] = start[LOG_SIZE] - log(_SIZE_RANGE), start[LOG_SIZE] + log(_SIZE_RANGE)
    ring = Part(start=start, lower=lower, upper=upper, attached=(SHEAR_1, SHEAR_2, X, Y), is_ring=True)
    ring = replace(ring, expected={LOG_N: (start[LOG_N], _LOG_WIDTH_SPREAD)})
    fit = fit_split(plain, (*own, ring, *plain.parts[count:]))
    if fit is None or not (
        fit.shares[0] > 0 and fit.shares[len(own)] > _LEAST_SHARE * fit.shares[: len(own) + 1].sum()
    ):
        return None
    gain = (plain.chi2 - fit.chi2 - outer_gain(plain, fit)) / fit.scene.noise_unit
    return fit if gain > _GAIN + _EXPLAINED * plain.solution.structure(plain.chi2) else None


def _hinted_radius_pix(fit: StageFit) -> float | None:
    """That of the ring which the first band's residuals ask for most, to first order; None if they hardly do."""
    scene, disc, residuals = fit.scene, fit.parameters[0], fit.residuals()
    left = float(residuals @ residuals) / scene.noise_unit - np.count_nonzero(scene.cells.inverse_error)
    radii = _RADII_RP * np.float32(scene.band.rp_pix)
    radii = radii[radii > _LEAST_FWHM * scene.band.psf_fwhm_pix]
    if left < _GAIN or not radii.size:
        return None
    ellipse = Ellipse(float(disc[X]), float(disc[Y]), *unpack_ellipse(disc)[1:])
    offsets = (ellipse.radius_at(scene.cells.x, scene.cells.y) / radii[:, None] - 1) / _USUAL_WIDTH
    others = (np.empty((0, each.cells.x.size)) for each in fit.stage.scenes[1:])
    pulls, precision, _ = fit.solution.trying([np.exp(-0.5 * np.minimum(offsets**2, 60)), *others])
    heights = pulls / np.maximum(precision.diagonal(), 1e-300)
    fluxes = heights * radii**2 * (2 * pi * sqrt(2 * pi) * _USUAL_WIDTH * ellipse.q)
    gains = heights * pulls * (fluxes > _HINTED_SHARE * fit.fluxes[0].sum()) / scene.noise_unit
    return float(radii[gains.argmax()]) if gains.max() > _GAIN + _HINTED * left else None
