"""Each band's share of a galaxy's colours. Every colour is the difference of two bands' values, so colours add."""

from dataclasses import dataclass, replace
from math import exp, hypot, isfinite, log, log10, nan, sqrt
from typing import NamedTuple

import numpy as np

from morphology.colours.apertures import INNER, OUTER, WHOLE, Apertures
from morphology.colours.flags import ColourFlag
from morphology.colours.photometry import Box, Light, light_in, seen_by_all
from morphology.morphometry.photometry import has_second_rp, ring_noise
from morphology.preparation.ellipse import Ellipse, ellipse_of
from morphology.preparation.flags import MorphFlag
from morphology.preparation.profile import RadialProfile
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.sersic.algebra import Vector
from morphology.sersic.law import b_n
from morphology.sersic.parameters import LOG_N, unpack_ellipse
from morphology.topics import Topic

UNTRUSTED = MorphFlag.voiding(Topic.COLOURS)

_LEAST_FWHM_PIX = 1.6  # an aperture made for a sharper PSF would fall between pixels
_MOST_BLUR_RP = 2.0  # so wide a PSF nearly triples the aperture, and the noise of every colour with it
_DETECTED_SNR, _GRADIENT_SNR, _LIMIT_SIGMA = 5.0, 5.0, 3.0
_RING_RP, _RING_LIGHT = 1.5, 1.1  # a ring lies this far out, and adds this much to the Petrosian flux
_RESOLVED_FWHM = 1.0  # the least half-light radius that has a gradient
_MOST_HELD = 1.05  # noise may lift a PSF's curve of growth so far
_CORE_RE = 0.1  # a gradient is taken to level off inside this radius
_USUAL_GRADIENT = 0.2  # a slope with a larger error than this says little of the light beyond the aperture
_BEYOND_REACH = 1.5  # that light is counted to about 4 Rp, where the sky is taken
_BEYOND_SHARE, _BEYOND_DOUBT = 0.7, 0.5  # of the gradient goes on out there: all in a spheroid, little in a disc
_MAG_PER_LN = 2.5 / log(10)
_STEPS = (np.arange(-24, 24) + 0.5) / 24
_GRID, _GRID_AREAS = _STEPS * np.abs(_STEPS), np.abs(np.outer(_STEPS, _STEPS))  # it is finest at the cusp


@dataclass(frozen=True, slots=True, kw_only=True)
class Matched:
    flags: int
    mag: float = nan
    mag_err: float = nan
    slope: float = nan  # the outer aperture's magnitude less the inner's, per dex between them
    slope_err: float = nan


class _Spans(NamedTuple):
    """Differences in the mean log radius of light, by the Sersic fit."""

    across_dex: float = nan  # from the inner aperture's to the outer's
    beyond_dex: float = nan  # from the whole aperture's to the whole galaxy's


def match_bands(galaxy: PreparedGalaxy, sersic: Vector | None) -> tuple[dict[str, Matched], float]:
    """Each band by name, and the aperture's radius in arcseconds. ``sersic`` is the reference band's fit."""
    reference, matched = galaxy.reference, {band.source.band: Matched(flags=band.flags) for band in galaxy.bands}
    if reference.profile is None or reference.flags & MorphFlag.NO_PETROSIAN.value:
        return matched, nan
    if ringed := _out_to_the_ring(galaxy, reference.profile):
        galaxy, reference = ringed, ringed.reference
    scale, blurs = reference.source.pixel_scale_arcsec, {}
    for band in galaxy.bands:
        blur_pix = max(band.psf_fwhm_pix, _LEAST_FWHM_PIX) * band.source.pixel_scale_arcsec / scale
        if band is not reference and blur_pix > _MOST_BLUR_RP * reference.rp_pix:
            note = f"The FWHM is {blur_pix / reference.rp_pix:.1f} times Rp, too wide for the other bands' aperture."
            matched[band.source.band] = Matched(flags=MorphFlag.UNRESOLVED.because(note) | band.flags)
        elif band is reference or band.rp_pix < max(band.pixels.shape):  # or it shows only the core, or nothing
            blurs[band] = blur_pix
    # A band that cannot be trusted is measured too, but has no say in the apertures or the masks.
    bands = list(blurs)
    sound = [band for band in bands if not band.flags & UNTRUSTED] or bands
    size_pix = 0.0 if sersic is None else min(reference.rp_pix / 2, unpack_ellipse(sersic)[0])
    worst = max(blurs[band] for band in sound)
    resolving = max((blurs[band] for band in sound if _RESOLVED_FWHM * blurs[band] <= size_pix), default=worst)
    apertures = Apertures.on(ellipse_of(reference), reference.rp_pix, worst, resolving)
    spans = _Spans() if sersic is None else _spans(apertures, sersic)
    spans = spans._replace(beyond_dex=0.0) if ringed else spans  # its gradient ends at the ring

    boxes = {band: Box(band, reference, apertures) for band in bands}
    frame = boxes[reference]
    seen = seen_by_all([boxes[band] for band in sound], frame, worst)
    lights = {band: light_in(box, ~seen if box is frame else frame.carry(~seen, box)) for band, box in boxes.items()}
    slopes = {band: _slope(band, lights[band], size_pix / blurs[band], spans.across_dex) for band in bands}
    for band in bands:
        matched[band.source.band] = _with_magnitude(band, lights[band], slopes[band], slopes[reference], spans)
    return matched, scale * apertures.radius_pix


def _out_to_the_ring(galaxy: PreparedGalaxy, profile: RadialProfile) -> PreparedGalaxy | None:
    """The galaxy with its next Petrosian radius, if the first leaves out a bright ring."""
    rp_pix, fwhm_pix = galaxy.reference.rp_pix, galaxy.reference.psf_fwhm_pix
    outer_pix = next((each for each in profile.crossings_pix(fwhm_pix) if each > _RING_RP * rp_pix), rp_pix)
    is_bright = profile.light(outer_pix) > _RING_LIGHT * profile.light(2 * rp_pix)
    if not (is_bright and has_second_rp(profile, rp_pix, fwhm_pix, ring_noise(galaxy.reference, profile)[1])):
        return None
    bands = {band: replace(band, rp_pix=band.rp_pix * outer_pix / rp_pix) for band in galaxy.bands}
    return replace(galaxy, bands=tuple(bands.values()), reference=bands[galaxy.reference])


def _spans(apertures: Apertures, sersic: Vector) -> _Spans:
    n, (re_pix, q, angle_rad) = exp(sersic[LOG_N]), unpack_ellipse(sersic)
    x, y = (_BEYOND_REACH * half * _GRID for half in apertures.half_sides_pix)
    radii = Ellipse(0.0, 0.0, q, angle_rad).radius_at(x, y[:, None]) / re_pix
    light = (np.exp(-b_n(n) * radii ** (1 / n)) * _GRID_AREAS).ravel() + 1e-300
    weights = np.vstack([apertures.at(x, y).reshape(3, -1), np.ones_like(light)]) * light
    means = (weights @ np.log10(np.maximum(radii, _CORE_RE)).ravel() / weights.sum(axis=1)).tolist()
    return _Spans(means[OUTER] - means[INNER], means[-1] - means[WHOLE])


def _slope_response(light: Light, across_dex: float) -> Vector:
    return _MAG_PER_LN / across_dex * np.array([0.0, 1 / light.fluxes[INNER], -1 / light.fluxes[OUTER]])


def _slope(band: PreparedBand, light: Light, size_fwhm: float, across_dex: float) -> Matched:
    """A slope that is merely poor is kept beside its flag. One that would mean nothing is not."""
    snr, held = float(min(light.fluxes[INNER:] / np.sqrt(light.covariance.diagonal()[INNER:]))), _most_held(band.psf)
    note = ""
    if not across_dex > 0:
        note = "No Sersic profile could be fitted, which a gradient needs for its radii."
    elif held > _MOST_HELD:
        note = f"The PSF's core holds {held:.0%} of its light, so its wings are negative."
    elif size_fwhm < _RESOLVED_FWHM:
        note = f"The galaxy's radius is {size_fwhm:.2f} times the FWHM, where a gradient needs {_RESOLVED_FWHM:g}."
    elif not snr >= _GRADIENT_SNR:
        note = f"The centre or the outskirts have an S/N of {snr:.1f}, where a gradient needs {_GRADIENT_SNR:g}."
    flags = band.flags | ColourFlag.NO_GRADIENT.because(note) if note else band.flags
    if not (snr > 0 and across_dex > 0 and held <= _MOST_HELD and size_fwhm > _RESOLVED_FWHM / 2):
        return Matched(flags=flags)
    slope = 2.5 * log10(light.fluxes[INNER] / light.fluxes[OUTER]) / across_dex
    return Matched(flags=flags, slope=slope, slope_err=light.error(_slope_response(light, across_dex)))


def _most_held(psf: Vector) -> float:
    """The top of a PSF's curve of growth."""
    rings = Ellipse(psf.shape[1] // 2, psf.shape[0] // 2).radii(psf.shape).astype(np.intp)
    return float(np.bincount(rings.ravel(), psf.ravel()).cumsum().max())


def _with_magnitude(band: PreparedBand, light: Light, own: Matched, reference: Matched, spans: _Spans) -> Matched:
    """The light in the aperture, corrected for the colour of the rest by the gradient against the reference band."""
    flux, error, zeropoint = float(light.fluxes[WHOLE]), sqrt(light.covariance[WHOLE, WHOLE]), band.source.zeropoint_mag
    if not flux > _DETECTED_SNR * error:
        note = f"The S/N in the aperture is {flux / error:.1f}, where a colour needs {_DETECTED_SNR:g}."
        if zeropoint is not None:
            limit = zeropoint - 2.5 * log10(max(flux, 0.0) + _LIMIT_SIGMA * error)
            note += f" The light in it is fainter than {limit:.1f} mag."
        own = replace(own, flags=own.flags | MorphFlag.NO_SOURCE.because(note))
    if zeropoint is None or not flux > 0:
        return own
    response, beyond = np.array([-_MAG_PER_LN / flux, 0.0, 0.0]), 0.0
    if isfinite(gradient := own.slope - reference.slope):
        trust = 1 / (1 + (hypot(own.slope_err, reference.slope_err) / _USUAL_GRADIENT) ** 2)
        span_dex = trust * _BEYOND_SHARE * spans.beyond_dex
        response, beyond = response + span_dex * _slope_response(light, spans.across_dex), span_dex * gradient
    mag = zeropoint - 2.5 * log10(flux) + beyond
    return replace(own, mag=mag, mag_err=hypot(light.error(response), _BEYOND_DOUBT * beyond))
