"""Single pixels whose values cannot be light from the sky."""

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.inputs import good_sample

_COLD_SIGMA = 8.0  # a pixel this far below the sky is dead
_HOT_SIGMA, _HOT_SHARPNESS = 10.0, 0.25  # no star this bright gives its neighbours so little of what the PSF does
_DECILE_SIGMA = 1.3  # how far the faintest tenth of a Gaussian lies below its mean
_SKY_SHOWS = 0.05  # noise over the depth of that tenth; it is 0.8 on blank sky
_SOFT_PSF = 0.5  # the peak's neighbours over the peak; under a sharper PSF a star looks like a hot pixel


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
    y, x = psf.shape[0] // 2, psf.shape[1] // 2
    softness = min(psf[y, x - 1] + psf[y, x + 1], psf[y - 1, x] + psf[y + 1, x]) / (2 * psf[y, x]) if x and y else 0.0
    if softness > _SOFT_PSF and sky_shows:
        sky = faint + _DECILE_SIGMA * noise
        _mark_sharp(pixels, bad | defects, sky, _HOT_SIGMA * noise, _HOT_SHARPNESS * float(softness), defects)
    if min(defects.shape) // 2 < np.count_nonzero(defects) < defects.size // 10:
        # A column or row that is bad across the sky is bad across the galaxy too, where it does not show.
        defects |= (defects.mean(axis=0) > 0.5) | (defects.mean(axis=1) > 0.5)[:, None]
    return defects


@kernel(nogil=True, error_model="numpy")
def _mark_sharp(
    pixels: NDArray[np.float32], bad: NDArray[np.bool_], sky: float, height: float, share: float, out: NDArray[np.bool_]
) -> None:
    """Mark pixels over ``height`` whose two neighbours along a row or a column average under ``share`` of them."""
    for y in range(1, pixels.shape[0] - 1):
        row, any_high = pixels[y], False
        for x in range(row.size):  # this look runs on whole vectors
            any_high |= row[x] > sky + height
        for x in range(1, row.size - 1 if any_high else 1):
            if row[x] > sky + height:
                limit = 2 * (sky + share * (row[x] - sky))
                if (row[x - 1] + row[x + 1] < limit and not (bad[y, x - 1] or bad[y, x + 1])) or (
                    pixels[y - 1, x] + pixels[y + 1, x] < limit and not (bad[y - 1, x] or bad[y + 1, x])
                ):
                    out[y, x] = True
