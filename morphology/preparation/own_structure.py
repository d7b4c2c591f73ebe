"""Telling the galaxy's own knots, bars, rings and lumps from neighbours. Seeds and peaks are flat pixel indices."""

from math import hypot

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.outline import Outline
from morphology.preparation.spreading import GLARING, half_maximum_radius

_POINT_LIKE_FWHM = 0.9  # a star's half-maximum radius in the smoothed image is 0.75 of the PSF's FWHM
_DEEP_SADDLE = 0.5  # as a share of the lower of the two peaks
_OUTSHINING = 3.0  # no part of a galaxy is so many times brighter than its centre
_KNOTS_RP, _FEWEST_KNOTS = 1.75, 7  # star formation ends near this radius, and fewer peaks make no crowd
_ABOVE_CROWD, _ABOVE_SEED = 5, 8  # knots are seldom so many times brighter than their median, or the seed level
_BODY_RP, _RINGS_RP = 1.25, 3.5  # bars and lumps end at the first, and outer rings at the second
_LEAST_TWIN, _MOST_TWIN = 0.4, 2.5  # dust and star formation make a bar's two ends differ by this much
_CORE_FWHM, _CORE_PIX, _SMOOTHED_PIX = 1.5, 3.0, 2.5  # nearer peaks are unresolved; no smoothed star is narrower
_RIVAL = 0.25  # a second peak with this share of the centre's height moves the indices


def _radii_rp(indices: NDArray[np.int32], width: int, outline: Outline) -> NDArray[np.float64]:
    """The radii, in units of Rp, of pixels given by their flat indices."""
    y, x = np.divmod(indices, width)
    return outline.ellipse.radius_at(x, y) / outline.rp_pix


def without_knots(
    peaks: NDArray[np.int32], residual: NDArray[np.float32], seed_level: NDArray[np.float32], outline: Outline
) -> NDArray[np.int32]:
    """The peaks above the seed threshold, less those that belong to a crowd of the galaxy's own.

    One knot cannot be told from a star. But where the galaxy holds far more peaks than the field would put there,
    only one that outshines the crowd, or is far above the threshold, is taken for a neighbour.
    """
    heights = residual.ravel()[peaks]
    levels = seed_level.ravel()[peaks]
    seeds = heights > levels
    if peaks.size >= _FEWEST_KNOTS:
        on_galaxy = _radii_rp(peaks, residual.shape[1], outline) < _KNOTS_RP
        crowd = np.sort(heights[on_galaxy])
        if crowd.size >= _FEWEST_KNOTS:
            area = np.pi * outline.ellipse.q * (_KNOTS_RP * outline.rp_pix) ** 2
            # Faint sources that would not show against the galaxy say nothing of the field's share of the crowd.
            field = (
                np.count_nonzero(heights[~on_galaxy] > crowd[crowd.size // 4]) * area / max(residual.size - area, area)
            )
            if crowd.size > field + 3 * field**0.5 + 2:
                seeds &= ~on_galaxy | (
                    heights > np.minimum(_ABOVE_CROWD * crowd[crowd.size // 2], _ABOVE_SEED * levels)
                )
    return peaks[seeds]


def without_twins(
    seeds: NDArray[np.int32],
    residual: NDArray[np.float32],
    seed_level: NDArray[np.float32],
    outline: Outline,
    fwhm_pix: float,
) -> NDArray[np.int32]:
    """Drop the seeds in the galaxy's core, and those with a counterpart across it, as bars and rings have."""
    height, width = residual.shape
    x0, y0 = outline.ellipse.x_pix, outline.ellipse.y_pix
    y, x = np.divmod(seeds, width)
    dx, dy = x - x0, y - y0
    twin_x, twin_y = np.rint(x0 - dx).astype(np.intp), np.rint(y0 - dy).astype(np.intp)
    # Two bright sources can lie opposite by chance, so outside the galaxy's body only faint ones count as twins.
    faint = residual[y, x] < GLARING * seed_level[y, x]
    twinned = _radii_rp(seeds, width, outline) < np.where(faint, _RINGS_RP, _BODY_RP)
    twinned &= (twin_x >= 0) & (twin_x < width) & (twin_y >= 0) & (twin_y < height)
    likeness = residual[twin_y[twinned], twin_x[twinned]] / residual[y[twinned], x[twinned]]
    twinned[twinned] = (likeness > _LEAST_TWIN) & (likeness < _MOST_TWIN)
    return seeds[~twinned & (np.hypot(dx, dy) > max(_CORE_FWHM * fwhm_pix, _CORE_PIX))]


def without_lumps(
    seeds: NDArray[np.int32],
    smoothed: NDArray[np.float32],
    residual: NDArray[np.float32],
    outline: Outline,
    fwhm_pix: float,
) -> tuple[NDArray[np.int32], bool]:
    """Drop the seeds on the galaxy's body that are neither point-like nor parted from its centre by a deep saddle.

    They make the galaxy lopsided, which is for the asymmetry to report. Also says whether one rivals the centre.
    """
    x0, y0 = outline.ellipse.x_pix, outline.ellipse.y_pix
    rows, columns = np.divmod(seeds, residual.shape[1])
    dx, dy = columns - x0, rows - y0
    kept, rival = np.ones(seeds.size, np.bool_), False
    for k in np.flatnonzero(_radii_rp(seeds, residual.shape[1], outline) < _BODY_RP):
        y, x = int(rows[k]), int(columns[k])
        if half_maximum_radius(residual, y, x) < _POINT_LIKE_FWHM * max(fwhm_pix, _SMOOTHED_PIX):
            continue
        along = np.linspace(0.0, 1.0, int(hypot(dx[k], dy[k])) + 2)
        path = np.ravel_multi_index(
            (np.rint(y0 + along * dy[k]).astype(np.intp), np.rint(x0 + along * dx[k]).astype(np.intp)),
            smoothed.shape,
            mode="clip",
        )
        line = smoothed.ravel()[path]
        saddle, lower_peak = np.fmin.reduce(line), min(line[-1], line[0])
        if saddle > _DEEP_SADDLE * lower_peak and line[-1] < _OUTSHINING * line[0]:
            kept[k] = False
            rival |= bool(residual[y, x] > _RIVAL * line[0])
    return seeds[kept], rival
