"""A chosen model as columns and flags."""

from collections.abc import Sequence
from itertools import compress, product
from math import degrees, hypot, isfinite, sqrt
from typing import Any

import numpy as np

from morphology.components.choosing import Choice
from morphology.components.fitting import BULGE_PRIOR, share_of
from morphology.components.flags import ComponentFlag
from morphology.components.result import Components
from morphology.flags import flag_fields
from morphology.morphometry.fits import angle_columns
from morphology.morphometry.photometry import magnitude_columns
from morphology.preparation.flags import MorphFlag
from morphology.preparation.result import PreparedBand
from morphology.sersic.fit import SPOILING, carried
from morphology.sersic.law import radius_holding
from morphology.sersic.parameters import LOG_N, LOG_SIZE, X, Y, unpack_ellipse
from morphology.sersic.result import SersicFit
from morphology.sersic.solver import errors
from morphology.sersic.stage_fit import StageFit
from morphology.topics import Topic

_CONFUSING = MorphFlag.voiding(Topic.COMPONENTS)
_BULGE_WORDS = {LOG_N: "index", LOG_SIZE: "size"}
_NEITHER_N = 1.5, 2.5  # a lone profile between these indices is not plainly a disc or a spheroid
_HIDDEN_SHARE = 0.15  # of the light; if this much could lie in a second part, a lone profile proves little
_LIKELIER_GAIN = 8.0  # twice the number of a second part's parameters
_SWAPPED_SIZE = 0.8  # the bulge's semi-major axis over the disc's
_DETECTED_SIGMA = 2.0
# The share of each part's light that may be another's. No bar or ring has quite the fitted form, and a point is as
# likely a bulge that is too small to resolve.
_DOUBTS = {"bar": 0.15, "ring": 0.2, "nucleus": 0.7}
_POINT_FWHM = 0.2  # a bulge with a smaller Re is as likely a nucleus
_DISC_DOUBT, _SMALL_BULGE = 0.03, 0.2  # what a disc's own middle can hide or mimic; it fades out by the second B/T
_BAR_LIGHT = 0.9  # the share of it within the bar's length


def describe(choice: Choice) -> dict[str, Components]:
    """A row for each band that was fitted and shows any light, by its name."""
    fit, names = choice.fit, choice.names
    profiles = {name: fit.describe(part) for part, name in enumerate(names) if name not in ("ring", "nucleus")}
    flags = _shape_flags(choice, profiles)
    lit = [band for band, fluxes in enumerate(fit.fluxes) if fluxes[: len(names)].any()]
    return {row.band: row for row in (_row(choice, band, profiles, flags) for band in lit)}


def not_fitted(band: PreparedBand) -> Components:
    names = " and ".join(str(flag.name) for flag in MorphFlag if flag.value & band.flags & SPOILING)
    flags = (
        ComponentFlag.NOT_FITTED.because(f"The band is flagged {names}.") if names else ComponentFlag.NOT_FITTED.value
    )
    return Components(band=band.source.band, **flag_fields(flags))


def _row(choice: Choice, band: int, profiles: dict[str, SersicFit], flags: int) -> Components:
    fit, names, view = choice.fit, choice.names, choice.fit.views[band]
    own, fluxes, by_flux = view.scene.band, fit.fluxes[band, : len(names)], view.flux_gradients[: len(names)]
    *flux_errors, x_err, y_err = errors(fit.covariances, np.concatenate([by_flux, view.gradients(0)[X : Y + 1]]))
    values = {
        "x_pix": fit.placed[band][0, X] + view.scene.renderer.origin_x,
        "y_pix": fit.placed[band][0, Y] + view.scene.renderer.origin_y,
        "x_pix_err": x_err,
        "y_pix_err": y_err,
        "sky_offset": fit.skies[band],
        "chi2": fit.chi2_per_pixel(band),
        "split_gain": choice.split_gain,
        **_share_columns(choice, band),
    }
    for name, flux, error in zip(names, fluxes, flux_errors, strict=True):
        if name == "ring":
            flags |= _ring_flag(fit, names.index(name), flux / fluxes.sum())
            continue
        values |= {f"{name}_flux": flux, f"{name}_flux_err": error}
        values |= magnitude_columns(f"{name}_mag", flux, error, own.source.zeropoint_mag)
    for name, profile in profiles.items():
        values |= _shape_columns(name, carried(profile, fit.scene.band, own) if band else profile, own)

    if "bar" in profiles:
        per_re = radius_holding(_BAR_LIGHT, profiles["bar"].n)
        values |= {f"bar_radius_arcsec{end}": per_re * values[f"bar_re_arcsec{end}"] for end in ("", "_err")}

    neighbours = tuple(fit.describe(part, band) for part in range(len(names), len(fit.parts)))
    flags |= _confusion(own, len(neighbours))
    variances = np.square(flux_errors) - (by_flux @ fit.index_shift) ** 2  # that part is alike in every band
    if faint := list(compress(names, fluxes**2 < _DETECTED_SIGMA**2 * variances)):
        flags |= ComponentFlag.PART_FAINT.because(f"The flux of the {' and '.join(faint)} is under twice its error.")
    finite: dict[str, Any] = {name: float(value) + 0.0 for name, value in values.items() if isfinite(value)}  # no -0
    return Components(
        band=own.source.band,
        **flag_fields(flags),
        best_model=_model_name(names),
        neighbours_fitted=len(neighbours),
        neighbours=neighbours,
        colour_errors=_colour_errors(choice, band),
        **finite,
    )


def _ring_flag(fit: StageFit, part: int, share: float) -> int:
    radius_arcsec = unpack_ellipse(fit.parameters[part])[0] * fit.scene.band.source.pixel_scale_arcsec
    return ComponentFlag.RINGED.because(
        f"A ring of radius {radius_arcsec:.3g} arcsec was fitted too. Its {share:.0%} of the light is in the total."
    )


def _model_name(names: Sequence[str]) -> str:
    words = [name for name in ("bulge", "disc", "bar", "nucleus") if name in names]
    return "+".join(words) if "disc" in names else "+".join(words).replace("bulge", "spheroid")


def _share_columns(choice: Choice, band: int) -> dict[str, float]:
    """With no nucleus, its error is that of one if it were added."""
    fit, names, values = choice.fit, choice.names, {"bar_to_total": 0.0, "nucleus_share": 0.0}
    values["bulge_to_total"], error = _bulge_share(choice, band)
    of_disc = _DISC_DOUBT * max(1 - values["bulge_to_total"] / _SMALL_BULGE, 0.0)
    values["bulge_to_total_err"] = min(hypot(error, of_disc, _rival_light(choice, band)), 1.0)
    for column, name in (("bar_to_total", "bar"), ("nucleus_share", "nucleus")):
        if name in names:
            values[column], values[f"{column}_err"] = _share(fit, len(names), names.index(name), band)
    if "bar" in names:
        values["bar_to_total_err"] = hypot(values["bar_to_total_err"], _DOUBTS["bar"] * values["bar_to_total"])
    if "nucleus" not in names:
        values["nucleus_share_err"] = min(fit.nucleus.errors[band] / fit.fluxes[band, : len(names)].sum(), 1.0)
    return values


def _rival_light(choice: Choice, band: int) -> float:
    """The doubt of B/T that no covariance holds: light that was given to one part, and may as well be another's."""
    fit, names = choice.fit, choice.names
    fluxes, doubts = fit.fluxes[band, : len(names)], [_DOUBTS.get(name, 0.0) for name in names]
    if names[1:2] == ("bulge",) and unpack_ellipse(fit.parameters[1])[0] < _POINT_FWHM * fit.scene.band.psf_fwhm_pix:
        doubts[1] = _DOUBTS["nucleus"]
    return hypot(*doubts * fluxes) / fluxes.sum()


def _share(fit: StageFit, count: int, part: int, band: int) -> tuple[float, float]:
    """A part's share of the light of the first ``count``, and its error."""
    share, gradient = share_of(fit, count, part, band)
    return share, min(errors(fit.covariances, gradient[None])[0], 1.0)


def _bulge_share(choice: Choice, band: int) -> tuple[float, float]:
    """B/T and its error.

    A disc that may be a spheroid's envelope counts towards the bulge by that chance. A model without a bulge or without
    a disc could be wrong by its distance from the split that lost, and by less the worse that fits. Where
    that leaves B/T open and the split is the likelier, the split's is given.
    """
    fit, split, names, chance = choice.fit, choice.split, choice.names, choice.spheroid_chance
    own, error = _share(fit, len(names), names.index("bulge"), band) if "bulge" in names else (0.0, 0.0)
    count = len(names) + len((split or fit).parts) - len(fit.parts)  # both have the same neighbours
    if split is None or not split.fluxes[band, :count].any():
        return own, hypot(error, 0.5)
    if fit is split and not chance:
        return own, error
    share, split_error = _share(split, count, 1, band)
    if chance:
        disc = share_of(split, count, 0, band)[0]
        return share + chance * disc, sqrt((1 - chance) * (split_error**2 + chance * disc**2))
    hidden = hypot(error, min(hypot(share - ("bulge" in names), split_error) / sqrt(max(choice.split_loss, 1.0)), 1.0))
    return share if hidden > _HIDDEN_SHARE and choice.split_gain > _LIKELIER_GAIN else own, hidden


def _colour_errors(choice: Choice, band: int) -> dict[tuple[str, str], float]:
    """The errors of the shapes, which every band shares, largely cancel in the ratio of a part's fluxes."""
    fit, count = choice.fit, len(choice.names)
    by_log = np.array([view.flux_gradients[:count] for view in fit.views]) / np.maximum(
        fit.fluxes[:, :count, None], 1e-99
    )
    found = errors(fit.covariances, (by_log - by_log[band]).reshape(-1, by_log.shape[2]))
    return dict(zip(product((view.scene.band.source.band for view in fit.views), choice.names), found, strict=True))


def _shape_columns(name: str, profile: SersicFit, band: PreparedBand) -> dict[str, float]:
    return {
        f"{name}_re_arcsec": profile.re_pix * band.source.pixel_scale_arcsec,
        f"{name}_re_arcsec_err": profile.re_err_pix * band.source.pixel_scale_arcsec,
        f"{name}_n": profile.n,
        f"{name}_n_err": profile.n_err,
        f"{name}_q": profile.q,
        f"{name}_q_err": profile.q_err,
        f"{name}_angle_deg_err": degrees(profile.angle_err_rad),
        **angle_columns(f"{name}_", profile.angle_rad, band.source),
    }


def _shape_flags(choice: Choice, profiles: dict[str, SersicFit]) -> int:
    """Those that every band shares."""
    fit, outer, inner = choice.fit, profiles[choice.names[0]], profiles.get("bulge", profiles[choice.names[0]])
    fluxes, flags = dict(zip(choice.names, fit.shares, strict=False)), 0
    if limits := [f"The {name}'s {limit}." for name, each in profiles.items() for limit in each.limits]:
        flags |= ComponentFlag.PART_AT_BOUND.because(" ".join(limits))
    if choice.split and (chance := choice.spheroid_chance):
        flags |= ComponentFlag.DISC_DOUBTFUL.because(
            f"A disc with {choice.split.shares[0] / choice.split.shares[:2].sum():.0%} of the light fits its outskirts"
            f", but the chance is {chance:.0%} that this is a spheroid's envelope. bulge_to_total allows for that."
        )
    if "bulge" in fluxes and (width := inner.re_pix / fit.scene.band.psf_fwhm_pix) < 0.5:
        flags |= ComponentFlag.BULGE_UNRESOLVED.because(f"The bulge's Re is {width:.2f} of the PSF's FWHM.")
    elif fluxes.get("nucleus", 0.0) > fluxes.get("bulge", 0.0):
        note = f"The nucleus has {fluxes['nucleus'] / sum(fluxes.values()):.0%} of the light, and may be a small bulge."
        flags |= ComponentFlag.BULGE_UNRESOLVED.because(note)
    if len(profiles) > 1:
        return flags | ("bulge" in profiles and _split_flags(fit, inner.re_pix / outer.re_pix))
    if not choice.spheroid_chance and _NEITHER_N[0] < outer.n < _NEITHER_N[1]:
        flags |= ComponentFlag.NOT_SPLIT.because(
            f"One profile fits, but n = {outer.n:.1f} is neither disc nor spheroid."
        )
    elif not choice.spheroid_chance and (hidden_share := _bulge_share(choice, 0)[1]) > _HIDDEN_SHARE:
        flags |= ComponentFlag.NOT_SPLIT.because(f"A second part could hold {hidden_share:.0%} of the light unseen.")
    return flags


def _split_flags(fit: StageFit, size_ratio: float) -> int:
    # The disc's n is held, so this leaves the bulge's n and size ratio.
    by_solver = fit.views[0].links[1] - fit.views[0].links[0]
    count, flags = by_solver.shape[1], 0
    variances = fit.unit * np.einsum("ij,jk,ik->i", by_solver, fit.solution.stated[:count, :count], by_solver)
    if assumed := [word for key, word in _BULGE_WORDS.items() if variances[key] > BULGE_PRIOR[key][1] ** 2 / 2]:
        note = f"The pixels say less than the prior does of the bulge's {' and '.join(assumed)}."
        flags |= ComponentFlag.BULGE_ASSUMED.because(note)
    if size_ratio > _SWAPPED_SIZE:
        flags |= ComponentFlag.PARTS_SWAPPED.because(f"The bulge's Re is {size_ratio:.2f} of the disc's.")
    return flags


def _confusion(band: PreparedBand, neighbours_fitted: int) -> int:
    """PARTS_CONFUSED, if anything in the band's preparation leaves no parts to tell apart."""
    bits = band.flags & (_CONFUSING | (0 if neighbours_fitted else MorphFlag.BLENDED.value))
    bits |= 0 if band.is_resolved else MorphFlag.UNRESOLVED.value
    names = " and ".join(str(flag.name) for flag in MorphFlag if flag.value & bits)
    return bits and ComponentFlag.PARTS_CONFUSED.because(f"The band is flagged {names}.")
