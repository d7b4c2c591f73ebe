"""The parameters that the 2D fit moves, and the galaxy that they describe.

They are ln n, ln(Rn sqrt(q)), two components of the shear, and the centre's offset from the renderer's origin. The
shear, -ln(q) / 2 * (cos 2 angle, sin 2 angle), stays smooth through round galaxies, where the angle has no meaning.
"""

from math import atan2, cos, cosh, exp, hypot, log, pi, sin, sinh

import numpy as np

from morphology.sersic.law import gaussian_expansion
from morphology.sersic.rendering import Galaxy
from morphology.sersic.search import Vector

LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y = range(6)

_ROUND = 1e-9  # a shear below this is treated as this, in quotients that have a limit at zero


def pack(n: float, re_pix: float, q: float, angle_rad: float, x_pix: float, y_pix: float) -> Vector:
    shear = -log(q) / 2
    return np.array([log(n), log(re_pix) - shear, shear * cos(2 * angle_rad), shear * sin(2 * angle_rad), x_pix, y_pix])


def unpack_ellipse(parameters: Vector) -> tuple[float, float, float]:
    """(Rn, q, angle)."""
    shear = hypot(parameters[SHEAR_1], parameters[SHEAR_2])
    angle_rad = (atan2(parameters[SHEAR_2], parameters[SHEAR_1]) / 2 + pi) % pi
    return exp(parameters[LOG_SIZE] + shear), exp(-2 * shear), angle_rad


def galaxy_of(parameters: Vector) -> tuple[Galaxy, Vector]:
    """The galaxy, and the matrix that turns its rendered rows into the solver's: one per parameter, then the model."""
    log_n, log_size, shear_1, shear_2, x_pix, y_pix = parameters.tolist()
    area, shear = exp(2 * log_size), max(hypot(shear_1, shear_2), _ROUND)
    even, odd = area * cosh(2 * shear), area * sinh(2 * shear) / shear
    odd_slope = (2 * even - odd) / shear**2 if shear > 1e-4 else 8 * area / 3  # (d odd / d shear) / shear
    shape = np.array([even + odd * shear_1, odd * shear_2, even - odd * shear_1])
    radial = np.array([2 * odd + odd_slope * shear_1, odd_slope * shear_2, 2 * odd - odd_slope * shear_1])
    chain = np.zeros((7, 7))
    chain[LOG_N, 1] = chain[X, 5] = chain[Y, 6] = chain[-1, 0] = 1.0
    chain[LOG_SIZE, 2:5] = 2 * shape
    chain[SHEAR_1, 2:5] = shear_1 * radial + (odd, 0.0, -odd)
    chain[SHEAR_2, 2:5] = shear_2 * radial + (0.0, odd, 0.0)
    return Galaxy(expansion=gaussian_expansion(exp(log_n)), shape=shape, x_pix=x_pix, y_pix=y_pix), chain
