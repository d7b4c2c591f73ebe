"""Telling a spheroid by its light: concentrated, not flat, and close to one smooth profile."""

from math import log

import numpy as np

from morphology.preparation.prepare import ellipse_of
from morphology.sersic.parameters import LOG_N, unpack_ellipse
from morphology.sersic.scene import SceneFit

SPHEROID_N = 2.0
"""A lone profile is a spheroid above this index, and a disc below it."""

_FLATTEST_Q = 0.5  # few ellipticals are flatter than E5
_ROUGHEST = 0.12  # ellipticals depart from their profile by 4 to 10%, and spirals by 13 to 45%


def looks_like_a_spheroid(lone: SceneFit) -> bool:
    """Whether the galaxy does, given its fit by one profile and perhaps a nucleus."""
    profile = lone.parameters[0]
    concentrated = profile[LOG_N] > log(SPHEROID_N)
    return bool(concentrated and unpack_ellipse(profile)[1] > _FLATTEST_Q and _departure_squared(lone) < _ROUGHEST**2)


def _departure_squared(fit: SceneFit) -> float:
    """The mean square of the residuals over the model within Rp, weighted by light and less the noise's share."""
    scene, cells, best = fit.scene, fit.scene.cells, fit.solution.best
    model = fit.fluxes @ best.drawn[0][:, 0]
    radii = ellipse_of(scene.band).moved_to(0.0, 0.0).radius_at(cells.x, cells.y)
    inside = (radii < scene.band.rp_pix) & (cells.inverse_error > 0) & (model > 0)
    if not inside.any():
        return np.inf
    squares = (best.design[-1, inside] ** 2 - 1) / (model[inside] * cells.inverse_error[inside]) ** 2
    return float(np.average(squares, weights=model[inside] * cells.squares[inside, 2] ** 2))
