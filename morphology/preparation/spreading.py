"""Spreading a mask from each neighbour's peak to its edge, with a margin for its wings."""

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.candidates import NEAR_RP
from morphology.preparation.detection import Detection
from morphology.preparation.outline import Outline
from morphology.preparation.territory import FOREIGN, OWN

_HIGHEST_EDGE = 0.2  # of a source's height; however lumpy the galaxy, a mask holds most of the source's light
_WINGS_FWHM, _WINGS_SIZE = 0.4, 0.6  # the margin that hides the wings, which lie below the edge level


def spread_masks(
    mask: NDArray[np.bool_],
    residual: NDArray[np.float32],
    edge_level: NDArray[np.float32],
    owners: NDArray[np.int8],
    seeds: NDArray[np.void],
    glaring: NDArray[np.bool_],
    outline: Outline,
    detection: Detection,
    sky_edge: float,
) -> None:
    """Add the seeds' sources to ``mask``. ``sky_edge`` is the edge level far from the galaxy, whose core is left."""
    order = (-seeds["height"]).argsort()
    scales = (*outline.ellipse.axes[:2], max(float(detection.fwhm_pix), 2.0), float(sky_edge))
    lit, queue = np.zeros(residual.shape, np.bool_), np.empty((residual.size, 2), np.int16)
    ends, touched = np.zeros(residual.shape, np.int16), np.zeros(len(residual), np.bool_)
    _spread(residual, edge_level, owners, seeds[order], glaring[order], scales, lit, queue, ends, touched, mask)


@kernel(nogil=True, error_model="numpy")
def _spread(
    residual: NDArray[np.float32],
    edge_level: NDArray[np.float32],
    owners: NDArray[np.int8],
    seeds: NDArray[np.void],
    glaring: NDArray[np.bool_],
    scales: tuple[float, float, float, float],
    lit: NDArray[np.bool_],
    queue: NDArray[np.int16],
    ends: NDArray[np.int16],
    touched: NDArray[np.bool_],
    mask: NDArray[np.bool_],
) -> None:
    """Off the galaxy's territory a mask follows the light, unless its seed is faint and near the galaxy.

    On it, a mask goes only downhill, only as far as the source is lit on its other side, and no further than an
    exponential source would reach, which keeps it from running along an arm or a tail. The margin grows with the
    source, and shrinks where the galaxy outshines the wings.

    Margins overlap many times, so each row of one only notes its end at its start in ``ends``, and all are filled last.
    """
    height, width = residual.shape
    x0, y0, core, sky_edge = scales
    halves, drawn = np.empty(height, np.intp), 0.0  # the half-width of each row of the last margin that was drawn
    for k in range(seeds.size):
        seed_y, seed_x, peak = seeds[k]["y"], seeds[k]["x"], seeds[k]["height"]
        if lit[seed_y, seed_x]:
            continue
        on_galaxy = owners[seed_y, seed_x] == OWN
        floor = max(seeds[k]["floor"], 0.0) if on_galaxy else 0.0
        most = max(_HIGHEST_EDGE * (peak - floor), sky_edge)
        size = 0.0  # the half-maximum radius, as the mean over eight directions
        for way in range(9):
            dy, dx = way // 3 - 1, way % 3 - 1
            i, j, steps = seed_y + dy, seed_x + dx, 0.5
            while way != 4 and 0 <= i < height and 0 <= j < width and residual[i, j] > 0.5 * (peak + floor):
                i, j, steps = i + dy, j + dx, steps + 1
            size += steps * np.sqrt(dx * dx + dy * dy) / 8
        halvings = np.log2(max((peak - floor) / min(edge_level[seed_y, seed_x], most), 2.0))
        reach = (size if glaring[k] else min(size, core)) * (0.5 + halvings)
        free = seeds[k]["radius_rp"] > NEAR_RP or (glaring[k] and not on_galaxy)
        lit[seed_y, seed_x] = True
        queue[0, 0], queue[0, 1], head, tail, rim = seed_y, seed_x, 0, 1, 0
        while head < tail:
            y, x = queue[head, 0], queue[head, 1]
            head += 1
            for way in range(4):
                i, j = y + (way == 0) - (way == 1), x + (way == 2) - (way == 3)
                if not (0 <= i < height and 0 <= j < width) or lit[i, j]:
                    continue
                edge = min(edge_level[i, j], most)
                if not residual[i, j] > floor + edge:
                    continue
                onward = owners[i, j] == FOREIGN or (free and owners[i, j] != OWN)
                if not onward and (i - seed_y) ** 2 + (j - seed_x) ** 2 < reach**2:
                    across_y, across_x = 2 * seed_y - i, 2 * seed_x - j
                    inside = 0 <= across_y < height and 0 <= across_x < width
                    lopsided = inside and residual[across_y, across_x] < floor + 0.5 * edge
                    onward = owners[i, j] != OWN or (residual[i, j] <= residual[y, x] and not lopsided)
                if onward and (j - x0) ** 2 + (i - y0) ** 2 > core**2:
                    lit[i, j] = True
                    queue[tail, 0], queue[tail, 1] = i, j
                    tail += 1
        for head in range(tail):
            y, x = queue[head, 0], queue[head, 1]
            mask[y, x] = True
            inner = 0 < y < height - 1 and 0 < x < width - 1
            if not (inner and lit[y - 1, x] and lit[y + 1, x] and lit[y, x - 1] and lit[y, x + 1]):
                queue[rim, 0], queue[rim, 1] = y, x
                rim += 1
        # Area over outline is half the radius of a disc and half the width of a trail.
        wings = _WINGS_FWHM * core + _WINGS_SIZE * tail / max(rim, 1)
        for head in range(rim):
            y, x = queue[head, 0], queue[head, 1]
            margin = max(wings * sky_edge / (edge_level[y, x] + floor), 1.0)
            if margin != drawn:
                drawn = margin
                for step in range(min(int(margin) + 1, height)):
                    halves[step] = int(np.sqrt(margin * margin - step * step))
            for i in range(max(y - int(margin), 0), min(y + int(margin) + 1, height)):
                half = halves[abs(i - y)]
                start = np.uint64(max(x - half, 0))
                ends[np.uint64(i), start] = max(ends[np.uint64(i), start], min(x + half + 1, width))
                touched[np.uint64(i)] = True
    for i in range(height):
        end = 0
        for j in range(width if touched[i] else 0):
            end = max(end, ends[i, j])
            mask[i, j] |= j < end
    for i in range(max(int(y0 - core), 0), min(int(y0 + core) + 2, height)):
        for j in range(max(int(x0 - core), 0), min(int(x0 + core) + 2, width)):
            mask[i, j] &= (j - x0) ** 2 + (i - y0) ** 2 > core**2
