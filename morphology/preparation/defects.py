"""Pixels whose values cannot be light from the sky: dead, far sharper than the PSF, or cut flat by saturation."""

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.inputs import good_sample

_COLD_SIGMA = 8.0  # a pixel this far below the sky is dead
_DECILE_SIGMA = 1.3  # how far the faintest tenth of a Gaussian lies below its mean
_SKY_SHOWS = 0.05  # noise over the depth of that tenth; it is 0.8 on blank sky
_SOFT_PSF = 0.5  # the peak's neighbours over the peak; under a sharper PSF a star looks like a hot pixel
_HOT_SIGMA, _HOT_SHARE = 7.0, 0.12  # a spike's least height, over the noise and as a share of all the light there
_SHARPER, _LEAST_SHARPNESS = 4.0, 3.0  # than a star; the second spares any star of 1.5 pixels' FWHM, whatever the PSF
_PAIR_SHARPER = 2.5  # a star that is centred between two pixels looks this much sharper
_ROUGH_PIX, _OVER_ROUGHNESS = 3, 12.0  # a third of Gaussian steps lie within 0.43 sigma, so this is 5 sigma
_TOP_SIGMA, _LEAST_NOISE = 5.0, 1e-7  # a flat top lies far above the noise, and a noiseless model may be flat
_TOP_DEPTHS = np.array([0.003, 0.01, 0.025, 0.06])  # how uneven a flat field may leave it
_UNEVEN_SIGMA = 15.0  # a lower top must be level, or a faint galaxy's noisy middle would pass for one
_BELOW_TOP, _FEWEST_FLAT = 5, 5  # a real peak has more pixels between one and five depths down than above them
_CENTRAL_FWHM = 6


def find_defects(
    pixels: NDArray[np.float32], bad: NDArray[np.bool_], psf: NDArray[np.float64], noise: float
) -> NDArray[np.bool_]:
    """Dead pixels, far below the sky, and hot pixels or cosmic rays, far sharper than the PSF allows."""
    sample = good_sample(pixels, bad)
    if not (sample.size and noise > 0):
        return np.zeros_like(bad)
    faint = float(sample[sample.size // 10])
    # Where a galaxy fills the image even the faintest tenth is far above the sky, and says nothing of dead pixels.
    sky_shows = noise > _SKY_SHOWS * (sample[sample.size // 2] - faint)
    defects = pixels < (faint - _COLD_SIGMA * noise if sky_shows else -np.inf)
    if sharpness := _sharpest(psf):
        _mark_spikes(pixels, bad | defects, faint + _DECILE_SIGMA * noise, _HOT_SIGMA * noise, sharpness, defects)
    if min(defects.shape) // 2 < np.count_nonzero(defects) < defects.size // 10:
        # A column or row that is bad across the sky is bad across the galaxy too, where it does not show.
        defects |= (defects.mean(axis=0) > 0.5) | (defects.mean(axis=1) > 0.5)[:, None]
    return defects


def mark_flat_tops(
    pixels: NDArray[np.float32], bad: NDArray[np.bool_], noise: float, position: tuple[float, float], fwhm_pix: float
) -> None:
    """Add to ``bad`` the pixels that pile up at the highest level, of the image or of its part round the position."""
    reach = _CENTRAL_FWHM * fwhm_pix
    central = tuple(slice(max(round(at - reach), 0), max(round(at + reach) + 1, 0)) for at in position[::-1])
    for part in (..., central):
        light = np.where(bad[part], np.float32(0), pixels[part])
        top = float(light.max(initial=0))
        if _LEAST_NOISE * top < noise < top / _TOP_SIGMA:
            depths = np.sort(1 - light[light > top * (1 - _BELOW_TOP * _TOP_DEPTHS[-1])] / top)
            piled = 2 * depths.searchsorted(_TOP_DEPTHS) - depths.searchsorted(_BELOW_TOP * _TOP_DEPTHS)
            piled[1:] *= top > _UNEVEN_SIGMA * noise
            if piled.max() >= _FEWEST_FLAT:
                lower = depths[depths >= (depth := _TOP_DEPTHS[piled.argmax()])]
                if piled.max() * np.unique(lower).size >= _FEWEST_FLAT * lower.size:  # enlarging repeats every pixel
                    bad[part] |= light > top * (1 - depth)


def _sharpest(psf: NDArray[np.float64]) -> float:
    """The most that light may fall over one pixel from a peak, in units of its fall over the next; 0 for no limit."""
    if min(psf.shape) < 5:
        return 0.0
    y, x = psf.shape[0] // 2, psf.shape[1] // 2
    peak, near, far = min((psf[y, x - 2 : x + 3], psf[y - 2 : y + 3, x]), key=lambda line: line[1] + line[3])[2:]
    soft = near > max(_SOFT_PSF * peak, far)
    return max(_SHARPER * float((peak - near) / (near - far)), _LEAST_SHARPNESS) if soft else 0.0


@kernel(nogil=True, error_model="numpy")
def _mark_spikes(
    pixels: NDArray[np.float32], bad: NDArray[np.bool_], sky: float, height: float, sharp: float, out: NDArray[np.bool_]
) -> None:
    """Mark one or two pixels that stand above their flanks far more than those do above the next pixels out.

    The galaxy beneath cancels in both steps. A track at any angle is that narrow along a row or along a column.
    """
    rows, columns = pixels.shape
    for y in range(rows):
        row, any_high = pixels[y], False
        for x in range(columns):  # this look runs on whole vectors
            any_high |= row[x] > sky + height
        for x in range(columns if any_high else 0):
            if not row[x] > sky + height:
                continue
            least = max(height, _HOT_SHARE * (row[x] - sky))
            for dy, dx in ((0, 1), (1, 0)):
                if y < 2 * dy or x < 2 * dx or row[x] - pixels[y - dy, x - dx] < 0.5 * least:
                    continue
                for width in (1, 2):
                    v, u = y + (width - 1) * dy, x + (width - 1) * dx  # the spike's last pixel
                    if v + 2 * dy >= rows or u + 2 * dx >= columns:
                        break
                    flanks = 0.5 * (pixels[y - dy, x - dx] + pixels[v + dy, u + dx])
                    step = min(row[x], pixels[v, u]) - flanks
                    below = flanks - 0.5 * (pixels[y - 2 * dy, x - 2 * dx] + pixels[v + 2 * dy, u + 2 * dx])
                    if (
                        step > max(least, height + sharp * (1.0 if width == 1 else _PAIR_SHARPER) * abs(below))
                        and not bad[y - 2 * dy : v + 2 * dy + 1, x - 2 * dx : u + 2 * dx + 1].any()
                        and step > _OVER_ROUGHNESS * _roughness(pixels, y, x, dy, dx)
                    ):
                        spill = int(below > max(0.5 * height, 2 * _HOT_SHARE * (flanks - sky)))  # its charge spread
                        out[y - spill * dy : v + spill * dy + 1, x - spill * dx : u + spill * dx + 1] = True


@kernel(nogil=True, error_model="numpy")
def _roughness(pixels: NDArray[np.float32], y: int, x: int, dy: int, dx: int) -> float:
    """The size that a third of the steps round a pixel stay under. It holds the galaxy's own noise and knots."""
    steps = [
        abs(pixels[v, u] - 0.5 * (pixels[v - dy, u - dx] + pixels[v + dy, u + dx]))
        for v in range(max(y - _ROUGH_PIX - dy, dy), min(y + _ROUGH_PIX + dy + 1, pixels.shape[0] - dy))
        for u in range(max(x - _ROUGH_PIX - dx, dx), min(x + _ROUGH_PIX + dx + 1, pixels.shape[1] - dx))
    ]
    lowest = np.inf
    for step in steps:  # a sort would take seconds to compile
        rank = 0
        for other in steps:
            rank += other <= step
        lowest = min(lowest, step) if rank > len(steps) // 3 else lowest
    return lowest
