"""The morphometry of each prepared band, with its flags."""

from math import isfinite, isnan, nan
from typing import Any

from morphology.flags import flag_fields
from morphology.morphometry.disc import FLATTEST_Q
from morphology.morphometry.fits import angle_columns, image_fit_columns, profile_fit_columns
from morphology.morphometry.indices import INDICES, measure_indices, resampled_errors
from morphology.morphometry.literature import circular_rp_and_concentration
from morphology.morphometry.maps import morphometry_maps
from morphology.morphometry.photometry import has_second_rp, photometry, ring_noise, signal_to_noise, total_snr
from morphology.morphometry.region import Region
from morphology.morphometry.result import Morphometry
from morphology.morphometry.settings import MorphometrySettings
from morphology.preparation.flags import MorphFlag
from morphology.preparation.profile import RadialProfile
from morphology.preparation.quality import no_petrosian
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.sersic.fit import Groundwork, fit_sersic_bands
from morphology.sersic.result import SersicFit

_FAINT_SNR = 2.0  # per pixel inside Rp, below which Lotz et al. (2004) found the indices to drift
# Per pixel and in all, inside Rp. At either limit a tenth of real galaxies have Rp off by 20% or C1 by 0.1.
_LOWEST_SNR, _LOWEST_TOTAL_SNR = 0.7, 20.0


def measure_bands(
    galaxy: PreparedGalaxy, settings: MorphometrySettings, sersic: Groundwork, maps: bool = False
) -> tuple[Morphometry, ...]:
    fits = fit_sersic_bands(sersic) if settings.fit_sersic else (None,) * len(galaxy.bands)
    return tuple(
        _measure_band(band, band is galaxy.reference, fit, settings, maps)
        for band, fit in zip(galaxy.bands, fits, strict=True)
    )


def _measure_band(
    band: PreparedBand, is_reference: bool, fit: SersicFit | None, settings: MorphometrySettings, maps: bool
) -> Morphometry:
    flags = band.flags
    values = {
        "psf_fwhm_arcsec": band.psf_fwhm_pix * band.source.pixel_scale_arcsec,
        "sky": band.sky,
        "sky_err": band.sky_error,
        "sky_sigma": band.sky_sigma,
    }
    if band.profile is not None:
        values |= {"x_pix": band.x_pix, "y_pix": band.y_pix, "q": band.q}
        values |= angle_columns("", band.angle_rad, band.source)
        parts = [] if fit is None else [image_fit_columns(fit, band)]
        if not flags & MorphFlag.NO_PETROSIAN.value:
            parts.append(_petrosian_columns(band, band.profile, is_reference, settings))
        for part_values, part_flags in parts:
            values |= part_values
            flags |= part_flags
    finite: dict[str, Any] = {name: float(value) for name, value in values.items() if isfinite(value)}
    drawn = morphometry_maps(band, fit) if maps else None
    return Morphometry(band=band.source.band, maps=drawn, **flag_fields(flags), **finite)


def _petrosian_columns(
    band: PreparedBand, profile: RadialProfile, is_reference: bool, settings: MorphometrySettings
) -> tuple[dict[str, float], int]:
    """Everything that needs the Petrosian region."""
    sigmas, errors = ring_noise(band, profile)
    circular_rp_pix, concentration = circular_rp_and_concentration(band)
    region = Region.of(band, profile, circular_rp_pix)
    values = {
        **photometry(band, profile, errors, is_reference),
        **signal_to_noise(band, profile, sigmas),
        **measure_indices(region, settings),
        "rp_circular_arcsec": circular_rp_pix * band.source.pixel_scale_arcsec,
        "cas_c": concentration,
    }
    flags = _reliability_flags(band, values)
    rp_pix = values.get("rp_arcsec", nan) / band.source.pixel_scale_arcsec
    if isnan(rp_pix):
        flags |= no_petrosian(profile, band.psf_fwhm_pix, band.source.band)
    elif has_second_rp(profile, rp_pix, band.psf_fwhm_pix, errors):
        radii = ", ".join(f"{each / rp_pix:.1f}" for each in profile.crossings_pix(band.psf_fwhm_pix))
        flags |= MorphFlag.AMBIGUOUS_RP.because(
            f"The Petrosian ratio falls through 0.2 at {radii} Rp, and rises again."
        )
    if settings.resamples:
        rp_error = values.get("rp_arcsec_err", nan) / values.get("rp_arcsec", nan) if is_reference else 0.0
        scatters = resampled_errors(region, rp_error, settings)
        values |= {name: error for name, error in scatters.items() if isfinite(values.get(name[:-4], nan))}
    if settings.fit_sersic:
        fit_values, fit_flags = profile_fit_columns(band, profile, errors)
        values |= fit_values
        flags |= fit_flags
    return values, flags


def _why_not_deprojected(band: PreparedBand, values: dict[str, float]) -> str:
    if not band.is_resolved:
        return f"Rp is {band.rp_pix:.1f} pixels and the PSF's FWHM {band.psf_fwhm_pix:.1f}: too small for bar and arms."
    if "disc_q" in values or not values["snr_within_rp"] > 0:
        return f"The disc's rings have too little light for bar and arms; the S/N is {values['snr_within_rp']:.2f}."
    outer = f", and under {FLATTEST_Q} in the outer disc" if band.q >= FLATTEST_Q else ""
    return f"The axis ratio is {band.q:.2f}{outer}; bar and arms need {FLATTEST_Q} or more."


def _reliability_flags(band: PreparedBand, values: dict[str, float]) -> int:
    flags = 0
    if not (snr := values["snr_within_rp"]) >= _FAINT_SNR:
        is_enough = snr >= _LOWEST_SNR and total_snr(band, snr) >= _LOWEST_TOTAL_SNR
        note = f"Inside Rp the S/N is {snr:.2f} a pixel, and {total_snr(band, snr):.0f} in all."
        flags |= (MorphFlag.FAINT if is_enough else MorphFlag.LOW_SNR).because(note)
    if not band.is_resolved:
        note = f"Rp is {band.rp_pix / band.psf_fwhm_pix:.1f} times the PSF's FWHM, and {band.rp_pix:.1f} pixels."
        flags |= MorphFlag.UNRESOLVED.because(note)
    if any(isnan(values.get(name, nan)) for name in ("lopsidedness", "bar_strength", "arm_strength")):
        flags |= MorphFlag.NOT_DEPROJECTED.because(_why_not_deprojected(band, values))
    if lacking := [name for name in (*INDICES, "c1", "cas_c") if isnan(values.get(name, nan))]:
        flags |= MorphFlag.INDEX_UNDEFINED.because(f"Too little light or too few pixels for {', '.join(lacking)}.")
    return flags
