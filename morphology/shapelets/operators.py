"""Convolution, smoothing and translation in shapelet space (Refregier 2003; Refregier & Bacon 2003).

Each is separable, so it is built along one axis and applied to both. The integrands are polynomials times a
Gaussian, which Gauss-Hermite quadrature integrates exactly.
"""

from functools import cache
from math import hypot, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.shapelets.basis import hermite_functions
from morphology.shapelets.coefficients import orders, to_square, to_vector


def convolution_tensor(
    n_max: int, out_scale: float, in_scale: float, kernel_scale: float, kernel_order: int
) -> NDArray[np.float64]:
    """C[n, m, l]: coefficient n of the convolution of unit coefficient m with unit coefficient l of the kernel.

    A shapelet's Fourier transform is i^n times itself at the inverse scale, so this is an integral over frequency.
    """
    unit = sqrt(2 / (out_scale**2 + in_scale**2 + kernel_scale**2))
    nodes, weights = _gauss_hermite(n_max + kernel_order // 2 + 1)
    result, source, kernel = (
        hermite_functions(order, nodes * unit * scale)
        for order, scale in ((n_max, out_scale), (n_max, in_scale), (kernel_order, kernel_scale))
    )
    n, m, ell = np.ogrid[: n_max + 1, : n_max + 1, : kernel_order + 1]
    phase = np.array([1.0, 0.0, -1.0, 0.0])[(m + ell - n) % 4]
    return sqrt(2 * pi) * out_scale * unit * phase * ((result[:, None] * source * weights) @ kernel.T)


def psf_matrix(
    psf_vector: NDArray[np.float64], psf_scales: NDArray[np.float64], scales: NDArray[np.float64], n_max: int
) -> NDArray[np.float64]:
    """The matrix that convolves a vector with a PSF and keeps its scales: G of Kelly & McKay's eq. 8."""
    psf = to_square(psf_vector)
    first, second = (
        convolution_tensor(n_max, scale, scale, psf_scale, len(psf) - 1)
        for scale, psf_scale in zip(scales, psf_scales, strict=True)
    )
    n1, n2 = orders(n_max)
    return ((first @ psf)[n1] @ second[n2].transpose(0, 2, 1))[:, n1, n2]


def smoothing_matrix(n_max: int, scale: float, sigma: float) -> NDArray[np.float64]:
    """Convolves one axis with a unit Gaussian. The result has the scale hypot(scale, sigma) and no higher order."""
    return convolution_tensor(n_max, hypot(scale, sigma), scale, sigma, 0)[:, :, 0] / sqrt(2 * sqrt(pi))


def recentring_matrix(n_max: int, offset: float) -> NDArray[np.float64]:
    """Decomposes one axis again about a centre ``offset`` scales further along it."""
    nodes, weights = _gauss_hermite(n_max + 1)
    return (hermite_functions(n_max, nodes - offset / 2) * weights) @ hermite_functions(n_max, nodes + offset / 2).T


def along_axes(
    vector: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Apply a matrix along each axis."""
    return to_vector(first @ to_square(vector) @ second.T)


@cache
def _gauss_hermite(count: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Nodes, and weights for an integrand that already holds its factor exp(-u^2)."""
    nodes, weights = np.polynomial.hermite.hermgauss(count)
    return nodes, weights * np.exp(nodes * nodes)
