"""A PSF from the stars on an image.

It is a plain stack. photutils's builders need the stars to be chosen already, which is most of the work here.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from morphology.images import FWHM_PER_SIGMA

_PEAK_SIGMAS = 25.0  # fainter, noise blurs the difference in size between stars and galaxies
_MOST_PEAKS, _MOST_STARS = 1000, 100
_MOST_UNDERNEATH = 0.03  # of a peak: more light round about makes it a knot, or spoils a star's wings
_BOX_REACH_PIX = 15
_SIGMA_RANGE_PIX = (0.6, 5.0)  # narrower is a cosmic ray, or too coarsely sampled to be shifted
_SAME_SIZE, _SAME_SHAPE, _MOST_ELLIPTICITY = 1.1, 0.12, 0.45  # a PSF varies this much across a frame
_LARGER_SIZES = 1.33  # up to here lies a range of sizes as wide as the stars'
_SHARP = 0.025  # no crowd of galaxies is so alike in size, so this one needs no gap beyond it
_FEWEST_STARS, _FEWEST_UNVOUCHED, _MANY_STARS = 3, 5, 10
_FEW_MUST_REACH_FWHMS = 4.0
_STATED_WITHIN, _STATED_WITHIN_FOR_MANY = 1.2, 1.6
_LEAST_IN_CORE = 0.5  # of the light, within one FWHM of the centre: a telescope puts more there, and a bulge less
_REACH_FWHMS, _SKY_RING_PIX = (2.5, 7.0), 4
_STARS_DIFFER = 0.05  # of the light in a pixel, as the PSF varies over the image
_CLIP_SIGMAS = 3.5


@dataclass(frozen=True, slots=True, eq=False)
class StarStack:
    psf: NDArray[np.float32]
    stars: int
    fwhm_pix: float

    def is_credible(self, stated_fwhm_pix: float | None) -> bool:
        """A stated width vouches for a few stars, and warns of a crowd of like galaxies."""
        if not stated_fwhm_pix:
            return self.stars >= _FEWEST_UNVOUCHED
        if self.stars < _FEWEST_UNVOUCHED and len(self.psf) < 2 * _FEW_MUST_REACH_FWHMS * self.fwhm_pix:
            return False  # typical wings are better than none
        widest = _STATED_WITHIN_FOR_MANY if self.stars >= _MANY_STARS else _STATED_WITHIN
        return 1 / _STATED_WITHIN_FOR_MANY < self.fwhm_pix / stated_fwhm_pix < widest


def stack_stars(pixels: NDArray[np.floating]) -> StarStack | None:
    """The stack of the smallest sources that share a size and shape; None unless they are plainly stars."""
    sample = pixels[:: max(len(pixels) // 200, 1), :: max(pixels.shape[1] // 200, 1)]
    sample = sample[np.isfinite(sample) & (sample != 0)]
    if not sample.size:
        return None
    sky = float(np.median(sample))
    noise = 1.4826 * float(np.median(np.abs(sample - sky)))
    rows, columns = _peaks(pixels, sky, _PEAK_SIGMAS * noise)
    if rows.size < _FEWEST_STARS or not noise:
        return None
    dx, dy, size, shape = _moments(_boxes(pixels, rows, columns, _BOX_REACH_PIX, noise))
    stars = _locus(size, shape)[:_MOST_STARS]
    if not stars.size:
        return None
    reach = math.ceil(_REACH_FWHMS[1] * FWHM_PER_SIGMA * float(np.median(size[stars]))) + _SKY_RING_PIX
    boxes = _boxes(pixels, rows[stars], columns[stars], reach, noise)
    psf = _stack(boxes, dx[stars], dy[stars], FWHM_PER_SIGMA * float(np.median(size[stars])))
    radius = _radii(len(psf) // 2)
    outwards = np.argsort(radius, axis=None)
    fwhm = 2 * float(np.interp(-0.5, np.maximum.accumulate(-psf.flat[outwards] / psf.max()), radius.flat[outwards]))
    is_starlike = psf[radius <= fwhm].sum() > _LEAST_IN_CORE
    return StarStack(psf.astype(np.float32), stars.size, fwhm) if is_starlike else None


def _peaks(pixels: NDArray[np.floating], sky: float, height: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns of local maxima away from the edges and from large galaxies, brightest first."""
    edge = _BOX_REACH_PIX
    rows, columns = np.add(np.nonzero(pixels[edge:-edge, edge:-edge] > sky + height), edge)
    for dy, dx in np.ndindex(5, 5):
        beside, own = pixels[rows + dy - 2, columns + dx - 2], pixels[rows, columns]
        highest = own > beside if (dy, dx) < (2, 2) else own >= beside
        rows, columns = rows[highest], columns[highest]
    above = pixels[rows, columns] - sky
    around = np.median([pixels[rows + dy, columns + dx] for dy in (-edge, edge) for dx in (-edge, edge)], axis=0) - sky
    order = np.argsort(-above, kind="stable")
    order = order[~(around > _MOST_UNDERNEATH * above)[order]][:_MOST_PEAKS]
    return rows[order], columns[order]


def _boxes(
    pixels: NDArray[np.floating], rows: NDArray[np.intp], columns: NDArray[np.intp], reach: int, noise: float
) -> NDArray[np.float64]:
    """The box round each peak, less the sky on its rim, in units of the noise, and NaN off the image."""
    steps = np.arange(-reach, reach + 1)
    y, x = (rows[:, None] + steps)[:, :, None], (columns[:, None] + steps)[:, None, :]
    on_y, on_x = y.clip(0, pixels.shape[0] - 1), x.clip(0, pixels.shape[1] - 1)
    boxes = np.where((y == on_y) & (x == on_x), pixels[on_y, on_x].astype(np.float64), np.nan)
    boxes[np.isinf(boxes)] = np.nan
    return (boxes - np.nanmedian(boxes[:, _radii(reach) > reach - _SKY_RING_PIX], axis=1)[:, None, None]) / noise


def _moments(boxes: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    """Each source's offset (dx, dy), sigma and complex ellipticity, under a round Gaussian that adapts to it."""
    boxes = np.nan_to_num(boxes)
    steps = np.arange(-_BOX_REACH_PIX, _BOX_REACH_PIX + 1.0)
    x, y, variance = np.zeros(len(boxes)), np.zeros(len(boxes)), np.full(len(boxes), 2.0)

    def powers(centre: NDArray[np.float64]) -> NDArray[np.float64]:
        offset = steps - centre[:, None]
        window = np.exp(-0.5 * offset**2 / variance[:, None])
        return np.stack([window, window * offset, window * offset**2], axis=1)

    with np.errstate(all="ignore"):
        for _ in range(20):
            sums = powers(y) @ boxes @ powers(x).transpose(0, 2, 1)  # [source, power of y, power of x]
            sums /= sums[:, :1, :1]
            x, y, variance = x + sums[:, 0, 1], y + sums[:, 1, 0], sums[:, 0, 2] + sums[:, 2, 0]
        # The window halves an ellipticity, and a blend draws the centre away from its peak.
        shape = 2 * (sums[:, 0, 2] - sums[:, 2, 0] + 2j * sums[:, 1, 1]) / variance
        return x, y, np.where(np.hypot(x, y) < 1.5, np.sqrt(variance), np.nan), shape


def _locus(size: NDArray[np.float64], shape: NDArray[np.float64]) -> NDArray[np.intp]:
    """The stars: the first crowd of like sources on going up in size, with few smaller and a gap beyond it."""
    resolved = size > _SIGMA_RANGE_PIX[0]
    sound = resolved & (size < _SIGMA_RANGE_PIX[1]) & (np.abs(shape) < _MOST_ELLIPTICITY)

    def like(one_size: float, one_shape: complex) -> NDArray[np.bool_]:
        same_size = (size > one_size / _SAME_SIZE) & (size < one_size * _SAME_SIZE)
        return sound & same_size & (np.abs(shape - one_shape) < _SAME_SHAPE)

    found = np.empty(0, np.intp)  # it yields only to a much greater crowd, beside which it was a chance
    for seed in np.flatnonzero(sound)[np.argsort(size[sound])]:
        members = like(size[seed], shape[seed])
        for _ in range(3):
            if members.sum() >= _FEWEST_STARS:
                middle = float(np.median(size[members]))
                members = like(middle, complex(np.median(shape[members].real), np.median(shape[members].imag)))
        if (count := members.sum()) >= _FEWEST_STARS:
            smaller = np.count_nonzero(sound & (size < middle / _SAME_SIZE**2))
            larger = np.count_nonzero((size > middle * _SAME_SIZE) & (size < middle * _LARGER_SIZES))
            is_sharp = np.count_nonzero(abs(size[members] / middle - 1) < _SHARP) >= max(_MANY_STARS, 2 * count / 3)
            if 4 * smaller <= count and (2 * larger <= count or is_sharp) and count > 2 * found.size:
                found = np.flatnonzero(members)
                if is_sharp:
                    break
    return found


def _stack(
    boxes: NDArray[np.float64], dx: NDArray[np.float64], dy: NDArray[np.float64], fwhm: float
) -> NDArray[np.float64]:
    """The weighted mean of the centred stars, less their neighbours, out to where its wings sink into the noise."""
    reach = boxes.shape[1] // 2
    radius, missing = _radii(reach), np.isnan(boxes)
    shifts = zip(np.nan_to_num(boxes), dy, dx, strict=True)
    stars = np.array([scipy.ndimage.shift(box, (-y, -x), order=5, mode="nearest") for box, y, x in shifts])
    flux = stars[:, radius < 1.5 * fwhm].sum(axis=1)[:, None, None]
    stars /= flux
    typical = np.median(stars, axis=0)
    # The floor keeps the one brightest star, with its neighbours, from being the whole of the wings.
    variance = np.maximum(flux, 1) ** -2.0 + (_STARS_DIFFER * typical) ** 2 + np.quantile(flux, 0.8) ** -2.0
    outlying = (stars - typical) ** 2 > _CLIP_SIGMAS**2 * (variance + np.median(flux) ** -2.0 / len(stars))
    spoilt = scipy.ndimage.binary_dilation(missing | (outlying & (radius > fwhm)), np.ones((1, 3, 3), bool))
    weight = np.where(spoilt, 1e-9, 1) / variance
    psf = (weight * stars).sum(axis=0) / weight.sum(axis=0)

    rings = np.rint(radius).astype(np.intp).ravel()
    light, error = np.bincount(rings, psf.ravel()), np.sqrt(np.bincount(rings, 1 / weight.sum(axis=0).ravel()))
    ends = range(math.ceil(_REACH_FWHMS[0] * fwhm), reach - _SKY_RING_PIX)
    end = next((ring for ring in ends if light[ring] < error[ring]), reach - _SKY_RING_PIX)
    psf = np.where(radius <= end, psf, 0)[reach - end : reach + end + 1, reach - end : reach + end + 1]
    return psf / psf.sum()


def _radii(reach: int) -> NDArray[np.float64]:
    steps = np.arange(-reach, reach + 1)
    return np.hypot(steps[:, None], steps)
