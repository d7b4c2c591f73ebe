"""The fit to all bands as rows, with its size and index in the rest frame."""

from collections.abc import Sequence
from dataclasses import replace
from math import cos, exp, hypot, isfinite, log, sin
from typing import Any

import numpy as np

from morphology.arrays import in_callers_unit
from morphology.checks import check_band
from morphology.columns import described_fields
from morphology.cosmology import kpc_per_arcsec
from morphology.flags import flag_fields
from morphology.images import GalaxyImages
from morphology.kinds import NoSettings
from morphology.measuring import measure_kind
from morphology.morphometry.fits import image_fit_columns
from morphology.multiband.result import Multiband
from morphology.preparation.flags import MorphFlag
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedGalaxy
from morphology.preparation.settings import PreparationSettings
from morphology.sersic.fit import Groundwork
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, X
from morphology.sersic.result import SersicFit
from morphology.sersic.settings import SersicSettings
from morphology.sersic.solver import errors
from morphology.sersic.stage import Stage
from morphology.sersic.stage_fit import StageFit
from morphology.units import in_ordinary_unit

_REST_UM, _FURTHEST = 0.5, log(1.25)  # beyond the bands, in ln wavelength
_SIZE_SLOPE, _INDEX_SLOPE = 0.25, 0.4  # of ln Re and ln n with ln wavelength, as real galaxies have them
_COLUMNS = described_fields(Multiband).keys()


def fit_multiband(
    galaxy: GalaxyImages,
    *,
    raw: bool = False,
    preparation: PreparationSettings | None = None,
    sersic: SersicSettings | None = None,
) -> dict[str, Multiband]:
    """Fit one Sersic profile to all of a galaxy's bands, each on its own pixels and through its own PSF.

    ``raw`` and ``sersic`` are as in `measure_morphometry`. The result has an entry for each band.
    """
    for band in galaxy.bands:
        check_band(band)
    galaxy = replace(galaxy, bands=tuple(map(in_ordinary_unit, galaxy.bands)))
    prepared = prepare_galaxy(galaxy, preparation or PreparationSettings())
    rows = measure_kind(prepared, "multiband", NoSettings(), raw, reading={"sersic": sersic})
    return {row.band: in_callers_unit(row, band) for row, band in zip(rows, galaxy.bands, strict=True)}


def measure_bands(galaxy: PreparedGalaxy, settings: NoSettings, sersic: Groundwork) -> tuple[Multiband, ...]:
    found: dict[str, tuple[dict[str, float], int]] = {}
    lacking = None
    if fit := sersic.together:
        profiles = [
            replace(fit.describe(0, band), chi2_reduced=fit.chi2_per_pixel(band)) for band in range(len(fit.views))
        ]
        profiles[0] = replace(profiles[0], growth_gap=fit.growth_gap())
        lacking = _why_no_rest_frame(fit.stage, galaxy.redshift or 0.0)
        shared = {} if lacking else _at_rest(fit, profiles, galaxy.redshift or 0.0)
        for scene, profile in zip(fit.stage.scenes, profiles, strict=True):
            values, flags = image_fit_columns(profile, scene.band)
            found[scene.band.source.band] = values | shared, flags
    rows, notes = [], lacking and f"rest_re_kpc: {lacking}\nrest_n: {lacking}"
    left_out = MorphFlag.FIT_FAILED.because("The band was left out of the fit.") if fit else MorphFlag.FIT_FAILED.value
    for band in galaxy.bands:
        values, flags = found.get(band.source.band, ({}, left_out))
        kept: dict[str, Any] = {
            name: float(value) for name, value in values.items() if name in _COLUMNS and isfinite(value)
        }
        kept |= flag_fields(band.flags | flags)
        rows.append(Multiband(band=band.source.band, bands_fitted=len(found), null_notes=notes, **kept))
    return tuple(rows)


def _nearest(stage: Stage, redshift: float) -> tuple[float, float]:
    """The wavelength within the bands' range that is nearest to the rest frame's, and their gap in ln wavelength."""
    known, seen_um = [um for um in stage.wavelengths_um if um], _REST_UM * (1 + redshift)
    nearest_um = min(max(seen_um, min(known)), max(known))
    return nearest_um, abs(log(seen_um / nearest_um))


def _why_no_rest_frame(stage: Stage, redshift: float) -> str | None:
    if not redshift > 0:
        return "The galaxy has no redshift above zero."
    if not stage.wavelengths_um[0]:
        return "The name of the reference band does not tell its wavelength."
    nearest_um, gap = _nearest(stage, redshift)
    seen = f"{_REST_UM} micron is seen at {_REST_UM * (1 + redshift):.2f}"
    return f"{seen}, over 25% from the nearest fitted band, at {nearest_um:.2f}." if gap > _FURTHEST else None


def _at_rest(fit: StageFit, profiles: Sequence[SersicFit], redshift: float) -> dict[str, float]:
    """The trend is not followed beyond the bands. The nearest band's value stands, with a wider error."""
    stage, (nearest_um, gap) = fit.stage, _nearest(fit.stage, redshift)
    # The trend at any wavelength is a weighted sum of its values in the bands.
    terms = np.array([[1.0, *stage.powers(um)] for um in (nearest_um, *stage.wavelengths_um)])
    weights = terms[0] @ np.linalg.pinv(terms[1:])
    logs = np.log(
        [
            (each.n, each.re_pix * scene.band.source.pixel_scale_arcsec)
            for each, scene in zip(profiles, stage.scenes, strict=True)
        ]
    )
    n, re_arcsec = np.exp(weights @ logs)
    gradients = np.tensordot(weights, [view.gradients(0)[[LOG_N, LOG_SIZE]] for view in fit.views], 1)
    twice_angle = 2 * profiles[0].angle_rad  # ln Re is ln size and the length of the shear
    gradients[1] += (cos(twice_angle), sin(twice_angle)) @ fit.views[0].gradients(0)[SHEAR_1:X]
    log_n_err, log_re_err = errors(fit.covariances, gradients)
    re_kpc, first = re_arcsec * kpc_per_arcsec(redshift), fit.parts[0]
    return {
        "rest_re_kpc": re_kpc,
        "rest_re_kpc_err": re_kpc * hypot(log_re_err, _SIZE_SLOPE * gap),
        "rest_n": min(max(n, exp(first.lower[LOG_N])), exp(first.upper[LOG_N])),
        "rest_n_err": n * hypot(log_n_err, _INDEX_SLOPE * gap) if log_n_err else 0.0,
    }
