"""A first look at a band: its smoothed image, rough sky and noise, and the peak of the galaxy."""

from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.images import FWHM_PER_SIGMA, BandImage
from morphology.preparation.filtering import filtered, gaussian_taps
from morphology.preparation.inputs import check_band, even_indices, even_sample, usable_pixels
from morphology.preparation.psf import centred_psf, psf_fwhm_pix

_COLD_SIGMA = 8.0  # a pixel this far below the sky is dead
_ROUNDING = 1e-7  # of single precision, which stands in for the noise of a noiseless image
_SADDLE_SHARE = 0.6  # a peak joined to a higher one above this share of its height is only a bump on it


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Detection:
    """Both images have the rough sky taken off."""

    source: BandImage
    pixels: NDArray[np.float32]  # zero where bad
    smoothed: NDArray[np.float32]  # by a Gaussian about as wide as the PSF; NaN deep inside bad areas
    missing: NDArray[np.bool_]  # no data
    bad: NDArray[np.bool_]  # no data, or masked by the caller
    psf: NDArray[np.float64]
    fwhm_pix: float
    sky: float
    noise: float  # of one pixel; zero for an image with no variation at all
    smoothed_noise: float


def detect(band: BandImage, subtract_sky: bool) -> Detection:
    check_band(band)
    psf = centred_psf(band.psf)
    fwhm_pix = psf_fwhm_pix(psf)
    pixels, missing, pedestal = usable_pixels(band)
    masked = np.zeros_like(missing) if band.mask is None else np.ma.filled(band.mask, 1) != 0
    bad = missing | masked
    noise = _noise(pixels, bad, 2)
    sample = even_sample(pixels)[~even_sample(bad)]
    if sample.size and noise > 0:
        faint = np.partition(sample, sample.size // 10)[sample.size // 10]
        cold = pixels < faint - _COLD_SIGMA * noise
        # Where a galaxy fills the image, even the faintest tenth is far above the sky, and the test means nothing.
        if cold.any() and noise > 0.05 * (np.median(sample) - faint):
            missing |= cold
            bad |= cold
    sigma_pix = min(max(fwhm_pix / FWHM_PER_SIGMA, 1.0), 8.0)
    taps = gaussian_taps(sigma_pix)
    smoothed = _smoothed(pixels, bad, taps)
    floor = _ROUNDING * (float(pixels.max()) + abs(pedestal)) if pixels.any() else 0.0
    noise = max(noise, floor)
    white = noise * float(taps @ taps)
    # Resampled images have correlated noise, which smoothing lowers less; a galaxy's own structure is not noise.
    smoothed_noise = max(min(_noise(smoothed, bad, round(3.5 * sigma_pix)), 2 * white), white, floor)
    level = _mode(even_sample(smoothed)[~even_sample(bad)]) if subtract_sky else -pedestal
    pixels -= level
    pixels[bad] = 0.0
    smoothed -= level
    return Detection(
        source=band,
        pixels=pixels,
        smoothed=smoothed,
        missing=missing,
        bad=bad,
        psf=psf,
        fwhm_pix=fwhm_pix,
        sky=pedestal + level,
        noise=noise,
        smoothed_noise=smoothed_noise,
    )


def find_peak(detection: Detection, detection_sigma: float) -> tuple[int, int] | None:
    """The (x, y) of the galaxy's peak in the smoothed image, or None if nothing is near its position."""
    band, smoothed = detection.source, detection.smoothed
    x, y = band.position_pix
    height, width = smoothed.shape
    if detection.noise == 0 or not (-1 <= x <= width and -1 <= y <= height):
        return None
    positioned = band.x_pix is not None
    near_pix = max(detection.fwhm_pix, 2.0)
    # A stated position is trusted to a few seeing discs; "the middle" only to a part of the image.
    reach_pix = 3 * near_pix if positioned else max(3 * near_pix, 0.15 * min(height, width))
    start = _nearest_above(smoothed, x, y, near_pix, detection_sigma * detection.smoothed_noise) or _nearest_above(
        smoothed, x, y, reach_pix, (detection_sigma + 1) * detection.smoothed_noise
    )
    if start is None:
        return None
    seen, queue = np.zeros(smoothed.shape, np.bool_), np.empty(smoothed.size, np.int32)
    ripple = 3 * detection.smoothed_noise
    peak = _climb(smoothed, start[1] * width + start[0], 1.0, ripple, seen, queue)
    if not (positioned and hypot(peak % width - x, peak // width - y) <= near_pix):
        seen[:] = False
        peak = _climb(smoothed, peak, _SADDLE_SHARE, ripple, seen, queue)
    return peak % width, peak // width


def _nearest_above(
    smoothed: NDArray[np.float32], x: float, y: float, reach_pix: float, threshold: float
) -> tuple[int, int] | None:
    """The brightest of the pixels above the threshold that lie nearest to (x, y)."""
    top, left = max(int(y - reach_pix), 0), max(int(x - reach_pix), 0)
    window = smoothed[top : int(y + reach_pix) + 2, left : int(x + reach_pix) + 2]
    rows, columns = np.nonzero(window > threshold)
    distance = np.hypot(columns + left - x, rows + top - y)
    if not distance.size or distance.min() > reach_pix:
        return None
    best = np.where(distance < distance.min() + 0.9, window[rows, columns], -np.inf).argmax()
    return int(columns[best]) + left, int(rows[best]) + top


def _smoothed(pixels: NDArray[np.float32], bad: NDArray[np.bool_], taps: NDArray[np.float64]) -> NDArray[np.float32]:
    if not bad.any():
        return filtered(pixels, taps)
    pixels[bad] = 0.0
    weight = filtered((~bad).astype(np.float32), taps)
    weight[weight < 0.25] = np.nan
    return filtered(pixels, taps) / weight


def _noise(image: NDArray[np.float32], bad: NDArray[np.bool_], lag: int) -> float:
    """Noise from second differences over ``lag`` pixels, in which smooth light cancels."""
    height, width = image.shape
    if min(height, width) <= 2 * lag:
        return 0.0
    rows, columns = even_indices(height - 2 * lag, 48) + lag, even_indices(width - 2 * lag, 48) + lag
    differences = np.empty(rows.size * columns.size)
    differences = differences[: _second_differences(image, bad, rows, columns, lag, differences)]
    if not differences.size:
        return 0.0
    # The rms below the upper quartile: robust like a median, but not quantised for images of whole counts.
    kept = max(3 * differences.size // 4, 1)
    lower = np.partition(differences, kept - 1)[:kept]
    return sqrt(lower @ lower / kept / 20) / 0.6071


@njit(cache=True, nogil=True, error_model="numpy")
def _second_differences(
    image: NDArray[np.float32],
    bad: NDArray[np.bool_],
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    lag: int,
    out: NDArray[np.float64],
) -> int:
    """Absolute five-point Laplacians, whose variance is 20 times a pixel's; returns how many were written."""
    count = 0
    for y in rows:
        for x in columns:
            if not (bad[y, x] or bad[y - lag, x] or bad[y + lag, x] or bad[y, x - lag] or bad[y, x + lag]):
                around = np.float64(image[y - lag, x]) + image[y + lag, x] + image[y, x - lag] + image[y, x + lag]
                out[count] = abs(around - 4.0 * image[y, x])
                count += out[count] == out[count]
    return count


def _mode(sample: NDArray[np.float32]) -> float:
    """The mean of the narrowest range that holds a quarter of the sample. Sources only add a tail above it."""
    ordered = np.sort(sample[np.isfinite(sample)])
    if ordered.size < 4:
        return 0.0
    span = ordered.size // 4
    start = int((ordered[span:] - ordered[:-span]).argmin())
    return float(ordered[start : start + span + 1].mean(dtype=np.float64))


@njit(cache=True, nogil=True, error_model="numpy")
def _climb(
    smoothed: NDArray[np.float32],
    start: int,
    saddle_share: float,
    ripple: float,
    seen: NDArray[np.bool_],
    queue: NDArray[np.int32],
) -> int:
    """Go uphill from a pixel, and on to any higher peak that a shallow dip joins to the one reached."""
    height, width = smoothed.shape
    peak = start
    while True:
        top = smoothed[peak // width, peak % width]
        floor = max(min(saddle_share * top, top - ripple), 0.4 * top)
        queue[0], head, tail = peak, 0, 1
        seen[peak // width, peak % width] = True
        best, best_value = peak, top
        # The search widens a whole step at a time, so that the outcome does not depend on the order of the pixels.
        while head < tail and best == peak:
            end = tail
            for index in queue[head:end]:
                y, x = index // width, index % width
                for i in range(max(y - 1, 0), min(y + 2, height)):
                    for j in range(max(x - 1, 0), min(x + 2, width)):
                        if not seen[i, j] and smoothed[i, j] > floor:
                            seen[i, j] = True
                            queue[tail] = i * width + j
                            tail += 1
                            if smoothed[i, j] > best_value:
                                best, best_value = i * width + j, smoothed[i, j]
            head = end
        if best == peak:
            return peak
        for index in queue[:tail]:
            seen[index // width, index % width] = False
        peak = best
