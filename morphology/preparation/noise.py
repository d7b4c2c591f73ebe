"""The sky's noise before anything is masked, in images whose pixels may share it.

Resampling, and drizzling above all, spreads each detector pixel's noise over several. Differences between near pixels
then show too little of it, and smoothing lowers it less than it would white noise.
"""

from math import hypot, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.inputs import SAMPLE_SIDE, even_indices

_INDEPENDENT_SIGMAS = 3.5  # smoothed pixels this far apart share 5% of their noise
_LAPLACIAN_VARIANCE, _TRIMMED_RMS = 20, 0.6071  # for unit Gaussian noise; the rms is of the smallest three quarters
_WHITE, _LEVELLED = 1.1, 1.15  # twice the lag raises white noise by less than the first, and any noise at last by less
_LAGS_PER_SIGMA = 3  # noise that is shared over a lag has about this much narrower a kernel
_MOST_GROWTH, _GROWTH_PER_LAG = 2.0, 1.25  # what smoothing leaves beyond this is the galaxy's own structure


def pixel_noise(image: NDArray[np.float32], bad: NDArray[np.bool_], fwhm_pix: float) -> tuple[float, int]:
    """The noise of one pixel, and the lag in pixels over which it is shared, or 0.

    Shared noise rises with the lag and levels off within the PSF's width. A galaxy that fills the image goes on rising.
    """
    lag, first = 2, _noise(image, bad, 2)
    noise = first
    if first > _WHITE * _noise(image, bad, 1):
        while lag <= max(fwhm_pix, 2) and (further := _noise(image, bad, 2 * lag)):
            if further < _LEVELLED * noise:
                return max(further, noise), lag
            lag, noise = 2 * lag, further
    return first, 0


def smoothed_noise(
    smoothed: NDArray[np.float32], bad: NDArray[np.bool_], sigma_pix: float, white: float, shared_pix: int
) -> tuple[float, float]:
    """The noise under a Gaussian that would leave ``white`` of white noise, and the like ratio for a wide aperture."""
    lag = round(_INDEPENDENT_SIGMAS * hypot(sigma_pix, shared_pix / _LAGS_PER_SIGMA))
    most = max(_MOST_GROWTH, _GROWTH_PER_LAG * shared_pix)
    noise = max(min(_noise(smoothed, bad, lag), most * white), white)
    if shared_pix <= 2 or not white > 0:  # the correlation of adjacent pixels tells it better
        return noise, 1.0
    # Exact where the noise is shared by a Gaussian kernel.
    return noise, 1 / sqrt(max((white / noise) ** 2 - 1 / (4 * pi * sigma_pix**2), most**-2))


def _noise(image: NDArray[np.float32], bad: NDArray[np.bool_], lag: int) -> float:
    """Noise from second differences over ``lag`` pixels, in which smooth light cancels."""
    height, width = image.shape
    if min(height, width) <= 2 * lag:
        return 0.0
    rows, columns = (even_indices(side - 2 * lag, SAMPLE_SIDE) + lag for side in (height, width))
    differences = np.empty(rows.size * columns.size)
    differences = differences[: _second_differences(image, bad, rows, columns, lag, differences)]
    if not differences.size:
        return 0.0
    # The rms below the upper quartile: robust like a median, but not quantised for images of whole counts.
    kept = max(3 * differences.size // 4, 1)
    differences.partition(kept - 1)
    lower = differences[:kept]
    return sqrt(lower @ lower / kept / _LAPLACIAN_VARIANCE) / _TRIMMED_RMS


@kernel(nogil=True, error_model="numpy")
def _second_differences(
    image: NDArray[np.float32],
    bad: NDArray[np.bool_],
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    lag: int,
    out: NDArray[np.float64],
) -> int:
    """Absolute five-point Laplacians, whose variance is 20 times a pixel's; returns how many were written."""
    count, step = 0, np.uint64(lag)  # unsigned indices need no test for a negative one
    for y in rows:
        for column in columns:
            x = np.uint64(column)
            if not (bad[y, x] | bad[y - lag, x] | bad[y + lag, x] | bad[y, x - step] | bad[y, x + step]):
                around = np.float64(image[y - lag, x]) + image[y + lag, x] + image[y, x - step] + image[y, x + step]
                out[np.uint64(count)] = difference = abs(around - 4.0 * image[y, x])
                count += difference == difference
    return count
