"""The 1D Sersic fit: to a radial profile, with no PSF."""

from itertools import compress
from math import exp, log

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphology.compiling import kernel
from morphology.errors import InvalidInputError
from morphology.sersic.algebra import Vector, identity
from morphology.sersic.law import b_n, b_n_slope
from morphology.sersic.result import FitStatus, ProfileFit
from morphology.sersic.search import Bounds, Drawn, Problem, Term
from morphology.sersic.settings import MAX_INDEX, MIN_INDEX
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
    usable = np.isfinite(values) & (np.minimum(radius, sigmas) > 0) & (np.maximum(radius, sigmas) < np.inf)
    if not (radius := radius[usable]).size:
        return ProfileFit(status=FitStatus.FAILED)
    log_radius, outermost = np.log(radius), float(radius.max())

    def model(parameters: Vector) -> Drawn:
        log_n, log_size = parameters.tolist()
        n, rows = exp(log_n), np.empty((1, 3, radius.size), np.float32)
        b, slope = b_n(n), b_n_slope(n)
        _draw(log_radius, log_size, n, b, rows)
        return rows, np.array([slope, -slope, b, 0.0, b / n, 0.0]).reshape(1, 2, 3)

    bounds = Bounds(
        lower=np.log([MIN_INDEX, _SIZE_RANGE[0] * outermost]),
        upper=np.log([MAX_INDEX, _SIZE_RANGE[1] * outermost]),
        stride=np.array([0.7, 0.7]),
        radius=np.zeros(2),
    )
    rings = Term(
        model=model, values=values[usable], inverse_error=1 / sigmas[usable], sky_error=sky_error, spread=identity(3)
    )
    solution = solve(Problem(terms=[rings], bounds=bounds), np.array([log(1.5), log(outermost / 4)]))
    if solution is None:
        return ProfileFit(status=FitStatus.FAILED)
    best = solution.best
    n, re_pix = np.exp(best.parameters).tolist()
    n_err, re_err_pix, intensity_err = errors(solution.covariances(), identity(3) * (n, re_pix, 1.0))
    limits = tuple(
        compress((f"index reached its limit of {n:.2g}", "size reached a limit"), bounds.touched(best.parameters))
    )
    return ProfileFit(
        status=FitStatus.AT_BOUND if limits else FitStatus.OK,
        limits=limits,
        intensity=float(best.amplitudes[0, 0]),
        intensity_err=intensity_err,
        re_pix=re_pix,
        re_err_pix=re_err_pix,
        n=n,
        n_err=n_err,
        chi2_reduced=best.chi2 / solution.freedom,
    )


@kernel(nogil=True, error_model="numpy")
def _draw(log_radius: Vector, log_size: float, n: float, b: float, rows: NDArray[np.float32]) -> None:
    """The profile of unit In, and the two terms that make up its derivatives."""
    for i in range(log_radius.size):
        log_power = (log_radius[i] - log_size) / n
        power = exp(log_power)
        profile = exp(b * (1 - power))
        rows[0, 0, i], rows[0, 1, i], rows[0, 2, i] = profile, power * profile, power * profile * log_power
