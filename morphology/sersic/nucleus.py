"""Whether a point source has biased the fit of one profile.

Most galaxies have more light at the centre than their best Sersic profile, because they have a bulge. So a bulge
that is barely resolved must not explain the excess. The point must also be a large part of all that the profile misses,
unless it is bright and the PSF was measured.
"""

from math import log

import numpy as np

from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, X
from morphology.sersic.stage_fit import StageFit

_GAIN = 16.0  # of chi-squared: four sigma
_SHIFT = log(1.1)  # of n
_EXPLAINED = 0.3  # of the chi-squared beyond the noise's

# The rival bulge's Re sqrt(q) in FWHM, and the share of the light that the point must keep beside it.
_WHEN_IT_EXPLAINS = 0.25, 0.015
_WHEN_BRIGHT = 0.35, 0.08


def is_nucleated(fit: StageFit) -> bool:
    """Everything is worked out to first order, so this costs no further fit."""
    point, band = fit.nucleus, fit.scene.band
    if not (point.fluxes[0] > 0 and point.log_n_change < -_SHIFT and point.gain > _GAIN * fit.misfit):
        return False
    excess = fit.solution.best.chi2 - fit.solution.freedom * fit.scene.noise_unit
    bulge_fwhm, share = _WHEN_IT_EXPLAINS
    if point.gain > _EXPLAINED * excess and _unresolved_flux(fit, bulge_fwhm) > share * float(fit.fluxes[0, 0]):
        return True
    if len(fit.psf_doubts[0]) or band.profile is None:
        return False
    bulge_fwhm, share = _WHEN_BRIGHT
    return _unresolved_flux(fit, bulge_fwhm) > share * float(band.profile.light(2 * band.rp_pix))


def _unresolved_flux(fit: StageFit, bulge_fwhm: float) -> float:
    """The point's flux when it is fitted together with a compact exponential bulge, whose own cannot be negative."""
    solution, bulge = fit.solution, fit.parameters[0].copy()
    bulge[LOG_N], bulge[LOG_SIZE] = 0.0, log(bulge_fwhm * fit.scene.band.psf_fwhm_pix)
    bulge[SHEAR_1:X] /= 2
    rivals = np.array([solution.leftover(fit.nucleus.light), solution.leftover(fit.scene.light(bulge))])
    residuals = fit.residuals()
    for wider in fit.psf_doubts[0][:1]:  # better seeing than was assumed makes a point of a bulge, so allow one sigma
        residuals = residuals + solution.leftover(wider)
    (point_point, point_bulge), (_, bulge_bulge) = (rivals @ rivals.T).tolist()
    point_pull, bulge_pull = (rivals @ residuals).tolist()
    determinant = point_point * bulge_bulge - point_bulge**2
    bulge_flux = (bulge_pull * point_point - point_pull * point_bulge) / determinant if determinant > 0 else 0.0
    return float((point_pull - max(bulge_flux, 0.0) * point_bulge) / point_point)
