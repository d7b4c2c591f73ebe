"""Fitting the rival models of a galaxy to one band, and the tests that choose among them.

Arms, bars and dust leave residuals that are large and move together, so on a real galaxy the pixels say less than
chi-squared claims. Every prior, every error and the test for a nucleus therefore count chi-squared in a larger unit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp, hypot, inf, log, nan, sqrt

import numpy as np

from morphology.components.spheroids import NEARLY_SMOOTH, SMOOTH, SPHEROID_N, departure_from_spheroid
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X
from morphology.sersic.scene import FIRST_ORDER_MARGIN, NUCLEUS, Part, SceneFit

SPLIT_GAIN = 20.0
"""The scaled chi-squared that a second part must gain. With four more parameters, noise does so once in 2,000."""

BULGE_PRIOR = {LOG_N: (log(2.0), 0.6), LOG_SIZE: (log(0.2), 0.5)}
"""Mean and sigma of a bulge's ln n, and of the ln of its size over the disc's. Both span the bulges that are known."""

_NUCLEUS_GAIN = 9.0  # in the larger unit: three sigma
_ENVELOPE_GAIN = 20.0  # times the structure that bulge and disc leave
_LARGEST_ENVELOPE = 0.75  # of the light; an exponential that holds more is a disc
_BODY_RP = 2.0
_SURE_DISC_N = 1.3
_DISC_LOG_N_SPREAD = 0.5  # real discs are flatter or steeper than an exponential by about this much
_BULGE_N = 0.5, 8.0
_BULGE_SIZE = 0.01, 1.0  # over the disc's, both as Re sqrt(q)
_BULGE_MIN_Q = 0.3
_LARGEST_UNIT = 250.0  # lets the deepest images overrule the prior, whatever their structure
_ROUNDS = 4
_TOLERANCE = 0.01  # of the unit, so a fit stops within 0.1 standard deviations


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Choice:
    """The fit's parts are the galaxy's, in the order of ``names``, and then its neighbours."""

    fit: SceneFit
    names: tuple[str, ...]  # of bulge, disc and nucleus; a lone spheroid counts as a bulge
    single_n: float  # of the best single profile
    split_gain: float = nan
    rival: SceneFit | None = None  # the disc and bulge that a lone profile was preferred to
    envelope: bool = False  # the disc, kept or not, may be only the outer part of a spheroid


def choose(single: SceneFit, with_nucleus: bool) -> Choice:
    """The best model, given the fit of one profile to the galaxy and one to each neighbour."""
    single = _in_its_unit(single)
    choice = _by_chi_squared(single, with_nucleus)
    if choice.names[:2] != ("disc", "bulge") or choice.fit.fluxes[0] > _LARGEST_ENVELOPE * choice.fit.fluxes[:2].sum():
        return choice
    more = choice.names[2:]
    lone = _with_a_nucleus(single, choice.fit.unit) if more else single
    if lone is None or not lone.fluxes[: 1 + len(more)].all():
        return choice
    if (departure := departure_from_spheroid(lone)) >= SMOOTH:
        return replace(choice, envelope=departure < NEARLY_SMOOTH)
    # No real spheroid is exactly a Sersic profile, so a second part always helps. A disc must also finish the job.
    left = choice.fit.solution.structure(choice.fit.chi2) * lone.scene.noise_unit
    if lone.chi2 - choice.fit.chi2 > _ENVELOPE_GAIN * left:
        return replace(choice, envelope=True)
    return replace(choice, fit=lone, names=("bulge", *more), rival=choice.fit, envelope=True)


def _by_chi_squared(single: SceneFit, with_nucleus: bool) -> Choice:
    disc, bulge = _disc_and_bulge(single)
    plain = _simpler_unless_beaten(single, _fit_split(single, (disc, bulge, *single.parts[1:])), ())
    if not with_nucleus:
        return plain
    both = None
    if plain.fit is not single and _might_win(plain.fit, plain):
        parts = plain.fit.parts
        both = _if_it_wins(_fit_split(plain.fit, (parts[0], bulge, NUCLEUS, *parts[2:])), 2, plain)
    # A disc could beat bulge and disc by its free index alone, so its point source must first have won beside those.
    is_disc = single.parameters[0, LOG_N] + single.nucleus.log_n_change < log(_SURE_DISC_N)
    worth_trying = (plain.fit is single or both or not is_disc) and _might_win(single, plain)
    if worth_trying and (lone := _if_it_wins(_with_a_nucleus(single, plain.fit.unit), 1, plain)):
        return _simpler_unless_beaten(lone, both, ("nucleus",))
    return replace(plain, fit=both, names=("disc", "bulge", "nucleus")) if both and both.fluxes[:2].all() else plain


def _with_a_nucleus(single: SceneFit, unit: float) -> SceneFit | None:
    parts = single.parts[0], NUCLEUS, *single.parts[1:]
    found = single.scene.fit(parts, sky=single.sky, tolerance=_TOLERANCE * unit / single.misfit)
    return found and _in_its_unit(found)


def _simpler_unless_beaten(lone: SceneFit, split: SceneFit | None, more: tuple[str, ...]) -> Choice:
    n = exp(lone.parameters[0, LOG_N])
    gain = nan if split is None else (lone.chi2 - split.chi2 - _outer_gain(lone, split)) / split.misfit
    if split is not None and gain > SPLIT_GAIN and split.fluxes[:2].min() > 0:
        return Choice(fit=split, names=("disc", "bulge", *more), single_n=n, split_gain=gain)
    name = "bulge" if n > SPHEROID_N else "disc"
    return Choice(fit=lone, names=(name, *more), single_n=n, split_gain=gain, rival=split)


def _outer_gain(before: SceneFit, after: SceneFit) -> float:
    """Any fall of chi-squared beyond the galaxy's body. No test counts it: a halo or the sky is the likelier cause."""
    outside = before.scene.radii_pix > _BODY_RP * before.scene.band.rp_pix
    old, new = (fit.solution.best.design[-1, outside] for fit in (before, after))
    return max(float(old @ old - new @ new), 0.0)


def _might_win(fit: SceneFit, plain: Choice) -> bool:
    """Whether, by the score test, a point source added to this fit has a chance in `_if_it_wins`."""
    hoped_for = fit.chi2 - (FIRST_ORDER_MARGIN * fit.nucleus.gain if fit.nucleus.flux > 0 else 0.0)
    return plain.fit.cost - hoped_for > _NUCLEUS_GAIN * _unit(fit, hoped_for)


def _if_it_wins(fit: SceneFit | None, nucleus: int, plain: Choice) -> SceneFit | None:
    """The fit, if its first part and this one have light, and it beats the best model without one, priors included."""
    if fit is None or not (fit.fluxes[0] > 0 and fit.fluxes[nucleus] > 0):
        return None
    gain = plain.fit.cost - fit.cost - _outer_gain(plain.fit, fit)
    return fit if gain > _NUCLEUS_GAIN * fit.unit else None


def _unit(fit: SceneFit, chi2: float) -> float:
    """The rise of chi-squared that marks one standard deviation: 1 for a true model in white noise."""
    return fit.scene.noise_unit * min(fit.solution.structure_unit(chi2), _LARGEST_UNIT)


def _in_its_unit(fit: SceneFit) -> SceneFit:
    return replace(fit, unit=_unit(fit, fit.chi2))


def _fit_split(previous: SceneFit, parts: Sequence[Part]) -> SceneFit | None:
    """Fit a disc, a bulge and the other parts. The prior's weight follows the misfit, so it is eased as that falls.

    A galaxy that shows structure is not trusted to have an exactly exponential disc, which widens its errors.
    """
    fit, weight = previous, inf
    for _ in range(_ROUNDS):
        if fit.unit > weight / 1.5:
            break
        weight = fit.unit
        expected = {parameter: (mean, sigma / sqrt(weight)) for parameter, (mean, sigma) in BULGE_PRIOR.items()}
        parts = parts[0], replace(parts[1], expected=expected), *parts[2:]
        drawn = None if fit is previous else fit.solution.best.drawn
        found = fit.scene.fit(parts, sky=fit.sky, tolerance=_TOLERANCE * weight / fit.misfit, drawn=drawn)
        if found is None:
            break
        unit = _unit(found, found.chi2)
        log_n_doubt = _DISC_LOG_N_SPREAD * sqrt(1 - found.scene.noise_unit / unit)
        fit, parts = replace(found, unit=unit, log_n_doubt=log_n_doubt), found.parts
    return None if fit is previous else fit


def _disc_and_bulge(single: SceneFit) -> tuple[Part, Part]:
    """Starting points: a disc a little larger than the single profile, and a usual bulge that is rounder."""
    start = single.parameters[0].copy()
    shear = hypot(start[SHEAR_1], start[SHEAR_2])
    start[LOG_N], start[LOG_SIZE] = 0.0, min(start[LOG_SIZE] + 0.15, log(0.6 * single.scene.band.rp_pix) - shear)
    rounder = start[SHEAR_1:X] * (0.2 / max(shear, 0.2))
    max_shear = -log(_BULGE_MIN_Q)  # the limit itself is a circle well inside this square
    bulge = Part(
        start=np.array([BULGE_PRIOR[LOG_N][0], BULGE_PRIOR[LOG_SIZE][0], *rounder, 0.0, 0.0]),
        lower=np.array([log(_BULGE_N[0]), log(_BULGE_SIZE[0]), -max_shear, -max_shear, 0.0, 0.0]),
        upper=np.array([log(_BULGE_N[1]), log(_BULGE_SIZE[1]), max_shear, max_shear, 0.0, 0.0]),
        min_q=_BULGE_MIN_Q,
        attached=True,
    )
    return replace(single.parts[0], start=start).holding(LOG_N), bulge
