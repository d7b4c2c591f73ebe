"""Bulge, disc, bar and arms as a galaxy's rings show them: the profile, and the Fourier modes round each ring."""

from math import pi

import numpy as np
from numpy.typing import NDArray

from morphology.hubble.frame import CELLS_PER_RP, MIDDLE, Features, Frame, zone_weights
from morphology.hubble.texture import SIGMAS, ZONES_RP
from morphology.preparation.ellipse import Ellipse

ANGLES, _RINGS, _REACH_RP = 48, 32, 1.5
_EDGES_RP = np.linspace(0.0, _REACH_RP, _RINGS + 1)
RADII = 0.5 * (_EDGES_RP[1:] + _EDGES_RP[:-1]) * CELLS_PER_RP
_INNER_RINGS, _INNER_ZONES = 20, 5  # where a bar lies
_SLOPE_RINGS = 25  # where a lens or a ring lies
_TWIST_ZONES = slice(1, 5)
_SHARES = np.array([0.1, 0.2, 0.35, 0.5, 0.8])


def _means_over(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return weights / weights.sum(axis=-1, keepdims=True)


_NARROW = _means_over(zone_weights(RADII, (0.05, 0.15, 0.3, 0.5, 0.75, 1.05, 1.35, 1.6)))
_WIDE = _means_over(zone_weights(RADII, ZONES_RP))
_MODES = (np.exp(np.outer(np.arange(ANGLES), np.arange(5)) * (-2j * pi / ANGLES)) / ANGLES).astype(np.complex64)
# Two logarithmic arms of each pitch, from 9 degrees through a straight bar to 9 degrees the other way.
_SPIRALS = np.exp(1j * np.outer([-12, -8, -5, -2.5, 0, 2.5, 5, 8, 12], np.log(RADII))) * _means_over(
    np.interp(RADII / CELLS_PER_RP, (0.1, 0.3, 1.1, 1.5), (0, 1, 1, 0))
)
_FADING_RADII = np.append(RADII, 2 * CELLS_PER_RP)


def less_profile(
    light: NDArray[np.float32], radii: NDArray[np.float32], profile: NDArray[np.float64]
) -> NDArray[np.float32]:
    """The mean profile fades from its last ring to 2 Rp."""
    return light - np.interp(radii, _FADING_RADII, np.append(profile, 0.0)).astype(np.float32)


def profile_features(profile: NDArray[np.float64], lights: NDArray[np.float32]) -> Features:
    """The run of the brightness, the radii that hold shares of the light, the centre's peak, and any lens or ring."""
    growth = np.append(0.0, (np.maximum(profile, 1e-6) * RADII).cumsum())
    centre = np.log(np.maximum(lights[:, MIDDLE, MIDDLE], 0.2), dtype=np.float64)
    stretched = np.arcsinh(profile[:_SLOPE_RINGS] / 0.15)
    slopes = stretched[2:] - stretched[:-2]
    bends = slopes[1:] - slopes[:-1]
    return {
        "brightness": _NARROW @ profile / 0.1,
        "light_radii": 20 * np.interp(_SHARES * growth[-1], growth, _EDGES_RP),
        "centre_sharpness": centre[:-1] - centre[1:],
        "centre_brightness": centre[-1],
        "most_slope": slopes[2:].max(),  # this and the least bend leave out the centre
        "least_slope": slopes.min(),
        "least_bend": bends[2:].min(),
        "most_bend": bends.max(),
    }


def spread_features(frame: Frame, lights: NDArray[np.float32]) -> Features:
    """Each ring's median, which a star cannot move, and how far its darkest and brightest parts lie from that."""
    ordered = np.sort(frame.ellipse.sample(lights[1], RADII, ANGLES))
    median = 0.5 * (ordered[:, ANGLES // 2 - 1] + ordered[:, ANGLES // 2]).astype(np.float64)
    # The ranks that are read lie 1.4 sigma from the median.
    gaps, lacking = ordered.T[[3, -4]] - median, 2 * frame.noise_lacking * frame.noise_under(SIGMAS[1])
    dark, bright = (np.sqrt(gaps**2 + lacking) / (np.maximum(median, 0) + 0.15) / 0.03) @ _WIDE.T
    return {"median_brightness": _NARROW @ median / 0.1, "dark_gap": dark, "bright_gap": bright}


def mode_features(polar: NDArray[np.float32], profile: NDArray[np.float64]) -> Features:
    """Modes on the galaxy's ellipses, from its major axis.

    Only quantities that a mirror leaves alone are kept: the twist is positive, and the stronger winding last.
    """
    _, m1, m2, m3, m4 = (polar @ _MODES).T / (np.maximum(profile, 0) + 0.2)
    first, second, fourth, spirals = _WIDE @ m1, _NARROW @ m2, _NARROW @ m4, np.abs(_SPIRALS @ m2) / 0.015
    one_way, other_way = spirals[: spirals.size // 2], spirals[spirals.size // 2 + 1 :]
    return {
        "m2_along": second.real / 0.05,
        "m2_twist": second.imag / (-0.05 if second.imag[_TWIST_ZONES].sum() < 0 else 0.05),
        "m2_size": np.abs(second) / 0.03,
        "m4_along": fourth.real / 0.02,
        "m4_size": np.abs(fourth) / 0.015,
        "m1_along": np.abs(first.real) / 0.02,
        "m1_across": np.abs(first.imag) / 0.02,
        "m3_size": _WIDE @ np.abs(m3) / 0.015,
        "spirals": spirals[::-1] if one_way @ one_way > other_way @ other_way else spirals,
    }


def bar_features(frame: Frame) -> Features:
    """On circles, where a bar is plainer: the second mode, its change from zone to zone, and the fourth along it."""
    circles = Ellipse(MIDDLE, MIDDLE, 1.0, frame.ellipse.angle_rad).sample(frame.light, RADII[:_INNER_RINGS], ANGLES)
    mean, _, m2, _, m4 = (circles @ _MODES).T
    shares = _NARROW[:_INNER_ZONES, :_INNER_RINGS] / (np.maximum(mean.real, 0) + 0.2)
    bar, fourth = shares @ m2, shares @ m4
    size = np.abs(bar)
    return {
        "bar_size": 2 * size,
        "bar_change": np.abs(bar[1:] - bar[:-1]) / 0.04,
        "bar_thinness": (fourth * (bar * bar).conjugate()).real / (0.02 * (size * size + 1e-4)),
    }
