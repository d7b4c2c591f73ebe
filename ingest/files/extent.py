"""How much of a frame to cut out for a galaxy of unknown size."""

import math

import numpy as np
import scipy  # which loads ndimage on first use: that takes longer than a few stamps take to ingest
from numpy.typing import NDArray

from ingest.cutting import Placement, stamp_around
from ingest.files.planes import Plane
from morphology.images import MAX_SIDE_PIX

HALF_WIDTHS_PIX = (48, (MAX_SIDE_PIX - 1) // 2)
_BIN = 4
_ISOPHOTE_SIGMAS = 3.0  # of a binned pixel: about 24.5 mag/arcsec2 in SDSS r
_HALF_WIDTH_OVER_REACH = 2.2  # holds two Petrosian radii, and sky beyond them


def half_width_pix(frame: Plane | NDArray[np.floating], placement: Placement) -> int:
    """Follow the source's faint isophote outwards, in a window that doubles until it has room to spare."""
    least, most = HALF_WIDTHS_PIX
    window = 128
    while True:
        stamp = stamp_around(frame.shape, placement, window)
        reach = _reach_pix(stamp.cut(frame), stamp.placement)
        wanted = math.ceil(_HALF_WIDTH_OVER_REACH * reach) + 16
        if wanted <= window or window >= min(most, max(frame.shape)):
            return min(max(wanted, least), most)
        window *= 2


def _reach_pix(pixels: NDArray[np.floating], centre: Placement) -> float:
    """The farthest that the patch of light at the centre extends from it; 0 if there is none."""
    height, width = pixels.shape[0] // _BIN, pixels.shape[1] // _BIN
    if min(height, width) < 4:
        return 0.0
    rows = pixels[: height * _BIN, : width * _BIN].reshape(height, _BIN, -1).sum(axis=1, dtype=float)
    binned = rows.reshape(height, width, _BIN) @ np.full(_BIN, _BIN**-2.0)
    binned[binned == 0] = np.nan  # a mosaic's unobserved parts
    rim = np.concatenate([binned[0], binned[-1], binned[:, 0], binned[:, -1]])
    steps = np.abs(np.diff(binned))
    if not np.isfinite(rim).any() or not np.isfinite(steps).any():
        return float(max(pixels.shape))
    # Differences between neighbours give the noise even where the galaxy fills the window.
    noise = 1.4826 * np.nanmedian(steps) / math.sqrt(2)
    bright = ~(binned <= np.nanmedian(rim) + _ISOPHOTE_SIGMAS * noise) & np.isfinite(binned)
    patches, _ = scipy.ndimage.label(bright)
    y, x = np.indices(binned.shape) * _BIN + (_BIN - 1) / 2
    distance = np.hypot(x - centre.x_pix, y - centre.y_pix)
    own = np.isin(patches, patches[bright & (distance <= 2 * _BIN)])
    return float(distance[own].max(initial=0))
