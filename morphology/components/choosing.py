"""The tests that choose among the rival models of a galaxy, on all its bands together."""

from dataclasses import dataclass, replace
from math import exp, log, nan

from morphology.components.fitting import disc_and_bulge, fit_lone, fit_split, in_its_unit, outer_gain, unit_of
from morphology.components.spheroids import NEARLY_SMOOTH, SMOOTH, SPHEROID_N, departure_from_spheroid
from morphology.sersic.parameters import LOG_N
from morphology.sersic.parts import NUCLEUS
from morphology.sersic.stage_fit import FIRST_ORDER_MARGIN, StageFit

SPLIT_GAIN = 20.0
"""The scaled chi-squared that a second part must gain. With four more parameters, noise does so once in 2,000."""

_NUCLEUS_GAIN = 9.0  # in the larger unit: three sigma
_ENVELOPE_GAIN = 20.0  # times the structure that bulge and disc leave
_LARGEST_ENVELOPE = 0.75  # of the light; an exponential that holds more is a disc
_SURE_DISC_N = 1.3


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Choice:
    """The fit's parts are the galaxy's, in the order of ``names``, and then its neighbours."""

    fit: StageFit
    names: tuple[str, ...]  # of bulge, disc and nucleus; a lone spheroid counts as a bulge
    single_n: float  # of the best single profile
    split_gain: float = nan
    rival: StageFit | None = None  # the disc and bulge that a lone profile was preferred to
    envelope: bool = False  # the disc, kept or not, may be only the outer part of a spheroid


def choose(single: StageFit, with_nucleus: bool) -> Choice:
    """The best model, given the fit of one profile to the galaxy and one to each neighbour."""
    single = in_its_unit(single)
    choice = _by_chi_squared(single, with_nucleus)
    if choice.names[:2] != ("disc", "bulge") or choice.fit.shares[0] > _LARGEST_ENVELOPE * choice.fit.shares[:2].sum():
        return choice
    more = choice.names[2:]
    lone = _with_a_nucleus(single, choice.fit.unit) if more else single
    if lone is None or not lone.shares[: 1 + len(more)].all():
        return choice
    if (departure := departure_from_spheroid(lone)) >= SMOOTH:
        return replace(choice, envelope=departure < NEARLY_SMOOTH)
    # No real spheroid is exactly a Sersic profile, so a second part always helps. A disc must also finish the job.
    left = choice.fit.solution.structure(choice.fit.chi2) * lone.scene.noise_unit
    if lone.chi2 - choice.fit.chi2 > _ENVELOPE_GAIN * left:
        return replace(choice, envelope=True)
    return replace(choice, fit=lone, names=("bulge", *more), rival=choice.fit, envelope=True)


def _by_chi_squared(single: StageFit, with_nucleus: bool) -> Choice:
    disc, bulge = disc_and_bulge(single)
    plain = _simpler_unless_beaten(single, fit_split(single, (disc, bulge, *single.parts[1:])), ())
    if not with_nucleus:
        return plain
    both = None
    if plain.fit is not single and _might_win(plain.fit, plain):
        parts = plain.fit.parts
        both = _if_it_wins(fit_split(plain.fit, (parts[0], bulge, NUCLEUS, *parts[2:])), 2, plain)
    # A disc could beat bulge and disc by its free index alone, so its point source must first have won beside those.
    is_disc = single.parameters[0, LOG_N] + single.nucleus.log_n_change < log(_SURE_DISC_N)
    worth_trying = (plain.fit is single or both or not is_disc) and _might_win(single, plain)
    if worth_trying and (lone := _if_it_wins(_with_a_nucleus(single, plain.fit.unit), 1, plain)):
        return _simpler_unless_beaten(lone, both, ("nucleus",))
    return replace(plain, fit=both, names=("disc", "bulge", "nucleus")) if both and both.shares[:2].all() else plain


def _with_a_nucleus(single: StageFit, unit: float) -> StageFit | None:
    return fit_lone(single, (single.parts[0], NUCLEUS, *single.parts[1:]), unit)


def _simpler_unless_beaten(lone: StageFit, split: StageFit | None, more: tuple[str, ...]) -> Choice:
    n = exp(lone.parameters[0, LOG_N])
    gain = nan if split is None else (lone.chi2 - split.chi2 - outer_gain(lone, split)) / split.misfit
    if split is not None and gain > SPLIT_GAIN and split.shares[:2].min() > 0:
        return Choice(fit=split, names=("disc", "bulge", *more), single_n=n, split_gain=gain)
    name = "bulge" if n > SPHEROID_N else "disc"
    return Choice(fit=lone, names=(name, *more), single_n=n, split_gain=gain, rival=split)


def _might_win(fit: StageFit, plain: Choice) -> bool:
    """Whether, by the score test, a point source added to this fit has a chance in `_if_it_wins`."""
    hoped_for = fit.chi2 - (FIRST_ORDER_MARGIN * fit.nucleus.gain if fit.band_weights @ fit.nucleus.fluxes > 0 else 0.0)
    return plain.fit.cost - hoped_for > _NUCLEUS_GAIN * unit_of(fit, hoped_for)


def _if_it_wins(fit: StageFit | None, nucleus: int, plain: Choice) -> StageFit | None:
    """The fit, if its first part and this one have light, and it beats the best model without one, priors included."""
    if fit is None or not (fit.shares[0] > 0 and fit.shares[nucleus] > 0):
        return None
    gain = plain.fit.cost - fit.cost - outer_gain(plain.fit, fit)
    return fit if gain > _NUCLEUS_GAIN * fit.unit else None
