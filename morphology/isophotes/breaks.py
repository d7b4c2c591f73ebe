"""Whether a disc's profile is two exponentials that meet, and where."""

from typing import NamedTuple

import numpy as np

from morphology.isophotes.rings import Array

_PLACES = np.linspace(0.0, 1.0, 48)
_POWERS = np.array([3.0, 2.0, 1.5, 0.5, 0.1, -1.0, -2.0])  # ln I as these powers of the radius bends without a break
_BULGE_POWER = -4.0
_ROUGHNESS = 0.02  # of ln I from ring to ring, in a disc that is as good as exponential
_SIDE_RINGS = 3
FEWEST_RINGS = 2 * _SIDE_RINGS + 2


class Break(NamedTuple):
    radius: float
    error: float
    inner_scale: float
    outer_scale: float
    gain: float  # the fall of chi-squared from one exponential
    gain_over_bend: float  # and from the best smooth curve
    at_end: bool  # it would lie as well at either end of the radii that were tried


def best_break(radius: Array, intensity: Array, noise: Array, sky_error: float) -> Break:
    """Fit ln I. Every model has a line, the steep tail of a bulge and an offset of the sky; each adds one term."""
    weight, scaled = 1 / np.hypot(noise / intensity, _ROUGHNESS), radius / radius[0]
    first, last = scaled[_SIDE_RINGS - 1], scaled[-_SIDE_RINGS]
    places = first * (last / first) ** _PLACES
    terms = np.zeros((5 + _POWERS.size + places.size, radius.size + 1))  # the last column holds the sky to its error
    body = terms[:, :-1]
    body[0], body[1], body[2], body[3] = 1.0, scaled, scaled**_BULGE_POWER, sky_error / intensity
    body[4], body[5 : -places.size] = np.log(intensity), scaled ** _POWERS[:, None]
    body[-places.size :] = np.maximum(scaled - places[:, None], 0.0)
    body *= weight
    terms[3, -1] = 1.0
    shared = terms[:4]
    amounts = np.linalg.solve(shared @ shared.T, shared @ terms[4:].T)
    left = terms[4:] - amounts.T @ shared
    products, squares = left @ left[0], np.einsum("ij,ij->i", left, left)
    gains = products * products / squares
    kinks, bends = gains[-places.size :], gains[1 : -places.size]
    best = int(kinks.argmax())
    unit = max((squares[0] - kinks[best]) / (radius.size - 5), 1.0)  # arms and rings roughen a real disc
    chances = np.exp((kinks - kinks[best]) / (2 * unit))
    chances /= chances.sum()
    mean, own = chances @ places, best - places.size
    change = products[own] / squares[own]
    slope = amounts[1, 0] - change * amounts[1, own]
    return Break(
        radius=mean * radius[0],
        error=np.sqrt(chances @ (places - mean) ** 2) * radius[0],
        inner_scale=-radius[0] / slope,
        outer_scale=-radius[0] / (slope + change),
        gain=kinks[best] / unit,
        gain_over_bend=(kinks[best] - bends.max()) / unit,
        at_end=max(chances[0], chances[-1]) > 0.5 * chances[best],
    )
