"""Telling a spheroid by its light: concentrated, not flat, and close to one smooth profile."""

from math import inf, log, sqrt

import numpy as np

from morphology.sersic.parameters import LOG_N, unpack_ellipse
from morphology.sersic.stage_fit import StageFit

SPHEROID_N = 2.0
"""A lone profile is a spheroid above this index, and a disc below it."""

SMOOTH, NEARLY_SMOOTH = 0.12, 0.18
"""Limits of `departure_from_spheroid`. Most ellipticals have 0.04 to 0.1, and most spirals 0.13 to 0.45."""

_FLATTEST_Q = 0.5  # few ellipticals are flatter than E5


def departure_from_spheroid(fit: StageFit) -> float:
    """The rms of a lone profile's residuals over its model within Rp, weighted by light and less the noise's share.

    It is infinite if the profile is too shallow or too flat for a spheroid.
    """
    if fit.parameters[0, LOG_N] <= log(SPHEROID_N) or unpack_ellipse(fit.parameters[0])[1] <= _FLATTEST_Q:
        return inf
    scene, cells, model = fit.scene, fit.scene.cells, fit.model()
    inside = (scene.radii_pix < scene.band.rp_pix) & (cells.inverse_error > 0) & (model > 0)
    if not inside.any():
        return inf
    squares = (fit.residuals()[inside] ** 2 - 1) / (model[inside] * cells.inverse_error[inside]) ** 2
    return sqrt(max(np.average(squares, weights=model[inside] * cells.squares[inside, 2] ** 2), 0.0))
