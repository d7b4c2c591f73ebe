"""Adding a bar to a disc and a bulge. The disc's second Fourier mode says whether to try, and where.

A free third part would as soon fit arms, a ring or a lens, so priors hold it near to the bar that the modes show.
"""

from dataclasses import replace
from math import exp, sqrt

import numpy as np

from morphology.components.fitting import fit_split, outer_gain
from morphology.components.signs import Signs
from morphology.morphometry.fourier import FLATTEST_Q, Bar
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.result import PreparedBand
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y, pack, unpack_ellipse
from morphology.sersic.parts import Part
from morphology.sersic.stage_fit import StageFit

BAR = 2
"""Where the bar stands among the parts."""

_PLAIN, _PLAIN_PER_CHANCE = 0.06, 0.1  # a plain bar's strength, and the extra needed where isophotes may twist
_FAINT, _USUAL_LENGTH_RP = 0.04, 0.6  # a weaker mode gives no length or angle
_SMOOTH = 0.07  # the strength of arms, under which the pixels alone can show a bar
BAR_GAIN = 16.0  # of chi-squared, and then this share of the structure that the barred model leaves:
_PER_LEFT_IF_PLAIN, _PER_LEFT_IF_FAINT = -0.3, 1.0  # a plain bar may fit worse, since a free bulge can ape it
_ROUNDEST_Q = 0.55  # in the disc's plane
_LEAST_SIGMA = 0.5  # of its flux, in the larger unit

_N, _USUAL_N, _LOG_N_SPREAD = (0.3, 1.0), 0.45, 0.3
_USUAL_Q, _MIN_Q, _SHEAR_SPREAD = 0.3, 0.08, 0.25  # the first is in the disc's plane
_RE_PER_LENGTH, _LOG_SIZE_SPREAD, _SIZE_RANGE = 0.57, 0.2, 2.0
_DISC_SHEAR_SPREAD = 0.05  # about that of the outer isophotes
_BULGE_FLATTENING, _BULGE_SHEAR_SPREAD = 0.3, 0.08  # a bulge has about this share of its disc's shear


def with_a_bar(split: StageFit, bulge: Part, signs: Signs, spheroid_chance: float) -> StageFit | None:
    """The fit with a bar too, if there is one. ``bulge`` starts afresh, since the split's may have fitted the bar."""
    is_plain = signs.bar_strength > _PLAIN + _PLAIN_PER_CHANCE * spheroid_chance
    may_hide = signs.arm_strength < _SMOOTH and split.solution.structure(split.chi2) > 0
    if (bar := signs.bar) is None or not (is_plain or may_hide):
        return None
    if signs.bar_strength < _FAINT:  # along the major axis, its mode cancels that of a round bulge
        bar = replace(bar, length_rp=_USUAL_LENGTH_RP, angle_rad=0.0)
    shear = pack(1.0, 1.0, bar.disc.q, bar.disc.angle_rad, 0.0, 0.0)
    disc = replace(split.parts[0], expected={each: (shear[each], _DISC_SHEAR_SPREAD) for each in (SHEAR_1, SHEAR_2)})
    rounder = {each: (_BULGE_FLATTENING * shear[each], _BULGE_SHEAR_SPREAD) for each in (SHEAR_1, SHEAR_2)}
    parts = disc, replace(bulge, expected=bulge.expected | rounder), _part(bar, split.scene.band), *split.parts[BAR:]
    if (fit := fit_split(split, parts)) is None or not fit.shares[0] > 0 or not _looks_like_a_bar(fit):
        return None
    gain = (split.chi2 - fit.chi2 - outer_gain(split, fit)) / fit.scene.noise_unit
    gradient = fit.band_weights @ np.array([view.flux_gradients[BAR] for view in fit.views])
    is_lit = fit.shares[BAR] > _LEAST_SIGMA * sqrt(fit.unit * gradient @ fit.solution.stated @ gradient)
    per_left = _PER_LEFT_IF_PLAIN if is_plain else _PER_LEFT_IF_FAINT
    return fit if is_lit and gain > BAR_GAIN + per_left * fit.solution.structure(fit.chi2) else None


def _part(bar: Bar, band: PreparedBand) -> Part:
    ellipse, growth = Ellipse(0.0, 0.0, _USUAL_Q, bar.angle_rad).transformed(bar.disc.from_circle.tolist(), 0.0, 0.0)
    re_pix = _RE_PER_LENGTH * growth * bar.length_rp * band.rp_pix
    start = pack(_USUAL_N, re_pix, ellipse.q, ellipse.angle_rad, 0.0, 0.0)
    spreads = {LOG_N: _LOG_N_SPREAD, LOG_SIZE: _LOG_SIZE_SPREAD, SHEAR_1: _SHEAR_SPREAD, SHEAR_2: _SHEAR_SPREAD}
    size = exp(start[LOG_SIZE])
    part = Part.inner(start[:X], _N, (size / _SIZE_RANGE, size * _SIZE_RANGE), _MIN_Q)
    return replace(part, attached=(X, Y), expected={key: (start[key], spread) for key, spread in spreads.items()})


def _looks_like_a_bar(fit: StageFit) -> bool:
    """And not like a flattened bulge, or the thin disc or round bulge of a galaxy seen edge-on."""
    (disc_re_pix, *disc_shape), (re_pix, *shape) = (unpack_ellipse(fit.parameters[part]) for part in (0, BAR))
    disc = Ellipse(0.0, 0.0, *disc_shape)
    in_disc, _ = Ellipse(0.0, 0.0, *shape).transformed(np.linalg.inv(disc.from_circle).tolist(), 0.0, 0.0)
    return disc.q > FLATTEST_Q and in_disc.q < _ROUNDEST_Q and fit.scene.band.psf_fwhm_pix < re_pix < disc_re_pix
