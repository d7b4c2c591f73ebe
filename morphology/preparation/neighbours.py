"""Masking other sources while leaving the galaxy's own knots and arms alone.

The galaxy is first described by statistics that a neighbour cannot move: on each ring, its median, the scatter below
the median, and the smooth part of the light that is symmetric through the centre. Off the galaxy anything
significant is a neighbour. On the light that hangs together with it, a neighbour must be a compact peak that stands out
from the galaxy's own structure, which is strong in a spiral and absent in an elliptical, or look like a star.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.preparation.candidates import find_candidates
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Axes, unit_circle
from morphology.preparation.outline import Outline
from morphology.preparation.own_structure import GLARING, STAR_WIDTH, Evidence, choose_seeds
from morphology.preparation.profile import ring_middles
from morphology.preparation.spreading import spread_masks
from morphology.preparation.territory import territory
from morphology.preparation.trails import mask_trails

_ANGLES = 64
_STEP_PIX = 0.25  # of the table that gives a pixel's model and thresholds from its radius
_EDGE_SIGMA = 1.5  # a neighbour ends where it falls to this many times the smoothed image's noise
_REACH_RP = 6.0  # beyond this there is only sky
_HOPELESS = 0.2  # of the seed level; no rule makes a neighbour of a lower peak
_FALLING_RP = 3  # beyond this the model may only fall: just the corners may be left, and a star can fill one
_LOWER_OF_TWO, _WAVE_NOISE = 0.56, 0.6  # in sigmas: the mean deficit of the fainter of two, and what noise gives a wave
_WAVE_SCATTERS = 4  # symmetric light further than this above a ring's median is a pair of stars
_INWARD, _OUTWARD = 0.6, 1.2  # the span of radii whose structure a ring answers to
_DISC_ENDS_RP, _DISC_FADES_RP = 2.25, 0.75  # the galaxy's structure raises thresholds fully to 1.5 Rp, then less
_EDGE_SHARE, _SEED_CONTRAST = 0.15, 10  # the model is good to 15%; at this contrast a seed must equal the model
_LUMPY, _DISC_RP = 0.06, (0.3, 1.0)  # scatter over brightness on these rings; a spheroid's is lower
_WAVES = ("cos_2", "sin_2", "cos_4", "sin_4")
_RING = np.dtype([(name, np.float32) for name in ("level", *_WAVES, "seed", "edge")])


@dataclass(frozen=True, slots=True, eq=False)
class Neighbours:
    mask: NDArray[np.bool_]
    second_peak: bool = False  # one that rivals the galaxy's own, and is too blended with it to be masked


def find_neighbours(
    detection: Detection, bands: Sequence[Detection], outline: Outline, detection_sigma: float, contrast: float
) -> Neighbours:
    """``bands`` are all the galaxy's, or none; they give the colours of doubtful peaks."""
    smoothed, noise, share = detection.smoothed, detection.smoothed_noise, contrast / _SEED_CONTRAST
    table, lumpy_light = _ring_table(detection, outline, detection_sigma, contrast)
    residual, edge_level = np.empty_like(smoothed), np.empty_like(smoothed)
    _subtract_galaxy(smoothed, outline.ellipse.axes, table, residual, edge_level)
    mask, second_peak = np.zeros(smoothed.shape, np.bool_), False
    mask_trails(mask, residual, outline, detection.fwhm_pix, _EDGE_SIGMA * noise)
    peaks, widths = find_candidates(residual, detection, outline, detection_sigma * noise)
    places = peaks["y"], peaks["x"]
    light = smoothed[places]
    rings = (peaks["radius_rp"] * (outline.rp_pix / _STEP_PIX) + 0.5).astype(np.intp)
    levels = np.maximum(table["seed"].take(rings, mode="clip"), share * (light - peaks["height"]))
    if (peaks["height"] > _HOPELESS * levels).any():
        owners = territory(detection, outline)
        evidence = Evidence(peaks=peaks, widths=widths, levels=levels, light=light, owners=owners[places])
        seeds, second_peak = choose_seeds(evidence, detection, bands, outline, share, lumpy_light)
        if detection.keep is not None:
            seeds &= ~detection.keep[places]
        glaring = peaks["height"] > GLARING * levels
        peaks["floor"][widths >= STAR_WIDTH] = 0.0  # what surrounds a resolved source may be its own light
        spread_masks(
            mask, residual, edge_level, owners, peaks[seeds], glaring[seeds], outline, detection, _EDGE_SIGMA * noise
        )
    return Neighbours(mask, second_peak)


def _ring_table(
    detection: Detection, outline: Outline, detection_sigma: float, contrast: float
) -> tuple[NDArray[np.void], float]:
    """By radius, the model and the thresholds, ending with the sky's; and the galaxy's light if it is lumpy, else 0."""
    noise, ellipse, rp_pix = detection.smoothed_noise, outline.ellipse, outline.rp_pix
    reach_pix = min(_REACH_RP * rp_pix, ellipse.farthest_corner(detection.smoothed.shape))
    radii = ring_middles(reach_pix)[::2].copy()
    polar = ellipse.sample(detection.smoothed, radii, _ANGLES)
    median, scatter = _median_and_scatter(polar, radii)
    outside = radii > _FALLING_RP * rp_pix
    level = np.maximum(median, 0.0)
    level[outside] = np.minimum.accumulate(level[outside])

    # Bars, outer discs and round haloes depart from the ellipse at two and four cycles a turn.
    symmetric = np.minimum(*np.hsplit(polar, 2)) - (median - _LOWER_OF_TWO * noise)[:, None]
    symmetric = np.where(symmetric == symmetric, np.minimum(symmetric, _WAVE_SCATTERS * scatter[:, None]), 0.0)
    waves = np.concatenate([unit_circle(_ANGLES // 2), np.tile(unit_circle(_ANGLES // 4), 2)])
    harmonics = waves @ symmetric.T * (4 / _ANGLES)
    power = np.add.reduce(harmonics**2)
    harmonics *= 1 - (_WAVE_NOISE * noise) ** 2 / np.maximum(power, (_WAVE_NOISE * noise) ** 2)

    # Arms and knots fade outwards more slowly than the median does, so a ring answers to those inside it too.
    structure = np.sqrt(np.maximum(scatter**2 - noise**2, 0.0))
    nearby = (radii <= _OUTWARD * radii[:, None]) & (radii >= _INWARD * radii[:, None])
    typical = np.sqrt((nearby @ structure**2) / np.add.reduce(nearby, axis=1))
    on_galaxy = np.minimum(np.maximum((_DISC_ENDS_RP - radii / rp_pix) / _DISC_FADES_RP, 0.0), 1.0)
    seed = np.maximum(detection_sigma * noise, on_galaxy * contrast * typical) + on_galaxy * noise
    edge = np.maximum(_EDGE_SIGMA * noise, on_galaxy * _EDGE_SIGMA * structure)

    steps = np.arange(0.0, radii[-1] + 2 * _STEP_PIX, _STEP_PIX)
    table = np.zeros(steps.size + 1, _RING)
    for name, column in (("level", level), *zip(_WAVES, harmonics, strict=True), ("seed", seed), ("edge", edge)):
        table[name][:-1] = np.interp(steps, radii, column)
    table["seed"][-1], table["edge"][-1] = detection_sigma * noise, _EDGE_SIGMA * noise
    disc = slice(*radii.searchsorted(np.multiply(_DISC_RP, rp_pix)))
    lumpy = np.add.reduce(structure[disc]) > _LUMPY * np.add.reduce(level[disc])
    inside = steps[steps < 2 * rp_pix]
    return table, 2 * np.pi * ellipse.q * _STEP_PIX * float(table["level"][: inside.size] @ inside) if lumpy else 0.0


def _median_and_scatter(
    polar: NDArray[np.float32], radii: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each ring's median, and its distance from the 16th percentile, which is sigma for a Gaussian."""
    ordered = np.sort(polar, axis=1)
    counts = np.add.reduce(ordered == ordered, axis=1)
    (rings,) = (counts >= 4).nonzero()
    if not rings.size:
        return np.zeros(radii.size), np.zeros(radii.size)
    median, low = ordered[rings, counts[rings] // 2], ordered[rings, counts[rings] * 4 // 25]
    return np.interp(radii, radii[rings], median), np.interp(radii, radii[rings], median - low)


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _subtract_galaxy(
    smoothed: NDArray[np.float32],
    axes: Axes,
    table: NDArray[np.void],
    residual: NDArray[np.float32],
    edge_level: NDArray[np.float32],
) -> None:
    """Fill in the image less the galaxy's model, and each pixel's edge level, which rises with the model."""
    x0, y0, c, s, q = axes
    c_minor, s_minor = c / q, s / q
    last, width = np.float32(table.shape[0] - 1), smoothed.shape[1]
    one, two, zero = np.float32(1), np.float32(2), np.float32(0)
    rings, cosines, sines = np.empty(width, np.int32), np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(smoothed.shape[0]):
        for x in range(width):  # apart from the look-ups, this runs on whole vectors
            u, v = np.float32((x - x0) * c + (y - y0) * s), np.float32((y - y0) * c_minor - (x - x0) * s_minor)
            squared = u * u + v * v + np.float32(1e-9)
            rings[x] = np.int32(min(np.sqrt(squared) * np.float32(1 / _STEP_PIX) + np.float32(0.5), last))
            cosines[x], sines[x] = (u * u - v * v) / squared, two * u * v / squared
        light, left, edges = smoothed[y], residual[y], edge_level[y]
        for x in range(width):
            ring, cos_2, sin_2 = table[np.uint32(rings[x])], cosines[x], sines[x]
            wave = ring["cos_2"] * cos_2 + ring["sin_2"] * sin_2
            wave += ring["cos_4"] * (two * cos_2 * cos_2 - one) + ring["sin_4"] * two * cos_2 * sin_2
            model = ring["level"] + max(wave, zero)
            left[x] = light[x] - model
            edges[x] = max(ring["edge"], np.float32(_EDGE_SHARE) * model)
