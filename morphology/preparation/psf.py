"""A PSF image made odd-sized, centred and of unit sum, and its width."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from math import ceil, exp, pi, sqrt
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel

_CENTRED_WITHIN_PIX = 0.01
_CORE_SIGMAS = 7  # the centroid's window is nothing beyond this, though a PSF's image may be hundreds of pixels wide
_CONTOUR_GRID, _CONTOUR_SHARPNESS = np.linspace(-1, 1, 41), 8  # these give the width to well under 1%
_STEPS, _GAIN, _SETTLED_PIX = 30, 1.4, 1e-4  # the search for the centroid ends far inside _CENTRED_WITHIN_PIX
_REMEMBERED = 16  # two results for each of a survey's bands

Result = TypeVar("Result")


def once_per_psf(work: Callable[..., Result], psf: NDArray[Any], *others: Hashable) -> Result:
    """``work(psf, *others)``, kept for the next galaxies, which often have the same PSF. It must not be changed."""
    return cast("Result", remembered(work, np.asarray(psf, np.float64).tobytes(), np.shape(psf), *others))


@lru_cache(maxsize=_REMEMBERED)
def remembered(work: Callable[..., object], pixels: bytes, shape: tuple[int, ...], *others: Hashable) -> object:
    return work(np.frombuffer(pixels).reshape(shape), *others)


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
