"""The shapelet algebra against brute-force integration of SciPy's Hermite polynomials.

Each function returns the largest absolute difference, for quantities of order one. The trapezium rule converges
faster than any power of the step on these smooth, decaying integrands.
"""

import numpy as np
from scipy.special import eval_hermite, factorial

from morphology.shapelets import basis, coefficients, operators

STEP = 0.1
GRID = np.arange(-400, 401) * STEP


def phi(n_max: int, u: np.ndarray) -> np.ndarray:
    """The textbook formula, with n along the first axis."""
    n = np.arange(n_max + 1).reshape(-1, *[1] * u.ndim)
    return eval_hermite(n, u) * np.exp(-u * u / 2) / np.sqrt(2.0**n * np.sqrt(np.pi) * factorial(n))


def random_vector(n_max: int, seed: int = 0) -> np.ndarray:
    """A galaxy-like vector: a dominant first term and some of every other."""
    vector = np.random.default_rng(seed).normal(0, 0.03, coefficients.coefficient_count(n_max))
    vector[0] = 1.0
    return vector


def image_of(vector: np.ndarray, scales: tuple[float, float]) -> np.ndarray:
    """Flux per cell of GRID x GRID, indexed [first axis, second axis]."""
    square = coefficients.to_square(vector)
    first, second = (phi(len(square) - 1, GRID / scale) * STEP / scale for scale in scales)
    return first.T @ square @ second


def vector_of(image: np.ndarray, scales: tuple[float, float], n_max: int, centre=(0.0, 0.0)) -> np.ndarray:
    first, second = (phi(n_max, (GRID - at) / scale) for at, scale in zip(centre, scales, strict=True))
    return coefficients.to_vector(first @ image @ second.T)


def convolved(image: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    return np.fft.irfft2(np.fft.rfft2(image) * np.fft.rfft2(np.fft.ifftshift(kernel)), image.shape)


def orthonormality(n_max: int) -> float:
    """The Gram matrix of the drawn functions of a turned, mirrored, elliptical basis."""
    centre, axes = np.array([75.3, 69.6]), np.array([[5.6, 2.4], [4.2, -3.2]])
    units = np.eye(coefficients.coefficient_count(n_max))
    images = np.array([basis.draw(unit, centre, axes, (140, 150)).ravel() for unit in units])
    return np.abs(images @ images.T * abs(np.linalg.det(axes)) - units).max()


def projection(n_max: int) -> float:
    """The sheared-and-turned sum against the plain one, on random pixels."""
    centre, axes = np.array([41.3, 35.6]), np.array([[-2.8, 1.2], [2.1, 1.6]])
    pixels = np.random.default_rng(0).normal(0, 0.1, (70, 90)).astype(np.float32)
    y, x = np.indices(pixels.shape).reshape(2, -1)
    u1, u2 = np.linalg.solve(axes, np.array([x, y]) - centre[:, None])
    expected = coefficients.to_vector(phi(n_max, u1) * pixels.ravel() @ phi(n_max, u2).T)
    return np.abs(basis.project(pixels, centre, axes, n_max) - expected).max()


def flux(n_max: int) -> float:
    vector = random_vector(n_max)
    return abs(coefficients.flux(vector) - image_of(vector, (2.0, 1.3)).sum())


def centroid(n_max: int) -> float:
    vector = random_vector(n_max)
    image = image_of(vector, (2.0, 1.3))
    expected = np.array([image.sum(1) @ GRID, image.sum(0) @ GRID]) / image.sum()
    return np.abs(coefficients.centroid(vector) * (2.0, 1.3) - expected).max()


def convolution(n_max: int) -> float:
    galaxy, psf, scales, psf_scales = random_vector(n_max), random_vector(n_max, 1), (2.0, 1.3), (0.9, 1.1)
    expected = vector_of(convolved(image_of(galaxy, scales), image_of(psf, psf_scales)), scales, n_max)
    return np.abs(operators.psf_matrix(psf, np.array(psf_scales), np.array(scales), n_max) @ galaxy - expected).max()


def smoothing(n_max: int) -> float:
    galaxy, scales, sigma = random_vector(n_max), (2.0, 1.3), 0.85
    gaussian = np.exp(-0.5 * (GRID / sigma) ** 2) * STEP / (sigma * np.sqrt(2 * np.pi))
    smoothed = convolved(image_of(galaxy, scales), np.outer(gaussian, gaussian))
    expected = vector_of(smoothed, tuple(np.hypot(scales, sigma)), n_max)
    found = operators.along_axes(galaxy, *(operators.smoothing_matrix(n_max, scale, sigma) for scale in scales))
    return np.abs(found - expected).max()


def recentring(n_max: int) -> float:
    galaxy, scales, centre = random_vector(n_max), (2.0, 1.3), (0.7, -0.4)
    expected = vector_of(image_of(galaxy, scales), scales, n_max, centre)
    matrices = (operators.recentring_matrix(n_max, at / scale) for at, scale in zip(centre, scales, strict=True))
    return np.abs(operators.along_axes(galaxy, *matrices) - expected).max()


CHECKS = (orthonormality, projection, flux, centroid, convolution, smoothing, recentring)
