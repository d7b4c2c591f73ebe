"""Telling the galaxy's own knots, bars, rings, arms and tails from its neighbours, among the candidate peaks.

Off the galaxy's territory, any peak that is clear of the noise is a neighbour. On it, a peak is the galaxy's own
unless it is detached from the galaxy's light or is a star. Colour settles the cases that lie near those limits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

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
_ALONE_SHARE, _ALONE_CONTRAST = 0.5, 8.0  # a peak so like the centre, with so little beneath it, is no knot or twin
_RIVAL = 0.25  # a second peak with this share of the centre's height moves the indices
_SADDLE, _DEEP_SADDLE = 0.85, 0.4  # as shares of a lump's height; among arms and knots only a deep one tells
_WAY = np.linspace(0.0, 1.0, 24) ** 2  # finest near the lump
# On real galaxies, peaks with stars' colours are narrower than this, and those with knots' stand out by less.
STAR_WIDTH, _STAR_CONTRAST, _STAR_SIGMA = 1.27, 3.0, 12.0  # the last is enough to measure a width to a tenth
_KNOT_LIGHT = 0.007  # of the galaxy's; a point with less may well be a knot, and does little harm if it is a star
_RED, _RED_WIDTH, _RED_CONTRAST = 0.5, 1.45, 0.4  # 0.25 mag in g - i; no part of a disc is so red and so compact
_DUSTY_RP = 0.3  # inside this, a red point may be a nucleus behind dust
_BLUE, _BLUE_WIDTH, _BLUE_CONTRAST = -0.4, 1.17, 8.0  # a blue peak on a lumpy galaxy is a knot, unless plainly a star

Chosen = NDArray[np.bool_]  # true for some of the candidates


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """What is known of the candidates. Each array has one entry for each."""

    detection: Detection
    outline: Outline
    share: float  # the least height of a neighbour on the galaxy, over the light beneath it
    lumpy_light: float  # the flux of a galaxy that has arms or knots, and zero for a smooth one
    peaks: NDArray[np.void]
    widths: NDArray[np.float64]  # over a star's
    levels: NDArray[np.float64]  # the height that makes a seed, given the galaxy's brightness and structure there
    light: NDArray[np.float32]  # in the smoothed image, the galaxy's included
    owners: NDArray[np.int8]  # of the territory

    @cached_property
    def glaring(self) -> Chosen:
        return self.peaks["height"] > GLARING * self.levels

    @cached_property
    def rise(self) -> NDArray[np.float64]:
        """Each peak's height above its surroundings."""
        return self.peaks["height"] - np.maximum(self.peaks["floor"], 0.0)

    @cached_property
    def contrast(self) -> NDArray[np.float64]:
        """The rise over the light beneath it, in units of ``share``."""
        return self.rise / np.maximum(self.light - self.rise, self.detection.smoothed_noise) / self.share


def choose_seeds(evidence: Evidence, bands: Sequence[Detection]) -> tuple[Chosen, bool]:
    """Which candidates are neighbours, and whether one that is left rivals the galaxy's centre."""
    own, outside = evidence.owners == OWN, _outside_core(evidence)
    single = outside & ~_twinned(evidence)
    notable = single & _above_crowd(evidence)
    seeds = notable & ~own & (evidence.glaring | (evidence.rise > _LEAST_RISE * evidence.levels))
    seeds |= single & (evidence.owners == FOREIGN)
    centre = evidence.outline.ellipse.sample(evidence.detection.smoothed, np.zeros(1), 1)[0, 0]
    seeds |= (
        outside
        & (evidence.rise > np.maximum(_ALONE_SHARE * centre, evidence.levels))
        & (evidence.contrast > _ALONE_CONTRAST)
    )

    lumps, measurable = notable & own, outside & _has_a_width(evidence)
    if not (lumps | measurable).any():
        return seeds, False
    compact = _detached(evidence, lumps) | (measurable & _star_like(evidence))
    if len(bands) > 1:
        compact = _settled_by_colour(evidence, bands, compact, passed_over=measurable & ~(compact | seeds))
    rivals = lumps & ~compact & (evidence.peaks["height"] > _RIVAL * centre)
    return seeds | compact, bool(rivals.any())


def _outside_core(evidence: Evidence) -> Chosen:
    centre, core_pix = evidence.outline.ellipse, max(CORE_FWHM * evidence.detection.fwhm_pix, _CORE_PIX)
    return np.hypot(evidence.peaks["x"] - centre.x_pix, evidence.peaks["y"] - centre.y_pix) > core_pix


def _twinned(evidence: Evidence) -> Chosen:
    """The peaks with a like one across the centre, as a bar's ends, a ring and a pair of arms have."""
    heights, twins, radii_rp = evidence.peaks["height"], evidence.peaks["twin"], evidence.peaks["radius_rp"]
    alike = (twins > _LEAST_TWIN * heights) & (twins < _MOST_TWIN * heights)
    # Two bright sources can lie opposite by chance, so outside the galaxy's body only faint ones count as twins.
    return alike & (radii_rp < np.where(evidence.glaring, _BODY_RP, _RINGS_RP))


def _has_a_width(evidence: Evidence) -> Chosen:
    """The peaks that are bright and near enough for their widths to have been measured."""
    return (evidence.rise > _STAR_SIGMA * evidence.detection.smoothed_noise) & (evidence.peaks["radius_rp"] < NEAR_RP)


def _star_like(evidence: Evidence) -> Chosen:
    """The peaks that are as narrow as a star, and too bright for a knot."""
    largest_knot = _KNOT_LIGHT * evidence.lumpy_light / (2 * np.pi * star_sigma_pix(evidence.detection) ** 2)
    return (evidence.widths < STAR_WIDTH) & (evidence.contrast > _STAR_CONTRAST) & (evidence.rise > largest_knot)


def _detached(evidence: Evidence, lumps: Chosen) -> Chosen:
    """The lumps that stand clear of any arm that they lie on, and are either points or parted from the centre."""
    peaks, light = evidence.peaks, evidence.light
    clear = peaks["height"] - np.maximum(peaks["ridge"], 0.0)
    detached = lumps & (clear > np.maximum(_LEAST_RISE * evidence.levels, evidence.share * (light - clear)))
    # A resolved lump makes the galaxy lopsided, which is for the asymmetry to report, unless a saddle parts the two.
    for k in np.flatnonzero(detached & (evidence.widths >= STAR_WIDTH)):
        among_knots = evidence.lumpy_light > 0 and peaks["radius_rp"][k] < _BODY_RP
        deep = _DEEP_SADDLE if among_knots and evidence.contrast[k] < _STAR_CONTRAST else _SADDLE
        saddle = _saddle(evidence.detection.smoothed, peaks["x"][k], peaks["y"][k], evidence.outline)
        detached[k] = saddle < deep * light[k]
    return detached


def _settled_by_colour(evidence: Evidence, bands: Sequence[Detection], compact: Chosen, passed_over: Chosen) -> Chosen:
    """``compact`` with the red points that were passed over, which are stars, and without the blue knots."""
    peaks, widths, contrast = evidence.peaks, evidence.widths, evidence.contrast
    may_be_star = passed_over & (widths < _RED_WIDTH) & (contrast > _RED_CONTRAST) & (peaks["radius_rp"] > _DUSTY_RP)
    among_knots = (evidence.owners == OWN) & (evidence.lumpy_light > 0)
    may_be_knot = compact & among_knots & (widths > _BLUE_WIDTH) & (contrast < _BLUE_CONTRAST)
    asked, settled = np.flatnonzero(may_be_star | may_be_knot), compact.copy()
    x, y = peaks["x"][asked], peaks["y"][asked]
    if asked.size and (colours := redness(x, y, evidence.detection, bands, evidence.outline)):
        slope, error = colours
        surely_red, likely_blue = slope - 2 * error > _RED, slope + error < _BLUE
        settled[asked] = np.where(may_be_star[asked], surely_red, ~likely_blue)
    return settled


def _saddle(smoothed: NDArray[np.float32], x: int, y: int, outline: Outline) -> float:
    """The faintest light on the straight way from a pixel to the galaxy's centre."""
    columns, rows = x + _WAY * (outline.ellipse.x_pix - x), y + _WAY * (outline.ellipse.y_pix - y)
    way = (np.rint(rows) * smoothed.shape[1] + np.rint(columns)).astype(np.intp)
    return float(np.fmin.reduce(smoothed.take(way, mode="clip")))


def _above_crowd(evidence: Evidence) -> Chosen:
    """The peaks above the seed level, less those that belong to a crowd of the galaxy's own.

    Where the galaxy holds far more peaks than the field would put there, only one that outshines the crowd, or is far
    above the threshold, is taken for a neighbour.
    """
    heights, levels, outline = evidence.peaks["height"], evidence.levels, evidence.outline
    seeds, on_galaxy = heights > levels, evidence.peaks["radius_rp"] < _KNOTS_RP
    crowd = np.sort(heights[on_galaxy & (GLARING * heights > levels)])
    if crowd.size < _FEWEST_KNOTS:
        return seeds
    area = np.pi * outline.ellipse.q * (_KNOTS_RP * outline.rp_pix) ** 2
    field_area = max(evidence.detection.smoothed.size - area, area)
    # Faint sources that would not show against the galaxy say nothing of the field's share of the crowd.
    from_field = np.count_nonzero(heights[~on_galaxy] > crowd[crowd.size // 4]) * area / field_area
    if crowd.size <= from_field + 3 * from_field**0.5 + 2:
        return seeds
    return seeds & (~on_galaxy | (heights > np.minimum(_ABOVE_CROWD * crowd[crowd.size // 2], _ABOVE_SEED * levels)))
