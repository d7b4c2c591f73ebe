"""Multimode, intensity and deviation (Freeman et al. 2013): how the light falls into clumps.

Multimode is the ratio of areas of Peth et al. (2016), at the level that Freeman et al. choose.
"""

from math import hypot, nan, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.morphometry.comparing import FEWEST_PIXELS
from morphology.morphometry.patches import patch_at
from morphology.morphometry.region import Region
from morphology.preparation.filtering import filtered, gaussian_taps
from morphology.preparation.profile import PETROSIAN_RATIO

_NUCLEUS_RP = 0.5  # a clump no larger than this is only a nucleus, and the level goes on falling
_SMALLEST_SHARE = 0.01  # of the segment, for the largest clump; nor can it be smaller than the PSF
_BOXCAR = np.ones(3)
_SMOOTHING = gaussian_taps(1.0)
_MARGIN_PIX = _SMOOTHING.size // 2 + 2  # smoothing spreads the light, and the kernels need an empty rim beyond it


def clump_indices(region: Region, falling: NDArray[np.intp]) -> dict[str, float]:
    """M, I and D. ``falling`` indexes the region's pixels from the brightest down."""
    image, segment = region.pixels, _segment(region, falling)
    area, top, bottom, left, right = _area_and_box(segment)
    if area < FEWEST_PIXELS:
        return {"multimode": nan, "intensity": nan, "deviation": nan}
    box = np.s_[top:bottom, left:right]
    light = np.zeros([side + 2 * _MARGIN_PIX for side in segment[box].shape], np.float32)
    np.maximum(image[box] * segment[box], 0, out=light[_MARGIN_PIX:-_MARGIN_PIX, _MARGIN_PIX:-_MARGIN_PIX])
    inside = falling[segment.ravel().take(falling)]
    least_area = max(region.fwhm_pix**2, _SMALLEST_SHARE * area)
    return {"multimode": multimode(image, inside, least_area), **intensity_and_deviation(light, area)}


def multimode(image: NDArray[np.float32], falling: NDArray[np.intp], least_area: float) -> float:
    """A2 / A1, the areas of the two largest clumps above the level at which A2^2 / A1 is greatest.

    Levels with A1 under ``least_area`` are passed over: there, two pixels of noise on a smooth peak would give 1.
    """
    width = image.shape[1]
    parents = np.zeros(image.size + 2 * width + 3, np.int32)
    return _flood(image.ravel(), falling, width, float(least_area), parents, np.zeros(falling.size + 1, np.int32))


def intensity_and_deviation(light: NDArray[np.float32], area: int) -> dict[str, float]:
    """Each pixel of the smoothed light belongs to the peak reached by going uphill. The image's rim must be empty.

    Intensity is the second peak's light over the first's. Deviation is the first's distance from the centre of
    light, over the radius of a circle of this area.
    """
    smooth, width = filtered(light, _SMOOTHING), light.shape[1]
    sums = np.zeros(light.size)
    _drain(smooth.ravel(), width, np.arange(light.size, dtype=np.uint32), sums)
    first = int(sums.argmax())
    brightest, sums[first] = float(sums[first]), 0.0
    if not brightest > 0:
        return {"intensity": nan, "deviation": nan}
    x, y = _centre_of_light(light)
    distance_pix = hypot(first // width - y, first % width - x)
    return {"intensity": float(sums.max()) / brightest, "deviation": distance_pix * sqrt(pi / area)}


def _segment(region: Region, falling: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The clump round the peak, down to the level that is 0.2 of its mean, with its ragged edge smoothed."""
    image, clump = region.pixels, np.ones(region.pixels.shape, np.bool_)
    least = round(pi * region.ellipse.q * (_NUCLEUS_RP * region.rp_pix) ** 2)
    for _ in range(2):  # the first level is too low, as it counts the pixels of other clumps too
        above = np.zeros(image.shape, np.bool_)
        _mark_to_level(image.ravel(), falling, clump.ravel(), least, above.ravel())
        clump = patch_at(above, *region.peak_pixel)
    return patch_at(filtered(clump.astype(np.float32), _BOXCAR) > _BOXCAR.size**2 / 2, *region.peak_pixel)


@kernel(nogil=True)
def _area_and_box(chosen: NDArray[np.bool_]) -> tuple[int, int, int, int, int]:
    area, top, bottom, left, right = 0, chosen.shape[0], 0, chosen.shape[1], 0
    for y in range(chosen.shape[0]):
        before = area
        for x in range(chosen.shape[1]):
            area += chosen[y, x]
            left, right = min(left, x if chosen[y, x] else chosen.size), max(right, x + 1 if chosen[y, x] else 0)
        if area > before:
            top, bottom = min(top, y), y + 1
    return area, top, bottom, left, right


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _centre_of_light(light: NDArray[np.float32]) -> tuple[float, float]:
    total = sum_x = sum_y = 0.0
    for y in range(light.shape[0]):
        for x in range(light.shape[1]):
            value = np.float64(light[y, x])
            total, sum_x, sum_y = total + value, sum_x + value * x, sum_y + value * y
    return sum_x / total, sum_y / total


@kernel(nogil=True)
def _mark_to_level(
    values: NDArray[np.float32],
    falling: NDArray[np.intp],
    among: NDArray[np.bool_],
    least: int,
    above: NDArray[np.bool_],
) -> None:
    """Mark at least so many of the brightest pixels, and go on until the next is under 0.2 of their mean."""
    count, light = 0, 0.0
    for k in range(falling.size):
        pixel = np.uint64(falling[k])
        value, counted = values[pixel], among[pixel]
        if value <= 0 or (count >= least and value * count < PETROSIAN_RATIO * light):
            return
        above[pixel] = counted
        count += counted
        light += counted * value


@kernel(nogil=True, error_model="numpy")
def _flood(
    values: NDArray[np.float32],
    falling: NDArray[np.intp],
    width: int,
    least_area: float,
    parents: NDArray[np.int32],
    clumps_of_area: NDArray[np.int32],
) -> float:
    """Lower the level one pixel at a time, joining the clumps that each touches, so that every level is tried.

    ``parents`` is shifted by a row and two pixels. It is 0 under the level, and minus the area at a clump's root.
    """
    largest = second = 0
    main = parents.size  # the root of the largest clump
    best = ratio = 0.0
    for k in range(falling.size):
        pixel = falling[k] + width + 2
        root, area = pixel, 1
        in_main = in_any = 0
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                parent = parents[np.uint64(pixel + dy * width + dx)]
                in_main += parent == main
                in_any += parent != 0
        if in_main == in_any and in_any:  # most pixels only join the largest clump
            root, area = main, largest + 1
            parents[np.uint64(pixel)] = main
            clumps_of_area[largest] -= 1
        elif in_any:
            for step in (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1):
                other = pixel + step
                while parents[np.uint64(other)] > 0:
                    other = parents[np.uint64(other)]
                    parents[np.uint64(pixel + step)] = other
                joined = -parents[np.uint64(other)]
                if joined and other != root:
                    clumps_of_area[joined] -= 1
                    if joined >= area:  # the larger keeps its root, so that paths stay short
                        root, other = other, root
                    parents[np.uint64(other)] = root
                    area += joined
        parents[np.uint64(root)] = -area
        if area > largest:
            second = largest if clumps_of_area[largest] else second
            largest, main = area, root
        else:
            second = max(second, area)
        clumps_of_area[area] += 1
        while second and clumps_of_area[second] == (second == largest):
            second -= 1
        is_level = k + 1 == falling.size or values[falling[k + 1]] < values[falling[k]]
        if second * second > best * largest and largest >= least_area and is_level:
            best, ratio = second * second / largest, second / largest
    return ratio


@kernel(nogil=True)
def _drain(smooth: NDArray[np.float32], width: int, uphill: NDArray[np.uint32], sums: NDArray[np.float64]) -> None:
    """Add each pixel's light to ``sums`` at its peak. Of equal neighbours the first is the higher."""
    here = smooth[width + 1 : smooth.size - width - 1]
    highest, steps = np.zeros(here.size, np.float32), np.zeros(here.size, np.int32)
    for step in (-width - 1, -width, -width + 1, -1, 0, 1, width - 1, width, width + 1):
        there = smooth[width + 1 + step :]
        for i in range(here.size):
            higher = there[i] > highest[i]
            steps[i] = step if higher else steps[i]
            highest[i] = there[i] if higher else highest[i]
    for i in range(here.size):
        uphill[i + width + 1] += steps[i]
    for i in range(smooth.size):
        if smooth[i] > 0:
            peak = uphill[i]
            while uphill[peak] != peak:
                peak = uphill[peak]
            sums[peak] += smooth[i]
            on = np.uint32(i)
            while on != peak:
                uphill[on], on = peak, uphill[on]
