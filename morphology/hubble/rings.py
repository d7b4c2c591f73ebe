"""Bulge, disc, bar and arms as a galaxy's rings show them: the profile, and the Fourier modes round each ring."""

from math import pi

import numpy as np
from numpy.typing import NDArray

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
# Two logarithmic arms of each pitch, from 9 degrees through a straight bar to 9 degrees the other way.
_SPIRALS = np.exp(1j * np.outer([-12, -8, -5, -2.5, 0, 2.5, 5, 8, 12], np.log(RADII))) * _means_over(
    np.interp(RADII / CELLS_PER_RP, (0.1, 0.3, 1.1, 1.5), (0, 1, 1, 0))
)


def profile_features(profile: NDArray[np.float64], lights: NDArray[np.float32]) -> list[NDArray[np.float64]]:
    """The run of the brightness, the radii that hold shares of the light, the centre's peak, and any lens or ring."""
    growth = np.zeros(_RINGS + 1)
    np.add.accumulate(np.maximum(profile, 1e-6) * RADII, out=growth[1:])
    centre = np.log(np.maximum(lights[:, MIDDLE, MIDDLE], 0.2), dtype=np.float64)
    stretched = np.arcsinh(profile[:25] / 0.15)
    slopes = stretched[2:] - stretched[:-2]
    bends = slopes[1:] - slopes[:-1]
    return [
        _NARROW @ profile / 0.1,
        20 * np.interp(_SHARES * growth[-1], growth, _EDGES_RP),
        centre[:-1] - centre[1:],
        np.array([centre[-1], slopes[2:].max(), slopes.min(), bends[2:].min(), bends.max()]),
    ]


def mode_features(frame: Frame, polar: NDArray[np.float32], profile: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """Modes on the galaxy's ellipses, from its major axis, and on circles, where a bar is plainer."""
    modes = polar @ _MODES / (np.maximum(profile, 0.0) + 0.2)[:, None]
    _, _, second, _, fourth = (_NARROW @ modes).T
    first = _WIDE @ modes[:, 1]
    spirals = np.abs(_SPIRALS @ modes[:, 2])
    # Only quantities that a mirror leaves alone are kept: the stronger winding comes last, and the twist is positive.
    spirals = spirals[::-1] if spirals[5:] @ spirals[5:] < spirals[:4] @ spirals[:4] else spirals
    twist = -second.imag if second.imag[1:5].sum() < 0 else second.imag

    circles = Ellipse(MIDDLE, MIDDLE, 1.0, frame.ellipse.angle_rad).sample(frame.light, RADII[:_INNER_RINGS], ANGLES)
    on_sky = circles @ _MODES
    on_sky /= np.maximum(on_sky[:, :1].real, 0) + 0.2
    _, _, bar, _, thinness = (_NARROW[:_INNER_ZONES, :_INNER_RINGS] @ on_sky).T
    bar_size = np.abs(bar)
    return [
        *(second.real / 0.05, twist / 0.05, np.abs(second) / 0.03, fourth.real / 0.02, np.abs(fourth) / 0.015),
        *(np.abs(first.real) / 0.02, np.abs(first.imag) / 0.02, _WIDE @ np.abs(modes[:, 3]) / 0.015, spirals / 0.015),
        *(2 * bar_size, np.abs(bar[1:] - bar[:-1]) / 0.04),
        (thinness * bar.conj() ** 2).real / (0.02 * (bar_size**2 + 1e-4)),
    ]


def spread_features(frame: Frame, lights: NDArray[np.float32]) -> list[NDArray[np.float64]]:
    """Each ring's median, which a star cannot move, and how far its darkest and brightest parts lie from that."""
    ordered = np.sort(frame.ellipse.sample(lights[1], RADII, ANGLES), axis=1)
    median = 0.5 * (ordered[:, ANGLES // 2 - 1] + ordered[:, ANGLES // 2])
    gaps = np.array([median - ordered[:, 3], ordered[:, -4] - median]) ** 2
    gaps += 2 * frame.noise_lacking * frame.noise_under(SIGMAS[1])  # those ranks lie 1.4 sigma from the median
    return [_NARROW @ median / 0.1, (np.sqrt(gaps) / (np.maximum(median, 0) + 0.15) @ _WIDE.T).ravel() / 0.03]
