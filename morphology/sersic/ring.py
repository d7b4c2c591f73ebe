"""A ring of light that is Gaussian in radius. It is smooth, so the seeing only widens it.

Its ellipse is that of a profile with the same parameters, and its n stands for its width.
"""

from math import exp, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.images import FWHM_PER_SIGMA
from morphology.sersic.algebra import Vector
from morphology.sersic.gaussians import BY_LOG_N, BY_X, BY_XX, BY_XY, BY_Y, BY_YY, ROWS, VALUE
from morphology.sersic.parameters import LOG_N, X, Y, shape_of
from morphology.sersic.scene import Scene

WIDTH_PER_N = 0.1
"""A ring's sigma over its radius, for each unit of n."""


def draw_ring(rows: NDArray[np.float32], parameters: Vector, scene: Scene) -> None:
    """Fill in the rows of a ring of unit flux. The derivatives leave out how the seeing's share changes."""
    xx, xy, yy = shape_of(parameters, np.zeros((6, ROWS)))
    area = xx * yy - xy * xy
    a, b, c = yy / area, -xy / area, xx / area
    x, y = scene.cells.x - parameters[X], scene.cells.y - parameters[Y]
    u, v = a * x + b * y, b * x + c * y
    radii = np.sqrt(u * x + v * y + 1e-12)
    u, v, own = u / radii, v / radii, (WIDTH_PER_N * exp(parameters[LOG_N])) ** 2
    variance = own + (scene.band.psf_fwhm_pix / FWHM_PER_SIGMA) ** 2 * (u * u + v * v)
    fall = (radii - 1) / variance
    light = np.exp(np.maximum(-0.5 * fall * (radii - 1), -30)) / (2 * pi * sqrt(2 * pi * area) * np.sqrt(variance))
    rows[VALUE] = light
    rows[BY_LOG_N] = light * own * (fall * fall - 1 / variance)
    rows[BY_XX] = light * (fall * radii * u * u - a) / 2
    rows[BY_XY] = light * (fall * radii * u * v - b)
    rows[BY_YY] = light * (fall * radii * v * v - c) / 2
    rows[BY_X] = light * fall * u
    rows[BY_Y] = light * fall * v
