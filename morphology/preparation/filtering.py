"""Separable filters: smoothing, and shifting by part of a pixel."""

from functools import lru_cache
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel

_COMB_SIGMA_PIX = 12  # from here two short passes cost less than one long one
_STRIP_PIXELS, _STRIP_REACHES = 1 << 14, 8  # a strip stays in the cache, and is tall beside the rows it borrows
_CHUNK, _TAPS_A_PASS = 2048, 4  # a chunk of sums stays in the nearest cache from one pass to the next


@lru_cache(maxsize=16)
def gaussian_taps(sigma_pix: float) -> NDArray[np.float64]:
    """A unit-sum Gaussian, cut at three sigma. The array is shared, and must not be changed."""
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
    (height, width), taps_x = image.shape, taps_y if taps_x is None else taps_x
    stride = width + taps_x.size - 1
    rows = min(max(_STRIP_PIXELS // stride, _STRIP_REACHES * (taps_y.size // 2), 1), height)
    out, work = np.empty(image.shape, np.float32), np.empty((2, (rows + taps_y.size) * stride), np.float32)
    taps_y, taps_x = np.ascontiguousarray(taps_y), np.ascontiguousarray(taps_x)
    _correlate(np.ascontiguousarray(image), taps_y, taps_x, rows, work, out)
    return out


@kernel(nogil=True, error_model="numpy")
def _mirrored(index: int, size: int) -> int:
    if 0 <= index < size:
        return index
    index %= 2 * size
    return index if index < size else 2 * size - 1 - index


@kernel(nogil=True, error_model="numpy")
def _correlate(
    image: NDArray[np.float32],
    taps_y: NDArray[np.float64],
    taps_x: NDArray[np.float64],
    strip_rows: int,
    work: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Each strip is laid out with its margins as one long line, since short rows would leave vectors half empty."""
    height, width = image.shape
    reach_y, reach_x = taps_y.size // 2, taps_x.size // 2
    stride, line, between = width + 2 * reach_x, work[0], work[1]
    for top in range(0, height, strip_rows):
        rows = min(strip_rows, height - top)
        for y in range(rows + 2 * reach_y):
            source, start = image[_mirrored(top + y - reach_y, height)], y * stride + reach_x
            for x in range(width):
                line[np.uint64(start + x)] = source[x]
            for x in range(reach_x):
                line[np.uint64(start - 1 - x)] = source[np.uint64(_mirrored(x, width))]
                line[np.uint64(start + width + x)] = source[np.uint64(width - 1 - _mirrored(x, width))]
        _sweep(line, taps_y, stride, between[: rows * stride])
        _sweep(between, taps_x, np.intp(1), line[: rows * stride - 2 * reach_x])
        for y in range(rows):
            for x in range(width):
                out[np.uint64(top + y), x] = line[np.uint64(y * stride + x)]


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _sweep(line: NDArray[np.float32], taps: NDArray[np.float64], step: int | np.intp, out: NDArray[np.float32]) -> None:
    """Correlate with taps that lie ``step`` apart, the first of them on the same index. Zero taps are free."""
    room, count = taps.size + _TAPS_A_PASS, 0
    offsets, weights = np.empty(room, np.intp), np.empty(room, np.float32)
    for k in range(taps.size):
        offsets[count], weights[count] = k * step, taps[k]
        count += weights[count] != 0
    offsets[count:], weights[count:] = offsets[0], 0.0
    for start in range(0, out.size, _CHUNK):
        sums = out[start : start + _CHUNK]
        sums[:] = 0.0
        for k in range(0, count, _TAPS_A_PASS):
            a, b, c, d = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
            at_a, at_b = np.uint64(start + offsets[k]), np.uint64(start + offsets[k + 1])
            at_c, at_d = np.uint64(start + offsets[k + 2]), np.uint64(start + offsets[k + 3])
            for i in range(np.uint64(sums.size)):
                sums[i] += a * line[at_a + i] + b * line[at_b + i] + c * line[at_c + i] + d * line[at_d + i]
