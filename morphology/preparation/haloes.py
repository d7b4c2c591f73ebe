"""The halo of a saturated star, which reaches far past any mask and past the PSF's image."""

from math import hypot, log

import numpy as np
from scipy import ndimage

from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Ellipse

_BRILLIANT_SIGMA = 200.0  # a fainter star's mask holds its wings
_RIM, _BRIDGE_PIX = 0.3, 9  # the share of the brightest good pixel that rings the core; and the widest bleed trail
_LEAST_LOST = 4  # bad pixels within two of the brightest good one
_ANGLES, _RADII_PIX = 64, np.geomspace(2, 1000, 100)
_LEVELS_SIGMA = 30.0, 3.0  # the power law is taken between these, where the galaxy still matters little
_POWERS = 2.0, 8.0  # any flatter, and it is a galaxy's light or the sky's
_DOUBT = 0.3  # of what it adds under the galaxy


def without_halo(detection: Detection) -> Detection:
    """The detection less the outer halo of its brightest source, if that has lost its core and is not the galaxy."""
    pixels, noise = detection.pixels, detection.noise
    y, x = divmod(int(pixels.argmax()), pixels.shape[1])
    lost = np.count_nonzero(detection.bad[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3])
    if lost < _LEAST_LOST or not pixels[y, x] > _BRILLIANT_SIGMA * noise:
        return detection
    rim = pixels > _RIM * pixels[y, x]
    patches, _ = ndimage.label(ndimage.maximum_filter(rim, _BRIDGE_PIX))
    star = Ellipse(*np.argwhere(rim & (patches == patches[y, x])).mean(axis=0).tolist()[::-1])
    rings = np.sort(star.sample(np.where(detection.bad, np.float32("nan"), pixels), _RADII_PIX, _ANGLES))
    counts = np.isfinite(rings).sum(axis=1)
    seen = counts > _ANGLES // 4
    if not seen.any():
        return detection
    medians = np.minimum.accumulate(rings[seen, counts[seen] // 2].clip(0.1 * noise)) / noise
    inner, outer = np.exp(np.interp(-np.log(_LEVELS_SIGMA), -np.log(medians), np.log(_RADII_PIX[seen]))).tolist()
    galaxy_x, galaxy_y = detection.source.position_pix
    apart_pix = hypot(galaxy_x - star.x_pix, galaxy_y - star.y_pix)
    if not (inner < outer < apart_pix and medians[0] > _LEVELS_SIGMA[0] and medians[-1] < _LEVELS_SIGMA[1]):
        return detection
    power = log(_LEVELS_SIGMA[0] / _LEVELS_SIGMA[1]) / log(outer / inner)
    if not _POWERS[0] < power < _POWERS[1]:
        return detection
    # What stays of the star is found and masked as any neighbour is.
    halo = _LEVELS_SIGMA[1] * noise * np.maximum(star.radii(pixels.shape) / outer, 1) ** -power
    under = _LEVELS_SIGMA[1] * noise * (apart_pix / outer) ** -power
    note = f"The halo of a saturated star {apart_pix:.0f} pixels away was taken off."
    return detection.less(halo.astype(np.float32), under, _DOUBT * under, note)
