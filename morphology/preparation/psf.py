"""A PSF image rid of any sky, made odd-sized, centred and of unit sum, and its width."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from math import ceil, exp, pi, sqrt
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.flags import MorphFlag

_CENTRED_WITHIN_PIX = 0.01
_CORE_SIGMAS = 7  # the centroid's window is nothing beyond this, though a PSF's image may be hundreds of pixels wide
_CONTOUR_GRID, _CONTOUR_SHARPNESS = np.linspace(-1, 1, 41), 8  # these give the width to well under 1%
_STEPS, _GAIN, _SETTLED_PIX = 30, 1.4, 1e-4  # the search for the centroid ends far inside _CENTRED_WITHIN_PIX
_REMEMBERED = 24  # three results for each of a survey's bands
_LEAST_FLOOR = 0.01  # of the PSF's light; it moves Re by about as much
_LEAST_PADDED_FLOOR = 0.05  # a pipeline's model may dip before it ends, as SDSS's does by up to this much
_WINGS_FWHM, _WINGS_SIDE, _WING_RINGS = 1.5, 1 / 6, 10  # the wings begin at the larger of the first two
_WING_POWERS = np.geomspace(1.25, 12, 24)[:, None]  # Moffat's indices; no PSF has wings that fall more slowly

Result = TypeVar("Result")


def once_per_psf(work: Callable[..., Result], psf: NDArray[Any], *others: Hashable) -> Result:
    """``work(psf, *others)``, kept for the next galaxies, which often have the same PSF. It must not be changed."""
    return cast("Result", remembered(work, np.asarray(psf, np.float64).tobytes(), np.shape(psf), *others))


@lru_cache(maxsize=_REMEMBERED)
def remembered(work: Callable[..., object], pixels: bytes, shape: tuple[int, ...], *others: Hashable) -> object:
    return work(np.frombuffer(pixels).reshape(shape), *others)


def prepared_psf(given: NDArray[np.float64]) -> tuple[NDArray[np.float64], float, int]:
    """The PSF as measurements use it, its FWHM in pixels, and its flags."""
    flags = 0
    if floor := _floor(given):
        note = f"The PSF lay on a level floor of {floor / given.max():.2%} of its peak, which was taken off."
        given, flags = given - floor * (given != 0), MorphFlag.PSF_FAULT.because(note)
    psf = centred_psf(given)
    return psf, psf_fwhm_pix(psf), flags


def _floor(psf: NDArray[np.float64]) -> float:
    """The sky that was left under a PSF, or taken off too much; zero unless it outweighs the wings at the corners.

    Wings go on falling and a floor does not, so the rings are fitted with both. Pixels of zero are padding.
    """
    rim = np.concatenate([psf[0], psf[-1], psf[:, 0], psf[:, -1]])
    least = (_LEAST_FLOOR if rim.all() else _LEAST_PADDED_FLOOR) * psf.sum() / np.count_nonzero(psf)
    if rim.all() and abs(rim.mean()) < least / 2:
        return 0.0
    row, column = divmod(int(psf.argmax()), psf.shape[1])
    fwhm_pix = 2 * sqrt(np.count_nonzero(psf > 0.5 * psf[row, column]) / pi)
    radii = np.hypot(np.arange(psf.shape[0])[:, None] - row, np.arange(psf.shape[1]) - column)
    outer = (radii > max(_WINGS_FWHM * fwhm_pix, _WINGS_SIDE * min(psf.shape))) & (psf != 0)
    if (per_ring := np.count_nonzero(outer) // _WING_RINGS) < _WING_RINGS:
        return 0.0
    rings = np.argsort(radii[outer], kind="stable")[-per_ring * _WING_RINGS :].reshape(_WING_RINGS, -1)
    middles, levels = radii[outer][rings[:, per_ring // 2]], np.sort(psf[outer][rings])[:, per_ring // 2]
    if abs(levels[-1]) < least / 2:
        return 0.0
    wings = ((middles**2 + fwhm_pix**2) / middles[0] ** 2) ** -_WING_POWERS
    shapes = wings - wings.mean(axis=1, keepdims=True)
    heights = np.maximum(shapes @ levels / (shapes**2).sum(axis=1), 0.0)
    best = (heights * (shapes @ levels)).argmax()
    floor = float(levels.mean() - heights[best] * wings[best].mean())
    is_level = abs(levels[-1] - floor) < abs(floor) / 2
    return floor if is_level and abs(floor) > least and floor * np.count_nonzero(psf) < psf.sum() else 0.0


def shifted_psf(psf: NDArray[np.float64], dx_pix: NDArray[Any], dy_pix: NDArray[Any]) -> NDArray[np.float64]:
    """A centred PSF on the grid of these distances from its centre."""
    rows, columns = (
        _sinc_rows(offsets + side // 2, side) * (np.abs(offsets) < side / 2)[:, None]
        for offsets, side in zip((dy_pix, dx_pix), psf.shape, strict=True)
    )
    return rows @ psf @ columns.T


def centred_psf(psf: NDArray[Any]) -> NDArray[np.float64]:
    """The PSF with the centroid of its core on the middle pixel of an odd-sized image, and unit sum."""
    image = np.ascontiguousarray(psf, dtype=np.float64) / np.sum(psf, dtype=np.float64)
    x, y = _core_centroid(image)
    height, width = image.shape
    if not (height % 2 and width % 2 and max(abs(x - width // 2), abs(y - height // 2)) < _CENTRED_WITHIN_PIX):
        image = _sinc_rows(_centred_axis(y, height), height) @ image @ _sinc_rows(_centred_axis(x, width), width).T
    return image / image.sum()


def psf_fwhm_pix(psf: NDArray[np.float64]) -> float:
    """Diameter of the circle with the area of a centred PSF's half-maximum contour."""
    height, width = psf.shape
    reach = sqrt(np.count_nonzero(psf > 0.5 * psf.max())) + 1.0
    offsets = reach * _CONTOUR_GRID
    rows = _sinc_rows(height // 2 + offsets, height)
    fine = rows @ psf @ (rows if width == height else _sinc_rows(width // 2 + offsets, width)).T
    # A soft threshold counts the cells that the contour crosses in part.
    soft = fine * (_CONTOUR_SHARPNESS / fine.max()) + (0.5 - 0.5 * _CONTOUR_SHARPNESS)
    return float(2 * (offsets[1] - offsets[0]) * sqrt(np.minimum(np.maximum(soft, 0.0), 1.0).sum() / pi))


def _core_centroid(image: NDArray[np.float64]) -> tuple[float, float]:
    """Centroid under a Gaussian window as wide as the core, which noise in the wings cannot move."""
    row, column = divmod(int(image.argmax()), image.shape[1])
    variance = max(np.count_nonzero(image > 0.5 * image[row, column]) / 2, 2.0)
    reach = ceil(_CORE_SIGMAS * sqrt(variance))
    top, left = max(row - reach, 0), max(column - reach, 0)
    core = image[top : row + reach + 1, left : column + reach + 1].copy()
    x, y = _settle(core, float(column - left), float(row - top), float(variance), np.empty(core.shape[1]))
    return x + left, y + top


@kernel(nogil=True, error_model="numpy")
def _settle(
    image: NDArray[np.float64], x: float, y: float, variance: float, window_x: NDArray[np.float64]
) -> tuple[float, float]:
    """Move a Gaussian window from (x, y) until the light under it balances."""
    for _ in range(_STEPS):
        for j in range(window_x.size):
            window_x[j] = exp((j - x) ** 2 / (-2 * variance))
        total = pull_x = pull_y = 0.0
        for i in range(image.shape[0]):
            window_y = exp((i - y) ** 2 / (-2 * variance))
            for j in range(window_x.size):
                light = window_y * window_x[j] * image[i, j]
                total, pull_x, pull_y = total + light, pull_x + light * (j - x), pull_y + light * (i - y)
        if not total > 0:
            break
        # The window drags the centroid about a third of the way to itself; the longer step makes up for it.
        step_x, step_y = _GAIN * pull_x / total, _GAIN * pull_y / total
        x, y = x + step_x, y + step_y
        if max(abs(step_x), abs(step_y)) < _SETTLED_PIX:
            break
    return x, y


def _centred_axis(centre: float, size: int) -> NDArray[np.float64]:
    reach = ceil(max(centre, size - 1 - centre) - 0.25)
    return centre + np.arange(-reach, reach + 1.0)


def _sinc_rows(positions: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    """The matrix that interpolates a band-limited line of pixels at these positions."""
    # sin(pi (p - k)) is (-1)^k sin(pi p), so one sine serves a whole row. The nudge avoids 0 / 0 on a pixel.
    positions = positions + 1e-7
    pixels = np.arange(size)
    return (np.sin(pi * positions) / pi)[:, None] / (positions[:, None] - pixels) * (1.0 - 2 * (pixels & 1))
