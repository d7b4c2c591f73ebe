"""The parameters that a 2D fit moves, and the shape that they describe.

They are ln n, ln(Rn sqrt(q)), two components of the shear, and the centre's offset from the renderer's origin. The
shear, -ln(q) / 2 * (cos 2 angle, sin 2 angle), stays smooth through round galaxies, where the angle has no meaning.
A point source has a ln size of minus infinity.
"""

from math import atan2, cos, cosh, exp, hypot, inf, log, pi, sin, sinh

import numpy as np

from morphology.compiling import kernel
from morphology.sersic.algebra import Vector
from morphology.sersic.gaussians import BY_LOG_N, BY_X, BY_XX, BY_Y, Covariance

LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y = range(6)

_ROUND = 1e-9  # a shear below this is treated as this, in quotients that have a limit at zero


def pack(n: float, re_pix: float, q: float, angle_rad: float, x_pix: float, y_pix: float) -> Vector:
    shear = -log(q) / 2
    log_size = log(re_pix) - shear if re_pix else -inf
    return np.array([log(n), log_size, shear * cos(2 * angle_rad), shear * sin(2 * angle_rad), x_pix, y_pix])


def unpack_ellipse(parameters: Vector) -> tuple[float, float, float]:
    """(Rn, q, angle)."""
    shear = hypot(parameters[SHEAR_1], parameters[SHEAR_2])
    angle_rad = (atan2(parameters[SHEAR_2], parameters[SHEAR_1]) / 2 + pi) % pi
    return exp(parameters[LOG_SIZE] + shear), exp(-2 * shear), angle_rad


@kernel(nogil=True, error_model="numpy")
def shape_of(parameters: Vector, chain: Vector) -> Covariance:
    """The matrix whose eigenvalues are the half-light semi-axes squared.

    ``chain`` comes in empty, and becomes the matrix that turns drawn rows into a derivative by each parameter.
    """
    shear_1, shear_2 = parameters[SHEAR_1], parameters[SHEAR_2]
    area, shear = exp(2 * parameters[LOG_SIZE]), max(hypot(shear_1, shear_2), _ROUND)
    even, odd = area * cosh(2 * shear), area * sinh(2 * shear) / shear
    odd_slope = (2 * even - odd) / shear**2 if shear > 1e-4 else 8 * area / 3  # (d odd / d shear) / shear
    shape = even + odd * shear_1, odd * shear_2, even - odd * shear_1
    outward = 2 * odd + odd_slope * shear_1, odd_slope * shear_2, 2 * odd - odd_slope * shear_1
    for k in range(3):  # xx, xy and yy
        chain[LOG_SIZE, BY_XX + k] = 2 * shape[k]
        chain[SHEAR_1, BY_XX + k] = shear_1 * outward[k] + odd * (1 - k)
        chain[SHEAR_2, BY_XX + k] = shear_2 * outward[k] + odd * (k == 1)
    chain[LOG_N, BY_LOG_N] = chain[X, BY_X] = chain[Y, BY_Y] = 1.0
    return shape
