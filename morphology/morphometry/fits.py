"""The two Sersic fits as columns and flags."""

from dataclasses import replace
from math import atan2, cos, degrees, sin

import numpy as np
from numpy.typing import NDArray

from morphology.images import BandImage
from morphology.morphometry.photometry import magnitude_columns
from morphology.morphometry.region import REGION_RP
from morphology.preparation.flags import MorphFlag
from morphology.preparation.profile import RadialProfile
from morphology.preparation.result import PreparedBand
from morphology.sersic.profile import fit_sersic_profile
from morphology.sersic.result import FitStatus, ProfileFit, SersicFit
from morphology.sersic.settings import MIN_INDEX

_FLATTEST_N = 1.01 * MIN_INDEX
_LOOSE_SIZE = 0.5  # errors are linear, and mean little beyond this share of the value
_WIDEST_GAP = 0.15  # a single profile misses real galaxies by less


def angle_columns(prefix: str, angle_rad: float, source: BandImage) -> dict[str, float]:
    """An axis's direction in the cutout and, where the cutout has a WCS, on the sky."""
    values = {f"{prefix}angle_deg": degrees(angle_rad)}
    if source.to_sky is not None:
        east, north = np.asarray(source.to_sky) @ (cos(angle_rad), sin(angle_rad))
        values[f"{prefix}pa_deg"] = degrees(atan2(east, north)) % 180
    return values


def image_fit_columns(fit: SersicFit, band: PreparedBand) -> tuple[dict[str, float], int]:
    if fit.status is FitStatus.FAILED:
        return {}, MorphFlag.FIT_FAILED.value
    values = {
        **_shared_columns("sersic", fit, band),
        **magnitude_columns("sersic_mag", fit.flux, fit.flux_err, band.source.zeropoint_mag),
        **angle_columns("sersic_", fit.angle_rad, band.source),
        "sersic_angle_deg_err": degrees(fit.angle_err_rad),
        **_with_error("sersic_flux", fit.flux, fit.flux_err),
        **_with_error("sersic_q", fit.q, fit.q_err),
        **_with_error("sersic_x_pix", fit.x_pix, fit.x_err_pix),
        **_with_error("sersic_y_pix", fit.y_pix, fit.y_err_pix),
        "sersic_chi2": fit.chi2_reduced,
        "snr": fit.intensity / band.sky_sigma,
    }
    note = f"A point at the centre, with about {fit.nucleus_share:.0%} of the light, has raised n to {fit.n:.1f}."
    flags = _doubts(fit, band) | (MorphFlag.NUCLEUS.because(note) if fit.nucleated else 0)
    return values, flags | (MorphFlag.INDEX_HELD.because(f"sersic.n holds n at {fit.n:.2g}.") if fit.index_held else 0)


def _doubts(fit: SersicFit, band: PreparedBand) -> int:
    """Hold the fit against its limits, its errors and the image's curve of growth."""
    is_flat = len(fit.limits) == 1 and fit.n < _FLATTEST_N and not fit.index_held
    if note := _ran_off(replace(fit, limits=()) if is_flat else fit, band):
        return MorphFlag.FIT_AT_BOUND.because(note)
    if fit.re_err_pix > _LOOSE_SIZE * fit.re_pix:
        return MorphFlag.FIT_DOUBTFUL.because(f"The fit's Re has an error of {fit.re_err_pix / fit.re_pix:.0%}.")
    if abs(fit.growth_gap) > _WIDEST_GAP:
        note = f"The fit's curve of growth misses the image's by {fit.growth_gap:+.0%} of the galaxy's light."
        return MorphFlag.FIT_DOUBTFUL.because(note)
    note = f"The light is flatter than any Sersic profile: n stopped at {fit.n:.2f}, with Re {fit.re_pix:.1f} pixels."
    return MorphFlag.FLAT_TOPPED.because(note) if is_flat else 0


def profile_fit_columns(
    band: PreparedBand, profile: RadialProfile, errors: NDArray[np.float64]
) -> tuple[dict[str, float], int]:
    """Fit the profile from outside the seeing disc to the region's edge."""
    radii = profile.radii_pix
    fitted = (radii > min(band.psf_fwhm_pix, 0.25 * band.rp_pix)) & (radii < REGION_RP * band.rp_pix)
    fitted &= profile.pixels > 0
    fit = fit_sersic_profile(radii[fitted], profile.brightness[fitted], errors[fitted], sky_error=band.sky_error)
    if fit.status is FitStatus.FAILED:
        return {}, MorphFlag.PROFILE_FIT_FAILED.value
    flags = MorphFlag.PROFILE_FIT_AT_BOUND.because(note) if (note := _ran_off(fit, band)) else 0
    return _shared_columns("sersic_1d", fit, band), flags


def _ran_off(fit: ProfileFit, band: PreparedBand) -> str | None:
    """How a fit came to a limit, or has half its light outside the region, where it is an extrapolation."""
    if fit.re_pix > REGION_RP * band.rp_pix:
        return f"The fit's Re ran to {fit.re_pix / band.rp_pix:.1f} Petrosian radii, with n = {fit.n:.1f}."
    return f"The fit's {', and its '.join(fit.limits)}." if fit.limits else None


def _shared_columns(prefix: str, fit: ProfileFit, band: PreparedBand) -> dict[str, float]:
    return {
        **_with_error(f"{prefix}_n", fit.n, fit.n_err),
        **_with_error(f"{prefix}_re_arcsec", fit.re_pix, fit.re_err_pix, band.source.pixel_scale_arcsec),
        **_with_error(f"{prefix}_intensity", fit.intensity, fit.intensity_err),
    }


def _with_error(name: str, value: float, error: float, scale: float = 1.0) -> dict[str, float]:
    return {name: scale * value, f"{name}_err": scale * error}
