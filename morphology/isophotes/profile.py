"""What a band's isophotes say of the galaxy: mu_e, R25, disciness, the twist and a disc's break."""

from cmath import phase
from collections.abc import Callable
from math import atan2, cos, degrees, exp, hypot, isfinite, lgamma, log, log10, pi, sin, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincc

from morphology.isophotes.breaks import FEWEST_RINGS, best_break
from morphology.isophotes.measure import MAG_PER_LOG
from morphology.isophotes.result import Isophote, Profile
from morphology.isophotes.rings import Array
from morphology.isophotes.seeing import Unblurred, unblurred
from morphology.preparation.flags import MorphFlag
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.sersic.fit import Groundwork, carried
from morphology.sersic.parameters import LOG_N, X, Y, unpack_ellipse
from morphology.sersic.result import FitStatus, SersicFit

Values = dict[str, Any]

_ROUGHNESS = 0.01  # of ln I: what interpolation and a ring's width leave in it
_SURE = 4.0  # errors by which a ring's light must pass zero for its logarithm to be fitted
_SEEING_DOUBT, _TAIL_DOUBT = 0.1, 0.25  # shares of what the seeing moved, and of the light beyond the last ring
_TAIL_FROM, _MOST_TAIL = 0.55, 0.35
_LEAST_RE_FWHM, _MOST_MU_ERROR, _MOST_RADIUS_ERROR = 0.4, 0.5, 0.15
_LEVEL_MAG, _LEVEL_SIGMA, _LEVEL_SPAN = 25.0, 2.5, 0.17
_SHAPE_SPAN, _SHAPE_ROUGHNESS, _HELD_ERROR = 0.2, 0.02, 0.1  # in ln r, and two errors of ln q
_OVERLAP = 1.1  # neighbouring rings share pixels
_DISCINESS_LAW, _TWIST_LAW, _LEAST_KEPT, _KEPT_DOUBT = (4.8, 1.77, -0.07, 0.0), (1.13, 2.09, -0.73, -0.52), 0.4, 0.25
_DISCINESS_RP, _MOST_DISCINESS_ERROR = (0.3, 1.0), 0.02
_TWIST_RP, _LEAST_SHEAR, _MOST_TWIST_ERROR = ((0.25, 0.5), (0.7, 1.2)), 0.05, 10.0
_DISC_RP, _DISC_FWHM, _BREAK_DOUBT = 0.3, 1.5, 0.02
_BREAK_GAIN, _TRUNCATION_OVER_BEND, _ANTITRUNCATION_OVER_BEND, _LEAST_CHANGE = 16.0, 2.0, 9.0, 1.25
_NO_ZERO_POINT = "The image has no zero point."


class _Zone(NamedTuple):
    mean: Any
    error: float
    seeing: float  # the FWHM over the zone's radius
    q: float


class _UnmeasurableError(Exception):
    """Its message is a sentence for ``null_notes``."""


def measure_bands(
    galaxy: PreparedGalaxy, settings: object, isophotes: tuple[Isophote, ...], groundwork: Groundwork
) -> tuple[Profile, ...]:
    """One result for each band, in order. The twist is the reference band's, as the ellipses are."""
    fit, profiles = _sersic_fit(groundwork), {}
    for band in galaxy.bands:
        rings = [ring for ring in isophotes if ring.band == band.source.band and isfinite(ring.intensity)]
        if fit and len(rings) > 2:
            profiles[band] = unblurred(
                rings, band, fit if band is galaxy.reference else carried(fit, galaxy.reference, band)
            )
    lacking = "There are too few isophotes." if fit else "The Sersic fit failed, so the seeing cannot be taken out."
    twist = _attempt("twist_deg", _twist, profiles.get(galaxy.reference, lacking))
    return tuple(_row(band, profiles.get(band, lacking), twist) for band in galaxy.bands)


def _sersic_fit(groundwork: Groundwork) -> SersicFit | None:
    """The reference band's, without the errors, which take long to find."""
    if (leader := groundwork.leader) is None:
        return None
    parameters, renderer = leader.parameters[0], leader.scene.renderer
    re_pix, q, angle_rad = unpack_ellipse(parameters)
    x, y = parameters[X] + renderer.origin_x, parameters[Y] + renderer.origin_y
    n = exp(parameters[LOG_N])
    return SersicFit(status=FitStatus.OK, n=n, re_pix=re_pix, q=q, angle_rad=angle_rad, x_pix=x, y_pix=y)


def _row(band: PreparedBand, profile: Unblurred | str, twist: Values) -> Profile:
    values = dict(twist)
    for name, measure in _MEASURES.items():
        values |= _attempt(name, measure, profile)
    notes = "\n".join(f"{name}: {values.pop(name)}" for name in (*_MEASURES, "twist_deg") if type(values[name]) is str)
    flags = int(band.flags) | (MorphFlag.UNRESOLVED.value if isfinite(band.rp_pix) and not band.is_resolved else 0)
    values = {name: value if name == "break_kind" else float(value) for name, value in values.items()}
    return Profile(band=band.source.band, flags=flags, null_notes=notes or None, **values)


def _attempt(name: str, measure: Callable[[Unblurred], Values], profile: Unblurred | str) -> Values:
    """The values. Where the one that is named cannot be measured, a sentence on why stands in its place."""
    try:
        with np.errstate(all="ignore"):
            return {name: profile} if isinstance(profile, str) else measure(profile)
    except _UnmeasurableError as reason:
        return {name: str(reason)}


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise _UnmeasurableError(otherwise)


def _mu_zero(band: PreparedBand) -> float:
    """The surface brightness of one unit in a pixel, before Galactic extinction."""
    source = band.source
    if source.zeropoint_mag is None:
        raise _UnmeasurableError(_NO_ZERO_POINT)
    return source.zeropoint_mag - (source.extinction_mag or 0.0) + 5 * log10(source.pixel_scale_arcsec)


def _sure_rings(profile: Unblurred) -> int:
    """How many rings from the centre on are well above their errors."""
    faint = profile.intensity < _SURE * np.hypot(profile.noise, profile.band.sky_error)
    faint &= (profile.intensity <= 0) | (profile.seen_sma > 0.5 * profile.band.rp_pix)
    return int(faint.argmax()) if faint.any() else faint.size


def _line(x: Array, intensity: Array, noise: Array) -> tuple[float, float, float]:
    """ln I at x = 0, its error, and its slope."""
    weights = 1 / ((noise / intensity) ** 2 + _ROUGHNESS**2)
    total, y = weights.sum(), np.log(intensity)
    mean = weights @ x / total
    moments = weights * (x - mean)
    spread = moments @ x
    slope = moments @ y / spread
    return weights @ y / total - slope * mean, np.sqrt(1 / total + mean * mean / spread), slope


def _stretch(profile: Unblurred, radius: float) -> tuple[float, float]:
    """The semi-major axis in arcseconds over a radius, from the shapes round about, and the error of its logarithm."""
    errors = np.hypot(profile.shear_err, _SHAPE_ROUGHNESS)
    near = 1 / (1 + (np.log(profile.radius / radius) / _SHAPE_SPAN) ** 2) ** 2
    weights = near * np.fmax(errors**-2, 1e-6)
    weights /= weights.sum()
    shear = weights @ profile.shear
    noise, swing = np.linalg.norm(weights * np.fmin(errors, 10.0)), sqrt(weights @ np.abs(profile.shear - shear) ** 2)
    error = max(min(float(noise), _HELD_ERROR), swing / 2)
    return exp(abs(shear) / 2) * profile.band.source.pixel_scale_arcsec, error / 2


def _size(name: str, profile: Unblurred, radius: float, share: float) -> Values:
    """A radius as a semi-major axis with its error. ``share`` is the error of its logarithm so far."""
    stretch, doubt = _stretch(profile, radius)
    moved = log(np.interp(radius, profile.radius, profile.seen_radius) / radius)
    return {name: stretch * radius, f"{name}_err": stretch * radius * hypot(share, doubt, _SEEING_DOUBT * moved)}


def _half_light(profile: Unblurred) -> Values:
    """The light beyond the last sure ring is a Sersic law with the fit's index, through the outer rings."""
    band, count, n = profile.band, _sure_rings(profile), profile.n
    _require(count > 2, "The light is too faint to trace.")
    radius, noise, edge = profile.radius[:count], profile.noise[:count], profile.radius[count - 1]
    first = min(int(radius.searchsorted(_TAIL_FROM * edge)), count - 3)
    beyond = (radius[first:] / edge) ** (1 / n) - 1

    def solve(sky: float) -> tuple[float, float, float]:
        light, growth = profile.intensity[:count] + sky, profile.growth[:count] + sky * pi * radius**2
        level, _, slope = _line(beyond, light[first:], noise[first:])
        _require(-500 < slope < -n, "The light falls too slowly at its end to be summed.")
        tail = (
            2 * pi * n * edge**2 * exp(level - slope + lgamma(2 * n) - 2 * n * log(-slope)) * gammaincc(2 * n, -slope)
        )
        total = growth[-1] + tail
        _require(total > 0, "The light is too faint to trace.")
        return total, tail / total, float(np.interp(total / 2, np.maximum.accumulate(growth), radius))

    (total, tail, half), raised = solve(0.0), solve(band.sky_error)[2]
    _require(tail < _MOST_TAIL, f"{tail:.0%} of the light lies under the noise or off the image.")
    _require(half > max(radius[0], _LEAST_RE_FWHM * band.psf_fwhm_pix), "Half the light lies inside the seeing disc.")
    logs, k = np.log(profile.intensity[:count]), min(int(radius.searchsorted(half)), count - 1)
    level = float(np.interp(half, radius, logs))
    near = slice(max(k - 2, 0), min(k + 2, count))
    slope = _line(np.log(radius[near] / half), profile.intensity[near], noise[near])[2]
    # The less it is resolved, the more the noise leaves open the profile that the seeing has hidden.
    summed = float(np.linalg.norm(noise[1:] * np.diff(pi * radius**2))) * (1 + (band.psf_fwhm_pix / half) ** 2)
    light_error = hypot(_TAIL_DOUBT * tail * total, summed)
    share = hypot(log(raised / half), light_error / (4 * pi * half**2 * exp(level)))
    values = _size("re_arcsec", profile, half, share)
    moved = log(np.interp(half, radius, profile.seen_radius[:count]) / half)
    error = MAG_PER_LOG * hypot(slope * hypot(share, _SEEING_DOUBT * moved), noise[k] / exp(level), _ROUGHNESS)
    _require(error < _MOST_MU_ERROR, f"The sky and the faint outskirts leave it uncertain by {error:.1f} mag.")
    if band.source.zeropoint_mag is None:
        return values | {"mu_e": _NO_ZERO_POINT}
    return values | {"mu_e": _mu_zero(band) - MAG_PER_LOG * level, "mu_e_err": error}


def _r25(profile: Unblurred) -> Values:
    """The outermost radius at which the light falls through the level."""
    band, light, radius = profile.band, profile.intensity, profile.radius
    level, errors = 10 ** (0.4 * (_mu_zero(band) - _LEVEL_MAG)), np.hypot(profile.noise, band.sky_error)
    (above,) = (light > np.maximum(level, _LEVEL_SIGMA * errors)).nonzero()
    _require(above.size or level < _LEVEL_SIGMA * errors.min(), "No isophote is that bright.")
    k = int(above[-1]) if above.size else -1
    _require(k >= 0 and level > _LEVEL_SIGMA * errors[min(k + 1, light.size - 1)], "That level is under the noise.")
    _require(k + 1 < light.size, "That isophote lies off the image, or is masked.")
    near = np.abs(np.log(radius / sqrt(radius[k] * radius[k + 1]))) < _LEVEL_SPAN
    near[k : k + 2] = True
    near &= light > 0
    at, error, slope = _line(radius[near] / radius[k] - 1, light[near] / level, profile.noise[near] / level)
    _require(slope < 0 and abs(at / slope) < 0.5, "The profile is too flat at that level.")
    values = _size("r25_arcsec", profile, radius[k] * (1 - at / slope), hypot(error, band.sky_error / level) / slope)
    share = values["r25_arcsec_err"] / values["r25_arcsec"]
    _require(share < _MOST_RADIUS_ERROR, f"The noise and the sky leave it uncertain by {share:.0%}.")
    return values


def _zone(profile: Unblurred, zone_rp: tuple[float, float], values: NDArray[Any], errors: Array) -> _Zone:
    """The mean of some values over a range of radii. Its weights are even in ln a, so the depth does not shift it."""
    sma, band = profile.seen_sma, profile.band
    half, (inner, outer) = profile.width / 2, (share * band.rp_pix for share in zone_rp)
    weights = np.maximum(np.minimum(sma + half, outer) - np.maximum(sma - half, inner), 0) / sma
    (used,) = ((weights > 0) & np.isfinite(errors)).nonzero()
    weights, total = weights[used], weights[used].sum()
    _require(total > 0.5 * log(outer / inner), f"Too few shapes could be fitted from {zone_rp[0]} to {zone_rp[1]} Rp.")
    weights /= total
    q = exp(-abs(weights @ profile.shear[used]))
    error = _OVERLAP * float(np.linalg.norm(weights * errors[used]))
    return _Zone(weights @ values[used], error, band.psf_fwhm_pix / (weights @ profile.radius[used]), q)


def _kept(profile: Unblurred, zone: _Zone, law: tuple[float, ...]) -> float:
    """The share of a departure from the Sersic fit that the seeing leaves, by a law fitted to drawn galaxies."""
    kept = 1 / (1 + law[0] * zone.seeing ** law[1] * zone.q ** law[2] * profile.n ** law[3])
    _require(kept > _LEAST_KEPT, "The galaxy is too small or too thin for the seeing.")
    return kept


def _disciness(profile: Unblurred) -> Values:
    zone = _zone(profile, _DISCINESS_RP, profile.disciness, profile.disciness_err)
    kept = _kept(profile, zone, _DISCINESS_LAW)
    value = float(zone.mean) / kept
    error = hypot(zone.error / kept, _KEPT_DOUBT * (1 - kept) * value)
    _require(zone.error < _MOST_DISCINESS_ERROR * kept, f"The isophotes are too faint or ragged: ±{error:.2f}.")
    return {"disciness": value, "disciness_err": error}


def _twist(profile: Unblurred) -> Values:
    inner, outer = zones = [_zone(profile, zone, profile.shear, profile.shear_err) for zone in _TWIST_RP]
    kept = _kept(profile, inner, _TWIST_LAW)
    for zone, name in zip(zones, ("inner", "outer"), strict=True):
        is_long = abs(zone.mean) > max(_LEAST_SHEAR, 3 * zone.error)
        _require(is_long, f"The {name} isophotes are too round to have a direction.")
    # Restored as a tangent, so that a right angle stays one.
    seen = abs(phase(outer.mean / inner.mean)) / 2
    twist = atan2(sin(seen), kept * cos(seen))
    error = hypot(*(zone.error / abs(zone.mean) / 2 for zone in zones)) / kept
    error = degrees(hypot(error, _KEPT_DOUBT * (twist - seen)))
    _require(error < _MOST_TWIST_ERROR, f"The directions are uncertain by {error:.0f} degrees.")
    return {"twist_deg": degrees(twist), "twist_deg_err": error}


def _break(profile: Unblurred) -> Values:
    band = profile.band
    start = max(_DISC_RP * band.rp_pix, _DISC_FWHM * band.psf_fwhm_pix)
    disc = slice(int((profile.seen_sma > start).argmax()), _sure_rings(profile))
    rings = len(set(profile.radius[disc].tolist()))  # taking out the seeing can move several to one radius
    _require(rings >= FEWEST_RINGS, "Too little of the profile is clear of the seeing and the noise.")
    found = best_break(profile.radius[disc], profile.intensity[disc], profile.noise[disc], band.sky_error)
    change = found.inner_scale / found.outer_scale
    is_truncation = not 0 < change < 1
    _require(found.gain > _BREAK_GAIN and not 1 / _LEAST_CHANGE < change < _LEAST_CHANGE, "The profile shows no break.")
    least = _TRUNCATION_OVER_BEND if is_truncation else _ANTITRUNCATION_OVER_BEND
    _require(found.gain_over_bend > least and found.outer_scale > 0, "A smooth bend fits as well as a break.")
    _require(not found.at_end, "The profile bends only where it meets the bulge or the noise.")
    values = _size("break_radius_arcsec", profile, found.radius, hypot(found.error / found.radius, _BREAK_DOUBT))
    stretch = values["break_radius_arcsec"] / found.radius
    return values | {
        "break_kind": "truncation" if is_truncation else "antitruncation",
        "inner_scale_arcsec": stretch * found.inner_scale,
        "outer_scale_arcsec": stretch * found.outer_scale,
    }


_MEASURES = {"mu_e": _half_light, "r25_arcsec": _r25, "disciness": _disciness, "break_radius_arcsec": _break}
