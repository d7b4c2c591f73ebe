"""The Sersic law, and its expansion in Gaussians, which a PSF can blur in closed form."""

from functools import cache, lru_cache
from math import acos, cos, exp, lgamma, log, pi

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy.special import gammainc, gammaincinv

from morphology.compiling import kernel
from morphology.sersic.settings import MAX_INDEX, MIN_INDEX

POINT_SOURCE = np.array([[0.0], [1.0], [0.0]])
"""A point of unit flux, in the form of `gaussian_expansion`."""

_LOG_STEP = 1e-4  # for derivatives by ln n
_TERMS = 20  # of the Chebyshev series in ln n behind each Gaussian's share of the light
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


@lru_cache(maxsize=16)  # a search holds some indices, and draws its last again
def gaussian_expansion(n: float) -> NDArray[np.float64]:
    """Concentric Gaussians that sum to a Sersic profile of unit flux and unit Rn.

    The three rows are each Gaussian's variance, its share of the light (negative for some), and that share's
    derivative by ln n. The array is shared, and must not be changed.
    """
    variances, series = _expansion_table()
    position = 2 * log(n / MIN_INDEX) / log(MAX_INDEX / MIN_INDEX) - 1
    expansion = np.zeros((3, variances.size))
    count = _sum_series(variances, series, acos(min(max(position, -1.0), 1.0)), expansion)
    return expansion[:, :count].copy()


@kernel(nogil=True, error_model="numpy")
def _sum_series(
    variances: NDArray[np.float64], series: NDArray[np.float64], angle: float, out: NDArray[np.float64]
) -> int:
    """Move the Gaussians that hold any light to the front, and count them."""
    for term in range(_TERMS):
        polynomial = cos(term * angle)
        for k in range(variances.size):
            out[1, k] += polynomial * series[0, term, k]
            out[2, k] += polynomial * series[1, term, k]
    count = 0
    for k in range(variances.size):
        if abs(out[1, k]) + abs(out[2, k]) > _NEGLIGIBLE_SHARE:
            out[0, count], out[1, count], out[2, count] = variances[k], out[1, k], out[2, k]
            count += 1
    return count


@cache
def _expansion_table() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The fixed variances, and Chebyshev coefficients indexed by (share or slope, term, Gaussian)."""
    variances = _ladder_of_widths() ** 2
    nodes = chebyshev.chebpts1(_TERMS)
    half_range = log(MAX_INDEX / MIN_INDEX) / 2
    shares = [_fit_shares(MIN_INDEX * exp(half_range * (node + 1)), variances) for node in nodes]
    series = chebyshev.chebfit(nodes, shares, _TERMS - 1)
    slopes = np.vstack([chebyshev.chebder(series) / half_range, np.zeros(variances.size)])
    return variances, np.array([series, slopes])


def _ladder_of_widths() -> NDArray[np.float64]:
    """Sigmas from 0.0005 to 60 Rn, closest together near 0.6 Rn, where they must build the sharp edge of a low n."""
    log_sigmas = [log(5e-4)]
    while log_sigmas[-1] < log(60):
        log_sigmas.append(log_sigmas[-1] + 0.62 - 0.47 * exp(-(((log_sigmas[-1] + 0.6) / 1.3) ** 2)))
    return np.exp(log_sigmas)


def _fit_shares(n: float, variances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Least squares on the light in thin rings, in relative terms wherever a ring holds light that matters."""
    edges = np.concatenate([[0.0], np.geomspace(2e-3, 60, 160), [np.inf]])
    light = np.diff(gammainc(2 * n, b_n(n) * edges ** (1 / n)))
    gaussians = -np.diff(np.exp(-0.5 * edges[:, None] ** 2 / variances), axis=0)
    weight = 1 / (light + 3e-4)
    design = gaussians * weight[:, None]
    ridge = 1e-6 * np.eye(variances.size)  # keeps neighbouring shares from cancelling in single precision
    return np.linalg.solve(design.T @ design + ridge, design.T @ (light * weight))
