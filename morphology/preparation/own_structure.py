"""Telling the galaxy's own knots, bars, rings, arms and tails from its neighbours, among the candidate peaks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.candidates import NEAR_RP, star_sigma_pix
from morphology.preparation.colours import redness
from morphology.preparation.detection import Detection
from morphology.preparation.outline import Outline
from morphology.preparation.territory import FOREIGN, OWN

GLARING = 3.0  # this many times the seed level leaves no doubt that a peak is a source
_LEAST_RISE = 0.9  # of the seed level, above the surroundings; less is noise on faint light that the model lacks
_KNOTS_RP, _FEWEST_KNOTS = 1.75, 7  # star formation ends near this radius, and fewer peaks make no crowd
_ABOVE_CROWD, _ABOVE_SEED = 5, 8  # knots are seldom so many times brighter than their median, or the seed level
_BODY_RP, _RINGS_RP = 1.25, 3.5  # bars and lumps end at the first, and outer rings at the second
_LEAST_TWIN, _MOST_TWIN = 0.4, 2.5  # dust and star formation make a bar's two ends differ by this much
CORE_FWHM, _CORE_PIX = 1.5, 3.0  # nearer peaks are not resolved from the centre
_RIVAL = 0.25  # a second peak with this share of the centre's height moves the indices
_SADDLE, _DEEP_SADDLE = 0.85, 0.4  # as shares of a lump's height; among arms and knots only a deep one tells
_WAY = np.linspace(0.0, 1.0, 24) ** 2  # finest near the lump
# On real galaxies, peaks with stars' colours are narrower than this, and those with knots' stand out by less.
STAR_WIDTH, _STAR_CONTRAST, _STAR_SIGMA = 1.27, 3.0, 12.0  # the last is enough to measure a width to a tenth
_KNOT_LIGHT = 0.007  # of the galaxy's; a point with less may well be a knot, and does little harm if it is a star
_RED, _RED_WIDTH, _RED_CONTRAST = 0.5, 1.45, 0.4  # 0.25 mag in g - i; no part of a disc is so red and so compact
_DUSTY_RP = 0.3  # inside this, a red point may be a nucleus behind dust
_BLUE, _BLUE_WIDTH, _BLUE_CONTRAST = -0.4, 1.17, 8.0  # a blue peak on a lumpy galaxy is a knot, unless plainly a star


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Evidence:
    """What is known of the candidates, with one entry for each."""

    peaks: NDArray[np.void]
    widths: NDArray[np.float64]  # over a star's
    levels: NDArray[np.float64]  # the height that makes a seed, given the galaxy's brightness and structure there
    light: NDArray[np.float32]  # in the smoothed image, the galaxy's included
    owners: NDArray[np.int8]  # of the territory


def choose_seeds(
    evidence: Evidence,
    detection: Detection,
    bands: Sequence[Detection],
    outline: Outline,
    share: float,
    lumpy_light: float,
) -> tuple[NDArray[np.bool_], bool]:
    """Which candidates are neighbours, and whether one that is left rivals the galaxy's centre.

    ``share`` is the least height of a neighbour on the galaxy over the light beneath it. ``lumpy_light`` is the
    flux of a galaxy that has arms or knots, and zero for a smooth one.
    """
    peaks, levels, own = evidence.peaks, evidence.levels, evidence.owners == OWN
    heights, radii_rp, ellipse = peaks["height"], peaks["radius_rp"], outline.ellipse
    outside = np.hypot(peaks["x"] - ellipse.x_pix, peaks["y"] - ellipse.y_pix) > max(
        CORE_FWHM * detection.fwhm_pix, _CORE_PIX
    )
    glaring, in_body = heights > GLARING * levels, radii_rp < _BODY_RP
    # Two bright sources can lie opposite by chance, so outside the galaxy's body only faint ones count as twins.
    twinned = (peaks["twin"] > _LEAST_TWIN * heights) & (peaks["twin"] < _MOST_TWIN * heights)
    single = outside & ~(twinned & (in_body | (~glaring & (radii_rp < _RINGS_RP))))
    notable = single & _above_crowd(heights, radii_rp, levels, detection.smoothed.size, outline)
    rise = heights - np.maximum(peaks["floor"], 0.0)
    seeds = ~own & notable & (glaring | (rise > _LEAST_RISE * levels))
    seeds |= single & (evidence.owners == FOREIGN)
    measurable = outside & (rise > _STAR_SIGMA * detection.smoothed_noise) & (radii_rp < NEAR_RP)
    if not (measurable | (own & notable)).any():
        return seeds, False

    lumpy, largest_knot = lumpy_light > 0, _KNOT_LIGHT * lumpy_light / (2 * np.pi * star_sigma_pix(detection) ** 2)
    contrast = rise / np.maximum(evidence.light - rise, detection.smoothed_noise) / share
    clear, widths = heights - np.maximum(peaks["ridge"], 0.0), evidence.widths
    compact = own & notable & (clear > np.maximum(_LEAST_RISE * levels, share * (evidence.light - clear)))
    # A resolved lump makes the galaxy lopsided, which is for the asymmetry to report, unless a saddle parts the two.
    for k in (compact & (widths >= STAR_WIDTH)).nonzero()[0].tolist():
        deep = _DEEP_SADDLE if lumpy and in_body[k] and contrast[k] < _STAR_CONTRAST else _SADDLE
        compact[k] = _saddle(detection.smoothed, peaks["x"][k], peaks["y"][k], outline) < deep * evidence.light[k]
    compact |= measurable & (widths < STAR_WIDTH) & (contrast > _STAR_CONTRAST) & (rise > largest_knot)
    if len(bands) > 1:
        may_be_star = ~(compact | seeds) & measurable & (widths < _RED_WIDTH) & (contrast > _RED_CONTRAST)
        may_be_star &= radii_rp > _DUSTY_RP
        may_be_knot = compact & own & lumpy & (widths > _BLUE_WIDTH) & (contrast < _BLUE_CONTRAST)
        (asked,) = (may_be_star | may_be_knot).nonzero()
        if asked.size and (colours := redness(peaks["x"][asked], peaks["y"][asked], detection, bands, outline)):
            slope, error = colours
            compact[asked] = np.where(may_be_star[asked], slope - 2 * error > _RED, ~(slope + error < _BLUE))
    centre = ellipse.sample(detection.smoothed, np.zeros(1), 1)[0, 0]
    return seeds | compact, bool((own & notable & ~compact & (heights > _RIVAL * centre)).any())


def _saddle(smoothed: NDArray[np.float32], x: int, y: int, outline: Outline) -> float:
    """The faintest light on the straight way from a pixel to the galaxy's centre."""
    columns, rows = x + _WAY * (outline.ellipse.x_pix - x), y + _WAY * (outline.ellipse.y_pix - y)
    return float(
        np.fmin.reduce(
            smoothed.take((np.rint(rows) * smoothed.shape[1] + np.rint(columns)).astype(np.intp), mode="clip")
        )
    )


def _above_crowd(
    heights: NDArray[np.float64],
    radii_rp: NDArray[np.float64],
    levels: NDArray[np.float64],
    size: int,
    outline: Outline,
) -> NDArray[np.bool_]:
    """The peaks above the seed level, less those that belong to a crowd of the galaxy's own.

    Where the galaxy holds far more peaks than the field would put there, only one that outshines the crowd, or is far
    above the threshold, is taken for a neighbour.
    """
    seeds = heights > levels
    if heights.size >= _FEWEST_KNOTS:
        counted, on_galaxy = GLARING * heights > levels, radii_rp < _KNOTS_RP
        crowd = np.sort(heights[on_galaxy & counted])
        if crowd.size >= _FEWEST_KNOTS:
            area = np.pi * outline.ellipse.q * (_KNOTS_RP * outline.rp_pix) ** 2
            # Faint sources that would not show against the galaxy say nothing of the field's share of the crowd.
            field = np.count_nonzero(heights[~on_galaxy] > crowd[crowd.size // 4]) * area / max(size - area, area)
            if crowd.size > field + 3 * field**0.5 + 2:
                seeds &= ~on_galaxy | (
                    heights > np.minimum(_ABOVE_CROWD * crowd[crowd.size // 2], _ABOVE_SEED * levels)
                )
    return seeds
