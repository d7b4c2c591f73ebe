"""Radii, concentration and flux from the light profile, with errors propagated from its rings and the sky."""

from math import isnan, log, log10, nan, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.morphometry.region import REGION_RP
from morphology.preparation.cropping import Crop
from morphology.preparation.moments import SHAPE_WINDOW_RP
from morphology.preparation.prepare import ellipse_of
from morphology.preparation.profile import PETROSIAN_RATIO, RING_INNER, RING_OUTER, RadialProfile
from morphology.preparation.result import PreparedBand

_SHARES = np.array([0.2, 0.5, 0.8, 0.9])
_LIT_RP = 2.1  # further out, the noise is taken to be the sky's


def pixel_sigma(band: PreparedBand, crop: Crop) -> NDArray[np.float32]:
    """This part of the caller's noise map, with the sky's noise where a pixel is masked or there is no map."""
    if band.source.sigma is None:
        return np.full(crop.shape, band.sky_sigma, np.float32)
    sigma = crop.of(np.ma.getdata(band.source.sigma), 0).astype(np.float32, copy=False)
    sigma[crop.of(band.mask, True)] = band.sky_sigma
    return sigma


def ring_noise(band: PreparedBand, profile: RadialProfile) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Noise of one pixel in each ring. Without a noise map the galaxy's own photons cannot be counted.

    Then the error of each ring's mean, enlarged for correlated noise as sums over many rings need it.
    """
    sigmas = np.full(profile.brightness.size, band.sky_sigma)
    if band.source.sigma is not None:
        ellipse = ellipse_of(band)
        crop = Crop.around(ellipse, *ellipse.half_sides(_LIT_RP * band.rp_pix))
        # Noise varies slowly, so a few samples stand for a ring.
        samples = crop.inward(ellipse).sample(pixel_sigma(band, crop), profile.radii_pix, 16).astype(np.float64)
        sigmas = np.sqrt(np.add.reduce(np.where(samples > 0, samples, band.sky_sigma) ** 2, axis=1) / 16)
    return sigmas, sigmas * band.broad_noise / np.sqrt(np.maximum(profile.pixels, 0.1 * profile.areas))


def signal_to_noise(band: PreparedBand, profile: RadialProfile, sigmas: NDArray[np.float64]) -> dict[str, float]:
    ratios = RadialProfile(profile.q, profile.brightness / sigmas, profile.pixels)
    region_pix = min(REGION_RP * band.rp_pix, float(profile.edges_pix[-1]))
    return {
        "snr_per_pixel": float(ratios.mean_between(0.0, region_pix)),
        "snr_within_rp": float(ratios.mean_between(0.0, band.rp_pix)),
    }


def total_snr(band: PreparedBand, snr_within_rp: float) -> float:
    """Of all the light inside Rp."""
    return snr_within_rp * sqrt(pi * band.q) * band.rp_pix / band.broad_noise


def photometry(
    band: PreparedBand, profile: RadialProfile, errors: NDArray[np.float64], is_reference: bool
) -> dict[str, float]:
    """The band's own Rp, and the light and radii within the reference band's region.

    Each quantity is linear, for small errors, in the rings' brightnesses. Its response to each ring gives the
    noise's share of its error, and the sum of those responses the sky's.
    """
    scale = band.source.pixel_scale_arcsec

    def error_of(responses: NDArray[np.float64]) -> list[float]:
        return np.sqrt(responses**2 @ errors**2 + (band.sky_error * np.add.reduce(responses, axis=1)) ** 2).tolist()

    values = {"region_arcsec": REGION_RP * band.rp_pix * scale}
    # A semi-major axis at fixed area goes as 1 / sqrt(q), so noise in the shape is noise in every radius.
    shape_error = _shape_error(band, profile, errors) if is_reference else 0.0
    rp_pix, to_log_rp = profile.petrosian_radius(band.psf_fwhm_pix), np.zeros(errors.size)
    if not isnan(rp_pix):
        to_log_rp = _log_rp_response(profile, rp_pix)
        values["rp_arcsec"] = rp_pix * scale
        values["rp_arcsec_err"] = rp_pix * scale * sqrt(error_of(to_log_rp[None])[0] ** 2 + shape_error**2)

    region_pix = REGION_RP * band.rp_pix
    flux = float(profile.light(region_pix))
    radii = np.array([profile.radius_holding(share * flux) for share in _SHARES.tolist()] + [region_pix])
    to_light = _areas_within(profile, radii)
    slopes = (profile.light(1.15 * radii) - profile.light(radii / 1.15)) / (2 * log(1.15))  # dL / dlnR
    to_flux = to_light[4] + (max(slopes[4], 0.0) * to_log_rp if is_reference else 0.0)
    values |= {"petro_flux": flux, "petro_flux_err": error_of(to_flux[None])[0]}
    values |= magnitude_columns("petro_mag", flux, values["petro_flux_err"], band.source.zeropoint_mag)
    if not flux > 0:
        return values

    to_log_r = (_SHARES[:, None] * to_flux - to_light[:4]) / np.maximum(slopes[:4, None], 0.01 * flux)
    r50_error, c1_error, c2_error = error_of(np.array([to_log_r[1], *(to_log_r[2:] - to_log_r[:2])]))
    r20, r50, r80, r90 = (radii[:4] * scale).tolist()
    return values | {
        "r20_arcsec": r20,
        "r50_arcsec": r50,
        "r50_arcsec_err": r50 * sqrt(r50_error**2 + shape_error**2),
        "r80_arcsec": r80,
        "r90_arcsec": r90,
        "c1": log10(r80 / r20),
        "c1_err": c1_error / log(10),
        "c2": log10(r90 / r50),
        "c2_err": c2_error / log(10),
    }


def magnitude_columns(name: str, flux: float, error: float, zeropoint_mag: float | None) -> dict[str, float]:
    if zeropoint_mag is None or not flux > 0:
        return {}
    return {name: zeropoint_mag - 2.5 * log10(flux), f"{name}_err": 2.5 / log(10) * error / flux}


def has_second_rp(profile: RadialProfile, rp_pix: float, fwhm_pix: float, errors: NDArray[np.float64]) -> bool:
    """Whether the Petrosian ratio also falls through 0.2 at a nucleus, or climbs clearly back between Rp and 3 Rp."""
    if profile.crossings_pix(fwhm_pix)[0] < 0.99 * rp_pix:
        return True
    first, end = profile.radii_pix[: profile.petrosian_ratios.size].searchsorted((rp_pix, 3 * rp_pix))
    if first == end:
        return False
    k = first + int(np.fmax(profile.petrosian_ratios[first:end], 0.0).argmax())
    rise, radius = profile.petrosian_ratios[k] - PETROSIAN_RATIO, float(profile.radii_pix[k])
    if not rise > 0.02:
        return False
    rings = max((RING_OUTER - RING_INNER) * radius / (profile.edges_pix[k + 1] - profile.edges_pix[k]), 1.0)
    return bool(rise * profile.mean_between(0.0, radius) > 3 * errors[k] / sqrt(rings))


def _areas_within(profile: RadialProfile, radii_pix: NDArray[np.float64]) -> NDArray[np.float64]:
    """As [radius, ring], the area of each ring inside each radius: the response of the light within it."""
    inside = pi * profile.q * (radii_pix[:, None] ** 2 - profile.edges_pix[:-1] ** 2)
    return np.minimum(np.maximum(inside, 0.0), profile.areas)


def _log_rp_response(profile: RadialProfile, rp_pix: float) -> NDArray[np.float64]:
    inner, middle, outer = _areas_within(profile, rp_pix * np.array([RING_INNER, 1.0, RING_OUTER]))
    to_ratio = ((outer - inner) / (RING_OUTER**2 - RING_INNER**2) - PETROSIAN_RATIO * middle) / profile.light(rp_pix)
    ratios = profile.petrosian_ratios
    # The slope is taken over a wide span, since the noise that moves Rp also tilts the curve there.
    before, after = np.interp((rp_pix / 1.15, rp_pix * 1.15), profile.radii_pix[: ratios.size], ratios).tolist()
    fall = (before - after) / (2 * log(1.15))
    return to_ratio / (fall if fall > 0.03 else 0.03)


def _shape_error(band: PreparedBand, profile: RadialProfile, errors: NDArray[np.float64]) -> float:
    """Error of ln(1 / sqrt(q)) from the noise under the window that measured the shape."""
    radii = profile.radii_pix
    weights = np.maximum(1 - (radii / (SHAPE_WINDOW_RP * band.rp_pix)) ** 2, 0.0) ** 2 * radii**2 * profile.areas
    signal = float(weights @ profile.brightness)
    return sqrt(0.5 * float(weights**2 @ errors**2)) / signal if signal > 0 else nan
