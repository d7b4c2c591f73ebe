"""A PSF image as a few Gaussians and what they leave over."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from morphology.images import FWHM_PER_SIGMA
from morphology.sersic.algebra import add_by_number, identity, solve_definite
from morphology.sersic.gaussians import GAUSSIAN, add_blurred_galaxy, refine_mixture
from morphology.sersic.law import POINT_SOURCE

_START_WEIGHTS = np.array([0.5, 0.35, 0.1, 0.05])
_START_WIDTHS = np.array([0.85, 1.4, 2.8, 6.0])  # in sigmas of the PSF's core
_STEPS = 8
_WEIGHT_RIDGE = 1e-4  # steadies the weights of Gaussians that are nearly alike

# One sigma of an assumed PSF's width, and of the share of its light that belongs in the wings instead of the core.
_GROUND_DOUBTS = 0.1, 0.05  # seeing varies by about a tenth across a field, and between two ways of measuring it
_SPACE_DOUBTS = 0.25, 0.2  # a space telescope has rings and spikes that no assumed profile has
_SPACE_FWHM_ARCSEC = 0.3
WING_WIDTHS = 3.0  # of those wings, in widths of the PSF


def split_psf(
    psf: NDArray[np.float64], fwhm_pix: float, half_side: int
) -> tuple[NDArray[np.void], NDArray[np.float64]]:
    """An array of `GAUSSIAN`, and the PSF less their sum on a centred square.

    The weights are fitted last, to the curve of growth. A measured PSF has noisy wings, and a mixture that followed
    only their positive pixels would spread 1% of the light too far, which lowers n by up to 2%.
    """
    (height, width), reach = psf.shape, max(half_side, max(psf.shape) // 2)
    x, y, rings = _square(reach)
    padded = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    padded[reach - height // 2 : reach + height // 2 + 1, reach - width // 2 : reach + width // 2 + 1] = psf
    light = padded.ravel()

    mixture = np.zeros(_START_WEIGHTS.size, GAUSSIAN)
    mixture["weight"] = _START_WEIGHTS
    mixture["xx"] = mixture["yy"] = (_START_WIDTHS * max(fwhm_pix / FWHM_PER_SIGMA, 0.6)) ** 2
    refine_mixture(mixture, x, y, light, _STEPS)
    images = _unit_images(mixture, x, y).astype(np.float64)
    mixture["weight"] = _weights_by_growth(mixture["weight"] / mixture["weight"].sum(), images, light, rings)
    square = slice(reach - half_side, reach + half_side + 1)
    return mixture, (light - mixture["weight"] @ images).reshape(padded.shape)[square, square]


def doubt_sizes(fwhm_arcsec: float, least_width: float) -> tuple[float, float]:
    """One sigma of a doubtful PSF's width and of its wings."""
    width, wings = _SPACE_DOUBTS if fwhm_arcsec < _SPACE_FWHM_ARCSEC else _GROUND_DOUBTS
    return max(width, least_width), wings


def psf_doubts(mixture: NDArray[np.void], width: float, wings: float) -> list[tuple[float, NDArray[np.void]]]:
    """Each of the two `doubt_sizes` as a share of the light that moves to a wider PSF."""
    return [(1.0, _widened(mixture, 1 + width)), (wings, _widened(mixture, WING_WIDTHS))]


def _widened(mixture: NDArray[np.void], growth: float) -> NDArray[np.void]:
    wider = mixture.copy()
    for moment in ("xx", "xy", "yy"):
        wider[moment] *= growth**2
    return wider


@lru_cache(maxsize=8)
def _square(reach: int) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.intp]]:
    """The x, y and whole radius of each pixel of a centred square."""
    y, x = np.indices((2 * reach + 1, 2 * reach + 1), np.float32).reshape(2, -1) - reach
    return x, y, np.sqrt(x * x + y * y).astype(np.intp)


def _unit_images(mixture: NDArray[np.void], x: NDArray[np.float32], y: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each Gaussian's samples, scaled to sum to one: those of one narrower than a pixel exceed its integral."""
    units = mixture.copy()
    excess_x, excess_y = (1 + 2 * np.exp(-2 * np.pi**2 * mixture[moment]) for moment in ("xx", "yy"))
    units["weight"] = 1 / (excess_x * excess_y)
    images, points = np.zeros((len(units), 1, x.size), np.float32), (x, y, np.array([0, x.size]), np.zeros(1))
    for p in range(len(units)):
        add_blurred_galaxy(images[p], *points, (0.0, 0.0), POINT_SOURCE, (0.0, 0.0, 0.0), units[p : p + 1])
    return images[:, 0]


def _weights_by_growth(
    weights: NDArray[np.float64], images: NDArray[np.float64], light: NDArray[np.float32], rings: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Weights near these, and with the same sum, under which the images enclose the same light at every radius."""
    sums = np.zeros((rings[0] + 1, weights.size + 1))
    add_by_number(rings, np.concatenate([images, light[None]]), sums)
    curves, unit = np.add.accumulate(sums).T, identity(weights.size)
    design = (unit - 1 / weights.size) @ curves[:-1]
    normal = design @ design.T + _WEIGHT_RIDGE * unit
    return weights + solve_definite(normal, design @ (curves[-1] - weights @ curves[:-1]))
