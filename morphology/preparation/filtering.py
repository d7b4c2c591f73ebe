"""Separable filters: smoothing, and shifting by part of a pixel."""

from math import ceil, sqrt

import numpy as np
from numba import njit
from numpy.typing import NDArray

_COMB_SIGMA_PIX = 12  # from here two short passes cost less than one long one


def gaussian_taps(sigma_pix: float) -> NDArray[np.float64]:
    """A unit-sum Gaussian, cut at three sigma."""
    reach = ceil(3 * sigma_pix)
    taps = np.exp(np.arange(-reach, reach + 1) ** 2 * (-0.5 / sigma_pix**2))
    return taps / taps.sum()


def blurred(image: NDArray[np.float32], sigma_pix: float) -> NDArray[np.float32]:
    """Under a Gaussian. A wide one is applied as a narrow one, and then a comb of taps that the first has bridged."""
    if sigma_pix < _COMB_SIGMA_PIX:
        return filtered(image, gaussian_taps(sigma_pix))
    step = round(sqrt(sigma_pix))
    teeth = gaussian_taps(sqrt(sigma_pix**2 - step**2) / step)
    comb = np.zeros((teeth.size - 1) * step + 1)
    comb[::step] = teeth
    return filtered(filtered(image, gaussian_taps(step)), comb)


def filtered(
    image: NDArray[np.float32], taps_y: NDArray[np.float64], taps_x: NDArray[np.float64] | None = None
) -> NDArray[np.float32]:
    """Correlate with an odd number of taps along each axis. Beyond its edges the image is mirrored."""
    out = np.empty(image.shape, np.float32)
    along_y = taps_y.astype(np.float32)
    along_x = along_y if taps_x is None else taps_x.astype(np.float32)
    _correlate(np.ascontiguousarray(image), along_y, along_x, np.empty(image.shape[1] + along_x.size, np.float32), out)
    return out


@njit(cache=True, nogil=True, error_model="numpy")
def _mirrored(index: int, size: int) -> int:
    if 0 <= index < size:
        return index
    index %= 2 * size
    return index if index < size else 2 * size - 1 - index


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _correlate(
    image: NDArray[np.float32],
    taps_y: NDArray[np.float32],
    taps_x: NDArray[np.float32],
    padded: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Taps are taken in pairs from either side of the middle, which halves the passes over each row. Zeros are free."""
    height, width = image.shape
    reach_y, reach_x = taps_y.size // 2, taps_x.size // 2
    line = padded[reach_x : reach_x + width]
    for y in range(height):
        middle, tap = image[y], taps_y[reach_y]
        for x in range(width):
            line[x] = tap * middle[x]
        for k in range(1, reach_y + 1):
            before, after = image[_mirrored(y - k, height)], image[_mirrored(y + k, height)]
            tap_before, tap_after = taps_y[reach_y - k], taps_y[reach_y + k]
            for x in range(width if tap_before or tap_after else 0):
                line[x] += tap_before * before[x] + tap_after * after[x]
        for k in range(1, reach_x + 1):
            padded[reach_x - k] = line[_mirrored(-k, width)]
            padded[reach_x + width - 1 + k] = line[_mirrored(width - 1 + k, width)]
        row, tap = out[y], taps_x[reach_x]
        for x in range(width):
            row[x] = tap * line[x]
        for k in range(1, reach_x + 1):
            before, after = padded[reach_x - k :], padded[reach_x + k :]
            tap_before, tap_after = taps_x[reach_x - k], taps_x[reach_x + k]
            for x in range(width if tap_before or tap_after else 0):
                row[x] += tap_before * before[x] + tap_after * after[x]
