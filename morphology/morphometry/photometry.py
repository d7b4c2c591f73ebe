"""Radii, concentration and flux from the light profile, with errors propagated from its rings and the sky."""

from dataclasses import replace
from math import isnan, log, log10, nan, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.morphometry.region import REGION_RP
from morphology.preparation.cropping import Crop
from morphology.preparation.ellipse import WEDGES, ellipse_of
from morphology.preparation.moments import SHAPE_WINDOW_RP
from morphology.preparation.profile import PETROSIAN_RATIO, RING_INNER, RING_OUTER, RadialProfile
from morphology.preparation.result import PreparedBand

_SHARES = (0.2, 0.5, 0.8, 0.9)
_SLOPE_SPAN = np.array([[1 / 1.15], [1.15]])
_LIT_RP = 2.1  # further out, the noise is taken to be the sky's
_LINEAR_ERROR = 0.03  # beyond this share of Rp, the brighter side may have carried it to another crossing
_SIDE_ANGLES = 136  # none lies on the border of two wedges
_SIDE_WEIGHTS = (
    WEDGES[np.rint(np.arange(_SIDE_ANGLES // 2) * len(WEDGES) / _SIDE_ANGLES).astype(np.intp)] / _SIDE_ANGLES
)


def pixel_sigma(band: PreparedBand, crop: Crop) -> NDArray[np.float32]:
    """This part of the caller's noise map, with the sky's noise where a pixel is masked or there is no map."""
    if band.source.sigma is None:
        return np.full(crop.shape, band.sky_sigma, np.float32)
    sigma = crop.of(np.ma.getdata(band.source.sigma), 0).astype(np.float32, copy=False)
    sigma[crop.of(band.mask, True)] = band.sky_sigma
    return sigma


def ring_noise(band: PreparedBand, profile: RadialProfile) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Noise of one pixel in each ring.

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
    noise's share of its error, and the sum of those responses the sky's. Where opposite sides of the galaxy disagree by
    more than the noise allows, their disagreement takes the noise's place.
    """
    scale, region_pix = band.source.pixel_scale_arcsec, REGION_RP * band.rp_pix
    rp_pix, flux = profile.petrosian_radius(band.psf_fwhm_pix), float(profile.light(region_pix))
    radii = np.array([profile.radius_holding(share * flux) for share in _SHARES] + [region_pix])
    lights = profile.light(radii * _SLOPE_SPAN)
    slopes = (lights[1] - lights[0]) / (2 * log(1.15))  # dL / dlnR
    flux_per_log_rp = max(float(slopes[4]), 0.0) if is_reference else 0.0
    petrosian = (0.0, 0.0, 0.0) if isnan(rp_pix) else (rp_pix, _log_rp_gain(profile, rp_pix), flux_per_log_rp)
    responses = np.empty((5, errors.size))
    _responses(profile.edges_pix, profile.q, petrosian, radii, np.maximum(slopes, 0.01 * flux), responses)
    differences = _between_sides(band, profile)
    noise, apart = responses**2 @ errors**2, np.square(responses[:, : len(differences)] @ differences).sum(axis=1)
    variances = np.maximum(noise, apart - noise) + (band.sky_error * responses.sum(axis=1)) ** 2
    rp_error, flux_error, r50_error, c1_error, c2_error = np.sqrt(variances).tolist()
    if apart[0] > _LINEAR_ERROR**2 + 4 * noise[0]:
        fainter_pix = _fainter_sides(profile, differences).petrosian_radius(band.psf_fwhm_pix)
        shift = abs(1 - fainter_pix / rp_pix) / sqrt(2)  # the extra light is as likely the galaxy's as not
        rp_error, flux_error, r50_error = np.multiply((rp_error, flux_error, r50_error), np.fmax(shift / rp_error, 1))

    values = {"region_arcsec": region_pix * scale, "petro_flux": flux, "petro_flux_err": flux_error}
    values |= magnitude_columns("petro_mag", flux, flux_error, band.source.zeropoint_mag)
    # A semi-major axis at fixed area goes as 1 / sqrt(q), so noise in the shape is noise in every radius.
    shape_error = _shape_error(band, profile, errors) if is_reference else 0.0
    if not isnan(rp_pix):
        values |= {"rp_arcsec": rp_pix * scale, "rp_arcsec_err": rp_pix * scale * sqrt(rp_error**2 + shape_error**2)}
    if not flux > 0:
        return values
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


def _between_sides(band: PreparedBand, profile: RadialProfile) -> NDArray[np.float64]:
    """As [ring, pair of opposite wedges]: what the one adds to the ring's mean, less what the other does."""
    radii = profile.radii_pix[: profile.radii_pix.searchsorted(_LIT_RP * band.rp_pix)]
    polar = ellipse_of(band).sample(band.pixels, radii, _SIDE_ANGLES)
    half = _SIDE_ANGLES // 2
    differences = polar[:, :half] - polar[:, half:]
    return np.where(differences == differences, differences, 0) @ _SIDE_WEIGHTS


def _fainter_sides(profile: RadialProfile, differences: NDArray[np.float64]) -> RadialProfile:
    """The profile if each wedge were as faint as the fainter of itself and its opposite."""
    brightness, rings = profile.brightness.copy(), len(differences)
    brightness[:rings] -= differences @ np.sign(profile.radii_pix[:rings] @ differences)
    return replace(profile, brightness=brightness)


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


@kernel(nogil=True, error_model="numpy")
def _responses(
    edges: NDArray[np.float64],
    q: float,
    petrosian: tuple[float, float, float],
    radii: NDArray[np.float64],
    slopes: NDArray[np.float64],
    out: NDArray[np.float64],
) -> None:
    """The response to each ring of ln Rp, the flux, ln R50, ln(R80 / R20) and ln(R90 / R50).

    ``petrosian`` is Rp, its gain, and the flux that follows ln Rp. ``radii`` hold the shares, and last the flux.
    """
    rp, gain, flux_per_log_rp = petrosian
    for k in range(out.shape[1]):
        ring = edges[k], edges[k + 1], q
        at_rp = (_area(ring, RING_OUTER * rp) - _area(ring, RING_INNER * rp)) / (RING_OUTER**2 - RING_INNER**2)
        log_rp = gain * (at_rp - PETROSIAN_RATIO * _area(ring, rp))
        flux = _area(ring, radii[4]) + flux_per_log_rp * log_rp
        r20 = (_SHARES[0] * flux - _area(ring, radii[0])) / slopes[0]
        r50 = (_SHARES[1] * flux - _area(ring, radii[1])) / slopes[1]
        r80 = (_SHARES[2] * flux - _area(ring, radii[2])) / slopes[2]
        r90 = (_SHARES[3] * flux - _area(ring, radii[3])) / slopes[3]
        for i, response in enumerate((log_rp, flux, r50, r80 - r20, r90 - r50)):
            out[i, k] = response


@kernel(nogil=True)
def _area(ring: tuple[float, float, float], radius: float) -> float:
    """Of a ring, given as its edges and axis ratio, inside a radius: the response of the light within that."""
    inner, outer, q = ring
    reach = inner if radius < inner else outer if radius > outer else radius
    return pi * q * (reach * reach - inner * inner)


def _log_rp_gain(profile: RadialProfile, rp_pix: float) -> float:
    """How far ln Rp moves with the Petrosian ratio, over the light inside Rp."""
    ratios = profile.petrosian_ratios
    # The slope is taken over a wide span, since the noise that moves Rp also tilts the curve there.
    before, after = np.interp((rp_pix / 1.15, rp_pix * 1.15), profile.radii_pix[: ratios.size], ratios).tolist()
    fall = (before - after) / (2 * log(1.15))
    return 1 / (profile.light(rp_pix) * (fall if fall > 0.03 else 0.03))


def _shape_error(band: PreparedBand, profile: RadialProfile, errors: NDArray[np.float64]) -> float:
    """Error of ln(1 / sqrt(q)) from the noise under the window that measured the shape."""
    radii = profile.radii_pix
    weights = np.maximum(1 - (radii / (SHAPE_WINDOW_RP * band.rp_pix)) ** 2, 0.0) ** 2 * radii**2 * profile.areas
    signal = float(weights @ profile.brightness)
    return sqrt(0.5 * float(weights**2 @ errors**2)) / signal if signal > 0 else nan
