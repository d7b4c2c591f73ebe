"""How the light is shared among pixels: Gini, M20 and entropy. Each is NaN where it is undefined.

All read the pixels' values in ascending order, so that one sort serves them.
"""

from math import log, log10, nan

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel


@kernel(nogil=True, error_model="numpy")
def gini(ascending: NDArray[np.float32], weights: NDArray[np.float32]) -> float:
    """Lotz, Primack & Madau (2004), eq. 6: absolute values keep G in [0, 1] despite sky noise."""
    low, high = 0, ascending.size - 1
    above = light = product = 0.0
    while low <= high:  # the largest absolute value left is at one end or the other
        if ascending[np.uint64(high)] >= -ascending[0]:  # as for most, and quicker to foresee
            k, high = np.uint64(high), high - 1
        else:
            negative = -ascending[np.uint64(low)] > ascending[np.uint64(high)]
            k = np.uint64(low if negative else high)
            low, high = low + negative, high - 1 + negative
        part = np.float64(weights[k]) * abs(ascending[k])
        product += part * (above + 0.5 * weights[k])
        light += part
        above += weights[k]
    return (above - 2 * product / light) / (above - 1) if above > 1 and light > 0 else nan


@kernel(nogil=True, error_model="numpy")
def entropy(ascending: NDArray[np.float32], weights: NDArray[np.float32], bins: int) -> float:
    """Shannon's entropy of a histogram from the lowest value to the highest, over its greatest possible value."""
    first, last = 0, ascending.size - 1
    while first < last and not weights[first] > 0:
        first += 1
    while first < last and not weights[last] > 0:
        last -= 1
    if not (first < last and ascending[last] > ascending[first]):
        return nan
    low = np.float64(ascending[first])
    per_value, total, logs, i = bins / (ascending[last] - low), 0.0, 0.0, first
    while i <= last:
        place, count = min(int((ascending[i] - low) * per_value), bins - 1), 0.0
        while i <= last and (place == bins - 1 or (ascending[np.uint64(i)] - low) * per_value < place + 1):
            count += weights[np.uint64(i)]
            i += 1
        total += count
        logs += count * log(count) if count > 0 else 0.0
    return (log(total) - logs / total) / log(bins)


def m20_and_centre(
    image: NDArray[np.float32], chosen: NDArray[np.bool_], ascending: NDArray[np.float32]
) -> tuple[float, float, float]:
    """M20 (Lotz et al., eqs. 7 and 8) and the centre of light about which it is taken.

    The pixels at the threshold count for just the part that makes up 20%, so the order of ties does not matter.
    """
    threshold, share_at_threshold = _brightest_fifth(ascending)
    if not threshold > 0:
        return nan, nan, nan
    sums = np.zeros((2, 4))
    _moment_sums(image, chosen, threshold, share_at_threshold, sums)
    (light, sum_x, sum_y, squares), (bright, bright_x, bright_y, bright_squares) = sums.tolist()
    x, y = sum_x / light, sum_y / light
    total = squares - light * (x * x + y * y)
    brightest = bright_squares - 2 * (x * bright_x + y * bright_y) + bright * (x * x + y * y)
    if not (0 <= x < image.shape[1] and 0 <= y < image.shape[0]):
        return nan, nan, nan
    return log10(brightest / total) if total > 0 and brightest > 1e-9 * total else nan, x, y


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _brightest_fifth(ascending: NDArray[np.float32]) -> tuple[float, float]:
    """The faintest value among the brightest 20% of the light, and the share of the pixels at it that belong."""
    wanted = 0.0
    for i in range(ascending.size):
        wanted += 0.2 * ascending[i]
    end = ascending.size
    while wanted > 0 and end > 0:
        start = end - 1
        while start > 0 and ascending[start - 1] == ascending[end - 1]:
            start -= 1
        light = (end - start) * np.float64(ascending[start])
        if light >= wanted:
            return np.float64(ascending[start]), wanted / light
        wanted -= light
        end = start
    return 0.0, 0.0


@kernel(nogil=True, fastmath=True)
def _moment_sums(
    image: NDArray[np.float32], chosen: NDArray[np.bool_], threshold: float, share: float, sums: NDArray[np.float64]
) -> None:
    """Sums of I, Ix, Iy and I(x^2 + y^2): first over the chosen pixels, then over the brightest of them."""
    for y in range(image.shape[0]):
        row, row_chosen = image[y], chosen[y]
        light = along = squares = bright = bright_along = bright_squares = 0.0
        for x in range(row.size):
            value = np.float64(row_chosen[x]) * row[x]
            part = value if value > threshold else share * value if value == threshold else 0.0
            light += value
            along += value * x
            squares += value * x * x
            bright += part
            bright_along += part * x
            bright_squares += part * x * x
        for k, (total, first, second) in enumerate(((light, along, squares), (bright, bright_along, bright_squares))):
            sums[k, 0] += total
            sums[k, 1] += first
            sums[k, 2] += total * y
            sums[k, 3] += second + total * y * y
