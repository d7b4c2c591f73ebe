"""Finding the galaxy's peak, from a position that is on or near it."""

from math import hypot

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.candidates import RIM_FWHM, RIM_POINTS
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Ellipse

_SADDLE_SHARE = 0.6  # a peak joined to a higher one above this share of its height is only a bump on it
_RIPPLE_SIGMA, _DEEPEST_RIPPLE = 3, 0.4  # noise makes dips this deep, but a faint peak is not left for the sky
_REACH_FWHM, _REACH_SIDE = (
    3,
    0.15,
)  # a stated position is trusted to a few seeing discs, "the middle" to part of an image
_AS_NEAR_PIX = 0.9  # pixels that differ by less are equally near, so that rounding does not choose
_STAR_OVER_RIM = 3.0


def find_peak(detection: Detection, detection_sigma: float) -> tuple[int, int] | None:
    """The (x, y) of the galaxy's peak in the smoothed image, or None if nothing is near its position."""
    band, smoothed = detection.source, detection.smoothed
    x, y = band.position_pix
    height, width = smoothed.shape
    if detection.noise == 0 or not (-1 <= x <= width and -1 <= y <= height):
        return None
    positioned = band.x_pix is not None
    near_pix = max(detection.fwhm_pix, 2.0)
    reach_pix = max(_REACH_FWHM * near_pix, 0.0 if positioned else _REACH_SIDE * min(height, width))
    start = _nearest_above(smoothed, x, y, near_pix, detection_sigma * detection.smoothed_noise) or _nearest_above(
        smoothed, x, y, reach_pix, (detection_sigma + 1) * detection.smoothed_noise
    )
    if start is None:
        return None
    seen, queue = np.zeros(smoothed.shape, np.bool_), np.empty(smoothed.size, np.int32)
    ripple = _RIPPLE_SIGMA * detection.smoothed_noise
    peak = _climb(smoothed, start[1] * width + start[0], 1.0, ripple, seen, queue)
    if not (positioned and hypot(peak % width - x, peak // width - y) <= near_pix):
        seen[:] = False
        peak = _climb(smoothed, peak, _SADDLE_SHARE, ripple, seen, queue)
    return peak % width, peak // width


def stands_out(detection: Detection, peak: tuple[int, int]) -> bool:
    """Whether a peak rises above its surroundings as steeply as a star on a galaxy does."""
    rim = Ellipse(*peak).sample(detection.smoothed, np.array([RIM_FWHM * max(detection.fwhm_pix, 2.0)]), RIM_POINTS)
    return bool(np.count_nonzero(_STAR_OVER_RIM * rim < detection.smoothed[peak[::-1]]) >= RIM_POINTS // 2)


def _nearest_above(
    smoothed: NDArray[np.float32], x: float, y: float, reach_pix: float, threshold: float
) -> tuple[int, int] | None:
    """The brightest of the pixels above the threshold that lie nearest to (x, y)."""
    top, left = max(int(y - reach_pix), 0), max(int(x - reach_pix), 0)
    near = smoothed[top : int(y + reach_pix) + 2, left : int(x + reach_pix) + 2]
    rows, columns = (near > np.float32(threshold)).nonzero()
    distances = np.hypot(columns + left - x, rows + top - y)
    if not (nearest := distances.min(initial=np.inf)) <= reach_pix:
        return None
    brightest = np.where(distances < nearest + _AS_NEAR_PIX, near[rows, columns], -np.inf).argmax()
    return int(columns[brightest]) + left, int(rows[brightest]) + top


@kernel(nogil=True, error_model="numpy")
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
        floor = max(min(saddle_share * top, top - ripple), _DEEPEST_RIPPLE * top)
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
