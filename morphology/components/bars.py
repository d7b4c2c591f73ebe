"""Adding a bar to a disc and a bulge. The disc's second Fourier mode says whether to try, and where.

A free third part would as soon fit arms, a ring or a lens, so priors hold it near to the bar that the modes show.
"""

from dataclasses import replace
from math import exp, isnan, nan, sqrt

import numpy as np

from morphology.components.fitting import fit_split, outer_gain
from morphology.morphometry.disc import RADII_RP, Disc
from morphology.morphometry.fourier import BAR_SPAN, Bar, arms, deprojected, find_bar
from morphology.morphometry.region import Region
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.result import PreparedBand
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y, pack
from morphology.sersic.parts import Part
from morphology.sersic.stage_fit import StageFit

BAR = 2
"""Where the bar stands among the parts."""

_WEAKEST = 0.06  # of the second mode, less these shares of the odd modes and of the arms, which can both mimic it
_PER_LUMPS, _PER_ARMS = 0.5, 0.1
_GAIN = 16.0  # of chi-squared, less this share of the structure that is left: an unbarred model's bulge apes a bar
_SLACK = 0.3
_LEAST_SIGMA = 0.5  # of its flux, in the larger unit

_N, _USUAL_N, _LOG_N_SPREAD = (0.3, 1.0), 0.45, 0.3
_USUAL_Q, _MIN_Q, _SHEAR_SPREAD = 0.3, 0.08, 0.25  # the first is in the disc's plane
_RE_PER_LENGTH, _LOG_SIZE_SPREAD, _SIZE_RANGE = 0.57, 0.2, 2.0
_DISC_SHEAR_SPREAD = 0.05  # about that of the outer isophotes
_BULGE_FLATTENING, _BULGE_SHEAR_SPREAD = 0.3, 0.08  # a bulge has about this share of its disc's shear


def with_a_bar(split: StageFit, bulge: Part) -> StageFit | None:
    """The fit with a bar too, if there is one. ``bulge`` starts afresh, since the split's may have fitted the bar."""
    if (bar := _seen_in(split.scene.band)) is None:
        return None
    shear = pack(1.0, 1.0, bar.disc.q, bar.disc.angle_rad, 0.0, 0.0)
    disc = replace(split.parts[0], expected={each: (shear[each], _DISC_SHEAR_SPREAD) for each in (SHEAR_1, SHEAR_2)})
    rounder = {each: (_BULGE_FLATTENING * shear[each], _BULGE_SHEAR_SPREAD) for each in (SHEAR_1, SHEAR_2)}
    parts = disc, replace(bulge, expected=bulge.expected | rounder), _part(bar, split.scene.band), *split.parts[BAR:]
    if (fit := fit_split(split, parts)) is None or not fit.shares[0] > 0:
        return None
    gain = (split.chi2 - fit.chi2 - outer_gain(split, fit)) / fit.scene.noise_unit
    gradient = fit.band_weights @ np.array([view.flux_gradients[BAR] for view in fit.views])
    is_lit = fit.shares[BAR] > _LEAST_SIGMA * sqrt(fit.unit * gradient @ fit.solution.stated @ gradient)
    return fit if is_lit and gain > _GAIN - _SLACK * fit.solution.structure(fit.chi2) else None


def _seen_in(band: PreparedBand) -> Bar | None:
    disc = band.profile and deprojected(Region.of(band, band.profile, nan))
    if disc is None or (bar := find_bar(disc)).strength <= _WEAKEST:
        return None
    armed = arms(disc, bar.length_rp)[0]
    mimicked = _PER_LUMPS * _lumpiness(disc, bar.length_rp) + _PER_ARMS * (0.0 if isnan(armed) else armed)
    return bar if bar.strength - mimicked > _WEAKEST else None


def _lumpiness(disc: Disc, length_rp: float) -> float:
    """The rms of the first and third modes over the light, along the bar. A bar has neither."""
    weights = ((length_rp > RADII_RP) & (length_rp < BAR_SPAN * RADII_RP)) / RADII_RP
    powers = (abs(disc.modes[1]) ** 2 + abs(disc.modes[3]) ** 2) / np.maximum(
        disc.modes[0].real, 3 * np.sqrt(disc.variances)
    ) ** 2
    return sqrt(weights @ powers / max(weights.sum(), 1e-9))


def _part(bar: Bar, band: PreparedBand) -> Part:
    ellipse, growth = Ellipse(0.0, 0.0, _USUAL_Q, bar.angle_rad).transformed(bar.disc.from_circle.tolist(), 0.0, 0.0)
    re_pix = _RE_PER_LENGTH * growth * bar.length_rp * band.rp_pix
    start = pack(_USUAL_N, re_pix, ellipse.q, ellipse.angle_rad, 0.0, 0.0)
    spreads = {LOG_N: _LOG_N_SPREAD, LOG_SIZE: _LOG_SIZE_SPREAD, SHEAR_1: _SHEAR_SPREAD, SHEAR_2: _SHEAR_SPREAD}
    size = exp(start[LOG_SIZE])
    part = Part.inner(start[:X], _N, (size / _SIZE_RANGE, size * _SIZE_RANGE), _MIN_Q)
    return replace(part, attached=(X, Y), expected={key: (start[key], spread) for key, spread in spreads.items()})
