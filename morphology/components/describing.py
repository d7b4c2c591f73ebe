"""A chosen model as columns and flags."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import degrees, hypot, isfinite, sqrt
from typing import Any, Self

import numpy as np

from morphology.components.choosing import BULGE_PRIOR, Choice
from morphology.components.flags import ComponentFlag
from morphology.components.result import Components
from morphology.flags import flag_fields
from morphology.morphometry.fits import angle_columns
from morphology.morphometry.photometry import magnitude_columns
from morphology.preparation.flags import MorphFlag
from morphology.preparation.result import PreparedBand
from morphology.sersic.algebra import Vector
from morphology.sersic.parameters import LOG_N, LOG_SIZE, X, Y
from morphology.sersic.result import SersicFit
from morphology.sersic.scene import FLUX, SceneFit
from morphology.sersic.solver import errors
from morphology.topics import Topic

_CONFUSING = MorphFlag.voiding(Topic.COMPONENTS)
_BULGE_WORDS = {LOG_N: "index", LOG_SIZE: "size"}
_NEITHER_N = 1.5, 2.5  # a lone profile between these indices is not plainly a disc or a spheroid
_HIDDEN_SHARE = 0.15  # of the light; if this much could lie in a second part, a lone profile proves little
_SWAPPED_SIZE = 0.8  # the bulge's semi-major axis over the disc's
_ENVELOPE_DOUBT = 0.5**0.5  # the rms of moving all of the disc to the bulge, or none of it
_DETECTED_SIGMA = 2.0


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Description:
    """The model in one band."""

    choice: Choice
    fit: SceneFit
    profiles: Sequence[SersicFit | None]  # each part's shape on this band's grid; None for the nucleus
    covariances: Vector  # the two estimates, for the fluxes of the galaxy's parts
    by_disc_index: Vector  # the part of each flux's error, as a share of it, that is owed to the disc's held index
    hidden_share: float  # of the light, in a second part that a lone profile might have
    nucleus_limit: float  # the error of a nucleus's share, were one added
    flags: int  # those of the shapes, which every band shares

    @property
    def fluxes(self) -> Vector:
        return self.fit.fluxes[: len(self.choice.names)]

    def in_band(self, fit: SceneFit, profiles: Sequence[SersicFit | None]) -> Self:
        """The same shapes in another band, whose fluxes take on the uncertainty that those shapes have here."""
        count = len(self.choice.names)
        ratios = fit.fluxes[:count] / self.fluxes
        covariances = _flux_covariances(fit, count) + self.covariances * np.outer(ratios, ratios)
        return replace(self, fit=fit, profiles=profiles, covariances=covariances)

    def row(self) -> Components:
        fit, names, band = self.fit, self.choice.names, self.fit.scene.band
        flux_errors = errors(self.covariances, np.eye(len(names)))
        x_err, y_err = errors(fit.covariances[:, 0, :, 0], np.eye(FLUX + 1)[[X, Y]])
        values = {
            "x_pix": fit.parameters[0, X] + fit.scene.renderer.origin_x,
            "y_pix": fit.parameters[0, Y] + fit.scene.renderer.origin_y,
            "x_pix_err": x_err,
            "y_pix_err": y_err,
            "sky_offset": fit.sky,
            "chi2": fit.chi2_per_pixel(),
            "split_gain": self.choice.split_gain,
        }
        for column, name, unseen in (
            ("bulge_to_total", "bulge", self.hidden_share),
            ("nucleus_share", "nucleus", self.nucleus_limit),
        ):
            share, error = _share(self.fluxes, self.covariances, names.index(name)) if name in names else (0.0, 0.0)
            values |= {column: share, f"{column}_err": hypot(error, unseen)}
        for name, profile, flux, error in zip(names, self.profiles, self.fluxes, flux_errors, strict=False):
            values |= {f"{name}_flux": flux, f"{name}_flux_err": error}
            values |= magnitude_columns(f"{name}_mag", flux, error, band.source.zeropoint_mag)
            values |= _shape_columns(name, profile, band) if profile else {}

        neighbours, flags = len(fit.parts) - len(names), self.flags
        flags |= _confusion(band, neighbours)
        variances = np.square(flux_errors) - (self.by_disc_index * self.fluxes) ** 2  # that part is alike in every band
        if faint := list(compress(names, self.fluxes**2 < _DETECTED_SIGMA**2 * variances)):
            flags |= ComponentFlag.PART_FAINT.because(
                f"The flux of the {' and '.join(faint)} is under twice its error."
            )
        finite: dict[str, Any] = {name: float(value) for name, value in values.items() if isfinite(value)}
        return Components(
            band=band.source.band,
            **flag_fields(flags),
            best_model=_model_name(names),
            neighbours_fitted=neighbours,
            **finite,
        )


def describe(choice: Choice) -> Description:
    """The chosen model in the reference band."""
    fit, names = choice.fit, choice.names
    profiles = [
        None if names[index : index + 1] == ("nucleus",) else fit.describe(index) for index in range(len(fit.parts))
    ]
    hidden_share = _hidden_share(choice)
    total = float(fit.fluxes[: len(names)].sum())
    shifts = fit.solution.response(fit.index_doubt)[-len(fit.parts) :]
    return Description(
        choice=choice,
        fit=fit,
        profiles=profiles,
        covariances=_flux_covariances(fit, len(names)),
        by_disc_index=shifts[: len(names)] / fit.fluxes[: len(names)],
        hidden_share=hidden_share,
        nucleus_limit=0.0 if "nucleus" in names else min(fit.nucleus.flux_err / total, 1.0),
        flags=_shape_flags(choice, [profile for profile in profiles[: len(names)] if profile], hidden_share),
    )


def _model_name(names: Sequence[str]) -> str:
    return "+".join(sorted(names)) if "disc" in names else "+".join(names).replace("bulge", "spheroid")


def _flux_covariances(fit: SceneFit, count: int) -> Vector:
    return fit.covariances[:, :count, FLUX, :count, FLUX]


def _share(fluxes: Vector, covariances: Vector, part: int) -> tuple[float, float]:
    """A part's share of the light, and its error."""
    share = float(fluxes[part] / fluxes.sum())
    gradient = (np.eye(fluxes.size)[[part]] - share) / fluxes.sum()
    return share, min(errors(covariances, gradient)[0], 1.0)


def _hidden_share(choice: Choice) -> float:
    """How far B/T could be from a lone profile's 0 or 1: the rival's distance, less if that fits worse.

    A disc that may be a spheroid's envelope is as likely as not to belong to the bulge.
    """
    rival, count = choice.rival, len(choice.names) + 1
    if {"bulge", "disc"} <= set(choice.names):
        disc_share = float(choice.fit.fluxes[0] / choice.fit.fluxes[: count - 1].sum())
        return _ENVELOPE_DOUBT * disc_share if choice.envelope else 0.0
    if rival is None or not rival.fluxes[:count].sum() > 0:
        return 0.5
    share, error = _share(rival.fluxes[:count], _flux_covariances(rival, count), 1)
    worse = (rival.chi2 - choice.fit.chi2) / choice.fit.unit
    return min(hypot(share - ("bulge" in choice.names), error) / sqrt(max(worse, 1.0)), 1.0)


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


def _shape_flags(choice: Choice, profiles: Sequence[SersicFit], hidden_share: float) -> int:
    """``profiles`` is the lone profile, or the disc and the bulge."""
    fit, outer, inner = choice.fit, profiles[0], profiles[-1]
    fluxes, flags = dict(zip(choice.names, fit.fluxes, strict=False)), 0
    if limits := [
        f"The {name}'s {limit}." for name, each in zip(fluxes, profiles, strict=False) for limit in each.limits
    ]:
        flags |= ComponentFlag.PART_AT_BOUND.because(" ".join(limits))
    if choice.envelope:
        verdict = "keeps that, though it may be" if "disc" in fluxes else "takes that for"
        split = (fit if "disc" in fluxes else choice.rival or fit).fluxes
        flags |= ComponentFlag.DISC_DOUBTFUL.because(
            f"It looks like a spheroid, yet a disc with {split[0] / split[:2].sum():.0%} of the light fits its "
            f"outskirts. The model {verdict} an envelope."
        )
    if "bulge" in fluxes and (width := inner.re_pix / fit.scene.band.psf_fwhm_pix) < 0.5:
        flags |= ComponentFlag.BULGE_UNRESOLVED.because(f"The bulge's Re is {width:.2f} of the PSF's FWHM.")
    elif fluxes.get("nucleus", 0.0) > fluxes.get("bulge", 0.0):
        note = f"The nucleus has {fluxes['nucleus'] / sum(fluxes.values()):.0%} of the light, and may be a small bulge."
        flags |= ComponentFlag.BULGE_UNRESOLVED.because(note)
    if len(profiles) > 1:
        return flags | _split_flags(fit, inner.re_pix / outer.re_pix)
    if not choice.envelope and _NEITHER_N[0] < outer.n < _NEITHER_N[1]:
        flags |= ComponentFlag.NOT_SPLIT.because(
            f"One profile fits, but n = {outer.n:.1f} is neither disc nor spheroid."
        )
    elif not choice.envelope and hidden_share > _HIDDEN_SHARE:
        flags |= ComponentFlag.NOT_SPLIT.because(f"A second part could hold {hidden_share:.0%} of the light unseen.")
    return flags


def _split_flags(fit: SceneFit, size_ratio: float) -> int:
    by_solver = fit.links[1] - fit.links[0]  # the disc's n is held, so this leaves the bulge's n and size ratio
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
