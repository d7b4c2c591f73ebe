"""Holding a band's PSF against the stars round the galaxy."""

from dataclasses import replace
from math import ceil, dist, exp, hypot, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.images import FWHM_PER_SIGMA
from morphology.preparation.flags import MorphFlag
from morphology.preparation.result import PreparedBand

_PEAK_SIGMAS = 25.0  # gives a star's width to 3%
_MOST_STARS = 24
_WINDOW, _WINDOW_SIGMAS, _STEPS = 1.3, 3.0, 3  # the window's sigma over the PSF's, and where it is cut
_ROUND = 0.08  # the most that a star's ellipticity under the window differs from the PSF's
_TRAILED, _SAME_SHAPE = 1.1, 0.03  # the least width of trailed stars, and the most that their ellipticities differ
_AGREE = 0.08  # a PSF varies this much over a frame, and with a star's colour
_AS_ASSUMED = 0.2  # the errors of an assumed PSF cover this much already
_LIKELY = 0.6, 1.5  # of the PSF's width; beyond lie cosmic rays and galaxies


def held_against_stars(band: PreparedBand) -> PreparedBand:
    """The band with a flag and a doubt of its PSF's width, if its sharpest neighbours are narrower or wider.

    One wider source may be a galaxy, so there must be two alike.
    """
    if band.observed is None or band.neighbours is None:
        return band
    sigma_pix, planes = (
        max(_WINDOW * band.psf_fwhm_pix / FWHM_PER_SIGMA, 1.0),
        (band.observed, band.pixels, band.neighbours),
    )
    shapes = np.empty((_MOST_STARS, 3))
    if not (count := _measure_peaks(*planes, float(_PEAK_SIGMAS * band.sky_sigma), sigma_pix, shapes)):
        return band
    psf = band.psf.astype(np.float32)
    width, e1, e2 = _shape(psf, np.zeros_like(psf), psf.shape[1] // 2, psf.shape[0] // 2, sigma_pix)
    if not width > 0:  # the PSF is one pixel
        return band
    found = [(size / width, along - e1, across - e2) for size, along, across in shapes[:count].tolist()]
    ratios = [ratio for ratio, *e in found if hypot(*e) < _ROUND]
    if not band.source.psf_assumed and (trailed := _trailed_flags(found)):
        return replace(band, flags=band.flags | trailed)
    ratios = sorted(ratio for ratio in ratios if _LIKELY[0] < ratio < _LIKELY[1])
    sharpest = [ratio for ratio in ratios if ratio < ratios[0] * (1 + _AGREE)]
    agreeing = sum(abs(ratio - 1) < _AGREE for ratio in ratios)
    if len(sharpest) <= agreeing or (len(sharpest) == 1 and sharpest[0] > 1):
        return band
    if abs(excess := sum(sharpest) / len(sharpest) - 1) < (_AS_ASSUMED if band.source.psf_assumed else _AGREE):
        return band
    note = f"Stars are {1 + excess:.2f} times as wide as the PSF ({len(sharpest)} measured); the errors allow for it."
    return replace(band, psf_width_doubt=abs(excess), flags=band.flags | MorphFlag.PSF_FAULT.because(note))


def _trailed_flags(found: list[tuple[float, float, float]]) -> int:
    """DAMAGED if the sharpest sources are all drawn out alike, as by a jump in guiding. No error can allow for that.

    Each source is its width over the PSF's, and its two ellipticities less the PSF's.
    """
    found = sorted(each for each in found if _LIKELY[0] < each[0] < _LIKELY[1])
    if not found or found[0][0] < _TRAILED or hypot(*found[0][1:]) < _ROUND:
        return 0
    width, *shape = found[0]
    alike = sum(ratio < width * (1 + _AGREE) and dist(e, shape) < _SAME_SHAPE for ratio, *e in found)
    note = f"{alike} stars are drawn out in one direction, to {width:.2f} times the PSF's width. Give their own PSF."
    return MorphFlag.DAMAGED.because(note) if alike > 1 else 0


@kernel(nogil=True, error_model="numpy")
def _measure_peaks(
    observed: NDArray[np.float32],
    beneath: NDArray[np.float32],
    neighbours: NDArray[np.bool_],
    least: float,
    sigma_pix: float,
    shapes: NDArray[np.float64],
) -> int:
    """Fill rows with the `_shape` of each high peak among the neighbours that has no bad pixel near, and count them."""
    count, near = 0, ceil(sigma_pix)
    for y in range(near, observed.shape[0] - near):
        if not neighbours[y].sum():
            continue
        for x in range(near, observed.shape[1] - near):
            if not neighbours[y, x] or observed[y, x] - beneath[y, x] < least or observed[y, x] <= observed[y, x - 1]:
                continue
            rows, columns = slice(y - near, y + near + 1), slice(x - near, x + near + 1)
            if observed[y, x] < observed[y, x + 1] or observed[y, x] < observed[rows, columns].max():
                continue
            if neighbours[rows, columns].all() and count < len(shapes):
                shapes[count, 0], shapes[count, 1], shapes[count, 2] = _shape(observed, beneath, x, y, sigma_pix)
                count += 1
    return count


@kernel(nogil=True, error_model="numpy")
def _shape(
    image: NDArray[np.float32], beneath: NDArray[np.float32], column: int, row: int, sigma_pix: float
) -> tuple[float, float, float]:
    """A source's sigma, were it a Gaussian, and its two ellipticities under a Gaussian window."""
    x, y, reach, variance = float(column), float(row), ceil(_WINDOW_SIGMAS * sigma_pix), sigma_pix**2
    total = xx = xy = yy = 0.0
    for _ in range(_STEPS):
        total = sum_x = sum_y = xx = xy = yy = 0.0
        for i in range(max(row - reach, 0), min(row + reach + 1, image.shape[0])):
            for j in range(max(column - reach, 0), min(column + reach + 1, image.shape[1])):
                dx, dy = j - x, i - y
                light = (image[i, j] - beneath[i, j]) * exp((dx * dx + dy * dy) / (-2 * variance))
                total, sum_x, sum_y = total + light, sum_x + light * dx, sum_y + light * dy
                xx, xy, yy = xx + light * dx * dx, xy + light * dx * dy, yy + light * dy * dy
        x, y = x + _WINDOW * sum_x / total, y + _WINDOW * sum_y / total
    return sqrt(1 / (2 * total / (xx + yy) - 1 / variance)), (xx - yy) / (xx + yy), 2 * xy / (xx + yy)
