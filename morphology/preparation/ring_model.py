"""The galaxy described by statistics that a neighbour cannot move, and the image without it.

On each ring they are the median, the scatter below the median, and the smooth part of the light that is symmetric
through the centre.
"""

from dataclasses import dataclass
from math import pi

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import LANES, Axes, row_span, unit_circle, whole_vectors
from morphology.preparation.inputs import SIGMA_BELOW_MEDIAN
from morphology.preparation.outline import Outline
from morphology.preparation.profile import ring_middles

EDGE_SIGMA = 1.5  # a neighbour ends where it falls to this many times the smoothed image's noise
_ANGLES, _FEWEST_ANGLES = 64, 4
_STEP_PIX = 0.25  # of the table that gives a pixel's model and thresholds from its radius
_REACH_RP = 6.0  # beyond this there is only sky
_FALLING_RP = 3  # beyond this the model may only fall: just the corners may be left, and a star can fill one
_LOWER_OF_TWO, _WAVE_NOISE = 0.56, 0.6  # in sigmas: the mean deficit of the fainter of two, and what noise gives a wave
_WAVE_SCATTERS = 4  # symmetric light further than this above a ring's median is a pair of stars
_INWARD, _OUTWARD = 0.6, 1.2  # the span of radii whose structure a ring answers to
_DISC_ENDS_RP, _DISC_FADES_RP = 2.25, 0.75  # the galaxy's structure raises thresholds fully to 1.5 Rp, then less
_EDGE_SHARE = 0.15  # the model is good to this share of itself
_LUMPY, _DISC_FROM_RP = 0.06, 0.3  # scatter over brightness from here to Rp; a spheroid's is lower
_FIELDS = ("level", "cos_2", "sin_2", "cos_4", "sin_4", "seed", "edge", "structure")
_RING = np.dtype([(name, np.float32) for name in _FIELDS])


@dataclass(frozen=True, slots=True, eq=False)
class RingModel:
    outline: Outline
    table: NDArray[np.void]  # by radius, the model and the thresholds; the last row is the sky's
    lumpy_light: float  # the flux of a galaxy that has arms or knots, and zero for a smooth one

    @classmethod
    def of(cls, detection: Detection, outline: Outline, detection_sigma: float, contrast: float) -> "RingModel":
        noise, ellipse, rp_pix = float(detection.smoothed_noise), outline.ellipse, float(outline.rp_pix)
        radii = ring_middles(min(_REACH_RP * rp_pix, ellipse.farthest_corner(detection.smoothed.shape)))[::2].copy()
        polar, rings = ellipse.sample(detection.smoothed, radii, _ANGLES), np.zeros(radii.size, _RING)
        settings = rp_pix, noise, float(detection_sigma), float(contrast)
        lumpy = _describe_rings(polar, np.sort(polar), radii, unit_circle(_ANGLES), settings, rings)
        table = np.zeros(int(radii[-1] / _STEP_PIX) + 3, _RING)
        plain_rings, plain_table = (each.view(np.float32).reshape(each.size, -1) for each in (rings, table))
        light = _interpolate(plain_rings, radii, 2 * rp_pix, plain_table)
        table["seed"][-1], table["edge"][-1] = detection_sigma * noise, EDGE_SIGMA * noise
        return cls(outline, table, ellipse.q * light if lumpy else 0.0)

    def seed_levels(self, radii_rp: NDArray[np.float64]) -> NDArray[np.float32]:
        """The height above the model that the galaxy's own structure seldom reaches."""
        return self.table["seed"].take(
            (radii_rp * (self.outline.rp_pix / _STEP_PIX) + 0.5).astype(np.intp), mode="clip"
        )

    def taken_from(self, smoothed: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The image less the model, and the level at which a neighbour ends, which rises with the model."""
        residual, edge_level = smoothed.copy(), np.full_like(smoothed, self.table["edge"][-1])
        work = np.empty((3, smoothed.shape[1] + LANES), np.float32)
        _subtract(self.outline.ellipse.axes, self.table, work, residual, edge_level)
        return residual, edge_level


@kernel(nogil=True, error_model="numpy")
def _describe_rings(
    polar: NDArray[np.float32],
    ordered: NDArray[np.float32],
    radii: NDArray[np.float64],
    circle: NDArray[np.float64],
    settings: tuple[float, float, float, float],
    rings: NDArray[np.void],
) -> bool:
    """Fill in each ring from its samples, and say whether the galaxy is lumpy. An unseen ring is like the last seen."""
    rp, noise, detection_sigma, contrast = settings
    median = scatter = disc_level = disc_structure = 0.0
    lowest = np.inf
    for k in range(radii.size):
        count = _ANGLES
        while count and ordered[k, count - 1] != ordered[k, count - 1]:
            count -= 1
        if count >= _FEWEST_ANGLES:
            median = ordered[k, count // 2]
            scatter = median - ordered[k, int(count * SIGMA_BELOW_MEDIAN)]
        ring = rings[k]
        if radii[k] > _FALLING_RP * rp:
            lowest = min(lowest, median)
        ring["level"], ring["structure"] = max(min(median, lowest), 0.0), np.sqrt(max(scatter**2 - noise**2, 0.0))
        if _DISC_FROM_RP * rp <= radii[k] < rp:
            disc_level, disc_structure = disc_level + ring["level"], disc_structure + ring["structure"]
        # Bars, outer discs and round haloes depart from the ellipse at two and four cycles a turn.
        cos_2 = sin_2 = cos_4 = sin_4 = 0.0
        for j in range(_ANGLES // 2):
            one, other = polar[k, j], polar[k, j + _ANGLES // 2]
            if one == one and other == other:
                excess = min(min(one, other) - median + _LOWER_OF_TWO * noise, _WAVE_SCATTERS * scatter) * 4 / _ANGLES
                cos_2, sin_2 = cos_2 + excess * circle[0, 2 * j], sin_2 + excess * circle[1, 2 * j]
                cos_4, sin_4 = cos_4 + excess * circle[0, 4 * j % _ANGLES], sin_4 + excess * circle[1, 4 * j % _ANGLES]
        real = max(1 - (_WAVE_NOISE * noise) ** 2 / (cos_2**2 + sin_2**2 + cos_4**2 + sin_4**2 + 1e-300), 0.0)
        ring["cos_2"], ring["sin_2"], ring["cos_4"], ring["sin_4"] = (
            real * cos_2,
            real * sin_2,
            real * cos_4,
            real * sin_4,
        )
    for k in range(radii.size):
        # Arms and knots fade outwards more slowly than the median does, so a ring answers to those inside it too.
        squares = nearby = 0.0
        for j in range(radii.size):
            if _INWARD * radii[k] <= radii[j] <= _OUTWARD * radii[k]:
                squares, nearby = squares + np.float64(rings[j]["structure"]) ** 2, nearby + 1
        on_galaxy = min(max((_DISC_ENDS_RP - radii[k] / rp) / _DISC_FADES_RP, 0.0), 1.0)
        typical = on_galaxy * contrast * np.sqrt(squares / nearby)
        rings[k]["seed"] = max(detection_sigma * noise, typical) + on_galaxy * noise
        rings[k]["edge"] = EDGE_SIGMA * max(noise, on_galaxy * rings[k]["structure"])
    return disc_structure > _LUMPY * disc_level


@kernel(nogil=True, error_model="numpy")
def _interpolate(
    rings: NDArray[np.float32], radii: NDArray[np.float64], region: float, table: NDArray[np.float32]
) -> float:
    """Fill all but the last of the table's even steps, and sum its first column over a circle of this radius."""
    k, light = 0, 0.0
    for step in range(table.shape[0] - 1):
        radius = step * _STEP_PIX
        while k < radii.size - 1 and radii[k + 1] <= radius:
            k += 1
        after = min(k + 1, radii.size - 1)
        share = max(radius - radii[k], 0.0) / (radii[after] - radii[k]) if after > k else 0.0
        for column in range(table.shape[1]):
            table[step, column] = rings[k, column] + share * (rings[after, column] - rings[k, column])
        light += 2 * pi * radius * _STEP_PIX * table[step, 0] * (radius < region)
    return light


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _subtract(
    axes: Axes,
    table: NDArray[np.void],
    work: NDArray[np.float32],
    residual: NDArray[np.float32],
    edge_level: NDArray[np.float32],
) -> None:
    x0, y0, c, s, q = axes
    last, u_x, v_x = np.float32(table.size - 1), np.float32(c), np.float32(-s / q)
    one, two, zero = np.float32(1), np.float32(2), np.float32(0)
    steps, cosines, sines = work[0], work[1], work[2]
    for y in range(residual.shape[0]):
        left, right = row_span(axes, float(last * _STEP_PIX), y, residual.shape[1])
        u_left, v_left = np.float32((left - x0) * c + (y - y0) * s), np.float32(((y - y0) * c - (left - x0) * s) / q)
        for i in range(whole_vectors(right - left)):  # apart from the look-ups, this runs on whole vectors
            u, v = u_left + np.float32(i) * u_x, v_left + np.float32(i) * v_x
            squared = u * u + v * v + np.float32(1e-9)
            steps[i] = min(np.sqrt(squared) * np.float32(1 / _STEP_PIX) + np.float32(0.5), last)
            cosines[i], sines[i] = (u * u - v * v) / squared, two * u * v / squared
        light, edges = residual[y, left:right], edge_level[y, left:right]
        for i in range(right - left):
            ring, cos_2, sin_2 = table[np.uint32(steps[i])], cosines[i], sines[i]
            wave = ring["cos_2"] * cos_2 + ring["sin_2"] * sin_2
            wave += ring["cos_4"] * (two * cos_2 * cos_2 - one) + ring["sin_4"] * two * cos_2 * sin_2
            model = ring["level"] + max(wave, zero)
            light[i] -= model
            edges[i] = max(ring["edge"], np.float32(_EDGE_SHARE) * model)
