"""The peaks that are left when the galaxy's model is taken off, and the shape of each."""

from math import hypot

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.images import FWHM_PER_SIGMA
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Axes, unit_circle
from morphology.preparation.outline import Outline

NEAR_RP = 4.0  # within this, faint light may be the galaxy's own
RIM_FWHM = 2.25  # a star has faded by this distance
RIM_POINTS = 12
_RIM_RP = 0.1  # on a large galaxy the rim takes in what is too narrow to count as a hill of the territory
_FLANK_SIGMAS = 1.2  # a star falls to half its height here, which tells its width best
_HIGH_RANK = 9  # a ridge crosses the rim twice, so the third brightest point is at the foot of it
PEAK = np.dtype(
    [("x", np.int64), ("y", np.int64)]
    + [(name, np.float64) for name in ("radius_rp", "height", "floor", "ridge", "flank", "twin")]
)
"""``floor`` and ``ridge`` are the median and the upper quartile of the rim, ``flank`` the mean at a star's half width,
and ``twin`` the height across the galaxy's centre. They are zero beyond NEAR_RP.
"""


def star_sigma_pix(detection: Detection) -> float:
    """The width of a star in the smoothed image, as that of a Gaussian."""
    return hypot(detection.fwhm_pix / FWHM_PER_SIGMA, detection.smoothing_pix)


def find_candidates(
    residual: NDArray[np.float32], detection: Detection, outline: Outline, threshold: float
) -> tuple[NDArray[np.void], NDArray[np.float64]]:
    """The local maxima above the threshold, and each one's width over a star's."""
    sigma_pix = star_sigma_pix(detection)
    rim_pix = max(RIM_FWHM * max(detection.fwhm_pix, 2.0), _RIM_RP * outline.rp_pix)
    rim = np.rint(rim_pix * unit_circle(RIM_POINTS)).astype(np.int64)
    flank = np.rint(_FLANK_SIGMAS * sigma_pix * unit_circle(8)).astype(np.int64)
    (lit,) = (residual.ravel() > threshold).nonzero()
    peaks = np.empty(min(lit.size, residual.size // 4 + 1), PEAK)
    found = _describe(residual, lit, outline.ellipse.axes, outline.rp_pix, rim, flank, np.empty(RIM_POINTS), peaks)
    peaks = peaks[:found]
    fall = np.maximum(peaks["flank"] - peaks["floor"], 1e-30) / np.maximum(peaks["height"] - peaks["floor"], 1e-30)
    return peaks, np.sqrt(-np.vdot(flank, flank) / 16 / sigma_pix**2 / np.log(np.minimum(fall, 0.99)))


@kernel(nogil=True, error_model="numpy")
def _describe(
    residual: NDArray[np.float32],
    lit: NDArray[np.intp],
    axes: Axes,
    rp_pix: float,
    rim: NDArray[np.int64],
    flank: NDArray[np.int64],
    ordered: NDArray[np.float64],
    peaks: NDArray[np.void],
) -> int:
    """Fill in the local maxima among the lit pixels, which are rising flat indices, and count them."""
    height, width = residual.shape
    x0, y0, c, s, q = axes
    count = y = 0
    for index in lit:
        while index >= (y + 1) * width:
            y += 1
        x = index - y * width
        top = residual[y, x]
        if residual[y, max(x - 1, 0)] > top or residual[y, min(x + 1, width - 1)] > top or count == peaks.size:
            continue
        highest = True
        for j in range(max(x - 1, 0), min(x + 2, width)):
            highest &= not (residual[max(y - 1, 0), j] > top or residual[min(y + 1, height - 1), j] > top)
        if not highest:
            continue
        peak, dx, dy = peaks[count], x - x0, y - y0
        count += 1
        peak["x"], peak["y"], peak["height"] = x, y, top
        peak["radius_rp"] = np.sqrt((dx * c + dy * s) ** 2 + ((dy * c - dx * s) / q) ** 2) / rp_pix
        peak["floor"] = peak["ridge"] = peak["flank"] = peak["twin"] = 0.0
        if peak["radius_rp"] > NEAR_RP:
            continue
        for k in range(RIM_POINTS):
            value = residual[min(max(y + rim[1, k], 0), height - 1), min(max(x + rim[0, k], 0), width - 1)]
            value, place = value if value == value else np.float32(0), k
            while place and ordered[place - 1] > value:
                ordered[place] = ordered[place - 1]
                place -= 1
            ordered[place] = value
        peak["floor"] = 0.5 * (ordered[RIM_POINTS // 2 - 1] + ordered[RIM_POINTS // 2])
        peak["ridge"] = ordered[_HIGH_RANK]
        for k in range(flank.shape[1]):
            value = residual[min(max(y + flank[1, k], 0), height - 1), min(max(x + flank[0, k], 0), width - 1)]
            peak["flank"] += value / flank.shape[1]
        if -0.5 < x0 - dx < width - 0.5 and -0.5 < y0 - dy < height - 0.5:
            peak["twin"] = residual[int(y0 - dy + 0.5), int(x0 - dx + 0.5)]
    return count
