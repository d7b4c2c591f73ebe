"""Fitting a disc with a bulge and other parts, and the unit in which their chi-squared is counted.

Arms and dust leave residuals that are large and move together, so on a real galaxy the pixels say less than
chi-squared claims. Every prior, every error and the tests for a nucleus and a bar therefore count it in a larger unit.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import hypot, inf, log, sqrt

import numpy as np

from morphology.sersic.algebra import Vector, identity
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X
from morphology.sersic.parts import Part
from morphology.sersic.settings import Indices
from morphology.sersic.stage import Stage
from morphology.sersic.stage_fit import StageFit

BULGE_PRIOR = {LOG_N: (log(2.0), 0.6), LOG_SIZE: (log(0.2), 0.5)}
"""Mean and sigma of a bulge's ln n, and of the ln of its size over the disc's. Both span the bulges that are known."""

_BODY_RP = 2.0
_DISC_LOG_N_SPREAD = 0.5  # real discs are flatter or steeper than an exponential by about this much
_BULGE_N = 0.5, 8.0
_BULGE_SIZE = 0.01, 1.0  # over the disc's, both as Re sqrt(q)
_BULGE_MIN_Q = 0.3
_LARGEST_UNIT = 250.0  # lets the deepest images overrule the prior, whatever their structure
_ROUNDS = 4
_TOLERANCE = 0.01  # of the unit, so a fit stops within 0.1 standard deviations


def unit_of(fit: StageFit, chi2: float) -> float:
    """The rise of chi-squared that marks one standard deviation: 1 for a true model in white noise."""
    return fit.scene.noise_unit * min(fit.solution.structure_unit(chi2), _LARGEST_UNIT)


def in_its_unit(fit: StageFit) -> StageFit:
    return replace(fit, unit=unit_of(fit, fit.chi2))


def outer_gain(before: StageFit, after: StageFit) -> float:
    """Any fall of chi-squared beyond the galaxy's body. No test counts it: a halo or the sky is the likelier cause."""
    gain = 0.0
    for band, scene in enumerate(before.stage.scenes):
        outside = scene.radii_pix > _BODY_RP * scene.band.rp_pix
        old, new = (fit.residuals(band)[outside] for fit in (before, after))
        gain += max(float(old @ old - new @ new), 0.0)
    return gain


def share_of(fit: StageFit, count: int, part: int, band: int) -> tuple[float, Vector]:
    """A part's share of the light of the first ``count``, and its gradient by the fit's unknowns."""
    fluxes = fit.fluxes[band, :count]
    share = float(fluxes[part]) / (total := fluxes.sum() or 1.0)
    return share, (identity(count)[part] - share) / total @ fit.views[band].flux_gradients[:count]


def fit_lone(previous: StageFit, parts: Sequence[Part], unit: float) -> StageFit | None:
    found = previous.stage.fit(parts, previous, tolerance=_TOLERANCE * unit / previous.misfit)
    return found and in_its_unit(found)


def fit_split(previous: StageFit, parts: Sequence[Part]) -> StageFit | None:
    """Fit a disc and the other parts. The priors' weight follows the misfit, so it is eased as that falls.

    A galaxy that shows structure is not trusted to have an exactly exponential disc, which widens its errors.
    """
    fit, weight, stage = previous, inf, previous.stage
    if stage.scenes[1:]:  # the first band alone comes most of the way, at a fraction of the cost
        unit = max(previous.unit * previous.signals[0] / previous.signals.sum(), stage.scene.noise_unit)
        rough = Stage(stage.scene).fit(parts, previous, tolerance=10 * _TOLERANCE * unit / previous.misfit, trust=unit)
        parts = rough.parts if rough and rough.fluxes.all() else parts
    for _ in range(_ROUNDS):
        if fit.unit > weight / 1.5:
            break
        weight = fit.unit
        found = stage.fit(
            parts, fit, tolerance=_TOLERANCE * weight / fit.misfit, trust=weight, resuming=fit is not previous
        )
        if found is None:
            break
        unit = unit_of(found, found.chi2)
        log_n_doubt = _DISC_LOG_N_SPREAD * sqrt(1 - found.scene.noise_unit / unit)
        fit, parts = replace(found, unit=unit, log_n_doubt=log_n_doubt), found.parts
    return None if fit is previous else fit


def disc_and_bulge(single: StageFit, indices: Indices) -> tuple[Part, Part]:
    """Starting points: a disc a little larger than the single profile, and a usual bulge that is rounder."""
    start = single.parameters[0].copy()
    shear = hypot(start[SHEAR_1], start[SHEAR_2])
    start[LOG_N], start[LOG_SIZE] = 0.0, min(start[LOG_SIZE] + 0.15, log(0.6 * single.scene.band.rp_pix) - shear)
    rounder = start[SHEAR_1:X] * (0.2 / max(shear, 0.2))
    bulge = Part.inner(
        np.array([BULGE_PRIOR[LOG_N][0], BULGE_PRIOR[LOG_SIZE][0], *rounder]), _BULGE_N, _BULGE_SIZE, _BULGE_MIN_Q
    )
    return replace(single.parts[0], start=start, varies=False).holding(LOG_N), replace(
        bulge.with_index(indices), expected=BULGE_PRIOR
    )
