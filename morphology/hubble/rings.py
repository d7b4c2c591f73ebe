"""Bulge, disc, bar and arms as a galaxy's rings show them: the profile, and the Fourier modes round each ring."""

from itertools import pairwise
from math import asinh, inf, log, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.hubble.frame import CELLS_PER_RP, MIDDLE, Frame, zone_weights
from morphology.hubble.texture import SIGMAS, ZONES_RP
from morphology.preparation.ellipse import Ellipse

ANGLES, _RINGS, _REACH_RP = 48, 32, 1.5
_EDGES_RP = np.linspace(0.0, _REACH_RP, _RINGS + 1)
RADII = 0.5 * (_EDGES_RP[1:] + _EDGES_RP[:-1]) * CELLS_PER_RP
_INNER_RINGS, _INNER_ZONES = 20, 5  # where a bar lies
_SHARES = np.array([0.1, 0.2, 0.35, 0.5, 0.8])


def _means_over(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return weights / weights.sum(axis=-1, keepdims=True)


_NARROW = _means_over(zone_weights(RADII, (0.05, 0.15, 0.3, 0.5, 0.75, 1.05, 1.35, 1.6)))
_WIDE = _means_over(zone_weights(RADII, ZONES_RP))
_MODES = (np.exp(np.outer(np.arange(ANGLES), np.arange(5)) * (-2j * pi / ANGLES)) / ANGLES).astype(np.complex64)
_TO_MODES = _MODES.view(np.float32)  # real and imaginary parts in turn
# Two logarithmic arms of each pitch, from 9 degrees through a straight bar to 9 degrees the other way.
_SPIRALS = np.exp(1j * np.outer([-12, -8, -5, -2.5, 0, 2.5, 5, 8, 12], np.log(RADII))) * _means_over(
    np.interp(RADII / CELLS_PER_RP, (0.1, 0.3, 1.1, 1.5), (0, 1, 1, 0))
)
_NARROW_ZONES, _WIDE_ZONES = len(_NARROW), len(_WIDE)


def less_profile(
    light: NDArray[np.float32], radii: NDArray[np.float32], profile: NDArray[np.float64]
) -> NDArray[np.float32]:
    """The mean profile fades from its last ring to 2 Rp."""
    residual = np.empty_like(light)
    _subtract(light.ravel(), radii.ravel(), profile, residual.ravel())
    return residual


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _subtract(
    light: NDArray[np.float32], radii: NDArray[np.float32], profile: NDArray[np.float64], out: NDArray[np.float32]
) -> None:
    for i in range(light.size):
        if radii[i] < RADII[-1]:
            place = max(radii[i] - RADII[0], 0.0) / (RADII[1] - RADII[0])
            k = min(int(place), _RINGS - 2)
            out[i] = light[i] - profile[k] - (place - k) * (profile[k + 1] - profile[k])
        else:
            out[i] = light[i] - profile[-1] * max(2 * CELLS_PER_RP - radii[i], 0.0) / (2 * CELLS_PER_RP - RADII[-1])


def profile_features(profile: NDArray[np.float64], lights: NDArray[np.float32]) -> list[NDArray[np.float64]]:
    """The run of the brightness, the radii that hold shares of the light, the centre's peak, and any lens or ring."""
    growth = np.zeros(_RINGS + 1)
    np.add.accumulate(np.maximum(profile, 1e-6) * RADII, out=growth[1:])
    centre = [log(max(light, 0.2)) for light in lights[:, MIDDLE, MIDDLE].tolist()]
    return [
        _NARROW @ profile / 0.1,
        20 * np.interp(_SHARES * growth[-1], growth, _EDGES_RP),
        np.array([*(fine - coarse for fine, coarse in pairwise(centre)), centre[-1], *_slopes_and_bends(profile)]),
    ]


def mode_features(frame: Frame, polar: NDArray[np.float32], profile: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """Modes on the galaxy's ellipses, from its major axis, and on circles, where a bar is plainer."""
    modes = np.ascontiguousarray(((polar @ _TO_MODES).view(np.complex64) / (np.maximum(profile, 0) + 0.2)[:, None]).T)
    narrow, wide = np.empty((5, _NARROW_ZONES)), np.empty((3, _WIDE_ZONES))
    spirals, bars = np.empty(len(_SPIRALS)), np.empty(3 * _INNER_ZONES - 1)
    _describe_modes(modes, narrow, wide, spirals)
    circles = Ellipse(MIDDLE, MIDDLE, 1.0, frame.ellipse.angle_rad).sample(frame.light, RADII[:_INNER_RINGS], ANGLES)
    _describe_bar((circles @ _TO_MODES).view(np.complex64), bars)
    return [narrow.ravel(), wide.ravel(), spirals, bars]


def spread_features(frame: Frame, lights: NDArray[np.float32]) -> list[NDArray[np.float64]]:
    """Each ring's median, which a star cannot move, and how far its darkest and brightest parts lie from that."""
    ordered = frame.ellipse.sample(lights[1], RADII, ANGLES)
    ordered.sort()
    medians, gaps = np.zeros(_NARROW_ZONES), np.zeros((2, _WIDE_ZONES))
    # The ranks that are read lie 1.4 sigma from the median.
    _describe_spread(ordered, 2 * frame.noise_lacking * frame.noise_under(SIGMAS[1]), medians, gaps)
    return [medians, gaps.ravel()]


@kernel(nogil=True)
def _slopes_and_bends(profile: NDArray[np.float64]) -> tuple[float, float, float, float]:
    """The most and least slope, and the least and most bend. The first and third leave out the centre."""
    most_slope, least_slope, least_bend, most_bend, before = -inf, inf, inf, -inf, 0.0
    for k in range(23):
        slope = asinh(profile[k + 2] / 0.15) - asinh(profile[k] / 0.15)
        most_slope, least_slope = max(most_slope, slope if k > 1 else -inf), min(least_slope, slope)
        least_bend = min(least_bend, slope - before if k > 2 else inf)
        most_bend, before = max(most_bend, slope - before if k else -inf), slope
    return most_slope, least_slope, least_bend, most_bend


@kernel(nogil=True, error_model="numpy")
def _describe_modes(
    modes: NDArray[np.complex128], narrow: NDArray[np.float64], wide: NDArray[np.float64], spirals: NDArray[np.float64]
) -> None:
    """Only quantities that a mirror leaves alone are kept: the twist is positive, and the stronger winding last."""
    twist = winding = 0.0
    for zone in range(_NARROW_ZONES):
        second = fourth = 0j
        for k in range(_RINGS):
            second += _NARROW[zone, k] * modes[2, k]
            fourth += _NARROW[zone, k] * modes[4, k]
        narrow[0, zone], narrow[1, zone], narrow[2, zone] = second.real / 0.05, second.imag / 0.05, abs(second) / 0.03
        narrow[3, zone], narrow[4, zone] = fourth.real / 0.02, abs(fourth) / 0.015
        twist += second.imag if 1 <= zone < 5 else 0.0
    for zone in range(_NARROW_ZONES if twist < 0 else 0):
        narrow[1, zone] = -narrow[1, zone]
    for zone in range(_WIDE_ZONES):
        first, third = 0j, 0.0
        for k in range(_RINGS):
            first += _WIDE[zone, k] * modes[1, k]
            third += _WIDE[zone, k] * sqrt(modes[3, k].real ** 2 + modes[3, k].imag ** 2)
        wide[0, zone], wide[1, zone], wide[2, zone] = abs(first.real) / 0.02, abs(first.imag) / 0.02, third / 0.015
    straight = spirals.size // 2
    for pitch in range(spirals.size):
        arms = 0j
        for k in range(_RINGS):
            arms += _SPIRALS[pitch, k] * modes[2, k]
        spirals[pitch] = abs(arms) / 0.015
        winding += ((pitch > straight) - (pitch < straight)) * spirals[pitch] * spirals[pitch]
    for pitch in range(straight if winding < 0 else 0):
        spirals[pitch], spirals[-1 - pitch] = spirals[-1 - pitch], spirals[pitch]


@kernel(nogil=True, error_model="numpy")
def _describe_bar(modes: NDArray[np.complex64], out: NDArray[np.float64]) -> None:
    """The second mode's size in each zone, its change from one to the next, and the fourth mode along it."""
    before = 0j
    for zone in range(_INNER_ZONES):
        bar = thinness = 0j
        for k in range(_INNER_RINGS):
            share = _NARROW[zone, k] / (max(modes[k, 0].real, 0.0) + 0.2)
            bar += share * modes[k, 2]
            thinness += share * modes[k, 4]
        size = abs(bar)
        out[zone] = 2 * size
        if zone:
            out[_INNER_ZONES + zone - 1] = abs(bar - before) / 0.04
        out[2 * _INNER_ZONES + zone - 1] = (thinness * (bar * bar).conjugate()).real / (0.02 * (size * size + 1e-4))
        before = bar


@kernel(nogil=True, error_model="numpy")
def _describe_spread(
    ordered: NDArray[np.float32], lacking: float, medians: NDArray[np.float64], gaps: NDArray[np.float64]
) -> None:
    for k in range(_RINGS):
        median = 0.5 * (ordered[k, ANGLES // 2 - 1] + ordered[k, ANGLES // 2])
        for zone in range(_NARROW_ZONES):
            medians[zone] += _NARROW[zone, k] * median / 0.1
        for side in range(2):
            gap = median - ordered[k, ANGLES - 4 if side else 3]
            contrast = sqrt(gap * gap + lacking) / (max(median, 0.0) + 0.15) / 0.03
            for zone in range(_WIDE_ZONES):
                gaps[side, zone] += _WIDE[zone, k] * contrast
