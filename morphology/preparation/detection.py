"""A first look at a band: its usable pixels, smoothed image, and rough sky and noise."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.checks import check_band
from morphology.images import FWHM_PER_SIGMA, BandImage
from morphology.preparation.defects import find_defects
from morphology.preparation.filtering import filtered, gaussian_taps
from morphology.preparation.inputs import SAMPLE_SIDE, even_indices, even_sample, usable_pixels
from morphology.preparation.psf import centred_psf, psf_fwhm_pix

_ROUNDING = 1e-7  # of single precision, which stands in for the noise of a noiseless image
_NARROWEST_PIX, _WIDEST_PIX = 1.0, 8.0  # sigma of the smoothing: less leaves single pixels, and more only costs time
_INDEPENDENT_SIGMAS = 3.5  # smoothed pixels this far apart share 5% of their noise
_LEAST_WEIGHT = 0.25  # of good pixels under the kernel; with less, the smoothed value is a guess
_LAPLACIAN_VARIANCE, _TRIMMED_RMS = 20, 0.6071  # for unit Gaussian noise; the rms is of the smallest three quarters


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
    defects = find_defects(pixels, bad, psf, noise)
    missing |= defects
    bad |= defects
    sigma_pix = min(max(fwhm_pix / FWHM_PER_SIGMA, _NARROWEST_PIX), _WIDEST_PIX)
    taps = gaussian_taps(sigma_pix)
    smoothed = _smoothed(pixels, bad, taps)
    floor = _ROUNDING * (max(float(pixels.max()), 1e-30) + abs(pedestal)) if pixels.any() else 0.0
    noise = max(noise, floor)
    white = noise * float(taps @ taps)
    # Resampled images have correlated noise, which smoothing lowers less; a galaxy's own structure is not noise.
    smoothed_noise = max(min(_noise(smoothed, bad, round(_INDEPENDENT_SIGMAS * sigma_pix)), 2 * white), white, floor)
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


def _smoothed(pixels: NDArray[np.float32], bad: NDArray[np.bool_], taps: NDArray[np.float64]) -> NDArray[np.float32]:
    if not bad.any():
        return filtered(pixels, taps)
    pixels[bad] = 0.0
    weight = filtered((~bad).astype(np.float32), taps)
    weight[weight < _LEAST_WEIGHT] = np.nan
    return filtered(pixels, taps) / weight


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
    lower = np.partition(differences, kept - 1)[:kept]
    return sqrt(lower @ lower / kept / _LAPLACIAN_VARIANCE) / _TRIMMED_RMS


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
