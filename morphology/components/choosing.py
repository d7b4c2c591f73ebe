"""The tests that choose among the rival models of a galaxy, on all its bands together."""

from dataclasses import dataclass, replace
from math import exp, log, nan

from morphology.components.bars import BAR_GAIN, with_a_bar
from morphology.components.fitting import disc_and_bulge, fit_lone, fit_split, in_its_unit, outer_gain, unit_of
from morphology.components.rings import with_a_ring
from morphology.components.settings import ComponentsSettings
from morphology.components.signs import Signs
from morphology.components.spheroids import SPHEROID_N, spheroid_chance
from morphology.sersic.parameters import LOG_N
from morphology.sersic.parts import NUCLEUS, Part
from morphology.sersic.settings import Indices, index_range
from morphology.sersic.stage_fit import FIRST_ORDER_MARGIN, StageFit

SPLIT_GAIN = 20.0
"""The scaled chi-squared that a second part must gain. With four more parameters, noise does so once in 2,000."""

_NUCLEUS_GAIN = 9.0  # in the larger unit: three sigma
_GRADIENT_GAIN = 9.0
_SURE_DISC_N = 1.3


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Choice:
    """The fit's parts are the galaxy's, in the order of ``names``, and then its neighbours."""

    fit: StageFit
    names: tuple[str, ...]  # of disc, bulge, bar, ring and nucleus; a lone spheroid counts as a bulge
    split: StageFit | None  # the disc and bulge, whether or not they were preferred to a lone profile
    split_gain: float = nan
    split_loss: float = 0.0  # how much worse the split fits than the model that was preferred, in that one's unit
    spheroid_chance: float = 0.0  # that the disc of a better split is only a spheroid's envelope


def choose(single: StageFit, signs: Signs, settings: ComponentsSettings) -> Choice:
    """The best model, given the fit of one profile to the galaxy and one to each neighbour.

    That profile's size and index may vary with wavelength, so that a colour gradient alone makes no second part.
    """
    single = in_its_unit(single)
    disc, bulge = disc_and_bulge(single, index_range(settings.bulge_n))
    choice = _without_a_ring(single, disc, bulge, signs, settings)
    may_have_ring = settings.fit_ring and "disc" in choice.names and not choice.spheroid_chance
    return _with_any_ring(choice, disc, bulge, settings.fit_nucleus) if may_have_ring else choice


def _without_a_ring(single: StageFit, disc: Part, bulge: Part, signs: Signs, settings: ComponentsSettings) -> Choice:
    choice = _simpler_unless_beaten(single, split := fit_split(single, (disc, bulge, *single.parts[1:])), ())
    if settings.fit_bar and split:
        chance = spheroid_chance(single, split, signs) if choice.fit is split else 0.0
        if barred := with_a_bar(split, bulge, signs, chance):
            return _tidied(
                replace(choice, fit=barred, split=barred, names=("disc", "bulge", "bar")), settings.fit_nucleus
            )
    if settings.fit_nucleus:
        choice = _with_any_nucleus(choice, single, disc, bulge)
    if choice.fit is choice.split:
        choice = _unless_an_envelope(choice, single, signs)
    return choice if choice.fit is choice.split else _with_one_shape(choice, disc, bulge, index_range(settings.bulge_n))


def _with_any_ring(plain: Choice, disc: Part, bulge: Part, with_nucleus: bool) -> Choice:
    """A bar stays only if it is still needed, since one can stand in for part of a ring and a bulge."""
    parts = dict(zip(plain.names, plain.fit.parts, strict=False))
    own = {"disc": disc, "bulge": bulge} | ({name: parts[name] for name in ("disc", "bar")} if "bar" in parts else {})
    if (fit := with_a_ring(plain.fit, tuple(own.values()), len(parts))) is None:
        return plain
    bare = fit_split(fit, (fit.parts[0], bulge, *fit.parts[3:])) if "bar" in own else None
    if bare and bare.shares[:3].all() and bare.chi2 < fit.chi2 + BAR_GAIN * fit.scene.noise_unit:
        fit = bare
        del own["bar"]
    return _tidied(replace(plain, fit=fit, split=fit, names=(*own, "ring"), split_loss=0.0), with_nucleus)


def _tidied(choice: Choice, with_nucleus: bool) -> Choice:
    """A bulge that is left with no light goes. A nucleus may join the bulge, but not take its place."""
    fit, count = choice.fit, len(choice.names)
    if not fit.shares[1] and (bare := fit_split(fit, (fit.parts[0], *fit.parts[2:]))):
        return replace(choice, fit=bare, names=("disc", *choice.names[2:]))
    if with_nucleus and _might_win(fit, fit):
        more = _if_it_wins(fit_split(fit, (*fit.parts[:count], NUCLEUS, *fit.parts[count:])), count, fit)
        if more and more.shares[:count].all():
            return replace(choice, fit=more, split=more, names=(*choice.names, "nucleus"))
    return choice


def _with_any_nucleus(plain: Choice, single: StageFit, disc: Part, bulge: Part) -> Choice:
    best, both = plain.fit, None
    if best is not single and _might_win(best, best):
        both = _if_it_wins(fit_split(best, (best.parts[0], bulge, NUCLEUS, *best.parts[2:])), 2, best)
    # A disc could beat bulge and disc by its free index alone, so its point source must first have won beside those.
    is_disc = single.parameters[0, LOG_N] + single.nucleus.log_n_change < log(_SURE_DISC_N)
    worth_trying = (best is single or both or not is_disc) and _might_win(single, best)
    if worth_trying and (lone := _if_it_wins(_with_a_nucleus(single, best.unit), 1, best)):
        return _simpler_unless_beaten(lone, both or fit_split(lone, (disc, bulge, *lone.parts[1:])), ("nucleus",))
    if both and both.shares[:2].all():
        return replace(plain, fit=both, split=both, names=("disc", "bulge", "nucleus"))
    return plain


def _unless_an_envelope(choice: Choice, single: StageFit, signs: Signs) -> Choice:
    more = choice.names[2:]
    lone = _with_a_nucleus(single, choice.fit.unit) if more else single
    if lone is None or not lone.shares[: 1 + len(more)].all():
        return choice
    choice = replace(choice, spheroid_chance=spheroid_chance(lone, choice.fit, signs))
    return replace(choice, fit=lone, names=("bulge", *more)) if choice.spheroid_chance > 0.5 else choice


def _with_one_shape(lone: Choice, disc: Part, bulge: Part, bulge_indices: Indices) -> Choice:
    """The lone profile with one size and index for all bands, and a spheroid's index as the user set it.

    Two parts of unlike colour can copy a plain gradient. So where there is one, the split's sizes may vary too.
    """
    (first, *rest), free, split = lone.fit.parts, lone.fit, lone.split
    part = replace(first, varies=False).with_index(bulge_indices if lone.names[0] == "bulge" else None)
    fit = fit_lone(free, (part, *rest), free.unit) or free if first.varies or part.index_chosen else free
    if first.varies and not lone.spheroid_chance and fit.chi2 - free.chi2 > _GRADIENT_GAIN * free.unit:
        split = fit_split(free, (replace(disc, varies=True), bulge, *rest))
    return replace(lone, fit=fit, split=split, split_loss=(split.chi2 - free.chi2) / free.unit if split else 0.0)


def _with_a_nucleus(single: StageFit, unit: float) -> StageFit | None:
    return fit_lone(single, (single.parts[0], NUCLEUS, *single.parts[1:]), unit)


def _simpler_unless_beaten(lone: StageFit, split: StageFit | None, more: tuple[str, ...]) -> Choice:
    n = exp(lone.parameters[0, LOG_N])
    gain = nan if split is None else (lone.chi2 - split.chi2 - outer_gain(lone, split)) / split.misfit
    if split is not None and gain > SPLIT_GAIN and split.shares[:2].min() > 0:
        return Choice(fit=split, names=("disc", "bulge", *more), split=split, split_gain=gain)
    name = "bulge" if n > SPHEROID_N else "disc"
    return Choice(fit=lone, names=(name, *more), split=split, split_gain=gain)


def _might_win(fit: StageFit, plain: StageFit) -> bool:
    """Whether, by the score test, a point source added to this fit has a chance in `_if_it_wins`."""
    hoped_for = fit.chi2 - (FIRST_ORDER_MARGIN * fit.nucleus.gain if fit.band_weights @ fit.nucleus.fluxes > 0 else 0.0)
    return plain.cost - hoped_for > _NUCLEUS_GAIN * unit_of(fit, hoped_for)


def _if_it_wins(fit: StageFit | None, nucleus: int, plain: StageFit) -> StageFit | None:
    """The fit, if its first part and this one have light, and it beats the best model without one, priors included."""
    if fit is None or not (fit.shares[0] > 0 and fit.shares[nucleus] > 0):
        return None
    gain = plain.cost - fit.cost - outer_gain(plain, fit)
    return fit if gain > _NUCLEUS_GAIN * fit.unit else None
