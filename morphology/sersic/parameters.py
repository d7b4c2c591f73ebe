"""The parameters that a 2D fit moves, and the galaxy that they describe.

They are ln n, ln(Rn sqrt(q)), two components of the shear, and the centre's offset from the renderer's origin. The
shear, -ln(q) / 2 * (cos 2 angle, sin 2 angle), stays smooth through round galaxies, where the angle has no meaning.
A point source has a ln size of minus infinity.
"""

from math import atan2, cos, cosh, exp, hypot, inf, log, pi, sin, sinh

import numpy as np

from morphology.sersic.algebra import Vector
from morphology.sersic.gaussians import BY_LOG_N, BY_X, BY_XX, BY_Y, ROWS
from morphology.sersic.law import POINT_SOURCE, gaussian_expansion
from morphology.sersic.rendering import Galaxy

LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y = range(6)

_ROUND = 1e-9  # a shear below this is treated as this, in quotients that have a limit at zero
_PLAIN_CHAIN = np.zeros((6, ROWS))
_PLAIN_CHAIN[[LOG_N, X, Y], [BY_LOG_N, BY_X, BY_Y]] = 1.0


def pack(n: float, re_pix: float, q: float, angle_rad: float, x_pix: float, y_pix: float) -> Vector:
    shear = -log(q) / 2
    log_size = log(re_pix) - shear if re_pix else -inf
    return np.array([log(n), log_size, shear * cos(2 * angle_rad), shear * sin(2 * angle_rad), x_pix, y_pix])


def unpack_ellipse(parameters: Vector) -> tuple[float, float, float]:
    """(Rn, q, angle)."""
    shear = hypot(parameters[SHEAR_1], parameters[SHEAR_2])
    angle_rad = (atan2(parameters[SHEAR_2], parameters[SHEAR_1]) / 2 + pi) % pi
    return exp(parameters[LOG_SIZE] + shear), exp(-2 * shear), angle_rad


def galaxy_of(parameters: Vector) -> tuple[Galaxy, Vector]:
    """The galaxy, and the matrix that turns its rendered rows into a derivative by each parameter."""
    log_n, log_size, shear_1, shear_2, x_pix, y_pix = parameters.tolist()
    area, shear = exp(2 * log_size), max(hypot(shear_1, shear_2), _ROUND)
    even, odd = area * cosh(2 * shear), area * sinh(2 * shear) / shear
    odd_slope = (2 * even - odd) / shear**2 if shear > 1e-4 else 8 * area / 3  # (d odd / d shear) / shear
    xx, xy, yy = even + odd * shear_1, odd * shear_2, even - odd * shear_1
    out_xx, out_xy, out_yy = 2 * odd + odd_slope * shear_1, odd_slope * shear_2, 2 * odd - odd_slope * shear_1
    chain = _PLAIN_CHAIN.copy()
    chain[LOG_SIZE:X, BY_XX:BY_X] = (
        (2 * xx, 2 * xy, 2 * yy),
        (shear_1 * out_xx + odd, shear_1 * out_xy, shear_1 * out_yy - odd),
        (shear_2 * out_xx, shear_2 * out_xy + odd, shear_2 * out_yy),
    )
    expansion = gaussian_expansion(exp(log_n)) if area else POINT_SOURCE
    return Galaxy(expansion=expansion, shape=np.array([xx, xy, yy]), x_pix=x_pix, y_pix=y_pix), chain
