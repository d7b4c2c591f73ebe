"""Masking other sources while leaving the galaxy's own knots and arms alone.

The galaxy is first described by statistics that a neighbour cannot move: on each ring, its median and the scatter
below the median. Off the galaxy anything significant is a neighbour. On it, a neighbour must stand out from the
galaxy's own structure, which is strong in a spiral and absent in an elliptical, and have no twin across the centre.
"""

from dataclasses import dataclass
from math import hypot, isnan

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Ellipse, unit_circle
from morphology.preparation.moments import SHAPE_WINDOW_RP, reshaped
from morphology.preparation.profile import RadialProfile, ring_middles

_ANGLES = 64
_STEP_PIX = 0.25  # of the tables that give a pixel's thresholds from its radius
_EDGE_SIGMA = 1.5  # a neighbour ends where it falls to this many times the smoothed image's noise


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline:
    ellipse: Ellipse
    rp_pix: float


def rough_outline(detection: Detection, x_pix: float, y_pix: float) -> Outline:
    """Shape and size about a peak, from the fainter of each pair of opposite points, which drops the neighbours."""
    ellipse, rp_pix = Ellipse(x_pix, y_pix), 0.0
    reach_pix = 0.5 * max(detection.smoothed.shape)
    cos, sin = unit_circle(_ANGLES)[:, : _ANGLES // 2]
    harmonics = np.array([cos * cos, cos * sin, sin * sin]).T
    for _ in range(6):
        radii = ring_middles(reach_pix)
        polar = ellipse.sample(detection.smoothed, radii, _ANGLES)
        polar = np.fmin(polar[:, : _ANGLES // 2], polar[:, _ANGLES // 2 :])
        seen = polar == polar
        counts = np.add.reduce(seen, axis=1)
        polar = np.where(seen, polar, np.float32(0))
        mean = np.add.reduce(polar, axis=1, dtype=np.float64) / np.maximum(counts, 1)
        (rings,) = counts.nonzero()
        if not rings.size:
            break
        profile = RadialProfile(ellipse.q, np.interp(radii, radii[rings], mean[rings]), counts)
        previous_pix, rp_pix = rp_pix, profile.petrosian_radius(beyond_pix=0.7 * detection.fwhm_pix)
        if isnan(rp_pix):
            rp_pix = 0.8 * min(reach_pix, radii[rings[-1]])
        weight = np.maximum(1 - (radii / (SHAPE_WINDOW_RP * rp_pix)) ** 2, 0) ** 2 * radii**2 * profile.areas
        uu, uv, vv = (weight @ np.where(seen, polar, mean[:, None]) @ harmonics).tolist()
        if not uu + vv > 0:
            break
        e1, e2 = (uu - vv) / (uu + vv), 2 * uv / (uu + vv)
        ellipse = reshaped(ellipse, e1, e2)
        reach_pix = min(3 * rp_pix, ellipse.farthest_corner(detection.smoothed.shape))
        if hypot(e1, e2) < 0.02 and abs(rp_pix - previous_pix) < 0.1 * rp_pix:
            break
    return Outline(ellipse=ellipse, rp_pix=max(rp_pix, 1.0))


def neighbour_mask(
    detection: Detection, outline: Outline, detection_sigma: float, contrast: float
) -> NDArray[np.bool_]:
    """The pixels that other sources light."""
    smoothed, noise, ellipse, rp_pix = detection.smoothed, detection.smoothed_noise, outline.ellipse, outline.rp_pix
    radii = ring_middles(min(6 * rp_pix, ellipse.farthest_corner(smoothed.shape)))[::2].copy()
    level, scatter = _ring_statistics(ellipse.sample(smoothed, radii, _ANGLES), radii)
    outside = radii > 1.5 * rp_pix
    level[outside] = np.minimum.accumulate(level[outside])
    level = np.maximum(level, 0.0)
    structure = np.sqrt(np.maximum(scatter**2 - noise**2, 0.0))
    # Arms and knots fade outwards more slowly than the median does, so a ring answers to those inside it too.
    nearby = (radii <= 1.2 * radii[:, None]) & (radii >= 0.6 * np.minimum(radii[:, None], 1.5 * rp_pix))
    typical = np.sqrt((nearby @ structure**2) / np.add.reduce(nearby, axis=1))
    on_galaxy = np.clip((2.25 - radii / rp_pix) / 0.75, 0.0, 1.0)
    seed = np.maximum(detection_sigma * noise, np.maximum(on_galaxy * contrast * typical, contrast / 10 * level))
    seed += on_galaxy * noise
    edge = np.maximum(_EDGE_SIGMA * noise, np.maximum(on_galaxy * 1.5 * structure, 0.15 * level))
    steps = np.arange(0.0, radii[-1] + 2 * _STEP_PIX, _STEP_PIX)
    tables = np.array(
        [
            np.interp(steps, radii, level, right=0.0),
            np.interp(steps, radii, seed, right=detection_sigma * noise),
            np.interp(steps, radii, edge, right=_EDGE_SIGMA * noise),
        ],
        dtype=np.float32,
    )
    pixel_radii = ellipse.radii(smoothed.shape)
    core_pix = max(detection.fwhm_pix, 2.0)
    residual, queue = np.empty_like(smoothed), np.empty(smoothed.size, np.int32)
    seeds = queue[: _find_seeds(smoothed, pixel_radii, tables, residual, queue)]
    seeds = _without_twins(seeds, residual, pixel_radii, outline, core_pix)
    seeds = seeds[np.argsort(-residual.ravel()[seeds])]
    mask = np.zeros(smoothed.shape, np.bool_)
    geometry = (float(ellipse.x_pix), float(ellipse.y_pix), core_pix, 2.0 * rp_pix)
    _grow(residual, pixel_radii, tables, seeds, geometry, np.zeros_like(mask), queue, mask)
    return mask


def _ring_statistics(
    polar: NDArray[np.float32], radii: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each ring's median, and its distance from the 16th percentile, which is sigma for a Gaussian."""
    polar.sort(axis=1)
    counts = np.add.reduce(polar == polar, axis=1)
    (rings,) = (counts >= 4).nonzero()
    if not rings.size:
        return np.zeros(radii.size), np.zeros(radii.size)
    median, low = polar[rings, counts[rings] // 2], polar[rings, counts[rings] * 4 // 25]
    return np.interp(radii, radii[rings], median), np.interp(radii, radii[rings], median - low)


def _without_twins(
    seeds: NDArray[np.int32],
    residual: NDArray[np.float32],
    radii: NDArray[np.float32],
    outline: Outline,
    core_pix: float,
) -> NDArray[np.int32]:
    """Drop the seeds in the galaxy's core, and those with a counterpart across it: bars, rings and pairs of arms."""
    height, width = residual.shape
    y, x = np.divmod(seeds, width)
    dx, dy = x - outline.ellipse.x_pix, y - outline.ellipse.y_pix
    twin_x, twin_y = np.rint(x - 2 * dx).astype(np.intp), np.rint(y - 2 * dy).astype(np.intp)
    twinned = (radii[y, x] < 2 * outline.rp_pix) & (twin_x >= 0) & (twin_x < width) & (twin_y >= 0) & (twin_y < height)
    twinned[twinned] = residual[twin_y[twinned], twin_x[twinned]] > 0.4 * residual[y[twinned], x[twinned]]
    return seeds[~twinned & (dx * dx + dy * dy > (1.5 * core_pix) ** 2)]


@njit(cache=True, nogil=True, error_model="numpy")
def _find_seeds(
    smoothed: NDArray[np.float32],
    radii: NDArray[np.float32],
    tables: NDArray[np.float32],
    residual: NDArray[np.float32],
    seeds: NDArray[np.int32],
) -> int:
    """Fill in the image less the rings' medians, list its peaks above the seed threshold, and count them."""
    height, width = smoothed.shape
    level, threshold = tables[0], tables[1]
    last, candidates, count = level.size - 1, 0, 0
    for y in range(height):
        for x in range(width):
            k = np.uint32(min(radii[y, x] / _STEP_PIX + 0.5, last))
            residual[y, x] = smoothed[y, x] - level[k]
            if residual[y, x] > threshold[k]:
                seeds[candidates] = y * width + x
                candidates += 1
    for index in seeds[:candidates]:
        y, x = index // width, index % width
        highest = True
        for i in range(max(y - 1, 0), min(y + 2, height)):
            for j in range(max(x - 1, 0), min(x + 2, width)):
                highest &= not residual[i, j] > residual[y, x]
        if highest:
            seeds[count] = index
            count += 1
    return count


@njit(cache=True, nogil=True, error_model="numpy")
def _grow(
    residual: NDArray[np.float32],
    radii: NDArray[np.float32],
    tables: NDArray[np.float32],
    seeds: NDArray[np.int32],
    geometry: tuple[float, float, float, float],
    lit: NDArray[np.bool_],
    queue: NDArray[np.int32],
    mask: NDArray[np.bool_],
) -> None:
    """Spread from each seed to the source's edge, then add a margin for its wings.

    On the galaxy the spread only goes downhill, so that it cannot run along an arm. The margin grows with the
    source, and shrinks where the galaxy outshines the wings.
    """
    height, width = residual.shape
    x0, y0, core, region = geometry
    seed_level, edge = tables[1], tables[2]
    last = edge.size - 1
    for seed in seeds:
        if lit[seed // width, seed % width]:
            continue
        lit[seed // width, seed % width] = True
        queue[0], head, tail, rim = seed, 0, 1, 0
        while head < tail:
            y, x = queue[head] // width, queue[head] % width
            head += 1
            for i, j in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if 0 <= i < height and 0 <= j < width and not lit[i, j]:
                    value, k = residual[i, j], int(min(radii[i, j] / _STEP_PIX + 0.5, last))
                    onward = value <= residual[y, x] or radii[i, j] > region or value > seed_level[k]
                    if value > edge[k] and onward and (j - x0) ** 2 + (i - y0) ** 2 > core**2:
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
        wings = 0.4 * core + 0.6 * tail / max(rim, 1)
        for index in queue[:rim]:
            y, x = index // width, index % width
            margin = max(wings * edge[last] / edge[int(min(radii[y, x] / _STEP_PIX + 0.5, last))], 1.0)
            for i in range(max(y - int(margin), 0), min(y + int(margin) + 1, height)):
                half = int(np.sqrt(margin * margin - (i - y) ** 2))
                for j in range(max(x - half, 0), min(x + half + 1, width)):
                    mask[i, j] = True
    for i in range(max(int(y0 - core), 0), min(int(y0 + core) + 2, height)):
        for j in range(max(int(x0 - core), 0), min(int(x0 + core) + 2, width)):
            mask[i, j] &= (j - x0) ** 2 + (i - y0) ** 2 > core**2
