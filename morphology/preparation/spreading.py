"""Spreading a mask from each neighbour's peak to its edge, with a margin for its wings."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.preparation.ellipse import Axes
from morphology.preparation.outline import Outline

_NEAR_RP = 4.0  # within this, faint diffuse light is more likely the galaxy's than a neighbour's
GLARING = 3.0  # below this many times the seed threshold, a peak near the galaxy must rise above its surroundings too
_AROUND_FWHM, _LEAST_RISE = 2.5, 0.9  # a star has faded by this distance, all but a tenth of the threshold
_WINGS_FWHM, _WINGS_SIZE = 0.4, 0.6  # the margin that hides the wings, which lie below the edge level


def spread_masks(
    residual: NDArray[np.float32],
    seed_level: NDArray[np.float32],
    edge_level: NDArray[np.float32],
    seeds: NDArray[np.int32],
    outline: Outline,
    fwhm_pix: float,
    sky_edge: float,
) -> NDArray[np.bool_]:
    """``seeds`` are flat indices, and ``sky_edge`` the edge level far from the galaxy. Its core is never masked."""
    seeds = seeds[np.argsort(-residual.ravel()[seeds])]
    mask, lit = np.zeros(residual.shape, np.bool_), np.zeros(residual.shape, np.bool_)
    scales = (max(float(fwhm_pix), 2.0), float(outline.rp_pix), float(sky_edge))
    queue = np.empty(residual.size, np.int32)
    _spread(residual, seed_level, edge_level, seeds, outline.ellipse.axes, scales, lit, queue, mask)
    return mask


@njit(cache=True, nogil=True, error_model="numpy")
def half_maximum_radius(residual: NDArray[np.float32], y: int, x: int) -> float:
    """The mean over eight directions, of which those that leave the image stop at its edge."""
    height, width = residual.shape
    total = 0.0
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            if dx or dy:
                i, j, steps = y + dy, x + dx, 0.5
                while 0 <= i < height and 0 <= j < width and residual[i, j] > 0.5 * residual[y, x]:
                    i, j, steps = i + dy, j + dx, steps + 1
                total += steps * np.sqrt(dx * dx + dy * dy)
    return total / 8


@njit(cache=True, nogil=True, error_model="numpy")
def _surroundings(residual: NDArray[np.float32], y: int, x: int, distance: float) -> float:
    """The light round a point: the mean of the fainter in each of four opposite pairs, which drops other sources."""
    height, width = residual.shape
    straight, slanted = int(distance + 0.5), int(0.707 * distance + 0.5)
    total = 0.0
    for dy, dx in ((0, straight), (straight, 0), (slanted, slanted), (slanted, -slanted)):
        one = residual[min(y + dy, height - 1), min(max(x + dx, 0), width - 1)]
        other = residual[max(y - dy, 0), min(max(x - dx, 0), width - 1)]
        if one > 0 and other > 0:
            total += min(one, other)
    return total / 4


@njit(cache=True, nogil=True, error_model="numpy")
def _spread(
    residual: NDArray[np.float32],
    seed_level: NDArray[np.float32],
    edge_level: NDArray[np.float32],
    seeds: NDArray[np.int32],
    axes: Axes,
    scales: tuple[float, float, float],
    lit: NDArray[np.bool_],
    queue: NDArray[np.int32],
    mask: NDArray[np.bool_],
) -> None:
    """Near the galaxy a mask goes no further than an exponential source would reach.

    In the galaxy's region it also goes only downhill, and only as far as the source is lit on its other side, which
    keeps it from running along an arm. It does follow anything that is itself above the seed threshold, such as a
    satellite's trail. The margin grows with the source, and shrinks where the galaxy outshines the wings.
    """
    height, width = residual.shape
    x0, y0, c, s, q = axes
    core, rp, sky_edge = scales
    for seed in seeds:
        seed_y, seed_x = seed // width, seed % width
        if lit[seed_y, seed_x]:
            continue
        peak = residual[seed_y, seed_x]
        radius = np.hypot((seed_x - x0) * c + (seed_y - y0) * s, ((seed_y - y0) * c - (seed_x - x0) * s) / q)
        glaring = peak > GLARING * seed_level[seed_y, seed_x]
        if radius < _NEAR_RP * rp and not glaring:
            rise = peak - _surroundings(residual, seed_y, seed_x, _AROUND_FWHM * core)
            if rise < _LEAST_RISE * seed_level[seed_y, seed_x]:
                continue
        size = half_maximum_radius(residual, seed_y, seed_x)
        reach = (size if glaring else min(size, core)) * (0.5 + np.log2(peak / edge_level[seed_y, seed_x]))
        lit[seed_y, seed_x] = True
        queue[0], head, tail, rim = seed, 0, 1, 0
        while head < tail:
            y, x = queue[head] // width, queue[head] % width
            head += 1
            for i, j in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if 0 <= i < height and 0 <= j < width and not lit[i, j] and residual[i, j] > edge_level[i, j]:
                    dx, dy = j - x0, i - y0
                    squared_rp = ((dx * c + dy * s) ** 2 + ((dy * c - dx * s) / q) ** 2) / rp**2
                    close = (i - seed_y) ** 2 + (j - seed_x) ** 2 < reach**2
                    if close and squared_rp < 4:
                        across_y, across_x = 2 * seed_y - i, 2 * seed_x - j
                        inside = 0 <= across_y < height and 0 <= across_x < width
                        close = residual[i, j] <= residual[y, x]
                        close &= not (inside and residual[across_y, across_x] < 0.5 * edge_level[i, j])
                    onward = close or squared_rp > _NEAR_RP**2
                    if (onward or (glaring and residual[i, j] > seed_level[i, j])) and dx * dx + dy * dy > core**2:
                        lit[i, j] = True
                        queue[tail] = i * width + j
                        tail += 1
        for index in queue[:tail]:
            y, x = index // width, index % width
            mask[y, x] = True
            inner = 0 < y < height - 1 and 0 < x < width - 1
            if not (inner and lit[y - 1, x] and lit[y + 1, x] and lit[y, x - 1] and lit[y, x + 1]):
                queue[rim] = index
                rim += 1
        # Area over outline is half the radius of a disc and half the width of a trail.
        wings = _WINGS_FWHM * core + _WINGS_SIZE * tail / max(rim, 1)
        for index in queue[:rim]:
            y, x = index // width, index % width
            margin = max(wings * sky_edge / edge_level[y, x], 1.0)
            for i in range(max(y - int(margin), 0), min(y + int(margin) + 1, height)):
                half = int(np.sqrt(margin * margin - (i - y) ** 2))
                for j in range(max(x - half, 0), min(x + half + 1, width)):
                    mask[i, j] = True
    for i in range(max(int(y0 - core), 0), min(int(y0 + core) + 2, height)):
        for j in range(max(int(x0 - core), 0), min(int(x0 + core) + 2, width)):
            mask[i, j] &= (j - x0) ** 2 + (i - y0) ** 2 > core**2
