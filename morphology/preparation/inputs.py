"""Checking a band's arrays, and finding the pixels that hold no measurement."""

from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.errors import InvalidInputError
from morphology.images import BandImage

SAMPLE_SIDE = 48  # a grid of this side gives the noise to 2%, however large the image
_FEWEST_TURNS, _MOST_REPEATS = 0.3, 0.25  # shares of pixels; smooth light never turns, and whole counts often repeat
SIGMA_BELOW_MEDIAN = 0.16  # the share of a Gaussian that lies lower than that
_BLANK_RUN_PIX = 12  # noise does not repeat one value so many times in a row
_DISTINCT = 0.9  # of the values; whole counts and rounded values repeat far more
_LARGEST_VALUE = 1e30  # anything beyond is a fill value, and would overflow single precision in a sum


def even_sample(image: NDArray[Any], per_side: int = SAMPLE_SIDE) -> NDArray[Any]:
    """An even grid of the image's pixels, which is the same set however the image is turned or mirrored."""
    return image[even_indices(image.shape[0], per_side)].take(even_indices(image.shape[1], per_side), 1)


def good_sample(image: NDArray[np.float32], bad: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The finite pixels of `even_sample` that are not bad, in rising order."""
    sample = even_sample(image)
    return np.sort(sample[np.isfinite(sample) & ~even_sample(bad)])


@cache
def even_indices(size: int, count: int) -> NDArray[np.intp]:
    """About ``count`` indices below ``size``, spread evenly and symmetrically."""
    half = ((np.arange(count // 2) + 0.5) * (size / count)).astype(np.intp)
    return np.unique(np.concatenate([half, size - 1 - half]))


def usable_pixels(band: BandImage) -> tuple[NDArray[np.float32], NDArray[np.bool_], float]:
    """A copy of the image less a pedestal, the pixels that hold no data (zero in the copy), and the pedestal.

    The pedestal comes off before the copy is rounded to single precision, so that a high sky costs no digits.
    """
    image = np.ma.getdata(band.image)
    sample = np.sort(even_sample(image, 16).astype(np.float64), axis=None)
    sample = sample[np.abs(sample) < _LARGEST_VALUE]
    pedestal = float(sample[sample.size // 2]) if sample.size else 0.0
    pixels = np.empty(image.shape, np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        np.subtract(image, pedestal, out=pixels, casting="unsafe")
    all_finite = pixels.min() > -_LARGEST_VALUE and pixels.max() < _LARGEST_VALUE
    missing = np.zeros(image.shape, np.bool_) if all_finite else ~(np.abs(pixels) < _LARGEST_VALUE)
    if np.ma.is_masked(band.image):
        missing |= np.ma.getmaskarray(band.image)
    if band.sigma is not None and not ((sigma := np.ma.filled(band.sigma, 0)).min() > 0 and sigma.max() < np.inf):
        unweighted = ~((sigma > 0) & (sigma < np.inf))
        if unweighted.all() and not missing.all():
            raise InvalidInputError(
                f"The {band.band} band's sigma has no positive, finite pixel. Give each pixel's noise, or leave it out."
            )
        missing |= unweighted
    if np.count_nonzero(missing):
        pixels[missing] = 0.0
    return pixels, missing, pedestal


def blank_runs(pixels: NDArray[np.float32], missing: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Dead rows and columns, padding and bleed trails: runs of one value in an image that is otherwise noisy."""
    runs = np.zeros(pixels.shape, np.bool_)
    if missing.any():
        pixels = np.where(missing, np.float32("nan"), pixels)
    if not any(_may_hold_runs(pixels.ravel(), step) for step in (1, pixels.shape[1])):
        return runs
    _mark_runs_down(pixels, runs)
    _mark_runs_down(pixels.T, runs.T)
    if not (runs.any() and _is_noisy(pixels, runs)):
        return np.zeros_like(runs)
    # Resampling blends a blank area into the pixels at its rim. A single dead column has no inside, and no rim.
    return runs | grown(grown(~grown(~runs)))


def lone_zeros(image: NDArray[Any], pixels: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Pixels that a pipeline set to zero, in a noisy image where hardly any other value stands twice."""
    if (zeros := np.ma.getdata(image) == 0).any():
        others = even_sample(image)[~even_sample(zeros)]
        if np.unique(others).size > _DISTINCT * others.size and _is_noisy(pixels, zeros):
            return zeros
    return np.zeros_like(zeros)


def _mark_runs_down(pixels: NDArray[np.float32], runs: NDArray[np.bool_]) -> None:
    repeats, places = pixels[1:] == pixels[:-1], len(pixels) - _BLANK_RUN_PIX + 1
    if places > 0:
        starts = reduce(np.logical_and, (repeats[k : k + places] for k in range(_BLANK_RUN_PIX - 1)))
        for k in range(_BLANK_RUN_PIX):
            runs[k : k + places] |= starts


def grown(area: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """By one pixel along rows and columns."""
    out = area.copy()
    out[1:] |= area[:-1]
    out[:-1] |= area[1:]
    out[:, 1:] |= area[:, :-1]
    out[:, :-1] |= area[:, 1:]
    return out


def _is_noisy(pixels: NDArray[np.float32], runs: NDArray[np.bool_]) -> bool:
    """Whether neighbouring differences keep changing sign, as they do in two of three cases for white noise.

    An image of a few counts a pixel repeats values all over, and its runs mean nothing.
    """
    turns = repeats = pairs = 0
    with np.errstate(invalid="ignore", over="ignore"):
        for image, blank in ((pixels, runs), (pixels.T, runs.T)):
            rows = even_indices(image.shape[0], SAMPLE_SIDE)
            slope, free = np.sign(np.diff(image[rows])), ~blank[rows, 1:-1] & np.isfinite(image[rows, 1:-1])
            turns += int(np.count_nonzero((slope[:, 1:] * slope[:, :-1] < 0) & free))
            repeats += int(np.count_nonzero((slope[:, 1:] == 0) & free))
            pairs += int(np.count_nonzero(free))
    return bool(turns > _FEWEST_TURNS * pairs and repeats < _MOST_REPEATS * pairs)


@kernel(nogil=True, error_model="numpy")
def _may_hold_runs(flat: NDArray[np.float32], step: int | np.intp) -> bool:
    """Whether six pixels in a line are ever alike. It clears most images far sooner than `blank_runs`."""
    a, b, c, d, e = flat[step:], flat[2 * step :], flat[3 * step :], flat[4 * step :], flat[5 * step :]
    found = False
    for i in range(e.size):
        found |= (flat[i] == a[i]) & (flat[i] == b[i]) & (flat[i] == c[i]) & (flat[i] == d[i]) & (flat[i] == e[i])
    return found
