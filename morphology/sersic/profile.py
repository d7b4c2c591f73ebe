"""The 1D Sersic fit: to a radial profile, with no PSF."""

from math import exp, log

import numpy as np
from numpy.typing import ArrayLike

from morphology.errors import InvalidInputError
from morphology.sersic.algebra import Vector
from morphology.sersic.law import MAX_INDEX, MIN_INDEX, b_n, b_n_slope
from morphology.sersic.result import FitStatus, ProfileFit
from morphology.sersic.search import Bounds, Drawn, Problem
from morphology.sersic.solver import errors, solve

_SIZE_RANGE = (0.01, 5.0)  # of Rn, in units of the outermost radius


def fit_sersic_profile(
    radius_pix: ArrayLike, intensity: ArrayLike, error: ArrayLike, *, sky_error: float = 0.0
) -> ProfileFit:
    """Fit I(R) to rings' mean intensities, weighted by their errors.

    Rings with a non-finite value, or with a radius or error that is not positive, are skipped. The sky stays at zero,
    and ``sky_error`` is carried into the errors. Fewer than four rings give FAILED.
    """
    radius, values, sigmas = (np.asarray(array, np.float64) for array in (radius_pix, intensity, error))
    if radius.ndim != 1 or not radius.shape == values.shape == sigmas.shape:
        raise InvalidInputError(
            f"A profile's radii, intensities and errors have shapes {radius.shape}, {values.shape} and {sigmas.shape}. "
            "Give three 1-D arrays of one length."
        )
    usable = np.isfinite([radius, values, sigmas]).all(axis=0) & (radius > 0) & (sigmas > 0)
    if not usable.any():
        return ProfileFit(status=FitStatus.FAILED)
    log_radius, outermost = np.log(radius[usable]), radius[usable].max()

    def model(parameters: Vector) -> Drawn:
        n = exp(parameters[0])
        b, log_power = b_n(n), (log_radius - parameters[1]) / n
        power = np.exp(log_power)
        profile = np.exp(b * (1 - power))
        rising = power * profile
        slope = b_n_slope(n)
        chain = [[slope, -slope, b], [0.0, b / n, 0.0]]
        return np.array([[profile, rising, rising * log_power]], np.float32), np.array([chain])

    bounds = Bounds(
        lower=np.log([MIN_INDEX, _SIZE_RANGE[0] * outermost]),
        upper=np.log([MAX_INDEX, _SIZE_RANGE[1] * outermost]),
        stride=np.array([0.7, 0.7]),
        radius=np.zeros(2),
    )
    problem = Problem(
        model=model,
        values=values[usable],
        inverse_error=1 / sigmas[usable],
        bounds=bounds,
        sky_error=sky_error,
    )
    solution = solve(problem, np.array([log(1.5), log(outermost / 4)]))
    if solution is None:
        return ProfileFit(status=FitStatus.FAILED)
    best = solution.best
    n, re_pix = np.exp(best.parameters).tolist()
    n_err, re_err_pix, intensity_err = errors(solution.covariances(), np.diag([n, re_pix, 1.0]))
    return ProfileFit(
        status=FitStatus.AT_BOUND if bounds.touched(best.parameters).any() else FitStatus.OK,
        intensity=float(best.amplitudes[0]),
        intensity_err=intensity_err,
        re_pix=re_pix,
        re_err_pix=re_err_pix,
        n=n,
        n_err=n_err,
        chi2_reduced=best.chi2 / solution.freedom,
    )
