"""The chance that a fitted disc is only the envelope of a spheroid.

No real elliptical is exactly a Sersic profile, so an exponential always improves its fit.
"""

from math import exp, sqrt

from morphology.components.fitting import share_of
from morphology.components.signs import Signs
from morphology.sersic.parameters import LOG_N, unpack_ellipse
from morphology.sersic.stage_fit import StageFit

SPHEROID_N = 2.0
"""A lone profile is a spheroid above this index, and a disc below it."""

_AT_BEST = 0.8  # even the most spheroid-like galaxies include lenticulars seen face-on
_NEGLIGIBLE = 0.03

# Each sign scales the chance, from nothing at the first value to all of it at the second.
_INDEX = 1.8, 2.5
_AXIS_RATIO = 0.45, 0.6  # few ellipticals are flatter than E5
_DISC_SHARE = 0.8, 0.68
_DISCINESS = 0.02, 0.01
_COLOUR_CONTRAST = 0.15, 0.08  # an envelope has nearly the colour of the light within it
_ARM_STRENGTH = 0.16, 0.1
_DEPARTURE = 0.15, 0.08  # most ellipticals have 0.04 to 0.1, and most spirals 0.13 to 0.45
_STRUCTURE = -15.0, 20.0  # the chi-squared that the split leaves; where noise hides all of it, it hides arms too

_LEFT_PER_GAIN = 0.03  # an envelope leaves more structure than this, and a true disc can leave none
_UNSEEN_STRUCTURE = 3.0


def spheroid_chance(lone: StageFit, split: StageFit, signs: Signs) -> float:
    """From the fit of one profile, and that of a disc and a bulge which beat it."""
    left, gain = split.solution.structure(split.chi2), (lone.chi2 - split.chi2) / split.scene.noise_unit
    chance = _AT_BEST / (1 + (_LEFT_PER_GAIN * gain / (left + _UNSEEN_STRUCTURE)) ** 2)
    for value, ends in (
        (exp(lone.parameters[0, LOG_N]), _INDEX),
        (unpack_ellipse(lone.parameters[0])[1], _AXIS_RATIO),
        (split.shares[0] / split.shares[:2].sum(), _DISC_SHARE),
        (signs.disciness, _DISCINESS),
        (_colour_contrast(split), _COLOUR_CONTRAST),
        (signs.arm_strength, _ARM_STRENGTH),
        (left, _STRUCTURE),
    ):
        chance *= _ramp(float(value), *ends)
    if chance > _NEGLIGIBLE:
        chance *= _ramp(_departure(lone), *_DEPARTURE)
    return chance if chance > _NEGLIGIBLE else 0.0


def _ramp(value: float, none: float, whole: float) -> float:
    return min(max((value - none) / (whole - none), 0.0), 1.0)


def _colour_contrast(split: StageFit) -> float:
    """The most by which another band's share of the disc differs from the first's, less the error of that."""
    (first, by_first), *others = (share_of(split, 2, 0, band) for band in range(len(split.views)))
    gaps = ((share - first, gradient - by_first) for share, gradient in others)
    return max((abs(gap) - sqrt(split.unit * by @ split.solution.stated @ by) for gap, by in gaps), default=0.0)


def _departure(fit: StageFit) -> float:
    """The rms of a lone profile's residuals over its model within Rp, weighted by light and less the noise's share."""
    scene, cells, model = fit.scene, fit.scene.cells, fit.model()
    inside = (scene.radii_pix < scene.band.rp_pix) & (cells.inverse_error > 0) & (model > 0)
    squares = (fit.residuals()[inside] ** 2 - 1) / (model[inside] * cells.inverse_error[inside]) ** 2
    weights = model[inside] * cells.squares[inside, 2] ** 2
    return sqrt(max(weights @ squares / weights.sum(), 0.0)) if inside.any() else 1.0
