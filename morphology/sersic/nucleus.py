"""Whether a point source has biased the fit of one profile.

Most galaxies have more light at the centre than their best Sersic profile, because they have a bulge. So the excess
must be a large part of all that the profile misses, and a bulge that is barely resolved must not explain it.
"""

from math import log

import numpy as np

from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, X
from morphology.sersic.scene import SceneFit

_GAIN = 16.0  # of chi-squared: four sigma
_SHIFT = log(1.1)  # of n
_EXPLAINED = 0.3  # of the chi-squared beyond the noise's
_BULGE_FWHM = 0.25  # the rival bulge's Re sqrt(q); a smaller one could not be told from the point
_LEAST_SHARE = 0.015  # of the profile's light, which the point must keep beside that bulge


def is_nucleated(fit: SceneFit) -> bool:
    """Everything is worked out to first order, so this costs no further fit."""
    point, excess = fit.nucleus, fit.solution.best.chi2 - fit.solution.freedom * fit.scene.noise_unit
    return (
        point.flux > 0
        and point.log_n_change < -_SHIFT
        and point.gain > max(_GAIN * fit.misfit, _EXPLAINED * excess)
        and _unresolved_flux(fit) > _LEAST_SHARE * float(fit.fluxes[0])
    )


def _unresolved_flux(fit: SceneFit) -> float:
    """The point's flux when it is fitted together with a compact exponential bulge, whose own cannot be negative."""
    solution, bulge = fit.solution, fit.parameters[0].copy()
    bulge[LOG_N], bulge[LOG_SIZE] = 0.0, log(_BULGE_FWHM * fit.scene.band.psf_fwhm_pix)
    bulge[SHEAR_1:X] /= 2
    rivals = np.array([fit.nucleus.leftover, solution.leftover(fit.scene.light(bulge))])
    residuals = solution.best.design[-1]
    if fit.doubts:  # seeing better than was assumed makes a point of a bulge's centre, so allow it one sigma
        residuals = residuals + solution.leftover(fit.doubts[0])
    (point_point, point_bulge), (_, bulge_bulge) = (rivals @ rivals.T).tolist()
    point_pull, bulge_pull = (rivals @ residuals).tolist()
    determinant = point_point * bulge_bulge - point_bulge**2
    bulge_flux = (bulge_pull * point_point - point_pull * point_bulge) / determinant if determinant > 0 else 0.0
    return float((point_pull - max(bulge_flux, 0.0) * point_bulge) / point_point)
