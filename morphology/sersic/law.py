"""The Sersic law, and its expansion in Gaussians, which a PSF can blur in closed form."""

from functools import cache, lru_cache
from math import exp, lgamma, log, pi

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy.special import gammainc, gammaincinv

from morphology.compiling import kernel
from morphology.sersic.settings import MAX_INDEX, MIN_INDEX

POINT_SOURCE = np.array([[0.0], [1.0], [0.0]])
"""A point of unit flux, in the form of `gaussian_expansion`."""

_LOG_STEP = 1e-4  # for derivatives by ln n
_GAUSSIANS = 22
_TERMS = 40  # of the Chebyshev series in ln n behind each Gaussian
_LEAST_LOG_N, _HALF_RANGE = log(MIN_INDEX), log(MAX_INDEX / MIN_INDEX) / 2
_NEGLIGIBLE_SHARE = 1e-6


@lru_cache(maxsize=16)
def b_n(n: float) -> float:
    """The constant that makes Rn the half-light radius."""
    return float(gammaincinv(2 * n, 0.5))


def radius_holding(share: float, n: float) -> float:
    """The radius that holds this share of the light, over Rn."""
    return float((gammaincinv(2 * n, share) / b_n(n)) ** n)


def b_n_slope(n: float) -> float:
    """d b_n / d ln n."""
    return (b_n(n * exp(_LOG_STEP)) - b_n(n * exp(-_LOG_STEP))) / (2 * _LOG_STEP)


def log_flux_factor(n: float) -> float:
    """ln(total flux / (In Rn^2 q))."""
    b = b_n(n)
    return log(2 * pi * n) + b - 2 * n * log(b) + lgamma(2 * n)


def log_flux_factor_slope(n: float) -> float:
    """The derivative of `log_flux_factor` by ln n."""
    return (log_flux_factor(n * exp(_LOG_STEP)) - log_flux_factor(n * exp(-_LOG_STEP))) / (2 * _LOG_STEP)


@kernel(nogil=True, error_model="numpy")
def gaussian_expansion(series: NDArray[np.float64], log_n: float) -> NDArray[np.float64]:
    """Concentric Gaussians that sum to a Sersic profile of unit flux and unit Rn, given the `expansion_series`.

    The three rows are each Gaussian's variance, its share of the light, and its share of the profile's derivative by
    ln n. Shares of the light are negative only where the edge is sharper than a Gaussian's.
    """
    position = min(max((log_n - _LEAST_LOG_N) / _HALF_RANGE - 1, -1.0), 1.0)
    sums, before, polynomial = np.zeros((3, _GAUSSIANS)), position, 1.0
    for term in range(_TERMS):
        for row in range(3):
            for k in range(_GAUSSIANS):
                sums[row, k] += polynomial * series[term, row, k]
        before, polynomial = polynomial, 2 * position * polynomial - before
    first = 0
    while abs(sums[1, first]) + abs(sums[2, first]) < _NEGLIGIBLE_SHARE:
        first += 1
    out = np.empty((3, _GAUSSIANS - first))
    for k in range(first, _GAUSSIANS):
        out[0, k - first], out[1, k - first], out[2, k - first] = exp(sums[0, k]), sums[1, k], sums[2, k]
    return out


@cache
def expansion_series() -> NDArray[np.float64]:
    """Chebyshev coefficients in ln n, as [term, row, Gaussian]. The first row is the variance's logarithm."""
    nodes = chebyshev.chebpts1(_TERMS)
    fits = [_fit_gaussians(exp(_LEAST_LOG_N + _HALF_RANGE * (node + 1))).ravel() for node in nodes]
    return np.ascontiguousarray(chebyshev.chebfit(nodes, fits, _TERMS - 1), np.float64).reshape(_TERMS, 3, _GAUSSIANS)


def _log_widths(n: float) -> NDArray[np.float64]:
    """A ladder of ln sigma that ends where the profile does. Its top steps are short, to build the edge of a low n.

    The constants give the fewest Gaussians that follow every curve of growth with n over 0.4 to 0.0001.
    """
    top, short_steps = np.polyval([-0.2, 0.26, 1.7, 0.93], log(n)), 2.34 + 2.72 / n**2
    steps = 0.6 - 0.54 * np.exp(-np.arange(_GAUSSIANS - 1) / short_steps)
    return (top - np.append(0.0, steps.cumsum()))[::-1]


def _fit_gaussians(n: float) -> NDArray[np.float64]:
    """Least squares on the light in thin rings, in relative terms wherever a ring holds light that matters."""
    edges, log_variances = np.concatenate([[0.0], np.geomspace(2e-3, 60, 160), [np.inf]]), 2 * _log_widths(n)
    lower, light, higher = (
        np.diff(gammainc(2 * each, b_n(each) * edges ** (1 / each))) for each in n * np.exp([-_LOG_STEP, 0, _LOG_STEP])
    )
    weight = 1 / (light + 3e-4)
    design = -np.diff(np.exp(-0.5 * edges[:, None] ** 2 / np.exp(log_variances)), axis=0) * weight[:, None]
    wanted = np.array([light, (higher - lower) / (2 * _LOG_STEP)]) * weight
    ridge = 1e-6 * np.eye(_GAUSSIANS)  # keeps neighbouring shares from cancelling in single precision
    return np.vstack([log_variances, np.linalg.solve(design.T @ design + ridge, (wanted @ design).T).T])
